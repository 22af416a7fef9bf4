// Package language has the one type behind which a language's folder stands.
package language

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A Language is all that is known of one language or file format. Most need only Name and Servers.
type Language struct {
	// Name is also the value of a server's imports key, if Imports is set.
	Name string

	// Servers has a file presets/RANK-NAME.toml for each of its servers. That is a configuration
	// with one server, as an operator would write it. RANK is two digits, and orders the presets of
	// all languages: of two for the same files, the faster has the lower rank.
	Servers embed.FS
	// Choice says which of those suits a project, if several can take one file.
	Choice *projects.Choice
	// Checkers are the presets of its checkers.
	Checkers []verdict.Preset
	// NewForecast is for a language whose servers need not be a project's checker. It is given a server's
	// preset, and each checker that may judge that server's files. It returns nil if it does not know the server.
	NewForecast func(server string, checkers []verdict.Planning) verdict.Forecast
	// NoticesBodyEdits is for a language in which the body of a function can decide its type. It returns nil unless
	// other files see the edits in that way alone. Else it returns the test for the files whose checkers infer so much.
	NoticesBodyEdits func(checkers []verdict.Planning, edits []imports.Edit) func(file string) bool
	// Toolchains find what its servers must read, and the projects of a workspace.
	Toolchains []toolchain.Rule
	// Quirks are what a check must allow for in its servers.
	Quirks *quirks.Quirks
	// Imports says which files can see an edit.
	Imports *imports.Rules
	// Tests says which files are tests, what they see beyond their imports, and how to run them.
	Tests *affected.Rules
	// Dialects are those that the servers of its presets do not know.
	Dialects *dialect.Rules
	// LoadsOf finds the places at which the text of the file from loads one of some files. It is for a
	// language whose servers say nothing when such a file is missing.
	LoadsOf func(from, text string, files []string) []quirks.Span

	// FileTypes need list only the extensions that are not their own language id, or that have a Syntax.
	FileTypes []FileType
	// Syntax is for the outlines of those files.
	Syntax Syntax
	// Folders are those that its tools make.
	Folders Folders
	// Variables are those of the host's environment that say where its tools and packages are. An agent
	// that passes on few by itself is asked for these, and for the next.
	Variables []string
	// SessionVariables are those in which each session has its own agent's value.
	SessionVariables []Variable
	// Heap says how its runtime is told to collect garbage before it passes the limit on memory.
	Heap *Heap
	// Sample lets doctor see whether a server finds the standard library.
	Sample *Sample
}

// A Variable is one that a session may set. A repository can set its agent's variables, so
// the value must not choose a program, nor make a path readable.
type Variable struct {
	Name string
	// Keep cuts a value down to the parts that are known to name no program and to hold no
	// secret. With nil, all of it is kept.
	Keep func(value string) string
}

// A Heap is the setting that bounds a runtime's heap, in a variable of the environment.
type Heap struct {
	Variable string
	// Format has one verb, for the mebibytes.
	Format string
	// IsOption says that the variable holds a list of options, of which later ones win.
	IsOption bool
	// Percent is the heap's share of the limit. The rest is for code, stacks and other processes.
	Percent int
	// Notice begins the line with which the runtime announces the variable on its standard error, if it does.
	Notice string
}

// A FileType gives the protocol's language id to some extensions, which have no dot.
type FileType struct {
	ID         string
	Extensions []string
	// DialectOf is an id under which these files would be full of syntax errors. They keep
	// their own id even where a server's language_id is that one.
	DialectOf string
	// Component is set if these files are markup with scripts in it.
	Component *Component
}

// A Component says how servers misread such a file. A call hierarchy also misses some of its calls.
type Component struct {
	// ImportClause matches the part of an import that binds names, which an outline may list as declared.
	ImportClause *lazy.Pattern
}

// A Syntax is how a language differs from one with braces and // comments.
type Syntax struct {
	// Indented languages open a body with a colon, and a comment with #. FunctionKeyword and
	// ClassKeyword start the declarations that have such a body.
	Indented                      bool
	FunctionKeyword, ClassKeyword string
	// Lifetimes, such as 'a, make a single quote no sign of a string.
	Lifetimes bool
	// Redeclares is set where neighbours of one name are one thing: a function
	// and its overloads, or a property's getter and setter.
	Redeclares bool
	// LabelPrefix starts the name of a symbol that groups others, and declares nothing itself.
	LabelPrefix string
	// StubSuffixes end the names of files that hold only the types of another file.
	StubSuffixes []string
	// StructuralBase marks a type whose subtypes need not name it.
	StructuralBase string
	// Declarations is nil if a report cannot show those that an edit has changed.
	Declarations *Declarations
}

// Declarations are patterns for the first line of a statement, less its indentation. They see no line of a function's
// body. In each, the last group that matches is a name, and one before it is that of the type which it belongs to.
type Declarations struct {
	// Named matches a declaration anywhere, and Member one that is only such inside a container. Member may be nil.
	Named, Member *lazy.Pattern
	// Container matches a line below which declarations are indented. It needs a group only if Named does not match too.
	Container *lazy.Pattern
	// List matches up to a list of names that are imported or passed on. It may be nil.
	List *lazy.Pattern
}

// Folders describes the folders that hold what others wrote, or tools did.
type Folders struct {
	// PackageStores are the names of folders that hold installed packages.
	PackageStores []string
	// StorePart says what a folder is to a package store, if links in one may lead back into
	// the workspace. The path is relative to the root, with forward slashes.
	StorePart func(dir string) StorePart
	// EnvironmentMarkers are the names of files that make their folder an installed environment.
	EnvironmentMarkers []string
	// Copies are the usual names of other folders that hold installed code. CopyMarker is a folder's
	// name and a file's, where only that file makes the folder such a one.
	Copies     []string
	CopyMarker string
	// Caches are the first letters of the names of folders that its tools keep for themselves, if those
	// do not say "cache".
	Caches []string
	// BuildMarkers are the names of files that show a folder to hold what its build reads, though it is tagged as a cache.
	BuildMarkers []string
	// NoProjects are the names of other folders in which no project is looked for.
	NoProjects []string
	// CheckoutBound are the folders in a server's scratch that suit only the checkout or the start
	// that they were made for. No warm template has them.
	CheckoutBound []string
	// TidyRecord is a file in its shared build cache that says, in seconds since 1970, when
	// unused entries were last removed.
	TidyRecord string
	// SparingEnv has the NAME=value entries that keep its tools from writing beside what they read.
	SparingEnv []string
}

// A StorePart is what a folder is to a package store.
type StorePart int

// The parts.
const (
	OutsideStore StorePart = iota
	// StoreIndex has packages, or links to them. A link may lead to one of the workspace's own.
	StoreIndex
	// StorePackage has only installed files.
	StorePackage
	// StoreOther is something else that a tool keeps there, such as a cache.
	StoreOther
)

// A Sample is a project with one source file, whose last line uses a name from the standard library.
type Sample struct {
	// Title is the language's name as people write it.
	Title        string
	Path, Symbol string
	Text         string
	// Manifests make a project of it.
	Manifests []File
}

// A File is a path with its text.
type File struct{ Path, Text string }
