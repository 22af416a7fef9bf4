package config

import (
	"cmp"
	"fmt"
	"strings"
)

// This file reads a [[checkers]] table.

// FormatSARIF is the one value of a checker's format.
const FormatSARIF = "sarif"

// checkerTable adds the keys whose TOML form differs from their Go form.
type checkerTable struct {
	Checker
	Enabled *bool       `toml:"enabled"`
	Timeout *int        `toml:"timeout_seconds"`
	Memory  *int        `toml:"memory_limit_mb"`
	Vars    stringTable `toml:"env"`
}

func (t checkerTable) off() bool { return t.Enabled != nil && !*t.Enabled }

func (f *file) addChecker(t checkerTable) error {
	c := t.Checker
	c.Disabled = f.switchedOff() || t.off()
	c.Env = t.Vars
	where := fmt.Sprintf("checker %q: ", CheckerName(c))
	var badTimeout, badMemory error
	if t.Timeout != nil {
		c.TimeoutSeconds = *t.Timeout
		badTimeout = checkerTimeoutBound("timeout_seconds", t.Timeout, 0).check(where)
	}
	if t.Memory != nil {
		c.MemoryLimitMB = *t.Memory
		badMemory = memoryBound(t.Memory, 0).check(where)
	}
	f.Checkers = append(f.Checkers, c)
	return cmp.Or(badTimeout, badMemory)
}

// CheckerName is the name that a checker goes by.
func CheckerName(c Checker) string { return cmp.Or(c.Name, strings.ToLower(c.Preset)) }

// CheckerLimits applies a checker's own bounds to limits that have been filled.
func CheckerLimits(l Limits, c Checker) (Limits, error) {
	err := fill("",
		checkerTimeoutBound("timeout_seconds", &c.TimeoutSeconds, l.CheckerTimeoutSeconds),
		memoryBound(&c.MemoryLimitMB, l.MemoryLimitMB))
	l.CheckerTimeoutSeconds = c.TimeoutSeconds
	l.MemoryLimitMB = c.MemoryLimitMB
	return l, err
}
