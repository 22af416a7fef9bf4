package blame

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the events of a session. Each says who was at work until now, and who is from now on.

// BeginTurn takes what has changed since the last turn for other people's work. If that turn was
// cut off in a command or a write, nobody can know whose it is.
func (s *Session) BeginTurn(ctx context.Context) error {
	if !s.join() {
		return fail.Closed()
	}
	first := 0
	return s.look(ctx, func() claim {
		first = s.root.clock + 1
		if i := slices.IndexFunc(s.history, func(st *step) bool { return st.author == unconfirmed }); i >= 0 {
			first = s.history[i].number
		}
		c := s.root.claim()
		if c.session != nil && s.isAbove(c.session) {
			return claim{rivals: []*Session{c.session}} // a subagent that was cut off, or is still at work
		}
		return c
	}, func(failed bool) {
		s.interruption = 0
		switch {
		case len(s.commands) > 0 || s.mayBeInCommand:
			s.reassign(unconfirmed, Unsure, 0)
			s.interruption = first
		case slices.ContainsFunc(s.history, s.hasExpectedEdit):
			s.reassign(unconfirmed, Unsure, 0)
		default:
			s.reassign(unconfirmed, Others, 0)
		}
		s.doubtUnconfirmedCommits()
		// With no look, the next would take other people's work for this turn's.
		s.work = work{inTurn: !failed, interruption: s.interruption}
		s.family.begin(time.Now())
		s.root.tellOfCompany()
	})
}

func (s *Session) hasExpectedEdit(st *step) bool {
	for path := range s.expected {
		if _, isEdited := st.edits[path]; isEdited && st.author == unconfirmed {
			return true
		}
	}
	return false
}

// EndTurn takes all that has changed during the turn, or in a command that never ended.
func (s *Session) EndTurn(ctx context.Context) error {
	end := func(failed bool) {
		s.confirm()
		if !failed {
			s.work = work{}
			s.root.tellOfCompany()
		}
	}
	if !s.hasJoined() || s.IsDetached {
		return nil
	}
	if !s.needsLook() {
		s.locked(func() { end(false) })
		return nil
	}
	return s.look(ctx, s.root.claim, end)
}

// needsLook reports whether a look could add to what the session knows of its own changes.
func (s *Session) needsLook() (needs bool) {
	s.locked(func() { needs = s.hasLooked || s.resumed != nil || len(s.expected) > 0 })
	return needs
}

// HandOver takes what has changed for other people's work, unless a command or a write is under way.
func (s *Session) HandOver(ctx context.Context) error {
	if !s.hasJoined() || !s.needsLook() {
		return nil
	}
	return s.look(ctx, s.root.claim, func(bool) {
		if len(s.commands)+len(s.expected) == 0 {
			s.reassign(unconfirmed, Others, 0)
		}
	})
}

// BeginCommand marks the start of a command. A session that is alone in its turn answers for all
// that changes anyway, and so needs no look.
func (s *Session) BeginCommand(ctx context.Context) error {
	if !s.join() {
		return fail.Closed()
	}
	begin := func(bool) {
		s.confirm()
		s.commands = append(s.commands, s.root.tick())
		s.interruption = 0
		s.noteCommands()
		if !s.inTurn {
			s.family.beginCommand(time.Now())
		}
	}
	isAlone := false
	s.locked(func() {
		isAlone = s.inTurn && s.resumed == nil && !slices.ContainsFunc(s.root.sessions, s.isRival)
		if isAlone {
			// A commit that is there by now is not the command's.
			s.root.readRefs(ctx, s.root.claim())
			begin(false)
		}
	})
	if isAlone {
		return nil
	}
	return s.look(ctx, s.root.claim, begin)
}

// noteCommands is for a command that begins or ends. To a session that is alone in its turn, that changes
// nothing which is worth a new record.
func (s *Session) noteCommands() {
	if !s.inTurn {
		s.root.tellOfCompany()
	} else if len(s.root.sessions) > 1 {
		s.version++
	}
}

// isRival reports whether another session could have a claim on a change.
func (s *Session) isRival(other *Session) bool {
	return other != s && (other.inTurn || len(other.commands) > 0)
}

// ErrNoStart reports a command of whose start nothing is known, in a workspace that differs from
// what Git has.
var ErrNoStart = errors.New("the workspace was not looked at before the command")

// EndCommand takes what a command has changed. After an error, the next event does. matters says
// which files can be at fault.
func (s *Session) EndCommand(ctx context.Context, matters func(path string) bool) error {
	if !s.join() {
		return fail.Closed()
	}
	var hadLooked bool
	var noStart error
	err := s.look(ctx, func() claim {
		hadLooked = s.hasLooked || s.resumed != nil || s.isWatched()
		if len(s.commands) > 0 {
			return s.root.claimAtEnd(s)
		} else if !hadLooked {
			return s.root.claim()
		}
		// Its start was not heard, or a turn began while it ran.
		if s.interruption > 0 {
			s.reassign(Unsure, Own, s.interruption)
		}
		s.commands = []int{1} // longer than any other
		return s.root.claim()
	}, func(failed bool) {
		s.confirm()
		s.interruption = 0
		if failed {
			return
		}
		// Of several, the last to begin is taken to have ended. An earlier one may have been refused.
		s.commands = s.commands[:max(0, len(s.commands)-1)]
		s.noteCommands()
		if !hadLooked {
			noStart = s.startFromCommit(ctx, matters)
		}
	})
	return errors.Join(err, noStart)
}

