package local

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/snapshot"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// commands is what a session knows of its shell commands.
type commands struct {
	// watch is nil until it is needed, so that other sessions pay nothing for it.
	watch atomic.Pointer[snapshot.Watch]
	// rescanOwed is set after a command that changed no source file. It may have
	// changed ignored ones, but most commands only read, and a rescan of those
	// can wait until a server is asked something.
	rescanOwed atomic.Bool
	// rescanning keeps a second call from overtaking that rescan.
	rescanning sync.Mutex
}

func (s *Session) source() snapshot.Source {
	limits := s.spec.Catalog.Limits
	return snapshot.Source{Root: s.Root(), MaxEntries: limits.MaxWorkspaceEntries, MaxFileBytes: limits.MaxDocumentBytes}
}

func (s *Session) watch() *snapshot.Watch {
	if s.commands.watch.Load() == nil {
		s.commands.watch.CompareAndSwap(nil, s.engine.watches.Watch(s.source()))
	}
	return s.commands.watch.Load()
}

// BeforeCommand notes the state of the workspace.
func (s *Session) BeforeCommand(ctx context.Context) error {
	if s.spec.Catalog.IsEmpty() {
		return nil
	}
	return cmp.Or(s.watch().Begin(ctx), s.Session.BeforeCommand(ctx))
}

// AfterCommand reports on what has changed since then.
func (s *Session) AfterCommand(ctx context.Context) (messages.Report, error) {
	if s.spec.Catalog.IsEmpty() {
		return s.Flush(ctx)
	}
	s.commands.rescanOwed.Store(true)
	changes, err := s.watch().End(ctx, s.matters)
	if errors.Is(err, snapshot.ErrNoStart) {
		gap := messages.Gap{Code: messages.GapNoBaseline, Text: "a check failed", Cure: "call BeforeCommand before each command"}
		const why = "no_baseline: the state before this command is not known, so any file that it changed was NOT checked"
		return unchecked(messages.Unavailable, gap, why), nil
	} else if err != nil {
		return messages.Report{}, err
	}
	if changes.Moved != nil {
		s.Moved(changes.Moved...)
	}
	paths := s.remember(changes.Written)
	if paths != nil || changes.Moved != nil {
		s.catchUp(ctx)
	}
	return s.report(ctx, paths)
}

func unchecked(status messages.CheckStatus, gap messages.Gap, why string) messages.Report {
	return messages.Report{
		Status: status, Gaps: []messages.Gap{gap}, Note: why,
		Files: []messages.FileStatus{}, Diagnostics: []messages.Diagnostic{},
	}
}

// lateWait bounds how long a command that changed nothing waits for a check that
// an earlier write left pending.
const lateWait = 100 * time.Millisecond

func (s *Session) finished(ctx context.Context) (messages.Report, error) {
	brief, cancel := context.WithTimeout(ctx, lateWait)
	defer cancel()
	report, err := s.Session.Flush(brief)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		gap := messages.Gap{Code: messages.GapPending, Text: "the check goes on", Cure: "its answer comes with a later report"}
		return unchecked(messages.Pending, gap, "an earlier check has not finished; its answer comes with a later report"), nil
	}
	return report, err
}

// matters reports whether a file is a server's or a checker's to check, or configures a project.
func (s *Session) matters(path string) bool {
	c := s.spec.Catalog
	reads := func(server *catalog.Server) bool { return server.Handles(path) || server.IsProjectFile(path) }
	return slices.ContainsFunc(c.Servers, reads) ||
		slices.ContainsFunc(c.Checkers, func(checker *verdict.Checker) bool { return checker.Reads(path) })
}

// remember passes on the earlier texts, and returns the paths that the session
// may know of.
func (s *Session) remember(changes []snapshot.Change) (paths []string) {
	for _, c := range changes {
		if s.spec.Workspace.Protects(s.spec.Workspace.Abs(c.Path)) {
			continue
		}
		if paths = append(paths, c.Path); c.Known {
			_ = s.Remember(c.Path, c.Before) // the report says that there is no baseline
		}
	}
	return paths
}

// catchUp does the rescan that commands have left owing.
func (s *Session) catchUp(ctx context.Context) {
	s.commands.rescanning.Lock()
	defer s.commands.rescanning.Unlock()
	// One that fails for another reason discards the servers, which does as well.
	if s.commands.rescanOwed.Swap(false) && s.Rescan(ctx) != nil && ctx.Err() != nil {
		s.commands.rescanOwed.Store(true)
	}
}

// beforeReport keeps a reported write from being blamed on a running command.
func (s *Session) beforeReport(ctx context.Context, paths []string) {
	for _, path := range paths {
		if abs, err := s.spec.Workspace.Target(path); err == nil {
			s.engine.watches.Reported(abs)
		}
	}
	s.catchUp(ctx)
}
