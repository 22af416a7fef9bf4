package source

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file reads a workspace's tsconfig.json and package.json files into a layout.

type layout struct {
	// root is absolute.
	root string
	// projects are by folder, with those that take in files from elsewhere under ".".
	projects map[string][]*project
	// loadable are those that a server or a checker finds: by their names, or by a reference. They are in order of path.
	loadable []*project
	// manifests are by folder, and folders by the names that import them.
	manifests map[string]*manifest
	folders   map[string][]string
	aliases   []alias
	// shared are the configurations that apply outside their folders.
	shared map[string]bool
	// unparsed are the folders whose project files have a syntax error.
	unparsed map[string]bool
}

// An alias is a dependency that has another name than its package.
type alias struct{ name, target string }

// A project is a configuration together with all that it extends. Its paths are relative to the root.
type project struct {
	root, file, dir string
	// references are the configuration files that it refers to.
	references []string
	options    compilerOptions
	// configs are the files that it was read from.
	configs                             map[string]bool
	bases, outputs, rootDirs, typeRoots []string
	// paths has each target twice: as it is written, and from the root after a slash.
	paths                map[string][]string
	jsxSources, suffixes []string
	// files, include and exclude are nil unless they were given.
	files, include, exclude []string
}

type configFile struct {
	Extends                 leaves
	Files, Include, Exclude []string
	References              []struct{ Path string }
	CompilerOptions         struct {
		BaseURL, OutDir, DeclarationDir     *string
		JSXImportSource                     string
		Paths                               map[string][]string
		RootDirs, TypeRoots, ModuleSuffixes []string
	}
}

// A manifest is a package.json.
type manifest struct {
	Name, TSConfig                string
	Main, Module, Types, Typings  leaves
	Exports                       exports
	Imports                       map[string]leaves
	TypesVersions                 map[string]map[string]leaves
	Dependencies, DevDependencies map[string]string
}

// leaves are all the strings in a JSON value.
type leaves []string

func (l *leaves) UnmarshalJSON(data []byte) error {
	// Its shape is its author's to choose.
	var value any
	err := json.Unmarshal(data, &value)
	*l = leavesOf(value)
	return err
}

func leavesOf(value any) (all leaves) {
	switch v := value.(type) {
	case string:
		if v != "" {
			all = leaves{v}
		}
	case []any:
		for _, element := range v {
			all = append(all, leavesOf(element)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, leavesOf(v[key])...)
		}
	}
	return all
}

// exports are those of a package in their longest form, by subpath.
type exports map[string]leaves

func (e *exports) UnmarshalJSON(data []byte) error {
	var bySubpath map[string]leaves
	_ = json.Unmarshal(data, &bySubpath) // a string or a list leaves it empty
	for name := range bySubpath {
		if strings.HasPrefix(name, ".") {
			*e = bySubpath
			return nil
		}
	}
	var main leaves
	err := main.UnmarshalJSON(data)
	*e = exports{".": main}
	return err
}

func emptyLayout(root string) *layout {
	return &layout{
		root:      root,
		projects:  map[string][]*project{},
		manifests: map[string]*manifest{},
		folders:   map[string][]string{},
		shared:    map[string]bool{},
		unparsed:  map[string]bool{},
	}
}

func newLayout(root string, projectFiles []string, read func(string) string) imports.Layout {
	l := emptyLayout(root)
	// A configuration may extend one in a package, so the packages come first.
	var configs []string
	for _, file := range projectFiles {
		if strings.EqualFold(path.Base(file), manifestName) {
			l.addManifest(path.Dir(file), read(file))
		} else {
			configs = append(configs, file)
		}
	}
	var references []string
	for _, file := range configs {
		p := l.readProject(file, read)
		l.loadable = append(l.loadable, p)
		references = append(references, p.references...)
		scope := p.dir
		if p.reachesOut() {
			scope = "."
			maps.Copy(l.shared, p.configs)
		}
		l.projects[scope] = append(l.projects[scope], p)
	}
	l.loadable = slices.DeleteFunc(l.loadable, func(p *project) bool {
		name := path.Base(p.file)
		return name != tsconfigName && name != jsconfigName && !slices.Contains(references, p.file)
	})
	return l
}

func (l *layout) Governs(projectFile string) string {
	if l.shared[projectFile] {
		return "."
	}
	return path.Dir(projectFile)
}

func (l *layout) addManifest(dir, text string) {
	m := new(manifest)
	if isValid := projectfile.DecodeCommentedJSON(text, m); !isValid {
		l.unparsed[dir] = true
	}
	l.manifests[dir] = m
	l.nameFolder(strings.TrimPrefix(m.Name, "@types/"), dir)
	for name, version := range m.Dependencies {
		l.addDependency(dir, name, version)
	}
	for name, version := range m.DevDependencies {
		l.addDependency(dir, name, version)
	}
}

func (l *layout) nameFolder(name, dir string) {
	l.folders[name] = imports.SortedSet(append(l.folders[name], dir))
}

// addDependency takes in one whose version is a folder, or another package.
func (l *layout) addDependency(dir, name, version string) {
	protocol, target, _ := strings.Cut(version, ":")
	isFolder := protocol == "file" || protocol == "link" || protocol == "portal" || protocol == "workspace" && strings.HasPrefix(target, ".")
	at := strings.LastIndex(target, "@")
	if isFolder {
		l.nameFolder(name, path.Join(dir, target))
	} else if at > 0 && (protocol == "workspace" || protocol == "npm") {
		l.aliases = append(l.aliases, alias{name: name, target: target[:at]})
	}
}

