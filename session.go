package lspfleet

import (
	"context"
	"maps"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has a session's options and its main calls. Each call makes a request of
// package wire, which runs on this machine or travels to a worker.

// A Session is one agent's view of one workspace. It shares no server process
// with any other. It comes from an [Engine], or from a client of package cluster.
type Session struct {
	handle
	driver driver.Session
}

// A handle lets a worker or the daemon pass requests on. The alias keeps its field unexported.
type handle = wire.Handle

// A SessionOption is a choice for [Engine.NewSession] or [Session.Child].
type SessionOption func(*sessionOptions)

type sessionOptions struct{ driver.Choices }

// WithProtectedPaths hides files and folders from the session's servers and its
// results. A relative path is relative to the root, and to each child's.
func WithProtectedPaths(paths ...string) SessionOption {
	return func(o *sessionOptions) { o.Protected = append(o.Protected, paths...) }
}

// WithCatalog gives the session the servers, limits and actions of cfg in place
// of the engine's. Its fleet and sandbox tables do not apply. For a child, it
// can only leave servers out and lower limits.
func WithCatalog(cfg Config) SessionOption { return func(o *sessionOptions) { o.Catalog = &cfg } }

// WithLabels adds labels to the session's events, and to its children's.
func WithLabels(labels map[string]string) SessionOption {
	return func(o *sessionOptions) {
		merged := map[string]string{}
		maps.Copy(merged, o.Labels)
		maps.Copy(merged, labels)
		o.Labels = merged
	}
}

// WithEnvironment gives the session its agent's environment, as NAME=value entries like those of
// [os.Environ]. Only the few variables that choose packages and build settings are kept, such as
// VIRTUAL_ENV and the harmless part of GOFLAGS. One that is missing is the host's or, for a child, its
// parent's; an empty one is not set. None can name a program or widen the sandbox.
func WithEnvironment(environ []string) SessionOption {
	kept := lang.SessionEnvironment(environ)
	return func(o *sessionOptions) { o.Environment = append(o.Environment, kept...) }
}

// WithRecord has the session go on from an earlier one on the same root, whose [Session.Record] this is.
// What has changed since counts as it would have for that session. A record that cannot be used is no
// error: reports then have the gap [messages.GapLost].
func WithRecord(record []byte) SessionOption { return func(o *sessionOptions) { o.Record = record } }

// WithReportBytes cuts each report's list of problems so that its text fits into about so many bytes.
// What is cut comes with later reports, which is not so of what a host cuts itself. Children inherit it.
func WithReportBytes(limit int) SessionOption {
	return func(o *sessionOptions) { o.MaxReportBytes = max(limit, 0) }
}

// WithRoot gives a child a root of its own, such as a worktree.
func WithRoot(dir string) SessionOption { return func(o *sessionOptions) { o.Root = dir } }

// Drive makes a session of what open returns. It is for package cluster: no other
// can name these types.
func Drive(open func(driver.Choices) (driver.Session, error), dir string, opts ...SessionOption) (*Session, error) {
	o := sessionOptions{driver.Choices{Root: dir}}
	for _, opt := range opts {
		opt(&o)
	}
	opened, err := open(o.Choices)
	if err != nil {
		return nil, err
	}
	return &Session{handle: wire.NewHandle(opened), driver: opened}, nil
}

// Child opens a session for a subagent, with servers and scratch of its own. It
// inherits the catalog, protections, labels and environment, and ends with its parent. Once it
// is closed, its errors are the parent's, if that has the same root.
func (s *Session) Child(opts ...SessionOption) (*Session, error) {
	return Drive(s.driver.Child, s.Root(), opts...)
}

// ID identifies the session in events and approvals. In a cluster, it changes when
// the session is placed anew.
func (s *Session) ID() string { return s.driver.ID() }

// Root is the session's root, absolute and free of symbolic links.
func (s *Session) Root() string { return s.driver.Root() }

// Query answers one query, and starts a server if it needs one. If ctx ends
// once a server has the query, that server is discarded.
func (s *Session) Query(ctx context.Context, q messages.Query) (messages.Result, error) {
	reply, err := s.driver.Do(ctx, wire.QueryOf(q))
	return reply.Result, err
}

// Start starts the named server ahead of need, and returns once it is ready.
func (s *Session) Start(ctx context.Context, server string) error {
	_, err := s.driver.Do(ctx, wire.Start{Server: wire.Text(server)})
	return err
}

// Preload makes a first write as quick as later ones. Call it on a goroutine of its own
// after [Session.BeforeTurn], with the folder that the agent works in, or "" for the root.
// It starts the main servers, and has them load the projects with uncommitted changes and
// recent commits. Given a file, it does so for that alone. It returns once they are loaded.
//
// With fleet.cache_dir set, the repository's template may then be made in the background.
func (s *Session) Preload(ctx context.Context, path string) error {
	_, err := s.driver.Do(ctx, wire.Preload{Path: wire.Text(path)})
	return err
}

// BeforeWrite remembers the texts of files that are about to be written, so that
// [Session.AfterWrite] can tell what the write caused even in a file that was
// never checked. It starts nothing. An error is no reason to hold the write back.
func (s *Session) BeforeWrite(ctx context.Context, paths ...string) error {
	_, err := s.driver.Do(ctx, wire.BeforeWrite{Paths: paths})
	return err
}

// Remember is [Session.BeforeWrite] for a host that holds the earlier text
// itself, and may be called after the write. A nil text says that the file did
// not exist.
func (s *Session) Remember(path string, text []byte) error {
	_, err := s.driver.Do(context.Background(), wire.Remember{Path: wire.Text(path), Earlier: text})
	return err
}

// AfterWrite reports the problems that writing, creating or deleting files has
// caused. It waits no longer than write_wait_seconds; what comes later is in the
// next report.
//
// Trouble with a server or a path is a status in the report. There is an error
// only if no path is given, ctx ends, or the session is closed or overloaded.
func (s *Session) AfterWrite(ctx context.Context, paths ...string) (messages.Report, error) {
	writes := make([]messages.Written, len(paths))
	for i, path := range paths {
		writes[i].Path = path
	}
	return s.AfterWriteOf(ctx, writes...)
}

// AfterWriteOf is [Session.AfterWrite] for a disk on which the engine may see a write
// late. It first waits, for up to write_wait_seconds, until each file is as described.
// One that is not is unavailable, in this report and later ones, until it is or until
// another write of it is reported.
func (s *Session) AfterWriteOf(ctx context.Context, writes ...messages.Written) (messages.Report, error) {
	reply, err := s.driver.Do(ctx, wire.AfterWrite{Writes: writes})
	return reply.Report, err
}

// Flush waits for the checks that are pending, and reports on them. If ctx ends
// first, they stay pending.
func (s *Session) Flush(ctx context.Context) (messages.Report, error) {
	reply, err := s.driver.Do(ctx, wire.Flush{})
	return reply.Report, err
}

// Review is for the end of a turn. It finishes every check that is pending, and
// lists all that the session has caused and not fixed, reported before or not.
func (s *Session) Review(ctx context.Context) (messages.Report, error) {
	reply, err := s.driver.Do(ctx, wire.Review{})
	return reply.Report, err
}

// Rescan finds what has changed on disk with no write reported, and lets every server
// on the root know before its next call. Unless one of the session's commands or
// writes is under way, what it finds is other people's work.
func (s *Session) Rescan(ctx context.Context) error {
	_, err := s.driver.Do(ctx, wire.Rescan{})
	return err
}

// Record returns what [WithRecord] needs to go on from this session, in any later engine. It is nil while
// a new session would do as well. It is cheap while nothing has changed, so a host can ask after every
// call. It holds earlier texts of files, though of no secret or protected one: keep it as private as the
// workspace.
func (s *Session) Record(ctx context.Context) ([]byte, error) { return s.driver.Record(ctx) }

// Invalidate discards the session's servers, after a change of unknown extent.
func (s *Session) Invalidate() {
	_, _ = s.driver.Do(context.Background(), wire.Invalidate{}) // a worker that is lost discards them too
}

// Close ends the session and its children, and returns when their processes and
// scratch are gone.
func (s *Session) Close() error { return s.driver.Close() }
