// Package config holds the operator's configuration as it was written, and
// reads it from TOML. Package catalog turns it into what a session uses.
//
// The root package declares these structs again, with the meaning of each field,
// so that go doc shows them. A new key goes in both places, in the same order;
// the compiler and the root package's tests hold the two in step.
package config

import (
	"encoding/json"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// Config is the operator's configuration. The zero value has no servers, and a
// zero field means its default.
type Config struct {
	Safety           string            `toml:"safety"`
	ExtraActions     []messages.Action `toml:"extra_actions"`
	ReportHints      bool              `toml:"report_hints"`
	LibraryLocations bool              `toml:"library_locations"`
	AllowHardlinks   []string          `toml:"allow_hardlinks"`

	Servers []Server `toml:"-"`
	Limits  Limits   `toml:"limits"`
	Fleet   Fleet    `toml:"fleet"`
	Sandbox Sandbox  `toml:"sandbox"`

	Warnings []string `toml:"-"`
}

// Server describes one language server, or a preset. It names no new type, so
// that the root package's ServerConfig can stand wherever it does.
type Server = struct {
	Name     string `toml:"name"`
	Preset   string `toml:"preset"`
	Disabled bool   `toml:"-"`

	Command          string            `toml:"command"`
	Args             []string          `toml:"args"`
	RequiredArgs     []string          `toml:"required_args"`
	Env              map[string]string `toml:"env"`
	Install          string            `toml:"install"`
	ReadPaths        []string          `toml:"read_paths"`
	Toolchain        string            `toml:"toolchain"`
	RunWorkspaceCode bool              `toml:"run_workspace_code"`

	Extensions      []string          `toml:"extensions"`
	Files           []string          `toml:"files"`
	LanguageID      string            `toml:"language_id"`
	LanguageIDs     map[string]string `toml:"language_ids"`
	DiagnosticsOnly *bool             `toml:"diagnostics_only"`

	InitializationOptions json.RawMessage `toml:"-"`
	Settings              json.RawMessage `toml:"-"`
	WorkspaceCodeOptions  json.RawMessage `toml:"-"`
	OptionsSection        string          `toml:"options_section"`
	DynamicRegistration   *bool           `toml:"dynamic_registration"`

	Diagnostics   string   `toml:"diagnostics"`
	Reopen        string   `toml:"reopen"`
	Ready         string   `toml:"ready"`
	ProjectReload string   `toml:"project_reload"`
	Imports       string   `toml:"imports"`
	ProjectFiles  []string `toml:"project_files"`
	IndexesOnce   *bool    `toml:"indexes_once"`
	EmptyErrors   []string `toml:"empty_errors"`

	UncheckedErrors  []string `toml:"unchecked_errors"`
	UncheckedCodes   []string `toml:"unchecked_codes"`
	PlantedFault     *string  `toml:"planted_fault"`
	UncheckedReason  string   `toml:"unchecked_reason"`
	MissesUnresolved *bool    `toml:"misses_unresolved"`
	Caveat           *string  `toml:"caveat"`

	Lifetime       string `toml:"lifetime"`
	TimeoutSeconds int    `toml:"-"`
	MemoryLimitMB  int    `toml:"-"`
}

// Fleet is the budget that all of an engine's sessions share.
type Fleet struct {
	MaxServers         int     `toml:"max_servers"`
	MaxStarting        int     `toml:"max_starting"`
	MaxQueued          int     `toml:"max_queued"`
	MaxMemoryMB        int     `toml:"max_memory_mb"`
	IdleTimeoutSeconds float64 `toml:"idle_timeout_seconds"`
	ScratchDir         string  `toml:"scratch_dir"`
	CacheDir           string  `toml:"cache_dir"`
}

// Sandbox chooses a built-in backend.
type Sandbox struct {
	Backend    string        `toml:"backend"`
	Helper     string        `toml:"helper"`
	AcceptGaps []sandbox.Gap `toml:"accept_gaps"`
}
