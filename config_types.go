// Code generated from internal/config by go generate. DO NOT EDIT.

package lspfleet

import "github.com/lspfleet/lspfleet/internal/config"

// Config is the operator's configuration. Each field is a key of
// docs/configuration.md. The zero value has no servers, and a zero field means
// its default. Its method Restrict(project []byte) error adds a project's own,
// untrusted, file, which can only lower limits and switch servers off.
//
// Its fields are:
//
//	// Safety is "standard", or "strict" to have the host approve each start.
//	Safety string
//	// ExtraActions opts in to search, implementation, callers, callees and read.
//	ExtraActions []messages.Action
//	// ReportHints includes hints in write reports.
//	ReportHints bool
//	// LibraryLocations lets results point into the libraries that a server may
//	// read, such as the standard library and the module cache.
//	LibraryLocations bool
//	// AllowHardlinks are globs, relative to a root, of files that may be read
//	// though they have other hard links.
//	AllowHardlinks []string
//
//	// Servers are the [[lsp_servers]] tables.
//	Servers []ServerConfig
//	// Checkers are the [[checkers]] tables. A server's preset brings its language's
//	// checkers without one.
//	Checkers []CheckerConfig
//
//	Limits  Limits
//	Fleet   FleetConfig
//	Sandbox SandboxConfig
//
//	// Warnings say what was ignored in the files that were read.
//	Warnings []string
type Config = config.Config

// ServerConfig describes one language server. Preset alone is enough: it fills in
// whatever is left out or empty.
//
// Its fields are:
//
//	// Name defaults to Preset.
//	Name string
//	// Preset defaults to the one whose program Command names, if any. "none"
//	// asks for no preset.
//	Preset string
//	// Disabled is enabled = false.
//	Disabled bool
//
//	// Command is a name on PATH or an absolute path.
//	Command string
//	// Args are its arguments. In these, in Env and in the tables for the server,
//	// ${scratch}, ${root}, ${root_uri} and ${package:NAME} stand for places.
//	Args []string
//	// RequiredArgs are added to Args, unless those already name the flag.
//	RequiredArgs []string
//	// Env is added to the few variables that every server gets.
//	Env map[string]string
//	// Helpers are programs that the server runs, and cannot check a file without.
//	Helpers []string
//	// Install is the command to suggest when the program is missing. It is
//	// never run.
//	Install string
//	// ReadPaths are further files and folders that the server may read.
//	ReadPaths []string
//	// Toolchain names the rules that find what else it needs to read.
//	Toolchain string
//	// RunWorkspaceCode lets it run the workspace's build scripts, macros and
//	// plugins, inside the sandbox. No preset and no project can turn it on.
//	RunWorkspaceCode bool
//	// NeedsWorkspaceCode says that it cannot be kept from running such code, and
//	// so starts only with RunWorkspaceCode.
//	NeedsWorkspaceCode *bool
//
//	// Extensions have no leading dot. Files are names or globs, and win over
//	// another server's Extensions. Both match in any letter case.
//	Extensions []string
//	Files      []string
//	// ExceptFiles are names or globs of files that it is never given.
//	ExceptFiles []string
//	// LanguageID defaults to the usual one for a file's extension.
//	// LanguageIDs overrides it by extension, or by a glob that has a * or a /.
//	LanguageID  string
//	LanguageIDs map[string]string
//	// DiagnosticsOnly makes a companion, which may share its files with a
//	// server that navigates.
//	DiagnosticsOnly *bool
//
//	// InitializationOptions and Settings are JSON objects, merged key by key
//	// over the preset's.
//	InitializationOptions json.RawMessage
//	Settings              json.RawMessage
//	// WorkspaceCodeOptions are merged over InitializationOptions when
//	// RunWorkspaceCode is set.
//	WorkspaceCodeOptions json.RawMessage
//	// OptionsSection names a section of Settings that the server would take in
//	// place of all its InitializationOptions. It is merged into those instead.
//	OptionsSection string
//	// DynamicRegistration acknowledges the server's registrations.
//	DynamicRegistration *bool
//
//	// Diagnostics names how diagnostics are had, Reopen when a document is
//	// opened anew, Ready when answers can be trusted, and ProjectReload what
//	// follows a change to one of ProjectFiles. docs/servers.md has the choices.
//	Diagnostics   string
//	Reopen        string
//	Ready         string
//	ProjectReload string
//	// Barrier is, for diagnostics = "barrier", the method of a request that the
//	// server answers only after it has pushed a file's diagnostics. BarrierParams
//	// is its JSON, with ${uri} for the file; by default it names the file's start.
//	Barrier       string
//	BarrierParams string
//	// QuietMillis is, for diagnostics = "quiet", how long the server must have
//	// said nothing: by default 1,000.
//	QuietMillis int
//	// ReadyAfter is a regular expression. The server has not started until it has
//	// sent a message whose "METHOD PARAMS" match.
//	ReadyAfter string
//	// Imports names the rules that find the files which can see a changed one:
//	// "all", "none", "go", "typescript", "python", "c", "rust" or "java".
//	Imports string
//	// OtherFiles names how the files that were not written are checked: "open",
//	// "closed" or "package".
//	OtherFiles string
//	// Checker is "project" to bring the checkers of the preset's language, or "server"
//	// to bring none. "cargo" also has cargo check find the problems of each write,
//	// when RunWorkspaceCode allows it.
//	Checker string
//	// ProjectFiles are names or globs of the files that configure a project.
//	ProjectFiles []string
//	// IndexesOnce says that it indexes a closed file only when it starts.
//	IndexesOnce *bool
//	// EmptyErrors are parts of error messages which mean only that nothing is
//	// at the position.
//	EmptyErrors []string
//
//	// UncheckedErrors are parts of error messages, and UncheckedCodes are codes
//	// of diagnostics, by which the server says that it does not check a file.
//	UncheckedErrors []string
//	UncheckedCodes  []string
//	// PlantedFault is for a server that does not say so: a line that draws a
//	// diagnostic at the end of any file that it checks. "" plants none. A
//	// server with no preset gets a generic one, and is only unproven if it misses that.
//	PlantedFault *string
//	// UncheckedReason tells the agent why a file may be unchecked, and what to do.
//	UncheckedReason string
//	// MissesUnresolved says that a name may fail to resolve with no diagnostic.
//	MissesUnresolved *bool
//	// Caveat names what the server never checks. It goes with its diagnostics.
//	Caveat *string
//
//	// UnresolvedImports are regular expressions that match "CODE: message" where
//	// the server cannot resolve an import. Their one group is its name.
//	UnresolvedImports []string
//	// UnresolvedEffects match the problems that follow from such an import. They
//	// are dropped where the environment is to blame for it.
//	UnresolvedEffects []string
//	// UnresolvedWarning is a part of the warning by which the server says that
//	// it has loaded no dependency. If set, nothing else blames the environment.
//	UnresolvedWarning string
//	// UnresolvedCure is the advice on an import that was unresolved all along.
//	UnresolvedCure string
//	// RefusesEncodings are those of "utf-16" and "legacy" that the language's
//	// compiler refuses. A file that is saved so has an error.
//	RefusesEncodings []string
//
//	// Lifetime is "session", or "query" for a process per call.
//	Lifetime string
//	// TimeoutSeconds and MemoryLimitMB override those of Limits.
//	TimeoutSeconds int
//	MemoryLimitMB  int
type ServerConfig = config.Server

