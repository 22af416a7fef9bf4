package checker

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var denoOutput = strings.ReplaceAll(`Warning Unsupported compiler options in "ROOT/deno.json".
  The following options were ignored:
TS2307 [ERROR]: Import "bare" not a dependency
  hint: Add it.
    at ROOT/m.ts:1:44

TS2322 [ERROR]: Type 'A' is not assignable to type 'B'.
  The types differ.
const b: B = a;
      ^
    at ROOT/o%20k.ts:2:7

    The expected type is declared here
    type B = 1;
         ^
        at ROOT/b.ts:1:6

TS2318 [ERROR]: Cannot find global type 'Array'.

Found 3 errors.

error: Type checking failed.
`, "ROOT", lsp.URI(root))

var denoSyntaxError = "error: SyntaxError: Unexpected token\n  |\n1 | const = ;\n  |       ~\n    at " + lsp.URI(root) + "/a.ts:1:7\n"

func TestReadDenoOutput(t *testing.T) {
	read := func(stderr string) []messages.Diagnostic {
		report, err := readDenoOutput(verdict.Output{Stderr: stderr, ExitCode: 1})
		if err != nil {
			t.Fatal(err)
		}
		if report.stop != nil {
			report.problems = append(report.problems, *report.stop)
		}
		for i, d := range report.problems {
			report.problems[i].Path = relative(root, d.Path)
		}
		return report.problems
	}
	wantProblems(t, read(denoOutput),
		"m.ts:1:44 error 2307 Import \"bare\" not a dependency\n  hint: Add it.",
		"o k.ts:2:7 error 2322 Type 'A' is not assignable to type 'B'.\n  The types differ.",
		":1:1 error 2318 Cannot find global type 'Array'.")
	wantProblems(t, read(denoSyntaxError), "a.ts:1:7 error  SyntaxError: Unexpected token")
	wantProblems(t, read("error: Not parsed at "+lsp.URI(root)+"/a.ts:1:7\n\n  const = ;\n        ~\n"), "a.ts:1:7 error  Not parsed")

	for _, output := range []verdict.Output{
		{ExitCode: 1},
		{ExitCode: 1, Stderr: "error: Type checking failed.\n"},
		{ExitCode: 1, Stderr: "TS1 [ERROR]: One.\n\nDeno has panicked.\n"},
		{ExitCode: 133, Stderr: denoOutput},
	} {
		if _, err := readDenoOutput(output); err == nil {
			t.Errorf("%+v is taken for an answer", output)
		}
	}
}

func FuzzReadDenoOutput(f *testing.F) {
	f.Add(denoOutput)
	f.Add(denoSyntaxError)
	f.Fuzz(func(t *testing.T, stderr string) {
		report, err := readDenoOutput(verdict.Output{Stderr: stderr, ExitCode: 1})
		if err == nil && report.stop == nil && report.problems == nil {
			t.Error("a failure is read as clean")
		}
	})
}

func TestIgnoredLockFileStillMarksAProjectAsDenos(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"edge/deno.lock": {}}); err != nil {
		t.Fatal(err)
	}
	w, err := workspace.Open(dir, workspace.Policy{MaxFileBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	state := verdict.NewState(w, []string{"edge/deno.json", "edge/package.json", "lib/deno.json", "lib/package.json", "tsconfig.json"})
	if !isDeno(state, "edge/a.ts") || isDeno(state, "lib/a.ts") {
		t.Error("want only the package with the lock file to be Deno's")
	}
}
