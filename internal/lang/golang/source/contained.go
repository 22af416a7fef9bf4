package source

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file decides whether an edit stays inside function bodies and plain comments. It parses only the declarations
// that differ, since parsing a whole file would take several times what a write can spare.

func contained(_, before, after string) bool {
	old := chunksOf(before)
	now := chunksOf(after)
	if len(old) != len(now) {
		return false
	}
	usesCgo := strings.Contains(old[0], `"C"`)
	if old[0] != now[0] && (usesCgo || !imports.SameSurface("", old[0], now[0], surface)) {
		return false
	}
	const clause = "package p;"
	for i := 1; i < len(old); i++ {
		switch {
		case old[i] == now[i]:
		case usesCgo && !slices.Equal(cgoNames(old[i]), cgoNames(now[i])):
			return false
		case !imports.SameSurface("", clause+old[i], clause+now[i], surface):
			return false
		}
	}
	return true
}

// chunksOf cuts a file before each line that starts a top-level declaration. The first chunk has the package clause
// and the imports.
func chunksOf(text string) (chunks []string) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '(':
			depth++
		case '}', ')':
			depth--
		case '"', '\'':
			i = closingQuote(text, i)
		case '`':
			i = lexer.After(text, i+1, "`") - 1
		case '/':
			if strings.HasPrefix(text[i:], "//") {
				i = lexer.LineEnd(text, i) - 1
			} else if strings.HasPrefix(text[i:], "/*") {
				i = lexer.After(text, i+2, "*/") - 1
			}
		case '\n':
			if depth == 0 && lexer.HasAnyPrefix(text[i+1:], "func ", "type ", "var ", "const ") {
				chunks = append(chunks, text[start:i+1])
				start = i + 1
			}
		}
	}
	return append(chunks, text[start:])
}

// closingQuote is the offset of the quote that closes the one at an offset, or else of the end of its line.
func closingQuote(text string, open int) int {
	i := open + 1
	for ; i < len(text) && text[i] != text[open] && text[i] != '\n'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// surface is the digest of a file's visible tokens. It reports false for a syntax error.
func surface(_, text string) (d imports.Digest, isValid bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return 0, false
	}
	for _, t := range visibleTokens(text, file) {
		d = d.With(t.text)
	}
	return d, true
}

type visibleToken struct {
	pos  token.Pos
	kind token.Token
	text string
}

// visibleTokens scans what other files can see of a parsed file: all but its function bodies and plain comments.
func visibleTokens(text string, file *ast.File) (tokens []visibleToken) {
	code := withBlankBodies(text, file)
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", int(file.FileStart), len(code)), code, nil, scanner.ScanComments)
	for {
		pos, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return tokens
		case kind == token.COMMENT && !isDirective(text):
			continue
		case kind == token.SEMICOLON || text == "":
			text = kind.String()
		}
		tokens = append(tokens, visibleToken{pos, kind, text})
	}
}

func withBlankBodies(text string, file *ast.File) []byte {
	code := []byte(text)
	ast.Inspect(file, func(n ast.Node) bool {
		body, isBody := n.(*ast.BlockStmt)
		if !isBody {
			return true
		}
		for i := body.Lbrace + 1; i < body.Rbrace; i++ {
			code[i-file.FileStart] = ' '
		}
		return false
	})
	return code
}

func isDirective(comment string) bool {
	return lexer.HasAnyPrefix(comment, "//go:", "//line ", "/*line ", "//export ") || isConstraint(comment)
}

func isConstraint(comment string) bool {
	return constraint.IsGoBuild(comment) || constraint.IsPlusBuild(comment)
}

var cgoName = lazy.Regexp(`\bC\s*\.\s*\w+`)

// cgoNames lists the C names in a text. cgo declares only those that are used.
func cgoNames(text string) []string { return imports.SortedSet(cgoName.FindAllString(text, -1)) }