// CheckerConfig describes a command that judges a project, and ends. Preset alone is
// enough. With no preset, it needs a command, files to judge, and a way to read
// what it prints.
//
// Its fields are:
//
//	// Name defaults to Preset.
//	Name   string
//	Preset string
//	// Disabled is enabled = false.
//	Disabled bool
//
//	// Command is a name on PATH or an absolute path. For a preset, it takes the place
//	// of both the project's program and the one on PATH.
//	Command string
//	// Args are its arguments, which a preset adds to its own. In these and in Env,
//	// ${scratch} and ${root} stand for places.
//	Args []string
//	// Env is added to the few variables that every program gets.
//	Env map[string]string
//	// ReadPaths are further files and folders that it may read.
//	ReadPaths []string
//	// RunWorkspaceCode lets it be the project's own program, and load the project's
//	// plugins and build scripts, inside the sandbox.
//	RunWorkspaceCode bool
//
//	// Extensions and Files name the files that it judges, as for a server.
//	Extensions []string
//	Files      []string
//	// Markers are names or globs of files. It runs in each folder that has one, and
//	// by default in the root.
//	Markers []string
//
//	// Pattern is a regular expression for a line of its output, with the groups path
//	// and message, and any of line, column, severity and code.
//	Pattern string
//	// Format is "sarif", in place of a pattern.
//	Format string
//
//	// TimeoutSeconds and MemoryLimitMB override those of Limits.
//	TimeoutSeconds int
//	MemoryLimitMB  int
type CheckerConfig = config.Checker

