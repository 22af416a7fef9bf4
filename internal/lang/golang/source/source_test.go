package source

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReach(t *testing.T) { importstest.Reach(t, Rules) }

func TestExperimentChoosesFiles(t *testing.T) {
	w := importstest.New(t, Rules, `
-- go.mod --
module m
-- a.go --
package m

func F() {}
-- on.go --
//go:build goexperiment.arenas

package m

func G() { F() }
-- off.go --
//go:build !goexperiment.arenas

package m

func G() { F() }
`)
	edit := w.Replace("a.go", "F()", "F(int)")
	for value, want := range map[string]string{"": "off.go ?on.go", "arenas": "?off.go on.go", "arenas,noarenas": "off.go ?on.go"} {
		w.Server.Build.Env = []string{"GOEXPERIMENT=" + value}
		w.Expect(want, edit)
	}
}

func TestContained(t *testing.T) { importstest.Contained(t, imports.LanguageOf(Rules), edits) }

func TestEveryFragmentIsRead(t *testing.T) { importstest.Fragments(t, Rules, edits) }

func FuzzSource(f *testing.F) { importstest.Fuzz(f, Rules, edits) }

var edits = []importstest.Edits{
	{File: "a.go", Contained: []string{
		"package p\nfunc f() int { return «1|2» }",
		"package p\n// «a|b»\nfunc f() {}\n«|\n\n»var x = 1",
		"package p\nvar f = func() int { return «1|2» }",
		"package p\nfunc f() { _ = `\nfunc «a|b»() {` }\nfunc (t T) g() { «|println('}')» }",
		"package p\nimport \"C\"\nfunc f() { C.a(«1|2») }",
	}, Spreading: []string{
		"package p\nfunc f() «int|uint» { return 1 }",
		"«|//go:build windows\n\n»package p",
		"package p\n//go:embed «a|b»\nvar s string",
		"package p\n// int «a|b»();\nimport \"C\"",
		"package p\nimport \"C\"\nfunc f() { C.«a|b»() }",
		"package p\nfunc f() { «|if x {» }\nfunc g() {}",
		"package p\nfunc f() { «|x := » }",
		"package p\nfunc f() { «|}; func g() {» }",
		"package p\nvar x = T{«1|2»}",
		"package p\nimport \"«a|b»\"",
		"package p\nfunc f()« {}|»",
		"package p\nconst s = `\n// «a|b»\n`",
	}},
	{File: "go.mod", Contained: []string{"module m«| // why»\n"}, Spreading: []string{"module «m|n»\n", "module m\n«|require (»"}},
}

var sample = importstest.Sample{
	Rules:    Rules,
	File:     "a.go",
	Head:     "package p\n",
	Function: "// F%[1]d adds.\nfunc F%[1]d(list []int, limit int) int {\n\ttotal := 0\n\tfor _, n := range list {\n\t\tif n < limit {\n\t\t\ttotal += n\n\t\t}\n\t}\n\treturn total + %[1]d\n}\n",
	Import:   "import p%[1]d \"m/p%[1]d\"\nfunc use%[3]d() { p%[1]d.F%[2]d(nil, 0) }\n",
	Project:  "-- go.mod --\nmodule m\n",
}

func BenchmarkContained(b *testing.B) { sample.BenchmarkContained(b) }

func BenchmarkReach(b *testing.B) { sample.BenchmarkReach(b) }
