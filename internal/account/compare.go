package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/text/delta"
)

// This file compares a file's answer with its last one, to find which problems are the same.

// A comparison pairs the problems that a file has now with those that it had.
type comparison struct {
	earlierText, text string
	earlier, now      []reported.Problem
	// partners has, for each problem of now, its index in earlier, or [delta.Unpaired].
	partners []int
}

// compareWithLastCheck takes the baseline for the last check of a file that has had none.
func compareWithLastCheck(f *file) comparison {
	c := comparison{
		earlierText: f.findings.Text(), earlier: f.findings.Problems,
		text: f.answer.content(), now: reported.AsOld(f.answer.Diagnostics),
	}
	if !f.isJudged && len(c.earlier) == 0 && f.baseline != nil {
		c.earlierText = f.baseline.text
		c.earlier = reported.AsOld(f.baseline.problems)
	}
	c.partners = delta.Pair(c.earlierText, reported.Diagnostics(c.earlier), c.text, f.answer.Diagnostics)
	return c
}

// continueProblems lets the session's problems go on as they were. It returns those whose blame
// is still to be found: lasting were there last time, and fresh were not.
func (c comparison) continueProblems() (lasting, fresh []*reported.Problem) {
	for i, partner := range c.partners {
		p := &c.now[i]
		switch {
		case partner == delta.Unpaired:
			fresh = append(fresh, p)
		case c.earlier[partner].Counts() || c.earlier[partner].Excuse == reported.Overruled:
			p.Continue(c.earlier[partner])
		default:
			lasting = append(lasting, p)
		}
	}
	return lasting, fresh
}

// vanished counts the earlier problems that are gone, and returns those that may only be out
// of sight. Analyzers say nothing of code that does not compile, and a syntax error silences
// the type checker. errorsOnly says that lesser problems were not looked for.
func (c comparison) vanished(errorsOnly bool) (outOfSight []reported.Problem, resolved int) {
	isPaired, isLineBroken := map[int]bool{}, map[int]bool{}
	hasNewError := false
	for i, partner := range c.partners {
		isPaired[partner] = true
		isLineBroken[c.now[i].Line] = true
		hasNewError = hasNewError || partner == delta.Unpaired && c.now[i].IsVisibleError()
	}
	hasError := slices.ContainsFunc(c.now, reported.Problem.IsVisibleError)

	var follow func(line int) (int, bool) // it costs a diff, which most checks do not need
	for i, p := range c.earlier {
		if isPaired[i] {
			continue
		}
		if follow == nil {
			follow = delta.Follow(c.earlierText, c.text)
		}
		line, isUnedited := follow(p.Line)
		mayErrorBeHidden := !isLineBroken[line] && (hasNewError || p.IsHidden && hasError)
		if !isUnedited || p.IsError() && !mayErrorBeHidden {
			resolved++
			continue
		}
		p.EndLine += line - p.Line
		p.Line = line
		if p.IsError() || !errorsOnly {
			p.IsHidden = true
		}
		outOfSight = append(outOfSight, p)
	}
	return outOfSight, resolved
}
