package messages

// This file has what a report rests on and what it lacks. A report with a gap is never to be read as
// clean.

// A Gap is one reason why a report may lack an error, or may have one that is not new.
type Gap struct {
	Code GapCode `json:"code"`
	// Text says what is missing in its first line. Later lines give the details, such as
	// what a checker printed.
	Text string `json:"text"`
	// Cure says what would close the gap.
	Cure string `json:"cure"`
	// Checker is set for a gap in a checker's verdict.
	Checker string `json:"checker,omitempty"`
	// Repeated says that an earlier report of the session has explained it.
	Repeated bool `json:"repeated,omitempty"`
}

// A GapCode is the stable kind of a [Gap].
type GapCode string

// The gaps of any report.
const (
	// GapPending is a check or a verdict that has not finished.
	GapPending GapCode = "pending"
	// GapUnavailable is a server's check that failed.
	GapUnavailable GapCode = "unavailable"
	// GapReach is files that may see a change, and were not checked for all errors.
	GapReach GapCode = "reach"
	// GapUnresolved is imports or packages that the environment lacks.
	GapUnresolved GapCode = "unresolved"
	// GapUnproven is a server that missed a planted fault.
	GapUnproven GapCode = "unproven"
	// GapNoBaseline is an earlier state that is out of reach, so that errors may be old.
	GapNoBaseline GapCode = "no_baseline"
	// GapLost is a record of earlier writes that was lost.
	GapLost GapCode = "lost"
	// GapStale is files that kept changing.
	GapStale GapCode = "stale"
	// GapTruncated is problems that a limit has cut from the list.
	GapTruncated GapCode = "truncated"
)

// The gaps of a verdict.
const (
	// GapCheckerMissing is a checker, or something that it needs, that is not installed
	// or may not be read.
	GapCheckerMissing GapCode = "checker_missing"
	// GapCheckerFailed is a checker that was refused, crashed, passed a limit, or printed
	// nothing that can be read.
	GapCheckerFailed GapCode = "checker_failed"
	// GapWorkspaceCode is a project's own program or plugin that may not run.
	GapWorkspaceCode GapCode = "workspace_code"
	// GapNotJudged is files that the checker left out, or that old errors hide from it,
	// and that no server checks.
	GapNotJudged GapCode = "not_judged"
	// GapUnattributed is errors that came with a change whose author cannot be known.
	GapUnattributed GapCode = "unattributed"
	// GapWithheld is errors that lie outside the workspace, or that are about a secret.
	GapWithheld GapCode = "withheld"
)

// A Verdict is one checker's run on one project.
type Verdict struct {
	Checker string `json:"checker"`
	Version string `json:"version,omitempty"`
	// Project is a folder or a project file, relative to the root.
	Project string `json:"project"`
	// Status is [Checked], [Pending] or [Unavailable].
	Status CheckStatus `json:"status"`
	// Seconds is how long it ran, on the present state and on the baseline together.
	Seconds float64 `json:"seconds"`
}

// A PlannedVerdict says how a checker would judge a project.
type PlannedVerdict struct {
	Checker string `json:"checker"`
	Project string `json:"project"`
	// Program is the checker's executable or script. It is empty if Gaps keep it from running.
	Program string `json:"program,omitempty"`
	Gaps    []Gap  `json:"gaps,omitempty"`
}
