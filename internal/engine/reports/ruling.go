package reports

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file says what the checkers' results mean for the servers: which of their errors count,
// and which of them a review need not wait for.

// results are those that hold for the workspace as it is.
type results []*verdict.Result

func resultsOf(checkers []Checker) results {
	var all results
	for _, c := range checkers {
		all = append(all, c.Ledger.Results()...)
	}
	return all
}

// find returns the first result that passes a test, or nil.
func (all results) find(passes func(*verdict.Result) bool) *verdict.Result {
	i := slices.IndexFunc(all, passes)
	if i < 0 {
		return nil
	}
	return all[i]
}

// judging returns a result that has judged a file, or nil.
func (all results) judging(path string) *verdict.Result {
	return all.find(func(r *verdict.Result) bool { return r.Coverage(path) == verdict.Judged })
}

// seeing returns a result that a change to a file could change, or nil.
func (all results) seeing(path string) *verdict.Result {
	return all.find(func(r *verdict.Result) bool { return r.Sees(path) })
}

// leaveOut reports whether a file is one that no checker has judged, nor is sure to
// judge once the session has fixed its errors.
func (all results) leaveOut(path string) bool {
	return !slices.ContainsFunc(all, func(r *verdict.Result) bool { return r.Coverage(path) != verdict.LeftOut })
}

// reject reports whether a server's error does not count, unless a checker has it too.
func (all results) reject(d messages.Diagnostic) bool {
	// Where errors kept it from the rest of a file, it has still said whose those are.
	hasJudgedLine := func(r *verdict.Result) bool { return r.HasErrorOn(d.Path, d.Line) }
	if all.judging(d.Path) != nil || slices.ContainsFunc(all, hasJudgedLine) {
		return true
	}
	isAbout := func(r *verdict.Result) bool { return r.IsAbout(d.Path) }
	trusts := func(r *verdict.Result) bool { return isAbout(r) && r.Trusts(d) }
	return slices.ContainsFunc(all, isAbout) && !slices.ContainsFunc(all, trusts)
}

// problems lists the new ones, each once. A file that two projects share has its errors in both.
func (all results) problems() []account.Confirmed {
	var problems []account.Confirmed
	isListed := map[messages.Diagnostic]bool{}
	for _, r := range all {
		for _, f := range r.New {
			if !isListed[f.Diagnostic] {
				isListed[f.Diagnostic] = true
				problems = append(problems, account.Confirmed{Diagnostic: f.Diagnostic, WasHidden: f.WasHidden})
			}
		}
	}
	return problems
}

// Ruling is what the account is to make of the checkers' results.
func (s State) Ruling() account.Ruling {
	mayHaveMore := func(c Checker) bool { return c.HasFound && !c.Ledger.HasAllResults() }
	ruling := account.Ruling{Whole: !slices.ContainsFunc(s.Checkers, mayHaveMore)}
	all := resultsOf(s.Checkers)
	if len(all) == 0 {
		return ruling
	}
	ruling.Problems = all.problems()
	ruling.Rejects = all.reject
	ruling.RuleOn = func(d messages.Diagnostic) (reported.Ruled, bool) { return s.ruleOn(all, d) }
	if s.Kind != account.Review {
		return ruling
	}

	// Only a server can say whether a problem is new, where old errors hid it from the checker.
	wasHidden := map[string]bool{}
	for _, p := range ruling.Problems {
		if p.WasHidden {
			wasHidden[p.Path] = true
		}
	}
	ruling.IsFinalFor = func(path string) bool { return !wasHidden[path] && all.judging(path) != nil }
	if !slices.ContainsFunc(all, (*verdict.Result).NeedsServer) {
		ruling.Spares = func(path string) bool { return !all.leaveOut(path) }
	}
	for _, server := range s.Catalog.Servers {
		need := s.NeedOf(server)
		if need == NotNeeded || need == Helpful {
			ruling.ReplacedServers = append(ruling.ReplacedServers, server.Index)
		}
	}
	return ruling
}

// ruleOn finds whether the checkers have confirmed or contradicted a server's error.
func (s State) ruleOn(all results, d messages.Diagnostic) (ruled reported.Ruled, isRuled bool) {
	judging := all.judging(d.Path)
	if judging == nil {
		return ruled, false
	}
	ruled = reported.Ruled{Project: judging.Verdict.Checker + " " + judging.Verdict.Project, Owns: judging.Owns}
	ruled.IsShared = slices.ContainsFunc(all, func(r *verdict.Result) bool { return r.HasErrorOn(d.Path, d.Line) })
	mayStillShare := func(c Checker) bool { return c.Handles(d.Path) && !c.Ledger.HasAllResults() }
	mayHaveMissed := func(r *verdict.Result) bool { return r.MayHaveMissed(d.Path) }
	isContradicted := !slices.ContainsFunc(s.Checkers, mayStillShare) && !slices.ContainsFunc(all, mayHaveMissed)
	return ruled, ruled.IsShared || isContradicted
}

// A Need says whether a review needs a server's word.
type Need int

// The needs.
const (
	Needed Need = iota
	NotNeeded
	// Helpful is for files that the checker leaves out, and that may use what has changed.
	// The server's errors there count, but the verdict is complete without them.
	Helpful
	// NotYetKnown waits for a checker.
	NotYetKnown
)

// NeedOf finds whether the checkers have done all of a server's work.
func (s State) NeedOf(server *catalog.Server) Need {
	var all results
	for _, c := range s.Checkers {
		switch {
		case !server.IsJudgedBy(c.Checker):
			continue
		case c.HasGivenUp:
			return Needed
		case !c.Ledger.HasAllResults():
			return NotYetKnown
		}
		all = append(all, c.Ledger.Results()...)
	}
	if len(all) == 0 || slices.ContainsFunc(all, (*verdict.Result).NeedsServer) {
		return Needed
	}
	for _, path := range s.Case.Changed {
		role := s.Role(s.Catalog, server, path)
		isLeftOut := role == account.Source && s.Case.Present.Lists(path) && all.leaveOut(path)
		isUnseen := role >= account.Project && all.seeing(path) == nil
		if isLeftOut || isUnseen {
			return Needed
		}
	}
	if slices.ContainsFunc(all, (*verdict.Result).LeavesOutUsers) {
		return Helpful
	}
	return NotNeeded
}
