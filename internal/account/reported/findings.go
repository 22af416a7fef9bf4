package reported

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has one server's last word on one file.

// Findings are what a server last found in a file.
type Findings struct {
	// Problems are those of the text Seen, which is kept only while it is needed.
	Problems []Problem
	Seen     *workspace.File
	// Sent is the server's own list, which is kept only while a problem counts.
	Sent []lsp.Diagnostic

	// Err says why the file was not checked. The other three say how well it was.
	Err        *messages.Error
	Freshness  messages.Freshness
	Unresolved []string
	Unproven   bool
	// IsSkipped says that Err is the server's choice.
	IsSkipped bool
	// Dialect says what the file is, if the server cannot read it.
	Dialect string

	// HasOpenWrite is set from a write until a report has given the outcome of its check.
	HasOpenWrite bool
	News         News
}

// News is what has happened to a file since it was last in a report.
type News struct {
	// IsChecked says that a check has come to an end, with an answer or a failure.
	IsChecked bool
	// Resolved counts the problems that are gone.
	Resolved int
	// NoBaseline says that some problems could not be shown to be new.
	NoBaseline bool
}

// Text is the one that the problems are about, or "" if it is not kept.
func (f *Findings) Text() string {
	if f.Seen == nil {
		return ""
	}
	return f.Seen.Text
}

// Has reports whether a problem passes a test.
func (f *Findings) Has(passes func(Problem) bool) bool {
	return slices.ContainsFunc(f.Problems, passes)
}

// Counts reports whether a problem is held against the session.
func (f *Findings) Counts() bool { return f.Has(Problem.Counts) }

// IsWhollyChecked reports whether the last check left nothing to doubt.
func (f *Findings) IsWhollyChecked() bool {
	return f.Err == nil && f.Unresolved == nil && !f.Unproven && f.Dialect == ""
}

// HideAll is for a file that cannot be checked. Its problems may still be there.
func (f *Findings) HideAll() {
	for i := range f.Problems {
		f.Problems[i].IsHidden = true
	}
}

// ResolveHidden takes the problems that are out of sight for gone.
func (f *Findings) ResolveHidden() {
	before := len(f.Problems)
	f.Problems = slices.DeleteFunc(f.Problems, func(p Problem) bool { return p.IsHidden })
	f.News.Resolved += before - len(f.Problems)
}
