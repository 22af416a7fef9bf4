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
	"github.com/lspfleet/lspfleet/internal/engine/reports"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file follows turns and shell commands, whose changes no write tool reports.

// commands is what a session knows of its shell commands.
type commands struct {
	// hasTurns is set once the host has announced one, or has resumed the session.
	hasTurns atomic.Bool
	// rescanPending is set after a command that changed no source file. It may have
	// changed ignored ones, but most commands only read, and a rescan of those
	// can wait until a server is asked something.
	rescanPending atomic.Bool
	// rescanning keeps a second call from overtaking that rescan.
	rescanning sync.Mutex
}

// mainShare is the part of a workspace's source files that makes a language one of
// its main ones.
const mainShare = 0.1

// BeforeTurn takes the disk as it is, and returns the servers of the main languages.
func (s *Session) BeforeTurn(ctx context.Context) (servers []string, err error) {
	if s.spec.Catalog.IsEmpty() {
		return nil, nil
	}
	s.commands.hasTurns.Store(true)
	s.commands.rescanPending.Store(true)
	files, err := s.Session.BeforeTurn(ctx)
	return mainServers(s.spec.Catalog, files), err
}

// mainServers names the servers that each check at least [mainShare] of the source files.
func mainServers(c *catalog.Catalog, files []string) (names []string) {
	sourceFiles := 0
	filesByServer := make([]int, len(c.Servers))
	for _, path := range files {
		servers := c.ServersFor(path)
		if len(servers) > 0 {
			sourceFiles++
		}
		for _, server := range servers {
			filesByServer[server.Index]++
		}
	}
	for i, server := range c.Servers {
		count := filesByServer[i]
		if count > 0 && float64(count) >= mainShare*float64(sourceFiles) {
			names = append(names, server.Name)
		}
	}
	return names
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
	s.commands.rescanPending.Store(true)
	paths, hasNews, err := s.EndCommand(ctx, s.matters)
	if errors.Is(err, blame.ErrNoStart) {
		gap := messages.Gap{Code: messages.GapNoBaseline, Text: "a check failed", Cure: "call BeforeCommand before each command"}
		const why = "the state before this command is not known, so any file that it changed was NOT checked"
		return unchecked(messages.Unavailable, gap, why), nil
	}
	if err != nil {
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

// finished reports on the pending checks that have ended by now.
func (s *Session) finished(ctx context.Context) (messages.Report, error) {
	brief, cancel := context.WithTimeout(ctx, lateWait)
	defer cancel()
	report, err := s.Session.Flush(brief)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		gap := reports.PendingGap("the check goes on")
		return unchecked(messages.Pending, gap, "a later report has its answer"), nil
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

// catchUp does the rescan that is pending after commands.
func (s *Session) catchUp(ctx context.Context) {
	s.commands.rescanning.Lock()
	defer s.commands.rescanning.Unlock()
	wasPending := s.commands.rescanPending.Swap(false)
	if !wasPending {
		return
	}
	// One that fails for another reason discards the servers, which does as well.
	if err := s.CatchUp(ctx); err != nil && ctx.Err() != nil {
		s.commands.rescanPending.Store(true)
	}
}
