package supervisor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file ends servers. Whatever goes wrong, the server is stopped and forgotten, and
// nothing is replayed. A later call starts a new one.

// explainWait bounds how long a caller waits for a failed server's exit status and stderr.
const explainWait = time.Second

// A discarding says why a server ends.
type discarding struct {
	cause messages.Cause
	// err goes to the culprit, or with no culprit to every call. The other
	// calls hear only that the server was discarded.
	err     *messages.Error
	culprit *call
	// explain holds err back until the tree is gone, to add its exit status
	// and the tail of its stderr.
	explain bool
	// isGraceful gives the server its chance to exit by itself.
	isGraceful bool
	callID     uint64
}

// retire ends a server that has done nothing wrong.
func (a *sessionActor) retire(in *instance, cause messages.Cause, callID uint64) {
	a.discard(in, discarding{cause: cause, isGraceful: true, callID: callID})
}

// discard stops an instance's actor and its process tree, and forgets it. Its
// slot stays taken until the tree is gone. in may be nil, or have no actor yet.
func (a *sessionActor) discard(in *instance, why discarding) {
	if in == nil || in.actor == nil {
		return
	}
	if in.phase == ending {
		if !why.isGraceful {
			in.actor.Kill()
		}
		return
	}
	if why.isGraceful && in.phase == ready {
		in.actor.Shutdown()
	} else {
		in.actor.Kill()
	}
	in.phase = ending
	in.cause = why.cause
	in.err = why.err
	in.callID = why.callID
	if why.culprit != nil {
		in.callID = why.culprit.ID
	}
	if why.err != nil {
		in.server.lastError = why.err.Error()
	}
	in.startTimer.Stop()
	a.tellFleet(budget.Ending, in.ticket)
	for _, c := range slices.Clone(in.calls) {
		a.interrupt(c, why)
	}
}

// interrupt ends a call whose server is discarded.
func (a *sessionActor) interrupt(c *call, why discarding) {
	isBystander := why.err == nil || why.culprit != nil && why.culprit != c
	switch {
	case a.isClosing:
		a.refuse(c, fail.Closed())
	case isBystander:
		a.refuse(c, fail.New(messages.CodeDiscarded,
			"%s was discarded (%s) while this call was under way; call again, and a new one will start", c.server.Name, why.cause))
	case why.explain:
		a.setTimer(c, explainWait)
	default:
		a.refuse(c, why.err)
	}
}

func (a *sessionActor) onFailure(in *instance, m *job.Failure) {
	if in.phase != ending {
		// A server that answers with an error is alive and well enough.
		in.hasCrashed = m.Call == nil && m.Cause != messages.CauseInvalidated && m.Err.Code != messages.CodeUnavailable
	}
	a.discard(in, discarding{cause: m.Cause, err: m.Err, culprit: in.running(m.Call), explain: true})
}

// maxBreaches keeps a secret that is rewritten without end from starting
// servers without end.
const maxBreaches = 2

// onBreach moves a call on to a new server. That is no replay: the old one
// never saw it.
func (a *sessionActor) onBreach(in *instance, m job.Breach) {
	c := in.running(m.Call)
	if c != nil && c.breaches < maxBreaches {
		c.breaches++
		in.calls = without(in.calls, c)
		a.enqueue(c)
	}
	cause := messages.CauseSecretChanged
	if in.guard.IsEnvironment(m.Path) {
		cause = messages.CauseProjectChanged
		a.onUnwatched()
	}
	a.discard(in, discarding{cause: cause, callID: m.Call.ID})
}

func (a *sessionActor) onGone(in *instance, m job.Gone) {
	server := in.server
	a.discard(in, discarding{cause: messages.CauseClosed}) // in case the engine's own end killed it
	if in.err != nil {
		in.explain(m)
		server.lastError = in.err.Error()
	}
	for _, c := range slices.Clone(in.calls) {
		a.refuse(c, in.err)
	}
	if in.hasCrashed {
		server.crashes++
	} else {
		server.crashes = 0
	}
	server.instance = nil
	if a.account != nil {
		a.account.ForgetBaseline() // the next server starts from a disk that no rescan has watched
	}
	a.fleet.send(slotNews{Kind: budget.Free, Ticket: in.ticket, Cause: in.cause})
	a.fleet.host.Events.Emit(a.serverEvent(kindOfEnd(in.cause), in, m.PID))
}

// kindOfEnd is the kind of the event for a server or a checker that has ended.
func kindOfEnd(cause messages.Cause) messages.EventKind {
	if cause == messages.CauseBudget || cause == messages.CauseIdle {
		return messages.EventEvicted
	}
	return messages.EventDiscarded
}

// explain completes an instance's error with what its process left behind.
func (in *instance) explain(m job.Gone) {
	server := in.server.config
	overstep := job.Overstep(server.Limits, m.Exit)
	if overstep != "" {
		in.cause = messages.CauseLimit
		in.err = fail.New(messages.CodeLimitExceeded, "%s %s", server.Name, overstep)
		m.Exit = nil
	}
	text := in.err.Message
	if m.Exit != nil {
		text += " (" + m.Exit.Error() + ")"
	}
	if len(in.calls) > 0 && m.PID != 0 {
		text = strings.TrimSuffix(text, ".") + ". It was discarded: fall back to search, or call again to start a new one."
	}
	if m.Log != "" {
		text += "\nIts log ends with:\n" + m.Log
	}
	if m.Stderr != "" {
		text += "\nIts stderr ends with:\n" + m.Stderr
	}
	explained := fail.New(in.err.Code, "%s", text)
	explained.Err = cmp.Or(in.err.Err, m.Exit)
	in.err = explained
}
