package delta

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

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
	return a.Start < b.End && b.Start < a.End || a.Start == b.Start && a.End == b.End
}

// stretches are the edits between two texts, with neighbours joined.
func stretches(before, after string) (joined []udiff.Edit) {
	for _, e := range udiff.Lines(before, after) {
		if n := len(joined) - 1; n >= 0 && joined[n].End == e.Start {
			joined[n].End, joined[n].New = e.End, joined[n].New+e.New
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}
