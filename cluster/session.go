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
	// saved is the last record that a worker has sent, from which a new placement goes on.
	saved saved
	// unanswered are the reports of writes that were lost with a worker.
	unanswered []request
	// forgot says that a placement had to begin with no record, and lost that no report has said so.
	lost, forgot bool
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
	s.opening.ReportBytes, s.saved.Record = choices.MaxReportBytes, choices.Record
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
	r := s.opening
	s.mu.Lock()
	r.Record = s.saved.Record
	s.mu.Unlock()
	if s.parent == nil {
		at, err = s.client.place(s.worker, r)
	} else if at, err = s.parent.placed(); err == nil {
		r.Session = at.ID
		at, err = at.peer.open(r, at)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saved.Error != nil {
		s.lost, s.forgot = true, true
	}
	s.saved = saved{Record: r.Record}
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
		s.repeatUnanswered(c.at)
		if c.answer, c.err = c.at.peer.call(ctx, c.request); !errors.Is(c.err, errUnsent) {
			return
		}
	}
	c.err = c.at.peer.lost()
}

// repeatUnanswered tells a new placement of the writes that its record may lack. Each goes as a call
// that has ended, so its report comes with the next.
func (s *session) repeatUnanswered(at *placement) {
	s.mu.Lock()
	writes := s.unanswered
	s.unanswered = nil
	s.mu.Unlock()
	for _, r := range writes {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		c := &call{request: r, at: at}
		c.Session = at.ID
		c.answer, c.err = at.peer.call(ended, c.request)
		s.mu.Lock()
		s.keep(c)
		s.mu.Unlock()
	}
}

// keep takes what a new placement would need of a call. The session's lock is held.
func (s *session) keep(c *call) {
	isCurrent := c.err == nil && c.at == s.at.Load()
	if isCurrent && c.answer.Saved.Number > s.saved.Number {
		s.saved = c.answer.Saved
	}
	if !isCurrent && c.Op == opAfterWrite && len(s.unanswered) < maxUnanswered {
		s.unanswered = append(s.unanswered, c.request)
	} else if !isCurrent && c.Op == opAfterWrite {
		s.lost, s.forgot = true, true
	}
}

// maxUnanswered bounds the writes that are kept while no worker can be reached.
const maxUnanswered = 256

// settle keeps what a call has done from making a later report look complete.
func (s *session) settle(c *call) {
	defer close(c.done)
	failed, report := c.answer.Error, c.answer.Report
	s.mu.Lock()
	c.over = !c.abandoned
	s.keep(c)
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
		_ = c.at.end() // nothing of it is of use
		s.mu.Lock()
		s.saved = saved{Error: failureOf(fail.New(messages.CodeUnavailable, "the worker looked at the workspace too late"))}
		s.mu.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = slices.DeleteFunc(s.abandoned, func(other *call) bool { return other == c })
}
