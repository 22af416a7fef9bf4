package cluster

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file opens and closes the sessions that a worker has for one client.

// A hosted session is a guest's.
type hosted struct {
	*lspfleet.Session
	group    subject.Group
	parent   *hosted
	children map[*hosted]bool

	// saving guards sent, which is the last record that the client was given.
	saving sync.Mutex
	sent   saved
}

// save returns the session's record, if that has changed.
func (s *hosted) save(ctx context.Context) saved {
	s.saving.Lock()
	defer s.saving.Unlock()
	record, err := s.Record(ctx)
	if err == nil && s.sent.Error == nil && bytes.Equal(record, s.sent.Record) {
		return saved{}
	}
	s.sent = saved{Number: s.sent.Number + 1, Record: record, Error: wire.FailureOf(err)}
	return s.sent
}

// find returns nil for a session that is not the guest's.
func (g *guest) find(id string) *hosted {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.sessions[id]
}

// open opens a child of the session with an ID or, for "", a top-level session.
func (g *guest) open(parentID string, o opening) (opened, error) {
	w := g.worker
	parent := g.find(parentID)
	if parent == nil && parentID != "" {
		return opened{}, fail.Closed()
	}
	root := string(o.Root)
	if !w.servesThroughLinks(root) {
		return opened{}, errOutside(root, w.Status())
	}
	s := &hosted{group: subject.WarmFor(root), parent: parent, sent: saved{Record: o.Record}}
	if hasRoom := w.enter(s.group); !hasRoom {
		return opened{}, fail.New(messages.CodeOverloaded,
			"the worker %s has its %d sessions; close some, or add a worker", w.name, w.maxSessions)
	}
	if err := g.host(s, o); err != nil {
		w.exit(s.group)
		return opened{}, err
	}
	return opened{ID: s.ID(), Root: wire.Text(s.Root()), Tool: w.toolOf(s), MaxRequestBytes: w.maxRequestBytes()}, nil
}

// host opens s on the engine, and adds it to the guest's sessions.
func (g *guest) host(s *hosted, o opening) error {
	session, err := g.worker.newSession(s.parent, o)
	if err != nil {
		return err
	}
	s.Session = session
	// A link may have been swapped in since the root was checked.
	if !g.worker.serves(s.Root()) {
		return errors.Join(errOutside(string(o.Root), g.worker.Status()), s.Close())
	}
	if isAdded := g.add(s); !isAdded {
		return errors.Join(fail.Closed(), s.Close())
	}
	return nil
}

func (w *Worker) newSession(parent *hosted, o opening) (*lspfleet.Session, error) {
	options := []lspfleet.SessionOption{
		lspfleet.WithProtectedPaths(o.Protected...),
		lspfleet.WithLabels(o.Labels),
		lspfleet.WithEnvironment(o.Environment),
		lspfleet.WithRecord(o.Record),
		lspfleet.WithReportBytes(o.ReportBytes),
	}
	if parent == nil {
		return w.engine.NewSession(string(o.Root), options...)
	}
	return parent.Child(append(options, lspfleet.WithRoot(string(o.Root)))...)
}

// toolOf is nil if no server is enabled.
func (w *Worker) toolOf(s *hosted) *driver.Tool {
	t := s.Tool()
	if t == nil {
		return nil
	}
	return &driver.Tool{Schema: t.Schema(), Prompt: t.PromptContext(), MaxArgumentBytes: w.limits.MaxArgumentBytes}
}

func (w *Worker) serves(root string) bool {
	clean := filepath.ToSlash(filepath.Clean(root))
	return slices.ContainsFunc(w.roots, func(dir string) bool { return within(clean, dir) })
}

// servesThroughLinks refuses a root outside alike whether or not it exists.
func (w *Worker) servesThroughLinks(root string) bool {
	if !w.serves(root) {
		return false
	}
	resolved, err := filepath.EvalSymlinks(root)
	return err != nil || w.serves(resolved)
}

// add reports false if the session's parent has been closed meanwhile.
func (g *guest) add(s *hosted) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p := s.parent; p != nil {
		if g.sessions[p.ID()] != p {
			return false
		}
		if p.children == nil {
			p.children = map[*hosted]bool{}
		}
		p.children[s] = true
	}
	g.sessions[s.ID()] = s
	return true
}

// close closes a session and its children. One that is gone already is no error.
func (g *guest) close(id string) error {
	s := g.find(id)
	if s == nil {
		return nil
	}
	err := s.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forget(s)
	return err
}

// forget needs the guest's lock.
func (g *guest) forget(s *hosted) {
	if g.sessions[s.ID()] != s {
		return
	}
	for child := range s.children {
		g.forget(child)
	}
	delete(g.sessions, s.ID())
	if s.parent != nil {
		delete(s.parent.children, s)
	}
	g.worker.exit(s.group)
}

// closeAll closes the top-level sessions side by side.
func (g *guest) closeAll() error {
	var ids []string
	g.mu.Lock()
	for id, s := range g.sessions {
		if s.parent == nil {
			ids = append(ids, id)
		}
	}
	g.mu.Unlock()

	errs := make([]error, len(ids))
	var closing sync.WaitGroup
	for i, id := range ids {
		closing.Go(func() { errs[i] = g.close(id) })
	}
	closing.Wait()
	return errors.Join(errs...)
}