// BeforeWrite takes the notice of a write, with what the file holds now.
func (s *Session) BeforeWrite(path string, now tree.Content) {
	s.locked(func() {
		r := s.root
		seen, isSeen := r.view.Content(path)
		// One that a look has missed is new, unless it is ignored.
		isNew := !isSeen && now.Exists && r.view.WouldList(path)
		if isSeen && !seen.Same(now) || isNew {
			r.takeEarly(tree.Edit{Path: path, Before: seen, After: now})
		}
		r.view.Note(path, now)
		s.expect(path, now)
	})
}

// maxFoundEarly bounds the changes that wait for a look. A few show where all came from.
const maxFoundEarly = 8

// takeEarly takes a change that no look has found yet.
func (r *root) takeEarly(e tree.Edit) {
	general := r.claim()
	r.attribute([]tree.Edit{e}, general, r.sessions)
	if general.session != nil && len(r.foundEarly) < maxFoundEarly {
		r.foundEarly = append(r.foundEarly, e)
	}
}

// Remember takes what a file held before a write, which may have been made by now.
func (s *Session) Remember(path string, before tree.Content) {
	s.locked(func() { s.expect(path, before) })
}

func (s *Session) expect(path string, before tree.Content) {
	s.confirm()
	if s.expected == nil {
		s.expected = map[string]Notice{}
	}
	// Whatever has happened since a first notice is the session's doing.
	if first, isExpected := s.expected[path]; isExpected {
		before = first.Before
	}
	s.expected[path] = Notice{before, s.root.tick()}
	if !s.inTurn || len(s.root.sessions) > 1 {
		s.version++
	}
}

// AfterWrite takes a write that the session has made, and returns what the file held before. It reaches
// every root that holds the file.
func (s *Session) AfterWrite(path string, now tree.Content) (before tree.Content) {
	e := tree.Edit{Before: tree.Unknown()}
	s.locked(func() {
		e = tree.Edit{Path: path, Before: s.contentBeforeWrite(path), After: now}
		if _, isExpected := s.expected[path]; isExpected {
			delete(s.expected, path)
			s.version++
		}
		s.confirm()
		// With its notice lost, a look may have found the write first, and not known whose it was.
		earlier, wasUnsure := s.history.takeUnsure(path, now)
		if wasUnsure {
			e.Before = earlier
		}
		s.record(Own, []tree.Edit{e})
		s.root.takeWrite(s, e)
		s.loader(context.Background())(&e.Before)
	})
	// A worktree is no part of the root around it.
	if e.Path == "" || workspace.IsWorktree(s.source.Root) {
		return e.Before
	}
	for r, pathThere := range s.registry.above(s.Workspace.Abs(path)) {
		if r != s.root {
			r.mu.Lock()
			r.takeWrite(s, tree.Edit{Path: pathThere, Before: e.Before, After: now})
			r.mu.Unlock()
		}
	}
	return e.Before
}

// isWatched reports whether the root has been looked at in the session's turn, or in that of a parent.
func (s *Session) isWatched() bool {
	return slices.ContainsFunc(s.root.sessions, func(other *Session) bool { return other.inTurn && (other == s || other.isAbove(s)) })
}

func (s *Session) contentBeforeWrite(path string) tree.Content {
	if n, isExpected := s.expected[path]; isExpected && n.Before != tree.Unknown() {
		return n.Before
	}
	seen, isSeen := s.root.view.Content(path)
	if s.isWatched() && s.resumed == nil && (isSeen || s.root.view.WouldList(path)) {
		return seen
	}
	if latest, isKnown := s.history.latest(path); isKnown {
		return latest
	}
	return tree.Unknown()
}

// takeWrite tells the other sessions of a write.
func (r *root) takeWrite(writer *Session, e tree.Edit) {
	if seen, isSeen := r.view.Content(e.Path); isSeen || r.view.WouldList(e.Path) {
		e.Before = seen
	}
	r.view.Note(e.Path, e.After)
	r.moveNotices(e)
	for _, s := range r.sessions {
		if s.resumed != nil {
			s.resumed.Differing[e.Path] = e.After
		}
		if s != writer && !e.Before.Same(e.After) {
			s.take(claim{session: writer}, []tree.Edit{e})
		}
	}
}

// Assume takes edits for the session's own, though they were made before it began.
func (s *Session) Assume(edits []tree.Edit) {
	s.locked(func() {
		edits = s.visible(edits)
		s.record(Own, edits)
		s.news.addOld(edits)
	})
}

// FoldHistory is for a verdict that has been delivered. What that has learnt of the steps is kept with it, so
// they can be folded into one. It returns the files in which no change of the session's is left.
func (s *Session) FoldHistory(ctx context.Context) (released []string) {
	if !s.hasJoined() {
		return nil
	}
	s.locked(func() {
		if s.history.handovers() == 0 {
			return
		}
		load := s.loader(ctx)
		folded := s.history.foldOldest(0, load)
		for path := range s.history.undone() {
			if _, isLeft := folded.latest(path); !isLeft {
				released = append(released, path)
			}
		}
		if !s.history.hasWorkSetAside() && !s.history.hasWorkMoved(load) {
			s.history = folded
			s.version++
		}
	})
	return released
}

// Files lists the files of the workspace, in order, as of the last look. The list must not be changed.
func (s *Session) Files() (files []string) {
	s.locked(func() { files = s.root.view.Paths() })
	return files
}
