package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/lspfleet/lspfleet/messages"
)

// A place is a line of a file. Errors are matched by it, since a server and a
// checker differ in their columns and their words.
type place struct {
	path string
	line int
}

// A problem is an error.
type problem struct {
	place
	message string
	// related are the other places that a checker names with it, such as the
	// earlier declaration, or the line that includes the header.
	related []place
}

func (p problem) String() string {
	return fmt.Sprintf("%s:%d: %.300s", p.path, p.line, strings.ReplaceAll(p.message, "\n", " "))
}

// A verdict is the outcome of one run of a checker.
type verdict struct {
	problems []problem
	// judged are the files that it checked to their end. Of any other, its silence
	// means nothing.
	judged map[string]bool
}

// newProblems picks the errors that an edit has caused.
//
// An error is old if its message stood on the same line before. In the edited file,
// a diff says which line is the same. If an error there has gone, and its message
// now stands on another line, it may as well be called moved as new. It is then
// left open: either answer is taken.
func newProblems(before, after []problem, e edit) comparison {
	type key struct {
		place
		message string
	}
	moveTo, old := lineMoves(e.later, e.earlier), map[key]int{}
	for _, p := range before {
		if p.path == e.path {
			p.line = moveTo[p.line]
		}
		old[key{p.place, p.message}]++
	}
	var unmatched []problem
	for _, p := range after {
		if k := (key{p.place, p.message}); old[k] > 0 {
			old[k]--
		} else {
			unmatched = append(unmatched, p)
		}
	}
	gone := map[string]int{}
	for k, n := range old {
		if k.path == e.path {
			gone[k.message] += n
		}
	}
	c := comparison{allowed: map[place]bool{}}
	for _, p := range unmatched {
		if p.path == e.path && gone[p.message] > 0 {
			c.open = append(c.open, p)
		} else {
			c.expected = append(c.expected, p)
		}
		for _, where := range append([]place{p.place}, p.related...) {
			c.allowed[where] = true
		}
	}
	c.expected, c.open = byLine(c.expected), byLine(c.open)
	return c
}

// lineMoves maps each line that two texts share from its number in one to its
// number in the other.
func lineMoves(from, to []byte) map[int]int {
	a, b := strings.Split(string(from), "\n"), strings.Split(string(to), "\n")
	moves, i, j := map[int]int{}, 0, 0
	for _, d := range append(lcs.DiffLines(a, b), lcs.Diff{Start: len(a)}) {
		for ; i < d.Start; i, j = i+1, j+1 {
			moves[i+1] = j + 1
		}
		i, j = d.End, d.ReplEnd
	}
	return moves
}

// A comparison sets the errors of a report beside a checker's. Each list has one
// entry for a line.
type comparison struct {
	// expected are the errors that the checker finds new, and missed those of them
	// that the complete answer lacks.
	expected, missed []problem
	// invented are the false errors: reported, and not new to the checker.
	invented []problem
	// beyond were reported in files that the checker did not judge.
	beyond []problem
	// open may have merely moved.
	open []problem
	// allowed are the places where an error may be reported.
	allowed map[place]bool
}

// compare holds the complete answer to every new error, and both reports to no other.
func (c *comparison) compare(judged map[string]bool, first, complete messages.Report) {
	reported := map[place]bool{}
	for _, p := range errorsOf(complete) {
		reported[p.place] = true
	}
	for _, p := range c.expected {
		if !reported[p.place] {
			c.missed = append(c.missed, p)
		}
	}
	for _, p := range byLine(slices.Concat(errorsOf(complete), errorsOf(first))) {
		switch {
		case c.allowed[p.place]:
		case judged[p.path]:
			c.invented = append(c.invented, p)
		default:
			c.beyond = append(c.beyond, p)
		}
	}
}

func errorsOf(report messages.Report) (list []problem) {
	for _, d := range report.Diagnostics {
		if d.Severity == messages.SeverityError {
			list = append(list, problem{place: place{d.Path, d.Line}, message: d.Message})
		}
	}
	return list
}

// byLine sorts problems, and keeps the first of each line.
func byLine(list []problem) []problem {
	order := func(a, b problem) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.line, b.line)) }
	return slices.CompactFunc(slices.SortedStableFunc(slices.Values(list), order), func(a, b problem) bool { return a.place == b.place })
}

// gap says why a report does not claim to have every error, or is "" if it does.
func gap(r messages.Report) string {
	switch {
	case r.Status == messages.Pending || r.Status == messages.Unavailable:
		return string(r.Status)
	case r.Stale:
		return "stale"
	case r.Truncated || r.Dependents != nil && r.Dependents.Truncated:
		return "truncated"
	case r.Dependents != nil && r.Dependents.Remaining > 0:
		return "remaining"
	case len(r.Unresolved) > 0:
		return "unresolved"
	}
	return ""
}
