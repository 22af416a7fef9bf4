package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file cuts C and C++ into tokens. A preprocessor line is one token.

func lex(text string) *lexer.Lexer {
	// A backslash joins two lines before anything else happens, even in a comment.
	text = strings.ReplaceAll(text, "\\\n", "")
	l := lexer.New(text)
	l.AtLineStart = true
	for i := 0; i < len(text); {
		c := text[i]
		switch {
		case c == '/' && strings.HasPrefix(text[i:], "//"):
			i = lexer.LineEnd(text, i)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			i = l.Until(i+2, "*/")
		case c == '#' && l.AtLineStart:
			i = l.Emit(lexer.Directive, i, directiveEnd(&l, i))
		case c == '"' && startsRawString(&l, i):
			i = l.Emit(lexer.Quoted, i, rawStringEnd(&l, i))
		case c == '\'' && separatesDigits(&l, i):
			i = l.Emit(lexer.Literal, i, l.WordEnd(i+1))
		case c == '"' || c == '\'':
			i = l.LineString(i)
		default:
			i = l.Plain(i)
		}
	}
	l.Finish()
	return &l
}

func startsRawString(l *lexer.Lexer, quote int) bool {
	return quote > 0 && l.Text[quote-1] == 'R' && l.IsAny(l.Last(), "R", "LR", "uR", "UR", "u8R")
}

// rawStringEnd finds the end of R"delimiter(...)delimiter".
func rawStringEnd(l *lexer.Lexer, quote int) int {
	contents := lexer.After(l.Text, quote, "(")
	delimiter := l.Text[quote+1 : max(quote+1, contents-1)]
	return l.Until(contents, ")"+delimiter+`"`)
}

func separatesDigits(l *lexer.Lexer, apostrophe int) bool {
	return l.Kind(l.Last()) == lexer.Literal && imports.IsWordByte(l.Text[apostrophe-1])
}

// directiveEnd is where a preprocessor line ends, less any final comment.
func directiveEnd(l *lexer.Lexer, i int) int {
	text, end := l.Text, i
	for i < len(text) && text[i] != '\n' && !strings.HasPrefix(text[i:], "//") {
		c := text[i]
		switch {
		case strings.HasPrefix(text[i:], "/*"):
			i = l.Until(i+2, "*/")
		case c == ' ' || c == '\t':
			i++
		case c == '"' || c == '\'':
			// An apostrophe may stand alone in an #error.
			wasBroken := l.IsBroken
			i = l.StringEnd(i+1, text[i:i+1], false)
			l.IsBroken = wasBroken
			end = i
		default:
			i++
			end = i
		}
	}
	return end
}
