package account

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file makes one list of the problems of several servers, and puts it in order.

// An entry is one problem of a report, which several servers may have found.
type entry struct {
	messages.Diagnostic
	parts  []*reported.Problem
	server int
	// isForAnother says that another call is to report it as new.
	isForAnother    bool
	isInWrittenFile bool
	// isSoftened says that it is a warning in place of an error.
	isSoftened bool
}

func (e entry) isError() bool { return e.Severity == messages.SeverityError }

func (e entry) isSureError() bool { return e.isError() && !e.isUnsure() }

func (e entry) isReported() bool {
	return slices.ContainsFunc(e.parts, func(p *reported.Problem) bool { return p.IsReported || e.isSoftened && p.IsWarned })
}

func (e entry) isUnsure() bool {
	return !slices.ContainsFunc(e.parts, func(p *reported.Problem) bool { return p.Blame == reported.Own })
}

func (e entry) markReported() {
	for _, p := range e.parts {
		if e.isSoftened {
			p.IsWarned = true
		} else {
			p.IsReported = true
		}
	}
}

func (e entry) markReviewed() {
	for _, p := range e.parts {
		p.MarkReviewed()
	}
}

// leastReviewedFirst has the errors take turns, in reviews that are cut.
func leastReviewedFirst(entries []entry) {
	weight := func(e entry) int {
		if e.isSureError() {
			return e.parts[0].Reviews
		}
		return math.MaxInt
	}
	slices.SortStableFunc(entries, func(x, y entry) int { return cmp.Compare(weight(x), weight(y)) })
}

// merge makes one entry of what several servers say of the very same stretch of
// text, and puts the list in the order of a report.
func merge(entries []entry) []entry {
	type place struct {
		path     string
		span     messages.Range
		severity messages.Severity
	}
	var merged []entry
	indexes := map[place]int{}
	for _, e := range entries {
		at := place{e.Path, e.Range, e.Severity}
		i, isTaken := indexes[at]
		if isTaken && merged[i].server != e.server {
			merged[i].join(e)
			continue
		}
		indexes[at] = len(merged)
		merged = append(merged, e)
	}
	return inOrder(merged)
}

func (e *entry) join(other entry) {
	e.Source = both(e.Source, ", ", other.Source)
	e.Code = both(e.Code, ", ", other.Code)
	e.Message = both(e.Message, "\n", other.Message)
	e.parts = append(e.parts, other.parts...)
	e.server = other.server
}

func both(a, separator, b string) string {
	if a == "" || b == "" || strings.EqualFold(a, b) {
		return cmp.Or(a, b)
	}
	return a + separator + b
}

// inOrder keeps a problem that may be old from pushing out one that is surely new, and
// a server's error from pushing out a checker's.
func inOrder(entries []entry) []entry {
	weight := func(e entry) int {
		switch {
		case e.isSureError() && e.Confirmed:
			return 0
		case e.isSureError():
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

// Merge makes one list of the problems that several servers have found in a file.
func Merge(lists ...[]messages.Diagnostic) []messages.Diagnostic {
	var entries []entry
	for server, list := range lists {
		for _, d := range list {
			entries = append(entries, entry{Diagnostic: d, server: server})
		}
	}
	var merged []messages.Diagnostic
	for _, e := range merge(entries) {
		merged = append(merged, e.Diagnostic)
	}
	return merged
}
