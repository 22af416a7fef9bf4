package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// Deliver ends a call with a report of all that is known by now. finish may add
// to the report, and cut problems from the end of its list. Those stay untold.
func (a *Account) Deliver(c *Call, finish func(*messages.Report)) messages.Report {
	a.close(c)
	d := a.draft(c)
	entries := d.applyRuling(d.own)
	d.keepRuling()
	var standing []messages.Diagnostic
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		if e.told() {
			d.Unchanged++
			e.tell() // a second server may have found it since
		}
		if e.told() && e.isError() && !e.unsure() {
			standing = append(standing, e.Diagnostic)
		}
		return e.told() && c.kind != Review
	})
	if c.kind == Review {
		leastReviewedFirst(entries)
	}
	for _, e := range entries {
		d.Diagnostics = append(d.Diagnostics, e.Diagnostic)
	}
	d.Total, d.Standing = len(entries), len(standing)
	if a.errorsTold && !a.mayHoldErrors() {
		d.Mended = d.Overruled == 0
		a.errorsTold = false
	}
	d.finishNotes(standing)
	finish(&d.Report)

	for i, e := range entries {
		if c.kind == Review && i < len(d.Diagnostics) {
			e.markReviewed()
		}
		// Errors that may be old are not worth a second report.
		if shown := i < len(d.Diagnostics); !e.claimed && (shown || e.unsure() && !e.written) {
			e.tell()
			a.errorsTold = a.errorsTold || e.isError() && !e.unsure()
		}
	}
	for b, status := range d.books {
		b.reported(c, status == messages.Checked)
	}
	a.trim()
	return d.Report
}

// Abandon ends a call whose caller may never read the answer, so nothing counts as told.
// The report gives the state of the written files. That of a review also has the
// problems that are known by now.
func (a *Account) Abandon(c *Call) messages.Report {
	a.close(c)
	d := a.draft(c)
	r := messages.Report{Status: d.Status, Files: d.Files, Diagnostics: d.Diagnostics, Review: d.Review}
	for i := range r.Files {
		r.Files[i].Status = LeastCertain(r.Files[i].Status, messages.Pending)
	}
	r.Status = LeastCertain(r.Status, messages.Pending)
	if c.kind == Review {
		for _, e := range d.applyRuling(d.own) {
			r.Diagnostics = append(r.Diagnostics, e.Diagnostic)
		}
		r.Total = len(r.Diagnostics)
	}
	return r
}

// mayHoldErrors counts a checker's error until the next verdict, unless a server can say
// that it is gone.
func (a *Account) mayHoldErrors() bool {
	return a.HasErrors() || slices.ContainsFunc(a.confirmed, func(p *problem) bool { return p.isError() && !p.unsure && !p.shared })
}

// A draft is a report in the making.
type draft struct {
	messages.Report
	account *Account
	call    *Call
	// books are those that the report speaks for, each with its status.
	books map[*book]messages.CheckStatus
	own   []entry
	notes []string
	gaps  []string
	// confirmed are the checkers' problems, and overruled the servers' errors that stop counting.
	confirmed, overruled []*problem
}

func (a *Account) draft(c *Call) *draft {
	d := &draft{account: a, call: c, books: map[*book]messages.CheckStatus{}, Report: messages.Report{
		Status: messages.Skipped, Files: []messages.FileStatus{}, Diagnostics: []messages.Diagnostic{}, Review: c.kind == Review,
	}}
	for _, b := range a.books {
		// A failure is told once, and then only to calls that concern that server.
		if b.failure == nil || !b.failureTold || c.awaits[b.index] {
			d.books[b] = d.status(b)
			d.addBook(b)
		}
	}
	slices.SortStableFunc(d.Files, func(x, y messages.FileStatus) int {
		return cmp.Or(strings.Compare(x.Path, y.Path), strings.Compare(x.Server, y.Server))
	})
	return d
}

var certainty = []messages.CheckStatus{messages.Skipped, messages.Checked, messages.Pending, messages.Unavailable}

// LeastCertain is the less certain of two statuses.
func LeastCertain(a, b messages.CheckStatus) messages.CheckStatus {
	return certainty[max(slices.Index(certainty, a), slices.Index(certainty, b))]
}

// status says how far the check of the session's writes has come on one server.
func (d *draft) status(b *book) messages.CheckStatus {
	switch {
	case b.failure != nil:
		return messages.Unavailable
	case !b.working() || b.onlyRestLeft() && d.call.kind == AfterWrite && d.account.holdsErrors():
		return messages.Checked
	}
	return messages.Pending
}

