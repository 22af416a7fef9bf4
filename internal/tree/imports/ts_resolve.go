package imports

import (
	"path"
	"slices"
	"strings"
)

// projectsOf lists the projects that a file may belong to.
func (l *tsLayout) projectsOf(file string) (projects []*tsProject) {
	for dir := range ancestors(file) {
		projects = append(projects, l.configs[dir]...)
	}
	return projects
}

var scriptExtensions = set(".ts .tsx .mts .cts .js .jsx .mjs .cjs")

// stemKey is the same for a source, its output and its declarations.
func stemKey(name string) key { return keyOf("path", stem(name)) }

func stem(name string) string {
	if !scriptExtensions[extension(name)] {
		return name
	}
	declares := isDeclarationFile(name)
	name = name[:len(name)-len(path.Ext(name))]
	if i := strings.LastIndex(name+".", ".d."); declares && i >= 0 {
		// a.d.ts declares a, and a.d.css.ts declares a.css.
		return name[:i] + name[i+len(".d"):]
	}
	return name
}

func (l *tsLayout) provides(file string, _ *source) (keys []key) {
	if ext := extension(file); !scriptExtensions[ext] && ext != ".json" && !isComponent(file) {
		return nil
	}
	own := stem(file)
	names := []string{own}
	for _, p := range l.projectsOf(file) {
		for _, suffix := range p.suffixes {
			names = append(names, strings.TrimSuffix(own, suffix))
		}
		for _, dir := range p.rootDirs {
			if rest, inside := below(dir, own); inside {
				for _, other := range p.rootDirs {
					names = append(names, path.Join(other, rest))
				}
			}
		}
		// An import of a project's output is checked against its source.
		rest, _ := below(p.dir, own)
		for _, output := range p.outputs {
			for suffix := range suffixes(rest) {
				names = append(names, path.Join(output, suffix))
			}
		}
	}
	for _, name := range names {
		if keys = append(keys, keyOf("path", name)); path.Base(name) == "index" {
			keys = append(keys, keyOf("path", path.Dir(name)))
		}
	}
	for dir := range ancestors(file) {
		if l.unparsed[dir] {
			keys = append(keys, globalKey)
		}
	}
	return keys
}

func (l *tsLayout) needs(file string, src *source) (needs []need) {
	projects, imports := l.projectsOf(file), slices.Clip(src.imports)
	for _, p := range projects {
		for _, base := range p.jsxSources {
			if src.hasJSX {
				imports = append(imports, jsxRuntimes(base)...)
			}
		}
	}
	for _, r := range imports {
		var keys []key
		if !isRelative(r.name) {
			keys = append(keys, keyOf("library", r.name))
		}
		for _, target := range l.locate(file, r.name, projects) {
			keys = append(keys, stemKey(target))
			for _, entry := range l.entries(target, ".") {
				keys = append(keys, stemKey(entry))
			}
		}
		for _, k := range sortedSet(keys) {
			needs = append(needs, need{k, r.passage})
		}
	}
	for dir := range ancestors(file) {
		if l.unparsed[dir] {
			// The compiler makes what it can of a project file with a syntax error.
			return append(needs, need{anyKey, wholeImport("", everything).passage})
		}
	}
	return needs
}

func isRelative(name string) bool {
	return name == "." || name == ".." || hasAnyPrefix(name, "./", "../")
}

// locate lists the paths to which an import may lead.
func (l *tsLayout) locate(file, name string, projects []*tsProject) (targets []string) {
	if name = strings.ReplaceAll(name, `\\`, "/"); isRelative(name) {
		return []string{path.Join(path.Dir(file), name)}
	}
	for _, p := range projects {
		inBases := []string{name}
		for _, target := range substitute(p.paths, name) {
			if located, ok := strings.CutPrefix(target, "/"); ok {
				targets = append(targets, path.Clean(located))
			} else {
				inBases = append(inBases, target)
			}
		}
		for _, base := range p.bases {
			for _, target := range inBases {
				targets = append(targets, path.Join(base, target))
			}
		}
	}
	names := []string{name}
	for dir := range ancestors(file) {
		if p := l.packages[dir]; p != nil {
			for _, target := range substitute(p.Imports, name) {
				targets, names = append(targets, withSources(dir, target)...), append(names, target)
			}
		}
	}
	for _, alias := range l.aliases {
		if rest, ok := below(alias[0], name); ok {
			names = append(names, path.Join(alias[1], rest))
		}
	}
	for _, name := range names {
		for packageName := range ancestors(name + "/") {
			for _, dir := range l.folders[packageName] {
				subpath := "." + name[min(len(name), len(packageName)):]
				targets = append(append(targets, withSources(dir, subpath)...), l.entries(dir, subpath)...)
			}
		}
	}
	return targets
}

// entries lists the paths that the package.json in a folder gives for a subpath.
func (l *tsLayout) entries(dir, subpath string) (targets []string) {
	p := l.packages[dir]
	if p == nil {
		return nil
	}
	plain := []string{subpath}
	if subpath == "." {
		plain = slices.Concat(p.Main, p.Module, p.Types, p.Typings, leaves{"index"})
	}
	names := append(substitute(p.subpaths, subpath), plain...)
	for _, mapping := range p.TypesVersions {
		for _, name := range plain {
			names = append(names, substitute(mapping, path.Clean(name))...)
		}
	}
	for _, name := range names {
		targets = append(targets, withSources(dir, name)...)
	}
	return targets
}

var outputFolders = set("dist build lib out esm cjs types")

// withSources is a path in a package, and where a bundler is likely to have made it from.
func withSources(dir, name string) []string {
	targets := []string{path.Join(dir, name)}
	for name = path.Clean(name); ; {
		first, rest, _ := strings.Cut(name, "/")
		if !outputFolders[first] {
			return targets
		}
		name, targets = rest, append(targets, path.Join(dir, "src", rest))
	}
}

// substitute applies every pattern that matches a name.
func substitute[List ~[]string](patterns map[string]List, name string) (targets []string) {
	for pattern, list := range patterns {
		if star, matches := matchStar(pattern, name); matches {
			for _, target := range list {
				targets = append(targets, strings.ReplaceAll(target, "*", star))
			}
		}
	}
	return targets
}
