// Package source reads the sources of Java, to find whether other files can see an edit. Imports are not followed: an
// edit that lies outside comments and the bodies of methods reaches every file.
package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &imports.Rules{Sources: []string{".java"}, Contained: contained}

func contained(file, before, after string) bool {
	return imports.SameSurface(file, before, after, surface)
}

// surface leaves out the bodies of methods: Java infers no member's type.
func surface(_, text string) (imports.Digest, bool) {
	l := lex(text)
	defer l.Release()
	if l.IsBroken {
		return 0, false
	}
	hideBodies(l, 0, len(l.Tokens))
	return l.Surface(0, len(l.Tokens)), true
}

func lex(text string) *lexer.Lexer {
	l := lexer.New(text)
	for i := 0; i < len(text); {
		if isLineString(text[i:]) {
			i = l.LineString(i)
			continue
		}
		start := i
		switch {
		case strings.HasPrefix(text[i:], "//"):
			i = lexer.LineEnd(text, i)
		case strings.HasPrefix(text[i:], "/*"):
			i = l.Until(i+2, "*/")
		case strings.HasPrefix(text[i:], textBlockQuote):
			i = l.Emit(lexer.Quoted, i, l.StringEnd(i+len(textBlockQuote), textBlockQuote, true))
		default:
			i = l.Plain(i)
		}
		// The compiler reads an escape before anything else, so one may be a brace or end a comment.
		if text[start] == '\\' || strings.Contains(text[start:i], `\u00`) {
			l.IsBroken = true
		}
	}
	l.Finish()
	return &l
}

const textBlockQuote = `"""`

func isLineString(text string) bool {
	return text[0] == '\'' || text[0] == '"' && !strings.HasPrefix(text, textBlockQuote)
}

// hideBodies hides the blocks among a type's members. It keeps the values of fields, which may be constants, and what
// is outside any type, such as a module.
func hideBodies(l *lexer.Lexer, from, to int) {
	isInType := from > 0
	isType, isField := false, false
	for i := from; i < to; i = l.Next(i) {
		text := l.At(i)
		switch {
		case text == ";":
			isType, isField = false, false
		case isField:
		case text == "=":
			isField = true
		case text == "class", text == "interface", text == "enum", text == "record" && l.Kind(i+1) == lexer.Identifier:
			isType = true
		case text == "{" && isType:
			hideBodies(l, i+1, l.Match(i))
			isType = false
		case text == "{":
			l.Tokens[i].IsHidden = isInType
		}
	}
}
