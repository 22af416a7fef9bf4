package blame

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree"
)

// This file keeps the steps that led from the workspace as a session first saw it to the
// workspace as it is. Any state in between is the present one with the later steps undone. It is
// pure: it has no disk, clock or lock.

// An Author says whose work a step is, from one session's side. A record stores these words.
type Author string

// The authors.
const (
	// Own is the session, or one of its subagents.
	Own Author = "own"
	// Others are people, and other sessions.
	Others Author = "others"
	// Unsure is for a step that may be either.
	Unsure Author = "unsure"
	// unconfirmed is the session, unless its next event shows that it had been interrupted.
	unconfirmed Author = "unconfirmed"
)

func (a Author) isOwn() bool { return a == Own || a == unconfirmed }

// A step is the changes of one author in a row.
type step struct {
	author Author
	// number orders it among the steps and the commits that the session was handed.
	number int
	edits  map[string]tree.Edit
	// hasCommit says that somebody else made a commit, which may hold the session's work. The step is kept
	// even with no edit, because the state before it shows which of the commit's errors are the session's.
	hasCommit bool
}

func (s *step) isEmpty() bool { return len(s.edits) == 0 && !s.hasCommit }

func newStep(author Author, number int) *step {
	return &step{author: author, number: number, edits: map[string]tree.Edit{}}
}

// join adds a later edit. One that undoes the step's leaves nothing.
func (s *step) join(e tree.Edit) {
	if earlier, ok := s.edits[e.Path]; ok {
		e.Before = earlier.Before
	}
	s.edits[e.Path] = e
	if e.Before.Same(e.After) {
		delete(s.edits, e.Path)
	}
}

func (s *step) sorted() []tree.Edit {
	return slices.SortedFunc(maps.Values(s.edits), func(a, b tree.Edit) int { return strings.Compare(a.Path, b.Path) })
}

// steps are in order, and no two neighbours have the same author.
type steps []*step

func (all steps) with(author Author, number int, edits []tree.Edit) steps {
	if len(edits) == 0 {
		return all
	}
	if len(all) == 0 || all[len(all)-1].author != author {
		all = append(all, newStep(author, number))
	}
	for _, e := range edits {
		all[len(all)-1].join(e)
	}
	return all.tidy()
}

// withCommit notes that somebody else has made a commit.
func (all steps) withCommit(number int) steps {
	commit := newStep(Others, number)
	commit.hasCommit = true
	return append(all, commit).tidy().fromFirstChange()
}

// tidy drops the steps that have come to nothing, and joins neighbours of one author.
func (all steps) tidy() (tidied steps) {
	for _, s := range all {
		last := len(tidied) - 1
		switch {
		case s.isEmpty():
		case last >= 0 && tidied[last].author == s.author:
			for _, e := range s.edits {
				tidied[last].join(e)
			}
			tidied[last].hasCommit = tidied[last].hasCommit || s.hasCommit
			if tidied[last].isEmpty() {
				tidied = tidied[:last]
			}
		default:
			tidied = append(tidied, s)
		}
	}
	return tidied
}

// reassign gives the steps of one author to another, and reports whether there were any.
func (all *steps) reassign(from, to Author, since int) (found bool) {
	for _, s := range *all {
		if s.author == from && s.number >= since {
			s.author, found = to, true
		}
	}
	*all = all.tidy()
	return found
}

// takeUnsure takes a file's last edit out of the steps, if its author is not known and it left some
// content. It returns what the file held before.
func (all *steps) takeUnsure(path string, after tree.Content) (before tree.Content, found bool) {
	for _, s := range slices.Backward(*all) {
		e, isEdited := s.edits[path]
		if !isEdited {
			continue
		}
		if s.author != Unsure || !e.After.Same(after) {
			break
		}
		delete(s.edits, path)
		*all = all.tidy()
		return e.Before, true
	}
	return tree.Content{}, false
}

// latest is what a file held after the last step that changed it.
func (all steps) latest(path string) (tree.Content, bool) {
	for _, s := range slices.Backward(all) {
		if e, ok := s.edits[path]; ok {
			return e.After, true
		}
	}
	return tree.Content{}, false
}

// undone has what each file held before the first of the steps that changed it.
func (all steps) undone() map[string]tree.Content {
	files := map[string]tree.Content{}
	for _, s := range slices.Backward(all) {
		for path, e := range s.edits {
			files[path] = e.Before
		}
	}
	return files
}

// after returns the steps that began later than some number.
func (all steps) after(number int) steps {
	for len(all) > 0 && all[0].number <= number {
		all = all[1:]
	}
	return all
}

