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
		// An optional checker is also shown the writes that are in no project of its own.
		if c.IsAwaited && c.HasHadWrites && (!c.Optional || c.HasFound) {
			lowerStatus(r, messages.Checked) // even if all has been undone
		}
		if c.IsAwaited && !c.Ledger.HasAllResults() {
			addUnfinished(r, c)
		}
	}
	awaited := s.awaited()
	if len(awaited) > 0 {
		s.addFiles(r, awaited)
		s.addHidden(r, resultsOf(awaited))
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

// written lists the files that a report is about.
func (s State) written() []string {
	if s.Kind == account.Review && s.Case != nil {
		return s.Case.Changed
	}
	return s.Paths
}

// addFiles lists the written files with the checkers' word on each. A file of a checker's
// language that neither it nor a server has checked is a gap.
func (s State) addFiles(r *messages.Report, checkers []Checker) {
	all := resultsOf(checkers)
	var leftOut []string
	var leftOutBy string
	for _, path := range s.written() {
		outcome, status := s.outcomeOf(path, checkers, all)
		switch outcome {
		case unlisted, inNoProject:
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
		const cure = "make the project's settings or its modules take the files in, add a server for them, or check them yourself"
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
	// inNoProject has no server, and only optional checkers that have no project with it.
	inNoProject
)

func (s State) outcomeOf(path string, checkers []Checker, all results) (outcome, messages.FileStatus) {
	status := func(checker string, status messages.CheckStatus) messages.FileStatus {
		return messages.FileStatus{Path: path, Server: checker, Status: status}
	}
	judging, seeing := all.judging(path), all.seeing(path)
	if judging != nil {
		return listed, status(judging.Verdict.Checker, messages.Checked)
	}
	isChanged := s.Case != nil && isAmong(s.Case.Changed, path)
	isAsked := s.Case != nil && slices.Contains(s.Case.Asked, path)
	exists := isAsked || s.Case != nil && s.Case.Present.Lists(path)
	// takers check its writes, for want of a server.
	takers := slices.DeleteFunc(slices.Clone(checkers), func(c Checker) bool { return !s.Catalog.LeavesTo(c.Checker, path) })
	unfinished := slices.IndexFunc(takers, func(c Checker) bool { return !c.Ledger.HasAllResults() })
	about := all.find(func(r *verdict.Result) bool { return r.IsAbout(path) })
	isRequired := isAsked || slices.ContainsFunc(takers, func(c Checker) bool { return !c.Optional })
	switch {
	case len(takers) == 0:
		if exists && slices.ContainsFunc(checkers, func(c Checker) bool { return c.Handles(path) }) {
			return unlisted, messages.FileStatus{}
		}
	case unfinished >= 0:
		return listed, status(takers[unfinished].Name, messages.Pending)
	case !isChanged && !isAsked:
		return undone, status(takers[0].Name, messages.Checked)
	case !exists:
	case about == nil && !isRequired:
		return inNoProject, messages.FileStatus{}
	case about == nil:
		return notJudged, status(takers[0].Name, messages.Unavailable)
	case all.leaveOut(path) && about.Answered():
		return notJudged, status(about.Verdict.Checker, messages.Unavailable)
	default:
		seeing = about
	}
	if seeing != nil {
		return listed, status(seeing.Verdict.Checker, seeing.Verdict.Status)
	}
	return unlisted, messages.FileStatus{}
}

func isAmong(sorted []string, path string) bool {
	_, found := slices.BinarySearch(sorted, path)
	return found
}

// inNoProject lists the files of a review that nothing has looked at, though a checker knows their language.
func (s State) inNoProject() (files []string) {
	checkers := s.awaited()
	if s.Kind != account.Review || !slices.ContainsFunc(checkers, func(c Checker) bool { return c.Optional }) {
		return nil
	}
	all := resultsOf(checkers)
	for _, path := range s.written() {
		if outcome, _ := s.outcomeOf(path, checkers, all); outcome == inNoProject && s.Catalog.ServersFor(path) == nil {
			files = append(files, path)
		}
	}
	return files
}

// addHidden gives a gap to what old errors hide from a checker that has no server beside it.
func (s State) addHidden(r *messages.Report, all results) {
	for _, result := range all {
		isLeftToIt := func(path string) bool { return s.Catalog.LeavesTo(result.Checker(), path) && result.Sees(path) }
		if result.OldErrorsHide() && (result.Checker().AtWrites || slices.ContainsFunc(s.written(), isLeftToIt)) {
			name := result.Verdict.Checker
			text := name + ": errors that were there before hide some files from it"
			addCheckerGap(r, name, newGap(messages.GapNotJudged, text, "fix those errors first"))
		}
	}
}
