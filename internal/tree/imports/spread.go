package imports

import "slices"

// maxNames bounds the names that are sent under one key. Beyond it, following
// them would cost more than it saves, and everything has changed.
const maxNames = 4096

// A spread carries changed names from the edited files to all that they affect.
type spread struct {
	*index
	edited    map[string]bool
	revisions []*revision
	// sent are the names that have changed under each key. Those in waiting
	// have yet to reach its needers, which they do in the order of queue.
	sent    map[key]map[word]bool
	waiting map[key][]word
	queue   []key

	states map[*node]*state
	// titles are the names that the edits themselves changed.
	titles []word
	// wide makes every file that sees an affected one affected.
	wide    bool
	rebuild bool
}

// A state is how far a change has come in one file.
type state struct {
	affected bool
	// changed are the names in the file's scope that have changed.
	changed map[word]bool
	// done marks the declarations that have changed.
	done []bool
}

func newSpread(x *index) *spread {
	return &spread{index: x, edited: map[string]bool{}, sent: map[key]map[word]bool{}, waiting: map[key][]word{}, states: map[*node]*state{}}
}

func (s *spread) state(n *node) *state {
	if s.states[n] == nil {
		s.states[n] = &state{changed: map[word]bool{}, done: make([]bool, len(n.src.declarations))}
	}
	return s.states[n]
}

// send says that names have changed under a key.
func (s *spread) send(k key, names ...word) {
	if len(s.needers[k]) == 0 {
		return
	}
	if s.sent[k] == nil {
		s.sent[k] = map[word]bool{}
	}
	sent := s.sent[k]
	for _, name := range names {
		if len(sent) > maxNames && !sent[name] {
			name = everything
		}
		if sent[name] || sent[everything] {
			continue
		}
		if len(s.waiting[k]) == 0 {
			s.queue = append(s.queue, k)
		}
		sent[name], s.waiting[k] = true, append(s.waiting[k], name)
	}
}

// publish sends names to all who see a node.
func (s *spread) publish(n *node, names ...word) {
	if len(names) == 0 {
		return
	}
	if n.src != nil && s.borrowers[n.src.self] > 0 {
		names = append(slices.Clip(names), n.src.self)
	}
	for _, k := range n.provides {
		s.send(k, names...)
	}
	s.send(anyKey, everything)
}

func (s *spread) run() {
	for len(s.queue) > 0 {
		k := s.queue[0]
		names := s.waiting[k]
		s.queue, s.waiting[k] = s.queue[1:], nil
		for n := range s.needers[k] {
			for _, need := range n.needs {
				if need.key == k {
					s.receive(n, need.passage, names)
				}
			}
		}
	}
}

// receive takes changed names into a file.
func (s *spread) receive(n *node, p passage, names []word) {
	whole := slices.Contains(names, everything)
	if s.wide {
		s.affectAll(n)
		return
	}
	var entering []word
	switch p.kind {
	case reexport:
		// Two re-exports may now clash.
		s.state(n).affected = true
		s.publish(n, names...)
	case bound:
		for _, b := range p.bindings {
			if whole || b.from == everything || slices.Contains(names, b.from) {
				entering = append(entering, b.to)
			}
		}
	case through:
		names = slices.Clip(names)
		for _, alias := range p.bindings {
			if slices.Contains(names, alias.from) {
				names = append(names, alias.to)
			}
		}
		s.publish(n, names...)
		fallthrough
	default:
		for _, name := range names {
			if name == everything || p.kind.admits(n.src, name) {
				entering = append(entering, name)
			}
		}
	}
	if !whole && len(entering) == 0 {
		return
	}
	st := s.state(n)
	known, wasAffected := len(st.changed), st.affected
	st.affected = true
	for _, name := range entering {
		st.changed[name] = true
	}
	if len(st.changed) > known || !wasAffected {
		s.settle(n, st)
	}
}

// affectAll takes all of a file to have changed.
func (s *spread) affectAll(n *node) {
	if st := s.state(n); !st.changed[everything] {
		st.affected, st.changed[everything] = true, true
		s.settle(n, st)
	}
	s.publish(n, everything)
}

// settle changes the declarations of a file that use a changed name.
func (s *spread) settle(n *node, st *state) {
	isChanged := func(w word) bool { return st.changed[everything] || w == everything || st.changed[w] }
	for again := true; again; {
		again = false
		for i, d := range n.src.declarations {
			if !st.done[i] && slices.ContainsFunc(d.uses, isChanged) {
				s.change(n, st, i)
				again = true
			}
		}
	}
}

func (s *spread) change(n *node, st *state, index int) {
	d := n.src.declarations[index]
	st.done[index] = true
	for _, name := range d.names {
		st.changed[name] = true
	}
	if d.scope == allFiles {
		s.send(globalKey, d.augments.changes(s.index, n)...)
	}
	if d.scope != ownFile {
		s.publish(n, d.names...)
	}
}
