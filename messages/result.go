package messages

// This file has the answer to a query, and the locations, symbols and problems that it lists.

// A Result answers a [Query]. Of its lists, only the one that belongs to the
// action is non-nil.
type Result struct {
	Action      Action         `json:"action"`
	Locations   []Location     `json:"locations,omitzero"`
	Symbols     []Symbol       `json:"symbols,omitzero"`
	Hover       string         `json:"hover,omitempty"`
	Source      *Source        `json:"source,omitempty"`
	Diagnostics []Diagnostic   `json:"diagnostics,omitzero"`
	Freshness   Freshness      `json:"freshness,omitempty"`
	Servers     []ServerStatus `json:"servers,omitzero"`
	Tests       *AffectedTests `json:"tests,omitempty"`

	// IndexCompleteness is always "unknown": no server proves that it has
	// seen the whole workspace.
	IndexCompleteness string `json:"index_completeness"`
	// Stale reports that an open document changed while the query ran.
	Stale bool `json:"stale,omitempty"`
	// Drifted lists the open files that were found changed before it ran.
	Drifted []string `json:"drifted,omitempty"`
	// Incomplete reports that one of several servers failed. Note says how.
	Incomplete bool `json:"incomplete,omitempty"`
	// Unresolved lists, for [Diagnostics], the file's imports that the
	// environment cannot resolve. Their uses are unchecked.
	Unresolved []string `json:"unresolved,omitempty"`
	// Unproven reports, for [Diagnostics], that a server found nothing in the file,
	// and no more with a fault planted in it. It may not check the file at all.
	Unproven bool `json:"unproven,omitempty"`
	// Truncated reports that a limit cut the result.
	Truncated bool `json:"truncated,omitempty"`
	// Total counts the list, or the lines of Source, before any cut.
	Total int `json:"total,omitempty"`
	// Offset is the query's. NextOffset is that of the next page, or 0 if there
	// is none.
	Offset     int `json:"offset,omitempty"`
	NextOffset int `json:"next_offset,omitempty"`
	// Files counts all the locations of each file, if Locations has only some.
	Files []FileCount `json:"files,omitempty"`
	// Omitted counts locations that are protected, or outside the root and
	// the libraries that may be shown.
	Omitted int    `json:"omitted,omitempty"`
	Note    string `json:"note,omitempty"`
}

// A Range is a span of a file.
type Range struct {
	Line      int `json:"line"`
	Column    int `json:"column"`
	EndLine   int `json:"end_line"`
	EndColumn int `json:"end_column"`
}

// A FileCount says how many of a result's locations a file has.
type FileCount struct {
	Path  string `json:"path"`
	Count int    `json:"count"`
}

// A Source is the text of one declaration, with its comment, in whole lines.
type Source struct {
	Path      string `json:"path"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	Text      string `json:"text"`
}

// A Location is a place in the workspace, or in a library.
type Location struct {
	// Path is relative to the root, or absolute in a library.
	Path string `json:"path"`
	Range
	// Text is the source line on which the range starts.
	Text string `json:"text"`
	// Name is the calling or called function, for [Callers] and [Callees].
	Name string `json:"name,omitempty"`
	// Signature is the whole of one that Text only begins, for [Definition].
	Signature string `json:"signature,omitempty"`
}

// A Symbol is a declaration. Its range covers its name, where the server says
// where that is.
type Symbol struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Container string `json:"container,omitempty"`
	// Path is set for [Search].
	Path string `json:"path,omitempty"`
	Range
	// Signature is the declaration up to its body, on one line. In a long list,
	// … stands for long parameters. FirstLine and LastLine enclose it all.
	// [Search] sets these three for the exact matches.
	Signature string `json:"signature,omitempty"`
	FirstLine int    `json:"first_line,omitempty"`
	LastLine  int    `json:"last_line,omitempty"`
}

// A Diagnostic is a problem that a server or a checker found.
type Diagnostic struct {
	Path string `json:"path"`
	Range
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Source   string   `json:"source,omitempty"`
	Code     string   `json:"code,omitempty"`
	// Confirmed says that the project's own checker found it.
	Confirmed bool `json:"confirmed,omitempty"`
	// MayBeOld says that the state before the change is out of reach, and may have had it too.
	MayBeOld bool `json:"may_be_old,omitempty"`
	// MayBeOthers says that it came with a change whose author cannot be known. It is no reason
	// to send an agent back.
	MayBeOthers bool `json:"may_be_others,omitempty"`
	// ID is the same for problems that say the same of the same code, wherever that has moved. It
	// is set in a review, and on all that a checker found.
	ID string `json:"id,omitempty"`

	// The rest is set on a report's first few errors. SourceLine is the line on which it starts. A long
	// one is cut around that place.
	SourceLine string `json:"source_line,omitempty"`
	// Related are the places in the workspace by which the server explains it.
	Related Places `json:"related,omitzero"`
	// Fix is the server's preferred quick fix, in words. Nothing has applied it.
	Fix string `json:"fix,omitempty"`
}

// Severity ranks a [Diagnostic].
type Severity string

// The severities, gravest first.
const (
	SeverityError       Severity = "error"
	SeverityWarning     Severity = "warning"
	SeverityInformation Severity = "information"
	SeverityHint        Severity = "hint"
)

// Freshness says how diagnostics are known to be about the current text.
type Freshness string

// The kinds of freshness, most certain first.
const (
	// FreshnessPull is an answer to a request sent after the text.
	FreshnessPull Freshness = "pull"
	// FreshnessPushVersioned is a report that names the text's version.
	FreshnessPushVersioned Freshness = "push-versioned"
	// FreshnessPushBeforeReply is the last report before the answer to a request
	// that was sent after the text, and that waits for the server's check.
	FreshnessPushBeforeReply Freshness = "push-before-reply"
	// FreshnessPushUnversioned is a report that merely came after the text.
	FreshnessPushUnversioned Freshness = "push-unversioned-freshness-not-proven"
)

// A ServerStatus describes one configured server in one session.
type ServerStatus struct {
	Name  string      `json:"name"`
	State ServerState `json:"state"`
	// Starts counts the processes that the session has started for it.
	Starts    int    `json:"starts"`
	LastError string `json:"last_error,omitempty"`
}

// ServerState is the state of a server in a session.
type ServerState string

// The states. A discarded server is not started.
const (
	StateNotStarted ServerState = "not_started"
	StateStarting   ServerState = "starting"
	StateReady      ServerState = "ready"
)
