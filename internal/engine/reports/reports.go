// Package reports finishes the report that an account has drafted. The account knows only the
// servers. This package says what the checkers' results mean for it (ruling.go), adds how far
// they have come (verdicts.go), cuts it to the limits, and lists its gaps (gaps.go).
//
// All of it is a function of a [State]. Nothing here has a clock or reads a disk.
package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A Call is what a report answers.
type Call struct {
	Kind account.Kind
	// Paths are the written files, and Refused the statuses of those that are not
	// in the workspace.
	Paths   []string
	Refused []messages.FileStatus
	// Unseen says why the workspace could not be looked at, so that changes may be missing.
	Unseen error
}

// A State is a session at one moment, as one call finds it.
type State struct {
	Call
	Catalog *catalog.Catalog
	Role    func(c *catalog.Catalog, server *catalog.Server, path string) account.Role
	// MaxTextBytes bounds the report's text, unless it is zero.
	MaxTextBytes int

	Checkers []Checker
	// Case is what the checkers judge. It is nil if something has changed since it was made.
	Case *verdict.Case
}

// A Checker is how far one checker has come.
type Checker struct {
	*verdict.Checker
	Ledger *verdict.Ledger
	// IsAwaited says that the call waits for it.
	IsAwaited bool
	// HasGivenUp says that files keep changing, so that it will not be run again.
	HasGivenUp bool
	// HasHadWrites and HasFound say that it has had a write to check, and has found a
	// problem of the session's, at some time.
	HasHadWrites, HasFound bool
}

// Finish completes a report that is delivered.
func (s State) Finish(r *messages.Report, explained *Explained) {
	r.Files = append(r.Files, s.Refused...)
	if slices.ContainsFunc(s.Refused, isUnavailable) {
		r.Status = messages.Unavailable
	}
	r.Gaps = serverGaps(*r)
	explained.nameImportsOnce(r)
	if s.Unseen != nil {
		r.Gaps = append(r.Gaps, unseenGap(s.Unseen))
	}
	s.addVerdicts(r)
	s.addSkipped(r)
	s.sayApplied(r, explained)
	s.cut(r)
	finishGaps(r, explained)
}

// FinishQuiet completes a report that has only syntax errors. It explains no gap, so none counts as explained.
func (s State) FinishQuiet(r *messages.Report, explained *Explained) {
	r.Gaps = []messages.Gap{PendingGap("all but syntax comes at the end of the turn")}
	s.sayApplied(r, explained)
	s.cut(r)
}

// FinishAbandoned completes a report that comes with an error.
func (s State) FinishAbandoned(r *messages.Report) {
	s.addVerdicts(r)
	if !slices.ContainsFunc(r.Gaps, func(gap messages.Gap) bool { return gap.Code == messages.GapPending }) {
		r.Gaps = append(serverGaps(*r), r.Gaps...)
	}
	s.cut(r)
}

// Problems answers a query: it lists all that the checkers find in the call's one file.
func (s State) Problems() messages.Report {
	r := messages.Report{Status: messages.Checked}
	s.addVerdicts(&r)
	for _, result := range resultsOf(s.awaited()) {
		r.Diagnostics = append(r.Diagnostics, result.ProblemsIn(s.Paths[0])...)
	}
	return r
}

func isUnavailable(f messages.FileStatus) bool { return f.Status == messages.Unavailable }

// maxNotedFiles bounds the files that a note names one by one.
const maxNotedFiles = 5

// addSkipped lists the written files that nothing has taken up.
func (s State) addSkipped(r *messages.Report) {
	isListed := map[string]bool{}
	for _, f := range r.Files {
		isListed[f.Path] = true
	}
	var skipped []messages.FileStatus
	for _, path := range slices.Concat(s.Paths, s.inNoProject()) {
		if !isListed[path] {
			skipped = append(skipped, messages.FileStatus{Path: path, Status: messages.Skipped})
		}
	}
	r.Files = append(r.Files, skipped...)
	slices.SortStableFunc(r.Files, func(x, y messages.FileStatus) int { return strings.Compare(x.Path, y.Path) })

	var notes []string
	if !s.Catalog.IsEmpty() {
		notes = s.skippedNotes(slices.Concat(s.Refused, skipped))
	}
	r.Note = render.Notes(append(notes, r.Note)...)
}

func (s State) skippedNotes(files []messages.FileStatus) []string {
	files = slices.DeleteFunc(files, isUnavailable)
	var notes []string
	for _, f := range files[:min(len(files), maxNotedFiles)] {
		why := cmp.Or(s.Catalog.WhyNoServer(f.Path), "no language server handles it")
		if slices.ContainsFunc(s.Checkers, func(c Checker) bool { return s.Catalog.LeavesTo(c.Checker, f.Path) }) {
			why = "no language server handles it, and it is in no checker's project"
		}
		if f.Error != nil {
			why = "it is not a file that servers may read"
		}
		notes = append(notes, fmt.Sprintf("%s was not checked: %s", plain.Path(f.Path), why))
	}
	return notes
}

// sayApplied is for the first write whose report has errors.
func (s State) sayApplied(r *messages.Report, explained *Explained) {
	hasErrors := len(r.Diagnostics) > 0 && r.Diagnostics[0].Severity == messages.SeverityError
	if hasErrors && s.Kind == account.AfterWrite && !explained.hasSaidApplied {
		r.Applied = true
		explained.hasSaidApplied = true
	}
}

// roomFor is the length of the start of a list that has at most limit distinct problems. One that
// says the same as an earlier one costs a reader only its place.
func roomFor(list []messages.Diagnostic, limit int) int {
	if len(list) <= limit {
		return len(list)
	}
	distinct := map[messages.Diagnostic]bool{}
	for i, d := range list {
		distinct[messages.Diagnostic{Severity: d.Severity, Message: d.Message, Source: d.Source, Code: d.Code}] = true
		if len(distinct) > limit {
			return i
		}
	}
	return len(list)
}

func (s State) cut(r *messages.Report) {
	limits := s.Catalog.Limits
	room := roomFor(r.Diagnostics, limits.MaxDiagnostics)
	r.Truncated = room < len(r.Diagnostics)
	if r.Truncated {
		r.Diagnostics = slices.Clone(r.Diagnostics[:room])
	}
	render.FitReport(r, limits.MaxOutputBytes)
	if s.MaxTextBytes > 0 {
		render.FitText(r, s.MaxTextBytes)
	}
}
