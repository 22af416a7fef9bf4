package imports

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// goContained parses only the declarations that differ, since parsing a whole
// file would take several times what a write can spare.
func goContained(_, before, after string) bool {
	old, now := goChunks(before), goChunks(after)
	if len(old) != len(now) {
		return false
	}
	cgo := strings.Contains(old[0], `"C"`)
	for i := range old {
		if old[i] == now[i] {
			continue
		}
		if cgo && (i == 0 || !slices.Equal(cgoNames(old[i]), cgoNames(now[i]))) {
			return false
		}
		clause := "package p;"
		if i == 0 {
			clause = ""
		}
		was, wasValid := goSurface(clause + old[i])
		is, isValid := goSurface(clause + now[i])
		if !wasValid || !isValid || was != is {
			return false
		}
	}
	return true
}

// goChunks cuts a file before each line that starts a top-level declaration.
// The first chunk has the package clause and the imports.
func goChunks(text string) (chunks []string) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '{', '(':
			depth++
		case '}', ')':
			depth--
		case '"', '\'':
			for i++; i < len(text) && text[i] != c && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '`':
			i = after(text, i+1, "`") - 1
		case '/':
			if strings.HasPrefix(text[i:], "//") {
				i = lineEnd(text, i) - 1
			} else if strings.HasPrefix(text[i:], "/*") {
				i = after(text, i+2, "*/") - 1
			}
		case '\n':
			if depth == 0 && hasAnyPrefix(text[i+1:], "func ", "type ", "var ", "const ") {
				chunks, start = append(chunks, text[start:i+1]), i+1
			}
		}
	}
	return append(chunks, text[start:])
}

// goSurface is the tokens of a file less its function bodies and plain
// comments. It reports false for a syntax error.
func goSurface(text string) (string, bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return "", false
	}
	var surface strings.Builder
	for _, t := range goTokens(text, file) {
		surface.WriteString(t.text)
		surface.WriteByte(0)
	}
	return surface.String(), true
}

type goToken struct {
	pos  token.Pos
	kind token.Token
	text string
}

// goTokens scans what other files can see of a parsed file.
func goTokens(text string, file *ast.File) (tokens []goToken) {
	source := []byte(text)
	blank := func(body *ast.BlockStmt) {
		for i := body.Lbrace + 1; i < body.Rbrace; i++ {
			source[i-file.FileStart] = ' '
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		body, isBody := n.(*ast.BlockStmt)
		if isBody {
			blank(body)
		}
		return !isBody
	})
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", int(file.FileStart), len(source)), source, nil, scanner.ScanComments)
	for {
		pos, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return tokens
		case kind == token.COMMENT && !isGoDirective(text):
			continue
		case kind == token.SEMICOLON || text == "":
			text = kind.String()
		}
		tokens = append(tokens, goToken{pos, kind, text})
	}
}

func isGoDirective(comment string) bool {
	return hasAnyPrefix(comment, "//go:", "//line ", "/*line ", "//export ") || isGoConstraint(comment)
}

func isGoConstraint(comment string) bool {
	return constraint.IsGoBuild(comment) || constraint.IsPlusBuild(comment)
}

var cgoName = lazy.Regexp(`\bC\s*\.\s*\w+`)

// cgoNames lists the C names in a text. cgo declares only those that are used.
func cgoNames(text string) []string { return sortedSet(cgoName.FindAllString(text, -1)) }
