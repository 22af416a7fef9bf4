package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
)

// This file cuts Rust into tokens.

func lex(text string) *lexer.Lexer {
	l := lexer.New(text)
	for i := 0; i < len(text); {
		c := text[i]
		switch {
		case c == '/' && strings.HasPrefix(text[i:], "//"):
			i = lexer.LineEnd(text, i)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			i = nestedCommentEnd(&l, i)
		case (c == '"' || c == '#') && followsRawPrefix(&l, i):
			i = readRaw(&l, i)
		case c == '"':
			i = l.Emit(lexer.Quoted, i, l.StringEnd(i+1, `"`, true))
		case c == '\'':
			i = readLifetimeOrChar(&l, i)
		default:
			i = l.Plain(i)
		}
	}
	l.Finish()
	return &l
}

func nestedCommentEnd(l *lexer.Lexer, i int) int {
	for depth := 0; i+1 < len(l.Text); {
		switch l.Text[i : i+2] {
		case "/*":
			depth++
			i += 2
		case "*/":
			depth--
			i += 2
		default:
			i++
		}
		if depth == 0 {
			return i
		}
	}
	l.IsBroken = true
	return len(l.Text)
}

func followsRawPrefix(l *lexer.Lexer, i int) bool {
	return i > 0 && l.Text[i-1] == 'r' && l.IsAny(l.Last(), "r", "br", "cr")
}

// readRaw reads a raw string, or else the "#" of a raw identifier.
func readRaw(l *lexer.Lexer, i int) int {
	rest := strings.TrimLeft(l.Text[i:], "#")
	if !strings.HasPrefix(rest, `"`) {
		return l.Plain(i)
	}
	quote := len(l.Text) - len(rest)
	hashes := l.Text[i:quote]
	return l.Emit(lexer.Quoted, i, l.Until(quote+1, `"`+hashes))
}

func readLifetimeOrChar(l *lexer.Lexer, i int) int {
	end := l.WordEnd(i + 1)
	isLifetime := end > i+1 && !strings.HasPrefix(l.Text[end:], "'")
	if isLifetime {
		return l.Emit(lexer.Literal, i, end)
	}
	return l.LineString(i)
}
