package verdict

import (
	"github.com/lspfleet/lspfleet/internal/config"
)

// This file has a checker as the catalog resolves it.

// A Checker is an enabled checker, with its preset and every key filled in.
type Checker struct {
	config.Checker
	Rules  Preset
	Limits config.Limits
	// Servers are those that brought it. Server is the first of them, or nil.
	Server  *config.Server
	Servers []*config.Server
	// Handles reports whether a file is of the language that it judges.
	Handles func(path string) bool
	// IsProjectFile reports whether a file is one of its markers, or configures its server.
	IsProjectFile func(path string) bool
	// AtWrites says that no server checks its files, so a write's report waits for it.
	AtWrites bool
}

// Reads reports whether a file is of its language, or configures a project of that.
func (c *Checker) Reads(path string) bool { return c.Handles(path) || c.IsProjectFile(path) }
