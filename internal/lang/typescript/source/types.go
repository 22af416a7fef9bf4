package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
)

// This file skips over a type, to find what follows it. Each function takes the index of a token, and returns the
// index after what starts there, or noType.

const noType = -1

// maxConditionals bounds how deep conditional types are followed.
const maxConditionals = 100

var typePrefixes = lexer.Set{"keyof", "typeof", "readonly", "unique", "infer", "asserts", "new", "abstract", "|", "&", "-"}

func (s *script) typeEnd(i, depth int) int {
	for i != noType && depth < maxConditionals {
		for typePrefixes.Has(s.At(i)) {
			i++
		}
		if s.At(i) == "<" {
			i = s.anglesEnd(i, len(s.Tokens))
		}
		if s.startsFunctionType(i) {
			i = s.Next(i) + 1
			continue
		}
		i = s.operandEnd(i)
		switch s.At(i) {
		case "|", "&", "is", "extends":
			i++
		case "?":
			colon := s.typeEnd(i+1, depth+1)
			if s.At(colon) != ":" {
				return noType
			}
			i = colon + 1
		default:
			return i
		}
	}
	return noType
}

// startsFunctionType tells "(a: T) => U" from a type in parentheses before an arrow.
func (s *script) startsFunctionType(i int) bool {
	if s.At(i) != "(" || s.At(s.Next(i)) != "=>" {
		return false
	}
	return s.IsAny(i+1, ")", "...") || s.IsAny(s.Next(i+1), ":", ",", "?", ")")
}

// operandEnd skips a type that has no operator.
func (s *script) operandEnd(i int) int {
	switch s.Kind(i) {
	case lexer.None, lexer.Operator, lexer.Closer, lexer.Directive:
		return noType
	case lexer.Quoted:
		// The parts of a template have braces between them.
		for strings.HasSuffix(s.At(i), "$") && s.Kind(s.Next(i+1)) == lexer.Quoted {
			i = s.Next(i + 1)
		}
	}
	if s.At(i) == "import" {
		i++
	}
	for i = s.Next(i); i != noType; {
		text := s.At(i)
		switch {
		case text == ".":
			i += 2
		case text == "<" && !s.Tokens[i].StartsLine:
			i = s.anglesEnd(i, len(s.Tokens))
		case text == "[" && !s.Tokens[i].StartsLine:
			i = s.Next(i)
		default:
			return i
		}
	}
	return noType
}

// anglesEnd skips from a "<" past the ">" that matches it.
func (s *script) anglesEnd(i, to int) int {
	depth := 0
	for ; i < to && s.Kind(i) != lexer.Closer && s.At(i) != ";"; i = s.Next(i) {
		switch s.At(i) {
		case "<":
			depth++
		case ">":
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return noType
}
