package configuration

import "encoding/json"

// This file has the keys of an [[lsp_servers]] table.

// Server describes one language server. Preset alone is enough: it fills in
// whatever is left out or empty.
type Server struct {
	// Name defaults to Preset.
	Name string `toml:"name"`
	// Preset defaults to the one whose program Command names, if any. "none"
	// asks for no preset.
	Preset string `toml:"preset"`
	// Disabled is enabled = false.
	Disabled bool `toml:"-"`

	// Command is a name on PATH or an absolute path.
	Command string `toml:"command"`
	// Args are its arguments. In these, in Env and in the tables for the server,
	// ${scratch}, ${root}, ${root_uri} and ${package:NAME} stand for places.
	Args []string `toml:"args"`
	// RequiredArgs are added to Args, unless those already name the flag.
	RequiredArgs []string `toml:"required_args"`
	// Env is added to the few variables that every server gets.
	Env map[string]string `toml:"env"`
	// Helpers are programs that the server runs, and cannot check a file without.
	Helpers []string `toml:"helpers"`
	// Install is the command to suggest when the program is missing. It is
	// never run.
	Install string `toml:"install"`
	// ReadPaths are further files and folders that the server may read.
	ReadPaths []string `toml:"read_paths"`
	// Toolchain names the rules that find what else it needs to read.
	Toolchain string `toml:"toolchain"`
	// RunWorkspaceCode lets it run the workspace's build scripts, macros and
	// plugins, inside the sandbox. No preset and no project can turn it on.
	RunWorkspaceCode bool `toml:"run_workspace_code"`
	// NeedsWorkspaceCode says that it cannot be kept from running such code, and
	// so starts only with RunWorkspaceCode.
	NeedsWorkspaceCode *bool `toml:"needs_workspace_code"`

	// Extensions have no leading dot. Files are names or globs, and win over
	// another server's Extensions. Both match in any letter case.
	Extensions []string `toml:"extensions"`
	Files      []string `toml:"files"`
	// ExceptFiles are names or globs of files that it is never given.
	ExceptFiles []string `toml:"except_files"`
	// LanguageID defaults to the usual one for a file's extension.
	// LanguageIDs overrides it by extension, or by a glob that has a * or a /.
	LanguageID  string            `toml:"language_id"`
	LanguageIDs map[string]string `toml:"language_ids"`
	// DiagnosticsOnly makes a companion, which may share its files with a
	// server that navigates.
	DiagnosticsOnly *bool `toml:"diagnostics_only"`

	// InitializationOptions and Settings are JSON objects, merged key by key
	// over the preset's.
	InitializationOptions json.RawMessage `toml:"-"`
	Settings              json.RawMessage `toml:"-"`
	// WorkspaceCodeOptions are merged over InitializationOptions when
	// RunWorkspaceCode is set.
	WorkspaceCodeOptions json.RawMessage `toml:"-"`
	// OptionsSection names a section of Settings that the server would take in
	// place of all its InitializationOptions. It is merged into those instead.
	OptionsSection string `toml:"options_section"`
	// DynamicRegistration acknowledges the server's registrations.
	DynamicRegistration *bool `toml:"dynamic_registration"`

	// Diagnostics names how diagnostics are had, Reopen when a document is
	// opened anew, Ready when answers can be trusted, and ProjectReload what
	// follows a change to one of ProjectFiles. docs/configuration.md has the choices.
	Diagnostics   string `toml:"diagnostics"`
	Reopen        string `toml:"reopen"`
	Ready         string `toml:"ready"`
	ProjectReload string `toml:"project_reload"`
	// Barrier is, for diagnostics = "barrier", the method of a request that the
	// server answers only after it has pushed a file's diagnostics. BarrierParams
	// is its JSON, with ${uri} for the file; by default it names the file's start.
	Barrier       string `toml:"barrier"`
	BarrierParams string `toml:"barrier_params"`
	// QuietMillis is, for diagnostics = "quiet", how long the server must have
	// said nothing: by default 1,000.
	QuietMillis int `toml:"quiet_ms"`
	// ReadyAfter is a regular expression. The server has not started until it has
	// sent a message whose "METHOD PARAMS" match.
	ReadyAfter string `toml:"ready_after"`
	// Imports names the rules that find the files which can see a changed one:
	// "all", "none", or the name of a language, such as "go".
	Imports string `toml:"imports"`
	// OtherFiles names how the files that were not written are checked: "open",
	// "closed" or "package".
	OtherFiles string `toml:"other_files"`
	// Checker is "project" to bring the checkers of the preset's language, or "server"
	// to bring none. The name of a checker that can, such as "cargo", also has that
	// find the problems of each write, when RunWorkspaceCode allows it.
	Checker string `toml:"checker"`
	// ProjectFiles are names or globs of the files that configure a project.
	ProjectFiles []string `toml:"project_files"`
	// IndexesOnce says that it indexes a closed file only when it starts.
	IndexesOnce *bool `toml:"indexes_once"`
	// EmptyErrors are parts of error messages which mean only that nothing is
	// at the position.
	EmptyErrors []string `toml:"empty_errors"`

	// UncheckedErrors are parts of error messages, and UncheckedCodes are codes
	// of diagnostics, by which the server says that it does not check a file.
	UncheckedErrors []string `toml:"unchecked_errors"`
	UncheckedCodes  []string `toml:"unchecked_codes"`
	// PlantedFault is for a server that does not say so: a line that draws a
	// diagnostic at the end of any file that it checks. "" plants none. A
	// server with no preset gets a generic one, and is only unproven if it misses that.
	PlantedFault *string `toml:"planted_fault"`
	// UncheckedReason tells the agent why a file may be unchecked, and what to do.
	UncheckedReason string `toml:"unchecked_reason"`
	// MissesUnresolved says that a name may fail to resolve with no diagnostic.
	MissesUnresolved *bool `toml:"misses_unresolved"`
	// Caveat names what the server never checks. It goes with its diagnostics.
	Caveat *string `toml:"caveat"`

	// UnresolvedImports are regular expressions that match "CODE: message" where
	// the server cannot resolve an import. Their one group is its name.
	UnresolvedImports []string `toml:"unresolved_imports"`
	// UnresolvedEffects match the problems that follow from such an import. They
	// are dropped where the environment is to blame for it.
	UnresolvedEffects []string `toml:"unresolved_effects"`
	// UnresolvedWarning is a part of the warning by which the server says that
	// it has loaded no dependency. If set, nothing else blames the environment.
	UnresolvedWarning string `toml:"unresolved_warning"`
	// UnresolvedCure is the advice on an import that was unresolved all along.
	UnresolvedCure string `toml:"unresolved_cure"`
	// RefusesEncodings are those of "utf-16" and "legacy" that the language's
	// compiler refuses. A file that is saved so has an error.
	RefusesEncodings []string `toml:"refuses_encodings"`

	// Lifetime is "session", or "query" for a process per call.
	Lifetime string `toml:"lifetime"`
	// TimeoutSeconds and MemoryLimitMB override those of Limits.
	TimeoutSeconds int `toml:"-"`
	MemoryLimitMB  int `toml:"-"`
}
