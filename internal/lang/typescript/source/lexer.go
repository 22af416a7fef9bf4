package source

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file cuts TypeScript and JavaScript into tokens. The hard parts are those that depend on what came before: a
// slash may start a regular expression, and a "<" a JSX element.

// A script is a text that has been cut.
type script struct {
	lexer.Lexer
	isJavaScript, allowsJSX, hasJSX bool
	// notes are the comments that mean something to the compiler.
	notes []note
	// attemptsLeft bounds how often a "<" is tried as an element in vain.
	attemptsLeft int
}

type note struct {
	text string
	// token is the index of the token after it.
	token int
}

const maxAttempts = 2000

// lex finds the tokens of a text, and hides the bodies that other files cannot see.
func lex(file, text string) *script {
	s := tokenize(file, text)
	if !s.IsBroken && !s.isJavaScript {
		s.hideBodies(0, len(s.Tokens))
	}
	return s
}

func tokenize(file, text string) *script {
	s := &script{Lexer: lexer.New(text), isJavaScript: isJavaScript(file), attemptsLeft: maxAttempts}
	s.allowsJSX = s.isJavaScript || imports.Extension(file) == ".tsx"
	if isComponent(file) {
		s.IsBroken = true
		return s
	}
	start := 0
	if strings.HasPrefix(text, "#!") {
		start = lexer.LineEnd(text, 0)
	}
	s.readCode(start, -1)
	s.Finish()
	return s
}

// readCode reads tokens until a brace leaves as many brackets open as depth says.
func (s *script) readCode(i, depth int) int {
	text := s.Text
	for i < len(text) && !s.IsBroken {
		switch text[i] {
		case '/':
			i = s.readSlash(i)
		case '"', '\'':
			i = s.LineString(i)
		case '`':
			i = s.readTemplate(i)
		case '<':
			i = s.readAngle(i)
		case '}':
			i = s.Plain(i)
			if len(s.Open) == depth {
				return i
			}
		default:
			i = s.Plain(i)
		}
	}
	return i
}

// readEmbedded reads the code between the braces that open at an offset.
func (s *script) readEmbedded(brace int) int {
	depth := len(s.Open)
	inside := s.Plain(brace)
	return s.readCode(inside, depth)
}

var beforeExpression = lexer.Set{
	"return", "typeof", "instanceof", "in", "of", "new", "delete", "void", "throw", "case", "default", "do", "else", "yield", "await",
}

// isAfterValue reports whether an operator, and not an operand, comes next.
func (s *script) isAfterValue() bool {
	last := s.Last()
	text := s.At(last)
	switch s.Kind(last) {
	case lexer.Identifier:
		return !beforeExpression.Has(text) || s.At(last-1) == "."
	case lexer.Literal, lexer.Quoted:
		return true
	case lexer.Closer:
		return text != "}"
	case lexer.Operator:
		followsValue := s.Kind(last-1) == lexer.Closer || s.Kind(last-1) == lexer.Identifier
		assertsNonNull := text == "!" && followsValue && s.Touches(last)
		counts := (text == "+" || text == "-") && s.At(last-1) == text
		return assertsNonNull || counts
	}
	return false
}

// readSlash reads a comment, a regular expression or a division.
func (s *script) readSlash(start int) int {
	text := s.Text
	if lexer.HasAnyPrefix(text[start:], "//", "/*") {
		return s.readComment(start)
	}
	if s.isAfterValue() {
		return s.Plain(start)
	}
	isInClass := false
	for i := start + 1; i < len(text) && text[i] != '\n'; i++ {
		c := text[i]
		switch {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			isInClass = c == '['
		case c == '/' && !isInClass:
			return s.Emit(lexer.Literal, start, s.WordEnd(i+1))
		}
	}
	return s.Plain(start)
}

func (s *script) readComment(start int) int {
	end := lexer.LineEnd(s.Text, start)
	if s.Text[start+1] == '*' {
		lineEnd := end
		end = s.Until(start+2, "*/")
		s.AtLineStart = s.AtLineStart || end > lineEnd
	}
	comment := s.Text[start:end]
	if s.isNote(comment) {
		s.notes = append(s.notes, note{text: comment, token: len(s.Tokens)})
	}
	return end
}

