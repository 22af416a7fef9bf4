package supervisor

import (
	"context"
	"errors"
	"slices"

	"github.com/lspfleet/lspfleet/actors"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the life of one run of a checker. It has the phases of a server's instance,
// but for starting: it plans and is approved, waits for a slot, runs, and ends.

// A checkerRun is one checker's work on one survey.
type checkerRun struct {
	lane   *checkerLane
	survey *survey
	trial  *verdict.Trial
	phase  phase
	// jobs are those that are still to be judged.
	jobs []verdict.Job

	cancelPlan context.CancelFunc
	// timer bounds the time until it has a slot.
	timer  *alarm
	ticket *ticket
	// isAhead says that its slot is a spare one.
	isAhead bool
	actor   *actors.Checker
	pid     int
	// cause and err say why it is ending.
	cause messages.Cause
	err   *messages.Error
}

func (a *sessionActor) startRun(l *checkerLane) {
	s, found := a.Session, a.verdicts.current
	if a.scratches[l.index] == nil {
		a.scratches[l.index] = a.fleet.host.Store.NewDir()
		l.views = view.NewStore(a.scratches[l.index].Parent())
	}
	place := toolchain.Place{Root: a.root(), Untrusted: s.roots(), Workspace: a.spec.Workspace, Scratch: l.views.Home()}
	trial := a.fleet.newTrial(a.spec, l.checker, place, found)
	ctx, cancel := context.WithCancel(s.ctx)
	run := &checkerRun{lane: l, survey: found, trial: trial, cancelPlan: cancel}
	run.timer = s.after(seconds(l.checker.Limits.SlotWaitSeconds), runExpired{run})
	l.run = run
	judged := l.ledger.Results()
	s.routines.Go(func() {
		defer cancel()
		s.send(s.plan(ctx, run, judged))
	})
}

func (f *Fleet) newTrial(spec job.Session, checker *verdict.Checker, place toolchain.Place, found *survey) *verdict.Trial {
	return &verdict.Trial{
		Case: found.Case, Checker: checker, Secrets: found.secrets, Enabled: spec.Catalog.EnabledChecker,
		NewKit: func() *toolchain.Kit { return f.finder.NewKit(checker.Checker, place) },
	}
}

// plan may use nothing of the run but its survey and its trial.
func (s *Session) plan(ctx context.Context, run *checkerRun, judged []*verdict.Result) planned {
	m := planned{run: run, err: run.survey.err}
	if m.err == nil {
		m.jobs, m.err = run.trial.Plan(ctx)
	}
	for _, next := range m.jobs {
		isJudged := slices.ContainsFunc(judged, func(r *verdict.Result) bool { return r.Verdict.Project == next.Project })
		if isJudged {
			continue
		}
		if next.Run == nil {
			m.results = append(m.results, run.trial.NotRun(next))
			continue
		}
		approval := messages.Approval{Server: run.trial.Checker.Name, Checker: true, Program: next.Install.Program, Args: next.Install.Args}
		if err := s.approve(ctx, approval); err != nil {
			m.results = append(m.results, run.trial.Failed(next, errors.New(err.Message)))
		}
	}
	return m
}

func (a *sessionActor) onPlanned(m planned) {
	run, l := m.run, m.run.lane
	if l.run != run {
		return
	}
	if m.err != nil {
		a.failRun(run, messages.CauseFailed, fail.From(m.err, messages.CodeUnavailable))
		return
	}
	l.ledger.Plan(m.jobs)
	for _, result := range m.results {
		l.ledger.Record(result)
	}
	run.jobs = l.ledger.Open()
	if len(run.jobs) == 0 {
		a.endRun(run, messages.CauseFinished)
		return
	}
	run.phase = queued
	run.ticket = &ticket{session: a.Session, claimant: claimant{l.checker.Name, l.index, l.checker.Limits.MemoryLimitMB, true}}
	run.isAhead = a.urgencyOf(l) != now
	if run.isAhead {
		a.fleet.send(slotMessage{kind: slotSpareWanted, ticket: run.ticket})
	} else {
		a.fleet.send(slotMessage{kind: slotWanted, ticket: run.ticket})
	}
}

// advanceRun hurries a run that was ahead, once somebody waits for it.
func (a *sessionActor) advanceRun(run *checkerRun, wanted urgency) {
	if run.phase == ready && run.isAhead && wanted == now {
		run.isAhead = false
		run.actor.Hurry()
		a.fleet.send(slotMessage{kind: slotNeeded, ticket: run.ticket})
	}
}

// runOf finds the run that holds a ticket, or returns nil.
func (a *sessionActor) runOf(t *ticket) *checkerRun {
	for _, l := range a.checkerLanes() {
		if l.run != nil && l.run.ticket == t {
			return l.run
		}
	}
	return nil
}

func (a *sessionActor) onCheckerSlotGranted(run *checkerRun) {
	s, l := a.Session, run.lane
	run.phase = ready
	run.timer.Stop()
	trial := job.Trial{
		Trial: run.trial, SessionID: s.id, Jobs: slices.Clone(run.jobs),
		Backend: s.fleet.host.Backend, Hidden: run.survey.hidden, Scratch: s.scratches[l.index], Views: l.views,
		UserCaches: s.fleet.host.UserCaches(), LowPriority: run.isAhead,
		Routines: &s.routines, Notify: func(n job.Notice) { s.send(checkerNotice{run, n}) },
		LookAgain: func() error {
			_, err := s.lookAgain(s.ctx)
			return err
		},
	}
	for _, next := range run.jobs {
		trial.Histories = append(trial.Histories, l.ledger.History(next))
	}
	// Unlike a server, it has no start that others should wait for.
	a.fleet.send(slotMessage{kind: slotStarted, ticket: run.ticket})
	run.actor = actors.SpawnChecker(s.ctx, a.context, trial)
}

func (a *sessionActor) onCheckerSlotRefused(run *checkerRun) {
	if run.isAhead {
		run.lane.lostSlot = true
		a.endRun(run, messages.CauseBudget)
		return
	}
	a.failRun(run, messages.CauseBudget, fail.New(messages.CodeOverloaded, "the queue for slots is full (fleet.max_queued)"))
}

func (a *sessionActor) onRunExpired(run *checkerRun) {
	limit := run.lane.checker.Limits.SlotWaitSeconds
	switch run.phase {
	case preparing:
		a.failRun(run, messages.CauseTimeout,
			fail.New(messages.CodeTimeout, "it was not planned and approved within %d s (slot_wait_seconds)", limit))
	case queued:
		a.failRun(run, messages.CauseTimeout, fail.New(messages.CodeOverloaded, "no slot came free within %d s (fleet.max_servers)", limit))
	}
}

func (a *sessionActor) onCheckerStarted(run *checkerRun, m job.Started) {
	run.pid = m.PID
	a.fleet.send(slotMessage{kind: slotStarted, ticket: run.ticket, pid: m.PID})
	a.fleet.host.Events.Emit(a.checkerEvent(messages.EventStarted, run))
}

func (a *sessionActor) checkerEvent(kind messages.EventKind, run *checkerRun) messages.Event {
	e := a.event(kind)
	e.Server, e.Checker, e.PID = run.lane.checker.Name, true, run.pid
	e.Cause, e.Error = run.cause, run.err
	return e
}

func (a *sessionActor) onMeasured(run *checkerRun, m job.Measured) {
	if run.phase == ready {
		a.fleet.send(slotMessage{kind: slotStarted, ticket: run.ticket, memory: m.MemoryBytes})
	}
}

func (a *sessionActor) onJudged(run *checkerRun, m job.Judged) {
	if run.phase != ready {
		return
	}
	run.lane.ledger.Record(m.Result)
	run.lane.hasFound = run.lane.hasFound || len(m.Result.New) > 0
	run.jobs = run.jobs[1:]
	if len(run.jobs) == 0 {
		a.endRun(run, messages.CauseFinished)
	}
}

// isOvertakenBy reports whether a change makes the rest of a run worthless.
func (run *checkerRun) isOvertakenBy(path string) bool {
	return run.phase == preparing || slices.ContainsFunc(run.jobs, func(j verdict.Job) bool { return j.Sees(path) })
}

// overtake ends a run, if there is one, whose state is no longer the workspace's. It is not
// started again unless a call waits for it.
func (a *sessionActor) overtake(run *checkerRun) {
	if run != nil {
		run.lane.isOwed = run.lane.isOwed && run.lane.checker.AtWrites
		a.endRun(run, messages.CauseOvertaken)
	}
}

// failRun gives each job that is left a gap, and ends the run.
func (a *sessionActor) failRun(run *checkerRun, cause messages.Cause, err *messages.Error) {
	l := run.lane
	if l.run != run || run.phase == ending {
		return
	}
	if run.phase == preparing {
		l.ledger.Forget()
		run.jobs = l.ledger.Plan([]verdict.Job{verdict.Everything()})
	}
	for _, next := range run.jobs {
		l.ledger.Record(run.trial.Failed(next, errors.New(err.Message)))
	}
	run.err = err
	a.endRun(run, cause)
}

// endRun stops and discards a run, which may be nil. Its slot stays taken until its last
// process is gone.
func (a *sessionActor) endRun(run *checkerRun, cause messages.Cause) {
	if run == nil || run.phase == ending {
		return
	}
	run.phase, run.cause = ending, cause
	run.cancelPlan()
	run.timer.Stop()
	if run.actor != nil {
		a.fleet.send(slotMessage{kind: slotEnding, ticket: run.ticket})
		run.actor.Kill()
		return
	}
	run.lane.run = nil
	if run.ticket != nil {
		a.fleet.send(slotMessage{kind: slotFree, ticket: run.ticket})
	}
}

func (a *sessionActor) onCheckerGone(run *checkerRun) {
	// In case the engine's own end killed it.
	a.failRun(run, messages.CauseClosed, fail.Closed())
	run.lane.run = nil
	a.fleet.send(slotMessage{kind: slotFree, ticket: run.ticket, cause: run.cause})
	kind := messages.EventDiscarded
	if run.cause == messages.CauseBudget {
		kind = messages.EventEvicted
	}
	a.fleet.host.Events.Emit(a.checkerEvent(kind, run))
}
