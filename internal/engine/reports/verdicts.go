package reports

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file adds to a report how far the checkers have come, and what nobody has judged.

func (s State) awaited() []Checker {
	return slices.DeleteFunc(slices.Clone(s.Checkers), func(c Checker) bool { return !c.IsAwaited })
}

func (s State) addVerdicts(r *messages.Report) {
	for _, c := range s.Checkers {
		for _, result := range c.Ledger.Results() {
			if c.IsAwaited || listsProblemOf(r, result) {
				addResult(r, result)
			}
		}
		if c.IsAwaited && c.HasHadWrites {
			lowerStatus(r, messages.Checked) // even if all has been undone
		}
		if c.IsAwaited && !c.Ledger.HasAllResults() {
			addUnfinished(r, c)
		}
	}
	awaited := s.awaited()
	if len(awaited) > 0 {
		s.addFiles(r, awaited)
		addHidden(r, resultsOf(awaited))
	}
}

// lowerStatus makes a report's status no more certain than another.
func lowerStatus(r *messages.Report, status messages.CheckStatus) {
	r.Status = account.LeastCertain(r.Status, status)
}

func listsProblemOf(r *messages.Report, result *verdict.Result) bool {
	isItsOwn := func(d messages.Diagnostic) bool { return d.Confirmed && result.Sees(d.Path) }
	return len(result.New) > 0 && slices.ContainsFunc(r.Diagnostics, isItsOwn)
}

func addResult(r *messages.Report, result *verdict.Result) {
	r.Verdicts = append(r.Verdicts, result.Verdict)
	r.Gaps = append(r.Gaps, result.Gaps...)
	// Where the operator keeps the checker from running and a server checks instead,
	// nothing has failed, though the gap remains.
	isFault := func(gap messages.Gap) bool { return gap.Code != messages.GapWorkspaceCode }
	if result.Checker().AtWrites || slices.ContainsFunc(result.Gaps, isFault) {
		lowerStatus(r, result.Verdict.Status)
	} else {
		lowerStatus(r, messages.Checked)
	}
}

func addUnfinished(r *messages.Report, c Checker) {
	gap := PendingGap(c.Name + " has not finished")
	if c.HasGivenUp {
		gap = newGap(messages.GapStale, c.Name+": files kept changing", "stop what writes them, or have Git ignore them")
		r.Stale = true
	}
	addCheckerGap(r, c.Name, gap)
	lowerStatus(r, messages.Pending)
	for _, open := range c.Ledger.Open() {
		r.Verdicts = append(r.Verdicts, messages.Verdict{Checker: c.Name, Project: open.Project, Status: messages.Pending})
	}
}

func addCheckerGap(r *messages.Report, checker string, gap messages.Gap) {
	gap.Checker = checker
	r.Gaps = append(r.Gaps, gap)
}

// addFiles lists the written files with the checkers' word on each. A file of a checker's
// language that neither it nor a server has checked is a gap.
func (s State) addFiles(r *messages.Report, checkers []Checker) {
	paths := s.Paths
	if s.Kind == account.Review && s.Case != nil {
		paths = s.Case.Changed
	}
	all := resultsOf(checkers)
	var leftOut []string
	var leftOutBy string
	for _, path := range paths {
		outcome, status := s.outcomeOf(path, checkers, all)
		switch outcome {
		case unlisted:
			continue
		case undone:
			lowerStatus(r, messages.Checked)
		case notJudged:
			lowerStatus(r, messages.Unavailable)
			leftOut = append(leftOut, path)
			leftOutBy = status.Server
		}
		r.Files = append(r.Files, status)
	}
	if leftOut != nil {
		const cure = "make the project's settings or its modules take the files in, or check them yourself"
		addCheckerGap(r, leftOutBy, newGap(messages.GapNotJudged, "the project's checker leaves out "+someNames(leftOut), cure))
	}
}

// An outcome is what the checkers have made of a written file.
type outcome int

const (
	// unlisted is nothing to them, or has a server that says how far it has come.
	unlisted outcome = iota
	// listed has the status of a run, which the report has counted.
	listed
	// undone is as it was in the baseline, and needs no run.
	undone
	// notJudged was left out, and has no server.
	notJudged
)

func (s State) outcomeOf(path string, checkers []Checker, all results) (outcome, messages.FileStatus) {
	status := func(checker string, status messages.CheckStatus) messages.FileStatus {
		return messages.FileStatus{Path: path, Server: checker, Status: status}
	}
	judging, seeing := all.judging(path), all.seeing(path)
	if judging != nil {
		return listed, status(judging.Verdict.Checker, messages.Checked)
	}
	i := slices.IndexFunc(checkers, func(c Checker) bool { return c.Handles(path) })
	if i >= 0 {
		c := checkers[i]
		isChanged := s.Case != nil && slices.Contains(s.Case.Changed, path)
		exists := s.Case != nil && s.Case.Present.Lists(path)
		hasFailed := seeing != nil && !seeing.Answered()
		switch {
		case c.AtWrites && !c.Ledger.HasAllResults():
			return listed, status(c.Name, messages.Pending)
		case c.AtWrites && !isChanged:
			return undone, status(c.Name, messages.Checked)
		case exists && !c.AtWrites:
			return unlisted, messages.FileStatus{}
		case exists && all.leaveOut(path) && !hasFailed:
			return notJudged, status(c.Name, messages.Unavailable)
		}
	}
	if seeing != nil {
		return listed, status(seeing.Verdict.Checker, seeing.Verdict.Status)
	}
	return unlisted, messages.FileStatus{}
}

// addHidden gives a gap to what old errors hide from a checker that has no server beside it.
func addHidden(r *messages.Report, all results) {
	for _, result := range all {
		if result.OldErrorsHide() && result.Checker().AtWrites {
			name := result.Verdict.Checker
			text := name + ": errors that were there before hide some files from it"
			addCheckerGap(r, name, newGap(messages.GapNotJudged, text, "fix those errors first"))
		}
	}
}
