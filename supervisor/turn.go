package supervisor

import (
	"cmp"
	"context"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file is the callers' side of turns and commands. Package blame finds what has changed, and
// whose work that is. The supervisor then hears of it, as it does of a write.

// BeforeTurn takes what has changed for other people's work, and lists the files of the workspace.
func (s *Session) BeforeTurn(ctx context.Context) (files []string, err error) {
	s.endCommands()
	s.reconsiderAll()
	if err := s.blame.BeginTurn(ctx); err != nil {
		return nil, err
	}
	return s.blame.Files(), nil
}

// BeforeCommand marks the start of a command.
func (s *Session) BeforeCommand(ctx context.Context) error {
	s.runningCommands.Add(1)
	blameErr := s.blame.BeginCommand(ctx)
	rescanErr := s.beginCommands(ctx)
	return cmp.Or(blameErr, rescanErr)
}

// EndCommand finds what a command has changed, and returns the files that the session answers for.
// hasNews is also set if it only moved to other code. matters says which files can be at fault.
func (s *Session) EndCommand(ctx context.Context, matters func(path string) bool) (paths []string, hasNews bool, err error) {
	if err := s.blame.EndCommand(ctx, matters); err != nil {
		return nil, false, err
	}
	paths, hasNews = s.passNews()
	if left := s.runningCommands.Add(-1); left < 0 {
		s.runningCommands.Add(1) // its start was never announced
	}
	return paths, hasNews, nil
}

// Assume takes edits for the session's own, though they were made before it began.
func (s *Session) Assume(edits []tree.Edit) {
	s.blame.Assume(edits)
}

// beginCommands has the ignored files that change from now on taken for the work of the session's
// commands.
func (s *Session) beginCommands(ctx context.Context) error {
	if len(s.spec.Catalog.Checkers) == 0 {
		return nil
	}
	hadBegun := s.hasRunCommand.Swap(true)
	if hadBegun {
		return nil
	}
	// This comes before the rescan, so that the supervisor hears what that finds.
	s.send(commands{begin: false})
	err := s.rescanTwice(ctx)
	s.send(commands{begin: true})
	return err
}

// endCommands undoes that, at the start or the end of a turn.
func (s *Session) endCommands() {
	hadBegun := s.hasRunCommand.Swap(false)
	if hadBegun {
		s.send(commands{begin: false})
	}
}

// wake is for the calls that make no look of their own. written are the files that the call reports.
func (s *Session) wake(ctx context.Context, written ...string) error {
	if s.spec.Catalog.IsEmpty() || !s.blame.IsAsleep() {
		return nil
	}
	var paths []string
	for _, name := range written {
		path, err := s.spec.Workspace.Resolve(name)
		if err == nil && s.matters(path) {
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
		var edited []string
		for _, e := range batch.Edits {
			edited = append(edited, e.Path)
		}
		s.reconsider(edited...)
		m := s.foundIn(batch.Kind, batch.Edits)
		s.fleet.subscribers.publish(changed{s, m.changes}, s)
		s.send(m)
		if batch.Kind == blame.Made {
			paths = append(paths, edited...)
		}
	}
	return union(paths, nil), news.Batches != nil
}

func (s *Session) foundIn(kind blame.Kind, edits []tree.Edit) found {
	m := found{kind: kind}
	// The other kinds only say anew whose work some earlier changes are.
	isNewOnDisk := kind != blame.Inherited && kind != blame.Reworked
	for _, e := range edits {
		after := s.textIn(e.Path, e.After)
		if s.matters(e.Path) {
			m.edits = append(m.edits, imports.Edit{Path: e.Path, Before: s.textIn(e.Path, e.Before), After: after})
		}
		if isNewOnDisk {
			noted := s.fleet.trees.Note(s.spec.Workspace.Abs(e.Path))
			m.changes = append(m.changes, change{noted, after})
		}
	}
	return m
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
