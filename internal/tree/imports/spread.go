package imports

import (
	"cmp"
	"slices"
)

// This file carries changed names from the edited files to all that they affect. A changed declaration sends its
// names under its file's keys. A file that needs one of those keys receives them, which may change its declarations.

// maxNames bounds the names that are sent under one key. Beyond it, following them would cost more than it saves,
// and everything has changed.
const maxNames = 4096

// maxDelivered does the same for all the names that all files receive. In a codemod both grow together.
const maxDelivered = 1 << 20

type spread struct {
	*Index
	// sent are the names that have changed under each key. Those in waiting have yet to reach its needers, which
	// they do in the order of queue.
	sent    map[Key]map[Word]bool
	waiting map[Key][]Word
	queue   []Key
	// delivered counts the names that files have received.
	delivered int

	// affected has the files that a change has come to.
	affected map[*File]*progress
	// titles are the names that the edits themselves changed.
	titles []Word
}

// A progress is how far a change has come in one file.
type progress struct {
	// names are those in the file's scope that have changed.
	names map[Word]bool
	// isChanged marks the declarations that have changed.
	isChanged []bool
}

// spreadOf follows the changes of a batch until nothing more changes.
func spreadOf(b *Batch) *spread {
	s := &spread{Index: b.Index, sent: map[Key]map[Word]bool{}, waiting: map[Key][]Word{}, affected: map[*File]*progress{}}
	for _, r := range b.revisions {
		s.start(r)
	}
	for len(s.queue) > 0 {
		key := s.queue[0]
		s.queue = s.queue[1:]
		s.deliver(key)
	}
	return s
}

// start sends the names that one edit changed.
func (s *spread) start(r *Revision) {
	if !r.IsSource() {
		// It is seen only by those who name it.
		for _, key := range r.after.Provides {
			s.send(key, Everything)
		}
		return
	}
	removed, added := differing(declarationsOf(r.Old), declarationsOf(r.New))
	s.startVersion(r.before, removed, r.IsInDoubt())
	s.startVersion(r.after, added, r.IsInDoubt())
}

func declarationsOf(src *Source) []Declaration {
	if src == nil {
		return nil
	}
	return src.Declarations
}

// differing returns the indexes of the declarations of each version that the other lacks, or has in another order.
func differing(before, after []Declaration) (removed, added []int) {
	removed, keptBefore := splitBySurface(before, after)
	added, keptAfter := splitBySurface(after, before)
	for i, old := range keptBefore {
		now := keptAfter[i]
		if before[old].Surface != after[now].Surface {
			removed = append(removed, old)
			added = append(added, now)
		}
	}
	return removed, added
}

// splitBySurface parts the indexes of some declarations by whether the others have one with the same surface.
func splitBySurface(these, others []Declaration) (alone, shared []int) {
	left := make(map[Digest]int, len(others))
	for _, d := range others {
		left[d.Surface]++
	}
	for i, d := range these {
		switch {
		case d.Surface == 0:
		case left[d.Surface] > 0:
			left[d.Surface]--
			shared = append(shared, i)
		default:
			alone = append(alone, i)
		}
	}
	return alone, shared
}

// startVersion changes some declarations in one version of a file, or in doubt all of them.
func (s *spread) startVersion(f *File, changed []int, isInDoubt bool) {
	if f.Source == nil {
		return
	}
	p := s.affect(f)
	if isInDoubt {
		p.names[Everything] = true
		s.publish(f, Everything)
	}
	for _, i := range changed {
		s.change(f, i)
	}
	for i, d := range f.Source.Declarations {
		if len(d.Names) > 0 && (p.isChanged[i] || p.names[Everything]) {
			s.titles = append(s.titles, cmp.Or(d.Title, d.Names[0]))
		}
	}
	if len(p.names) > 0 {
		s.settle(f)
	}
}

func (s *spread) affect(f *File) *progress {
	if s.affected[f] == nil {
		s.affected[f] = &progress{names: map[Word]bool{}, isChanged: make([]bool, len(f.Source.Declarations))}
	}
	return s.affected[f]
}