// fromFirstChange drops what others did before the session had changed anything. That is part
// of the workspace as it was handed.
func (all steps) fromFirstChange() steps {
	for len(all) > 0 && all[0].author == Others {
		all = all[1:]
	}
	return all
}

// handovers counts the steps that are not the session's own.
func (all steps) handovers() (count int) {
	for _, s := range all {
		if !s.author.isOwn() {
			count++
		}
	}
	return count
}

// hasWorkSetAside reports whether the session has undone, as by a stash, a change that it had made before
// somebody else's. No verdict has seen the two together, and the change may come back.
func (all steps) hasWorkSetAside() bool {
	first := all.undone()
	for i, s := range all {
		if !s.author.isOwn() || all[:i].handovers() == 0 {
			continue
		}
		for path, e := range s.edits {
			if e.After.Same(first[path]) && all[:i].hasOwnEdit(path) {
				return true
			}
		}
	}
	return false
}

func (all steps) hasOwnEdit(path string) bool {
	return slices.ContainsFunc(all, func(s *step) bool {
		_, isEdited := s.edits[path]
		return isEdited && s.author.isOwn()
	})
}

// A loader gives contents their texts, where those can be found.
type loader func(contents ...*tree.Content)

// folded makes one step of them all: the session's own changes, as if it had made them after
// everybody else's. It leaves the steps as they are.
func (all steps) folded(load loader) *step {
	own := newStep(Own, 0)
	for _, s := range all {
		if s.author.isOwn() {
			own.number = cmp.Or(own.number, s.number)
			for _, e := range s.edits {
				own.join(e)
			}
		} else {
			own.moveAfter(s, load)
		}
	}
	return own
}

// moveAfter puts another author's later edits into the state that a step starts from. Lines that
// both have edited pass to that author.
func (s *step) moveAfter(later *step, load loader) {
	var shared []*[2]tree.Edit
	var contents []*tree.Content
	for path, theirs := range later.edits {
		if ours, ok := s.edits[path]; ok {
			both := &[2]tree.Edit{ours, theirs}
			shared = append(shared, both)
			contents = append(contents, &both[0].Before, &both[1].Before, &both[1].After)
		}
	}
	load(contents...)
	for _, both := range shared {
		ours, theirs := both[0], both[1]
		delete(s.edits, ours.Path)
		switch {
		case !theirs.Before.Exists || !theirs.After.Exists:
			continue // the whole file is theirs
		case ours.Before.Text != nil && theirs.Before.Text != nil && theirs.After.Text != nil:
			ours.Before = tree.Holding(delta.Merge(*theirs.Before.Text, *theirs.After.Text, *ours.Before.Text))
		}
		ours.After = theirs.After
		s.join(ours)
	}
}

// dropDistant makes room, if there are more than some handovers. It drops the oldest of other people's
// steps that shares no file with an earlier step, and so could as well have come before them all.
func (all steps) dropDistant(keep int) steps {
	if all.handovers() <= keep {
		return all
	}
	for i, s := range all {
		if s.author == Others && !all[:i].touch(s) {
			return slices.Delete(all, i, i+1).tidy()
		}
	}
	return all
}

// touch reports whether any of the steps has changed one of another's files.
func (all steps) touch(other *step) bool {
	for path := range other.edits {
		if _, isChanged := all.latest(path); isChanged {
			return true
		}
	}
	return false
}

// foldOldest folds steps from the start, until no more than some handovers are left.
func (all steps) foldOldest(keep int, load loader) steps {
	end := 0
	for all[end:].handovers() > keep {
		end++
	}
	if end == 0 {
		return all
	}
	return append(steps{all[:end].folded(load)}, all[end:]...).tidy().fromFirstChange()
}

// trim drops texts until the rest fit into some bytes, and returns their size. The later texts of
// edits go first, since most of those are on disk. Of each kind the largest go first.
func (all steps) trim(maxBytes int) (size int) {
	type place struct {
		step *step
		edit tree.Edit
	}
	var places []place
	for _, s := range all {
		for _, e := range s.sorted() {
			places = append(places, place{s, e})
			size += e.Before.Bytes() + e.After.Bytes()
		}
	}
	after := func(e *tree.Edit) *tree.Content { return &e.After }
	before := func(e *tree.Edit) *tree.Content { return &e.Before }
	for _, side := range []func(*tree.Edit) *tree.Content{after, before} {
		slices.SortStableFunc(places, func(a, b place) int { return side(&b.edit).Bytes() - side(&a.edit).Bytes() })
		for i := 0; i < len(places) && size > maxBytes; i++ {
			p := &places[i]
			content := side(&p.edit)
			size -= content.Bytes()
			*content = content.WithoutText()
			p.step.edits[p.edit.Path] = p.edit
		}
	}
	return size
}
