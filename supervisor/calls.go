package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// A call is one piece of work for one server. It waits in its lane, is held by
// a starting server, and then runs, with a separate allowance of time for each.
type call struct {
	server *catalog.Server
	job.Call
	// A call has a reply if the host is waiting for it. A check has none.
	reply actorkit.Reply[job.Done]

	// instance is nil while the call waits in its lane.
	instance *instance
	timer    *alarm
	due      time.Time // zero while the timer is not set
	// breaches counts the servers that it found unfit to be asked.
	breaches int
	// changes is the session's count of them when the server was given the call.
	changes  int
	answered bool
}

func (a *sessionActor) onCall(c *call) {
	if err := a.admit(); err != nil {
		c.answered = true
		c.reply <- job.Done{Err: err}
		return
	}
	a.calls++
	a.enqueue(c)
}

// admit bounds the work where it enters, since a mailbox has no bound.
func (a *sessionActor) admit() *messages.Error {
	if limit := a.spec.Catalog.Limits.MaxSessionCalls; a.calls >= limit {
		return fail.New(messages.CodeOverloaded, "the session has %d calls under way (max_session_calls); wait for some to finish", limit)
	}
	if a.closing {
		return fail.Closed()
	}
	return nil
}

func (a *sessionActor) enqueue(c *call) {
	l := &a.lanes[c.server.Index]
	c.instance, l.waiting = nil, append(l.waiting, c)
	a.setTimer(c, seconds(c.server.Limits.SlotWaitSeconds))
}

func (a *sessionActor) submit(in *instance, c *call) {
	c.changes = a.changes
	a.setTimer(c, seconds(c.server.Limits.QueryTimeoutSeconds))
	c.Deadline = c.due
	in.server.Submit(&c.Call)
}

func (a *sessionActor) setTimer(c *call, d time.Duration) {
	if c.due = time.Now().Add(d); c.timer == nil {
		s := a.Session
		c.timer = s.after(d, expired{c})
	} else {
		c.timer.Reset(d)
	}
}

// answer ends a call, wherever it is.
func (a *sessionActor) answer(c *call, done job.Done) {
	if c.answered {
		return
	}
	c.answered = true
	c.timer.Stop()
	l := &a.lanes[c.server.Index]
	list := &l.waiting
	if c.instance != nil {
		list = &c.instance.calls
	}
	*list = slices.DeleteFunc(*list, func(other *call) bool { return other == c })
	if c.Check != nil {
		a.finishCheck(l, done)
		return
	}
	a.calls--
	if done.Observed != nil && done.Err == nil && !done.Result.Stale && c.changes == a.changes {
		a.openAccount().Observe(l.server.Index, *done.Observed)
	}
	c.reply <- done
}

func (a *sessionActor) refuseWaiting(l *lane, err *messages.Error) {
	for _, c := range slices.Clone(l.waiting) {
		a.answer(c, job.Done{Err: err})
	}
}

func (a *sessionActor) onExpired(c *call) {
	server := c.server
	switch in := c.instance; {
	case c.answered || c.due.IsZero() || time.Now().Before(c.due):
	case in == nil:
		a.answer(c, job.Done{Err: a.stillWaiting(c, nil)})
	case in.phase == ending:
		a.answer(c, job.Done{Err: in.err})
	default:
		a.discard(in, discarding{cause: messages.CauseTimeout, culprit: c, err: fail.New(messages.CodeTimeout,
			"%s gave no answer within %d s, and was discarded; nothing was checked. Fall back to search, or raise timeout_seconds", server.Name, server.Limits.QueryTimeoutSeconds)})
	}
}

// stillWaiting is the error of a call that ran out of time before it had a server.
func (a *sessionActor) stillWaiting(c *call, cause error) *messages.Error {
	err := fail.New(messages.CodeOverloaded, "no slot for %s came free in time; fall back to search, or have the operator raise fleet.max_servers", c.server.Name)
	if in := a.lanes[c.server.Index].instance; in != nil && in.phase == preparing {
		err = fail.New(messages.CodeTimeout, "the start of %s was not resolved and approved in time; fall back to search", c.server.Name)
	}
	err.Err = cause
	return err
}

func (a *sessionActor) abandon(c *call, err *messages.Error) {
	timedOut := errors.Is(err, context.DeadlineExceeded)
	switch in := c.instance; {
	case c.answered:
	case in == nil && timedOut:
		a.answer(c, job.Done{Err: a.stillWaiting(c, err.Err)})
	case in == nil || in.phase == ending:
		a.answer(c, job.Done{Err: err})
	case timedOut:
		a.discard(in, discarding{cause: messages.CauseTimeout, culprit: c, err: err})
	default:
		a.discard(in, discarding{cause: messages.CauseCancelled, culprit: c, err: err})
	}
}

func seconds[T int | float64](n T) time.Duration {
	return time.Duration(float64(n) * float64(time.Second))
}
