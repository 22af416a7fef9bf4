package supervisor

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
)

// This file decides when the checkers run, and which of their results still hold.
//
// A verdict takes three steps. A survey, for all checkers, finds what the session has
// changed (survey.go). Each checker then plans its jobs, and runs those that have no result
// in a slot of the fleet's (checker_run.go). A report takes what has come of them
// (ruling.go). Any change on disk drops the survey, and the results of the jobs that see it.

// verdicts is what a supervisor keeps for its checkers.
type verdicts struct {
	lanes []*checkerLane
	// current is the last survey's case, until something changes.
	current     *survey
	isSurveying bool
	// surveys counts those since the last call. Where files keep changing, they come to an end.
	surveys int

	// doubts are the ignored files that the session's commands have changed. While
	// hasRunCommand is set, any such change is taken for theirs.
	doubts        []verdict.Doubt
	hasRunCommand bool
	// asked are the files of the diagnostics queries that are waiting.
	asked []string

	// pause rings when the session has made no call for a while. isPaused then holds until
	// the next call or change.
	pause    *alarm
	isPaused bool
}

// A checkerLane is one checker's place in a session. It outlives the checker's runs.
type checkerLane struct {
	checker *verdict.Checker
	// index is its place among the session's programs, after the servers.
	index  int
	ledger verdict.Ledger
	views  *view.Store
	run    *checkerRun
	// isOwed says that a report has promised its verdict, and did not wait for it.
	isOwed bool
	// hasWrites says that it checks writes, and that no report has had its word on the last.
	hasWrites bool
	// isUsed says that it has had a write to check, at some time.
	isUsed bool
	// hasFound says that it has found a problem of the session's, at some time.
	hasFound bool
	// lostSlot says that it was refused a spare slot, or had to give one up, in this pause.
	lostSlot bool
}

// An urgency says how soon a verdict is wanted.
type urgency int

const (
	notWanted urgency = iota
	// ahead runs at low priority, in a slot that any call may take.
	ahead
	now
)

const (
	// pauseLength is the time with no call after which the checkers run ahead.
	pauseLength = time.Second
	// maxSurveys is how often a verdict starts again for one call.
	maxSurveys = 8
	// maxDoubts bounds those of one session.
	maxDoubts = 4096
)

// openVerdicts returns nil if the session has no checker.
func (a *sessionActor) openVerdicts() *verdicts {
	c := a.spec.Catalog
	if a.verdicts != nil || len(c.Checkers) == 0 {
		return a.verdicts
	}
	a.verdicts = new(verdicts)
	for i, checker := range c.Checkers {
		a.verdicts.lanes = append(a.verdicts.lanes, &checkerLane{checker: checker, index: len(c.Servers) + i})
	}
	return a.verdicts
}

func (a *sessionActor) checkerLanes() []*checkerLane {
	if a.verdicts == nil {
		return nil
	}
	return a.verdicts.lanes
}

func (a *sessionActor) urgencyOf(l *checkerLane) urgency {
	switch {
	case a.closing:
		return notWanted
	case l.isOwed || slices.ContainsFunc(a.waiters, func(w *waiter) bool { return slices.Contains(w.checkers, l) }):
		return now
	case a.verdicts.isPaused && !l.lostSlot:
		return ahead
	}
	return notWanted
}

// advanceCheckers takes the next step for each checker, and reports whether any is running.
func (a *sessionActor) advanceCheckers() (running bool) {
	v := a.verdicts
	for _, l := range a.checkerLanes() {
		if l.ledger.IsSettled() {
			l.isOwed = false
		}
		switch wanted := a.urgencyOf(l); {
		case l.run != nil:
			a.advanceRun(l.run, wanted)
		case wanted == notWanted || l.ledger.IsSettled():
		case v.current != nil:
			a.startRun(l)
		case !v.isSurveying && v.surveys < maxSurveys:
			a.startSurvey()
		}
		running = running || l.run != nil
	}
	return running
}

// hasGivenUp reports whether files keep changing, so that a checker will not be run again.
func (v *verdicts) hasGivenUp(l *checkerLane) bool {
	return v.surveys >= maxSurveys && !v.isSurveying && v.current == nil && l.run == nil && !l.ledger.IsSettled()
}

