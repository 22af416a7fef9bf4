package lang

import (
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
)

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		imports, source, code, message string
		isLinter, want                 bool
	}{
		{"go", "syntax", "", "expected operand, found ')'", false, true},
		{"go", "compiler", "UndeclaredName", "undefined: unclosed", false, false},
		{"typescript", "ts", "1005", "';' expected.", false, true},
		{"typescript", "ts", "18048", "'a' is possibly 'undefined'.", false, false},
		{"python", "ty", "invalid-syntax", "Expected an expression", false, true},
		{"python", "Pyright", "", "Expected expression", false, true},
		{"python", "ty", "invalid-argument-type", "Expected int, found str", false, false},
		{"rust", "rust-analyzer", "syntax-error", "expected SEMICOLON", false, true},
		{"c", "clang", "expected_semi_after_expr", "Expected ';' after expression", false, true},
		{"c", "clang", "undeclared_var_use", "Use of undeclared identifier", false, false},
		{"none", "json", "514", "Expected comma", false, true},
		{"none", "Ruff", "F821", "Undefined name", true, false},
		{"none", "eslint", "", "Parsing error: Unexpected token", true, true},
		{"java", "Java", "1610612976", "Syntax error, insert \";\"", false, true},
	} {
		isSyntax := SyntaxErrors(config.Server{Imports: c.imports}, c.isLinter)
		if got := isSyntax(messages.Diagnostic{Source: c.source, Code: c.code, Message: c.message}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
