package checker

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var root, _ = filepath.Abs("/shop")

var tscOutput = strings.ReplaceAll(`error TS5083: Cannot read file 'base.json'.
3:53:12 AM - Projects in this build: 
    * lib/tsconfig.json

3:53:12 AM - Building project 'ROOT/lib/tsconfig.json'...

error TS6053: File 'gone.ts' not found.
  The file is in the program because:
    Part of 'files' list in tsconfig.json
ROOT/lib/a.ts
03:53:13 AM - Building project 'app/tsconfig.json'...

app/(admin)/m.ts(1,43): error TS2322: Type '"a.ts(2,2): error TS1: b"' is wrong.
  The types differ.
ROOT/app/(admin)/m.ts
`, "ROOT", filepath.ToSlash(root))

const svelteOutput = `1 START "/shop/web"
2 {"type":"WARNING","filename":"A.svelte","start":{"line":3,"character":0},"message":"No alt\nhttps://svelte.dev/e/alt","code":"alt"}
3 {"type":"ERROR","filename":"B.svelte","start":{"line":0,"character":9},"message":"Expected whitespace","code":"expected_whitespace"}
3 {"type":"ERROR","filename":"B.svelte","start":{"line":0,"character":9},"message":"Expected whitespace","code":-1}
4 {"type":"ERROR","filename":"../b.ts","start":{"line":1,"character":13},"message":"Wrong type.","code":2322}
5 COMPLETED 106 FILES 3 ERRORS 1 WARNINGS 3 FILES_WITH_PROBLEMS
`

const astroOutput = "03:56:13 [types] Generated 354ms\n" +
	"\x1b[96msrc/i.astro\x1b[0m:\x1b[93m2\x1b[0m:\x1b[93m7\x1b[0m - \x1b[91merror\x1b[0m\x1b[90m ts(2322): \x1b[0mWrong: type.\n" +
	"  The types differ.\n\n" +
	"\x1b[7m2\x1b[0m const a: number = 'b.ts:1:1 - error ts(1): text'\n" +
	"\x1b[7m \x1b[0m \x1b[91m      ~\x1b[0m\n\n" +
	"Result (3 files): \n- 1 error\n"

func wantProblems(t *testing.T, problems []messages.Diagnostic, want ...string) {
	t.Helper()
	var got []string
	for _, d := range problems {
		got = append(got, fmt.Sprintf("%s:%d:%d %s %s %s", d.Path, d.Line, d.Column, d.Severity, d.Code, d.Message))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadCompilations(t *testing.T) {
	all := readCompilations(tscOutput, root, "tsconfig.json")
	if len(all) != 3 {
		t.Fatalf("got %v", all)
	}
	wantProblems(t, all[0].problems, "tsconfig.json:1:1 error 5083 Cannot read file 'base.json'.")
	wantProblems(t, all[1].problems, "lib/tsconfig.json:1:1 error 6053 File 'gone.ts' not found.")
	wantProblems(t, all[2].problems, "app/(admin)/m.ts:1:43 error 2322 Type '\"a.ts(2,2): error TS1: b\"' is wrong.\n  The types differ.")
	if !maps.Equal(all[2].files, map[string]bool{"app/(admin)/m.ts": true}) {
		t.Errorf("the files are %v", all[2].files)
	}
}

func TestCrashed(t *testing.T) {
	one := []messages.Diagnostic{{Severity: messages.SeverityError}}
	for _, c := range []struct {
		output   verdict.Output
		problems []messages.Diagnostic
		want     bool
	}{
		{verdict.Output{ExitCode: 2, Stderr: "(node:1) Warning: old\n"}, one, false},
		{verdict.Output{ExitCode: 1}, nil, true},
		{verdict.Output{ExitCode: 134}, one, true},
		{verdict.Output{ExitCode: 1, Stderr: "RangeError: too deep\n    at check (tsc.js:1:1)\n"}, one, true},
		{verdict.Output{ExitCode: 2, Stderr: "panic: nil\n"}, one, true},
	} {
		if got := crashed(c.output, c.problems); got != c.want {
			t.Errorf("%+v: got %v", c.output, got)
		}
	}
}

func TestReadSvelte(t *testing.T) {
	found := readSvelte(svelteOutput, root, "web")
	wantProblems(t, found.problems,
		"web/A.svelte:4:1 warning alt No alt",
		"web/B.svelte:1:10 error expected_whitespace Expected whitespace",
		"b.ts:2:14 error 2322 Wrong type.")
	if !found.completed || found.onlySettings || !slices.Equal(found.unparsed, []string{"web/B.svelte"}) {
		t.Errorf("got %+v", found)
	}
	if cut, _, _ := strings.Cut(svelteOutput, "5 COMPLETED"); readSvelte(cut, root, "web").completed {
		t.Error("output with no last line is complete")
	}
	const gaveUp = `1 {"type":"ERROR","filename":"tsconfig.json","message":"Unknown compiler option 'foo'.","code":5023}
2 COMPLETED 1 FILES 1 ERRORS 0 WARNINGS 1 FILES_WITH_PROBLEMS`
	if !readSvelte(gaveUp, root, ".").onlySettings {
		t.Error("an error in the settings hides nothing")
	}
}

func TestReadAstro(t *testing.T) {
	problems, completed := readAstro(astroOutput, root, "web")
	wantProblems(t, problems, "web/src/i.astro:2:7 error 2322 Wrong: type.\n  The types differ.")
	_, miscounted := readAstro(strings.Replace(astroOutput, "1 error", "2 errors", 1), root, "web")
	if !completed || miscounted {
		t.Errorf("completed: %v, and with an error unread: %v", completed, miscounted)
	}
}

func TestTrusts(t *testing.T) {
	for code, want := range map[string]bool{"1005": true, "2322": true, "2554": true, "2304": false, "2307": false, "7006": false} {
		if trusts(messages.Diagnostic{Code: code}) != want {
			t.Errorf("the code %s: want %v", code, want)
		}
	}
}

func wantPlaces(t *testing.T, problems []messages.Diagnostic) {
	for _, d := range problems {
		if d.Path == "" || d.Line < 1 || d.Column < 1 || !isError(d) && d.Severity != messages.SeverityWarning {
			t.Errorf("got %+v", d)
		}
	}
}

func FuzzReadCompilations(f *testing.F) {
	f.Add(tscOutput)
	f.Fuzz(func(t *testing.T, output string) {
		for _, found := range readCompilations(output, root, "tsconfig.json") {
			wantPlaces(t, found.problems)
		}
	})
}

func FuzzReadSvelte(f *testing.F) {
	f.Add(svelteOutput)
	f.Fuzz(func(t *testing.T, output string) { wantPlaces(t, readSvelte(output, root, "web").problems) })
}

func FuzzReadAstro(f *testing.F) {
	f.Add(astroOutput)
	f.Fuzz(func(t *testing.T, output string) {
		problems, _ := readAstro(output, root, "web")
		wantPlaces(t, problems)
	})
}

func FuzzScanImports(f *testing.F) {
	f.Add("import a from './a'; require(`b`)")
	f.Fuzz(func(t *testing.T, text string) {
		if found := scanImports("src/a.ts", text+"\nimport '../last'"); !slices.Contains(found.places, "last") {
			t.Errorf("what comes before hides an import: %+v", found)
		}
	})
}
