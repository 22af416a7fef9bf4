package source

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file decides whether an edit stays inside comments and the bodies of plain functions.

func contained(file, before, after string) bool {
	return imports.SameSurface(file, before, after, surface)
}

func surface(file, text string) (imports.Digest, bool) {
	l := lex(text)
	defer l.Release()
	if l.IsBroken {
		return 0, false
	}
	// Code in a header is compiled anew under the macros of each includer.
	if !isInterface(file) {
		hideBodies(l, 0, len(l.Tokens))
	}
	return l.Surface(0, len(l.Tokens)), true
}

// isInterface is true of a header, and of the interface of a module.
func isInterface(file string) bool {
	extension := imports.Extension(file)
	return strings.Contains(extension, "h") || extension == ".cppm" || extension == ".ixx"
}

// hideBodies hides the bodies of the plain functions among some declarations. A function is not plain if its body is
// a part of its type or value.
func hideBodies(l *lexer.Lexer, from, to int) {
	isPlain, isNamespace := true, false
	for i := from; i < to; i = l.Next(i) {
		switch l.At(i) {
		case "{":
			end := l.Match(i)
			isLinkageBlock := l.Kind(i-1) == lexer.Quoted
			if isNamespace || isLinkageBlock {
				hideBodies(l, i+1, end)
			} else if isPlain && l.IsAny(i-1, ")", "const", "noexcept") {
				l.Tokens[i].IsHidden = !slices.ContainsFunc(l.Tokens[i:end], isDirective)
			}
			// Braces in a constructor's initializers do not end it.
			if !l.IsAny(end+1, ",", "{") {
				isPlain, isNamespace = true, false
			}
		case ";":
			isPlain, isNamespace = true, false
		case "namespace":
			isNamespace = true
		case "(":
			isPlain = isPlain && !l.Has(i, l.Next(i), "auto")
		case "struct", "enum", "union":
			isPlain = isPlain && isTaggedReturnType(l, i)
		case "template", "constexpr", "consteval", "auto", "decltype", "inline", "class", "=", "export":
			isPlain = false
		}
	}
}

func isDirective(t lexer.Token) bool { return t.Kind == lexer.Directive }

// isTaggedReturnType is true at the start of "struct point origin(void)".
func isTaggedReturnType(l *lexer.Lexer, i int) bool {
	return l.Kind(i+1) == lexer.Identifier && (l.Kind(i+2) == lexer.Identifier || l.At(i+2) == "*")
}
