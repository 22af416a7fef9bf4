package account

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// An entry is one problem of a report, which several servers may have found.
type entry struct {
	messages.Diagnostic
	parts  []*problem
	server int
	// claimed is set if it is for another call, and written if its file was written.
	claimed, written bool
}

func (e entry) isError() bool { return e.Severity == messages.SeverityError }

func (e entry) told() bool {
	return slices.ContainsFunc(e.parts, func(p *problem) bool { return p.told })
}

func (e entry) unsure() bool {
	return !slices.ContainsFunc(e.parts, func(p *problem) bool { return !p.unsure })
}

func (e entry) tell() {
	for _, p := range e.parts {
		p.told = true
	}
}

// markReviewed is for an entry that a review has listed. One that may be somebody else's is theirs from now on.
func (e entry) markReviewed() {
	for _, p := range e.parts {
		p.reviews++
		if p.MayBeOthers {
			p.own, p.overruled = false, true
		}
	}
}

// leastReviewedFirst has the errors take turns, in reviews that are cut.
func leastReviewedFirst(entries []entry) {
	weight := func(e entry) int {
		if e.isError() && !e.unsure() {
			return e.parts[0].reviews
		}
		return math.MaxInt
	}
	slices.SortStableFunc(entries, func(x, y entry) int { return cmp.Compare(weight(x), weight(y)) })
}

// merge makes one entry of what several servers say of the very same stretch of
// text, and puts the list in the order of a report.
func merge(entries []entry) (merged []entry) {
	type place struct {
		path     string
		span     messages.Range
		severity messages.Severity
	}
	first := map[place]int{}
	for _, e := range entries {
		at := place{e.Path, e.Range, e.Severity}
		if i, ok := first[at]; ok && merged[i].server != e.server {
			m := &merged[i]
			m.Source, m.Code, m.Message = both(m.Source, ", ", e.Source), both(m.Code, ", ", e.Code), both(m.Message, "\n", e.Message)
			m.parts, m.server = append(m.parts, e.parts...), e.server
		} else {
			first[at], merged = len(merged), append(merged, e)
		}
	}
	return inOrder(merged)
}

func inOrder(entries []entry) []entry {
	// A problem that may be old must not push out one that is surely new, nor a server's
	// error one of a checker's.
	weight := func(e entry) int {
		switch {
		case e.isError() && !e.unsure() && e.Confirmed:
			return 0
		case e.isError() && !e.unsure():
			return 1
		case e.isError():
			return 2
		}
		return 3
	}
	slices.SortStableFunc(entries, func(x, y entry) int {
		return cmp.Or(weight(x)-weight(y), render.CompareDiagnostics(x.Diagnostic, y.Diagnostic))
	})
	return entries
}

func both(a, separator, b string) string {
	if a == "" || b == "" || strings.EqualFold(a, b) {
		return cmp.Or(a, b)
	}
	return a + separator + b
}

// Merge makes one list of the problems that several servers have found in a file.
func Merge(lists ...[]messages.Diagnostic) (merged []messages.Diagnostic) {
	var entries []entry
	for server, list := range lists {
		for _, d := range list {
			entries = append(entries, entry{Diagnostic: d, server: server})
		}
	}
	for _, e := range merge(entries) {
		merged = append(merged, e.Diagnostic)
	}
	return merged
}
