// Package lexer holds what the languages' hand-written lexers share. It reads words, operators and brackets, and
// each language adds its own comments and strings.
//
// These lexers do not parse. They find enough of a file's shape to tell which tokens other files can see, and set
// [Lexer.IsBroken] where they cannot.
package lexer

import (
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// A Token is a range of a lexer's text.
type Token struct {
	Start, End int32
	// Match is the index of a bracket's partner.
	Match int32
	Kind  Kind
	// StartsLine is set if a line break comes before it.
	StartsLine bool
	// IsHidden is set on the bracket that opens a body that other files cannot see.
	IsHidden bool
}

// A Kind is that of a token.
type Kind uint8

const (
	// None is the kind beyond either end of the tokens.
	None Kind = iota
	Identifier
	// Literal is a number, or anything else that has no meaning for the shape of a file.
	Literal
	Quoted
	Operator
	Opener
	Closer
	// Directive is a line for a preprocessor, or a comment with a meaning.
	Directive
)

// maxDepth bounds how deep brackets nest. Readers recurse on them, and no recover catches a stack that overflows.
const maxDepth = 1000

// A Lexer holds the tokens of a text. Its methods that read take an offset, and return the offset after what they read.
type Lexer struct {
	Text   string
	Tokens []Token
	// Open are the indexes of the brackets that are not yet closed.
	Open []int32
	// AtLineStart is set if a line break has come since the last token.
	AtLineStart bool
	// IsBroken is set when a bracket, string or comment does not end as it should.
	IsBroken bool
}

// buffers spares each write the allocation of its tokens.
var buffers = sync.Pool{New: func() any { return new([]Token) }}

// New returns a lexer with no tokens. The caller should [Lexer.Release] it.
func New(text string) Lexer {
	buffer := buffers.Get().(*[]Token)
	return Lexer{Text: text, Tokens: (*buffer)[:0]}
}

// Release gives the room of the tokens to the next lexer.
func (l *Lexer) Release() {
	tokens := l.Tokens
	buffers.Put(&tokens)
}

// Emit adds a token, and returns its end.
func (l *Lexer) Emit(kind Kind, start, end int) int {
	l.Tokens = append(l.Tokens, Token{Start: int32(start), End: int32(end), Kind: kind, StartsLine: l.AtLineStart})
	l.AtLineStart = false
	return end
}

// Finish breaks a text that leaves a bracket open.
func (l *Lexer) Finish() {
	if len(l.Open) > 0 {
		l.IsBroken = true
	}
}

// Plain reads the space, word, bracket or operator at an offset.
func (l *Lexer) Plain(i int) int {
	c := l.Text[i]
	switch c {
	case '\n':
		l.AtLineStart = true
		return l.blanksEnd(i + 1)
	case ' ', '\t', '\r', '\f', '\v':
		return l.blanksEnd(i + 1)
	case '(', '[', '{':
		return l.openBracket(i)
	case ')':
		return l.closeBracket(i, '(')
	case ']':
		return l.closeBracket(i, '[')
	case '}':
		return l.closeBracket(i, '{')
	case '=', '-', '?', '.', ':':
		return l.Emit(Operator, i, i+operatorLength(l.Text[i:]))
	}
	switch {
	case !imports.IsWordByte(c):
		return l.Emit(Operator, i, i+1)
	case '0' <= c && c <= '9':
		return l.Emit(Literal, i, l.WordEnd(i))
	}
	return l.Emit(Identifier, i, l.WordEnd(i))
}

func (l *Lexer) blanksEnd(i int) int {
	text := l.Text
	for i < len(text) && (text[i] == ' ' || text[i] == '\t') {
		i++
	}
	return i
}

func (l *Lexer) openBracket(i int) int {
	l.Open = append(l.Open, int32(len(l.Tokens)))
	if len(l.Open) > maxDepth {
		l.IsBroken = true
	}
	return l.Emit(Opener, i, i+1)
}

func (l *Lexer) closeBracket(i int, opener byte) int {
	last := len(l.Open) - 1
	if last < 0 || l.Text[l.Tokens[l.Open[last]].Start] != opener {
		l.IsBroken = true
		return l.Emit(Operator, i, i+1)
	}
	partner := l.Open[last]
	own := int32(len(l.Tokens))
	l.Open = l.Open[:last]
	l.Emit(Closer, i, i+1)
	l.Tokens[partner].Match = own
	l.Tokens[own].Match = partner
	return i + 1
}

// operatorLength knows the few long operators that matter to a file's shape. Others are read a character at a time.
func operatorLength(text string) int {
	if len(text) < 2 {
		return 1
	}
	switch text[:2] {
	case "=>", "->", "??", "?.", ":=", "==":
		return 2
	}
	if strings.HasPrefix(text, "...") {
		return 3
	}
	return 1
}

// WordEnd is the end of the word at an offset.
func (l *Lexer) WordEnd(i int) int {
	text := l.Text
	for i < len(text) && imports.IsWordByte(text[i]) {
		i++
	}
	return i
}

// LineString reads a string that is closed, on its line, by the quote that opens it.
func (l *Lexer) LineString(i int) int {
	return l.Emit(Quoted, i, l.StringEnd(i+1, l.Text[i:i+1], false))
}

// StringEnd finds the end of a string whose contents start at an offset, and in which a backslash escapes.
func (l *Lexer) StringEnd(i int, quote string, isMultiline bool) int {
	text := l.Text
	for ; i < len(text) && (isMultiline || text[i] != '\n'); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == quote[0] && strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	l.IsBroken = true
	return min(i, len(text))
}

// Until is the offset past a closer that must come.
func (l *Lexer) Until(i int, closer string) int {
	n := strings.Index(l.Text[i:], closer)
	if n < 0 {
		l.IsBroken = true
		return len(l.Text)
	}
	return i + n + len(closer)
}
