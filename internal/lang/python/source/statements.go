package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
)

// This file tells where each statement of a text lies, which decides what a checker says of it.

// A Statement is a simple one, or the header of a block. Lines count from 1.
type Statement struct {
	FirstLine, LastLine int
	// IsUntyped says that the nearest function around it has no annotation.
	IsUntyped bool
}

// Statements lists those of a text, in order. It finds none in one that is broken.
func Statements(text string) (list []Statement) {
	m := lex(strings.ReplaceAll(text, "\r\n", "\n"))
	defer m.Release()
	if m.IsBroken {
		return nil
	}
	line, offset := 1, int32(0)
	lineAt := func(later int32) int {
		line += strings.Count(m.Text[offset:later], "\n")
		offset = later
		return line
	}
	for _, s := range m.statements {
		first := lineAt(m.Tokens[s.from].Start)
		list = append(list, Statement{FirstLine: first, LastLine: lineAt(m.Tokens[s.to-1].End)})
	}
	// An inner function comes after the outer one, and so has the last word on its body.
	for i, s := range m.statements {
		if keyword, _ := m.keyword(s); keyword == "def" {
			isUntyped := !m.isAnnotated(s)
			for inner := i + 1; inner < s.end; inner++ {
				list[inner].IsUntyped = isUntyped
			}
		}
	}
	return list
}

// isAnnotated reports whether the header of a function gives any type.
func (m *module) isAnnotated(header statement) bool {
	open := m.Find(header.from, header.to, "(")
	hasTypedParameter := open >= 0 && m.Find(open+1, m.Match(open), ":") >= 0
	return hasTypedParameter || m.Find(header.from, header.to, "->") >= 0 || m.Kind(header.to-1) == lexer.Directive
}