func (l *layout) readProject(file string, read func(string) string) *project {
	p := &project{
		root:    l.root,
		file:    file,
		dir:     path.Dir(file),
		options: compilerOptions{},
		configs: map[string]bool{},
		paths:   map[string][]string{},
	}
	l.addConfig(p, file, read)
	return p
}

// addConfig adds a configuration file to a project, after those that it extends.
func (l *layout) addConfig(p *project, file string, read func(string) string) {
	if p.configs[file] {
		return
	}
	p.configs[file] = true
	text := read(file)
	var c configFile
	if isValid := projectfile.DecodeCommentedJSON(text, &c); !isValid {
		l.unparsed[p.dir] = true
	}
	for _, name := range c.Extends {
		for _, base := range l.basesOf(file, name, read) {
			l.shared[base] = l.shared[base] || path.Dir(base) != p.dir
			l.addConfig(p, base, read)
		}
	}
	p.apply(&c, path.Dir(file))

	if path.Base(file) == jsconfigName && text != "" {
		p.options["allowJs"] = json.RawMessage("true")
	}
	var written struct{ CompilerOptions compilerOptions }
	projectfile.DecodeCommentedJSON(text, &written)
	maps.Copy(p.options, written.CompilerOptions)
	if file != p.file {
		return // references are not inherited
	}
	for _, reference := range c.References {
		target := p.locate(p.dir, reference.Path)
		if imports.Extension(target) != ".json" {
			target = path.Join(target, tsconfigName)
		}
		p.references = append(p.references, target)
	}
}

// basesOf lists the files that a name in a configuration's "extends" may stand for.
func (l *layout) basesOf(file, name string, read func(string) string) (files []string) {
	places := []string{imports.Join(l.root, path.Dir(file), name)}
	if !isRelative(name) && !filepath.IsAbs(name) {
		places = l.locate(file, name, nil)
		for dir := range imports.Ancestors(file) {
			places = append(places, path.Join(dir, "node_modules", name))
		}
	}
	for _, place := range places {
		if imports.Extension(place) == ".json" {
			files = append(files, place)
		}
		var m manifest
		projectfile.DecodeCommentedJSON(read(path.Join(place, manifestName)), &m)
		if m.TSConfig != "" {
			l.shared[path.Join(place, manifestName)] = true
		}
		files = append(files, place+".json", path.Join(place, cmp.Or(m.TSConfig, tsconfigName)))
	}
	return files
}

// apply takes in the settings of a configuration file that lies in a folder.
func (p *project) apply(c *configFile, dir string) {
	options := c.CompilerOptions
	if options.BaseURL != nil {
		p.bases = append(p.bases, p.locate(dir, *options.BaseURL))
	}
	for pattern, targets := range options.Paths {
		for _, target := range targets {
			// A target is relative to this file, or to a baseUrl that may come later.
			p.paths[pattern] = append(p.paths[pattern], "/"+p.locate(dir, target), target)
		}
	}
	for _, output := range []*string{options.OutDir, options.DeclarationDir} {
		if output != nil {
			p.outputs = append(p.outputs, p.locate(dir, *output))
		}
	}
	for _, rootDir := range options.RootDirs {
		p.rootDirs = append(p.rootDirs, p.locate(dir, rootDir))
	}
	if options.JSXImportSource != "" {
		p.jsxSources = append(p.jsxSources, options.JSXImportSource)
	}
	p.suffixes = append(p.suffixes, options.ModuleSuffixes...)
	p.typeRoots = p.override(p.typeRoots, dir, options.TypeRoots)
	p.files = p.override(p.files, dir, c.Files)
	p.include = p.override(p.include, dir, c.Include)
	p.exclude = p.override(p.exclude, dir, c.Exclude)
}

// locate turns a path that is written in a folder's configuration into one from the root.
func (p *project) locate(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
		return path.Join(p.dir, rest)
	}
	return imports.Join(p.root, dir, name)
}

// override returns the patterns that a configuration gives, in lower case, or the inherited ones if it gives none.
func (p *project) override(inherited []string, dir string, given []string) []string {
	if given == nil {
		return inherited
	}
	patterns := make([]string, len(given))
	for i, name := range given {
		patterns[i] = strings.ToLower(p.locate(dir, name))
	}
	return patterns
}

// reachesOut reports whether a project takes in files from outside its folder.
func (p *project) reachesOut() bool {
	dir := strings.ToLower(p.dir)
	return slices.ContainsFunc(slices.Concat(p.files, p.include), func(name string) bool { return !imports.IsBelow(dir, name) })
}

// globLiterals escapes what is special to doublestar but not to TypeScript.
var globLiterals = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// lists reports whether a project has a file without anything importing it.
func (p *project) lists(file string) bool {
	file = strings.ToLower(file)
	if slices.Contains(p.files, file) {
		return true
	}
	if isJavaScript(file) && !p.options.allowJS() {
		return false
	}
	matches := func(pattern string) bool {
		if imports.IsBelow(pattern, file) {
			return true
		}
		glob := globLiterals.Replace(pattern)
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	}
	include := p.include
	if p.files == nil && include == nil {
		include = []string{strings.ToLower(p.dir)}
	}
	return slices.ContainsFunc(include, matches) && !slices.ContainsFunc(p.exclude, matches)
}

// projectsOf lists the projects that a file may belong to.
func (l *layout) projectsOf(file string) (projects []*project) {
	for dir := range imports.Ancestors(file) {
		projects = append(projects, l.projects[dir]...)
	}
	return projects
}

// isUnparsed reports whether a project file above a file has a syntax error. The compiler makes what it can of that.
func (l *layout) isUnparsed(file string) bool {
	for dir := range imports.Ancestors(file) {
		if l.unparsed[dir] {
			return true
		}
	}
	return false
}