func (d *draft) addBook(b *book) {
	status, review, listed := d.books[b], d.call.kind == Review, len(d.Files)
	covered := slices.Contains(d.call.ruling.Covered, b.index)
	var dependents messages.Dependents
	for _, f := range b.sorted() {
		claimed := d.account.claimed(d.call, f)
		if !covered && (!claimed || review) {
			d.addStatus(b, f, status)
		}
		if f.stage != settled && f.stage != failed && !f.unreported {
			dependents.Remaining++
		}
		if !b.current(f) {
			continue
		}
		var ids []string
		if review && f.hasOwn() {
			ids = identities(f.text(), diagnostics(f.problems))
		}
		for i := range f.problems {
			if p := &f.problems[i]; p.own && !p.hidden && (p.told || !claimed || review) {
				e := entry{Diagnostic: p.Diagnostic, parts: []*problem{p}, server: b.index, claimed: claimed, written: f.unreported}
				if review {
					e.ID = ids[i]
				}
				d.own = append(d.own, e)
			} else if !p.own && !p.hidden && !p.overruled && f.fresh && !claimed {
				d.Unchanged++
			}
		}
		if f.fresh && !claimed {
			if d.Resolved += f.resolved; !f.unreported && f.err == nil {
				dependents.Checked++
			}
		}
		if !covered && (f.fresh || review) && f.unresolved != nil {
			d.Unresolved = union(d.Unresolved, f.unresolved)
			if len(b.caveats) == 0 {
				d.Caveats = union(d.Caveats, []string{b.Cure})
			}
		}
	}
	if covered {
		return
	}
	if len(d.Files) == listed && dependents == (messages.Dependents{}) && b.failure == nil && (!review || !b.used) {
		return // it has had nothing to do
	}

	d.Status, d.Stale = LeastCertain(d.Status, status), d.Stale || b.overtaken() && !b.tracing()
	if b.failure != nil && len(d.Files) == listed {
		d.notes = append(d.notes, b.Name+" did not finish: "+b.failure.Error())
	}
	d.Drifted, d.Caveats = union(d.Drifted, b.drifted), union(d.Caveats, b.caveats)
	for _, g := range b.gaps {
		if !g.told || review {
			dependents.Truncated, d.gaps = true, append(d.gaps, g.note)
		}
	}
	if dependents.Truncated = dependents.Truncated || b.partial; b.spread || dependents != (messages.Dependents{}) {
		sum := cmp.Or(d.Dependents, new(messages.Dependents))
		d.Dependents = &messages.Dependents{
			Checked: sum.Checked + dependents.Checked, Remaining: sum.Remaining + dependents.Remaining, Truncated: sum.Truncated || dependents.Truncated,
		}
	}
}

// addStatus lists a file that was written, or of which there is something to say.
func (d *draft) addStatus(b *book, f *file, status messages.CheckStatus) {
	review := d.call.kind == Review
	unsure := slices.ContainsFunc(f.problems, func(p problem) bool { return p.unsure && !p.hidden && (review || !p.told) })
	switch mine := f.unreported || d.call.wrote[f.Path] || review && f.Start != f.Latest; {
	case f.role < Project && !f.reached && !b.tracing():
		return
	case !mine && !unsure && (f.stage != failed || !f.fresh):
		return
	}
	s := messages.FileStatus{Path: f.Path, Server: b.Name, Status: status, Error: b.failure}
	switch {
	case f.stage == failed || f.stage == settled && f.err != nil:
		s.Status, s.Error = messages.Unavailable, f.err
	case !b.current(f):
		s.Status = LeastCertain(s.Status, messages.Pending)
	case f.noBaseline && f.Latest == imports.Absent():
		d.notes = append(d.notes, plain.Path(f.Path)+" does not exist, and was taken as deleted")
	default:
		s.Freshness, s.NoBaseline = f.freshness, f.noBaseline || unsure
		s.Unproven, d.Unproven = f.unproven, d.Unproven || f.unproven
	}
	d.Files, d.Status = append(d.Files, s), LeastCertain(d.Status, s.Status)
}

// maxNamed bounds the items of one kind that a note names.
const maxNamed = 5

func (d *draft) finishNotes(standing []messages.Diagnostic) {
	var places []string
	for _, s := range standing {
		places = append(places, fmt.Sprintf("%s:%d", plain.Path(s.Path), s.Line))
	}
	if places = slices.Compact(places); places != nil && !d.Review {
		d.notes = append(d.notes, "still broken: "+strings.Join(Some(places), ", "))
	}
	d.notes = append(Some(d.notes), Some(d.gaps)...)
	d.Caveats = slices.DeleteFunc(d.Caveats, func(caveat string) bool { return caveat == "" })
	for _, caveat := range d.Caveats {
		if said := d.account.said; !said[caveat] {
			if d.notes = append(d.notes, caveat); len(said) < maxGaps {
				said[caveat] = true
			}
		}
	}
	d.Note = strings.Join(d.notes, "; ")
}

// Some shortens a list of names that is to be read.
func Some(items []string) []string {
	if len(items) <= maxNamed {
		return items
	}
	return append(items[:maxNamed:maxNamed], fmt.Sprintf("and %d more", len(items)-maxNamed))
}

// reported takes note that a call has been told of the book's state. checked
// says that the written files were reported so.
func (b *book) reported(c *Call, checked bool) {
	done := !b.working()
	b.failureTold, b.caveatsTold, b.drifted = true, true, nil
	if b.spread = b.spread && !done; done && !b.awaited() {
		b.awake = false
	}
	for i := range b.gaps {
		b.gaps[i].told = true
	}
	for path, f := range b.active {
		if b.account.claimed(c, f) || f.stage != failed && !b.current(f) {
			continue
		}
		f.fresh, f.resolved, f.noBaseline = false, 0, false
		if f.unreported = f.unreported && (!done && !checked || f.stage == failed && f.failures < maxFailures); f.unreported || f.stage == failed || b.account.awaitsReport(f) {
			continue
		}
		if len(f.problems) == 0 {
			f.seen = nil
			b.account.update(f.record)
		}
		// A review must still name a changed file that was not wholly checked.
		if !f.hasOwn() && (f.Start == f.Latest || f.err == nil && f.unresolved == nil && !f.unproven) {
			delete(b.active, path)
		}
	}
}

// awaitsReport reports whether an open call has written a file.
func (a *Account) awaitsReport(f *file) bool {
	return slices.ContainsFunc(a.calls, func(c *Call) bool { return c.wrote[f.Path] })
}
