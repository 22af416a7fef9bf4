package config

import (
	"cmp"
	"fmt"
	"strconv"
)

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
	// WriteWaitSeconds is how long a write waits before its report says pending.
	WriteWaitSeconds float64 `toml:"write_wait_seconds"`
	// GracefulStopMillis is how long a server has to exit before it is killed.
	GracefulStopMillis int `toml:"graceful_stop_ms"`

	// MaxDiagnostics bounds the problems in one write report.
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

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	// MaxFileBytes bounds any configuration file.
	MaxFileBytes = mib

	// MaxTimeoutSeconds bounds every time-out but a checker's, which may have a whole
	// project to build.
	MaxTimeoutSeconds = 300
	maxCheckerSeconds = 3600

	defaultReasks = 10
)

// A bound is the range and default of one numeric key.
type bound[T int | float64] struct {
	key                 string
	value               *T
	fallback, low, high T
}

func (l *Limits) counts() []bound[int] {
	timeout := cmp.Or(l.TimeoutSeconds, 30)
	checkerTimeout := cmp.Or(l.TimeoutSeconds, 600)
	return []bound[int]{
		{"max_frame_bytes", &l.MaxFrameBytes, 16 * mib, kib, gib},
		{"max_header_bytes", &l.MaxHeaderBytes, 8 * kib, 128, mib},
		{"max_document_bytes", &l.MaxDocumentBytes, 16 * mib, 1, gib},
		{"max_open_documents", &l.MaxOpenDocuments, 64, 1, 4096},
		timeoutBound("timeout_seconds", &l.TimeoutSeconds, timeout),
		timeoutBound("slot_wait_seconds", &l.SlotWaitSeconds, timeout),
		timeoutBound("start_timeout_seconds", &l.StartTimeoutSeconds, timeout),
		timeoutBound("query_timeout_seconds", &l.QueryTimeoutSeconds, timeout),
		checkerTimeoutBound("checker_timeout_seconds", &l.CheckerTimeoutSeconds, checkerTimeout),
		{"graceful_stop_ms", &l.GracefulStopMillis, 500, 1, 10_000},
		{"max_diagnostics", &l.MaxDiagnostics, 20, 1, 1_000_000},
		{"max_dependents", &l.MaxDependents, 20_000, 1, 1_000_000},
		{"max_results", &l.MaxResults, 50, 1, 1_000_000},
		{"max_symbols", &l.MaxSymbols, 500, 1, 1_000_000},
		{"max_output_bytes", &l.MaxOutputBytes, 24 * kib, kib, gib},
		{"max_outline_bytes", &l.MaxOutlineBytes, cmp.Or(l.MaxOutputBytes, 48*kib), kib, gib},
		{"max_argument_bytes", &l.MaxArgumentBytes, 16 * kib, 64, mib},
		{"max_config_bytes", &l.MaxConfigBytes, MaxFileBytes, 64, MaxFileBytes},
		{"max_hover_chars", &l.MaxHoverChars, 4000, 1, mib},
		{"max_message_chars", &l.MaxMessageChars, 2000, 1, mib},
		{"max_server_requests", &l.MaxServerRequests, 2048, 1, 1_000_000},
		{"max_stderr_bytes", &l.MaxStderrBytes, 8 * kib, 1, mib},
		{"max_session_calls", &l.MaxSessionCalls, 1024, 1, 1_000_000},
		{"max_baseline_bytes", &l.MaxBaselineBytes, 64 * mib, 1, gib},
		{"max_workspace_entries", &l.MaxWorkspaceEntries, 1_000_000, 1, 100_000_000},
		memoryBound(&l.MemoryLimitMB, 4096),
		{"scratch_limit_mb", &l.ScratchLimitMB, 2048, 1, mib},
		{"max_processes", &l.MaxProcesses, 2048, 16, 1_000_000},
		{"cpu_limit_percent", &l.CPULimitPercent, 800, 1, 100_000},
	}
}

func (l *Limits) waits() []bound[float64] {
	return []bound[float64]{{"write_wait_seconds", &l.WriteWaitSeconds, 5, 0.001, MaxTimeoutSeconds}}
}

func (l *Limits) reasks() bound[int] {
	return bound[int]{"max_reasks", l.MaxReasks, defaultReasks, 0, 100}
}

