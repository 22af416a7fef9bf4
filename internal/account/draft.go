package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file gathers what each server has to say into a report.

// A draft is a report in the making.
type draft struct {
	messages.Report
	account *Account
	call    *Call
	// statuses has the servers that the report speaks for, and how far each has come.
	statuses map[*serverAccount]messages.CheckStatus
	// entries are the servers' problems that count against the session.
	entries []entry
	// notes and gaps are the sentences of the report's note.
	notes, gaps []string
	// confirmed are the checkers' problems, and overruled the servers' errors that stop counting.
	confirmed, overruled []*reported.Problem
}

func (a *Account) newDraft(c *Call) *draft {
	d := &draft{account: a, call: c, statuses: map[*serverAccount]messages.CheckStatus{}}
	d.Report = messages.Report{
		Status: messages.Skipped, Files: []messages.FileStatus{}, Diagnostics: []messages.Diagnostic{}, Review: c.kind == Review,
	}
	for _, s := range a.servers {
		// A failure is reported once, and then only to calls that concern that server.
		isOldFailure := s.pending.Failure() != nil && s.notes.IsFailureReported
		if !isOldFailure || c.awaits[s.index] {
			d.addServer(s)
		}
	}
	slices.SortStableFunc(d.Files, func(x, y messages.FileStatus) int {
		return cmp.Or(strings.Compare(x.Path, y.Path), strings.Compare(x.Server, y.Server))
	})
	return d
}

// statusOf says how far the check of the session's writes has come on one server.
func (d *draft) statusOf(s *serverAccount) messages.CheckStatus {
	if s.pending.Failure() != nil {
		return messages.Unavailable
	}
	if !s.isWorkingFor(d.call) {
		return messages.Checked
	}
	if d.call.kind == AfterWrite && s.pending.HasOnlyRest() && d.account.hasErrorsToReport() {
		return messages.Checked
	}
	return messages.Pending
}

func (d *draft) addServer(s *serverAccount) {
	d.statuses[s] = d.statusOf(s)
	if d.Review {
		s.updateDeferredGap(d.call.ruling)
	}
	files := s.filesFor(d.call)
	for _, f := range files {
		if s.isCurrent(f) {
			d.addProblems(s, f)
		}
	}
	if !slices.Contains(d.call.ruling.ReplacedServers, s.index) {
		d.addProgress(s, files)
	}
}

// addProblems takes a file's problems that count, and counts the others.
func (d *draft) addProblems(s *serverAccount, f *file) {
	isForAnother := d.account.isForAnother(d.call, f)
	hasNews := f.findings.News.IsChecked && !isForAnother
	if hasNews {
		d.Resolved += f.findings.News.Resolved
	}
	var ids []string
	if d.Review && f.findings.Counts() {
		ids = f.identities()
	}
	for i := range f.findings.Problems {
		p := &f.findings.Problems[i]
		if p.IsHidden || p.Excuse == reported.Overruled {
			continue
		}
		if !p.Counts() {
			if hasNews {
				d.Unchanged++
			}
			continue
		}
		if isForAnother && !p.IsReported && !d.Review {
			continue
		}
		e := entry{
			Diagnostic: p.Diagnostic, parts: []*reported.Problem{p}, server: s.index,
			isForAnother: isForAnother, isInWrittenFile: f.findings.HasOpenWrite,
		}
		if d.Review {
			e.ID = ids[i]
		}
		d.entries = append(d.entries, e)
	}
}

// addProgress says how far a server has come with its active files, and what it has left out.
func (d *draft) addProgress(s *serverAccount, files []*file) {
	listedBefore := len(d.Files)
	for _, f := range files {
		if d.lists(s, f) {
			d.addStatus(s, f)
		}
		d.addUnresolved(s, f)
	}
	hasListed := len(d.Files) > listedBefore
	dependents := d.countDependents(s, files)
	failure := s.pending.Failure()
	hasHadWork := hasListed || dependents != messages.Dependents{} || failure != nil || d.Review && s.isUsed
	if !hasHadWork {
		return
	}

	// A write that the server has only skipped must not read "checked".
	isChecked := func(f messages.FileStatus) bool { return f.Status != messages.Skipped }
	hasOnlySkipped := !d.Review && hasListed && !slices.ContainsFunc(d.Files[listedBefore:], isChecked)
	if !hasOnlySkipped || d.statuses[s] != messages.Checked {
		d.Status = LeastCertain(d.Status, d.statuses[s])
	}
	d.Stale = d.Stale || s.pending.IsStale()
	d.Drifted = union(d.Drifted, s.notes.Drifted)
	d.Caveats = union(d.Caveats, s.notes.Caveats)
	if failure != nil && !hasListed {
		d.notes = append(d.notes, s.Name+" did not finish: "+failure.Error())
	}
	gaps := s.notes.Gaps(d.Review)
	d.gaps = append(d.gaps, gaps...)
	dependents.Truncated = len(gaps) > 0 || s.notes.IsPartial
	if s.notes.HasSpread || dependents != (messages.Dependents{}) {
		d.addDependents(dependents)
	}
}

// countDependents counts the files that are checked because they can see a write.
func (d *draft) countDependents(s *serverAccount, files []*file) messages.Dependents {
	var dependents messages.Dependents
	for _, f := range files {
		if f.findings.HasOpenWrite {
			continue
		}
		if f.progress.IsOpen() {
			dependents.Remaining++
		}
		isChecked := s.isCurrent(f) && f.findings.News.IsChecked && f.findings.Err == nil
		if isChecked && !d.account.isForAnother(d.call, f) {
			dependents.Checked++
		}
	}
	return dependents
}

