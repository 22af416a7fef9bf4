package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/actors"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A phase is a stage in an instance's life. None is ever gone back to.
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

// An instance is one attempt to run a lane's server.
type instance struct {
	lane   *lane
	phase  phase
	callID uint64 // of the call that led to its start, and then to its end

	cancelPrepare context.CancelFunc
	install       toolchain.Install
	ticket        *ticket
	startTimer    *alarm
	server        *actors.Server
	guard         *workspace.Guard

	calls []*call
	// announced is set once it has been told of a change, and checks once it has
	// been given a check.
	announced, checks bool
	// idle is what the fleet was last told. used says that a call has ended since,
	// and memory is the size that this call measured.
	idle, used bool
	memory     int64
	// drain, once set, is why it takes no more calls, and ends after its last.
	drain messages.Cause
	// cause and err say why it is ending. crashed is set if that was the
	// process's own doing.
	cause   messages.Cause
	err     *messages.Error
	crashed bool
}

// advanceLane starts a server for the calls that wait, hands them over, and
// lets go of a server that is no longer wanted.
func (a *sessionActor) advanceLane(l *lane) {
	switch in := l.instance; {
	case in == nil && len(l.waiting) > 0:
		a.prepare(l)
	case in == nil || in.phase == ending:
	case in.phase < starting && len(l.waiting) == 0:
		in.cancelPrepare()
		if l.instance = nil; in.ticket != nil {
			a.fleet.send(slotMessage{kind: slotFree, ticket: in.ticket})
		}
	case in.phase >= starting:
		for len(l.waiting) > 0 && in.takes(l.waiting[0]) {
			a.handOver(in)
		}
		// The trace is about to bring more work.
		busy := len(in.calls) > 0 || l.trace != nil && (in.drain == "" || in.drain == messages.CauseLifetime && in.checks)
		a.tellUse(in, busy)
		if in.drain != "" && !busy {
			a.retire(in, in.drain, 0)
		}
	}
}

// takes reports whether a server may be given a call. For one that lives for a
// single call, the steps of a check count as one.
func (in *instance) takes(c *call) bool {
	return in.drain == "" || in.drain == messages.CauseLifetime && in.checks && c.Check != nil
}

// tellUse keeps the fleet's picture of a running server true.
func (a *sessionActor) tellUse(in *instance, busy bool) {
	m := slotMessage{ticket: in.ticket, memory: in.memory}
	switch {
	case in.phase != ready:
		return
	case !busy && !in.idle:
		m.kind = slotIdle
	case busy && in.used:
		m.kind = slotUsed
	case len(in.calls) > 0 && in.idle:
		m.kind = slotBusy
	default:
		return
	}
	in.idle, in.used, in.memory = !busy, false, 0
	a.fleet.send(m)
}

func (a *sessionActor) handOver(in *instance) {
	l := in.lane
	c := l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	c.instance, c.due, in.calls = in, time.Time{}, append(in.calls, c)
	if in.checks = c.Check != nil; l.server.Lifetime == config.LifetimeQuery {
		in.drain = messages.CauseLifetime
	}
	if in.phase == ready {
		a.submit(in, c)
	}
}

// place says where a lane's server runs.
func (a *sessionActor) place(l *lane) toolchain.Place {
	if a.scratches[l.server.Index] == nil {
		a.scratches[l.server.Index] = a.fleet.host.Store.NewDir()
	}
	return toolchain.Place{Root: a.root(), Workspace: a.spec.Workspace, Scratch: a.scratches[l.server.Index].Path()}
}

func (a *sessionActor) prepare(l *lane) {
	s, server, place := a.Session, l.server, a.place(l)
	ctx, cancel := context.WithCancel(s.ctx)
	in := &instance{lane: l, callID: l.waiting[0].ID, cancelPrepare: cancel}
	l.instance = in
	s.routines.Go(func() {
		defer cancel()
		install, err := s.clear(ctx, server, place)
		s.send(prepared{in, install, err})
	})
}

// find finds a server's program, and all that it needs.
func (s *Session) find(ctx context.Context, server *catalog.Server, place toolchain.Place) (toolchain.Install, error) {
	place.Untrusted = s.roots()
	return s.fleet.finder.Find(ctx, server.Server, place)
}

// clear finds a server's program, and gets leave to run it.
func (s *Session) clear(ctx context.Context, server *catalog.Server, place toolchain.Place) (install toolchain.Install, refusal *messages.Error) {
	install, err := s.find(ctx, server, place)
	switch {
	case errors.Is(err, toolchain.ErrNotFound) && server.Install != "":
		return install, fail.New(messages.CodeUnavailable, "%s: %w. Fall back to search; the operator can install it (%s), or give its absolute path as command", server.Name, err, server.Install)
	case errors.Is(err, toolchain.ErrNotFound):
		return install, fail.New(messages.CodeUnavailable, "%s: %w. Fall back to search; the operator can install it, or give its absolute path as command", server.Name, err)
	case err != nil:
		return install, fail.New(messages.CodeUnavailable, "%s: %w", server.Name, err)
	}
	return install, s.approve(ctx, messages.Approval{Server: server.Name, Program: install.Program, Args: install.Args})
}

