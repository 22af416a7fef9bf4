package source

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file cuts Python into tokens, and those into statements.

// A module is a text that has been cut.
type module struct {
	lexer.Lexer
	statements []statement
	// pragmas covers the comments that configure a checker.
	pragmas imports.Digest
	// inference decides which bodies are hidden.
	inference Inference
}

// A statement is a simple one, or the header of a block up to its colon.
type statement struct {
	// from and to are the range of its tokens.
	from, to int
	depth    int
	// end is the index of the first statement after this one and its block.
	end int
	// isHidden is set on a function whose body other files cannot see. summary has the few things that they can tell
	// of it all the same.
	isHidden bool
	summary  string
}

// lex finds the statements of a text, and hides the bodies that other files cannot see.
func lex(text string) *module { return Results.lex(text) }

func (inference Inference) lex(text string) *module {
	m := tokenize(text)
	m.inference = inference
	if !m.IsBroken {
		m.cutStatements()
	}
	if !m.IsBroken {
		m.findBlockEnds()
		m.hideBodies(0, len(m.statements), nil)
	}
	return m
}

func tokenize(text string) *module {
	m := &module{Lexer: lexer.New(text)}
	m.AtLineStart = true
	for i := 0; i < len(text); {
		switch text[i] {
		case '#':
			i = m.readComment(i)
		case '"', '\'':
			i = m.readString(i)
		case '\\':
			if !strings.HasPrefix(text[i:], "\\\n") {
				m.IsBroken = true
			}
			i += 2
		default:
			i = m.Plain(i)
		}
	}
	m.Finish()
	return m
}

func (m *module) readComment(start int) int {
	end := lexer.LineEnd(m.Text, start)
	comment := strings.TrimSpace(m.Text[start+1 : end])
	isAlone := m.AtLineStart
	if strings.HasPrefix(comment, "type:") && !strings.Contains(comment, "ignore") {
		// It belongs to the statement before it, or to the function's header.
		m.AtLineStart = false
		m.Emit(lexer.Directive, start, end)
		m.AtLineStart = isAlone
	} else if isAlone && strings.HasPrefix(comment, "pyright:") {
		m.pragmas = m.pragmas.With(comment)
	}
	return end
}

func (m *module) readString(start int) int {
	rest := m.Text[start:]
	isTriple := len(rest) >= 3 && rest[1] == rest[0] && rest[2] == rest[0]
	if !isTriple {
		return m.LineString(start)
	}
	return m.Emit(lexer.Quoted, start, m.StringEnd(start+3, rest[:3], true))
}

func isBlockKeyword(word string) bool {
	switch word {
	case "def", "class", "if", "elif", "else", "for", "while", "try", "except", "finally", "with", "async":
		return true
	}
	return false
}

// cutStatements finds the statements and their depths. Bad indentation breaks the module.
func (m *module) cutStatements() {
	indents := []string{""}
	wantsBlock := false
	m.statements = make([]statement, 0, len(m.Tokens)/6)
	for i := 0; i < len(m.Tokens); {
		indent := m.indentOf(i)
		outer := indents[len(indents)-1]
		level := slices.Index(indents, indent)
		switch {
		case wantsBlock && len(indent) > len(outer) && strings.HasPrefix(indent, outer):
			indents = append(indents, indent)
		case !wantsBlock && level >= 0:
			indents = indents[:level+1]
		default:
			m.IsBroken = true
			return
		}
		i, wantsBlock = m.cutLine(i, len(indents)-1)
	}
	m.IsBroken = wantsBlock
}

func (m *module) indentOf(token int) string {
	before := m.Text[:m.Tokens[token].Start]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// cutLine adds the statements of a logical line, and returns the first token of the next.
func (m *module) cutLine(from, depth int) (next int, wantsBlock bool) {
	isInHeader := isBlockKeyword(m.At(from))
	for i := from; ; {
		text := m.At(i)
		if m.Tokens[i].Kind != lexer.Directive {
			wantsBlock = text == ":"
		}
		i = m.Next(i)
		endsLine := i == len(m.Tokens) || m.Tokens[i].StartsLine
		endsHeader := text == ":" && isInHeader && m.Kind(i) != lexer.Directive
		if endsLine || endsHeader || text == ";" {
			m.statements = append(m.statements, statement{from: from, to: i, depth: depth})
			from = i
		}
		if endsLine {
			return i, wantsBlock
		}
		if endsHeader {
			depth++
			isInHeader = false
		}
	}
}

func (m *module) findBlockEnds() {
	for i := len(m.statements) - 1; i >= 0; i-- {
		end := i + 1
		for end < len(m.statements) && m.statements[end].depth > m.statements[i].depth {
			end = m.statements[end].end
		}
		m.statements[i].end = end
	}
}

// keyword is the first word of a statement, after any async, and the index of its token.
func (m *module) keyword(s statement) (string, int) {
	if m.At(s.from) == "async" {
		return m.At(s.from + 1), s.from + 1
	}
	return m.At(s.from), s.from
}

func (m *module) isDocstring(s statement) bool {
	last := s.to - 1
	isRaw := last == s.from+1 && m.At(s.from) == "r"
	return m.Kind(last) == lexer.Quoted && (last == s.from || isRaw)
}

// isAttribute reports whether a token of a statement comes after a dot.
func (m *module) isAttribute(s statement, i int) bool { return i > s.from && m.At(i-1) == "." }
