package messages

import "slices"

// This file has the answer to a write: the problems that it caused, and how far they were checked.

// A Report says what writes have caused. Only if it is [Report.Complete] does an empty
// Diagnostics mean "nothing new", and with no Standing errors, "clean".
type Report struct {
	// Status is the least certain status among the files that have a server,
	// or [Skipped] when none has.
	Status CheckStatus `json:"status"`
	// Files has an entry for each written file and each of its servers, and
	// for earlier writes whose checks had not been reported.
	Files []FileStatus `json:"files"`
	// Diagnostics holds the new problems, errors first, in the written files
	// and in their dependents.
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Changed has the declarations that the first few errors lead back to, each once.
	Changed []Declaration `json:"changed,omitempty"`
	// Gaps are all the reasons why the report is not complete. Unresolved, Unproven,
	// Lost, Stale, Truncated and the like are their detail.
	Gaps []Gap `json:"gaps,omitempty"`
	// Verdicts has an entry for each run of a checker that the report rests on, or waits for.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Unchanged and Resolved count the earlier problems that remain and that
	// are gone.
	Unchanged int `json:"unchanged"`
	Resolved  int `json:"resolved"`
	// Standing counts the errors that this session caused, that an earlier report
	// listed, and that are not fixed yet.
	Standing int `json:"standing,omitempty"`
	// Mended is set once, when the last such error is gone.
	Mended bool `json:"mended,omitempty"`
	// Applied is set on a session's first report of a write with errors. Its text then says
	// that the write has happened, so that a model does not try it again.
	Applied bool `json:"applied,omitempty"`
	// Overruled counts the errors of earlier reports that the project's own checker does
	// not share. They no longer count. Note names them.
	Overruled int `json:"overruled,omitempty"`
	// Review marks a report that also lists the problems that were reported before.
	Review bool `json:"review,omitempty"`
	// Caveats hold for a whole language or project. Note has each of them only
	// the first time in a session.
	Caveats []string `json:"caveats,omitempty"`
	// Unresolved lists the imports of the checked files that the environment
	// cannot resolve. Their uses were not checked.
	Unresolved []string `json:"unresolved,omitempty"`
	// Unproven reports that one of Files is unproven.
	Unproven bool `json:"unproven,omitempty"`
	// Lost reports that the session's record was lost or cannot be used: the problems of
	// its earlier writes are not included.
	Lost bool `json:"lost,omitempty"`
	// Dependents is set when a write could have broken other files.
	Dependents *Dependents `json:"dependents,omitempty"`

	// Stale reports that files kept changing while the check ran.
	Stale bool `json:"stale,omitempty"`
	// Drifted lists open files that had changed with no write reported.
	Drifted []string `json:"drifted,omitempty"`
	// Truncated reports that a limit cut Diagnostics. The problems that were
	// cut come with later reports.
	Truncated bool `json:"truncated,omitempty"`
	// Total counts the new problems before any cut.
	Total int    `json:"total,omitempty"`
	Note  string `json:"note,omitempty"`
}

// Complete reports whether the report has no gap. A complete review has exactly the errors
// that the project's own checker finds, less those that the session was handed. The zero
// Report is not complete.
func (r Report) Complete() bool {
	return len(r.Gaps) == 0 && (r.Status == Checked || r.Status == Skipped)
}

// Quiet reports whether an agent loses nothing by not reading the report: it has
// no problem, no news, and no gap or caveat that has not been explained before.
func (r Report) Quiet() bool {
	hasNews := r.Total+len(r.Diagnostics)+r.Standing+r.Overruled > 0 || r.Mended
	explains := r.Note != "" && len(r.Gaps)+len(r.Caveats) > 0
	r.Gaps = slices.DeleteFunc(slices.Clone(r.Gaps), func(gap Gap) bool { return gap.Repeated })
	return r.Complete() && !hasNews && !explains
}

// A FileStatus is the outcome for one file on one server.
type FileStatus struct {
	Path      string      `json:"path"`
	Server    string      `json:"server,omitempty"`
	Status    CheckStatus `json:"status"`
	Freshness Freshness   `json:"freshness,omitempty"`
	// NoBaseline reports that the file's earlier state is unknown, so that
	// all of its problems are listed as new.
	NoBaseline bool `json:"no_baseline,omitempty"`
	// Unproven reports that the server found nothing in the file, and no more with
	// a fault planted in it. It may not check the file at all.
	Unproven bool   `json:"unproven,omitempty"`
	Error    *Error `json:"error,omitempty"`
}

// Dependents describes the check of the files that can see a change.
type Dependents struct {
	// Checked counts those files.
	Checked int `json:"checked"`
	// Truncated reports that some of them will not be checked, or not for all
	// kinds of error. The report's note or its caveats say why.
	Truncated bool `json:"truncated"`
	// Remaining counts the files that can see a change and are still to be
	// checked. Their problems come with a later report.
	Remaining int `json:"remaining,omitempty"`
}

// CheckStatus says whether a file was checked.
type CheckStatus string

// The statuses.
const (
	// Checked means that the server answered for the current text.
	Checked CheckStatus = "checked"
	// Pending means that the check goes on. Its answer comes with a later
	// report.
	Pending CheckStatus = "pending"
	// Unavailable means that the check failed.
	Unavailable CheckStatus = "unavailable"
	// Skipped means that no server handles the file, that its server does not know its dialect,
	// or that the project keeps a linter away from it.
	Skipped CheckStatus = "skipped"
)
