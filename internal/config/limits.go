package config

import (
	"cmp"
	"fmt"
	"strconv"
)

// This file has the range and the default of each numeric key.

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

func limitCounts(l *Limits) []bound[int] {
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
		{"max_timeout_factor", &l.MaxTimeoutFactor, 20, 1, maxCheckerSeconds},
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

func limitWaits(l *Limits) []bound[float64] {
	return []bound[float64]{{"write_wait_seconds", &l.WriteWaitSeconds, 5, 0.001, MaxTimeoutSeconds}}
}

func limitReasks(l *Limits) bound[int] {
	return bound[int]{"max_reasks", l.MaxReasks, defaultReasks, 0, 100}
}

func fleetCounts(f *Fleet) []bound[int] {
	return []bound[int]{
		{"max_servers", &f.MaxServers, 0, 1, 100_000},
		{"max_starting", &f.MaxStarting, 0, 1, 100_000},
		{"max_queued", &f.MaxQueued, 4096, 1, 10_000_000},
		{"max_memory_mb", &f.MaxMemoryMB, 0, 16, gib},
	}
}

func fleetWaits(f *Fleet) []bound[float64] {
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
			continue
		}
		if err := b.check(table); err != nil {
			return err
		}
	}
	return nil
}

// FillLimits checks l and gives it its defaults.
func FillLimits(l Limits) (Limits, error) {
	reasks := defaultReasks
	if l.MaxReasks != nil {
		reasks = *l.MaxReasks
	}
	l.MaxReasks = &reasks
	err := cmp.Or(
		fill("limits.", limitCounts(&l)...),
		fill("limits.", limitWaits(&l)...),
		limitReasks(&l).check("limits."))
	return l, err
}

// FillFleet checks f and gives it the defaults that do not depend on the
// machine.
func FillFleet(f Fleet) (Fleet, error) {
	err := cmp.Or(fill("fleet.", fleetCounts(&f)...), fill("fleet.", fleetWaits(&f)...))
	return f, err
}

// ServerLimits applies a server's own bounds to limits that have been filled.
func ServerLimits(l Limits, s Server) (Limits, error) {
	err := fill("",
		timeoutBound("timeout_seconds", &s.TimeoutSeconds, 0),
		memoryBound(&s.MemoryLimitMB, l.MemoryLimitMB))
	l.MemoryLimitMB = s.MemoryLimitMB
	if t := s.TimeoutSeconds; t != 0 {
		l.SlotWaitSeconds = t
		l.StartTimeoutSeconds = t
		l.QueryTimeoutSeconds = t
	}
	return l, err
}

// Lower returns the lower of each limit that is set in both. It lists the keys
// that layer would have raised. base must have been filled.
func Lower(base, layer Limits) (Limits, []string) {
	raised := lower(limitCounts(&base), limitCounts(&layer))
	raised = append(raised, lower(limitWaits(&base), limitWaits(&layer))...)

	// Some limits default to a general one, so a layer that lowers that lowers them too.
	follow := func(limit *int, own, general int) { *limit = min(*limit, cmp.Or(own, general, *limit)) }
	follow(&base.SlotWaitSeconds, layer.SlotWaitSeconds, layer.TimeoutSeconds)
	follow(&base.StartTimeoutSeconds, layer.StartTimeoutSeconds, layer.TimeoutSeconds)
	follow(&base.QueryTimeoutSeconds, layer.QueryTimeoutSeconds, layer.TimeoutSeconds)
	follow(&base.CheckerTimeoutSeconds, layer.CheckerTimeoutSeconds, layer.TimeoutSeconds)
	follow(&base.MaxOutlineBytes, layer.MaxOutlineBytes, layer.MaxOutputBytes)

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
