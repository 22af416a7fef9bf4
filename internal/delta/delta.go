// Package delta tells the problems that an edit caused from those that it only
// moved.
package delta

import (
	"regexp"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/messages"
)

// A Delta is what changed among a file's problems.
type Delta struct {
	New                 []messages.Diagnostic
	Unchanged, Resolved int
}

// Compare matches each problem after an edit with at most one from before it.
// Two match if they say the same, and stand at the same place in the unedited
// text, or on lines that read the same, or in the same edited stretch.
func Compare(beforeText string, before []messages.Diagnostic, afterText string, after []messages.Diagnostic) Delta {
	if len(before) == 0 || len(after) == 0 {
		return Delta{New: after, Resolved: len(before)}
	}
	hunks := diff(beforeText, afterText)
	olds := describe(beforeText, before, func(line int) place { return hunks.locate(line, 0) })
	news := describe(afterText, after, func(line int) place { return hunks.locate(line, 1) })
	for _, narrow := range []func(problem) problem{
		func(p problem) problem { return p },
		func(p problem) problem { return problem{says: p.says, line: p.line} },
		func(p problem) problem { return problem{says: p.says, place: p.place} },
	} {
		olds, news = unmatched(olds, news, narrow)
	}
	d := Delta{Unchanged: len(after) - len(news), Resolved: len(olds)}
	for _, n := range news {
		d.New = append(d.New, after[n.index])
	}
	return d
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

type indexed struct {
	problem
	index int
}

// lineNumber matches a position in a message, which moves with the text.
var lineNumber = regexp.MustCompile(`(\.\w+):\d+(:\d+)?|\b(line) \d+`)

func describe(text string, list []messages.Diagnostic, locate func(line int) place) []indexed {
	m := position.NewMapper(text)
	// Many problems can share one long line: hash no more than its start.
	const lineBytes = 512
	out := make([]indexed, len(list))
	for i, d := range list {
		line := strings.TrimSpace(m.Line(d.Line - 1))
		says := statement{d.Severity, d.Source, d.Code, lineNumber.ReplaceAllString(d.Message, "$1$3")}
		out[i] = indexed{problem{says, locate(d.Line - 1), line[:min(len(line), lineBytes)], d.Column}, i}
	}
	return out
}

// unmatched pairs the problems that are equal once narrowed, and returns the rest.
func unmatched(olds, news []indexed, narrow func(problem) problem) (restOld, restNew []indexed) {
	free := map[problem]int{}
	for _, o := range olds {
		free[narrow(o.problem)]++
	}
	for _, n := range news {
		if key := narrow(n.problem); free[key] > 0 {
			free[key]--
		} else {
			restNew = append(restNew, n)
		}
	}
	for _, o := range olds {
		if key := narrow(o.problem); free[key] > 0 {
			free[key]--
			restOld = append(restOld, o)
		}
	}
	return restOld, restNew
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
