package supervisor

import (
	"context"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/actors"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps a server's process at work. start.go brings one up, and discard.go ends it.

// A phase is a stage in the life of an instance, or of a checker's run. None is ever gone back to.
type phase int

const (
	// preparing finds the program and asks the approver. It holds no slot, so
	// a missing program or a slow approver costs other sessions nothing.
	preparing phase = iota
	queued
	starting
	ready
	// ending waits for the process tree to be gone.
	ending
)

// An instance is one attempt to run a server.
type instance struct {
	server *serverState
	phase  phase
	callID uint64 // of the call that led to its start, and then to its end

	cancelPrepare context.CancelFunc
	install       toolchain.Install
	ticket        *budget.Ticket
	startTimer    *alarm
	actor         *actors.Server
	guard         *workspace.Guard
	// rank is what the fleet last heard while it was queued.
	rank budget.Rank
	// workedAt is when it was last seen at work.
	spawnedAt, workedAt time.Time

	calls []*call
	// isChecking says that the last call that it was given is a check.
	isChecking       bool
	hasHeardOfChange bool
	// hasChecked says that any was. preloads are those that it was given, by path.
	hasChecked bool
	preloads   map[string]*call
	// isIdle is what the fleet last heard. hasEndedCall says that a call has ended since,
	// and memory is the size that this call measured.
	isIdle, hasEndedCall bool
	memory               int64
	// drain, once set, is why it takes no more calls, and ends after its last.
	drain messages.Cause

	// cause and err say why it is ending. hasCrashed is set if that was the
	// process's own doing.
	cause      messages.Cause
	err        *messages.Error
	hasCrashed bool
}

// advanceServer starts a server for the calls that wait, hands them over, and
// lets go of one that is no longer wanted.
func (a *sessionActor) advanceServer(server *serverState) {
	in := server.instance
	isWanted := len(server.waiting) > 0
	if in == nil {
		if isWanted {
			a.prepare(server)
		}
		return
	}
	switch in.phase {
	case preparing, queued:
		if !isWanted {
			a.cancelStart(in)
		} else if in.phase == queued {
			a.raiseRank(in.ticket, &in.rank, a.rankOfServer(server))
		}
	case starting, ready:
		a.serve(in)
	}
}

func (a *sessionActor) serve(in *instance) {
	server := in.server
	for len(server.waiting) > 0 && in.takes(server.waiting[0]) {
		a.handOver(in)
	}
	// A trace is about to bring more checks.
	isBusy := len(in.calls) > 0 || server.trace != nil && in.takesChecks()
	if in.phase == ready {
		a.tellUse(in, isBusy)
	}
	if in.drain != "" && !isBusy {
		a.retire(in, in.drain, 0)
	}
}

// takes reports whether a server may be given a call.
func (in *instance) takes(c *call) bool {
	return in.drain == "" || c.Check != nil && in.takesChecks()
}

// takesChecks counts the steps of a check as one call, for a server that lives for a single one.
func (in *instance) takesChecks() bool {
	return in.drain == "" || in.drain == messages.CauseLifetime && in.isChecking
}

// handOver gives an instance the first call that waits. It is held until the server is ready.
func (a *sessionActor) handOver(in *instance) {
	server := in.server
	c := server.waiting[0]
	server.waiting = slices.Delete(server.waiting, 0, 1)
	c.instance = in
	c.due = time.Time{}
	in.calls = append(in.calls, c)
	in.isChecking = c.Check != nil
	in.hasChecked = in.hasChecked || in.isChecking
	if server.config.Lifetime == config.LifetimeQuery {
		in.drain = messages.CauseLifetime
	}
	if in.phase == ready {
		a.submit(in, c)
	} else if c.Query != nil {
		a.setTimer(c, seconds(server.config.Limits.StartTimeoutSeconds))
	}
}

// tellUse keeps the fleet's picture of a running server true.
func (a *sessionActor) tellUse(in *instance, isBusy bool) {
	news := slotNews{Ticket: in.ticket, Memory: in.memory}
	switch {
	case !isBusy && !in.isIdle:
		news.Kind = budget.Idle
	case isBusy && in.hasEndedCall:
		news.Kind = budget.Used
	case len(in.calls) > 0 && in.isIdle:
		news.Kind = budget.Busy
	default:
		return
	}
	in.isIdle = !isBusy
	in.hasEndedCall = false
	in.memory = 0
	a.fleet.send(news)
}

// running finds a call that the server is working on, or returns nil.
func (in *instance) running(work *job.Call) *call {
	i := slices.IndexFunc(in.calls, func(c *call) bool { return &c.Call == work })
	if i < 0 || in.phase == ending {
		return nil
	}
	return in.calls[i]
}

// onProgress gives a call that is getting on its allowance of time anew.
func (a *sessionActor) onProgress(in *instance, m job.Progress) {
	c := in.running(m.Call)
	if c != nil {
		c.since = time.Now()
	}
}

func (a *sessionActor) onDone(in *instance, m job.Done) {
	c := in.running(m.Call)
	if c == nil {
		return
	}
	in.hasEndedCall = true
	in.memory = m.MemoryBytes
	c.found = m.Answer.Files
	a.answer(c, m)
}

func (a *sessionActor) onDrift(in *instance, m job.Drift) {
	a.onUnreported(m.Path)
	// A check that goes on between calls may come upon a write before its report does.
	if a.account != nil && a.account.Expects(m.Path) {
		return
	}
	e := a.event(messages.EventDrift)
	e.Server = in.server.config.Name
	e.Path = m.Path
	e.CallID = m.Call.ID
	a.fleet.host.Events.Emit(e)
}
