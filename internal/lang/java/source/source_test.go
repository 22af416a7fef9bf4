package source

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContained(t *testing.T) { importstest.Contained(t, imports.LanguageOf(Rules), edits) }

func TestEveryFragmentIsRead(t *testing.T) { importstest.Fragments(t, Rules, edits) }

func FuzzSource(f *testing.F) { importstest.Fuzz(f, Rules, edits) }

var edits = []importstest.Edits{
	{File: "A.java", Contained: []string{
		"class A { int f() throws E { return «1|2»; } }",
		"class A { /** «a|b» */ A() { «|f('}', \"}\");» } static { «|f();» } }",
		"record A(int a) { A { «|f();» } enum E { X(1) { void f() { «|g();» } }; } }",
		"class A { Class<?> c = B.class; @B(c = C.class) void f() { s = \"\"\"\n\"«a|}»\n\"\"\"; } }",
	}, Spreading: []string{
		"class A { «int|long» f() { return 1; } }",
		"class A { static final int N = «1|2»; }",
		"class A { record B(int b) { «public|private» void f() {} } }",
		"class A { @B(1) interface C { «int|long» f(); } }",
		"class A { enum E { «X|Y» } }",
		"module a { exports «a|b»; }",
		"class A { void f() { «|} void g() {» } }",
		"class A { void f() { «|{» } }",
		"class A { // «|\\u000a int a;»\n}",
	}},
}
