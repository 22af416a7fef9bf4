package imports

import (
	"errors"
	"io/fs"
	"sort"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the form in which callers describe a change.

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

// TextOf is the text that reading a file has shown it to have.
func TextOf(f *workspace.File, err error) Text {
	switch {
	case err == nil:
		return Known(f.Text)
	case errors.Is(err, fs.ErrNotExist):
		return Absent()
	}
	return Unknown()
}

// Content is the text of a file, and whether it is known to exist.
func (t Text) Content() (string, bool) { return t.content, t.exists }

// IsKnown is false only for [Unknown].
func (t Text) IsKnown() bool { return t.known }

// Exists is true only for [Known].
func (t Text) Exists() bool { return t.exists }

// An Edit is a change to one file. Like every path in this package, Path is relative to the root and has forward
// slashes. A rename is two edits.
type Edit struct {
	Path          string
	Before, After Text
}

func pathsOf(edits []Edit) []string {
	paths := make([]string, len(edits))
	for i, e := range edits {
		paths[i] = e.Path
	}
	return paths
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// CommonEnds counts the bytes that two texts share at their start, and those of the rest that they share at their end.
func CommonEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	head = sort.Search(shorter, func(n int) bool { return a[:n+1] != b[:n+1] })
	tail = sort.Search(shorter-head, func(n int) bool { return a[len(a)-n-1:] != b[len(b)-n-1:] })
	return head, tail
}
