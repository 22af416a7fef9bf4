package supervisor

import (
	"cmp"
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file is the callers' side of turns and commands. Package blame finds what has changed, and
// whose work that is. The supervisor is then told, as it is of a write.

// BeforeTurn takes what has changed for other people's work, and lists the files of the workspace.
func (s *Session) BeforeTurn(ctx context.Context) (files []string, err error) {
	s.endCommands()
	if err := s.blame.BeginTurn(ctx); err != nil {
		return nil, err
	}
	return s.blame.Files(), nil
}

// BeforeCommand marks the start of a command.
func (s *Session) BeforeCommand(ctx context.Context) error {
	return cmp.Or(s.blame.BeginCommand(ctx), s.beginCommands(ctx))
}

// EndCommand finds what a command has changed, and returns the files that the session answers for.
// hasNews is also set if it only moved to other code. matters says which files can be at fault.
func (s *Session) EndCommand(ctx context.Context, matters func(path string) bool) (paths []string, hasNews bool, err error) {
	if err := s.blame.EndCommand(ctx, matters); err != nil {
		return nil, false, err
	}
	paths, hasNews = s.passNews()
	return paths, hasNews, nil
}

// Assume takes edits for the session's own, though they were made before it began.
func (s *Session) Assume(edits []tree.Edit) {
	s.blame.Assume(edits)
}

// wake is for the calls that make no look of their own. written are the files that the call reports.
func (s *Session) wake(ctx context.Context, written ...string) error {
	if s.spec.Catalog.IsEmpty() || !s.blame.IsAsleep() {
		return nil
	}
	var paths []string
	for _, name := range written {
		if path, err := s.spec.Workspace.Resolve(name); err == nil && s.matters(path) {
			paths = append(paths, path)
		}
	}
	return s.blame.Wake(ctx, paths)
}

// passNews tells the supervisor of the changes that looks have found. It returns the files that the
// session has changed.
func (s *Session) passNews() (paths []string, hasNews bool) {
	s.passing.Lock()
	defer s.passing.Unlock()
	news := s.blame.News(s.ctx)
	if news.IsReassigned {
		s.send(reassigned{})
	}
	for _, batch := range news.Batches {
		m := found{kind: batch.Kind}
		for _, e := range batch.Edits {
			after := s.textIn(e.Path, e.After)
			if s.matters(e.Path) {
				m.edits = append(m.edits, imports.Edit{Path: e.Path, Before: s.textIn(e.Path, e.Before), After: after})
			}
			if batch.Kind != blame.Inherited && batch.Kind != blame.Reworked {
				m.changes = append(m.changes, change{s.fleet.trees.Note(s.spec.Workspace.Abs(e.Path)), after})
			}
			if batch.Kind == blame.Made {
				paths = append(paths, e.Path)
			}
		}
		s.fleet.subscribers.publish(changed{s, m.changes}, s)
		s.send(m)
	}
	return union(paths, nil), news.Batches != nil
}

// textIn is a content as the account keeps it.
func (s *Session) textIn(path string, content tree.Content) imports.Text {
	switch {
	case !content.Exists:
		return imports.Absent()
	case content.Text == nil:
		return imports.Unknown()
	}
	text, _ := s.decode(path, *content.Text, nil) // the file's check says why it is unknown
	return text
}

// onFound takes changes that no write tool has reported.
func (a *sessionActor) onFound(m found) {
	var writes []account.Write
	for _, e := range m.edits {
		writes = append(writes, account.Write{Path: e.Path, Text: e.After, Before: e.Before, IsUnsure: m.kind == blame.Doubted})
	}
	switch m.kind {
	case blame.Reworked:
		for _, w := range writes {
			a.openAccount().Reworked(w)
		}
	case blame.Brought:
		a.onChanged(changed{a.Session, m.changes}, false)
	default:
		a.onWrote(wrote{changes: m.changes, writes: writes})
	}
}

// onReleased has the servers go by what a checker has judged. In a later turn with no change, no checker
// would run to overrule them.
func (a *sessionActor) onReleased(m released) {
	for _, path := range m.paths {
		isJudged := slices.ContainsFunc(a.checkerLanes(), func(l *checkerLane) bool { return l.checker.Reads(path) })
		if isJudged && a.account != nil {
			a.account.Release(path)
		}
	}
}
