// Package delta follows problems and lines through an edit, so that what the
// edit only moved is not taken for something that it caused.
package delta

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

// Unpaired marks a problem that has no partner on the other side of an edit.
const Unpaired = -1

// Pair finds, for each problem after an edit, the index of the same problem
// before it. Two are the same if they say the same, and stand at the same place
// in the unedited text, or on lines that read the same, or in the same edited
// stretch. With no earlier text, what they say must do. On a line that is as it was, so does the gist of that.
func Pair(beforeText string, before []messages.Diagnostic, afterText string, after []messages.Diagnostic) []int {
	partners := slices.Repeat([]int{Unpaired}, len(after))
	if len(before) == 0 || len(after) == 0 {
		return partners
	}
	hunks := diff(beforeText, afterText)
	olds := describe(beforeText, before, hunks, oldSide)
	news := describe(afterText, after, hunks, newSide)
	// Each round pairs some of those that are left. The strictest goes first.
	rounds := []func(problem) problem{exactly, byLineText, byPlace, byGist}
	if beforeText == "" {
		rounds = append(rounds, byStatement)
	}
	taken := make([]bool, len(olds))
	for _, keyOf := range rounds {
		free := map[problem][]int{}
		for i, old := range olds {
			if !taken[i] {
				key := keyOf(old)
				free[key] = append(free[key], i)
			}
		}
		for i, p := range news {
			key := keyOf(p)
			if partners[i] != Unpaired || len(free[key]) == 0 {
				continue
			}
			partner := free[key][0]
			free[key] = free[key][1:]
			partners[i] = partner
			taken[partner] = true
		}
	}
	return partners
}

// Each of these keeps what one round of [Pair] compares of a problem.
func exactly(p problem) problem     { return p }
func byLineText(p problem) problem  { return problem{says: p.says, line: p.line} }
func byPlace(p problem) problem     { return problem{says: p.says, place: p.place} }
func byStatement(p problem) problem { return problem{says: p.says} }

// byGist is for a message that names the members of a type in the order in which the checker met them. It
// leaves out that order, and the lines that explain the first member. Where the list was cut short, other
// members may show, so that only the problem's code is left to go by.
func byGist(p problem) problem {
	firstLine, _, _ := strings.Cut(p.says.message, "\n")
	p.says.message = sortedWords(firstLine)
	if p.says.code != "" && strings.Contains(firstLine, " | ") && strings.Contains(firstLine, "...") {
		p.says.message = ""
	}
	return p
}

// Follow returns a function that says where a line, counted from 1, is after an
// edit. It reports false for a line that was itself edited.
func Follow(beforeText, afterText string) func(line int) (int, bool) {
	hunks := diff(beforeText, afterText)
	return func(line int) (int, bool) {
		p := hunks.locate(line-1, oldSide)
		if p.hunk == noHunk {
			return line, true
		}
		return hunks[p.hunk][newSide].end + p.below + 1, p.below != inside
	}
}

// A problem is a diagnostic in terms that hold on both sides of an edit.
type problem struct {
	says  statement
	place place
	// line is the text of its line.
	line   string
	column int
}

type statement struct {
	severity              messages.Severity
	source, code, message string
}

// lineNumber matches a position in a message, which moves with the text.
var lineNumber = lazy.Regexp(`(\.\w+):\d+(:\d+)?|\b(line) \d+`)

func describe(text string, list []messages.Diagnostic, edits hunks, side int) []problem {
	lines := position.NewMapper(text)
	out := make([]problem, len(list))
	for i, d := range list {
		line := strings.TrimSpace(lines.Line(d.Line - 1))
		message := lineNumber.ReplaceAllString(d.Message, "$1$3")
		out[i] = problem{
			says:   statement{d.Severity, d.Source, d.Code, message},
			place:  edits.locate(d.Line-1, side),
			line:   line[:min(len(line), lineBytes)],
			column: d.Column,
		}
	}
	return out
}
