package source

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReach(t *testing.T) { importstest.Reach(t, Rules) }

func TestHeaderEntersByAUnit(t *testing.T) {
	w := importstest.New(t, Rules, `
-- a.c --
#include "outer.h"
#include "own.h"
-- outer.h --
#include "inner.h"
-- inner.h --
-- own.h --
-- own.c --
#include "own.h"
-- alone.h --
`)
	for header, want := range map[string]string{"inner.h": "a.c", "own.h": "own.c", "alone.h": ""} {
		if got := w.Entrance(header).Through; got != want {
			t.Errorf("%s enters by %q, want %q", header, got, want)
		}
	}
}

func TestContained(t *testing.T) { importstest.Contained(t, imports.LanguageOf(Rules), edits) }

func TestEveryFragmentIsRead(t *testing.T) { importstest.Fragments(t, Rules, edits) }

func FuzzSource(f *testing.F) { importstest.Fuzz(f, Rules, edits) }

var edits = []importstest.Edits{
	{File: "a.c", Contained: []string{
		"int f(void) { return «1|2»; }",
		"struct p *f(void) { «|g('}', \"{\");» }",
		"#define A 1 /* «a|b» */\n// «a|b»\nint x;",
	}, Spreading: []string{
		"struct s { int «a|b»; };",
		"struct ALIGN(8) { int «a|b»; } s;",
		"int a[] = (int[]){ «1|1, 2» };",
		"int f(void) {\n#define A «1|2»\n}",
		"#define F«| »(x) x",
		"// a«|\\»\nint x;",
		"int f(void) { «|{» }",
	}},
	{File: "a.cpp", Contained: []string{
		"namespace n { int A::f() const { return «1'000|2»; } }",
		"extern \"C\" { void f() { «|g(R\"x(})\")x\");» } }",
	}, Spreading: []string{
		"template <class T> int f(T t) { return «1|t.n»; }",
		"constexpr int f() { return «1|2»; }",
		"auto f() { return «1|1.0»; }",
		"int f(auto t) { return «1|t.n»; }",
	}},
	{File: "a.h", Contained: []string{"/* «a|b» */ int f(void);"}, Spreading: []string{"static inline int f(void) { return «1|2»; }", "int f(void) { return «1|2»; }"}},
}

var sample = importstest.Sample{
	Rules:    Rules,
	File:     "a.c",
	Function: "/* Adds. */\nint f%[1]d(const int *list, int limit) {\n  int total = 0;\n  for (; *list; list++) {\n    if (*list < limit) {\n      total += *list;\n    }\n  }\n  return total + %[1]d;\n}\n",
}

func BenchmarkContained(b *testing.B) { sample.BenchmarkContained(b) }
