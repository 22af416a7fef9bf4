package render

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file cuts a query's result to one page: first by the number of entries, and then by its size.

// Page returns at most limit entries of a list, from an offset, and records in
// r how they stand to the whole. The page is never nil.
func Page[T any](r *messages.Result, list []T, offset, limit int) []T {
	rest := list[min(offset, len(list)):]
	r.Total = len(list)
	r.Offset = offset
	r.Truncated = len(rest) > limit
	return append([]T{}, rest[:min(len(rest), limit)]...)
}

// FitResult shortens a result until its JSON is at most limit bytes, and says
// where the next page starts.
func FitResult(r *messages.Result, limit int) {
	counts := r.Files
	if len(r.Locations) == r.Total {
		r.Files = nil
	}
	setNextOffset(r)
	if isSurelyShort(r, limit) || fits(r, limit) {
		return
	}
	r.Truncated = true
	r.Files = counts
	f := fitter{func() bool {
		setNextOffset(r)
		return fits(r, limit)
	}}
	r.Note, _ = plain.Cut(r.Note, limit/16)
	r.Drifted = firstFew(r.Drifted)
	for i := range r.Servers {
		r.Servers[i].LastError, _ = plain.Cut(r.Servers[i].LastError, limit/(4*len(r.Servers)))
	}
	// The counts must not crowd out the locations that they describe.
	countsFit := func() bool { return fits(&messages.Result{Files: r.Files}, limit/4) }
	shorten(fitter{countsFit}, &r.Files)
	f.cut(&r.Hover)
	if r.Source != nil {
		r.Source = new(*r.Source)
		f.cutSource(r.Source)
	}
	if r.Tests != nil {
		r.Tests = new(*r.Tests)
		shorten(f, &r.Tests.Files)
	}
	shorten(f, &r.Locations)
	shorten(f, &r.Symbols)
	shorten(f, &r.Diagnostics)
	shorten(f, &r.Drifted)
	shorten(f, &r.Servers)
	shorten(f, &r.Unresolved)
	setNextOffset(r)
}

// isSurelyShort spares most hovers from being measured.
func isSurelyShort(r *messages.Result, limit int) bool {
	const (
		// A byte of text is at most so many of JSON.
		escapedBytes = 6
		// fieldBytes is enough for all the other fields.
		fieldBytes = 256
	)
	listed := entries(r) + len(r.Servers) + len(r.Drifted) + len(r.Files) + len(r.Unresolved)
	return listed == 0 && escapedBytes*(len(r.Hover)+len(r.Note))+fieldBytes <= limit
}

// entries counts what a result has of the list that Total counts.
func entries(r *messages.Result) int {
	if r.Source != nil {
		return r.Source.LastLine - r.Source.FirstLine + 1
	}
	if r.Tests != nil {
		return len(r.Tests.Files)
	}
	return len(r.Locations) + len(r.Symbols) + len(r.Diagnostics)
}

func setNextOffset(r *messages.Result) {
	// An entry that is too long for any page is passed over.
	r.NextOffset = r.Offset + max(1, entries(r))
	if r.NextOffset >= r.Total {
		r.NextOffset = 0
	}
}

// cutSource keeps whole lines, unless the first alone is too long.
func (f fitter) cutSource(s *messages.Source) {
	lines := strings.Split(s.Text, "\n")
	f.keep(len(lines)-1, func(n int) {
		s.Text = strings.Join(lines[:n+1], "\n")
		s.LastLine = s.FirstLine + n
	})
	f.cut(&s.Text)
	f.cut(&s.Path)
}
