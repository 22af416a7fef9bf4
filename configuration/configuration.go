// Package configuration has the fields of the operator's configuration. Each is a key of
// docs/configuration.md.
//
// A host need not import it. Package lspfleet has these types as Config, ServerConfig,
// CheckerConfig, Limits, FleetConfig and SandboxConfig, and reads them from TOML.
package configuration

import (
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// Config has the fields of lspfleet.Config. The zero value has no servers, and a zero field
// means its default.
type Config struct {
	// Safety is "standard", or "strict" to have the host approve each start.
	Safety string `toml:"safety"`
	// ExtraActions opts in to search, implementation, callers, callees, read and tests.
	ExtraActions []messages.Action `toml:"extra_actions"`
	// ReportHints includes hints in write reports.
	ReportHints bool `toml:"report_hints"`
	// LibraryLocations lets results point into the libraries that a server may
	// read, such as the standard library and the module cache.
	LibraryLocations bool `toml:"library_locations"`
	// AllowHardlinks are globs, relative to a root, of files that may be read
	// though they have other hard links.
	AllowHardlinks []string `toml:"allow_hardlinks"`

	// Servers are the [[lsp_servers]] tables.
	Servers []Server `toml:"-"`
	// Checkers are the [[checkers]] tables. A server's preset brings its language's
	// checkers without one.
	Checkers []Checker `toml:"-"`

	Limits  Limits  `toml:"limits"`
	Fleet   Fleet   `toml:"fleet"`
	Sandbox Sandbox `toml:"sandbox"`

	// Warnings say what was ignored in the files that were read.
	Warnings []string `toml:"-"`
}

// Fleet is the budget that all of an engine's sessions share.
type Fleet struct {
	// MaxServers bounds the servers that run, and MaxStarting those of them that
	// are starting. Their defaults fit the machine.
	MaxServers  int `toml:"max_servers"`
	MaxStarting int `toml:"max_starting"`
	// MaxQueued bounds the starts that wait for a slot.
	MaxQueued int `toml:"max_queued"`
	// MaxMemoryMB bounds all servers together: by default, to half of the memory.
	MaxMemoryMB int `toml:"max_memory_mb"`
	// IdleTimeoutSeconds is how long an unused server is kept.
	IdleTimeoutSeconds float64 `toml:"idle_timeout_seconds"`
	// ScratchDir is where scratch folders live: by default, the system's
	// temporary folder.
	ScratchDir string `toml:"scratch_dir"`
	// CacheDir, if set, keeps warm templates between runs.
	CacheDir string `toml:"cache_dir"`
	// UserCaches lets servers and checkers start from the user's caches outside the
	// workspace, which hold other projects' work. The command's default is true.
	UserCaches *bool `toml:"user_caches"`
}

// Sandbox chooses a built-in sandbox.
type Sandbox struct {
	// Backend is "namespaces", "landlock" or "unconfined".
	Backend string `toml:"backend"`
	// Helper is an executable to run in place of the host's own.
	Helper string `toml:"helper"`
	// AcceptGaps is for the landlock and unconfined backends.
	AcceptGaps []sandbox.Gap `toml:"accept_gaps"`
	// Wrapper is a confining command for the unconfined backend to put in front of
	// each server.
	Wrapper []string `toml:"wrapper"`
}
