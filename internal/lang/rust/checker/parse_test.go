package checker

import (
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func emptyCheck(t testing.TB) check {
	w, err := workspace.Open(t.TempDir(), workspace.Policy{})
	if err != nil {
		t.Fatal(err)
	}
	return check{crates: findCrates(verdict.NewState(w, nil)), root: ".", target: w.Abs("target")}
}

const (
	finished = `{"reason":"build-finished"}` + "\n"
	crash    = `{"reason":"compiler-message","message":{"level":"error: internal compiler error"}}` + "\n"
	oneError = `{"reason":"compiler-message","target":{"src_path":"src/lib.rs"},"message":{"level":"error","message":"no"}}` + "\n"
)

func TestFailuresThatAreNoAnswer(t *testing.T) {
	for _, output := range []verdict.Output{
		{},
		{ExitCode: 101, Stderr: "error: something new\n"},
		{ExitCode: 101, Stdout: oneError},
		{ExitCode: 101, Stdout: oneError + finished, Stderr: "error: could not compile `b` (lib)\n\nCaused by:\n  (signal: 9)\n"},
		{ExitCode: 101, Stdout: oneError + crash + finished},
	} {
		if _, err := emptyCheck(t).read(output); err == nil {
			t.Errorf("%+v passes for an answer", output)
		}
	}
}

func FuzzOutput(f *testing.F) {
	c := emptyCheck(f)
	f.Add(oneError+finished, "error: could not compile `a` (lib) due to 1 previous error\n", 101)
	f.Add(`{"reason":"compiler-artifact","manifest_path":"a/Cargo.toml","filenames":["liba-1.rmeta"]}`+"\n"+finished, "", 0)
	f.Add("", "error: no\n --> Cargo.toml:5:5\n", 101)
	f.Fuzz(func(t *testing.T, stdout, stderr string, status int) {
		b, err := c.read(verdict.Output{Stdout: stdout, Stderr: stderr, ExitCode: status})
		if err != nil || status == 0 {
			return
		}
		hasError := slices.ContainsFunc(b.answer.Problems, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError })
		if !hasError && b.answer.Gaps == nil {
			t.Errorf("a failure passes for clean: %+v", b.answer)
		}
	})
}
