package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds the files that a source takes in by their paths. Declarations are not distinguished: an impl acts
// without being named.

func parse(_, text string) *imports.Source {
	l := lex(text)
	defer l.Release()
	src := &imports.Source{
		Words:        imports.WordSet(l.Words(0, len(l.Tokens))),
		Declarations: []imports.Declaration{imports.Opaque(text)},
	}
	for i := range l.Tokens {
		if name := includedAt(l, i); name != "" {
			src.Imports = append(src.Imports, imports.Import{Name: name})
		}
	}
	return src
}

// includedAt is the file that a path attribute or an include macro at a token names, or "".
func includedAt(l *lexer.Lexer, i int) string {
	isPathAttribute := l.At(i) == "path" && l.IsAny(i-1, "[", ",") && l.At(i+1) == "=" && l.Kind(i+2) == lexer.Quoted
	if isPathAttribute {
		return l.Unquoted(i + 2)
	}
	if !strings.HasPrefix(l.At(i), "include") || l.At(i+1) != "!" {
		return ""
	}
	// The last string of concat!(env!("X"), "/a.txt") is the end of the path.
	for j := l.Next(i+2) - 1; j > i+2; j-- {
		if l.Kind(j) == lexer.Quoted {
			return strings.Trim(l.At(j), `"#`)
		}
	}
	return ""
}
