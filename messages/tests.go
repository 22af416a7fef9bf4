package messages

import (
	"fmt"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file has the answer to the question which tests can see a change.

// AffectedTests are the tests that can see a change. None of them was run.
type AffectedTests struct {
	// Files are in order, the nearest to the change first.
	Files []TestFile `json:"files"`
	// Command runs them in a POSIX shell, from the root. It is one line with no control character, and is empty if
	// there is nothing to run.
	Command string `json:"command,omitempty"`
	// Changed counts the changed files, and Suite all the test files of the workspace.
	Changed int `json:"changed"`
	Suite   int `json:"suite"`
	// Gaps say why Files may lack a test, and what to do.
	Gaps []string `json:"gaps,omitempty"`
}

// A TestFile is a file with tests that can see a change.
type TestFile struct {
	Path string `json:"path"`
	// Sees is the nearest changed file. Steps counts the imports and other links that lead there, and is 0 for a
	// test that has changed itself.
	Sees  string `json:"sees"`
	Steps int    `json:"steps"`
	// Unsure is set if no chain of imports leads there, and says why the test may see the change all the same.
	Unsure string `json:"unsure,omitempty"`
	// NotRun says why the command leaves the file out, if it does.
	NotRun string `json:"not_run,omitempty"`
}

// String is the compact text, for a model: the gaps, the command, and then the files.
func (t AffectedTests) String() string {
	var out lines
	out.tests(t, len(t.Files))
	return out.String()
}

// tests adds a page of a list that has total files.
func (l *lines) tests(t AffectedTests, total int) {
	for _, gap := range t.Gaps {
		l.add("incomplete: %s", gap)
	}
	if t.Command != "" {
		l.add("run: %s", t.Command)
	}
	unsure := ""
	for _, f := range t.Files {
		if f.Unsure != unsure {
			unsure = f.Unsure
			l.add("perhaps, as %s:", unsure)
		}
		f.Unsure = ""
		l.add(" %s", f)
	}
	switch {
	case t.Changed == 0:
		l.add("no file has changed")
	case total == 0 && len(t.Gaps) == 0:
		l.add("none of the %s can see the change", count(t.Suite, "test file"))
	}
}

// String is the path, with what qualifies it.
func (f TestFile) String() string {
	text := plain.Path(f.Path)
	if f.Unsure != "" {
		text += fmt.Sprintf(" (perhaps, as %s)", f.Unsure)
	}
	if f.NotRun != "" {
		text += fmt.Sprintf(" (not in the command: %s)", f.NotRun)
	}
	return text
}
