package delta

import (
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// This file finds the lines that an edit changed, and names any line by its distance from those. A
// line that the edit only moved then has the same name before and after. Lines count from 0.

// The sides of an edit.
const (
	oldSide = 0
	newSide = 1
)

// A span is the lines from start up to, but not including, end.
type span struct{ start, end int }

// A hunk is a run of lines that differ, with its span on each side.
type hunk [2]span

type hunks []hunk

// A place names a line in the same way on both sides of an edit.
type place struct {
	// hunk is the index of the last hunk that starts at or above the line, or noHunk.
	hunk int
	// below is the distance from the end of that hunk or the top of the file, or else inside.
	below int
}

const (
	noHunk = -1
	inside = -1
)

func diff(before, after string) (out hunks) {
	if before == after {
		return nil
	}
	// A file that is saved with other line endings has not been edited.
	before = unixLines.Replace(before)
	after = unixLines.Replace(after)
	// offset and line are the same point of the old text. shift is how far it has moved in the new.
	var offset, line, shift int
	for _, edit := range udiff.Lines(before, after) {
		line += strings.Count(before[offset:edit.Start], "\n")
		removed := countLines(before[edit.Start:edit.End])
		added := countLines(edit.New)
		out = out.add(hunk{
			oldSide: {line, line + removed},
			newSide: {line + shift, line + shift + added},
		})
		offset = edit.End
		line += removed
		shift += added - removed
	}
	return out
}

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func countLines(s string) int {
	if s == "" {
		return 0
	}
	return strings.Count(s[:len(s)-1], "\n") + 1
}

// add appends a hunk, or joins it to the last if no line lies between them.
func (h hunks) add(next hunk) hunks {
	last := len(h) - 1
	if last < 0 || h[last][oldSide].end != next[oldSide].start {
		return append(h, next)
	}
	h[last][oldSide].end = next[oldSide].end
	h[last][newSide].end = next[newSide].end
	return h
}

func (h hunks) locate(line, side int) place {
	firstBelow := sort.Search(len(h), func(i int) bool { return h[i][side].start > line })
	if firstBelow == 0 {
		return place{hunk: noHunk, below: line}
	}
	i := firstBelow - 1
	if line < h[i][side].end {
		return place{hunk: i, below: inside}
	}
	return place{hunk: i, below: line - h[i][side].end}
}
