package checkup_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/checkup"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func screen(e probe.Examination, all bool) string {
	var text strings.Builder
	for _, f := range checkup.Findings(e, all) {
		fmt.Fprintf(&text, "%s %s: %s\n", f.Status, f.Subject, f.Text)
	}
	return text.String()
}

func TestEachThingIsSaidOnce(t *testing.T) {
	tooLarge := errors.New("too many files")
	e := probe.Examination{
		Trials: []probe.Trial{
			{Server: "code", Languages: []string{"Code"}}, {Server: "data"}, {Server: "style"},
			{Server: "one", Err: tooLarge}, {Server: "two", Err: tooLarge},
		},
		Unneeded:    []string{"other", "another"},
		Unserved:    []lspfleet.Preset{{Name: "ex", Install: "get ex", Extensions: []string{"x"}, Checkers: []string{"check"}}, {Name: "why", Install: "get why", Extensions: []string{"y"}}},
		CheckersErr: tooLarge,
	}
	for i := range 30 {
		library, example := fmt.Sprint("lib", i), fmt.Sprint("example", i)
		missing := messages.Missing{Names: []string{library}, Cure: "not built: run `build` in " + library}
		e.Projects = append(e.Projects,
			messages.Project{Server: "code", Path: library, Environment: "Code 1, packages from " + library + "/packages"},
			messages.Project{Server: "code", Path: example, Missing: []messages.Missing{missing}},
			messages.Project{Server: "lint", Path: example, Missing: []messages.Missing{missing}})
		e.Checkers = append(e.Checkers,
			messages.PlannedVerdict{Checker: "check", Project: library, Program: "check"},
			messages.PlannedVerdict{Checker: "check", Project: example, Gaps: []messages.Gap{{Text: "not set up", Cure: missing.Cure}}})
	}
	e.Projects = append(e.Projects, messages.Project{Server: "code", Path: ".", Environment: "Code 1, no packages"})
	kit.Equal(t, "the screen", screen(e, false), `ok code: starts, and finds the standard library of Code
ok data, style: starts
failed one, two: too many files
ok not needed here: other, another
ok code in ., lib0 and 29 more: Code 1, packages from its packages; no packages
missing code, lint in example0, example1 and 28 more: lacks lib0, lib1, lib10, lib11 and 26 more
not built: run `+"`build`"+` in lib0, lib1 and 28 more
ok checker check in lib0, lib1 and 28 more: the verdict is from check
note no server for .x, .y: a server adds the lsp tool (definitions, references, outlines) and quick reports of writes
.x, left to the checker now: run `+"`get ex`"+`, for the preset "ex"
.y, not checked now: run `+"`get why`"+`, for the preset "why"
then lspfleet init adds it to the configuration
note some lists are cut: lspfleet doctor --all lists everything
`)
	kit.Contains(t, screen(e, true), "example28, example29: ", "lib28, lib29\n", "run `get why`")
}

func TestManyDifferentFaultsFitOnAScreen(t *testing.T) {
	e := probe.Examination{Trials: []probe.Trial{{Server: "broken", Err: errors.New("it crashed")}}}
	for i := range 40 {
		missing := []messages.Missing{{Names: []string{"dep"}, Cure: fmt.Sprint("cure ", i)}}
		e.Projects = append(e.Projects, messages.Project{Server: "code", Path: fmt.Sprint(i), Missing: missing, Caveats: []string{fmt.Sprint("mind ", i)}})
	}
	text := screen(e, false)
	if lines := strings.Count(text, "\n"); lines > 20 {
		t.Errorf("%d lines:\n%s", lines, text)
	}
	kit.Contains(t, text, "it crashed", "cure 0\n", "mind 0\n", "note 71 more: lspfleet doctor --all")
	kit.Contains(t, screen(e, true), "cure 39\n", "mind 39\n")
}
