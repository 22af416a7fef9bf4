package configuration

// This file has the keys of the [limits] table.

// Limits bound a session and each of its servers. A zero field means its default.
// docs/limits.md gives the defaults, the ranges, and what happens beyond each.
type Limits struct {
	// MaxFrameBytes and MaxHeaderBytes bound one message from a server.
	MaxFrameBytes  int `toml:"max_frame_bytes"`
	MaxHeaderBytes int `toml:"max_header_bytes"`
	// MaxDocumentBytes bounds a file that is shown to a server.
	MaxDocumentBytes int `toml:"max_document_bytes"`
	// MaxOpenDocuments bounds the files that one server has open.
	MaxOpenDocuments int `toml:"max_open_documents"`

	// TimeoutSeconds is the default of the next three, which bound the wait for
	// a slot, a start, and an answer.
	TimeoutSeconds      int `toml:"timeout_seconds"`
	SlotWaitSeconds     int `toml:"slot_wait_seconds"`
	StartTimeoutSeconds int `toml:"start_timeout_seconds"`
	QueryTimeoutSeconds int `toml:"query_timeout_seconds"`
	// CheckerTimeoutSeconds bounds one run of a checker. Its default is TimeoutSeconds,
	// if that is set.
	CheckerTimeoutSeconds int `toml:"checker_timeout_seconds"`
	// MaxTimeoutFactor is how many times its time-out a server or a checker gets while it is
	// visibly at work, up to an hour. With 1, signs of work earn it nothing.
	MaxTimeoutFactor int `toml:"max_timeout_factor"`
	// WriteWaitSeconds is how long a write waits before its report says pending.
	WriteWaitSeconds float64 `toml:"write_wait_seconds"`
	// GracefulStopMillis is how long a server has to exit before it is killed.
	GracefulStopMillis int `toml:"graceful_stop_ms"`

	// MaxDiagnostics bounds the distinct problems in one write report.
	MaxDiagnostics int `toml:"max_diagnostics"`
	// MaxDependents bounds the other files that are checked for one change.
	MaxDependents int `toml:"max_dependents"`
	// MaxResults bounds a list of locations or diagnostics, and MaxSymbols an
	// outline.
	MaxResults int `toml:"max_results"`
	MaxSymbols int `toml:"max_symbols"`
	// MaxOutputBytes bounds a result of the tool, and MaxArgumentBytes a call.
	MaxOutputBytes   int `toml:"max_output_bytes"`
	MaxArgumentBytes int `toml:"max_argument_bytes"`
	// MaxOutlineBytes takes the place of MaxOutputBytes for a file's outline, whose
	// JSON is five times its text. Its default is MaxOutputBytes, if that is set.
	MaxOutlineBytes int `toml:"max_outline_bytes"`
	// MaxConfigBytes bounds a configuration file.
	MaxConfigBytes int `toml:"max_config_bytes"`
	// MaxHoverChars bounds a hover, and MaxMessageChars the text of a diagnostic.
	MaxHoverChars   int `toml:"max_hover_chars"`
	MaxMessageChars int `toml:"max_message_chars"`

	// MaxServerRequests bounds what a server may ask during one wait.
	MaxServerRequests int `toml:"max_server_requests"`
	// MaxStderrBytes is how much of the end of its standard error is kept.
	MaxStderrBytes int `toml:"max_stderr_bytes"`
	// MaxSessionCalls bounds the concurrent calls of a session.
	MaxSessionCalls int `toml:"max_session_calls"`
	// MaxBaselineBytes bounds the earlier texts and problems that a session keeps.
	MaxBaselineBytes int `toml:"max_baseline_bytes"`
	// MaxWorkspaceEntries bounds the files and folders under a root.
	MaxWorkspaceEntries int `toml:"max_workspace_entries"`
	// MemoryLimitMB bounds a server's process tree, and ScratchLimitMB its scratch.
	MemoryLimitMB  int `toml:"memory_limit_mb"`
	ScratchLimitMB int `toml:"scratch_limit_mb"`
	// MaxProcesses bounds a server's processes and threads together, and
	// CPULimitPercent their processor time, where 100 is one core.
	MaxProcesses    int `toml:"max_processes"`
	CPULimitPercent int `toml:"cpu_limit_percent"`
	// MaxReasks is how often a request that a server put off is sent again. It is
	// a pointer because 0 is a setting.
	MaxReasks *int `toml:"max_reasks"`
}
