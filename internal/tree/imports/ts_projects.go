package imports

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"
)

// A tsLayout does not choose among the places where an import may lead, as the
// compiler does by its mode and conditions. An import needs them all.
type tsLayout struct {
	// configs are by folder, with those that take in files from elsewhere under ".".
	configs map[string][]*tsProject
	// packages are by folder, and folders by the names that import them.
	packages map[string]*packageFile
	folders  map[string][]string
	// shared are the configurations that have a say outside their folders.
	shared map[string]bool
	// aliases are pairs of a dependency's name and its package's.
	aliases [][2]string
	// unparsed are the folders whose project files have a syntax error.
	unparsed map[string]bool
}

// A tsProject is a configuration together with all that it extends. Its paths
// are relative to the root.
type tsProject struct {
	dir                      string
	bases, outputs, rootDirs []string
	paths                    map[string][]string
	jsxSources, suffixes     []string
	// files, include and exclude are nil unless they were given.
	files, include, exclude []string
	allowsJS                bool
}

type tsConfigFile struct {
	Extends                 leaves
	Files, Include, Exclude []string
	CompilerOptions         struct {
		BaseURL, OutDir, DeclarationDir *string
		AllowJS, CheckJS                *bool
		JSXImportSource                 string
		Paths                           map[string][]string
		RootDirs, ModuleSuffixes        []string
	}
}

type packageFile struct {
	Name                         string
	Main, Module, Types, Typings leaves
	Exports                      json.RawMessage
	Imports                      map[string]leaves
	TypesVersions                map[string]map[string]leaves
	Dependencies                 map[string]string
	DevDependencies              map[string]string

	// subpaths is Exports in its longest form.
	subpaths map[string]leaves
}

// leaves are all the strings in a JSON value.
type leaves []string

func (l *leaves) UnmarshalJSON(data []byte) error {
	var text string
	var list []leaves
	var object map[string]leaves
	switch {
	case json.Unmarshal(data, &text) == nil && text != "":
		*l = leaves{text}
	case json.Unmarshal(data, &list) == nil:
		*l = slices.Concat(list...)
	case json.Unmarshal(data, &object) == nil:
		*l = sortedSet(slices.Concat(slices.Collect(maps.Values(object))...))
	}
	return nil
}

// decodeJSON fills in what it can, and reports false for a syntax error.
func decodeJSON[T tsConfigFile | packageFile](text string, into *T) bool {
	data, err := hujson.Standardize([]byte(text + "\n"))
	_ = json.Unmarshal(data, into)
	return err == nil || strings.TrimSpace(text) == ""
}

func newTSLayout(projects []string, read func(string) string) layout {
	l := &tsLayout{configs: map[string][]*tsProject{}, packages: map[string]*packageFile{}, folders: map[string][]string{}, shared: map[string]bool{}, unparsed: map[string]bool{}}
	var configs []string
	for _, file := range projects {
		if strings.EqualFold(path.Base(file), "package.json") {
			l.addPackage(path.Dir(file), read(file))
		} else {
			configs = append(configs, file)
		}
	}
	for _, file := range configs {
		p := &tsProject{dir: path.Dir(file), paths: map[string][]string{}, allowsJS: strings.HasPrefix(path.Base(file), "js")}
		scope, seen := p.dir, map[string]bool{}
		if l.extend(p, file, read, seen); p.reachesOut() {
			scope = "."
			maps.Copy(l.shared, seen)
		}
		l.configs[scope] = append(l.configs[scope], p)
	}
	return l
}

