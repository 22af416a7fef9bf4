package lspfleet

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the calls for changes that no write tool reports.

// BeforeTurn is for the moment that an agent is given a task. It takes what has
// changed on disk as other people's work. From then until [Session.Review], all that
// changes is the session's, unless another session claims it.
//
// It returns the servers that check at least a tenth of the source files.
// [Session.Preload] starts those while the model thinks.
func (s *Session) BeforeTurn(ctx context.Context) (servers []string, err error) {
	reply, err := s.driver.Do(ctx, wire.BeforeTurn{})
	return reply.Names, err
}

// BeforeCommand notes the state of the workspace before a shell command, so that
// [Session.AfterCommand] can tell what the command did. It starts no server. An
// error is no reason to hold the command back.
func (s *Session) BeforeCommand(ctx context.Context) error {
	_, err := s.driver.Do(ctx, wire.BeforeCommand{})
	return err
}

// AfterCommand gives the report that [Session.AfterWrite] would for the files that
// a command wrote, created or deleted. Call it whether or not the command failed.
//
// Ignored files do not count, nor writes that a session reported meanwhile, nor
// other people's commits that the command only moved to, as checkout and pull do.
// The servers hear of all those. If nothing counts, the report has the pending
// checks that have finished.
func (s *Session) AfterCommand(ctx context.Context) (messages.Report, error) {
	reply, err := s.driver.Do(ctx, wire.AfterCommand{})
	return reply.Report, err
}

// CheckSince lists the problems that are new since a Git revision, in every file,
// whoever caused them. It compares that commit with the files on disk, untracked
// ones too. The report is not cut to fit a model.
//
// It works in a child session, and so leaves this one's account as it is.
func (s *Session) CheckSince(ctx context.Context, revision string) (messages.Report, error) {
	reply, err := s.driver.Do(ctx, wire.CheckSince{Revision: wire.Text(revision)})
	return reply.Report, err
}

// AffectedTests lists the tests that can see a change, nearest first, and gives a command
// that runs them. It runs none, and starts no server. Where it is not sure, it names more.
//
// The change is all that differs from a Git revision. With "", it is all that is not
// committed, and all that the session has changed.
func (s *Session) AffectedTests(ctx context.Context, revision string) (messages.AffectedTests, error) {
	reply, err := s.driver.Do(ctx, wire.AffectedTests{Revision: wire.Text(revision)})
	return reply.Tests, err
}
