package messages

// A Report says what writes have caused. An empty Diagnostics means "nothing
// new" only when Status is [Checked].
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
	// Unchanged and Resolved count the earlier problems that remain and that
	// are gone.
	Unchanged int `json:"unchanged"`
	Resolved  int `json:"resolved"`
	// Standing counts the errors that this session caused, was told of in an
	// earlier report, and has not mended.
	Standing int `json:"standing,omitempty"`
	// Unresolved lists the imports of the checked files that the environment
	// cannot resolve. Their uses were not checked.
	Unresolved []string `json:"unresolved,omitempty"`
	// Dependents is set when a write could have broken other files.
	Dependents *Dependents `json:"dependents,omitempty"`

	// Stale reports that files kept changing while the check ran.
	Stale bool `json:"stale,omitempty"`
	// Drifted lists open files that had changed with no write reported.
	Drifted []string `json:"drifted,omitempty"`
	// Truncated reports that a limit cut Diagnostics or Files.
	Truncated bool `json:"truncated,omitempty"`
	// Total counts the new problems before any cut.
	Total int    `json:"total,omitempty"`
	Note  string `json:"note,omitempty"`
}

// Quiet reports whether an agent loses nothing by not reading the report.
func (r Report) Quiet() bool {
	return (r.Status == Checked || r.Status == Skipped) && r.Total+len(r.Diagnostics)+r.Standing == 0 && !r.Stale && (r.Dependents == nil || !r.Dependents.Truncated)
}

// A FileStatus is the outcome for one file on one server.
type FileStatus struct {
	Path      string      `json:"path"`
	Server    string      `json:"server,omitempty"`
	Status    CheckStatus `json:"status"`
	Freshness Freshness   `json:"freshness,omitempty"`
	// NoBaseline reports that the file's earlier state is unknown, so that
	// all of its problems are listed as new.
	NoBaseline bool   `json:"no_baseline,omitempty"`
	Error      *Error `json:"error,omitempty"`
}

// Dependents describes the search for breakage in files that were not written.
type Dependents struct {
	// Checked counts those files.
	Checked int `json:"checked"`
	// Truncated reports that the search was cut short, by its bound or by what
	// the server can do. The report's note says which.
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
	// Skipped means that no server handles the file.
	Skipped CheckStatus = "skipped"
)
