// Package affected finds the tests that can see a change, and writes a command that runs them. It runs nothing.
//
// A test sees behaviour, so any edit of a file reaches all that import it, directly or not. The import graph gives
// those links. Programs also reach files in ways that no import shows, and there the answer errs towards more tests:
// a link is added for each sign of such a way, and a change that cannot be followed reaches its whole project.
//
// It knows no language: each one gives it [Rules]. links.go joins the files, find.go follows the change, and
// command.go writes the command.
package affected

import (
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// Rules are all that is particular to the tests of a language.
type Rules struct {
	Imports *imports.Rules
	// Markers are the names of the files that make their folder a project.
	Markers []string
	// IsStatic is set if only an import brings a source into a program. Otherwise, a source that no test imports
	// may be loaded by a setting or a convention.
	IsStatic bool
	// Configures is true of the files that are described though they are no sources. It may be nil.
	Configures func(file string) bool
	// NewDescriber is called once for each question.
	NewDescriber func(w *Workspace) Describer
}

// A Describer says what a file is to the tests.
type Describer func(f File) Traits

// A File is one to describe. Its text is empty if it was deleted or cannot be read.
type File struct {
	Path, Text string
	// Imports are as they are written.
	Imports []string
}

// Traits are what a file is to the tests. Paths are relative to the root.
type Traits struct {
	IsTest bool
	// Runner runs the test, and Target is the argument that selects it. With no target, all of the runner's tests
	// are run. NotRun says why there is no runner.
	Runner Runner
	Target string
	NotRun string

	// Serves is a folder whose tests all load this file.
	Serves string
	// Imports are those that the import graph does not know of, as in a call that mocks a module.
	Imports []string
	// Loads are files or folders that it takes in with no import.
	Loads []string
	// LoadsAnySource is set if it may load any source of its language, and SeesAnyFile if it is a part of the tests
	// that runs programs or walks folders.
	LoadsAnySource, SeesAnyFile bool
}

// A Runner is a command that runs tests in a folder. All runs every test, and Some is followed by targets. All may be
// empty if every test has a target. Both go to a shell as they are, so they hold no text from the workspace.
type Runner struct{ Dir, All, Some string }

// A Workspace is what a [Describer] may ask of one.
type Workspace struct {
	// Paths are those of the files that are not ignored.
	Paths []string

	ws       *workspace.Workspace
	links    *imports.Links
	provided map[imports.Key]bool
	exists   map[string]bool
	texts    map[string]string
}

// Has reports whether a file or folder exists, even among installed packages.
func (w *Workspace) Has(name string) bool {
	exists, isKnown := w.exists[name]
	if !isKnown {
		abs := w.ws.Abs(name)
		_, err := os.Lstat(abs)
		exists = err == nil && workspace.Within(w.ws.Root, abs) && !w.ws.Protects(abs)
		w.exists[name] = exists
	}
	return exists
}

// Text is that of a project file, or "" if it cannot be read.
func (w *Workspace) Text(file string) string {
	text, isKnown := w.texts[file]
	if !isKnown && w.Has(file) {
		text, _ = imports.TextOf(w.ws.Load(file)).Content()
		w.texts[file] = text
	}
	return text
}

// Nearest finds the nearest folder above a file that has one of some names. It is the root if none has.
func (w *Workspace) Nearest(file string, names ...string) (dir string, isFound bool) {
	for dir := range imports.Ancestors(file) {
		if slices.ContainsFunc(names, func(name string) bool { return w.Has(path.Join(dir, name)) }) {
			return dir, true
		}
	}
	return ".", false
}

// Resolves reports whether an import leads to a source of the workspace.
func (w *Workspace) Resolves(file, imported string) bool {
	return slices.ContainsFunc(w.links.KeysOf(file, imported), func(key imports.Key) bool { return w.provided[key] })
}

var testingName = lazy.Regexp(`(?i)(^|[/_.-])(test[a-z]*|conftest|specs?|e2e|fixtures?|acceptance)([/_.-]|$)`)

// IsForTests reports whether a file's path shows it to be a test, or to serve tests.
func IsForTests(file string) bool { return testingName.MatchString(file) }

// ContainsAny reports whether a text has one of some signs.
func ContainsAny(text string, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// maxNameBytes bounds a string that may name a file or a module.
const maxNameBytes = 300

// Strings yields the short strings of a text. It needs no lexer, because it also yields what lies between them.
func Strings(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
			if len(piece) <= maxNameBytes && !strings.Contains(piece, "\n") && !yield(piece) {
				return
			}
		}
	}
}

// Relative is a path as an argument of a command that runs in a folder above it. No program takes it for a flag.
func Relative(dir, name string) string {
	rest, _ := imports.Below(dir, name)
	switch {
	case rest == ".":
		return rest
	case strings.HasSuffix(rest, "\n"):
		// It is a folder, and a shell would drop the newline at the end of a word that printf makes.
		rest += "/"
	}
	return "./" + rest
}

// FromAbove is the path of a name in an outer folder, from an inner one.
func FromAbove(outer, inner, name string) string {
	rest, _ := imports.Below(outer, inner)
	if rest == "." {
		return "./" + name
	}
	return strings.Repeat("../", strings.Count(rest, "/")+1) + name
}
