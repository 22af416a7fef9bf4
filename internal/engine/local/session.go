// Package local does the work of a session whose servers run on this machine. The
// supervisor does the checking. This package finds out what is to be checked: what a
// command or a branch has changed, and whether a write has reached the disk.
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
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tool/toolspec"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/supervisor"
)

// An Engine is what all sessions of a public engine share.
type Engine struct {
	Fleet   *supervisor.Fleet
	Catalog *catalog.Catalog
}

// A Session is a [driver.Session] and a [wire.Local]. It has the supervisor's methods, but
// for those that it adds to.
type Session struct {
	*supervisor.Session
	engine *Engine
	spec   job.Session
	// protected are the paths as the host gave them, for a child with another root.
	protected []string
	// environment is as the host gave it too.
	environment []string
	commands    commands
	awaited     awaited
	// guessing admits one guess at a time of where it will write.
	guessing sync.Mutex

	describe sync.Once
	tool     *driver.Tool
}

// Spec opens the workspace of a session.
func Spec(choices driver.Choices, c *catalog.Catalog) (job.Session, error) {
	w, err := workspace.Open(choices.Root, workspace.Policy{
		Protected:      choices.Protected,
		AllowHardlinks: c.AllowHardlinks,
		MaxFileBytes:   c.Limits.MaxDocumentBytes,
		IsInstalled:    lang.IsInstalled,
		MaxEntries:     c.Limits.MaxWorkspaceEntries,
	})
	if err != nil {
		return job.Session{}, err
	}
	return job.Session{
		Workspace:      w,
		Catalog:        c.In(w.Root),
		Labels:         choices.Labels,
		Variables:      lang.SessionVariables(choices.Environment),
		SinceCommit:    choices.SinceCommit,
		MaxReportBytes: choices.MaxReportBytes,
	}, nil
}

// Open opens a top-level session.
func (e *Engine) Open(choices driver.Choices) (driver.Session, error) {
	return e.open(nil, choices, e.Catalog)
}

func (e *Engine) open(parent *supervisor.Session, choices driver.Choices, inherited *catalog.Catalog) (*Session, error) {
	c, err := chooseCatalog(choices.Catalog, inherited, parent != nil)
	if err != nil {
		return nil, config.Error("the session's catalog", err)
	}
	spec, err := Spec(choices, c)
	if err != nil {
		return nil, err
	}
	supervised, err := e.Fleet.Open(parent, spec)
	if err != nil {
		return nil, err
	}
	s := &Session{Session: supervised, engine: e, spec: spec, protected: choices.Protected, environment: choices.Environment}
	if choices.Record != nil {
		s.Resume(choices.Record)
		s.commands.hasTurns.Store(true)
	}
	return s, nil
}

// chooseCatalog builds a session's own catalog, if it has one. That is never less strict
// than the one that it replaces, and a child's can only be narrower.
func chooseCatalog(chosen *config.Config, inherited *catalog.Catalog, isChild bool) (*catalog.Catalog, error) {
	if chosen == nil {
		return inherited, nil
	}
	own, err := catalog.Build(*chosen)
	if err != nil {
		return nil, err
	}
	if isChild {
		if err := own.Narrow(inherited); err != nil {
			return nil, err
		}
	}
	own.Strict = own.Strict || inherited.Strict
	return own, nil
}

// Child opens a child, which inherits the catalog, protections, labels and environment.
func (s *Session) Child(choices driver.Choices) (driver.Session, error) {
	choices.MaxReportBytes = cmp.Or(choices.MaxReportBytes, s.spec.MaxReportBytes)
	return s.child(choices, s.spec.Catalog)
}

func (s *Session) child(choices driver.Choices, c *catalog.Catalog) (*Session, error) {
	protected := slices.Concat(s.protected, s.spec.Workspace.Protected, choices.Protected)
	slices.Sort(protected)
	choices.Protected = slices.Compact(protected)

	labels := s.spec.Labels
	if choices.Labels != nil {
		labels = map[string]string{}
		maps.Copy(labels, s.spec.Labels)
		maps.Copy(labels, choices.Labels)
	}
	choices.Labels = labels
	choices.Environment = slices.Concat(s.environment, choices.Environment)
	return s.engine.open(s.Session, choices, c)
}

// Root is absolute, and free of symbolic links.
func (s *Session) Root() string { return s.spec.Workspace.Root }

// Tool describes the tool. It is nil if no server is enabled.
func (s *Session) Tool() *driver.Tool {
	s.describe.Do(func() {
		c := s.spec.Catalog
		if len(c.Servers) > 0 {
			s.tool = &driver.Tool{Schema: toolspec.Schema(c), Prompt: toolspec.Prompt(c), MaxArgumentBytes: c.Limits.MaxArgumentBytes}
		}
	})
	return s.tool
}

// Do runs a request at once.
func (s *Session) Do(ctx context.Context, request wire.Request) (wire.Reply, error) {
	return request.Run(ctx, s)
}

// Query first lets the servers know what commands have changed.
func (s *Session) Query(ctx context.Context, q messages.Query) (messages.Result, error) {
	s.catchUp(ctx)
	return s.Session.Query(ctx, q)
}
