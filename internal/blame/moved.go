package blame

import (
	"slices"
	"strings"
	"unicode"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree"
)

// This file finds out whether somebody else has moved the session's code. Folding takes their change
// for a part of the first state, which would then have that code, and excuse its errors.

// hasWorkMoved reports whether a step of another author's has put some of the session's work in a new place.
func (all steps) hasWorkMoved(load loader) bool {
	for i, s := range all {
		if !s.author.isOwn() && s.movesWorkOf(all[:i], load) {
			return true
		}
	}
	return false
}

func (s *step) movesWorkOf(earlier steps, load loader) bool {
	var shared []tree.Edit
	for path, e := range s.edits {
		if earlier.hasOwnEdit(path) {
			shared = append(shared, e)
		}
	}
	// A renamed file also takes along what the session has deleted from it.
	if slices.ContainsFunc(shared, isDeletion) && slices.ContainsFunc(s.sorted(), isCreation) {
		return true
	}
	taken, _ := changedLines(shared, load)
	if len(taken) == 0 {
		return false
	}
	_, written := changedLines(earlier.ownEdits(), load)
	_, placed := changedLines(s.sorted(), load)
	for line := range taken {
		if written[line] && placed[line] {
			return true
		}
	}
	return false
}

func isDeletion(e tree.Edit) bool { return !e.After.Exists }

func isCreation(e tree.Edit) bool { return !e.Before.Exists }

func (all steps) ownEdits() []tree.Edit {
	var edits []tree.Edit
	for _, s := range all {
		if s.author.isOwn() {
			edits = append(edits, s.sorted()...)
		}
	}
	return edits
}

// A lineSet has lines without their indentation.
type lineSet map[string]bool

// add leaves out the lines with no word, such as a closing brace, since any code has those.
func (set lineSet) add(text string) {
	for line := range strings.Lines(text) {
		if strings.ContainsFunc(line, unicode.IsLetter) {
			set[strings.TrimSpace(line)] = true
		}
	}
}

// changedLines has the lines that some edits have removed and added. It loads their texts.
func changedLines(edits []tree.Edit, load loader) (removed, added lineSet) {
	var contents []*tree.Content
	for i := range edits {
		contents = append(contents, &edits[i].Before, &edits[i].After)
	}
	load(contents...)
	removed, added = lineSet{}, lineSet{}
	for _, e := range edits {
		lost, gained := delta.Changed(textOf(e.Before), textOf(e.After))
		removed.add(lost)
		added.add(gained)
	}
	return removed, added
}

// textOf is empty for a file that is absent, or whose text is not known.
func textOf(c tree.Content) string {
	if c.Text == nil {
		return ""
	}
	return *c.Text
}
