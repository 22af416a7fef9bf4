package lexer

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file looks at text that has not been cut into tokens.

// A Set is a few keywords. Unlike a map, it costs nothing when the program starts.
type Set []string

// Has reports whether a word is in the set.
func (s Set) Has(word string) bool { return slices.Contains(s, word) }

// After is the offset just past the next closer, or the end of the text.
func After(text string, from int, closer string) int {
	if n := strings.Index(text[from:], closer); n >= 0 {
		return from + n + len(closer)
	}
	return len(text)
}

// LineEnd is the offset of the next newline, or the end of the text.
func LineEnd(text string, from int) int {
	if n := strings.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

// HasAnyPrefix reports whether a text starts with one of some prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// EditedPart cuts two texts down to the top-level declarations in which they differ, so that the rest is lexed once
// or not at all. A declaration's line begins with one of starts. endsCleanly checks that a text leaves nothing open.
func EditedPart(before, after string, starts []string, endsCleanly func(string) bool) (old, now string) {
	head, tail := imports.CommonEnds(before, after)
	sharedHead := before[:head]
	sharedTail := before[len(before)-tail:]
	cutBefore, cutAfter := 0, 0
	for _, start := range starts {
		cutBefore = max(cutBefore, strings.LastIndex(sharedHead, "\n"+start)+1)
		if i := strings.Index(sharedTail, "\n"+start); i >= 0 {
			cutAfter = max(cutAfter, tail-i-1)
		}
	}
	old = before[cutBefore : len(before)-cutAfter]
	now = after[cutBefore : len(after)-cutAfter]
	if !endsCleanly(before[:cutBefore]) || !endsCleanly(old) {
		return before, after
	}
	return old, now
}
