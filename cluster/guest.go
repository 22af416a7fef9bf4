package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

type guestKey struct {
	client subject.Client
	link   uint64
}

// A guest is a worker's link to one client, and the sessions that were opened over
// it. No other link reaches them, and they end with it.
type guest struct {
	*link.Link
	worker  *Worker
	running actorkit.Group

	mu       sync.Mutex
	sessions map[string]*hosted
	calls    map[uint64]context.CancelCauseFunc
}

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
	s.sent = saved{s.sent.Number + 1, record, failureOf(err)}
	return s.sent
}

func (g *guest) receive(f link.Frame) {
	f, ok := g.Receive(f)
	g.mu.Lock()
	defer g.mu.Unlock()
	switch end := g.calls[f.Call]; {
	case ok && end != nil:
		endCall(end, f.Kind)
	case ok && f.Kind == link.Message:
		ctx, end := context.WithCancelCause(g.Context())
		g.calls[f.Call] = end
		g.running.Go(func() {
			answer, _ := json.Marshal(g.answer(ctx, end, f.Body)) // its fields always encode
			end(nil)
			g.Send(f.Call, answer)
			g.mu.Lock()
			defer g.mu.Unlock()
			delete(g.calls, f.Call)
		})
	}
}

// endCall ends a call's context as its caller's has ended, if it has.
func endCall(end context.CancelCauseFunc, how link.Kind) {
	switch how {
	case link.Cancel:
		end(context.Canceled)
	case link.Expire:
		end(context.DeadlineExceeded)
	default:
	}
}

// A relayed context can be told that its deadline has passed.
type relayed struct{ context.Context }

func (r relayed) Err() error {
	if errors.Is(context.Cause(r.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return r.Context.Err()
}

// leave discards all that the guest had, once its link has ended.
func (g *guest) leave() {
	g.running.Close()
	_ = g.closeAll() // the engine's own close reports what is left
}

func (g *guest) answer(ctx context.Context, end context.CancelCauseFunc, message []byte) (answer reply) {
	var r request
	if err := json.Unmarshal(message, &r); err != nil {
		return reply{Error: failureOf(fail.New(messages.CodeInvalidArgument, "the call cannot be read (%w); use lspfleet's own client", err))}
	}
	if endCall(end, r.Ended); r.Timeout != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *r.Timeout)
		defer cancel()
	}
	g.mu.Lock()
	s := g.sessions[r.Session]
	g.mu.Unlock()
	var err error
	switch {
	case r.Op == opCloseAll:
		err = g.closeAll()
	case r.Op == opOpen && (s != nil || r.Session == ""):
		answer.Opened, err = g.open(s, r)
	case r.Op == opClose && s != nil:
		err = g.close(s)
	case r.Op == opClose:
	case s == nil:
		err = fail.Closed()
	default:
		answer, err = perform(relayed{ctx}, s.Session, r)
		if r.Op != opQuery {
			answer.Saved = s.save(g.Context())
		}
	}
	if answer.Error = failureOf(err); r.Op == opOpen || r.Op == opClose {
		answer.Status = new(g.worker.Status())
	}
	return answer
}

func (g *guest) open(parent *hosted, r request) (o opened, err error) {
	w, root := g.worker, string(r.Name)
	// A root outside is refused alike whether or not it exists.
	if resolved, err := filepath.EvalSymlinks(root); !w.serves(root) || err == nil && !w.serves(resolved) {
		return o, errOutside(root, w.Status())
	}
	s := &hosted{group: subject.WarmFor(root), parent: parent, sent: saved{Record: r.Record}}
	if !w.enter(s.group) {
		return o, fail.New(messages.CodeOverloaded, "the worker %s has its %d sessions; close some, or add a worker", w.name, w.maxSessions)
	}
	choices := []lspfleet.SessionOption{
		lspfleet.WithRoot(root), lspfleet.WithProtectedPaths(convert[string](r.Paths)...), lspfleet.WithLabels(r.Labels),
		lspfleet.WithRecord(r.Record), lspfleet.WithReportBytes(r.ReportBytes),
	}
	if parent == nil {
		s.Session, err = w.engine.NewSession(root, choices...)
	} else {
		s.Session, err = parent.Child(choices...)
	}
	// A link may have been swapped in since, and the parent may have been closed.
	if err == nil && !w.serves(s.Root()) {
		err = errors.Join(errOutside(root, w.Status()), s.Close())
	} else if err == nil && !g.add(s) {
		err = errors.Join(fail.Closed(), s.Close())
	}
	if err != nil {
		w.exit(s.group)
		return o, err
	}
	o = opened{ID: s.ID(), Root: exact(s.Root()), MaxRequestBytes: w.maxRequestBytes()}
	if t := s.Tool(); t != nil {
		o.Tool = &driver.Tool{Schema: t.Schema(), Prompt: t.PromptContext(), MaxArgumentBytes: w.limits.MaxArgumentBytes}
	}
	return o, nil
}

func (w *Worker) serves(root string) bool {
	clean := filepath.ToSlash(filepath.Clean(root))
	return slices.ContainsFunc(w.roots, func(dir string) bool { return within(clean, dir) })
}

// add reports whether the session's parent, if it has one, is still there.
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

func (g *guest) close(s *hosted) error {
	err := s.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forget(s)
	return err
}

func (g *guest) forget(s *hosted) {
	if g.sessions[s.ID()] != s {
		return
	}
	for child := range s.children {
		g.forget(child)
	}
	if delete(g.sessions, s.ID()); s.parent != nil {
		delete(s.parent.children, s)
	}
	g.worker.exit(s.group)
}

func (g *guest) closeAll() (err error) {
	var closing sync.WaitGroup
	g.mu.Lock()
	for _, s := range g.sessions {
		if s.parent == nil {
			closing.Go(func() {
				failed := g.close(s)
				g.mu.Lock()
				defer g.mu.Unlock()
				err = errors.Join(err, failed)
			})
		}
	}
	g.mu.Unlock()
	closing.Wait()
	return err
}
