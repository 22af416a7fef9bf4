package delta

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// This file takes edits apart line by line, and merges two edits of one text.

// Changed returns the lines that only the earlier of two texts has, and those that only the later has.
func Changed(before, after string) (removed, added string) {
	var lost, gained strings.Builder
	for _, e := range udiff.Lines(before, after) {
		lost.WriteString(before[e.Start:e.End])
		gained.WriteString(e.New)
	}
	return lost.String(), gained.String()
}

// Merge makes in one text the edits that led from base to two others. Where both
// edited the same lines, those of winner are kept.
func Merge(base, winner, loser string) string {
	kept := stretches(base, winner)
	all := slices.Clone(kept)
	for _, e := range stretches(base, loser) {
		if !slices.ContainsFunc(kept, func(k udiff.Edit) bool { return collide(e, k) }) {
			all = append(all, e)
		}
	}
	udiff.SortEdits(all)
	var merged strings.Builder
	at := 0
	for _, e := range all {
		merged.WriteString(base[at:e.Start])
		merged.WriteString(e.New)
		at = e.End
	}
	return merged.String() + base[at:]
}

// collide reports whether two edits replace some of the same lines, or add theirs at one place.
func collide(a, b udiff.Edit) bool {
	overlap := a.Start < b.End && b.Start < a.End
	coincide := a.Start == b.Start && a.End == b.End
	return overlap || coincide
}

// stretches are the edits between two texts, with neighbours joined.
func stretches(before, after string) (joined []udiff.Edit) {
	for _, e := range udiff.Lines(before, after) {
		last := len(joined) - 1
		if last >= 0 && joined[last].End == e.Start {
			joined[last].End = e.End
			joined[last].New += e.New
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}
