package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This file has the changes that reach more files than a server should go through beside a checker.

const manyFiles = 70

// judgedProject has a server that brings its checkers.
func judgedProject(t *testing.T, name, archive string) *project {
	s := named(name)
	config := s.config(t)
	config.Checker = ""
	return s.open(t, backends[0], kit.Workspace(t, archive), config)
}

func TestAnEditInAnUntypedBodyIsLeftToTheVerdict(t *testing.T) {
	t.Parallel()
	archive := "-- mypy/pyproject.toml --\n[tool.mypy]\n-- ty/ty.toml --\n"
	for _, dir := range []string{"mypy", "ty"} {
		archive += fmt.Sprintf("-- %[1]s/lib_%[1]s.py --\ndef get():\n    return 1\n", dir)
		for i := range manyFiles {
			archive += fmt.Sprintf("-- %[1]s/use%[2]d.py --\nfrom lib_%[1]s import get\nvalue = get()\n", dir, i)
		}
	}
	p := judgedProject(t, "ty", archive)

	report := p.writeText("mypy/lib_mypy.py", "def get():\n    return '1'\n")
	if !report.Complete() || report.Dependents != nil && report.Dependents.Checked > 0 {
		t.Errorf("where mypy judges, the report is\n%s", report)
	}
	report = p.writeText("ty/lib_ty.py", "def get():\n    return '1'\n")
	kit.Contains(t, report.String(), "70 more files are left to the project's checker")
	kit.Equal(t, "the other files", *report.Dependents, messages.Dependents{Truncated: true})
}

func TestTheEndOfATurnAfterABrokenMoveNeedsNoServer(t *testing.T) {
	t.Parallel()
	archive := "-- go.mod --\n" + goMod + "-- old/old.go --\npackage old\n\nconst N = 1\n" +
		"-- use.go --\npackage p\n\nimport \"example.com/p/old\"\n\nconst A = old.N\n"
	for i := range manyFiles {
		archive += fmt.Sprintf("-- other%d.go --\npackage p\n", i)
	}
	p := judgedProject(t, "gopls", archive)
	kit.Check(t, p.session.BeforeCommand(t.Context()))
	kit.Check(t, os.Rename(filepath.Join(p.root, "old"), filepath.Join(p.root, "moved")))
	report, err := p.session.AfterCommand(t.Context())
	kit.Check(t, err)
	kit.Contains(t, report.String(), "left to the project's checker")
	_, err = p.session.Flush(t.Context())
	kit.Check(t, err)
	starts := p.ask(messages.Query{Action: messages.Stop}).Servers[0].Starts

	report, err = p.session.Review(t.Context())
	kit.Check(t, err)
	if !report.Complete() || len(report.Diagnostics) != 1 || !report.Diagnostics[0].Confirmed {
		t.Errorf("the review is\n%s", report)
	}
	kit.Equal(t, "starts", p.ask(messages.Query{Action: messages.Status}).Servers[0].Starts, starts)
}
