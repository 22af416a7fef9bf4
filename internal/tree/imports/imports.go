package imports

import (
	"path"
	"slices"
	"strings"
)

// A Language says how the files of a server see each other. It is the value of
// the server's imports key.
type Language string

const (
	Go         Language = "go"
	TypeScript Language = "typescript" // and JavaScript
	Python     Language = "python"
	C          Language = "c" // and C++
	Rust       Language = "rust"
	// All is for a language whose imports are not understood: every file of
	// the server sees every other. An empty or unknown Language means the same.
	All Language = "all"
	// Java is All, but for an edit that is [Contained].
	Java Language = "java"
	// None is for a linter, which judges each file alone.
	None Language = "none"
)

// HasRules reports whether the imports of a language are read.
func (l Language) HasRules() bool { return languages[l] != nil }

// A Text is a file at one moment. The zero value is a text that is unknown.
type Text struct {
	content       string
	known, exists bool
}

// Known is the text of a file that exists.
func Known(content string) Text {
	return Text{content: strings.TrimPrefix(content, "\ufeff"), known: true, exists: true}
}

// Absent is the text of a file that does not exist.
func Absent() Text { return Text{known: true} }

// Unknown stands for a text that was not kept, or cannot be read.
func Unknown() Text { return Text{} }

// Content is the text of a file, and whether it is known to exist.
func (t Text) Content() (string, bool) { return t.content, t.exists }

// IsKnown is false only for [Unknown].
func (t Text) IsKnown() bool { return t.known }

// Exists is true only for [Known].
func (t Text) Exists() bool { return t.exists }

// An Edit is a change to one file. Like every path in this package, Path is
// relative to the root and has forward slashes. A rename is two edits.
type Edit struct {
	Path          string
	Before, After Text
}

// A Server is what the graph needs to know of a language server.
type Server struct {
	Language Language
	// Handles reports whether the server checks a file. It must not call the graph.
	Handles func(path string) bool
	Build   Build
}

// A Build is the configuration in which a Go server checks files.
type Build struct {
	// GOOS and GOARCH are this machine's when empty.
	GOOS, GOARCH string
	Tags         []string
	NoCgo        bool
}

// A Reach is the files whose errors some edits may have changed. It leaves out
// the edited files. In each list, the files of one folder stand together.
type Reach struct {
	// Likely mention a word that changed, and Rest do not.
	Likely, Rest []string
	Unjudged     []Unjudged
	// Rebuild is set when the edits outdate the picture of the build that a
	// server keeps and does not renew: a project file, what cgo generated, an
	// import cycle, or whether an embedded file is missing.
	Rebuild bool
}

// An Unjudged file is affected, but lies outside the server's [Build].
type Unjudged struct {
	Path, Reason string
}

// Contained reports whether an edit provably leaves the errors of every other
// file as they were. It reads nothing, and is quick enough for every write.
//
// It cannot see one thing: a Go function body may close or break an
// initialization or instantiation cycle through other files. The edited file
// then gains or loses an error that says so, and the caller should ask for the
// [Graph.Reach] of the edit with an [Unknown] earlier text.
func Contained(lang Language, edit Edit) bool {
	before, after := edit.Before, edit.After
	switch {
	case lang == None:
		return true
	case !before.known || !after.known || before.exists != after.exists:
		return false
	case before.content == after.content:
		return true
	}
	old, now := unixLines(before.content), unixLines(after.content)
	if old == now {
		return true
	}
	rules := languages[lang]
	switch {
	case rules == nil:
		return lang == Java && extension(edit.Path) == ".java" && sameSurface(edit.Path, old, now, javaSurface)
	case rules.isProject(edit.Path):
		return sameSurface(edit.Path, old, now, settings)
	}
	return rules.isSource(edit.Path) && rules.contained(edit.Path, old, now)
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

// IsInput reports whether a file's name shows that the build of a language
// reads it, though it is not source that a server checks. A file of any other
// name may be embedded or included too: only [Graph.Reach] knows, and it takes
// any file.
func IsInput(lang Language, file string) bool {
	rules := languages[lang]
	return rules != nil && (rules.isProject(file) || slices.Contains(rules.inputs, extension(file)))
}