// Limits bound a session and each of its servers. A zero field means its default.
// docs/limits.md gives the defaults, the ranges, and what happens beyond each.
//
// Its fields are:
//
//	// MaxFrameBytes and MaxHeaderBytes bound one message from a server.
//	MaxFrameBytes  int
//	MaxHeaderBytes int
//	// MaxDocumentBytes bounds a file that is shown to a server.
//	MaxDocumentBytes int
//	// MaxOpenDocuments bounds the files that one server has open.
//	MaxOpenDocuments int
//
//	// TimeoutSeconds is the default of the next three, which bound the wait for
//	// a slot, a start, and an answer.
//	TimeoutSeconds      int
//	SlotWaitSeconds     int
//	StartTimeoutSeconds int
//	QueryTimeoutSeconds int
//	// CheckerTimeoutSeconds bounds one run of a checker. Its default is TimeoutSeconds,
//	// if that is set.
//	CheckerTimeoutSeconds int
//	// WriteWaitSeconds is how long a write waits before its report says pending.
//	WriteWaitSeconds float64
//	// GracefulStopMillis is how long a server has to exit before it is killed.
//	GracefulStopMillis int
//
//	// MaxDiagnostics bounds the problems in one write report.
//	MaxDiagnostics int
//	// MaxDependents bounds the other files that are checked for one change.
//	MaxDependents int
//	// MaxResults bounds a list of locations or diagnostics, and MaxSymbols an
//	// outline.
//	MaxResults int
//	MaxSymbols int
//	// MaxOutputBytes bounds a result of the tool, and MaxArgumentBytes a call.
//	MaxOutputBytes   int
//	MaxArgumentBytes int
//	// MaxOutlineBytes takes the place of MaxOutputBytes for a file's outline, whose
//	// JSON is five times its text. Its default is MaxOutputBytes, if that is set.
//	MaxOutlineBytes int
//	// MaxConfigBytes bounds a configuration file.
//	MaxConfigBytes int
//	// MaxHoverChars bounds a hover, and MaxMessageChars the text of a diagnostic.
//	MaxHoverChars   int
//	MaxMessageChars int
//
//	// MaxServerRequests bounds what a server may ask during one wait.
//	MaxServerRequests int
//	// MaxStderrBytes is how much of the end of its standard error is kept.
//	MaxStderrBytes int
//	// MaxSessionCalls bounds the concurrent calls of a session.
//	MaxSessionCalls int
//	// MaxBaselineBytes bounds the earlier texts and problems that a session keeps.
//	MaxBaselineBytes int
//	// MaxWorkspaceEntries bounds the files and folders under a root.
//	MaxWorkspaceEntries int
//	// MemoryLimitMB bounds a server's process tree, and ScratchLimitMB its scratch.
//	MemoryLimitMB  int
//	ScratchLimitMB int
//	// MaxProcesses bounds a server's processes and threads together, and
//	// CPULimitPercent their processor time, where 100 is one core.
//	MaxProcesses    int
//	CPULimitPercent int
//	// MaxReasks is how often a request that a server put off is sent again. It is
//	// a pointer because 0 is a setting.
//	MaxReasks *int
type Limits = config.Limits

// FleetConfig is the budget that all of an engine's sessions share.
//
// Its fields are:
//
//	// MaxServers bounds the servers that run, and MaxStarting those of them that
//	// are starting. Their defaults fit the machine.
//	MaxServers  int
//	MaxStarting int
//	// MaxQueued bounds the starts that wait for a slot.
//	MaxQueued int
//	// MaxMemoryMB bounds all servers together: by default, to half of the memory.
//	MaxMemoryMB int
//	// IdleTimeoutSeconds is how long an unused server is kept.
//	IdleTimeoutSeconds float64
//	// ScratchDir is where scratch folders live: by default, the system's
//	// temporary folder.
//	ScratchDir string
//	// CacheDir, if set, keeps warm templates between runs.
//	CacheDir string
//	// UserCaches lets checkers start from the user's build caches outside the
//	// workspace, which hold other projects' work. The command's default is true.
//	UserCaches *bool
type FleetConfig = config.Fleet

// SandboxConfig chooses a built-in sandbox.
//
// Its fields are:
//
//	// Backend is "namespaces", "landlock" or "unconfined".
//	Backend string
//	// Helper is an executable to run in place of the host's own.
//	Helper string
//	// AcceptGaps is for the landlock and unconfined backends.
//	AcceptGaps []sandbox.Gap
//	// Wrapper is a confining command for the unconfined backend to put in front of
//	// each server.
//	Wrapper []string
type SandboxConfig = config.Sandbox