func (f *Fleet) counts() []bound[int] {
	return []bound[int]{
		{"max_servers", &f.MaxServers, 0, 1, 100_000},
		{"max_starting", &f.MaxStarting, 0, 1, 100_000},
		{"max_queued", &f.MaxQueued, 4096, 1, 10_000_000},
		{"max_memory_mb", &f.MaxMemoryMB, 0, 16, gib},
	}
}

func (f *Fleet) waits() []bound[float64] {
	return []bound[float64]{{"idle_timeout_seconds", &f.IdleTimeoutSeconds, 300, 0.001, 1e7}}
}

func timeoutBound(key string, value *int, fallback int) bound[int] {
	return bound[int]{key, value, fallback, 1, MaxTimeoutSeconds}
}

func checkerTimeoutBound(key string, value *int, fallback int) bound[int] {
	return bound[int]{key, value, fallback, 1, maxCheckerSeconds}
}

func memoryBound(value *int, fallback int) bound[int] {
	return bound[int]{"memory_limit_mb", value, fallback, 16, mib}
}

func (b bound[T]) check(table string) error {
	if *b.value >= b.low && *b.value <= b.high {
		return nil
	}
	return fmt.Errorf("%s%s is %v; give a value from %s to %s, or leave it out", table, b.key, *b.value, decimal(b.low), decimal(b.high))
}

func decimal[T int | float64](n T) string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

// fill checks the values that are set, and gives the others their defaults.
func fill[T int | float64](table string, bounds ...bound[T]) error {
	for _, b := range bounds {
		if *b.value == 0 {
			*b.value = b.fallback
		} else if err := b.check(table); err != nil {
			return err
		}
	}
	return nil
}

// FillLimits checks l and gives it its defaults.
func FillLimits(l Limits) (Limits, error) {
	l.MaxReasks = new(*cmp.Or(l.MaxReasks, new(defaultReasks)))
	err := cmp.Or(fill("limits.", l.counts()...), fill("limits.", l.waits()...), l.reasks().check("limits."))
	return l, err
}

// FillFleet checks f and gives it the defaults that do not depend on the
// machine.
func FillFleet(f Fleet) (Fleet, error) {
	err := cmp.Or(fill("fleet.", f.counts()...), fill("fleet.", f.waits()...))
	return f, err
}

// ServerLimits applies a server's own bounds to limits that have been filled.
func ServerLimits(l Limits, s Server) (Limits, error) {
	err := fill("", timeoutBound("timeout_seconds", &s.TimeoutSeconds, 0), memoryBound(&s.MemoryLimitMB, l.MemoryLimitMB))
	l.MemoryLimitMB = s.MemoryLimitMB
	if t := s.TimeoutSeconds; t != 0 {
		l.SlotWaitSeconds, l.StartTimeoutSeconds, l.QueryTimeoutSeconds = t, t, t
	}
	return l, err
}

// Lower returns the lower of each limit that is set in both. It lists the keys
// that layer would have raised. base must have been filled.
func Lower(base, layer Limits) (Limits, []string) {
	raised := append(lower(base.counts(), layer.counts()), lower(base.waits(), layer.waits())...)
	base.SlotWaitSeconds = min(base.SlotWaitSeconds, cmp.Or(layer.SlotWaitSeconds, layer.TimeoutSeconds, MaxTimeoutSeconds))
	base.StartTimeoutSeconds = min(base.StartTimeoutSeconds, cmp.Or(layer.StartTimeoutSeconds, layer.TimeoutSeconds, MaxTimeoutSeconds))
	base.QueryTimeoutSeconds = min(base.QueryTimeoutSeconds, cmp.Or(layer.QueryTimeoutSeconds, layer.TimeoutSeconds, MaxTimeoutSeconds))
	base.CheckerTimeoutSeconds = min(base.CheckerTimeoutSeconds,
		cmp.Or(layer.CheckerTimeoutSeconds, layer.TimeoutSeconds, maxCheckerSeconds))
	base.MaxOutlineBytes = min(base.MaxOutlineBytes, cmp.Or(layer.MaxOutlineBytes, layer.MaxOutputBytes, gib))
	if layer.MaxReasks != nil && *layer.MaxReasks > *base.MaxReasks {
		raised = append(raised, "max_reasks")
	} else if layer.MaxReasks != nil {
		base.MaxReasks = layer.MaxReasks
	}
	return base, raised
}

func lower[T int | float64](base, layer []bound[T]) (raised []string) {
	for i, b := range base {
		if value := *layer[i].value; value > *b.value {
			raised = append(raised, b.key)
		} else if value != 0 {
			*b.value = value
		}
	}
	return raised
}