// approve gets leave to run a program, where the safety is strict.
func (s *Session) approve(ctx context.Context, start messages.Approval) *messages.Error {
	approver := s.fleet.host.Approver
	if !s.spec.Catalog.Strict {
		return nil
	}
	if approver == nil {
		return fail.New(messages.CodeDenied, `%s may not start: safety is "strict" and the host has set no approver. `+
			`Fall back to search; the host can pass one, or the operator can choose "standard"`, start.Server)
	}
	start.SessionID, start.Root, start.Unconfined = s.id, s.root(), s.fleet.host.Unconfined()
	start.Args = slices.Clone(start.Args)
	if err := approver(ctx, start); err != nil {
		return fail.New(messages.CodeDenied, "the host did not approve the start of %s (%w); fall back to search", start.Server, err)
	}
	return nil
}

func (a *sessionActor) onPrepared(m prepared) {
	in, l := m.instance, m.instance.lane
	if l.instance != in {
		return
	}
	if m.err != nil {
		l.instance, l.lastError = nil, m.err.Error()
		a.refuseWaiting(l, m.err)
		return
	}
	l.build = buildOf(m.install)
	in.phase, in.install, in.ticket = queued, m.install, &ticket{session: a.Session, claimant: claimantOf(l.server)}
	a.fleet.send(slotMessage{kind: slotWanted, ticket: in.ticket})
}

func (a *sessionActor) holder(t *ticket) *instance {
	if t.isChecker {
		return nil
	}
	if in := a.lanes[t.index].instance; in != nil && in.ticket == t {
		return in
	}
	return nil
}

// wipeAfter is the run of crashes that casts doubt on a scratch.
const wipeAfter = 2

func (a *sessionActor) onSlotGranted(m slotGranted) {
	if run := a.runOf(m.ticket); run != nil {
		a.onCheckerSlotGranted(run)
	}
	in := a.holder(m.ticket)
	if in == nil {
		return
	}
	s, l := a.Session, in.lane
	wipe := l.crashes >= wipeAfter
	if l.starts++; wipe {
		l.crashes = 0
	}
	in.phase = starting
	in.startTimer = s.after(seconds(l.server.Limits.StartTimeoutSeconds), startExpired{in})
	in.server = actors.Spawn(s.ctx, a.context, job.Launch{
		SessionID: s.id, Catalog: s.spec.Catalog, Server: l.server, Install: in.install, Workspace: s.spec.Workspace,
		Backend: s.fleet.host.Backend, Trees: &s.fleet.trees,
		Scratch: s.scratches[l.server.Index], Wipe: wipe, Flat: s.flat,
		Routines: &s.routines, Notify: func(n job.Notice) { s.send(notice{in, n}) },
	})
}

func (a *sessionActor) onSlotRefused(m slotRefused) {
	if run := a.runOf(m.ticket); run != nil {
		a.onCheckerSlotRefused(run)
	}
	if in := a.holder(m.ticket); in != nil {
		a.refuseWaiting(in.lane, fail.New(messages.CodeOverloaded, "the queue for servers is full (fleet.max_queued); fall back to search, or try later"))
	}
}

func (a *sessionActor) onSlotRecalled(m slotRecalled) {
	if run := a.runOf(m.ticket); run != nil {
		run.lane.lostSlot = true
		a.endRun(run, m.cause)
	}
	if in := a.holder(m.ticket); in != nil && (in.drain == "" || in.checks) {
		in.drain = m.cause
	}
}

func (a *sessionActor) onStartExpired(in *instance) {
	if server := in.lane.server; in.phase == starting {
		a.discard(in, discarding{cause: messages.CauseTimeout, explain: true, err: fail.New(messages.CodeTimeout,
			"%s did not start within %d s (timeout_seconds)", server.Name, server.Limits.StartTimeoutSeconds)})
	}
}

func (a *sessionActor) onNotice(m notice) {
	in := m.instance
	switch news := m.news.(type) {
	case job.Started:
		a.onStarted(in, news)
	case job.Done:
		a.onDone(in, news)
	case job.Progress:
		if c := in.running(news.Call); c != nil {
			a.setTimer(c, seconds(c.server.Limits.QueryTimeoutSeconds))
		}
	case job.Drift:
		a.onDrift(in, news)
	case job.Breach:
		a.onBreach(in, news)
	case *job.Failure:
		a.onFailure(in, news)
	case job.Finished:
		in.server.Kill()
	case job.Gone:
		a.onGone(in, news)
	}
}

// running finds a call that the server is working on, or returns nil.
func (in *instance) running(work *job.Call) *call {
	if i := slices.IndexFunc(in.calls, func(c *call) bool { return &c.Call == work }); i >= 0 && in.phase != ending {
		return in.calls[i]
	}
	return nil
}

func (a *sessionActor) onStarted(in *instance, m job.Started) {
	if in.phase != starting {
		return
	}
	in.phase, in.guard = ready, m.Guard
	in.startTimer.Stop()
	a.fleet.send(slotMessage{kind: slotStarted, ticket: in.ticket, pid: m.PID})
	e := a.event(messages.EventStarted)
	e.Server, e.PID, e.CallID = in.lane.server.Name, m.PID, in.callID
	a.fleet.host.Events.Emit(e)
	for _, c := range in.calls {
		a.submit(in, c)
	}
}

func (a *sessionActor) onDone(in *instance, m job.Done) {
	c := in.running(m.Call)
	if c == nil {
		return
	}
	in.used, in.memory = true, m.MemoryBytes
	a.answer(c, m)
}

func (a *sessionActor) onDrift(in *instance, m job.Drift) {
	// A check that goes on between calls may come upon a write before its report does.
	if a.onUnreported(m.Path); a.account != nil && a.account.Expects(m.Path) {
		return
	}
	e := a.event(messages.EventDrift)
	e.Server, e.Path, e.CallID = in.lane.server.Name, m.Path, m.Call.ID
	a.fleet.host.Events.Emit(e)
}
