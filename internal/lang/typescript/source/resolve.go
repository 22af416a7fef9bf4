package source

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file says where an import leads. It does not choose among the places, as the compiler does by its mode and
// conditions. An import needs them all.

func pathKey(name string) imports.Key { return imports.KeyOf("path", name) }

// libraryKey is needed by each import that is not relative. No file provides it.
func libraryKey(name string) imports.Key { return imports.KeyOf("library", name) }

// stem is the same for a source, its output and its declarations.
func stem(file string) string {
	if !scriptExtensions.Has(imports.Extension(file)) {
		return file
	}
	name := strings.TrimSuffix(file, path.Ext(file))
	if i := strings.LastIndex(name+".", ".d."); i >= 0 && isDeclarationFile(file) {
		// a.d.ts declares a, and a.d.css.ts declares a.css.
		return name[:i] + name[i+len(".d"):]
	}
	return name
}

func (l *layout) Provides(file string, _ *imports.Source) (keys []imports.Key) {
	extension := imports.Extension(file)
	if !scriptExtensions.Has(extension) && extension != ".json" && !isComponent(file) {
		return nil
	}
	own := stem(file)
	names := []string{own}
	for _, p := range l.projectsOf(file) {
		names = append(names, p.otherNames(own)...)
	}
	for _, name := range names {
		keys = append(keys, pathKey(name))
		if path.Base(name) == "index" {
			keys = append(keys, pathKey(path.Dir(name)))
		}
	}
	if l.isUnparsed(file) {
		keys = append(keys, imports.GlobalKey)
	}
	return keys
}

// otherNames are the stems by which a project's settings let a file be imported too.
func (p *project) otherNames(own string) (names []string) {
	for _, suffix := range p.suffixes {
		names = append(names, strings.TrimSuffix(own, suffix))
	}
	for _, dir := range p.rootDirs {
		if rest, isBelow := imports.Below(dir, own); isBelow {
			for _, other := range p.rootDirs {
				names = append(names, path.Join(other, rest))
			}
		}
	}
	// An import of a project's output is checked against its source.
	rest, _ := imports.Below(p.dir, own)
	for _, output := range p.outputs {
		for suffix := range imports.Suffixes(rest) {
			names = append(names, path.Join(output, suffix))
		}
	}
	return names
}

func (l *layout) Needs(file string, src *imports.Source) (needs []imports.Need) {
	projects := l.projectsOf(file)
	all := slices.Clip(src.Imports)
	if hasJSX, _ := src.Details.(mayHaveJSX); hasJSX {
		for _, p := range projects {
			for _, base := range p.jsxSources {
				all = append(all, jsxRuntimes(base)...)
			}
		}
	}
	for _, imported := range all {
		for _, key := range l.keysOf(file, imported.Name, projects) {
			needs = append(needs, imports.Need{Key: key, Passage: imported.Passage})
		}
	}
	if l.isUnparsed(file) {
		needs = append(needs, imports.Need{Key: imports.AnyKey, Passage: imports.Whole(imports.Everything)})
	}
	return needs
}

// keysOf are those that one import needs.
func (l *layout) keysOf(file, name string, projects []*project) (keys []imports.Key) {
	if !isRelative(name) {
		keys = append(keys, libraryKey(name))
	}
	for _, target := range l.locate(file, name, projects) {
		keys = append(keys, pathKey(stem(target)))
		for _, entry := range l.entries(target, ".") {
			keys = append(keys, pathKey(stem(entry)))
		}
	}
	return imports.SortedSet(keys)
}

func isRelative(name string) bool {
	return name == "." || name == ".." || lexer.HasAnyPrefix(name, "./", "../")
}

// locate lists the paths to which an import may lead.
func (l *layout) locate(file, name string, projects []*project) (targets []string) {
	name = strings.ReplaceAll(name, `\\`, "/")
	if isRelative(name) {
		return []string{path.Join(path.Dir(file), name)}
	}
	for _, p := range projects {
		targets = append(targets, p.mapped(name)...)
	}
	// The "imports" of a package lead to its own files, or to other packages.
	packageNames := []string{name}
	for dir := range imports.Ancestors(file) {
		if m := l.manifests[dir]; m != nil {
			for _, target := range substitute(m.Imports, name) {
				targets = append(targets, withSources(dir, target)...)
				packageNames = append(packageNames, target)
			}
		}
	}
	for _, a := range l.aliases {
		if rest, isBelow := imports.Below(a.name, name); isBelow {
			packageNames = append(packageNames, path.Join(a.target, rest))
		}
	}
	for _, packageName := range packageNames {
		targets = append(targets, l.inPackages(packageName)...)
	}
	return targets
}

// mapped lists the paths to which "paths", "baseUrl" and "typeRoots" lead a name.
func (p *project) mapped(name string) (targets []string) {
	fromBase := []string{name}
	for _, target := range substitute(p.paths, name) {
		if fromRoot, ok := strings.CutPrefix(target, "/"); ok {
			targets = append(targets, path.Clean(fromRoot))
		} else {
			fromBase = append(fromBase, target)
		}
	}
	for _, base := range p.bases {
		for _, target := range fromBase {
			targets = append(targets, path.Join(base, target))
		}
	}
	for _, typeRoot := range p.typeRoots {
		targets = append(targets, path.Join(typeRoot, name))
	}
	return targets
}

// inPackages lists the paths to which a name leads in the workspace's packages.
func (l *layout) inPackages(name string) (targets []string) {
	for packageName := range imports.Ancestors(name + "/") {
		for _, dir := range l.folders[packageName] {
			subpath := "." + strings.TrimPrefix(name, packageName)
			targets = append(targets, withSources(dir, subpath)...)
			targets = append(targets, l.entries(dir, subpath)...)
		}
	}
	return targets
}

// entries lists the paths that the package.json in a folder gives for a subpath.
func (l *layout) entries(dir, subpath string) (targets []string) {
	m := l.manifests[dir]
	if m == nil {
		return nil
	}
	plain := []string{subpath}
	if subpath == "." {
		plain = slices.Concat(m.Main, m.Module, m.Types, m.Typings, leaves{"index"})
	}
	names := append(substitute(m.Exports, subpath), plain...)
	for _, mapping := range m.TypesVersions {
		for _, name := range plain {
			names = append(names, substitute(mapping, path.Clean(name))...)
		}
	}
	for _, name := range names {
		targets = append(targets, withSources(dir, name)...)
	}
	return targets
}

var outputFolders = lexer.Set{"dist", "build", "lib", "out", "esm", "cjs", "types"}

// withSources is a path in a package, and where a bundler is likely to have made it from.
func withSources(dir, name string) []string {
	targets := []string{path.Join(dir, name)}
	first, rest, _ := strings.Cut(path.Clean(name), "/")
	for outputFolders.Has(first) {
		targets = append(targets, path.Join(dir, "src", rest))
		first, rest, _ = strings.Cut(rest, "/")
	}
	return targets
}

// substitute applies every pattern that matches a name.
func substitute[List ~[]string](patterns map[string]List, name string) (targets []string) {
	for pattern, list := range patterns {
		if star, matches := imports.MatchStar(pattern, name); matches {
			for _, target := range list {
				targets = append(targets, strings.ReplaceAll(target, "*", star))
			}
		}
	}
	return targets
}
