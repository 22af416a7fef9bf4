package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func counts(t *testing.T, report messages.Report, unchanged, resolved int) {
	t.Helper()
	kit.Equal(t, "unchanged and resolved", [2]int{report.Unchanged, report.Resolved}, [2]int{unchanged, resolved})
}

func TestOnlyNewProblems(t *testing.T) {
	eachMode(t, fake.Setup{Files: "-- a.fk --\nerror old\nwarning other\n"}, func(t *testing.T, r *fake.Rig) {
		report := r.Edit("a.fk", "inserted\nerror old\nwarning other\nhint quiet\n")
		reports(t, report, messages.Checked)
		counts(t, report, 2, 0)

		// With no BeforeWrite, the baseline is the last checked state.
		r.Write("a.fk", "inserted\nerror old\nmore\nerror old\nhint quiet\n")
		report = r.Report("a.fk")
		reports(t, report, messages.Checked, "a.fk:4 old")
		counts(t, report, 1, 1)
		problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:2 old", "a.fk:4 old", "a.fk:5 quiet")
	})
}

func TestNoBaselineListsAll(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nerror old\nhint shown\n", Configure: func(c *lspfleet.Config) { c.ReportHints = true }})
	report := r.Report("./a.fk")
	reports(t, report, messages.Checked, "a.fk:1 old", "a.fk:2 shown")
	kit.Equal(t, "no_baseline", report.Files[0].NoBaseline, true)
	kit.Contains(t, report.String(), "no earlier state")
}

func TestBaselinesAreBounded(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { alone(c); c.Limits.MaxBaselineBytes = 3000 }})
	text := "error old\n" + strings.Repeat("padding\n", 200)
	r.Edit("a.fk", text)
	kit.Equal(t, "no_baseline", r.Report("a.fk").Files[0].NoBaseline, false)
	r.Edit("b.fk", text)
	kit.Contains(t, r.Report("b.fk").String(), "2 errors from earlier writes", "max_baseline_bytes")
	kit.Equal(t, "no_baseline once another has taken its place", r.Report("a.fk").Files[0].NoBaseline, true)
}

func TestBeforeWriteStartsNothing(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\n"})
	kit.Check(t, r.BeforeWrite(t.Context(), "a.fk", "new.fk", "README.md"))
	fails(t, r.BeforeWrite(t.Context(), "../outside.fk"), messages.CodeDenied)
	kit.Equal(t, "the status", r.Status(), messages.ServerStatus{Name: "fake", State: messages.StateNotStarted})
}

const project = `
-- lib.fk --
func f 1 {
  body
}
func g 1 {
}
-- one.fk --
error older
call f 1
-- sub/two.fk --
call f 1
-- unrelated.fk --
call g 1
error unrelated
`

func library(arity int, body string) string {
	return fmt.Sprintf("func f %d {\n  %s\n}\nfunc g 1 {\n}\n", arity, body)
}

func TestBrokenCallers(t *testing.T) {
	eachMode(t, fake.Setup{Files: project}, func(t *testing.T, r *fake.Rig) {
		for _, broken := range []string{library(2, "body"), "func g 1 {\n}\n"} {
			report := r.Edit("lib.fk", broken)
			reports(t, report, messages.Checked, "one.fk:2 no func f 1", "sub/two.fk:1 no func f 1")
			kit.Equal(t, "the dependents", report.Dependents.Checked+report.Dependents.Remaining, 3)
			// A check that is still under way could catch the next write half done.
			_, err := r.Flush(t.Context())
			kit.Check(t, err)
			report = r.Edit("lib.fk", library(1, "body"))
			reports(t, report, messages.Checked)
			counts(t, report, 2, 2)
		}
	})
}

func TestContainedEditCostsOneRequest(t *testing.T) {
	r := rig(t, fake.Setup{Files: project, Configure: alone})
	r.Edit("lib.fk", library(1, "first"))
	history := r.Command("history")
	before := r.Ask(history).Hover
	report := r.Edit("lib.fk", library(1, "second\n  error new"))
	reports(t, report, messages.Checked, "lib.fk:3 new")
	kit.Equal(t, "the dependents", report.Dependents, nil)
	since := strings.Fields(strings.TrimPrefix(r.Ask(history).Hover, before))
	kit.Equal(t, "the messages", strings.Join(append(since[:2], since[3:6]...), " "), "didChange lib.fk diagnostic lib.fk hover")
	lacks(t, before, "references")
}

