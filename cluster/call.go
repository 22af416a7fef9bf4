package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file takes a session's requests to its worker. It knows a request only by its
// traits. A call returns by its deadline whatever the network does, and no call that was
// late or lost lets a later report look complete.

const (
	// cancelWait is how long a cancelled call waits to hear that the worker has stopped.
	cancelWait = 100 * time.Millisecond
	// maxUnanswered bounds the writes that are kept while no worker can be reached.
	maxUnanswered = 256
)

// An outgoing request is ready to be sent to any worker.
type outgoing struct {
	message wire.Message
	traits  wire.Traits
}

// A call is a request and what came of it. It goes on without its caller, until the
// worker has answered or is lost: only then is it known what the worker has done.
type call struct {
	outgoing
	done chan struct{}
	// at is where it went, if anywhere. err is the cluster's failure, not the session's.
	at     *placement
	answer reply
	err    error
	// over and abandoned are guarded by the session's lock. At most one is set.
	over, abandoned bool
}

func (s *session) Do(ctx context.Context, r wire.Request) (wire.Reply, error) {
	traits := r.Traits()
	answer, err := s.exchange(ctx, outgoing{wire.Encode(r), traits})
	if !traits.Reports || answer.Error != nil {
		return answer.Reply, cmp.Or(err, answer.Error.Err())
	}
	if err == nil {
		s.addLosses(&answer.Report, traits.Reviews)
		return answer.Reply, nil
	}
	if s.isClosed() {
		return wire.Reply{}, fail.Closed()
	}
	return wire.Reply{Report: unreachable(err, traits.Reviews)}, nil
}

// unreachable makes trouble with the cluster a status in a report, as trouble with a server is.
func unreachable(err error, isReview bool) messages.Report {
	gap := messages.Gap{Code: messages.GapUnavailable, Text: "a check failed", Cure: "call again once a worker can be reached"}
	return messages.Report{
		Status:      messages.Unavailable,
		Files:       []messages.FileStatus{},
		Diagnostics: []messages.Diagnostic{},
		Review:      isReview,
		Gaps:        []messages.Gap{gap},
		Note:        "NOT checked: " + fail.From(err, messages.CodeUnavailable).Message,
	}
}

// addLosses adds to a report what only the client knows: that changes were lost with a
// worker, or that an earlier report was never read.
func (s *session) addLosses(report *messages.Report, isReview bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A review is of all that the session has written, so none is whole again.
	if s.lossIsNews || s.hasLoss && isReview {
		report.Lost = true
		report.Gaps = append(report.Gaps, messages.Gap{
			Code: messages.GapLost,
			Text: "the account of earlier writes was lost with its worker",
			Cure: "compare with a commit (CheckSince, or lspfleet check --base)",
		})
	}
	if s.late != nil && !isReview {
		const cameLate = "an earlier report came after its call had ended"
		report.Caveats = append(report.Caveats, cameLate)
		report.Note = strings.TrimSpace(report.Note + "\n" + cameLate + ":\n" + strings.Join(s.late, "\n"))
	}
	s.lossIsNews = false
	s.late = nil
}

// exchange makes a call, and waits for it no longer than ctx allows. The error is the
// cluster's; the session's own is in the reply.
func (s *session) exchange(ctx context.Context, out outgoing) (reply, error) {
	c := &call{outgoing: out, done: make(chan struct{})}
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
		if isAbandoned := s.abandon(ctx, c); isAbandoned {
			return failed(fail.Context(ctx)), nil
		}
	}
	// The worker's deadline is a little earlier, and a caller expects its own to have passed.
	hasExpired := c.answer.Error != nil && c.answer.Error.Expired
	deadline, hasDeadline := ctx.Deadline()
	if hasExpired && hasDeadline && time.Until(deadline) <= maxHeadStart {
		<-ctx.Done()
	}
	return c.answer, c.err
}

// abandon gives a call a last moment to end, and reports whether it is left to go on alone.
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
	if c.over {
		return false
	}
	c.abandoned = true
	s.abandoned = append(s.abandoned, c)
	return true
}

// send takes a call to wherever the session is, and waits for what comes of it.
func (s *session) send(ctx context.Context, c *call) {
	// A link may end just after it was found alive, as when its worker drains.
	for range 2 {
		c.at, c.err = s.placed()
		if c.err != nil {
			return
		}
		s.repeatUnanswered(c.at)
		c.answer, c.err = c.at.call(ctx, c.message)
		if !errors.Is(c.err, errUnsent) {
			return
		}
	}
	c.err = c.at.peer.lost()
}

// repeatUnanswered tells a new placement of the writes that its record may lack. Each goes
// as a call that has ended, so its report comes with the next.
func (s *session) repeatUnanswered(at *placement) {
	s.mu.Lock()
	writes := s.unanswered
	s.unanswered = nil
	s.mu.Unlock()
	for _, out := range writes {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		c := &call{outgoing: out, at: at}
		c.answer, c.err = at.call(ended, out.message)
		s.mu.Lock()
		s.keep(c)
		s.mu.Unlock()
	}
}

// keep takes what a new placement would need of a call. The session's lock is held.
func (s *session) keep(c *call) {
	isCurrent := c.err == nil && c.at == s.at.Load()
	if isCurrent {
		if c.answer.Saved.Number > s.saved.Number {
			s.saved = c.answer.Saved
		}
		return
	}
	if !c.traits.NamesWrites {
		return
	}
	if len(s.unanswered) >= maxUnanswered {
		s.noteLoss()
		return
	}
	s.unanswered = append(s.unanswered, c.outgoing)
}

// settle ends a call. If its caller has gone, what it has done must reach a later report.
func (s *session) settle(c *call) {
	defer close(c.done)
	s.mu.Lock()
	c.over = !c.abandoned
	s.keep(c)
	if c.abandoned && c.hasNews() {
		s.late = append(s.late, c.answer.Report.String())
	}
	s.mu.Unlock()
	if c.over {
		return
	}
	if c.traits.PrecedesChange && c.mayHaveRun() {
		s.distrust(c.at)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = slices.DeleteFunc(s.abandoned, func(other *call) bool { return other == c })
}

// hasNews reports whether the answer is a report that somebody must read.
func (c *call) hasNews() bool {
	report := c.answer.Report
	return c.traits.Reports && (report.Total > 0 || report.Status == messages.Unavailable)
}

// mayHaveRun reports whether the worker answered, and not that the call had ended first.
func (c *call) mayHaveRun() bool {
	failure := c.answer.Error
	wasStopped := failure != nil && (failure.Cancelled || failure.Expired)
	return c.err == nil && !wasStopped
}

// distrust gives up a placement and its record. The worker may have looked after the change
// that it was to look before, and would then take the change's problems for old ones.
func (s *session) distrust(at *placement) {
	_ = at.end() // nothing of it is of use
	tooLate := fail.New(messages.CodeUnavailable, "the worker looked at the workspace too late")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved = saved{Error: wire.FailureOf(tooLate)}
}
