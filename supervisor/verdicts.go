package supervisor

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/internal/verdict/share"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
)

// This file decides when the checkers run, and which of their results still hold.
//
// A verdict takes three steps. A survey, for all checkers, finds what the session has
// changed (survey.go). Each checker then plans its jobs, and runs those that have no result
// in a slot of the fleet's (checker_run.go). A report takes what has come of them (package
// reports). Any change on disk drops the survey, and the results of the jobs that see it.

// verdicts is what a supervisor keeps for all of its checkers.
type verdicts struct {
	checkers []*checkerState
	// current is the last survey, until something changes.
	current     *survey
	isSurveying bool
	// surveys counts those since the last call. Where files keep changing, they come to an end.
	surveys int
	// isRescanned holds for the one message whose caller has just rescanned the workspace.
	isRescanned bool

	// ignoredChanges are the ignored files that the session's commands have changed. While
	// hasRunCommand is set, any such change is taken for theirs.
	ignoredChanges []verdict.IgnoredChange
	hasRunCommand  bool
	// asked are the files of the diagnostics queries that are waiting.
	asked []string

	// pause rings when the session has made no call for a while. isPaused then holds until
	// the next call or change.
	pause    *alarm
	isPaused bool
}

// A checkerState is what a supervisor keeps for one checker. It outlives the checker's runs.
type checkerState struct {
	config *verdict.Checker
	// index is its place among the session's programs, after the servers.
	index  int
	ledger verdict.Ledger
	views  *view.Store
	shared *share.Member
	run    *checkerRun

	writes writeState
	// isPromised says that a report has promised its verdict, and did not wait for it.
	isPromised bool
	// hasFound says that it has found a problem of the session's, at some time.
	hasFound bool
	// hasLostSlot says that it was refused a spare slot, or had to give one up, in this pause.
	hasLostSlot bool
}

// A writeState is for a checker that checks writes in place of a server.
type writeState int

const (
	noWrites writeState = iota
	// writesPending says that no report has had its word on the last write.
	writesPending
	writesReported
)

// An urgency says how soon a verdict is wanted.
type urgency int

const (
	notWanted urgency = iota
	// wantedAhead runs at low priority, in a slot that any call may take.
	wantedAhead
	wantedNow
)

const (
	// pauseLength is the time with no call after which the checkers run ahead.
	pauseLength = time.Second
	// maxSurveys is how often a verdict starts again for one call.
	maxSurveys = 8
	// maxIgnoredChanges bounds those of one session.
	maxIgnoredChanges = 4096
)

// openVerdicts leaves them nil if the session has no checker.
func (a *sessionActor) openVerdicts() *verdicts {
	c := a.spec.Catalog
	if a.verdicts != nil || len(c.Checkers) == 0 {
		return a.verdicts
	}
	a.verdicts = new(verdicts)
	for i, checker := range c.Checkers {
		a.verdicts.checkers = append(a.verdicts.checkers, &checkerState{config: checker, index: len(c.Servers) + i})
	}
	return a.verdicts
}

func (a *sessionActor) checkers() []*checkerState {
	if a.verdicts == nil {
		return nil
	}
	return a.verdicts.checkers
}

// advanceCheckers takes the next step for each checker, and reports whether any is running.
func (a *sessionActor) advanceCheckers() bool {
	if a.verdicts == nil {
		return false
	}
	isRunning := false
	for _, checker := range a.verdicts.checkers {
		a.advanceChecker(checker)
		isRunning = isRunning || checker.run != nil
	}
	a.verdicts.isRescanned = false
	return isRunning
}

func (a *sessionActor) advanceChecker(checker *checkerState) {
	if checker.ledger.HasAllResults() {
		checker.isPromised = false
	}
	wanted := a.urgencyOf(checker)
	if checker.run != nil {
		if wanted == wantedNow {
			a.hurry(checker.run)
		}
		return
	}
	if wanted == notWanted || checker.ledger.HasAllResults() {
		return
	}
	v := a.verdicts
	if v.current != nil {
		a.startRun(checker)
	} else if !v.isSurveying && v.surveys < maxSurveys {
		a.startSurvey()
	}
}

func (a *sessionActor) urgencyOf(checker *checkerState) urgency {
	isAwaited := slices.ContainsFunc(a.waiters, func(w *waiter) bool { return slices.Contains(w.checkers, checker) })
	switch {
	case a.isClosing:
		return notWanted
	case isAwaited || checker.isPromised:
		return wantedNow
	case a.verdicts.isPaused && !checker.hasLostSlot:
		return wantedAhead
	}
	return notWanted
}

// hasGivenUp reports whether files keep changing, so that a checker will not be run again.
func (v *verdicts) hasGivenUp(checker *checkerState) bool {
	hasNoSurvey := v.surveys >= maxSurveys && !v.isSurveying && v.current == nil
	return hasNoSurvey && checker.run == nil && !checker.ledger.HasAllResults()
}

// awaitCheckers has a call wait for the verdicts that its report needs.
func (a *sessionActor) awaitCheckers(w *waiter) {
	v := a.openVerdicts()
	if v == nil {
		return
	}
	v.surveys = 0
	v.isRescanned = w.hasRescanned
	for _, checker := range v.checkers {
		isWritten := slices.ContainsFunc(w.Paths, func(path string) bool { return a.takesWrite(checker, path) })
		isConcerned := isWritten || w.Kind == account.Review
		if isConcerned {
			a.retry(checker)
		}
		isFlushed := w.Kind == account.Flush && !w.isQuery && checker.writes == writesPending
		if isConcerned || isFlushed {
			w.checkers = append(w.checkers, checker)
		}
	}
}

