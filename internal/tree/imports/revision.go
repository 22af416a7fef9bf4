package imports

import (
	"maps"
	"slices"
)

// A revision is an edit, parsed.
type revision struct {
	Edit
	// old and now are nil if the file is absent, or is not source.
	old, now *source
	// before and after are the file under each layout. They are in no index.
	before, after []*node
	// harmless is the surface of a declaration whose change is known not to matter.
	harmless digest
}

// inDoubt reports whether either text is unknown.
func (r *revision) inDoubt() bool { return !r.Before.known || !r.After.known }

// comesOrGoes reports whether the file may have been created or deleted.
func (r *revision) comesOrGoes() bool { return !r.Before.exists || !r.After.exists }

func (r *revision) changedImports() []string {
	return append(importsOnlyIn(r.old, r.now), importsOnlyIn(r.now, r.old)...)
}

// load parses the edits, and returns the layouts before and after them.
func (s *spread) load(edits []Edit) []layout {
	layouts := s.layouts(edits)
	for _, e := range edits {
		r := &revision{Edit: e, old: s.version(e.Path, e.Before), now: s.version(e.Path, e.After)}
		for _, l := range layouts {
			r.before = append(r.before, s.resolve(&node{path: e.Path, src: r.old}, l))
			r.after = append(r.after, s.resolve(&node{path: e.Path, src: r.now}, l))
		}
		s.edited[e.Path], s.revisions = true, append(s.revisions, r)
	}
	return layouts
}

// start sends the names that the edits changed.
func (s *spread) start(edits []Edit) {
	layouts := s.load(edits)
	for _, r := range s.revisions {
		if s.configures(r.Path) {
			s.reconfigure(r.Edit, layouts)
		}
		s.revise(r)
	}
}

// configures reports whether a file is a project file, by name or by use.
func (x *index) configures(file string) bool { return x.isProject(file) || x.consulted[file] }

// layouts returns the present layout and, if it was another, that before the edits.
func (x *index) layouts(edits []Edit) []layout {
	earlier := map[string]Text{}
	for _, e := range slices.Backward(edits) {
		earlier[e.Path] = e.Before
	}
	if !slices.ContainsFunc(edits, func(e Edit) bool { return x.configures(e.Path) }) {
		return []layout{x.layout}
	}
	projects := maps.Clone(x.projectFiles)
	for file, text := range earlier {
		if text.exists && x.isProject(file) {
			projects[file] = true
		} else if text.known {
			delete(projects, file)
		}
	}
	return []layout{x.layout, x.rules.layout(slices.Sorted(maps.Keys(projects)), func(file string) string {
		if text := earlier[file]; text.known {
			return text.content
		}
		return x.readText(file)
	})}
}

// reconfigure affects the files that a project file governs, those whose
// imports now lead elsewhere, and all who see them.
func (s *spread) reconfigure(e Edit, layouts []layout) {
	s.rebuild, s.wide = true, true
	earlier := layouts[len(layouts)-1]
	dirs := []string{s.layout.governs(e.Path), earlier.governs(e.Path)}
	if !e.Before.known {
		// Other projects may have known this one by any name.
		dirs = []string{"."}
	}
	for _, n := range s.nodes {
		if n.src == nil {
			continue
		}
		was := s.resolve(&node{path: n.path, src: n.src}, earlier)
		governed := slices.ContainsFunc(dirs, func(dir string) bool {
			_, inside := below(dir, n.path)
			return inside
		})
		if governed || !slices.Equal(was.provides, n.provides) || !slices.EqualFunc(was.needs, n.needs, func(a, b need) bool { return a.key == b.key }) {
			s.affectAll(n)
			s.publish(was, everything)
		}
	}
}

// revise sends the names that one edit changed.
func (s *spread) revise(r *revision) {
	if s.review != nil {
		s.review(s, r)
	}
	if r.old == nil && r.now == nil {
		// Not being source, it is seen only by those who name it.
		for _, n := range r.after {
			for _, k := range n.provides {
				s.send(k, everything)
			}
		}
		return
	}
	var old, now []declaration
	if r.old != nil {
		old = r.old.declarations
	}
	if r.now != nil {
		now = r.now.declarations
	}
	removed, added := differing(old, now)
	s.seed(r, r.before, removed)
	s.seed(r, r.after, added)
}

// version parses one side of an edit.
func (x *index) version(file string, text Text) *source {
	n := x.nodes[file]
	isRead := n != nil && n.src != nil
	switch {
	case !x.isSource(file) && !isRead, text.known && !text.exists:
		return nil
	case text.known:
		return x.sourceOf(file, text.content)
	case isRead:
		return n.src
	}
	return unreadable()
}

// seed changes some declarations in one version of a file.
func (s *spread) seed(r *revision, versions []*node, declarations []int) {
	for _, n := range versions {
		if n.src == nil {
			continue
		}
		st := s.state(n)
		if r.inDoubt() {
			s.affectAll(n)
		}
		for _, i := range declarations {
			if n.src.declarations[i].surface != r.harmless {
				s.change(n, st, i)
			}
		}
		for i, d := range n.src.declarations {
			if (st.done[i] || st.changed[everything]) && len(d.names) > 0 {
				if d.title == 0 {
					d.title = d.names[0]
				}
				s.titles = append(s.titles, d.title)
			}
		}
		if len(st.changed) > 0 {
			s.settle(n, st)
		}
	}
}
