package messages

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file has what a report adds to its first errors, so that a model can make its next edit
// without opening a file.

// A Declaration is one that the session has changed, and that errors lead back to.
type Declaration struct {
	Path string `json:"path"`
	// Line is 0 for one that was removed.
	Line   int               `json:"line,omitempty"`
	Change DeclarationChange `json:"change"`
	// Text is the declaration up to its body, on one line: as it now reads, or as it read until it was removed.
	Text string `json:"text"`
	// Container names the type of which it is a member, if any.
	Container string `json:"container,omitempty"`
}

// A DeclarationChange says what has happened to a [Declaration]. One that was renamed is removed and added.
type DeclarationChange string

// The changes.
const (
	DeclarationChanged DeclarationChange = "changed"
	DeclarationAdded   DeclarationChange = "added"
	DeclarationRemoved DeclarationChange = "removed"
)

// String is "change: path:line: text".
func (d Declaration) String() string {
	at := plain.Path(d.Path)
	if d.Line > 0 {
		at += fmt.Sprint(":", d.Line)
	}
	text := fmt.Sprintf("%s: %s: %s", d.Change, at, d.Text)
	if d.Container != "" && !strings.Contains(d.Text, d.Container) {
		text += " (in " + d.Container + ")"
	}
	return text
}

// A Place is one that a server names to explain a problem.
type Place struct {
	Path string `json:"path"`
	Range
	Message    string `json:"message"`
	SourceLine string `json:"source_line,omitempty"`
}

// Places is a list of them, and in JSON an array. Unlike a slice, it lets a [Diagnostic] be compared with ==.
type Places struct{ encoded string }

// PlacesOf makes a list.
func PlacesOf(list ...Place) Places {
	if len(list) == 0 {
		return Places{}
	}
	encoded, _ := json.Marshal(list) // plain fields always encode
	return Places{string(encoded)}
}

// All returns a copy of the list.
func (p Places) All() []Place {
	var list []Place
	if p.encoded != "" {
		_ = json.Unmarshal([]byte(p.encoded), &list) // PlacesOf has made it
	}
	return list
}

// MarshalJSON encodes the list.
func (p Places) MarshalJSON() ([]byte, error) { return json.Marshal(p.All()) }

// UnmarshalJSON decodes the list.
func (p *Places) UnmarshalJSON(data []byte) error {
	var list []Place
	err := json.Unmarshal(data, &list)
	*p = PlacesOf(list...)
	return err
}

// repairs prints what stands under a report's errors. It prints nothing twice.
type repairs struct {
	changed []Declaration
	shown   []string
}

// under returns the lines that belong under a problem's place. Each starts with spaces, so that none passes for an entry.
func (r *repairs) under(d Diagnostic) lines {
	var out lines
	if d.SourceLine != "" && r.isFirst(fmt.Sprint(d.Path, ":", d.Line)) {
		out.add("  | %s", strings.TrimSpace(d.SourceLine))
	}
	for _, p := range d.Related.All() {
		isChanged := func(c Declaration) bool { return c.Path == p.Path && c.Line == p.Line }
		line := strings.TrimSuffix(fmt.Sprintf("  see %s:%d: %s", plain.Path(p.Path), p.Line, p.Message), ": ")
		if slices.ContainsFunc(r.changed, isChanged) || !r.isFirst(line) {
			continue
		}
		out.add("%s", line)
		if p.SourceLine != "" && !slices.Contains(r.shown, fmt.Sprint(p.Path, ":", p.Line)) {
			out.add("    | %s", strings.TrimSpace(p.SourceLine))
		}
	}
	if d.Fix != "" && r.isFirst(d.Path+"\n"+d.Fix) {
		out.add("  fix: %s", indent(d.Fix))
	}
	return out
}

// isFirst takes note that something is printed, and reports whether it is new.
func (r *repairs) isFirst(what string) bool {
	if slices.Contains(r.shown, what) {
		return false
	}
	r.shown = append(r.shown, what)
	return true
}
