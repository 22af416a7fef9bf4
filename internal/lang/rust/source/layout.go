package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file says which Rust files see each other: those of a crate, and those of the packages that depend on it.
// Dependencies are matched to packages by name, which covers paths, workspace members and patches alike.

// A manifest is the part of a Cargo.toml that says who sees whom.
type manifest struct {
	Package struct{ Name string }
	dependencyTables
	Target                    map[string]dependencyTables
	Workspace                 *dependencyTables
	Lib                       target
	Bin, Test, Example, Bench []target
}

type target struct{ Path string }

type dependencyTables struct {
	Dependencies map[string]toml.Primitive
	Dev          map[string]toml.Primitive `toml:"dev-dependencies"`
	Build        map[string]toml.Primitive `toml:"build-dependencies"`
}

// tables lists the dependencies of every kind and platform.
func (m *manifest) tables() (tables []map[string]toml.Primitive) {
	groups := append(slices.Collect(maps.Values(m.Target)), m.dependencyTables)
	if m.Workspace != nil {
		groups = append(groups, *m.Workspace)
	}
	for _, group := range groups {
		tables = append(tables, group.Dependencies, group.Dev, group.Build)
	}
	return tables
}

type cargoPackage struct {
	name, dir    string
	dependencies []string
	// roots are the files that the manifest names as targets.
	roots []string
}

// libraryKey is shared by a package's files, but for its tests, examples and benchmarks, which no other code sees.
func (p *cargoPackage) libraryKey() imports.Key { return imports.KeyOf("crate", p.dir) }

// crateKey is shared by the files that are compiled with one of the package's.
func (p *cargoPackage) crateKey(file string) imports.Key {
	rest, _ := imports.Below(p.dir, file)
	top, _, _ := strings.Cut(rest, "/")
	if top == "tests" || top == "examples" || top == "benches" {
		return imports.KeyOf("crate", p.dir+" "+top)
	}
	return p.libraryKey()
}

func dependencyKey(name string) imports.Key { return imports.KeyOf("package", name) }

type layout struct {
	// packages are by folder. One is nil if its manifest is not understood.
	packages map[string]*cargoPackage
	// renamed has the packages that a dependency's name stands for anywhere.
	renamed map[string][]string
}

func newLayout(_ string, projects []string, read func(string) string) imports.Layout {
	l := &layout{packages: map[string]*cargoPackage{}, renamed: map[string][]string{}}
	for _, file := range projects {
		if imports.Extension(file) == ".toml" {
			l.addManifest(path.Dir(file), read(file))
		}
	}
	return l
}

func (l *layout) addManifest(dir, text string) {
	var m manifest
	meta, err := projectfile.DecodeTOML(text, &m)
	p := &cargoPackage{name: m.Package.Name, dir: dir}
	for _, table := range m.tables() {
		for name, value := range table {
			p.dependencies = append(p.dependencies, name)
			var detail struct{ Package string }
			if err := meta.PrimitiveDecode(value, &detail); err == nil && detail.Package != "" {
				l.renamed[name] = imports.SortedSet(append(l.renamed[name], detail.Package))
			}
		}
	}
	p.dependencies = imports.SortedSet(p.dependencies)
	for _, t := range slices.Concat([]target{m.Lib}, m.Bin, m.Test, m.Example, m.Bench) {
		if t.Path != "" {
			p.roots = append(p.roots, path.Join(dir, t.Path))
		}
	}
	if err == nil && p.name != "" {
		l.packages[dir] = p
	} else if m.Workspace == nil {
		l.packages[dir] = nil
	}
}

// Governs is the root: the members of a workspace share features and versions, and may lie anywhere.
func (l *layout) Governs(string) string { return "." }

// packageOf returns nil in doubt.
func (l *layout) packageOf(file string) *cargoPackage {
	for dir := range imports.Ancestors(file) {
		if p, found := l.packages[dir]; found {
			return p
		}
	}
	return nil
}

// crateKeys are those of all the crates whose files are compiled together with one of a package.
func (l *layout) crateKeys(p *cargoPackage, file string, src *imports.Source) []imports.Key {
	var others []string
	for _, root := range p.roots {
		if l.packageOf(root) != p || path.Base(root) == "lib.rs" {
			others = append(others, root)
		}
	}
	if src != nil {
		for _, imported := range src.Imports {
			if imports.Extension(imported.Name) == ".rs" {
				others = append(others, path.Join(path.Dir(file), imported.Name))
			}
		}
	}
	keys := []imports.Key{p.crateKey(file)}
	for _, other := range others {
		if owner := l.packageOf(other); owner != nil {
			keys = append(keys, owner.crateKey(other))
		}
	}
	return keys
}

func (l *layout) Provides(file string, src *imports.Source) []imports.Key {
	keys := imports.IncludeKeys(file)
	if imports.Extension(file) != ".rs" {
		return keys
	}
	p := l.packageOf(file)
	if p == nil {
		return append(keys, imports.GlobalKey)
	}
	if p.crateKey(file) == p.libraryKey() {
		keys = append(keys, dependencyKey(p.name))
	}
	return append(keys, l.crateKeys(p, file, src)...)
}

func (l *layout) Needs(file string, src *imports.Source) []imports.Need {
	p := l.packageOf(file)
	if p == nil {
		return []imports.Need{{Key: imports.AnyKey}}
	}
	keys := append(l.crateKeys(p, file, src), p.libraryKey())
	for _, name := range p.dependencies {
		keys = append(keys, dependencyKey(name))
		for _, original := range l.renamed[name] {
			keys = append(keys, dependencyKey(original))
		}
	}
	for _, imported := range src.Imports {
		keys = append(keys, imports.IncludeKey(imported.Name))
	}
	needs := make([]imports.Need, len(keys))
	for i, key := range keys {
		needs[i].Key = key
	}
	return needs
}

// review knows that a build script may read any file of its package.
func review(b *imports.Batch, r *imports.Revision) imports.Effect {
	p := b.Layout().(*layout).packageOf(r.Path)
	extension := imports.Extension(r.Path)
	mayBeRead := p != nil && extension != ".rs" && extension != ".md"
	if mayBeRead && b.Exists(path.Join(p.dir, "build.rs")) {
		return imports.Effect{Keys: []imports.Key{p.libraryKey()}}
	}
	return imports.Effect{}
}
