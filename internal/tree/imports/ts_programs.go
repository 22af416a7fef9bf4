package imports

import (
	"maps"
	"slices"
	"strings"
)

// tsWaits is false of declaration files, which may be global though generated.
func tsWaits(file string, ignored bool) bool { return ignored && !isDeclarationFile(file) }

// reviewTS finds the edits that may change which global declarations a program has.
func reviewTS(s *spread, r *revision) {
	if r.old == nil && r.now == nil {
		return
	}
	l, _ := s.layout.(*tsLayout)
	inLibrary := strings.Contains("/"+r.Path, "/node_modules/")
	if inLibrary || r.inDoubt() || slices.ContainsFunc(r.changedImports(), func(name string) bool { return l.bringsGlobals(s, r.Path, name) }) {
		s.send(globalKey, everything)
	}
}

// bringsGlobals reports whether a program may owe global declarations to one
// import, which it does not if it has the imported file in any case.
func (l *tsLayout) bringsGlobals(s *spread, file, name string) bool {
	needs := l.needs(file, &source{imports: []reference{{name: name}}})
	var targets, importers []*node
	for _, need := range needs {
		targets = slices.AppendSeq(targets, maps.Keys(s.providers[need.key]))
		if len(s.providers[need.key]) > 0 || need.key == keyOf("library", name) {
			importers = slices.AppendSeq(importers, maps.Keys(s.needers[need.key]))
		}
	}
	if len(targets) == 0 && (isRelative(name) || strings.HasPrefix(name, "node:")) {
		return false
	}
	// keeps reports whether a program has the imported file without this import.
	keeps := func(lists func(string) bool) bool {
		return slices.ContainsFunc(targets, func(n *node) bool { return lists(n.path) }) ||
			slices.ContainsFunc(importers, func(n *node) bool { return !s.edited[n.path] && lists(n.path) })
	}
	projects := slices.DeleteFunc(l.projectsOf(file), func(p *tsProject) bool { return !p.lists(file) })
	if len(projects) > 0 && !slices.ContainsFunc(projects, func(p *tsProject) bool { return !keeps(p.lists) }) {
		return false
	}
	if len(targets) == 0 {
		// What a library declares is not known.
		return true
	}
	v := view{globalKey: true}
	s.look(v, needs)
	for n := range s.providers[globalKey] {
		if v.hasAny(n.provides) {
			return true
		}
	}
	return false
}

// An augmentation adds to some interfaces of another module.
type augmentation struct {
	module     string
	interfaces []word
}

// changes are the names that a global declaration changes for all files. If it
// adds to interfaces that the workspace declares, each use of those leads back
// to their names. Code that we cannot read may use any others.
func (a *augmentation) changes(x *index, n *node) []word {
	if a == nil {
		return []word{everything}
	}
	for _, name := range a.interfaces {
		if !x.declares(n, reference{name: a.module}, name, map[*node]bool{}) {
			return []word{everything}
		}
	}
	return a.interfaces
}

// declares reports whether an import leads to a declaration under the same name.
func (x *index) declares(from *node, r reference, name word, visited map[*node]bool) bool {
	for _, need := range x.layout.needs(from.path, &source{imports: []reference{r}}) {
		for n := range x.providers[need.key] {
			if n.src == nil || visited[n] {
				continue
			}
			visited[n] = true
			if slices.ContainsFunc(n.src.declarations, func(d declaration) bool { return d.title == name }) ||
				slices.ContainsFunc(n.src.imports, func(r reference) bool {
					return (r.kind == reexport || slices.Contains(r.bindings, binding{name, name})) && x.declares(n, r, name, visited)
				}) {
				return true
			}
		}
	}
	return false
}

// tsOmits is true of build output, and of a file below a configuration that no
// project lists or imports.
func tsOmits(x *index, n *node) bool {
	l, _ := x.layout.(*tsLayout)
	if x.listing.files[n.path] && (isDeclarationFile(n.path) || isJavaScript(n.path)) {
		return true
	}
	configured := false
	for dir := range ancestors(n.path) {
		if l.unparsed[dir] {
			return false
		}
		configured = configured || slices.ContainsFunc(l.configs[dir], func(p *tsProject) bool { return p.dir == dir })
	}
	if !configured || isComponent(n.path) {
		return false
	}
	visited := map[*node]bool{n: true}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		file := queue[0].path
		if slices.ContainsFunc(l.projectsOf(file), func(p *tsProject) bool { return p.lists(file) }) {
			return false
		}
		for _, k := range queue[0].provides {
			for importer := range x.needers[k] {
				if !visited[importer] {
					visited[importer], queue = true, append(queue, importer)
				}
			}
		}
	}
	return true
}