func TestDependentsAreBounded(t *testing.T) {
	r := rig(t, fake.Setup{Files: project, Configure: limits(func(l *lspfleet.Limits) { l.MaxDependents = 1 })})
	report := r.Edit("lib.fk", library(2, "body"))
	reports(t, report, messages.Checked, "one.fk:2 no func f 1")
	kit.Equal(t, "the dependents", *report.Dependents, messages.Dependents{Checked: 1, Truncated: true})
	kit.Contains(t, report.String(), "more may be affected", "max_dependents")
}

func TestSeveralFilesInOneWrite(t *testing.T) {
	eachMode(t, fake.Setup{Files: project}, func(t *testing.T, r *fake.Rig) {
		paths := []string{"one.fk", "lib.fk", "README.md", "one.fk"}
		kit.Check(t, r.BeforeWrite(t.Context(), paths...))
		r.Write("lib.fk", library(2, "body"))
		r.Write("one.fk", "error older\ncall f 2\n")
		r.Write("README.md", "")
		report := r.Report(paths...)
		reports(t, report, messages.Checked, "sub/two.fk:1 no func f 1")
		kit.Equal(t, "the files", len(report.Files), 3)
		kit.Equal(t, "the file with no server", report.Files[0], messages.FileStatus{Path: "README.md", Status: messages.Skipped})
	})
}

func TestWriteToADependentThatWasCheckedMeanwhile(t *testing.T) {
	r := rig(t, fake.Setup{Files: project})
	kit.Check(t, r.BeforeWrite(t.Context(), "one.fk"))
	r.Write("one.fk", "error older\ncall f 1\nerror mine\n")
	r.Write("sub/two.fk", "call f 1\nerror unannounced\n")
	r.Edit("lib.fk", library(2, "body"))
	kit.Contains(t, r.Report("one.fk").String(), "mine")
	kit.Contains(t, r.Report("sub/two.fk").String(), "unannounced")
}

func TestModuleCreatedRenamedDeleted(t *testing.T) {
	eachMode(t, fake.Setup{}, func(t *testing.T, r *fake.Rig) {
		reports(t, r.Edit("use.fk", "import m.fk\n"), messages.Checked, "use.fk:1 cannot import m.fk")
		counts(t, r.Edit("m.fk", "text\n"), 0, 1)

		kit.Check(t, os.Rename(r.Abs("m.fk"), r.Abs("n.fk")))
		reports(t, r.Report("m.fk", "n.fk"), messages.Checked, "use.fk:1 cannot import m.fk")
		counts(t, r.Edit("use.fk", "import n.fk\n"), 0, 1)

		kit.Check(t, os.Remove(r.Abs("n.fk")))
		reports(t, r.Report("n.fk"), messages.Checked, "use.fk:1 cannot import n.fk")

		// The same by shell commands.
		r.Write("n.fk", "")
		kit.Check(t, r.Rescan(t.Context()))
		problems(t, r.Ask(diagnostics("use.fk")).Diagnostics)
		kit.Check(t, os.Remove(r.Abs("n.fk")))
		kit.Check(t, r.Rescan(t.Context()))
		problems(t, r.Ask(diagnostics("use.fk")).Diagnostics, "use.fk:1 cannot import n.fk")
		kept(t, r)
	})
}

func TestDeletionBreaksANeverOpenedCaller(t *testing.T) {
	r := rig(t, fake.Setup{Files: project})
	kit.Check(t, r.BeforeWrite(t.Context(), "lib.fk"))
	kit.Check(t, os.Remove(r.Abs("lib.fk")))
	reports(t, r.Report("lib.fk"), messages.Checked, "one.fk:2 no func f 1", "sub/two.fk:1 no func f 1", "unrelated.fk:1 no func g 1")
	kit.Contains(t, r.Report("typo.fk").String(), "typo.fk does not exist")
}

