package outline

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file tells code from comments and strings. That is all the syntax that
// an outline needs, since the server says where the declarations are.

// A syntax is a language's, with the methods that read by it.
type syntax language.Syntax

func syntaxOf(file string) syntax { return syntax(lang.SyntaxOf(file)) }

// comment is the length of the comment that text starts with, or 0.
func (s syntax) comment(text string) int {
	switch {
	case s.Indented && strings.HasPrefix(text, "#"), !s.Indented && strings.HasPrefix(text, "//"):
		return lineLength(text)
	case !s.Indented && strings.HasPrefix(text, "/*"):
		return lengthThrough(text, 2, "*/")
	}
	return 0
}

// literal is the length of the string that text starts with, or 0. A quote that
// is not closed on its line starts none.
func (s syntax) literal(text string) int {
	quote := text[0]
	switch {
	case s.Indented && (strings.HasPrefix(text, `"""`) || strings.HasPrefix(text, "'''")):
		return lengthThrough(text, 3, text[:3])
	case quote == '`':
		return lengthThrough(text, 1, "`")
	case quote == '"' || quote == '\'' && !s.Lifetimes:
		for i := 1; i < len(text) && text[i] != '\n'; i++ {
			switch text[i] {
			case quote:
				return i + 1
			case '\\':
				i++
			}
		}
	}
	return 0
}

// token is the length of the comment or string that text starts with, or 1.
func (s syntax) token(text string) int { return max(1, s.comment(text), s.literal(text)) }

// statement is the length of text up to the first end of a line that lies
// outside all brackets.
func (s syntax) statement(text string) (n int) {
	for depth := 0; n < len(text); n += s.token(text[n:]) {
		depth += nesting(text[n])
		if depth <= 0 && (text[n] == '\n' || text[n] == '\r') {
			break
		}
	}
	return n
}

// preamble is the length of the blanks, comments, decorators and attributes that
// text starts with.
func (s syntax) preamble(text string) (n int) {
	for n < len(text) {
		rest := text[n:]
		switch {
		case strings.ContainsRune(blanks, rune(rest[0])):
			n++
		case s.comment(rest) > 0:
			n += s.comment(rest)
		case isDecorator(rest) && s.statement(rest) < len(rest):
			n += s.statement(rest)
		default:
			return n
		}
	}
	return n
}

// Uses lists the offsets of the first few occurrences of a name in a file's
// code, as opposed to its comments and strings.
func Uses(file, text, name string, limit int) (offsets []int) {
	s, next := syntaxOf(file), 0
	for at := range position.Occurrences(text, name) {
		for next < at {
			next += s.token(text[next:])
		}
		if next == at {
			offsets = append(offsets, at)
			if len(offsets) == limit {
				break
			}
		}
	}
	return offsets
}

const blanks = " \t\r\n"

func isDecorator(text string) bool {
	return strings.HasPrefix(text, "@") || strings.HasPrefix(text, "#[")
}

// nesting is how a byte changes the depth in brackets.
func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

func lineLength(text string) int {
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		return i
	}
	return len(text)
}

// lengthThrough is the length of text through the first closer after an offset.
func lengthThrough(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(text, s) })
}
