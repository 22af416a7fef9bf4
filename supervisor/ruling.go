package supervisor

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file says what the checkers' results mean for a report: which errors count, which
// servers need not be waited for, and what is left that nobody has judged.

// results are those that hold for the workspace as it is.
type results []*verdict.Result

func resultsOf(lanes []*checkerLane) (all results) {
	for _, l := range lanes {
		all = append(all, l.ledger.Results()...)
	}
	return all
}

// judge returns a result that has judged a file, or nil.
func (all results) judge(path string) *verdict.Result {
	for _, r := range all {
		if r.Coverage(path) == verdict.Judged {
			return r
		}
	}
	return nil
}

// rejects reports whether a server's error does not count, unless a checker has it too.
func (all results) rejects(d messages.Diagnostic) bool {
	if all.judge(d.Path) != nil {
		return true
	}
	about := slices.DeleteFunc(slices.Clone(all), func(r *verdict.Result) bool { return !r.IsAbout(d.Path) })
	return len(about) > 0 && !slices.ContainsFunc(about, func(r *verdict.Result) bool { return r.Trusts(d) })
}

// leaveToServer reports whether a changed file is one that no checker has judged, nor is
// sure to judge once the session has fixed its errors.
func (all results) leaveToServer(path string) bool {
	return !slices.ContainsFunc(all, func(r *verdict.Result) bool { return r.Coverage(path) != verdict.LeftOut })
}

// A need says whether a review needs a server's word.
type need int

const (
	needed need = iota
	notNeeded
	// helpful is for files that the checker leaves out, and that may use what has changed.
	// The server's errors there count, but the verdict is complete without them.
	helpful
	// notYetKnown waits for a checker.
	notYetKnown
)

// needOf finds whether the checkers have done all of a server's work.
func (a *sessionActor) needOf(server *catalog.Server) need {
	var lanes []*checkerLane
	for _, l := range a.checkerLanes() {
		if server.IsJudgedBy(l.checker) {
			lanes = append(lanes, l)
		}
	}
	for _, l := range lanes {
		if a.verdicts.hasGivenUp(l) {
			return needed
		} else if !l.ledger.IsSettled() {
			return notYetKnown
		}
	}
	all := resultsOf(lanes)
	if len(all) == 0 || slices.ContainsFunc(all, (*verdict.Result).NeedsServer) {
		return needed
	}
	found := a.verdicts.current
	for _, path := range found.Changed {
		isSeen := slices.ContainsFunc(all, func(r *verdict.Result) bool { return r.Sees(path) })
		switch role := role(a.spec.Catalog, server, path); {
		case role == account.Source && found.Present.Lists(path) && all.leaveToServer(path):
			return needed
		case role >= account.Project && !isSeen:
			return needed
		}
	}
	if slices.ContainsFunc(all, (*verdict.Result).LeavesOutUsers) {
		return helpful
	}
	return notNeeded
}

// ruling is what a call's report is to have of the checkers.
func (a *sessionActor) ruling(w *waiter) (ruling account.Ruling) {
	lanes := a.checkerLanes()
	all := resultsOf(lanes)
	ruling.Whole = !slices.ContainsFunc(lanes, func(l *checkerLane) bool { return l.hasFound && !l.ledger.IsSettled() })
	if len(all) == 0 {
		return ruling
	}
	ruling.Rejects = all.rejects
	// A file that two projects share has its errors in both.
	seen := map[messages.Diagnostic]bool{}
	for _, r := range all {
		for _, f := range r.New {
			if !seen[f.Diagnostic] {
				ruling.Problems = append(ruling.Problems, account.Confirmed{Diagnostic: f.Diagnostic, Uncovered: f.Uncovered})
			}
			seen[f.Diagnostic] = true
		}
	}
	for _, server := range a.spec.Catalog.Servers {
		if w.kind != account.Review {
			break
		}
		if n := a.needOf(server); n == notNeeded || n == helpful {
			ruling.Covered = append(ruling.Covered, server.Index)
		}
	}
	return ruling
}

// addVerdicts adds to a report how far the checkers that its call waits for have come.
func (a *sessionActor) addVerdicts(r *messages.Report, w *waiter) {
	for _, l := range a.checkerLanes() {
		isAwaited := slices.Contains(w.checkers, l)
		for _, result := range l.ledger.Results() {
			isListed := slices.ContainsFunc(r.Diagnostics, func(d messages.Diagnostic) bool { return d.Confirmed && result.Sees(d.Path) })
			if isAwaited || isListed && len(result.New) > 0 {
				r.Verdicts = append(r.Verdicts, result.Verdict)
				r.Gaps = append(r.Gaps, result.Gaps...)
				r.Status = account.LeastCertain(r.Status, statusOf(result))
			}
		}
		if isAwaited && l.isUsed {
			r.Status = account.LeastCertain(r.Status, messages.Checked) // even if all has been undone
		}
		if isAwaited && !l.ledger.IsSettled() {
			a.addUnfinished(r, l)
		}
	}
	if len(w.checkers) == 0 {
		return
	}
	paths := w.paths
	if found := a.verdicts.current; w.kind == account.Review && found != nil {
		paths = found.Changed
	}
	a.addJudgedFiles(r, w.checkers, paths)
}

