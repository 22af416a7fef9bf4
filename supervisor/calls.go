package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps the calls to servers, and their timers. deadlines.go says what follows when one rings.

// A call is one piece of work for one server. It waits for an instance, is held while
// that starts, and then runs, with a separate allowance of time for each.
type call struct {
	server *catalog.Server
	job.Call
	// A call has a reply if the host is waiting for it. A check has none.
	reply actorkit.Reply[job.Done]
	// isGuess marks a preload of a file that no write has been announced for.
	isGuess bool
	// found is what a preload has found.
	found []account.Finding

	// instance is nil while the call waits for one.
	instance *instance
	timer    *alarm
	due      time.Time // zero while the timer is not set
	// since is when its wait for an instance began, or for its next answer.
	since time.Time
	// breaches counts the servers that it found unfit to be asked.
	breaches int
	// changes is the session's count of them when the server was given the call.
	changes    int
	isAnswered bool
	// isOverdue says that its caller has had a time-out, and that it goes on with nobody waiting.
	isOverdue bool
}

// dismissCaller answers a call's caller, and leaves the call running.
func (c *call) dismissCaller(err *messages.Error) {
	if !c.isOverdue {
		c.isOverdue = true
		c.reply <- job.Done{Err: err}
	}
}

func (a *sessionActor) onCall(c *call) {
	if err := a.refusal(); err != nil {
		c.isAnswered = true
		c.reply <- job.Done{Err: err}
		return
	}
	isAdmitted := c.Preload == nil || a.admitPreload(c)
	if !isAdmitted {
		c.isAnswered = true
		c.reply <- job.Done{}
		return
	}
	a.calls++
	a.enqueue(c)
}

// refusal says why no more calls are taken, or is nil. The work is bounded where it
// enters, since a mailbox has no bound.
func (a *sessionActor) refusal() *messages.Error {
	limit := a.spec.Catalog.Limits.MaxSessionCalls
	if a.calls >= limit {
		return fail.New(messages.CodeOverloaded, "the session has %d calls under way (max_session_calls); wait for some to finish", limit)
	}
	if a.isClosing {
		return fail.Closed()
	}
	return nil
}

func (a *sessionActor) enqueue(c *call) {
	server := &a.servers[c.server.Index]
	c.instance = nil
	c.since = time.Now()
	server.waiting = append(server.waiting, c)
	a.setTimer(c, seconds(c.server.Limits.SlotWaitSeconds))
}

func (a *sessionActor) submit(in *instance, c *call) {
	c.changes = a.changes
	c.since = time.Now()
	a.setTimer(c, seconds(c.server.Limits.QueryTimeoutSeconds))
	c.Deadline = c.due
	if c.Query != nil && c.Query.Action == messages.Diagnostics {
		// Other servers may be reading the same query.
		query := *c.Query
		query.Graph = a.importGraph()
		if a.account != nil {
			query.Changes = a.account.Changes()
		}
		c.Query = &query
	}
	in.actor.Submit(&c.Call)
}

func (a *sessionActor) setTimer(c *call, d time.Duration) {
	c.due = time.Now().Add(d)
	if c.timer == nil {
		c.timer = a.after(d, expired{c})
	} else {
		c.timer.Reset(d)
	}
}

// answer ends a call, wherever it is.
func (a *sessionActor) answer(c *call, done job.Done) {
	if c.isAnswered {
		return
	}
	c.isAnswered = true
	c.timer.Stop()
	server := &a.servers[c.server.Index]
	if c.instance == nil {
		server.waiting = without(server.waiting, c)
	} else {
		c.instance.calls = without(c.instance.calls, c)
	}
	if c.Check != nil {
		a.finishCheck(server, done)
		return
	}
	a.calls--
	if c.isOverdue {
		return
	}
	isCurrent := done.Err == nil && !done.Result.Stale && c.changes == a.changes
	if done.Observed != nil && isCurrent {
		a.openAccount().Observe(c.server.Index, *done.Observed)
	}
	c.reply <- done
}

func (a *sessionActor) refuse(c *call, err *messages.Error) { a.answer(c, job.Done{Err: err}) }

func (a *sessionActor) refuseWaiting(server *serverState, err *messages.Error) {
	for _, c := range slices.Clone(server.waiting) {
		a.refuse(c, err)
	}
}

// stillWaiting is the error of a call that ran out of time before it had a server.
func (a *sessionActor) stillWaiting(c *call, cause error) *messages.Error {
	err := fail.New(messages.CodeOverloaded,
		"no slot for %s came free in time; fall back to search, or have the operator raise fleet.max_servers", c.server.Name)
	in := a.servers[c.server.Index].instance
	if in != nil && in.phase == preparing {
		err = fail.New(messages.CodeTimeout, "the start of %s was not resolved and approved in time; fall back to search", c.server.Name)
	}
	err.Err = cause
	return err
}

// abandon ends a call whose caller has given up. A server that has it is discarded.
func (a *sessionActor) abandon(c *call, err *messages.Error) {
	if c.isAnswered || c.isOverdue {
		return
	}
	in := c.instance
	isLate := errors.Is(err, context.DeadlineExceeded)
	switch {
	case in == nil && isLate:
		a.refuse(c, a.stillWaiting(c, err.Err))
	case in == nil || in.phase == ending:
		a.refuse(c, err)
	case isLate:
		a.discard(in, discarding{cause: messages.CauseTimeout, culprit: c, err: err})
	default:
		a.discard(in, discarding{cause: messages.CauseCancelled, culprit: c, err: err})
	}
}

func seconds[T int | float64](n T) time.Duration {
	return time.Duration(float64(n) * float64(time.Second))
}

// without removes an item from a list, in place.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
