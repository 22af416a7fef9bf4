package supervisor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/repair"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the callers' handle on a supervisor, and the ways in which they talk to it.

// A Session is the handle on one supervisor. Its methods are safe for concurrent
// use. They check arguments and read files on the caller's goroutine, so that a
// bad call never reaches an actor.
type Session struct {
	id     string
	spec   job.Session
	fleet  *Fleet
	parent *Session
	// isWorktree is set if the root is a linked Git worktree.
	isWorktree bool
	// isWarming is set for a session whose scratches are to be frozen.
	isWarming bool
	// templateFor is set too if that is for one repository. Its server then has a spare slot.
	templateFor *scratch.Repository

	pid   *actor.PID
	inbox inbox
	// ctx ends when the supervisor has stopped, and done is closed once all
	// that it and its children owned is gone.
	ctx      context.Context
	cancel   context.CancelFunc
	done     chan struct{}
	routines actorkit.Group
	// scratches has one entry for each server and checker. The supervisor fills them in.
	scratches []*scratch.Dir
	follower  follower

	// blame knows which changes are the session's own. passing keeps its news in order.
	blame          *blame.Session
	passing        sync.Mutex
	lastRecord     lastRecord
	isLossReported atomic.Bool
	// hasRunCommand is what the supervisor last heard of the commands of this turn.
	hasRunCommand atomic.Bool
	// runningCommands have begun, and their changes are not yet known.
	runningCommands atomic.Int32
	// fixAllowance is the time that it may still wait for quick fixes.
	fixAllowance repair.Allowance
}

// ID is unique to the session.
func (s *Session) ID() string { return s.id }

// Invalidate discards the session's servers.
func (s *Session) Invalidate() { s.send(invalidate{}) }

// Close ends the session and its children, and waits until they are gone.
func (s *Session) Close() error {
	s.fleet.send(closeSession{s})
	hasEnded := closesWithin(closeTimeout, s.done, s.fleet.ctx.Done())
	if !hasEnded {
		return errStuck()
	}
	return nil
}

func (s *Session) start(fleet actor.Context) {
	s.ctx, s.cancel = context.WithCancel(s.fleet.ctx)
	s.scratches = make([]*scratch.Dir, len(s.spec.Catalog.Servers)+len(s.spec.Catalog.Checkers))
	s.pid = fleet.Spawn(actorkit.Props(newSessionActor(s)))
}

func (s *Session) cleanUp() {
	s.routines.Close()
	s.follower.close()
	s.blame.Close()
	for _, dir := range s.scratches {
		if dir != nil {
			_ = dir.Remove() // what is left goes with the engine's folder, which reports it
		}
	}
}

func (s *Session) send(m sessionMessage) { s.fleet.system.Root.Send(s.pid, m) }

func (s *Session) root() string { return s.spec.Workspace.Root }

// roots are the folders that no program may come from: its own, and its ancestors'.
func (s *Session) roots() (roots []string) {
	for ; s != nil; s = s.parent {
		roots = append(roots, s.root())
	}
	return roots
}

// ask sends a message that the supervisor answers at once.
func ask[T any](s *Session, m sessionMessage, reply actorkit.Reply[T]) (T, error) {
	s.send(m)
	return receiveReply(s, reply)
}

func receiveReply[T any](s *Session, reply actorkit.Reply[T]) (T, error) {
	answer, err := reply.Wait(s.ctx)
	if err != nil {
		return answer, fail.Closed()
	}
	return answer, nil
}

// await waits for an answer that may take a while. If ctx ends first, it sends
// the message that abandon makes, which the supervisor answers at once.
func await[T any](ctx context.Context, s *Session, reply actorkit.Reply[T], abandon func() sessionMessage) (T, error) {
	select {
	case answer := <-reply:
		return answer, nil
	case <-ctx.Done():
		s.send(abandon())
	case <-s.ctx.Done():
	}
	return receiveReply(s, reply)
}

// usable refuses a call that is over before it has begun.
func (s *Session) usable(ctx context.Context) error {
	if s.ctx.Err() != nil {
		return fail.Closed()
	}
	if ctx.Err() != nil {
		return fail.Context(ctx)
	}
	return nil
}

func (s *Session) event(kind messages.EventKind) messages.Event {
	e := messages.Event{Kind: kind, SessionID: s.id, Labels: s.spec.Labels, Unconfined: s.fleet.host.Unconfined()}
	if s.parent != nil {
		e.ParentID = s.parent.id
	}
	return e
}

// A hostCall follows one of the host's calls, for its event.
type hostCall struct {
	session *Session
	began   time.Time
	messages.Event
}

func (s *Session) beginCall(operation string) *hostCall {
	c := &hostCall{s, time.Now(), s.event(messages.EventCall)}
	c.CallID = s.fleet.lastCall.Add(1)
	c.Operation = operation
	return c
}

func (c *hostCall) end(err error) {
	c.Duration = time.Since(c.began)
	if err != nil {
		c.Error = fail.From(err, messages.CodeUnavailable)
	}
	c.session.fleet.host.Events.Call(c.Event)
}

func (c *hostCall) endWithReport(report messages.Report, err error) {
	c.Status = report.Status
	c.end(err)
}