// awaitedCheckers lists the checkers whose verdicts a call waits for.
func (a *sessionActor) awaitedCheckers(w *waiter) (lanes []*checkerLane) {
	for _, l := range a.checkerLanes() {
		isWritten := slices.ContainsFunc(w.paths, func(path string) bool { return l.concerns(path) })
		switch {
		case w.kind == account.Review:
			l.ledger.Retry()
		case !l.checker.AtWrites:
			continue
		case isWritten:
			l.ledger.Retry()
		case w.kind != account.Flush || w.isQuery || !l.hasWrites:
			continue
		}
		lanes = append(lanes, l)
	}
	return lanes
}

// concerns reports whether a write is one for the checker, as far as is known with no plan.
func (l *checkerLane) concerns(path string) bool {
	return l.checker.Reads(path) || l.ledger.Sees(path)
}

// outdateVerdicts takes note of a change on disk.
func (a *sessionActor) outdateVerdicts(c change, path string, own bool) {
	v := a.verdicts
	if v == nil {
		return
	}
	doubt := verdict.Doubt{Path: path, Installed: c.Installed}
	isCode := slices.ContainsFunc(v.lanes, func(l *checkerLane) bool { return l.checker.Handles(path) })
	// A file that is only added, as by a first install, takes the place of nothing.
	if v.hasRunCommand && c.Ignored && c.Type != lsp.Created && isCode && len(v.doubts) < maxDoubts {
		v.doubts = append(v.doubts, doubt)
	}
	v.current, v.isPaused = nil, false
	// What a rescan finds during a turn may be a command's work that is still to be reported.
	byOthers := !own && (c.text.IsKnown() || !v.hasRunCommand)
	for _, l := range v.lanes {
		l.ledger.Changed(path, byOthers)
		if l.run != nil && l.run.isOvertakenBy(path) {
			a.overtake(l.run)
		}
	}
}

// forgetVerdicts takes note that anything may have changed.
func (a *sessionActor) forgetVerdicts() {
	for _, l := range a.checkerLanes() {
		a.verdicts.current = nil
		l.ledger.Forget()
		a.overtake(l.run)
	}
}

// onCommands takes the news that the session's commands begin, or are over for this turn.
func (a *sessionActor) onCommands(m commands) {
	if v := a.openVerdicts(); v != nil {
		v.hasRunCommand = m.begin
	}
}

// startPause is called at the end of each of the host's calls for a report.
func (a *sessionActor) startPause() {
	v := a.verdicts
	if v == nil || a.closing || a.spec.SinceCommit {
		return
	}
	v.isPaused = false
	if v.pause == nil {
		v.pause = a.after(pauseLength, paused{})
	} else {
		v.pause.Reset(pauseLength)
	}
}

// onPaused lets the checkers run ahead, unless the agent has errors to fix first.
func (a *sessionActor) onPaused() {
	v := a.verdicts
	isChecking := slices.ContainsFunc(a.lanes, func(l lane) bool { return l.check != nil || l.trace != nil })
	switch {
	case len(a.waiters) > 0 || a.account.HasErrors():
	case isChecking:
		v.pause.Reset(pauseLength)
	default:
		v.isPaused, v.surveys = true, 0
		for _, l := range v.lanes {
			l.lostSlot = false
		}
	}
}

// restsOnResults reports whether the next report may depend on a result that is kept.
func (a *sessionActor) restsOnResults(kind account.Kind) bool {
	for _, l := range a.checkerLanes() {
		for _, r := range l.ledger.Results() {
			if len(r.New) > 0 || a.account.HasErrors() || kind == account.Flush && l.hasWrites {
				return true
			}
		}
	}
	return false
}

func (a *sessionActor) onCheckerNotice(m checkerNotice) {
	switch news := m.news.(type) {
	case job.Started:
		a.onCheckerStarted(m.run, news)
	case job.Measured:
		a.onMeasured(m.run, news)
	case job.Judged:
		a.onJudged(m.run, news)
	case *job.Failure:
		a.failRun(m.run, news.Cause, news.Err)
	case job.Gone:
		a.onCheckerGone(m.run)
	}
}