// idle waits until no check is running.
func idle(t *testing.T, r *fake.Rig) {
	t.Helper()
	kit.Eventually(t, "the check has ended", func() bool { return r.Engine.Stats().Idle == 1 })
}

func TestColdStartDoesNotHoldAWrite(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{OnStart: "gate start"}, Configure: shortWait})
	reports(t, r.Edit("a.fk", "error one\n"), messages.Pending)
	report := r.Edit("b.fk", "error two\n")
	reports(t, report, messages.Pending)
	kit.Equal(t, "the pending files", len(report.Files), 2)
	reports(t, r.Edit("README.md", ""), messages.Pending)
	r.Open("start")
	idle(t, r)

	// The answer comes with the next report, whatever that is about, and once.
	reports(t, r.Edit("README.md", "1"), messages.Checked, "a.fk:1 one", "b.fk:1 two")
	reports(t, r.Edit("README.md", "2"), messages.Skipped)
}

func TestLateAnswerMustStillBeCurrent(t *testing.T) {
	t.Parallel()
	for name, overtake := range map[string]func(*fake.Rig){
		"by a write":            func(r *fake.Rig) { r.Edit("a.fk", "error kept\ncheck gate slow\n") },
		"by a shell command":    func(r *fake.Rig) { r.Write("a.fk", "error kept\n") },
		"by another file":       func(r *fake.Rig) { r.Edit("m.fk", "") },
		"by another session":    func(r *fake.Rig) { r.With(r.NewSession(r.Root())).Edit("m.fk", "") },
		"by a rescanned change": func(r *fake.Rig) { r.Write("m.fk", ""); kit.Check(r.T, r.Rescan(r.T.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.WriteWaitSeconds = 0.001 })})
			reports(t, r.Edit("a.fk", "error kept\nimport m.fk\ncheck gate slow\n"), messages.Pending)
			r.Open("slow")
			idle(t, r)
			// The gate is shut again, so that the answer is left for the flush.
			kit.Check(t, os.Remove(r.Abs("gate-slow")))
			overtake(r)
			r.Open("slow")
			reports(t, r.Report(), messages.Checked, "a.fk:1 kept")
		})
	}
}

func TestProblemsOfAFailedCheckAreStillNew(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nerror old\n"})
	reports(t, r.Edit("a.fk", "error old\nerror unreported\ncheck crash\n"), messages.Unavailable)
	reports(t, r.Edit("a.fk", "error old\nerror unreported\n"), messages.Checked, "a.fk:2 unreported")
}

func TestOwnProblemsDoNotWaitForDependents(t *testing.T) {
	files := "-- lib.fk --\nfunc f 1 {\n}\n-- use.fk --\ncall f 1\ncheck gate slow\n"
	r := rig(t, fake.Setup{Files: files, Configure: limits(func(l *lspfleet.Limits) { l.WriteWaitSeconds = 1 })})
	r.Ask(diagnostics("lib.fk"))
	first := r.Edit("lib.fk", "func f 2 {\n}\nwarning own\n")
	reports(t, first, messages.Pending, "lib.fk:3 own")
	r.Reached("slow")
	r.Open("slow")
	second := r.Report()
	kit.Equal(t, "the status", second.Status, messages.Checked)
	problems(t, append(first.Diagnostics, second.Diagnostics...), "lib.fk:3 own", "use.fk:1 no func f 1")
}

func TestQueryNeverSeesTheEarlierText(t *testing.T) {
	r := rig(t, fake.Setup{Files: project})
	for arity := 2; arity < 30; arity++ {
		kit.Check(t, r.BeforeWrite(t.Context(), "lib.fk"))
		r.Write("lib.fk", library(arity, "body"))
		checked := make(chan error)
		go func() {
			_, err := r.AfterWrite(t.Context(), "lib.fk")
			checked <- err
		}()
		for range 5 {
			kit.Equal(t, "the hover", r.Ask(at(messages.Hover, "lib.fk", 1, "f")).Hover, fmt.Sprintf("f %d { at 5", arity))
		}
		kit.Check(t, <-checked)
	}
}

