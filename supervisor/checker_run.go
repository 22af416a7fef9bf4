package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/actors"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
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
	checker *checkerState
	survey  *survey
	trial   *verdict.Trial
	phase   phase
	// jobs are those that are still to be judged.
	jobs []verdict.Job

	cancelPlan context.CancelFunc
	// timer bounds the time until it has a slot.
	timer  *alarm
	began  time.Time
	ticket *budget.Ticket
	// rank is what the fleet last heard while it was queued.
	rank budget.Rank
	// isAhead says that its slot is a spare one.
	isAhead bool
	actor   *actors.Checker
	pid     int
	// cause and err say why it is ending.
	cause messages.Cause
	err   *messages.Error
}

func (a *sessionActor) startRun(checker *checkerState) {
	s, current := a.Session, a.verdicts.current
	if a.scratches[checker.index] == nil {
		a.scratches[checker.index] = a.fleet.host.Store.NewDir()
		checker.views = view.NewStore(a.scratches[checker.index].Parent())
		checker.shared = a.fleet.sharedRuns.Join()
	}
	place := toolchain.Place{Root: a.root(), Untrusted: s.roots(), Workspace: a.spec.Workspace, Scratch: checker.views.Home()}
	trial := a.fleet.newTrial(a.spec, checker.config, place, current)
	ctx, cancel := context.WithCancel(s.ctx)
	run := &checkerRun{checker: checker, survey: current, trial: trial, cancelPlan: cancel, began: time.Now()}
	run.timer = s.after(seconds(checker.config.Limits.SlotWaitSeconds), runExpired{run})
	checker.run = run
	judged := checker.ledger.Results()
	s.routines.Go(func() {
		defer cancel()
		s.send(s.plan(ctx, run, judged))
	})
}

func (f *Fleet) newTrial(spec job.Session, checker *verdict.Checker, place toolchain.Place, found *survey) *verdict.Trial {
	place.Variables = spec.Variables
	return &verdict.Trial{
		Case: found.Case, Checker: checker, Secrets: found.secrets, Enabled: spec.Catalog.EnabledChecker, Variables: spec.Variables,
		NewKit:         func() *toolchain.Kit { return f.finder.NewKit(checker.Checker, place) },
		RefusesSockets: f.host.RefusesSockets(),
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
	run, checker := m.run, m.run.checker
	if checker.run != run {
		return
	}
	if m.err != nil {
		a.failRun(run, messages.CauseFailed, fail.From(m.err, messages.CodeUnavailable))
		return
	}
	checker.ledger.Plan(m.jobs)
	for _, result := range m.results {
		checker.ledger.Record(result)
	}
	run.jobs = checker.ledger.Open()
	if len(run.jobs) == 0 {
		a.endRun(run, messages.CauseFinished)
		return
	}
	run.phase = queued
	run.ticket = a.newTicket(budget.Program{
		Name: checker.config.Name, Index: checker.index, MemoryLimitMB: checker.config.Limits.MemoryLimitMB, IsChecker: true,
	})
	run.isAhead = a.urgencyOf(checker) != wantedNow
	if run.isAhead {
		a.tellFleet(budget.SpareWanted, run.ticket)
	} else {
		run.rank = a.rankOfChecker(checker)
		a.fleet.send(slotNews{Kind: budget.Wanted, Ticket: run.ticket, Rank: run.rank})
	}
}

// hurry is for a run that somebody waits for. One that was ahead gets its full priority, and keeps its slot.
func (a *sessionActor) hurry(run *checkerRun) {
	if run.phase == queued && !run.isAhead {
		a.raiseRank(run.ticket, &run.rank, a.rankOfChecker(run.checker))
	}
	if run.phase == ready && run.isAhead {
		run.isAhead = false
		run.actor.Hurry()
		a.tellFleet(budget.Needed, run.ticket)
	}
}

func (a *sessionActor) spawnChecker(run *checkerRun) {
	s, checker := a.Session, run.checker
	run.phase = ready
	run.timer.Stop()
	trial := job.Trial{
		Trial: run.trial, SessionID: s.id, Jobs: slices.Clone(run.jobs),
		Backend: s.fleet.host.Backend, Hidden: run.survey.hidden, Scratch: s.scratches[checker.index], Views: checker.views,
		UserCaches: s.fleet.host.UserCaches(), Shared: checker.shared, LowPriority: run.isAhead,
		Routines: &s.routines, Notify: func(n job.Notice) { s.send(checkerNotice{run, n}) },
		LookAgain: func() error {
			_, err := s.rescanOnce(s.ctx)
			return err
		},
	}
	for _, next := range run.jobs {
		trial.Histories = append(trial.Histories, checker.ledger.History(next))
	}
	// Unlike a server, it has no start that others should wait for.
	a.tellFleet(budget.Started, run.ticket)
	run.actor = actors.SpawnChecker(s.ctx, a.context, trial)
}

func (a *sessionActor) onCheckerStarted(run *checkerRun, m job.Started) {
	run.pid = m.PID
	a.fleet.send(slotNews{Kind: budget.Started, Ticket: run.ticket, PID: m.PID})
	a.fleet.host.Events.Emit(a.checkerEvent(messages.EventStarted, run))
}

func (a *sessionActor) checkerEvent(kind messages.EventKind, run *checkerRun) messages.Event {
	e := a.event(kind)
	e.Server = run.checker.config.Name
	e.Checker = true
	e.PID = run.pid
	e.Cause = run.cause
	e.Error = run.err
	return e
}

func (a *sessionActor) onMeasured(run *checkerRun, m job.Measured) {
	if run.phase == ready {
		a.fleet.send(slotNews{Kind: budget.Measured, Ticket: run.ticket, Memory: m.MemoryBytes})
	}
}

func (a *sessionActor) onJudged(run *checkerRun, m job.Judged) {
	if run.phase != ready {
		return
	}
	run.checker.ledger.Record(m.Result)
	if len(m.Result.New) > 0 {
		run.checker.hasFound = true
	}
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
// started again unless a call waits for it, or a write's report has promised it.
func (a *sessionActor) overtake(run *checkerRun) {
	if run == nil {
		return
	}
	if !run.checker.checksWrites() {
		run.checker.isPromised = false
	}
	a.endRun(run, messages.CauseOvertaken)
}

// failRun gives each job that is left a gap, and ends the run.
func (a *sessionActor) failRun(run *checkerRun, cause messages.Cause, err *messages.Error) {
	checker := run.checker
	if checker.run != run || run.phase == ending {
		return
	}
	if run.phase == preparing {
		checker.ledger.Forget()
		run.jobs = checker.ledger.Plan([]verdict.Job{verdict.Everything()})
	}
	for _, next := range run.jobs {
		checker.ledger.Record(run.trial.Failed(next, errors.New(err.Message)))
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
	run.phase = ending
	run.cause = cause
	run.cancelPlan()
	run.timer.Stop()
	if run.actor != nil {
		a.tellFleet(budget.Ending, run.ticket)
		run.actor.Kill()
		return
	}
	run.checker.run = nil
	if run.ticket != nil {
		a.tellFleet(budget.Free, run.ticket)
	}
}

func (a *sessionActor) onCheckerGone(run *checkerRun) {
	a.failRun(run, messages.CauseClosed, fail.Closed()) // in case the engine's own end killed it
	run.checker.run = nil
	a.fleet.send(slotNews{Kind: budget.Free, Ticket: run.ticket, Cause: run.cause})
	a.fleet.host.Events.Emit(a.checkerEvent(kindOfEnd(run.cause), run))
}