// send says that names have changed under a key.
func (s *spread) send(key Key, names ...Word) {
	if !s.IsNeeded(key) {
		return
	}
	if s.sent[key] == nil {
		s.sent[key] = map[Word]bool{}
	}
	sent := s.sent[key]
	for _, name := range names {
		if len(sent) > maxNames && !sent[name] {
			name = Everything
		}
		if sent[name] || sent[Everything] {
			continue
		}
		if len(s.waiting[key]) == 0 {
			s.queue = append(s.queue, key)
		}
		sent[name] = true
		s.waiting[key] = append(s.waiting[key], name)
	}
}

// publish sends names to all who see a file.
func (s *spread) publish(f *File, names ...Word) {
	if len(names) == 0 {
		return
	}
	if s.borrowers[f.Source.Self] > 0 {
		names = append(slices.Clip(names), f.Source.Self)
	}
	for _, key := range f.Provides {
		s.send(key, names...)
	}
	s.send(AnyKey, Everything)
}

// deliver takes the names that wait under a key to its needers.
func (s *spread) deliver(key Key) {
	names := s.waiting[key]
	s.waiting[key] = nil
	s.delivered += len(names) * len(s.needers[key])
	if s.delivered > maxDelivered {
		names = []Word{Everything}
		s.sent[key][Everything] = true
	}
	for f := range s.needers[key] {
		for _, need := range f.Needs {
			if need.Key == key {
				s.receive(f, need.Passage, names)
			}
		}
	}
}

// receive takes changed names into a file, through one of its imports.
func (s *spread) receive(f *File, passage Passage, names []Word) {
	switch passage.Kind {
	case Reexport:
		// Two re-exports may now clash, so the file itself is affected.
		s.publish(f, names...)
		s.enter(f, nil)
		return
	case Through:
		names = withAliases(names, passage.Bindings)
		s.publish(f, names...)
	}
	entering := enteringNames(f.Source, passage, names)
	if len(entering) > 0 || slices.Contains(names, Everything) {
		s.enter(f, entering)
	}
}

func withAliases(names []Word, aliases []Binding) []Word {
	names = slices.Clip(names)
	for _, alias := range aliases {
		if slices.Contains(names, alias.From) {
			names = append(names, alias.To)
		}
	}
	return names
}

// enteringNames are the changed names that an import lets in, as the importing file calls them.
func enteringNames(src *Source, passage Passage, names []Word) (entering []Word) {
	if passage.Kind != Bound {
		for _, name := range names {
			if src.admits(passage.Kind, name) {
				entering = append(entering, name)
			}
		}
		return entering
	}
	isWhole := slices.Contains(names, Everything)
	for _, b := range passage.Bindings {
		if isWhole || b.From == Everything || slices.Contains(names, b.From) {
			entering = append(entering, b.To)
		}
	}
	return entering
}

// enter affects a file, and changes some names in its scope.
func (s *spread) enter(f *File, names []Word) {
	isNews := s.affected[f] == nil
	p := s.affect(f)
	for _, name := range names {
		isNews = isNews || !p.names[name]
		p.names[name] = true
	}
	if isNews {
		s.settle(f)
	}
}

// settle changes the declarations of an affected file that use a changed name.
func (s *spread) settle(f *File) {
	p := s.affected[f]
	hasChanged := func(w Word) bool { return w == Everything || p.names[Everything] || p.names[w] }
	for isMoving := true; isMoving; {
		isMoving = false
		for i, d := range f.Source.Declarations {
			if !p.isChanged[i] && slices.ContainsFunc(d.Uses, hasChanged) {
				s.change(f, i)
				isMoving = true
			}
		}
	}
}

// change takes one declaration of an affected file to have changed.
func (s *spread) change(f *File, index int) {
	d := f.Source.Declarations[index]
	p := s.affected[f]
	p.isChanged[index] = true
	for _, name := range d.Names {
		p.names[name] = true
	}
	if d.Scope == AllFiles {
		s.send(GlobalKey, Everything)
	}
	if d.Scope != OwnFile {
		s.publish(f, d.Names...)
	}
}

// isGlobal reports whether the change has come to a declaration that every file sees.
func (s *spread) isGlobal() bool { return s.sent[GlobalKey][Everything] }
