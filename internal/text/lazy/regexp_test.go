package lazy

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A bad expression would else show only when some rare output needs it.
func TestEveryLiteralExpressionCompiles(t *testing.T) {
	count := 0
	check := func(node ast.Node) bool {
		if expression, isFound := literalOf(node); isFound {
			count++
			if _, err := regexp.Compile(expression); err != nil {
				t.Error(err)
			}
		}
		return true
	}
	err := filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "dist"}, entry.Name()) {
			return fs.SkipDir // test/release fills and empties dist meanwhile
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.Contains(path, "testdata") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("%d expressions: %v", count, err)
	}
}

// literalOf finds the text in a call of the form lazy.Regexp("text").
func literalOf(node ast.Node) (string, bool) {
	call, isCall := node.(*ast.CallExpr)
	if !isCall || len(call.Args) != 1 {
		return "", false
	}
	function, isSelector := call.Fun.(*ast.SelectorExpr)
	literal, isLiteral := call.Args[0].(*ast.BasicLit)
	if !isSelector || !isLiteral || function.Sel.Name != "Regexp" {
		return "", false
	}
	text, err := strconv.Unquote(literal.Value)
	return text, err == nil
}
