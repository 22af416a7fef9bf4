package supervisor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// explainWait bounds how long a caller waits for a failed server's last words.
const explainWait = time.Second

// A discarding says why a server ends.
type discarding struct {
	cause messages.Cause
	// err goes to the culprit, or with no culprit to every call. The other
	// calls are told only that the server was discarded.
	err     *messages.Error
	culprit *call
	// explain holds err back until the tree is gone, to add its exit status
	// and the tail of its stderr.
	explain bool
	// graceful gives the server its chance to exit by itself.
	graceful bool
	callID   uint64
}

// retire ends a server that has done nothing wrong.
func (a *sessionActor) retire(in *instance, cause messages.Cause, callID uint64) {
	a.discard(in, discarding{cause: cause, graceful: true, callID: callID})
}

// discard stops an instance's actor and its process tree, and forgets it. Its
// slot stays taken until the tree is gone. in may be nil, or have no server yet.
func (a *sessionActor) discard(in *instance, v discarding) {
	if in == nil || in.server == nil {
		return
	}
	if v.graceful && in.phase == ready {
		in.server.Shutdown()
	} else if !v.graceful || in.phase != ending {
		in.server.Kill()
	}
	if in.phase == ending {
		return
	}
	in.phase, in.cause, in.err, in.callID = ending, v.cause, v.err, v.callID
	in.startTimer.Stop()
	if v.culprit != nil {
		in.callID = v.culprit.ID
	}
	if v.err != nil {
		in.lane.lastError = v.err.Error()
	}
	a.fleet.send(slotMessage{kind: slotEnding, ticket: in.ticket})

	for _, c := range slices.Clone(in.calls) {
		switch {
		case a.closing:
			a.answer(c, job.Done{Err: fail.Closed()})
		case v.err == nil || v.culprit != nil && v.culprit != c:
			a.answer(c, job.Done{Err: discarded(in.lane, v.cause)})
		case v.explain:
			a.setTimer(c, explainWait)
		default:
			a.answer(c, job.Done{Err: v.err})
		}
	}
}

func discarded(l *lane, cause messages.Cause) *messages.Error {
	return fail.New(messages.CodeDiscarded, "%s was discarded (%s) while this call was under way; call again, and a new one will start", l.server.Name, cause)
}

func (a *sessionActor) onFailure(in *instance, m *job.Failure) {
	if in.phase != ending {
		// A server that answers with an error is alive and well enough.
		in.crashed = m.Call == nil && m.Cause != messages.CauseInvalidated && m.Err.Code != messages.CodeUnavailable
	}
	a.discard(in, discarding{cause: m.Cause, err: m.Err, culprit: in.running(m.Call), explain: true})
}

// maxBreaches keeps a secret that is rewritten without end from starting
// servers without end.
const maxBreaches = 2

// onBreach moves a call on to a new server. That is no replay: the old one
// never saw it.
func (a *sessionActor) onBreach(in *instance, m job.Breach) {
	if c := in.running(m.Call); c != nil && c.breaches < maxBreaches {
		c.breaches++
		in.calls = slices.DeleteFunc(in.calls, func(other *call) bool { return other == c })
		a.enqueue(c)
	}
	v := discarding{cause: messages.CauseSecretChanged, callID: m.Call.ID}
	if in.guard.IsEnvironment(m.Path) {
		v.cause = messages.CauseProjectChanged
		a.onUnwatched()
	}
	a.discard(in, v)
}

func (a *sessionActor) onGone(in *instance, m job.Gone) {
	l := in.lane
	a.discard(in, discarding{cause: messages.CauseClosed}) // in case the engine's own end killed it
	if in.err != nil {
		a.explain(in, m)
		l.lastError = in.err.Error()
	}
	for _, c := range slices.Clone(in.calls) {
		a.answer(c, job.Done{Err: in.err})
	}
	if l.crashes++; !in.crashed {
		l.crashes = 0
	}
	l.instance = nil
	if a.account != nil {
		a.account.ForgetOrigin() // the next server starts from a disk that no rescan has watched
	}
	a.fleet.send(slotMessage{kind: slotFree, ticket: in.ticket, cause: in.cause})

	e := a.event(messages.EventDiscarded)
	if in.cause == messages.CauseBudget || in.cause == messages.CauseIdle {
		e.Kind = messages.EventEvicted
	}
	e.Server, e.PID, e.Cause, e.CallID, e.Error = l.server.Name, m.PID, in.cause, in.callID, in.err
	a.fleet.host.Events.Emit(e)
}

// explain completes an instance's error with what its process left behind.
func (a *sessionActor) explain(in *instance, m job.Gone) {
	server := in.lane.server
	if breach := job.Overstep(server.Limits, m.Exit); breach != "" {
		in.cause = messages.CauseLimit
		in.err = fail.New(messages.CodeLimitExceeded, "%s %s", server.Name, breach)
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
	explained.Err, in.err = cmp.Or(in.err.Err, m.Exit), explained
}
