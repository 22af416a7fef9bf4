package position

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file finds identifiers in a text, by one rule that is close enough for every language.

// IsWord reports whether r can be part of an identifier.
func IsWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// LastName is the offset of Println in fmt.Println: a caller who qualifies a
// name asks about the name, not about its qualifier.
func LastName(symbol string) int {
	qualifier := strings.TrimRightFunc(symbol, IsWord)
	hasName := len(qualifier) < len(symbol)
	hasSeparator := strings.HasSuffix(qualifier, ".") || strings.HasSuffix(qualifier, "::") || strings.HasSuffix(qualifier, "->")
	if hasName && hasSeparator {
		return len(qualifier)
	}
	return 0
}

// FindWord returns the offset of word's first occurrence as a whole word, or -1.
func FindWord(text, word string) int {
	for at := range Occurrences(text, word) {
		return at
	}
	return -1
}

// Occurrences yields the offsets at which word stands as a whole word.
func Occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if word == "" {
			return
		}
		from := 0
		for {
			i := strings.Index(text[from:], word)
			if i < 0 {
				return
			}
			at := from + i
			if isWhole(text, at, word) && !yield(at) {
				return
			}
			from = at + 1
		}
	}
}

// WordAt returns the identifier that an offset lies in or ends, or "".
func WordAt(text string, offset int) string {
	before := strings.TrimRightFunc(text[:offset], IsWord)
	after := strings.TrimLeftFunc(text[offset:], IsWord)
	return text[len(before) : len(text)-len(after)]
}

// occurrences lists the offsets of all matches of symbol, and of those that are whole words.
func occurrences(line, symbol string) (all, words []int) {
	if symbol == "" {
		return nil, nil
	}
	from := 0
	for {
		i := strings.Index(line[from:], symbol)
		if i < 0 {
			return all, words
		}
		at := from + i
		all = append(all, at)
		if isWhole(line, at, symbol) {
			words = append(words, at)
		}
		// Overlapping matches would make a long symbol cost its length at
		// every byte of the line.
		from = at + len(symbol)
	}
}

// isWhole reports whether a match splits no identifier. An end of word that is
// not part of one, as in "Run(", splits none.
func isWhole(text string, at int, word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at+len(word):])
	splitsAtStart := IsWord(before) && IsWord(first)
	splitsAtEnd := IsWord(last) && IsWord(after)
	return !splitsAtStart && !splitsAtEnd
}
