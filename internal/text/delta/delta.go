// Package delta follows problems and lines through an edit, so that what the
// edit only moved is not taken for something that it caused.
package delta

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

// Unpaired marks a problem that has no partner on the other side of an edit.
const Unpaired = -1

// Pair finds, for each problem after an edit, the index of the same problem
// before it. Two are the same if they say the same, and stand at the same place
// in the unedited text, or on lines that read the same, or in the same edited
// stretch. With no earlier text, what they say must do.
func Pair(beforeText string, before []messages.Diagnostic, afterText string, after []messages.Diagnostic) []int {
	partners := slices.Repeat([]int{Unpaired}, len(after))
	if len(before) == 0 || len(after) == 0 {
		return partners
	}
	hunks := diff(beforeText, afterText)
	olds := describe(beforeText, before, func(line int) place { return hunks.locate(line, 0) })
	news := describe(afterText, after, func(line int) place { return hunks.locate(line, 1) })
	likenesses := []func(problem) problem{
		func(p problem) problem { return p },
		func(p problem) problem { return problem{says: p.says, line: p.line} },
		func(p problem) problem { return problem{says: p.says, place: p.place} },
	}
	if beforeText == "" {
		likenesses = append(likenesses, func(p problem) problem { return problem{says: p.says} })
	}
	taken := make([]bool, len(olds))
	for _, narrow := range likenesses {
		free := map[problem][]int{}
		for i, o := range olds {
			if key := narrow(o); !taken[i] {
				free[key] = append(free[key], i)
			}
		}
		for i, n := range news {
			if key := narrow(n); partners[i] == Unpaired && len(free[key]) > 0 {
				partners[i], free[key] = free[key][0], free[key][1:]
				taken[partners[i]] = true
			}
		}
	}
	return partners
}

// Follow returns a function that says where a line, counted from 1, is after an
// edit. It reports false for a line that was itself edited.
func Follow(beforeText, afterText string) func(line int) (int, bool) {
	hunks := diff(beforeText, afterText)
	return func(line int) (int, bool) {
		p := hunks.locate(line-1, 0)
		if p.hunk < 0 {
			return line, true
		}
		return hunks[p.hunk][1].end + p.below + 1, p.below >= 0
	}
}

type problem struct {
	says   statement
	place  place
	line   string
	column int
}

type statement struct {
	severity              messages.Severity
	source, code, message string
}

// lineNumber matches a position in a message, which moves with the text.
var lineNumber = lazy.Regexp(`(\.\w+):\d+(:\d+)?|\b(line) \d+`)

func describe(text string, list []messages.Diagnostic, locate func(line int) place) []problem {
	m := position.NewMapper(text)
	out := make([]problem, len(list))
	for i, d := range list {
		line := strings.TrimSpace(m.Line(d.Line - 1))
		says := statement{d.Severity, d.Source, d.Code, lineNumber.ReplaceAllString(d.Message, "$1$3")}
		out[i] = problem{says, locate(d.Line - 1), line[:min(len(line), lineBytes)], d.Column}
	}
	return out
}

// A place is a line in terms that hold on both sides of an edit: a hunk, or
// else the distance from the end of the hunk above.
type place struct {
	hunk, below int
}

// A hunk is the lines that differ, from start to end, before and after.
type hunk [2]struct{ start, end int }

type hunks []hunk

func diff(before, after string) (out hunks) {
	if before == after {
		return nil
	}
	// A file that is saved with other line endings has not been edited.
	before, after = unixLines.Replace(before), unixLines.Replace(after)
	offset, line, drift := 0, 0, 0
	for _, edit := range udiff.Lines(before, after) {
		line += strings.Count(before[offset:edit.Start], "\n")
		removed, added := countLines(before[edit.Start:edit.End]), countLines(edit.New)
		h := hunk{{line, line + removed}, {line + drift, line + drift + added}}
		if n := len(out) - 1; n >= 0 && out[n][0].end == line {
			out[n][0].end, out[n][1].end = h[0].end, h[1].end
		} else {
			out = append(out, h)
		}
		offset, line, drift = edit.End, line+removed, drift+added-removed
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

func (h hunks) locate(line, side int) place {
	i := sort.Search(len(h), func(i int) bool { return h[i][side].start > line }) - 1
	if i < 0 {
		return place{-1, line}
	}
	return place{i, max(-1, line-h[i][side].end)}
}
