// Package texts is the first part of a session's account: what each file held.
//
// It keeps two texts of a file: the one in the baseline, which is the workspace without
// the session's own changes, and the latest that the session knew. A file is in one of
// three states:
//
//	unchanged  the two are the same, or neither is known
//	expected   the session has given notice of a write, and has yet to report it
//	changed    the two differ
//
// Its rules:
//
//  1. The session's own writes move only the latest text.
//  2. Other people's edits move both texts, so that they stay in the baseline.
//  3. All that happens to an expected file is the session's doing.
//  4. A renamed file lies in the baseline under its old path.
//  5. The size is bounded. The files that were used longest ago are forgotten first.
package texts

import (
	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// A Change is what the session has done to one file.
type Change struct {
	Path string
	// Start is its text in the baseline, and Latest the one that the session last
	// knew it to have. Both are unknown for a file that was only checked.
	Start, Latest imports.Text
	// Expected is set between the notice of a write and its report.
	Expected bool
	// Spreads is set once an edit has been seen to affect other files, though it may
	// lie in a body.
	Spreads bool
}

// Differs reports whether the session's writes have left the file other than in the baseline.
func (c Change) Differs() bool { return c.Start != c.Latest }

// Baseline is the file's text in the baseline, given the one that it has now. Edits
// that others have made since stay in. Where those overlap the session's own, as
// a formatter's do, they count as the session's.
func (c Change) Baseline(now imports.Text) imports.Text {
	if c.Expected {
		return c.Start
	}
	return c.undo(now, ToSession)
}

// An Overlap says who gets the lines that both the session and somebody else have edited.
type Overlap int

// The overlaps.
const (
	ToSession Overlap = iota
	ToOthers
)

// undo takes the session's edits out of a text.
func (c Change) undo(now imports.Text, overlap Overlap) imports.Text {
	if !c.Start.IsKnown() || !c.Differs() {
		return now
	}
	if now == c.Latest || !c.Latest.IsKnown() {
		return c.Start
	}
	if !now.Exists() {
		return now
	}
	// To create or delete a file is to edit all of its lines.
	if !c.Start.Exists() || !c.Latest.Exists() {
		if overlap == ToSession {
			return c.Start
		}
		return now
	}
	start, _ := c.Start.Content()
	latest, _ := c.Latest.Content()
	text, _ := now.Content()
	if overlap == ToSession {
		return imports.Known(delta.Merge(latest, start, text))
	}
	return imports.Known(delta.Merge(latest, text, start))
}