// isNote is true of a triple-slash reference, a JSX pragma, and in JavaScript of JSDoc with a tag.
func (s *script) isNote(comment string) bool {
	if rest, ok := strings.CutPrefix(comment, "///"); ok && strings.HasPrefix(strings.TrimSpace(rest), "<") {
		return true
	}
	if s.isJavaScript && strings.HasPrefix(comment, "/**") {
		return strings.Contains(comment, "@")
	}
	return strings.Contains(comment, "@jsx")
}

// readTemplate makes a string of each part of a template, and reads the code between them.
func (s *script) readTemplate(start int) int {
	for i := start + 1; i < len(s.Text) && !s.IsBroken; {
		switch {
		case s.Text[i] == '\\':
			i += 2
		case s.Text[i] == '`':
			return s.Emit(lexer.Quoted, start, i+1)
		case strings.HasPrefix(s.Text[i:], "${"):
			brace := s.Emit(lexer.Quoted, start, i+1)
			i = s.readEmbedded(brace)
			start = i
		default:
			i++
		}
	}
	s.IsBroken = true
	return len(s.Text)
}

// readAngle reads a JSX element, or else a "<". It tries the element, and goes back if that fails.
func (s *script) readAngle(i int) int {
	isShift := i > 0 && s.Text[i-1] == '<'
	if !s.allowsJSX || isShift || s.isAfterValue() {
		return s.Plain(i)
	}
	saved := *s
	saved.Open = slices.Clone(s.Open)
	end := s.readElement(i)
	if !s.IsBroken {
		s.hasJSX = true
		return end
	}
	attemptsLeft := s.attemptsLeft - 1
	*s = saved
	s.attemptsLeft = attemptsLeft
	s.IsBroken = attemptsLeft <= 0
	return s.Plain(i)
}

// readElement reads a JSX element. The "<" of each opening tag becomes a directive, and its text and other punctuation
// become literals.
func (s *script) readElement(i int) int {
	text, depth := s.Text, 0
	for i < len(text) && !s.IsBroken {
		switch {
		case strings.HasPrefix(text[i:], "</") && depth > 0:
			i = s.Emit(lexer.Literal, i, s.Until(i, ">"))
			depth--
		case text[i] == '<':
			name := s.Emit(lexer.Directive, i, i+1)
			end, hasChildren := s.readTag(name)
			i = end
			if hasChildren {
				depth++
			}
		case text[i] == '{':
			i = s.readEmbedded(i)
		case text[i] == '>' || text[i] == '}':
			s.IsBroken = true
		default:
			i = s.Emit(lexer.Literal, i, elementTextEnd(text, i))
		}
		if depth == 0 {
			return i
		}
	}
	s.IsBroken = true
	return i
}

func elementTextEnd(text string, i int) int {
	if length := strings.IndexAny(text[i:], "<>{}"); length >= 0 {
		return i + length
	}
	return len(text)
}

// readTag reads an opening tag from its name on.
func (s *script) readTag(i int) (end int, hasChildren bool) {
	// angles is the depth in the tag's type arguments.
	text, angles := s.Text, 0
	for i < len(text) && !s.IsBroken {
		c := text[i]
		switch {
		case lexer.HasAnyPrefix(text[i:], "//", "/*"):
			i = s.readComment(i)
		case strings.HasPrefix(text[i:], "/>"):
			return s.Emit(lexer.Literal, i, i+2), false
		case c == '>' && angles == 0:
			return s.Emit(lexer.Literal, i, i+1), true
		case c == '"' || c == '\'':
			i = s.Emit(lexer.Quoted, i, s.Until(i+1, text[i:i+1]))
		case c == '{':
			i = s.readEmbedded(i)
		case c == '<':
			angles++
			i = s.Plain(i)
		case c == '>':
			angles--
			i = s.Plain(i)
		case angles > 0 || imports.IsWordByte(c) || strings.IndexByte(" \t\n.-:=", c) >= 0:
			i = s.Plain(i)
		default:
			s.IsBroken = true
		}
	}
	s.IsBroken = true
	return i, false
}
