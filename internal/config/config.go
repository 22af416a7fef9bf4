// Package config holds the operator's configuration as it was written, and
// reads it from TOML. Package catalog turns it into what a session uses.
//
// The root package aliases these types, so their exported fields and methods
// are public API.
package config

import (
	"encoding/json"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// Config is the operator's configuration. The zero value has no servers, and a
// zero field means its default.
type Config struct {
	// Safety is "standard", or "strict" to have the host approve each start.
	Safety string `toml:"safety"`
	// ExtraActions opts in to search, implementation, callers and callees.
	ExtraActions []messages.Action `toml:"extra_actions"`
	// ReportHints includes hints in write reports.
	ReportHints bool `toml:"report_hints"`
	// AllowHardlinks are globs, relative to a root, of files that may be read
	// though they have other hard links.
	AllowHardlinks []string `toml:"allow_hardlinks"`

	Servers []Server `toml:"-"`
	Limits  Limits   `toml:"limits"`
	Fleet   Fleet    `toml:"fleet"`
	Sandbox Sandbox  `toml:"sandbox"`

	// Warnings say what was ignored in the files that were read.
	Warnings []string `toml:"-"`
}

// Server describes one language server. Its preset fills in what is left out.
type Server struct {
	// Name defaults to Preset.
	Name string `toml:"name"`
	// Preset defaults to the one whose program Command names, if any. "none"
	// asks for no preset.
	Preset   string `toml:"preset"`
	Disabled bool   `toml:"-"`

	// Command is a name on PATH or an absolute path.
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	// ReadPaths are further files and folders that the server may read.
	ReadPaths []string `toml:"read_paths"`
	// Toolchain names the rules that find what else it needs to read.
	Toolchain string `toml:"toolchain"`

	// Extensions have no leading dot. Files are names or globs, and win over
	// another server's Extensions. Both match in any letter case.
	Extensions []string `toml:"extensions"`
	Files      []string `toml:"files"`
	// LanguageID defaults to the usual one for a file's extension.
	// LanguageIDs overrides it by extension.
	LanguageID  string            `toml:"language_id"`
	LanguageIDs map[string]string `toml:"language_ids"`
	// DiagnosticsOnly makes a companion, which may share its files with a
	// server that navigates.
	DiagnosticsOnly *bool `toml:"diagnostics_only"`

	// InitializationOptions and Settings are JSON objects, merged over the
	// preset's.
	InitializationOptions json.RawMessage `toml:"-"`
	Settings              json.RawMessage `toml:"-"`
	DynamicRegistration   *bool           `toml:"dynamic_registration"`

	// Diagnostics, Reopen, Ready and ProjectReload name strategies.
	Diagnostics   string `toml:"diagnostics"`
	Reopen        string `toml:"reopen"`
	Ready         string `toml:"ready"`
	ProjectReload string `toml:"project_reload"`
	// ProjectFiles are names or globs of the files that configure a project.
	ProjectFiles []string `toml:"project_files"`
	// EmptyErrors are parts of error messages which mean only that nothing is
	// at the position.
	EmptyErrors []string `toml:"empty_errors"`

	// Lifetime is "session", or "query" for a process per call.
	Lifetime string `toml:"lifetime"`
	// TimeoutSeconds and MemoryLimitMB override those of [Limits].
	TimeoutSeconds int `toml:"-"`
	MemoryLimitMB  int `toml:"-"`
}

// Fleet is the budget that all of an engine's sessions share.
type Fleet struct {
	MaxServers         int     `toml:"max_servers"`
	MaxStarting        int     `toml:"max_starting"`
	MaxQueued          int     `toml:"max_queued"`
	MaxMemoryMB        int     `toml:"max_memory_mb"`
	IdleTimeoutSeconds float64 `toml:"idle_timeout_seconds"`
	// ScratchDir is where scratch folders live: by default, the system's
	// temporary folder.
	ScratchDir string `toml:"scratch_dir"`
	// CacheDir, if set, keeps warm templates between runs.
	CacheDir string `toml:"cache_dir"`
}

// Sandbox chooses a built-in backend.
type Sandbox struct {
	// Backend is "namespaces" or "landlock".
	Backend string `toml:"backend"`
	// Helper is an executable to run in place of the host's own.
	Helper string `toml:"helper"`
	// AcceptGaps is for the landlock backend.
	AcceptGaps []sandbox.Gap `toml:"accept_gaps"`
}

// The values of the keys that name a choice. The first of each is the default.
const (
	SafetyStandard = "standard"
	SafetyStrict   = "strict"

	BackendNamespaces = "namespaces"
	BackendLandlock   = "landlock"

	LifetimeSession = "session"
	LifetimeQuery   = "query"

	// DiagnosticsAuto pulls if the server offers it, and otherwise waits for
	// a push.
	DiagnosticsAuto = "auto"
	DiagnosticsPull = "pull"
	DiagnosticsPush = "push"
	// DiagnosticsTSServer pulls through typescript-language-server's command.
	DiagnosticsTSServer = "tsserver"

	// ReopenSilent reopens a document when its server may have nothing new to
	// say, and says nothing.
	ReopenSilent = "silent"
	// ReopenIncludes reopens a document unless it alone has changed, and none
	// of its preprocessor lines. Otherwise clangd reports from an old preamble.
	ReopenIncludes = "includes"
	ReopenNever    = "never"

	// ReadyProgress trusts no answer while the server reports work in progress.
	ReadyProgress = "progress"
	// ReadyIndexing is like ReadyProgress, for answers across files only.
	ReadyIndexing = "indexing"
	// ReadyServerStatus waits for rust-analyzer to say that it is quiescent.
	ReadyServerStatus = "server-status"
	// ReadyFirstAnswer asks about one file before the first question across
	// files.
	ReadyFirstAnswer = "first-answer"
	ReadyNone        = "none"

	// ReloadRestart discards the server when a project file changes, since
	// most servers reload later and do not say when.
	ReloadRestart = "restart"
	ReloadNotify  = "notify"

	// NoPreset keeps a preset from being inferred from the command.
	NoPreset = "none"
)
