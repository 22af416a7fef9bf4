// Package local drives a session whose servers run on this machine. The supervisor
// does the checking. This package finds out what is to be checked: what a command
// or a branch has changed, and whether a write has reached the disk.
package local

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/tool/toolspec"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/supervisor"
)

// An Engine is what all sessions of a public engine share.
type Engine struct {
	Fleet   *supervisor.Fleet
	Catalog *catalog.Catalog
}

// A Session is a [driver.Session]. It has the supervisor's methods, but for those
// that it adds to.
type Session struct {
	*supervisor.Session
	engine *Engine
	spec   job.Session
	// protected are the paths as the host gave them, for a child with another root.
	protected []string
	commands  commands
	awaited   awaited

	describe sync.Once
	tool     *driver.Tool
}

// Spec opens the workspace of a session.
func Spec(choices driver.Choices, c *catalog.Catalog) (job.Session, error) {
	w, err := workspace.Open(choices.Root, workspace.Policy{
		Protected: choices.Protected, AllowHardlinks: c.AllowHardlinks, MaxFileBytes: c.Limits.MaxDocumentBytes,
	})
	return job.Session{
		Workspace: w, Catalog: c, Labels: choices.Labels, SinceCommit: choices.SinceCommit, MaxReportBytes: choices.MaxReportBytes,
	}, err
}

// Open opens a top-level session.
func (e *Engine) Open(choices driver.Choices) (driver.Session, error) {
	return e.open(nil, choices, e.Catalog)
}

func (e *Engine) open(parent *supervisor.Session, choices driver.Choices, c *catalog.Catalog) (*Session, error) {
	if choices.Catalog != nil {
		own, err := catalog.Build(*choices.Catalog)
		if err == nil && parent != nil {
			err = own.Narrow(c)
		}
		if err != nil {
			return nil, config.Error("the session's catalog", err)
		}
		own.Strict, c = own.Strict || c.Strict, own
	}
	spec, err := Spec(choices, c)
	if err != nil {
		return nil, err
	}
	s := &Session{engine: e, spec: spec, protected: choices.Protected}
	if s.Session, err = e.Fleet.Open(parent, spec); err != nil {
		return nil, err
	}
	if choices.Record != nil {
		s.Resume(choices.Record)
		s.commands.hasTurns.Store(true)
	}
	return s, nil
}

// Child opens a child, which inherits the catalog, protections and labels.
func (s *Session) Child(choices driver.Choices) (driver.Session, error) {
	choices.MaxReportBytes = cmp.Or(choices.MaxReportBytes, s.spec.MaxReportBytes)
	return s.child(choices, s.spec.Catalog)
}

func (s *Session) child(choices driver.Choices, c *catalog.Catalog) (*Session, error) {
	protected := slices.Concat(s.protected, s.spec.Workspace.Protected, choices.Protected)
	slices.Sort(protected)
	labels := s.spec.Labels
	if choices.Labels != nil {
		labels = map[string]string{}
		maps.Copy(labels, s.spec.Labels)
		maps.Copy(labels, choices.Labels)
	}
	choices.Protected, choices.Labels = slices.Compact(protected), labels
	return s.engine.open(s.Session, choices, c)
}

// Root is absolute, and free of symbolic links.
func (s *Session) Root() string { return s.spec.Workspace.Root }

// Tool describes the tool.
func (s *Session) Tool() *driver.Tool {
	s.describe.Do(func() {
		if c := s.spec.Catalog; len(c.Servers) > 0 {
			s.tool = &driver.Tool{Schema: toolspec.Schema(c), Prompt: toolspec.Prompt(c), MaxArgumentBytes: c.Limits.MaxArgumentBytes}
		}
	})
	return s.tool
}

// Query first has the servers told what commands have changed.
func (s *Session) Query(ctx context.Context, q messages.Query) (messages.Result, error) {
	s.catchUp(ctx)
	return s.Session.Query(ctx, q)
}