func (d *draft) addDependents(more messages.Dependents) {
	if d.Dependents == nil {
		d.Dependents = new(messages.Dependents)
	}
	d.Dependents.Checked += more.Checked
	d.Dependents.Remaining += more.Remaining
	d.Dependents.Truncated = d.Dependents.Truncated || more.Truncated
}

func (d *draft) addUnresolved(s *serverAccount, f *file) {
	isNews := f.findings.News.IsChecked
	if d.Review {
		// With no change of the session's left, an unchecked use can hide no error of its own.
		isNews = d.account.texts.HasChanges()
	}
	if f.findings.Unresolved == nil || !isNews || !s.isCurrent(f) {
		return
	}
	d.Unresolved = union(d.Unresolved, f.findings.Unresolved)
	if len(s.notes.Caveats) == 0 {
		d.Caveats = union(d.Caveats, []string{s.Cure})
	}
}

// lists reports whether a file has a status in the report: if it was written, or there is something to say.
func (d *draft) lists(s *serverAccount, f *file) bool {
	if !d.Review && d.account.isForAnother(d.call, f) {
		return false
	}
	isUnreadInput := f.role < Project && !f.isRead && !s.pending.IsTracing()
	if isUnreadInput {
		return false
	}
	isWritten := f.findings.HasOpenWrite || d.call.wrote[f.path] || d.Review && f.text.Differs()
	hasJustFailed := f.isIn(pending.Failed) && f.findings.News.IsChecked
	return isWritten || hasJustFailed || d.listsUnsureProblem(f)
}

func (d *draft) listsUnsureProblem(f *file) bool {
	return f.findings.Has(func(p reported.Problem) bool {
		return p.Blame == reported.Unsure && p.Counts() && !p.IsHidden && (d.Review || !p.IsReported && !p.IsInDoubt())
	})
}

func (d *draft) addStatus(s *serverAccount, f *file) {
	findings := &f.findings
	status := messages.FileStatus{Path: f.path, Server: s.Name, Status: d.statuses[s], Error: s.pending.Failure()}
	switch {
	case s.isExcludedFromLint(f):
		status.Status = messages.Skipped
		status.Error = findings.Err
	case f.isIn(pending.Failed), f.isIn(pending.Settled) && findings.Err != nil:
		status.Status = messages.Unavailable
		status.Error = findings.Err
	case !s.isCurrent(f):
		status.Status = LeastCertain(status.Status, messages.Pending)
	case findings.Dialect != "":
		status.Status = messages.Skipped
		status.Error = &messages.Error{Code: messages.CodeUnsupported, Message: "it is " + findings.Dialect}
	case findings.News.NoBaseline && f.text.Latest == imports.Absent():
		d.notes = append(d.notes, plain.Path(f.path)+" does not exist, and was taken as deleted")
	default:
		status.Freshness = findings.Freshness
		status.NoBaseline = findings.News.NoBaseline || d.listsUnsureProblem(f)
		status.Unproven = findings.Unproven
		d.Unproven = d.Unproven || findings.Unproven
	}
	d.Files = append(d.Files, status)
	d.Status = LeastCertain(d.Status, status.Status)
}

// isExcludedFromLint reports whether a linter leaves out a file that another server checks. The
// project wants that, so it is no gap.
func (s *serverAccount) isExcludedFromLint(f *file) bool {
	checksIt := func(other *serverAccount) bool { return !other.IsLinter && other.Role(f.path) == Source }
	isSkipped := f.isIn(pending.Settled) && f.findings.Err != nil && f.findings.IsSkipped
	return s.IsLinter && !s.SkipsWhenBroken && isSkipped && slices.ContainsFunc(s.account.servers, checksIt)
}

// countReported counts the entries that an earlier report has listed, and returns the errors among them.
func (d *draft) countReported(entries []entry) []entry {
	var standing []entry
	for _, e := range entries {
		if !e.isReported() {
			continue
		}
		e.markReported() // a second server may have found it since
		d.Unchanged++
		if e.isSureError() {
			standing = append(standing, e)
		}
	}
	return standing
}

func (d *draft) list(entries []entry) {
	for _, e := range entries {
		d.Diagnostics = append(d.Diagnostics, e.Diagnostic)
	}
	d.Total = len(entries)
}

func (d *draft) finishNote(standing []entry) {
	if len(standing) > 0 && !d.Review {
		d.notes = append(d.notes, "still broken: "+strings.Join(Some(slices.Compact(places(standing))), ", "))
	}
	sentences := slices.Concat(Some(d.notes), Some(d.gaps))
	d.Caveats = slices.DeleteFunc(d.Caveats, func(caveat string) bool { return caveat == "" })
	for _, caveat := range d.Caveats {
		isFirst := d.account.reported.Explain(caveat)
		if isFirst {
			sentences = append(sentences, caveat)
		}
	}
	d.Note = strings.Join(sentences, "; ")
}

func places(entries []entry) []string {
	var list []string
	for _, e := range entries {
		list = append(list, fmt.Sprintf("%s:%d", plain.Path(e.Path), e.Line))
	}
	return list
}

// maxNamed bounds the items of one kind that a note names.
const maxNamed = 5

// Some shortens a list of names that is to be read.
func Some(items []string) []string {
	if len(items) <= maxNamed {
		return items
	}
	return append(slices.Clone(items[:maxNamed]), fmt.Sprintf("and %d more", len(items)-maxNamed))
}