// retry has the jobs with no final result run again. A plan that is under way took those for judged, so it
// has neither asked the approver about them, nor set aside those with nothing to run.
func (a *sessionActor) retry(checker *checkerState) {
	hasDropped := checker.ledger.Retry()
	if hasDropped && checker.run != nil && checker.run.phase == preparing {
		a.overtake(checker.run)
	}
}

// takesWrite reports whether a write is one for a checker, as far as is known with no plan.
func (a *sessionActor) takesWrite(c *checkerState, path string) bool {
	if c.config.AtWrites {
		return c.config.Reads(path) || c.ledger.Sees(path)
	}
	return a.spec.Catalog.LeavesTo(c.config, path)
}

func (a *sessionActor) noteWrites(c *checkerState, writes []account.Write) {
	if slices.ContainsFunc(writes, func(w account.Write) bool { return a.takesWrite(c, w.Path) }) {
		c.writes = writesPending
	}
}

// checksWrites reports whether a write's report may have promised its word.
func (c *checkerState) checksWrites() bool { return c.config.AtWrites || c.writes == writesPending }

// markReported follows a report that waited for the checker.
func (c *checkerState) markReported(kind account.Kind) {
	c.ledger.Reported()
	if c.writes == writesPending && c.ledger.HasAllResults() {
		c.writes = writesReported
	}
	if kind == account.Review {
		c.ledger.Reviewed()
	}
}

// askAbout has the projects of a query's file judged, though nothing may have changed.
func (a *sessionActor) askAbout(path string) {
	v := a.verdicts
	v.asked = append(v.asked, path)
	v.current = nil
	a.changes++ // a survey that is under way lacks the file
	for _, checker := range v.checkers {
		checker.ledger.Ask(path)
		if checker.run != nil && checker.run.phase == preparing {
			a.overtake(checker.run)
		}
	}
}

// stopAskingAbout undoes one [sessionActor.askAbout]. Another query may be about the same file.
func (a *sessionActor) stopAskingAbout(path string) {
	v := a.verdicts
	i := slices.Index(v.asked, path)
	v.asked = slices.Delete(v.asked, i, i+1)
}

// outdateVerdicts takes note of a change on disk.
func (a *sessionActor) outdateVerdicts(c change, path string, isOwn bool) {
	v := a.verdicts
	if v == nil {
		return
	}
	v.noteIgnoredChange(c, path)
	v.current = nil
	v.isPaused = false
	// What a rescan finds during a turn may be a command's work that is still to be reported.
	isByOthers := !isOwn && (c.text.IsKnown() || !v.hasRunCommand)
	for _, checker := range v.checkers {
		checker.ledger.Changed(path, isByOthers)
		if checker.run != nil && checker.run.isOvertakenBy(path) {
			a.overtake(checker.run)
		}
	}
}

// noteIgnoredChange keeps a change to ignored code, of which no earlier text is known. A file that is
// only added, as by a first install, takes the place of nothing.
func (v *verdicts) noteIgnoredChange(c change, path string) {
	if !v.hasRunCommand || !c.Ignored || c.Type == lsp.Created || len(v.ignoredChanges) >= maxIgnoredChanges {
		return
	}
	if slices.ContainsFunc(v.checkers, func(checker *checkerState) bool { return checker.config.Handles(path) }) {
		v.ignoredChanges = append(v.ignoredChanges, verdict.IgnoredChange{Path: path, Installed: c.Installed})
	}
}

// forgetVerdicts takes note that anything may have changed.
func (a *sessionActor) forgetVerdicts() {
	if a.verdicts == nil {
		return
	}
	a.verdicts.current = nil
	for _, checker := range a.verdicts.checkers {
		checker.ledger.Forget()
		a.overtake(checker.run)
	}
}

// onCommands takes the news that the session's commands begin, or are over for this turn.
func (a *sessionActor) onCommands(m commands) {
	v := a.openVerdicts()
	if v != nil {
		v.hasRunCommand = m.begin
	}
}

// startPause is called at the end of each of the host's calls for a report.
func (a *sessionActor) startPause() {
	v := a.verdicts
	if v == nil || a.isClosing || a.spec.SinceCommit {
		return
	}
	v.isPaused = false
	if v.pause == nil {
		v.pause = a.after(pauseLength, paused{})
	} else {
		v.pause.Reset(pauseLength)
	}
}

// onPaused lets the checkers run ahead, unless the agent has errors to fix first. They do not wait for
// a server that is still at work, whose pass can take as long as their own.
func (a *sessionActor) onPaused() {
	v := a.verdicts
	if len(a.waiters) > 0 {
		return
	}
	if a.account.HasErrors() {
		// The last write may yet turn out to have fixed them.
		if slices.ContainsFunc(a.servers, func(server serverState) bool { return server.check != nil || server.trace != nil }) {
			v.pause.Reset(pauseLength)
		}
		return
	}
	v.isPaused = true
	v.surveys = 0
	for _, checker := range v.checkers {
		checker.hasLostSlot = false
	}
}

// restsOnResults reports whether the next report may depend on a result that is kept.
func (a *sessionActor) restsOnResults(kind account.Kind) bool {
	for _, checker := range a.checkers() {
		isFlushed := kind == account.Flush && checker.writes == writesPending
		for _, r := range checker.ledger.Results() {
			if len(r.New) > 0 || isFlushed || a.account.HasErrors() {
				return true
			}
		}
	}
	return false
}
