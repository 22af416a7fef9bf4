package imports

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// reviewGo finds what an edit changes for the go command.
func reviewGo(s *spread, r *revision) {
	disturb := func(k key) {
		s.rebuild = s.rebuild || len(s.needers[k]) > 0
		s.send(k, everything)
	}
	if r.comesOrGoes() {
		for dir := range ancestors(r.Path + "/") {
			for n := range s.needers[keyOf("embed", dir)] {
				if s.embedsOnly(n, r.Path) {
					s.rebuild, s.state(n).affected = true, true
				}
			}
		}
	}
	if slices.Contains(cgoExtensions, extension(r.Path)) {
		if disturb(cgoKey); r.comesOrGoes() {
			// C files are an error without cgo, and assembly excuses a missing body.
			disturb(keyOf("folder", path.Dir(r.Path)))
		}
	}
	if r.old == nil && r.now == nil {
		return
	}
	old, now := new(goHeader), new(goHeader)
	if r.old != nil && r.old.golang != nil && r.Before.known {
		old = r.old.golang
	}
	if r.now != nil && r.now.golang != nil {
		now = r.now.golang
	}
	if old.cgo != now.cgo || now.cgo != 0 && old.constraints != now.constraints {
		s.rebuild = true
	}
	if s.altersCycle(r) {
		s.rebuild, s.wide = true, true
		s.send(keyOf("folder", path.Dir(r.Path)), everything)
	}
	// A file that joins or leaves a package that stays is only its declarations.
	if h := cmp.Or(r.old, r.now).golang; r.comesOrGoes() && h != nil && h.cgo == 0 && s.hasPackage(r.Path, h.name) {
		r.harmless = h.surface()
	}
}

// altersCycle reports whether an import that an edit adds or removes leads back
// to the edited package.
func (s *spread) altersCycle(r *revision) bool {
	changed := r.changedImports()
	if r.inDoubt() {
		changed = append(importsOnlyIn(r.old, nil), importsOnlyIn(r.now, nil)...)
	}
	h := cmp.Or(r.now, r.old).golang
	if len(changed) == 0 || h != nil && isGoTest(r.Path) && strings.HasSuffix(h.name, "_test") {
		return false
	}
	var needs []need
	for _, name := range changed {
		needs = append(needs, need{key: keyOf("import", name)})
	}
	own := slices.DeleteFunc(s.layout.provides(path.Join(path.Dir(r.Path), "any.go"), nil), func(k key) bool { return k == globalKey })
	v := view{globalKey: true}
	s.look(v, needs)
	// Another edit of the batch may have removed another import of the cycle.
	for size := 0; size != len(v); {
		size = len(v)
		for _, other := range s.revisions {
			if n := other.before[0]; slices.ContainsFunc(n.provides, func(k key) bool { return k != globalKey && v[k] }) {
				s.look(v, n.needs)
			}
		}
	}
	return v.hasAny(own)
}

// hasPackage reports whether a file that is in every build, and was not edited,
// puts a folder in the package that file names.
func (s *spread) hasPackage(file, name string) bool {
	if isGoTest(file) {
		name = strings.TrimSuffix(name, "_test")
	}
	for n := range s.providers[keyOf("package", path.Dir(file)+" "+name)] {
		if h := n.src.golang; !s.edited[n.path] && !isGoTest(n.path) && h.name == name && h.cgo == 0 && h.constraints == "" && (Build{GOOS: "none", GOARCH: "none"}).excludes(n) == "" {
			return true
		}
	}
	return false
}

// embedsOnly reports whether a file has a pattern that matches a certain file
// and no unedited other. A pattern is an error only if it matches nothing.
func (s *spread) embedsOnly(n *node, file string) bool {
	return slices.ContainsFunc(n.src.golang.embeds, func(pattern string) bool {
		pattern = path.Join(path.Dir(n.path), pattern)
		matches := func(file string) bool {
			for name := range ancestors(file + "/") {
				if ok, err := path.Match(pattern, name); ok || err != nil || name == pattern {
					return true
				}
			}
			return false
		}
		if !matches(file) {
			return false
		}
		for other := range s.listing.files {
			if path.Dir(other) == path.Dir(file) && !s.edited[other] && !isHiddenFromGo(path.Base(other)) && matches(other) {
				return false
			}
		}
		return true
	})
}