func (l *tsLayout) addPackage(dir, text string) {
	p := new(packageFile)
	if !decodeJSON(text, p) {
		l.unparsed[dir] = true
	}
	if json.Unmarshal(p.Exports, &p.subpaths) != nil || !hasSubpaths(p.subpaths) {
		var all leaves
		_ = all.UnmarshalJSON(p.Exports)
		p.subpaths = map[string]leaves{".": all}
	}
	l.packages[dir] = p
	name := func(name, dir string) { l.folders[name] = sortedSet(append(l.folders[name], dir)) }
	name(strings.TrimPrefix(p.Name, "@types/"), dir)
	for _, dependencies := range []map[string]string{p.Dependencies, p.DevDependencies} {
		for dependency, version := range dependencies {
			switch protocol, target, _ := strings.Cut(version, ":"); {
			case protocol == "file" || protocol == "link" || protocol == "portal" || protocol == "workspace" && strings.HasPrefix(target, "."):
				name(dependency, path.Join(dir, target))
			case (protocol == "workspace" || protocol == "npm") && strings.LastIndex(target, "@") > 0:
				l.aliases = append(l.aliases, [2]string{dependency, target[:strings.LastIndex(target, "@")]})
			}
		}
	}
}

func hasSubpaths(exports map[string]leaves) bool {
	for name := range exports {
		return strings.HasPrefix(name, ".")
	}
	return false
}

// extend adds a configuration file to a project.
func (l *tsLayout) extend(p *tsProject, file string, read func(string) string, seen map[string]bool) {
	if seen[file] {
		return
	}
	seen[file] = true
	var c tsConfigFile
	if !decodeJSON(read(file), &c) {
		l.unparsed[p.dir] = true
	}
	locate := func(name string) string {
		if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
			return path.Join(p.dir, rest)
		}
		return path.Join(path.Dir(file), strings.ReplaceAll(name, `\`, "/"))
	}
	for _, name := range c.Extends {
		for _, base := range l.locate(file, name, nil) {
			for _, base := range []string{base, base + ".json", base + "/tsconfig.json"} {
				if extension(base) == ".json" {
					l.shared[base] = l.shared[base] || path.Dir(base) != p.dir
					l.extend(p, base, read, seen)
				}
			}
		}
	}
	options := c.CompilerOptions
	if options.BaseURL != nil {
		p.bases = append(p.bases, locate(*options.BaseURL))
	}
	for pattern, targets := range options.Paths {
		for _, target := range targets {
			// A target is relative to this file, or to a baseUrl that may come later.
			p.paths[pattern] = append(p.paths[pattern], "/"+locate(target), target)
		}
	}
	for _, dir := range []*string{options.OutDir, options.DeclarationDir} {
		if dir != nil {
			p.outputs = append(p.outputs, locate(*dir))
		}
	}
	for _, dir := range options.RootDirs {
		p.rootDirs = append(p.rootDirs, locate(dir))
	}
	if options.JSXImportSource != "" {
		p.jsxSources = append(p.jsxSources, options.JSXImportSource)
	}
	p.suffixes = append(p.suffixes, options.ModuleSuffixes...)
	if allows := cmp.Or(options.AllowJS, options.CheckJS); allows != nil {
		p.allowsJS = *allows
	}
	for into, names := range map[*[]string][]string{&p.files: c.Files, &p.include: c.Include, &p.exclude: c.Exclude} {
		if names != nil {
			*into = []string{}
		}
		for _, name := range names {
			*into = append(*into, strings.ToLower(locate(name)))
		}
	}
}

// reachesOut reports whether a project takes in files from outside its folder.
func (p *tsProject) reachesOut() bool {
	return slices.ContainsFunc(slices.Concat(p.files, p.include), func(name string) bool {
		_, inside := below(strings.ToLower(p.dir), name)
		return !inside
	})
}

// globLiterals escapes what is special to doublestar but not to TypeScript.
var globLiterals = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// lists reports whether a project has a file without anything importing it.
func (p *tsProject) lists(file string) bool {
	file = strings.ToLower(file)
	matches := func(pattern string) bool {
		_, inside := below(pattern, file)
		pattern = globLiterals.Replace(pattern)
		return inside || doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	}
	include := p.include
	if p.files == nil && include == nil {
		include = []string{strings.ToLower(p.dir)}
	}
	return slices.Contains(p.files, file) ||
		(p.allowsJS || !isJavaScript(file)) && slices.ContainsFunc(include, matches) && !slices.ContainsFunc(p.exclude, matches)
}

func (l *tsLayout) governs(project string) string {
	if l.shared[project] {
		return "."
	}
	return path.Dir(project)
}
