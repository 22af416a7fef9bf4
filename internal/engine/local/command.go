package local

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// commands is what a session knows of its shell commands.
type commands struct {
	// hasTurns is set once the host has announced one, or has resumed the session.
	hasTurns atomic.Bool
	// rescanOwed is set after a command that changed no source file. It may have
	// changed ignored ones, but most commands only read, and a rescan of those
	// can wait until a server is asked something.
	rescanOwed atomic.Bool
	// rescanning keeps a second call from overtaking that rescan.
	rescanning sync.Mutex
}

// mainShare is the part of a workspace's source files that makes a language one of
// its main ones.
const mainShare = 0.1

// BeforeTurn takes the disk as it is, and returns the servers of the main languages.
func (s *Session) BeforeTurn(ctx context.Context) (servers []string, err error) {
	c := s.spec.Catalog
	if c.IsEmpty() {
		return nil, nil
	}
	s.commands.hasTurns.Store(true)
	s.commands.rescanOwed.Store(true)
	files, err := s.Session.BeforeTurn(ctx)
	total, counts := 0, make([]int, len(c.Servers))
	for _, path := range files {
		handlers := c.ServersFor(path)
		total += min(len(handlers), 1)
		for _, server := range handlers {
			counts[server.Index]++
		}
	}
	for i, server := range c.Servers {
		if counts[i] > 0 && float64(counts[i]) >= mainShare*float64(total) {
			servers = append(servers, server.Name)
		}
	}
	return servers, err
}

// BeforeCommand notes the state of the workspace.
func (s *Session) BeforeCommand(ctx context.Context) error {
	if s.spec.Catalog.IsEmpty() {
		return nil
	}
	return s.Session.BeforeCommand(ctx)
}

// AfterCommand reports on what has changed since then.
func (s *Session) AfterCommand(ctx context.Context) (messages.Report, error) {
	if s.spec.Catalog.IsEmpty() {
		return s.Flush(ctx)
	}
	s.commands.rescanOwed.Store(true)
	paths, hasNews, err := s.EndCommand(ctx, s.matters)
	if errors.Is(err, blame.ErrNoStart) {
		gap := messages.Gap{Code: messages.GapNoBaseline, Text: "a check failed", Cure: "call BeforeCommand before each command"}
		const why = "no_baseline: the state before this command is not known, so any file that it changed was NOT checked"
		return unchecked(messages.Unavailable, gap, why), nil
	} else if err != nil {
		return messages.Report{}, err
	}
	if hasNews {
		s.catchUp(ctx)
	}
	arrived := s.takeArrived(ctx)
	paths = append(paths, pathsOf(arrived)...)
	var report messages.Report
	if paths == nil {
		report, err = s.finished(ctx)
	} else {
		report, err = s.ReportOn(ctx, paths)
	}
	return s.qualify(report, arrived), err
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

// catchUp does the rescan that commands have left owing.
func (s *Session) catchUp(ctx context.Context) {
	s.commands.rescanning.Lock()
	defer s.commands.rescanning.Unlock()
	// One that fails for another reason discards the servers, which does as well.
	if s.commands.rescanOwed.Swap(false) && s.CatchUp(ctx) != nil && ctx.Err() != nil {
		s.commands.rescanOwed.Store(true)
	}
}
