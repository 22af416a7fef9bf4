package checker

// This file reads as much of a project's configuration as tells which files it may read.
// What is wrong with a configuration is for the checker to say.

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A project is a configuration file with all that it extends. Its paths are relative to the root.
type project struct {
	file, dir string
	// chain is the file and its bases, with the place of a base that is missing.
	chain []string
	// missingBase is as it was written. unknownBase is one that exists, and could not be followed.
	missingBase string
	unknownBase bool
	references  []string
	// files, include and exclude are nil unless they were given.
	files, include, exclude []string

	baseURL string
	// paths have their targets as written, which without baseURL are relative to pathsDir.
	paths               map[string][]string
	pathsDir            string
	rootDirs, typeRoots []string
	// types are the packages that it loads with no import.
	types                                  []string
	allowsJS, checksJS, onlyDeclarations   bool
	outDir, rootDir, buildInfo, jsxPackage string

	// cedes are the folders of other projects, below one that is mainly their base.
	cedes []string
}

type configFile struct {
	Extends                 json.RawMessage
	Files, Include, Exclude []string
	References              []struct{ Path string }
	CompilerOptions         struct {
		BaseURL, OutDir, RootDir, TSBuildInfoFile *string
		AllowJS, CheckJS, EmitDeclarationOnly     *bool
		JSXImportSource                           string
		Paths                                     map[string][]string
		RootDirs, TypeRoots, Types                []string
	}
}

// decode gives what it can of JSON that may have comments.
func decode[T configFile | manifest](text string) *T {
	value := new(T)
	data := []byte(strings.TrimPrefix(text, "\ufeff") + "\n")
	if !json.Valid(data) {
		data, _ = hujson.Standardize(data)
	}
	_ = json.Unmarshal(data, value)
	return value
}

// project reads a project, once.
func (l *layout) project(file string) *project {
	if l.projects[file] == nil {
		p := &project{file: file, dir: path.Dir(file), allowsJS: path.Base(file) == "jsconfig.json"}
		l.extend(p, file)
		for _, reference := range l.config(file).References {
			target := l.join(p.dir, reference.Path)
			if filename.Extension(target) != "json" {
				target = path.Join(target, "tsconfig.json")
			}
			p.references = append(p.references, target)
		}
		l.projects[file] = p
	}
	return l.projects[file]
}

func (l *layout) config(file string) *configFile {
	if l.configs[file] == nil {
		l.configs[file] = configMemo.read(l, file, decode[configFile])
	}
	return l.configs[file]
}

// extend lays a configuration file over a project, after the files that it extends.
func (l *layout) extend(p *project, file string) {
	if slices.Contains(p.chain, file) {
		return
	}
	p.chain = append(p.chain, file)
	c, dir := l.config(file), path.Dir(file)
	bases := []string{""}
	if json.Unmarshal(c.Extends, &bases[0]) != nil {
		_ = json.Unmarshal(c.Extends, &bases)
	}
	for _, name := range bases {
		if name != "" {
			l.extendByName(p, dir, name)
		}
	}

	place := func(into *string, name *string) {
		if name != nil {
			*into = l.locate(p, dir, *name)
		}
	}
	places := func(into *[]string, names []string) {
		if names != nil {
			*into = []string{}
		}
		for _, name := range names {
			*into = append(*into, l.locate(p, dir, name))
		}
	}
	options := c.CompilerOptions
	places(&p.files, c.Files)
	places(&p.include, c.Include)
	places(&p.exclude, c.Exclude)
	places(&p.rootDirs, options.RootDirs)
	places(&p.typeRoots, options.TypeRoots)
	place(&p.baseURL, options.BaseURL)
	place(&p.outDir, options.OutDir)
	place(&p.rootDir, options.RootDir)
	place(&p.buildInfo, options.TSBuildInfoFile)
	if options.Paths != nil {
		p.paths, p.pathsDir = options.Paths, dir
	}
	if options.Types != nil {
		p.types = options.Types
	}
	p.jsxPackage = cmp.Or(options.JSXImportSource, p.jsxPackage)
	p.allowsJS = *cmp.Or(options.AllowJS, &p.allowsJS)
	p.checksJS = *cmp.Or(options.CheckJS, &p.checksJS)
	p.onlyDeclarations = *cmp.Or(options.EmitDeclarationOnly, &p.onlyDeclarations)
}

// extendByName follows an "extends", which names a file or something in a package.
func (l *layout) extendByName(p *project, dir, name string) {
	base := l.join(dir, name)
	candidates := []string{base, base + ".json"}
	installed := ""
	if !isRelative(name) && !filepath.IsAbs(name) {
		pkg, subpath := splitPackage(name)
		installed = l.installed(dir, pkg)
		if installed == "" {
			p.missingBase = name
			return
		}
		base = path.Join(installed, l.manifest(installed).configEntry(subpath))
		candidates = []string{base, base + ".json", base + "/tsconfig.json"}
		p.chain = append(p.chain, path.Join(installed, "package.json"))
	}
	for _, candidate := range candidates {
		if filename.Extension(candidate) == "json" && l.Exists(candidate) {
			l.extend(p, candidate)
			return
		}
	}
	p.chain = append(p.chain, candidates...)
	if installed != "" || l.Exists(base) {
		p.unknownBase = true
	} else {
		p.missingBase = name
	}
}

// locate resolves a path that a configuration file in dir gives to a project.
func (l *layout) locate(p *project, dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
		return path.Join(p.dir, rest)
	}
	return l.join(dir, name)
}

// aliases lists where baseUrl and paths may lead an import.
func (l *layout) aliases(p *project, name string) (places []string) {
	if p.baseURL != "" {
		places = append(places, path.Join(p.baseURL, name))
	}
	for pattern := range p.paths {
		prefix, suffix, hasStar := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(name, prefix)
		star, ends := strings.CutSuffix(rest, suffix)
		if !starts || !ends || !hasStar && star != "" {
			continue
		}
		for _, target := range p.paths[pattern] {
			places = append(places, l.locate(p, cmp.Or(p.baseURL, p.pathsDir), strings.Replace(target, "*", star, 1)))
		}
	}
	return places
}

// patterns are what a project takes in with no import, before exclusions.
func (p *project) patterns() []string {
	if p.files == nil && p.include == nil {
		return []string{p.dir}
	}
	return slices.Concat(p.files, p.include)
}

// isSolution reports whether a project only gathers others.
func (p *project) isSolution() bool { return len(p.patterns()) == 0 }

// globLiterals escapes what is special to doublestar but not to TypeScript.
var globLiterals = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// lists reports whether a project's patterns take in a file.
func (p *project) lists(file string) bool {
	matches := func(pattern string) bool {
		if !strings.ContainsAny(pattern, "*?") {
			return verdict.Within(pattern, file)
		}
		pattern = globLiterals.Replace(pattern)
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	}
	if slices.Contains(p.files, file) {
		return true
	}
	return slices.ContainsFunc(p.patterns(), matches) && !slices.ContainsFunc(p.exclude, matches) && !p.ceded(file)
}

func (p *project) ceded(file string) bool {
	return slices.ContainsFunc(p.cedes, func(dir string) bool { return verdict.Within(dir, file) })
}
