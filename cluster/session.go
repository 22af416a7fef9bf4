package cluster

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// A session drives a public session from a client. It outlives its placements, and
// remembers what was lost with them. This file is how a call gets to a worker, and
// calls.go has the calls.
type session struct {
	client *Client
	parent *session
	// worker is the name of the only worker that it may be on, or "".
	worker string
	// opening is the request that opens it, and first the answer that it had first.
	opening request
	first   opened
	closed  atomic.Bool

	// placing is held while at is replaced or ended.
	placing sync.Mutex
	at      atomic.Pointer[placement]

	mu sync.Mutex
	// wrote says that a write has been reported. lost says that an account was lost
	// and no report has said so, and forgot that one was lost which had writes in it.
	wrote, lost, forgot bool
	// abandoned are the calls whose callers have gone, and that are not over.
	abandoned []*call
	// late has the reports of such calls, which nobody has read.
	late []string
}

func (s *session) open(choices driver.Choices) (driver.Session, error) {
	if choices.Catalog != nil {
		return nil, fail.New(messages.CodeDenied, "a session in a cluster cannot have a catalog of its own; configure the servers on the worker")
	}
	root := choices.Root
	// A path of the worker's system may not look absolute on this one.
	if !strings.HasPrefix(root, "/") {
		abs, err := filepath.Abs(root)
		if err != nil || root == "" {
			return nil, fail.New(messages.CodeInvalidArgument, "the root %q cannot be found; give an absolute path on the worker", root)
		}
		root = filepath.ToSlash(abs)
	}
	s.opening = request{Op: opOpen, Name: exact(path.Clean(root)), Paths: convert[exact](choices.Protected), Labels: choices.Labels}
	at, err := s.placed()
	if err != nil {
		return nil, err
	}
	s.first = at.opened
	return s, nil
}

func (s *session) isClosed() bool {
	return s.closed.Load() || s.client.ctx.Err() != nil || s.parent != nil && s.parent.isClosed()
}

// placed returns where the session is, and places it anew if that was lost.
func (s *session) placed() (at *placement, err error) {
	s.placing.Lock()
	defer s.placing.Unlock()
	earlier := s.at.Load()
	switch {
	case s.isClosed():
		return nil, fail.Closed()
	case earlier != nil && earlier.alive():
		return earlier, nil
	case earlier != nil:
		_ = earlier.end() // nothing of it is left
	}
	if s.parent == nil {
		at, err = s.client.place(s.worker, s.opening)
	} else if at, err = s.parent.placed(); err == nil {
		r := s.opening
		r.Session = at.ID
		at, err = at.peer.open(r, at)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost, s.forgot = earlier != nil, s.wrote
	s.at.Store(at)
	return at, nil
}

func (s *session) Close() error {
	s.closed.Store(true)
	s.placing.Lock()
	defer s.placing.Unlock()
	return s.at.Load().end()
}

// A call is a request and what came of it. It goes on without its caller, until the
// worker has answered or is lost: only then is it known what the worker has done.
type call struct {
	request
	done chan struct{}
	// at is where it went, if anywhere. err is the cluster's failure, not the session's.
	at     *placement
	answer reply
	err    error
	// over and abandoned are guarded by the session's lock. At most one is set.
	over, abandoned bool
}

// cancelWait is how long a cancelled call waits to hear that the worker has stopped.
const cancelWait = 100 * time.Millisecond

// do makes a call, and returns by the deadline of ctx whatever the network does.
func (s *session) do(ctx context.Context, r request) (reply, error) {
	c := &call{request: r, done: make(chan struct{})}
	s.mu.Lock()
	earlier := slices.Clone(s.abandoned)
	s.mu.Unlock()
	started := s.client.routines.Go(func() {
		// A write whose caller has gone must still come before what follows it.
		for _, e := range earlier {
			<-e.done
		}
		s.send(ctx, c)
		s.settle(c)
	})
	if !started {
		return reply{}, fail.Closed()
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		if s.abandon(ctx, c) {
			return reply{Error: failureOf(fail.Context(ctx))}, nil
		}
	}
	// The worker's deadline is a little earlier, and a caller expects its own to have passed.
	if deadline, ok := ctx.Deadline(); ok && c.answer.Error != nil && c.answer.Error.Expired && time.Until(deadline) <= maxHeadStart {
		<-ctx.Done()
	}
	return c.answer, c.err
}

// abandon reports whether the call was not over in time.
func (s *session) abandon(ctx context.Context, c *call) bool {
	wait := cancelWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline))
	}
	select {
	case <-c.done:
	case <-time.After(wait):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.abandoned = !c.over; c.abandoned {
		s.abandoned = append(s.abandoned, c)
	}
	return c.abandoned
}

func (s *session) send(ctx context.Context, c *call) {
	// A link may end just after it was found alive, as when its worker drains.
	for range 2 {
		if c.at, c.err = s.placed(); c.err != nil {
			return
		}
		c.Session = c.at.ID
		if c.answer, c.err = c.at.peer.call(ctx, c.request); !errors.Is(c.err, errUnsent) {
			return
		}
	}
	c.err = c.at.peer.lost()
}

// settle keeps what a call has done from making a later report look complete.
func (s *session) settle(c *call) {
	defer close(c.done)
	failed, report := c.answer.Error, c.answer.Report
	s.mu.Lock()
	c.over = !c.abandoned
	if (c.Op == opAfterWrite || c.Op == opAfterCommand) && (c.err != nil || failed != nil || len(report.Files) > 0) {
		if s.wrote = true; c.err != nil || c.at != s.at.Load() {
			s.lost, s.forgot = true, true
		}
	}
	if c.abandoned && c.Op != opCheckSince && (report.Total > 0 || report.Status == messages.Unavailable) {
		s.late = append(s.late, report.String())
	}
	s.mu.Unlock()
	if c.over {
		return
	}
	// The worker may have looked after the change that it was to look before. It would
	// then take the change's problems for old ones.
	if (c.Op == opBeforeWrite || c.Op == opBeforeCommand) && c.err == nil && (failed == nil || !failed.Cancelled && !failed.Expired) {
		_ = c.at.end() // the next report says that the account was lost
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = slices.DeleteFunc(s.abandoned, func(other *call) bool { return other == c })
}
