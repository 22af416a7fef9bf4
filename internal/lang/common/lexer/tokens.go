package lexer

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file looks at the tokens that have been read. Every number here is the index of a token, and a range includes
// its start but not its end.

// At is the text of a token, or "" if there is none.
func (l *Lexer) At(i int) string {
	if uint(i) >= uint(len(l.Tokens)) {
		return ""
	}
	return l.Text[l.Tokens[i].Start:l.Tokens[i].End]
}

// IsAny reports whether a token is one of some texts.
func (l *Lexer) IsAny(i int, texts ...string) bool { return slices.Contains(texts, l.At(i)) }

// Kind is that of a token, or [None] if there is none.
func (l *Lexer) Kind(i int) Kind {
	if uint(i) >= uint(len(l.Tokens)) {
		return None
	}
	return l.Tokens[i].Kind
}

// Last is the index of the last token so far.
func (l *Lexer) Last() int { return len(l.Tokens) - 1 }

// Match is the index of a bracket's partner.
func (l *Lexer) Match(i int) int { return int(l.Tokens[i].Match) }

// Touches reports whether a token follows the one before it with no space.
func (l *Lexer) Touches(i int) bool { return i > 0 && l.Tokens[i-1].End == l.Tokens[i].Start }

// Unquoted is a string's contents, with its escapes as they are.
func (l *Lexer) Unquoted(i int) string { return strings.Trim(l.At(i), "\"'`") }

// Between is the text of a range that is not empty.
func (l *Lexer) Between(from, to int) string { return l.Text[l.Tokens[from].Start:l.Tokens[to-1].End] }

// Next is the index after a token, or after the brackets that it opens.
func (l *Lexer) Next(i int) int {
	if l.Kind(i) == Opener {
		return max(i, l.Match(i)) + 1
	}
	return i + 1
}

// NextVisible is the index after a token, or the end of the body that it hides.
func (l *Lexer) NextVisible(i int) int {
	if l.Tokens[i].IsHidden {
		return l.Match(i)
	}
	return i + 1
}

// Find is the index of a token in a range, outside all brackets, or -1.
func (l *Lexer) Find(from, to int, text string) int {
	for i := from; i < to; i = l.Next(i) {
		if l.At(i) == text {
			return i
		}
	}
	return -1
}

// Has reports whether a range has a token, at any depth.
func (l *Lexer) Has(from, to int, text string) bool {
	for i := from; i < to; i++ {
		if l.At(i) == text {
			return true
		}
	}
	return false
}

// Add puts a token into a digest. A space between two operators counts, since most are read a character at a time.
func (l *Lexer) Add(d imports.Digest, i int) imports.Digest {
	t := l.Tokens[i]
	if t.Kind == Operator && l.Touches(i) && l.Tokens[i-1].Kind == Operator {
		d = d.Mix(1)
	}
	return d.With(l.Text[t.Start:t.End])
}

// Surface is the digest of the tokens in a range that are not hidden.
func (l *Lexer) Surface(from, to int) (d imports.Digest) {
	for i := from; i < to; i = l.NextVisible(i) {
		d = l.Add(d, i)
	}
	return d
}

// Words are the identifiers in a range, hidden or not.
func (l *Lexer) Words(from, to int) (words []imports.Word) {
	for i := from; i < to; i++ {
		if l.Tokens[i].Kind == Identifier {
			words = append(words, imports.WordOf(l.At(i)))
		}
	}
	return words
}