func TestConcurrentWritesEachGetTheirOwn(t *testing.T) {
	eachMode(t, fake.Setup{}, func(t *testing.T, r *fake.Rig) {
		texts := make(chan [2]string)
		for i := range 20 {
			path := fmt.Sprintf("f%02d.fk", i)
			r.Write(path, "error broken\n")
			go func() {
				report, err := r.AfterWrite(t.Context(), path)
				texts <- [2]string{fmt.Sprint(report, err), path + ":1:7: error: broken"}
			}()
		}
		for range 20 {
			got := <-texts
			kit.Contains(t, got[0], got[1])
		}
	})
}

func withLinter(c *lspfleet.Config) {
	linter := fake.Server(script.Script{Source: "lint", Mode: script.Push})
	linter.Name, linter.DiagnosticsOnly, linter.Extensions = "linter", new(true), []string{"fk", "txt"}
	c.Servers = append(c.Servers, linter)
}

func TestCompanion(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.txt --\nword\n", Configure: withLinter})
	report := r.Edit("a.fk", "error both\n")
	kit.Contains(t, report.String(), "1 new problem", "both [fake, lint]")
	kit.Equal(t, "the files", len(report.Files), 2)
	result := r.Ask(diagnostics("a.fk"))
	kit.Contains(t, result.String(), "both [fake, lint]")
	kit.Equal(t, "the freshness", result.Freshness, messages.FreshnessPushVersioned)
	fails(t, <-r.Go(t.Context(), at(messages.Hover, "a.txt", 1, "word")), messages.CodeUnsupported, "diagnostics only")
}

func TestFailedCompanionIsNotClean(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		withLinter(c)
		c.Servers[1].Command = filepath.Join(os.TempDir(), "no-such-linter")
	}})
	reports(t, r.Edit("a.fk", "error one\n"), messages.Unavailable, "a.fk:1 one")
	result := r.Ask(diagnostics("a.fk"))
	kit.Equal(t, "incomplete", result.Incomplete, true)
	kit.Contains(t, result.Note, "linter gave no answer")
	r.Write("a.fk", "fine\n")
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeUnavailable)
}

func TestProjectFile(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Servers[0].ProjectFiles = []string{"Project.toml"} }})
	r.Write("sub/project.toml", "")
	r.Edit("a.fk", "import m.fk\n")
	r.Write("m.fk", "") // the server learns of this only by loading the project again
	report := r.Edit("sub/project.toml", "changed")
	reports(t, report, messages.Checked)
	counts(t, report, 0, 1)
	kit.Equal(t, "the dependents", *report.Dependents, messages.Dependents{Checked: 1})
	kit.Equal(t, "the cause", r.Events.Nth(t, 1, messages.EventDiscarded).Cause, messages.CauseProjectChanged)
}

func TestRouting(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		s := &c.Servers[0]
		s.Extensions, s.Files = []string{"fk", "ts", "tsx"}, []string{"Dockerfile*", "ci/**/*.conf"}
	}})
	for _, path := range []string{"a.ts", "b.tsx", "sub/Dockerfile.dev", "ci/x/y.conf"} {
		reports(t, r.Edit(path, "error seen\n"), messages.Checked, path+":1 seen")
	}
	kit.Contains(t, r.Do("history"), "didOpen a.ts typescript v", "didOpen b.tsx typescriptreact v", "didOpen sub/Dockerfile.dev dockerfile v")
	report := r.Edit("y.conf", "error unseen\n")
	reports(t, report, messages.Skipped)
	kit.Contains(t, report.String(), "y.conf was not checked")
	fails(t, <-r.Go(t.Context(), diagnostics("y.conf")), messages.CodeNoServer, "tsx", "search")
}

func TestReportJSON(t *testing.T) {
	r := rig(t, fake.Setup{})
	data, err := json.Marshal(r.Edit("a.fk", "error one\n"))
	kit.Check(t, err)
	kit.Equal(t, "the JSON", string(data), `{"status":"checked","files":[{"path":"a.fk","server":"fake","status":"checked","freshness":"pull"}],`+
		`"diagnostics":[{"path":"a.fk","line":1,"column":7,"end_line":1,"end_column":10,"severity":"error","message":"one","source":"fake","source_line":"error one"}],`+
		`"unchanged":0,"resolved":0,"applied":true,"dependents":{"checked":0,"truncated":false},"total":1}`)
}