// statusOf is a result's part in a report's status. Where the operator keeps the checker from
// running and a server checks instead, nothing has failed, though the gap remains.
func statusOf(result *verdict.Result) messages.CheckStatus {
	isFault := func(gap messages.Gap) bool { return gap.Code != messages.GapWorkspaceCode }
	if !result.Checker().AtWrites && !slices.ContainsFunc(result.Gaps, isFault) {
		return messages.Checked
	}
	return result.Verdict.Status
}

func (a *sessionActor) addUnfinished(r *messages.Report, l *checkerLane) {
	name := l.checker.Name
	gap := messages.Gap{
		Code: messages.GapPending, Checker: name,
		Text: name + " has not finished", Cure: "its answer comes with a later report",
	}
	if a.verdicts.hasGivenUp(l) {
		gap = messages.Gap{
			Code: messages.GapStale, Checker: name,
			Text: name + ": files kept changing", Cure: "stop what writes them, or have Git ignore them",
		}
		r.Stale = true
	}
	r.Gaps = append(r.Gaps, gap)
	r.Status = account.LeastCertain(r.Status, messages.Pending)
	for _, open := range l.ledger.Open() {
		r.Verdicts = append(r.Verdicts, messages.Verdict{Checker: name, Project: open.Project, Status: messages.Pending})
	}
}

// addJudgedFiles lists the files that a checker has judged. A file of a checker's language
// that neither it nor a server has checked is a gap, and so is what old errors hide.
func (a *sessionActor) addJudgedFiles(r *messages.Report, lanes []*checkerLane, paths []string) {
	all, found := resultsOf(lanes), a.verdicts.current
	var unjudged []string
	var leaver string
	for _, path := range paths {
		i := slices.IndexFunc(lanes, func(l *checkerLane) bool { return l.checker.Handles(path) })
		seer := slices.IndexFunc(all, func(result *verdict.Result) bool { return result.Sees(path) })
		isSource := i >= 0 && found != nil && found.Present.Lists(path)
		switch judge := all.judge(path); {
		case judge != nil:
			r.Files = append(r.Files, messages.FileStatus{Path: path, Server: judge.Verdict.Checker, Status: messages.Checked})
		case i >= 0 && !lanes[i].ledger.IsSettled() && lanes[i].checker.AtWrites:
			r.Files = append(r.Files, messages.FileStatus{Path: path, Server: lanes[i].checker.Name, Status: messages.Pending})
		case i >= 0 && lanes[i].checker.AtWrites && (found == nil || !slices.Contains(found.Changed, path)):
			// It is as it was in the origin.
			r.Files = append(r.Files, messages.FileStatus{Path: path, Server: lanes[i].checker.Name, Status: messages.Checked})
			r.Status = account.LeastCertain(r.Status, messages.Checked)
		case isSource && !lanes[i].checker.AtWrites:
			// Its server says how far it has come.
		case isSource && all.leaveToServer(path) && (seer < 0 || all[seer].Answered()):
			unjudged, leaver = append(unjudged, plain.Path(path)), lanes[i].checker.Name
			r.Files = append(r.Files, messages.FileStatus{Path: path, Server: lanes[i].checker.Name, Status: messages.Unavailable})
			r.Status = messages.Unavailable
		case seer >= 0:
			v := all[seer].Verdict
			r.Files = append(r.Files, messages.FileStatus{Path: path, Server: v.Checker, Status: v.Status})
		}
	}
	if unjudged != nil {
		r.Gaps = append(r.Gaps, messages.Gap{
			Code: messages.GapNotJudged, Checker: leaver,
			Text: "the project's checker leaves out " + strings.Join(account.Some(unjudged), ", "),
			Cure: "make the project's settings or its modules take the files in, or check them yourself",
		})
	}
	for _, result := range all {
		if name := result.Verdict.Checker; result.OldErrorsHide() && result.Checker().AtWrites {
			r.Gaps = append(r.Gaps, messages.Gap{
				Code: messages.GapNotJudged, Checker: name,
				Text: name + ": errors that were there before hide some files from it", Cure: "fix those errors first",
			})
		}
	}
}

// answerQuery lists all that the checkers find in a file.
func (a *sessionActor) answerQuery(w *waiter) messages.Report {
	r := messages.Report{Status: messages.Checked}
	a.addVerdicts(&r, w)
	for _, result := range resultsOf(w.checkers) {
		r.Diagnostics = append(r.Diagnostics, result.ProblemsIn(w.paths[0])...)
	}
	return r
}
