package lspfleet

import (
	"context"
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/supervisor"
)

// A Session is one agent's view of one workspace. It shares no server process
// with any other.
type Session struct {
	engine     *Engine
	supervisor *supervisor.Session
	spec       job.Session
	// protected are the paths as the host gave them, for a child with another
	// root.
	protected []string
	commands  commands
}

// A SessionOption is a choice for [Engine.NewSession] or [Session.Child].
type SessionOption func(*sessionOptions)

type sessionOptions struct {
	root      string
	protected []string
	labels    map[string]string
	catalog   *catalog.Catalog
	own       *Config
}

// WithProtectedPaths hides files and folders from the session's servers and its
// results. A relative path is relative to the root, and to each child's.
func WithProtectedPaths(paths ...string) SessionOption {
	return func(o *sessionOptions) { o.protected = append(o.protected, paths...) }
}

// WithCatalog gives the session the servers, limits and actions of cfg in place
// of the engine's. Its fleet and sandbox tables do not apply. For a child, it
// can only leave servers out and lower limits.
func WithCatalog(cfg Config) SessionOption { return func(o *sessionOptions) { o.own = &cfg } }

// WithLabels adds labels to the session's events, and to its children's.
func WithLabels(labels map[string]string) SessionOption {
	return func(o *sessionOptions) {
		merged := map[string]string{}
		maps.Copy(merged, o.labels)
		maps.Copy(merged, labels)
		o.labels = merged
	}
}

// WithRoot gives a child a root of its own, such as a worktree.
func WithRoot(dir string) SessionOption { return func(o *sessionOptions) { o.root = dir } }

func (o sessionOptions) spec() (job.Session, error) {
	w, err := workspace.Open(o.root, workspace.Policy{
		Protected: o.protected, AllowHardlinks: o.catalog.AllowHardlinks, MaxFileBytes: o.catalog.Limits.MaxDocumentBytes,
	})
	return job.Session{Workspace: w, Catalog: o.catalog, Labels: o.labels}, err
}

func (e *Engine) open(parent *supervisor.Session, o sessionOptions, opts []SessionOption) (*Session, error) {
	for _, opt := range opts {
		opt(&o)
	}
	if o.own != nil {
		own, err := catalog.Build(*o.own)
		if err == nil && parent != nil {
			err = own.Narrow(o.catalog)
		}
		if err != nil {
			return nil, config.Error("the session's catalog", err)
		}
		own.Strict, o.catalog = own.Strict || o.catalog.Strict, own
	}
	spec, err := o.spec()
	if err != nil {
		return nil, err
	}
	s := &Session{engine: e, spec: spec, protected: o.protected}
	if s.supervisor, err = e.fleet.Open(parent, spec); err != nil {
		return nil, err
	}
	return s, nil
}

// Child opens a session for a subagent, with servers and scratch of its own. It
// inherits the catalog, protections and labels, and ends with its parent.
func (s *Session) Child(opts ...SessionOption) (*Session, error) {
	protected := slices.Concat(s.protected, s.spec.Workspace.Protected)
	slices.Sort(protected)
	inherited := sessionOptions{root: s.Root(), protected: slices.Compact(protected), labels: s.spec.Labels, catalog: s.spec.Catalog}
	return s.engine.open(s.supervisor, inherited, opts)
}

// ID identifies the session in events and approvals.
func (s *Session) ID() string { return s.supervisor.ID() }

// Root is the session's root, absolute and free of symbolic links.
func (s *Session) Root() string { return s.spec.Workspace.Root }

// Query answers one query, and starts a server if it needs one. If ctx ends
// once a server has the query, that server is discarded.
func (s *Session) Query(ctx context.Context, q messages.Query) (messages.Result, error) {
	s.catchUp(ctx)
	return s.supervisor.Query(ctx, q)
}

// Start starts the named server ahead of need, and returns once it is ready.
func (s *Session) Start(ctx context.Context, server string) error {
	return s.supervisor.Start(ctx, server)
}

// BeforeWrite remembers the texts of files that are about to be written, so that
// [Session.AfterWrite] can tell what the write caused even in a file that was
// never checked. It starts nothing. An error is no reason to hold the write back.
func (s *Session) BeforeWrite(ctx context.Context, paths ...string) error {
	return s.supervisor.BeforeWrite(ctx, paths...)
}

// Remember is [Session.BeforeWrite] for a host that holds the earlier text
// itself, and may be called after the write. A nil text says that the file did
// not exist.
func (s *Session) Remember(path string, text []byte) error { return s.supervisor.Remember(path, text) }

// AfterWrite reports the problems that writing, creating or deleting files has
// caused. It waits no longer than write_wait_seconds; what comes later is in the
// next report.
//
// Trouble with a server or a path is a status in the report. There is an error
// only if no path is given, ctx ends, or the session is closed or overloaded.
func (s *Session) AfterWrite(ctx context.Context, paths ...string) (messages.Report, error) {
	s.beforeReport(ctx, paths)
	return s.supervisor.AfterWrite(ctx, paths...)
}

// Flush waits for the checks that are pending, and reports on them. If ctx ends
// first, they stay pending.
func (s *Session) Flush(ctx context.Context) (messages.Report, error) { return s.supervisor.Flush(ctx) }

// Review is for the end of a turn. It finishes every check that is owed, and
// lists all that the session has caused and not mended, told before or not.
func (s *Session) Review(ctx context.Context) (messages.Report, error) {
	return s.supervisor.Review(ctx)
}

// Rescan finds what has changed on disk with no write reported, as after a shell
// command, and has every server on the root told before its next call.
func (s *Session) Rescan(ctx context.Context) error { return s.supervisor.Rescan(ctx) }

// Invalidate discards the session's servers, after a change of unknown extent.
func (s *Session) Invalidate() { s.supervisor.Invalidate() }

// Close ends the session and its children, and returns when their processes and
// scratch are gone.
func (s *Session) Close() error { return s.supervisor.Close() }
