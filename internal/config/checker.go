package config

import (
	"cmp"
	"fmt"
	"strings"
)

// Checker describes a command that judges a project, and ends. Preset alone is
// enough. With no preset, it needs a command, files to judge, and a way to read
// what it prints.
type Checker struct {
	// Name defaults to Preset.
	Name   string `toml:"name"`
	Preset string `toml:"preset"`
	// Disabled is enabled = false.
	Disabled bool `toml:"-"`

	// Command is a name on PATH or an absolute path. For a preset, it takes the place
	// of both the project's program and the one on PATH.
	Command string `toml:"command"`
	// Args are its arguments, which a preset adds to its own. In these and in Env,
	// ${scratch} and ${root} stand for places.
	Args []string `toml:"args"`
	// Env is added to the few variables that every program gets.
	Env map[string]string `toml:"env"`
	// ReadPaths are further files and folders that it may read.
	ReadPaths []string `toml:"read_paths"`
	// RunWorkspaceCode lets it be the project's own program, and load the project's
	// plugins and build scripts, inside the sandbox.
	RunWorkspaceCode bool `toml:"run_workspace_code"`

	// Extensions and Files name the files that it judges, as for a server.
	Extensions []string `toml:"extensions"`
	Files      []string `toml:"files"`
	// Markers are names or globs of files. It runs in each folder that has one, and
	// by default in the root.
	Markers []string `toml:"markers"`

	// Pattern is a regular expression for a line of its output, with the groups path
	// and message, and any of line, column, severity and code.
	Pattern string `toml:"pattern"`
	// Format is "sarif", in place of a pattern.
	Format string `toml:"format"`

	// TimeoutSeconds and MemoryLimitMB override those of Limits.
	TimeoutSeconds int `toml:"-"`
	MemoryLimitMB  int `toml:"-"`
}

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
