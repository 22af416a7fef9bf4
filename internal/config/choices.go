package config

// This file has the values of the keys that name a choice. The first of each is the default.
// Languages add values of their own, which package catalog gathers.

const (
	SafetyStandard = "standard"
	SafetyStrict   = "strict"

	BackendNamespaces = "namespaces"
	BackendLandlock   = "landlock"
	BackendUnconfined = "unconfined"

	LifetimeSession = "session"
	LifetimeQuery   = "query"

	// DiagnosticsAuto pulls if the server offers it, and otherwise waits for
	// a push.
	DiagnosticsAuto = "auto"
	DiagnosticsPull = "pull"
	DiagnosticsPush = "push"
	// DiagnosticsPullChanged first pulls for each document that has changed, since
	// until then the server checks other files against its old text.
	DiagnosticsPullChanged = "pull-changed"
	// DiagnosticsBarrier and DiagnosticsQuiet are for a server that is silent while
	// nothing changes, or pushes in stages. Its last push stands once it has answered
	// the barrier request, or has said nothing for a time.
	DiagnosticsBarrier = "barrier"
	DiagnosticsQuiet   = "quiet"

	// ReopenSilent reopens a document when its server may have nothing new to
	// say, and says nothing.
	ReopenSilent = "silent"
	// ReopenIncludes reopens a document unless it alone has changed, and none
	// of its preprocessor lines. Otherwise clangd reports from an old preamble.
	ReopenIncludes = "includes"
	// ReopenAlways reopens a document for each change, which sets the pushes about
	// its old text apart where they name no version.
	ReopenAlways = "always"
	ReopenNever  = "never"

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
	// ReloadSources does so too when one of its sources is created or deleted.
	ReloadSources = "sources"
	ReloadNotify  = "notify"

	// ImportsAll takes every file of a server to see every other, and
	// ImportsNone takes none to. The name of a language follows its imports.
	ImportsAll  = "all"
	ImportsNone = "none"

	// OtherFilesOpen opens each file that can see a change, and OtherFilesClosed
	// pulls without. OtherFilesPackage has gopls push a package's type errors.
	OtherFilesOpen    = "open"
	OtherFilesClosed  = "closed"
	OtherFilesPackage = "package"

	// CheckerProject brings the checkers of a preset's language. CheckerServer brings
	// none, and so leaves the server to judge.
	CheckerProject = "project"
	CheckerServer  = "server"

	// NoPreset keeps a preset from being inferred from the command.
	NoPreset = "none"
)
