package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/messages"
)

// This file ends a call with its report, and takes note of what the agent has heard by it.

// Deliver ends a call with a report of all that is known by now. finish may add to the
// report, and cut problems from the end of its list. Those have not been reported.
func (a *Account) Deliver(c *Call, finish func(*messages.Report)) messages.Report {
	a.close(c)
	d := a.newDraft(c)
	d.keepPrecedents()
	entries := soften(d.applyRuling(), c.kind == Review)
	d.keepRuling()
	standing := d.countReported(entries)
	if c.kind == Review {
		leastReviewedFirst(entries)
	} else {
		entries = slices.DeleteFunc(entries, entry.isReported)
	}
	d.list(entries)
	d.Standing = len(standing)
	// A checker's error stands until the next verdict, unless a server can say that it is gone.
	hasErrors := a.HasErrors() || a.reported.HasCheckersError() || slices.ContainsFunc(entries, entry.isSureError)
	if a.reported.HasOpenErrors && !hasErrors {
		d.Mended = d.Overruled == 0
		a.reported.HasOpenErrors = false
	}
	d.finishNote(standing)
	finish(&d.Report)

	a.markEntries(c, entries, len(d.Diagnostics))
	for s, status := range d.statuses {
		s.markReported(c, status)
	}
	a.trim()
	return d.Report
}

// Abandon ends a call whose caller may never read the answer, so nothing counts as reported.
// The report gives the state of the written files. That of a review also has the
// problems that are known by now.
func (a *Account) Abandon(c *Call) messages.Report {
	a.close(c)
	d := a.newDraft(c)
	for i := range d.Files {
		d.Files[i].Status = LeastCertain(d.Files[i].Status, messages.Pending)
	}
	if c.kind == Review {
		d.list(soften(d.applyRuling(), false))
	}
	return messages.Report{
		Status: LeastCertain(d.Status, messages.Pending), Files: d.Files, Diagnostics: d.Diagnostics, Total: d.Total, Review: d.Review,
	}
}

var certainty = []messages.CheckStatus{messages.Skipped, messages.Checked, messages.Pending, messages.Unavailable}

// LeastCertain is the less certain of two statuses.
func LeastCertain(a, b messages.CheckStatus) messages.CheckStatus {
	return certainty[max(slices.Index(certainty, a), slices.Index(certainty, b))]
}

// markEntries follows a report that had room for the first few of some entries.
func (a *Account) markEntries(c *Call, entries []entry, room int) {
	for i, e := range entries {
		isShown := i < room
		if isShown && c.kind == Review {
			e.markReviewed()
		}
		isWorthASecondReport := !e.isUnsure() || e.isInWrittenFile
		if e.isForAnother || !isShown && isWorthASecondReport {
			continue
		}
		e.markReported()
		if e.isSureError() {
			a.reported.HasOpenErrors = true
		}
	}
}

// markReported follows a report that spoke for the server, and gave its work a status.
func (s *serverAccount) markReported(c *Call, status messages.CheckStatus) {
	if c.kind == Review {
		s.deferBacklog(c.ruling)
		s.dropSoundDeferred(c.ruling)
	}
	isDone := !s.pending.IsWorking()
	s.notes.MarkReported(isDone)
	if isDone && !s.isAwaited() {
		s.pending.Sleep()
	}
	for _, f := range s.active {
		hasFailed := f.isIn(pending.Failed)
		hasOutcome := hasFailed || s.isCurrent(f)
		if !hasOutcome || s.account.isForAnother(c, f) {
			continue
		}
		f.findings.News = reported.News{}
		if (isDone || status == messages.Checked) && !f.progress.MayRetry() {
			f.findings.HasOpenWrite = false
		}
		if !f.findings.HasOpenWrite && !hasFailed && !s.account.hasWaitingWriter(f) {
			s.putAside(f)
		}
	}
}

// putAside lets go of what no later report needs of a file.
func (s *serverAccount) putAside(f *file) {
	if len(f.findings.Problems) == 0 {
		f.findings.Seen = nil
		s.account.texts.Update(f.text)
	}
	// A review must still name a changed file that was not wholly checked.
	isDoubtful := f.text.Differs() && !f.findings.IsWhollyChecked()
	if !isDoubtful && !f.findings.Counts() {
		delete(s.active, f.path)
	}
}
