// Package quirks has the type in which a language says what a check must allow for
// in its servers. The check itself, in package check, knows no language.
package quirks

import (
	"encoding/json"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// Quirks are those of one language. Every field may be left out.
type Quirks struct {
	// FolderFiles are the names, with no extension, of the files that are imported
	// by the name of their folder.
	FolderFiles []string
	// EmptyFile cuts a text down to the least that a file must hold. It stands in for
	// a file that did not exist yet. If it is nil, an empty text does.
	EmptyFile func(text string) string
	// ImportsOverlays says that an import finds a file which is open and not on disk.
	ImportsOverlays bool
	// FeedsGenerator reports whether the build may generate code from a text. The
	// generator reads the disk, so it never sees an overlay.
	FeedsGenerator func(text string) bool
	// IsCycle recognises an error which says that a function's body has closed a cycle through other
	// files. Such an edit reaches them, though it changes no declaration.
	IsCycle func(messages.Diagnostic) bool
	// IsSyntax recognises a syntax error whose source and code do not say that it is one. If it is nil, the message must.
	IsSyntax func(messages.Diagnostic) bool
	// BroadCodes are those of the everyday errors, which the checker finds too. A verdict that
	// contradicts one of those says nothing of the others with its code.
	BroadCodes []string
	// NewReviewer is called once for each process of a server.
	NewReviewer func() Reviewer
	// Owners is called once for each process too, with the server's keys of those names. It returns nil unless that
	// server can be asked which project it judges a file by.
	Owners func(toolchain, diagnostics string) *Owners

	// The rest carry out strategies that a server chooses by a key of their own. So a
	// server of another language, or of none, may borrow them.

	// Pull is for the value of the diagnostics key that it names.
	Pull *Pull
	// Packages is for other_files = "package".
	Packages *Packages
	// Includes is for reopen = "includes".
	Includes *Includes
	// Paths is for misses_unresolved, and for unresolved_imports that name no import.
	Paths *Paths
	// JudgeProjectFile finds the errors of a project file beyond its syntax. It returns
	// nothing for a file or a toolchain that it does not know.
	JudgeProjectFile func(ProjectFile) ([]messages.Diagnostic, error)
}

// A Reviewer says where a server's diagnostics of one file fall short of the
// compiler's. It must be safe for concurrent use.
type Reviewer func(Checked) Review

// Checked is a file that a server has checked.
type Checked struct {
	Server, LanguageID string
	File               *workspace.File
	Diagnostics        []messages.Diagnostic
	Workspace          *workspace.Workspace
	// IsInNoProject says that none of the workspace's projects has the file, so the server has guessed its settings.
	IsInNoProject bool
}

// A Review is what a [Reviewer] makes of a checked file.
type Review struct {
	// Diagnostics are those that stand.
	Diagnostics []messages.Diagnostic
	// Gaps each name a kind of error that goes unseen, so the report is not complete.
	Gaps []string
	// Doubts each name a way in which server and compiler differ now and then.
	Doubts []string
}

// A Request is one that a server has beside those of the protocol.
type Request struct {
	Method string
	Params lsp.Params
}

// Owners describes a server that holds several projects at once, of which more than one may have a file.
type Owners struct {
	// Of names the project file of a source's owner, or is "" if the nearest project files do not settle that.
	// It must be safe for concurrent use.
	Of func(w *workspace.Workspace, source string) string
	// Request asks the server which project it would judge a document by.
	Request func(uri string) Request
	// Decode gives the absolute path of that project's file, with forward slashes, or "" if the settings are guessed.
	Decode func(json.RawMessage) (string, error)
}

// A Pull is a server's own way to be asked for diagnostics.
type Pull struct {
	// Name is the value of the diagnostics key that chooses it.
	Name string
	// Requests lists those whose answers together are a document's diagnostics.
	Requests func(uri string) []Request
	Decode   func(json.RawMessage) ([]lsp.Diagnostic, error)
	// Fixes and DecodeFixes take the place of the protocol's question about quick fixes. Both may be nil.
	Fixes       func(uri string, d lsp.Diagnostic) Request
	DecodeFixes func(json.RawMessage) []lsp.Fix
	// Reload has the server read its projects from disk again, given any document. It is
	// nil unless the server is slow to act on file events.
	Reload func(uri string) Request
}

// Packages describes a server that answers an edit to one document by pushing the
// errors of that document's whole package.
type Packages struct {
	// Enabled reports whether the operator's settings leave that on.
	Enabled func(toolchain.Install) bool
	// NeedsPulls reports whether a table of the operator's asks for what those pushes do not give.
	NeedsPulls func(json.RawMessage) bool
	// Of names the smallest package that a file is checked in, or is "" if there is none.
	Of func(*workspace.File) string
}

// Includes describes a server that builds what a document includes once, and keeps it
// until the document is reopened.
type Includes struct {
	// Differ reports whether two texts may include different things.
	Differ func(before, after string) bool
	// IsHeader is true of a file that has no flags but those of a file that includes it.
	IsHeader func(path string) bool
	// IsStale recognises the server saying that what it kept is out of date.
	IsStale func(messages.Diagnostic) bool
	// Change adds to the parameters of didChange what has the server check at once.
	Change func(lsp.DocumentParams) lsp.Params
}

// Paths reads the qualified names of a source.
type Paths struct {
	// Names finds each name that is a part of a path, outside comments.
	Names func(text string) []Span
	// Roots finds the names with which its paths begin.
	Roots func(text string) Roots
}

// A Span is a part of a text, in bytes.
type Span struct{ Start, End int }

// Roots are the first names of the paths in one text. Each may be an import.
type Roots interface {
	All() []string
	// At is the root of the path at a place, or of the path that brought that name in.
	At(messages.Range) string
}

// A ProjectFile is a file that configures a project, with the means to judge it.
type ProjectFile struct {
	// File has the text to judge, which need not be the one on disk.
	File    *workspace.File
	Root    string
	Install toolchain.Install
	// TempDir is where a temporary folder may be made.
	TempDir         string
	MaxMessageChars int
	// Run runs a program in a sandbox like the server's. It returns the start of the
	// output, also when the program fails.
	Run func(Command) (output string, err error)
}

// A Command is a program that helps a server.
type Command struct {
	Program string
	Args    []string
	// Scratch is the one folder that it may write to.
	Scratch string
}
