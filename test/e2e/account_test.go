package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These tests follow what a session owes, and has been told, from call to call.

const caller = "-- lib.fk --\nfunc f 1 {\n}\n-- use.fk --\ncall f 1\n"

func review(t *testing.T, r *fake.Rig) messages.Report {
	t.Helper()
	report, err := r.Review(t.Context())
	kit.Check(t, err)
	return report
}

// writeAside starts a write, whose error arrives on the channel.
func writeAside(ctx context.Context, r *fake.Rig, path, text string) <-chan error {
	kit.Check(r.T, r.BeforeWrite(r.T.Context(), path))
	r.Write(path, text)
	done := make(chan error, 1)
	go func() {
		_, err := r.AfterWrite(ctx, path)
		done <- err
	}()
	return done
}

func TestInterruptedWriteIsStillOwed(t *testing.T) {
	t.Parallel()
	const broken = "func f 2 {\n}\n"
	for name, interrupt := range map[string]func(*testing.T, *fake.Rig){
		"cancelled before it began": func(t *testing.T, r *fake.Rig) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			fails(t, <-writeAside(ctx, r, "lib.fk", broken), messages.CodeCancelled)
		},
		"cancelled on the server": func(t *testing.T, r *fake.Rig) {
			ctx, cancel := context.WithCancel(t.Context())
			done := writeAside(ctx, r, "lib.fk", broken+"check gate slow\n")
			r.Reached("slow")
			cancel()
			fails(t, <-done, messages.CodeCancelled)
		},
		"overloaded": func(t *testing.T, r *fake.Rig) {
			query := r.Go(t.Context(), r.Command("gate slow"))
			r.Reached("slow")
			fails(t, <-writeAside(t.Context(), r, "lib.fk", broken), messages.CodeOverloaded)
			r.Open("slow")
			kit.Check(t, <-query)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Files: caller, Configure: limits(func(l *lspfleet.Limits) { l.MaxSessionCalls = 1 })})
			interrupt(t, r)
			reports(t, r.Edit("lib.fk", "func f 2 {\n  body\n}\n"), messages.Checked, "use.fk:1 no func f 1")
		})
	}
}

func TestPendingAnswerIsOvertakenByADeletion(t *testing.T) {
	t.Parallel()
	for name, tell := range map[string]func(*fake.Rig){
		"rescan":          func(r *fake.Rig) { kit.Check(r.T, r.Rescan(r.T.Context())) },
		"another session": func(r *fake.Rig) { r.With(r.NewSession(r.Root())).Report("m.fk") },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Files: "-- m.fk --\n", Configure: shortWait})
			reports(t, r.Edit("a.fk", "import m.fk\ncheck gate slow\n"), messages.Pending)
			r.Reached("slow")
			kit.Check(t, os.Remove(r.Abs("m.fk")))
			tell(r)
			r.Open("slow")
			reports(t, r.Report(), messages.Checked, "a.fk:1 cannot import m.fk")
		})
	}
}

func TestFlushThatTimesOutLosesNothing(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		slow := fake.Server(script.Script{OnStart: "gate slow"})
		slow.Name, slow.Extensions = "slow", []string{"slow"}
		c.Servers = append(c.Servers, slow)
		shortWait(c)
	}})
	r.Write("a.fk", "error first\ncheck gate first\n")
	r.Write("b.slow", "error second\n")
	reports(t, r.Report("a.fk", "b.slow"), messages.Pending)
	r.Open("first")
	idle(t, r)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := r.Flush(ctx)
	fails(t, err, messages.CodeTimeout)
	r.Open("slow")
	reports(t, r.Report(), messages.Checked, "a.fk:1 first", "b.slow:1 second")
}

func TestPathThatNeverExisted(t *testing.T) {
	r := rig(t, fake.Setup{})
	kit.Check(t, r.BeforeWrite(t.Context(), "typo.fk"))
	report := r.Report("typo.fk")
	reports(t, report, messages.Unavailable)
	kit.Contains(t, report.String(), "typo.fk", "does not exist")
	reports(t, review(t, r), messages.Skipped)
	reports(t, r.Edit("typo.fk", ""), messages.Checked)
}

// callers is a function and the files that call it.
func callers(n int) string {
	files := "-- lib.fk --\nfunc f 1 {\n}\n"
	for i := range n {
		files += fmt.Sprintf("-- use%d.fk --\ncall f 1\n", i)
	}
	return files
}

func TestErrorsStandUntilTheLastIsMended(t *testing.T) {
	r := rig(t, fake.Setup{Files: callers(10)})
	report := r.Edit("lib.fk", "func f 2 {\n}\n")
	kit.Equal(t, "the new problems", len(report.Diagnostics), 10)
	kit.Equal(t, "the copies of their message", strings.Count(report.String(), "no func f 1"), 1)
	kit.Equal(t, "their places", strings.Count(report.String(), ".fk:1:6"), 10)
	for i := range 9 {
		report = r.Edit(fmt.Sprintf("use%d.fk", i), "call f 2\n")
		reports(t, report, messages.Checked)
		kit.Equal(t, "standing", report.Standing, 9-i)
	}
	kit.Contains(t, report.String(), "fix 1 error from an earlier write", "use9.fk:1")
	lacks(t, report.String(), "no new problems")
	reports(t, review(t, r), messages.Checked, "use9.fk:1 no func f 1")

	report = r.Edit("use9.fk", "call f 2\n")
	kit.Contains(t, report.String(), "checked: no new problems", "are fixed")
	kit.Equal(t, "whether it is said twice", r.Edit("use9.fk", "call f 2\n\n").Quiet(), true)
	reports(t, review(t, r), messages.Checked)
}

func TestProblemsThatWereCutComeLater(t *testing.T) {
	r := rig(t, fake.Setup{})
	var lines, later []string
	for i := range 30 {
		lines = append(lines, fmt.Sprint("error e", i, "\n"))
		if i >= 20 {
			later = append(later, fmt.Sprint("a.fk:", i-19, " e", i))
		}
	}
	kit.Equal(t, "the problems shown", len(r.Edit("a.fk", strings.Join(lines, "")).Diagnostics), 20)
	reports(t, r.Edit("a.fk", strings.Join(lines[20:], "")), messages.Checked, later...)
}

// rewrite changes many files in one write.
func rewrite(r *fake.Rig, n int, before, after func(i int) string) messages.Report {
	paths := make([]string, n)
	for i := range paths {
		paths[i] = fmt.Sprintf("f%04d.fk", i)
		kit.Check(r.T, r.Remember(paths[i], []byte(before(i))))
		r.Write(paths[i], after(i))
	}
	return r.Report(paths...)
}

func TestBatchBeyondTheOpenLimit(t *testing.T) {
	eachMode(t, fake.Setup{}, func(t *testing.T, r *fake.Rig) {
		report := rewrite(r, 65, func(int) string { return "error old\n" }, func(i int) string {
			return "edited\nerror old\n" + strings.Repeat("error new\n", i/64)
		})
		reports(t, report, messages.Checked, "f0064.fk:3 new")
		counts(t, report, 65, 0)
	})
}

// Each answer takes 12 ms, one after another, so that the whole takes over twice
// the deadline.
func TestDeadlineIsForEachAnswer(t *testing.T) {
	kit.Slow(t)
	const n = 1000
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		alone(c)
		c.Limits.QueryTimeoutSeconds, c.Limits.WriteWaitSeconds = 5, 0.001
	}})
	first := rewrite(r, n, func(int) string { return "" }, func(i int) string { return "check toil 12\n" + strings.Repeat("error last\n", i/(n-1)) })
	reports(t, first, messages.Pending)
	report := r.Report()
	reports(t, report, messages.Checked, "f0999.fk:2 last")
	kit.Equal(t, "the files", [2]int{len(first.Files), len(report.Files)}, [2]int{n, n})
	kit.Equal(t, "whether the texts are short", len(first.String())+len(report.String()) < 500, true)
	kit.Equal(t, "the starts", r.Status().Starts, 1)
}

func TestAnotherSessionsErrorIsNotOurs(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*fake.Rig){
		"in a file never seen":  func(*fake.Rig) {},
		"in a file checked":     func(r *fake.Rig) { r.Ask(diagnostics("b.fk")) },
		"in a file we edited":   func(r *fake.Rig) { r.Edit("b.fk", "ours\ncall f 1\n") },
		"in a file we replaced": func(r *fake.Rig) { r.Edit("b.fk", "all ours\n") },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Files: "-- a.fk --\nfunc f 1 {\n}\n-- b.fk --\ncall f 1\n"})
			prepare(r)
			text, err := os.ReadFile(r.Abs("b.fk"))
			kit.Check(t, err)
			kit.Contains(t, r.With(r.Child()).Edit("b.fk", string(text)+"error child's\n").String(), "child's")
			reports(t, r.Edit("a.fk", "func f 1 {\n}\nfunc g 1 {\n}\n"), messages.Checked)
			reports(t, review(t, r), messages.Checked)
		})
	}
}

func TestFormatterDoesNotTakeOverAWrite(t *testing.T) {
	r := rig(t, fake.Setup{Files: caller})
	reports(t, r.Edit("lib.fk", "func f 2 {\n}\n"), messages.Checked, "use.fk:1 no func f 1")
	r.Write("lib.fk", "  func f 2 {\n  }\n")
	kit.Check(t, r.Rescan(t.Context()))
	reports(t, r.Edit("use.fk", "call f 2\n"), messages.Checked)
	reports(t, r.Edit("use.fk", "call f 1\n"), messages.Checked, "use.fk:1 no func f 1")
}

func TestWritersSideBySideAreToldOnce(t *testing.T) {
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxDiagnostics = 1000 })})
	var wg sync.WaitGroup
	told := make([][]messages.Diagnostic, 8)
	for writer := range told {
		wg.Go(func() {
			path, text := fmt.Sprint(writer, ".fk"), ""
			for i := range 50 {
				text += fmt.Sprint("error e", i, "\n")
				err := r.BeforeWrite(t.Context(), path)
				if err == nil {
					err = os.WriteFile(r.Abs(path), []byte(text), 0o644)
				}
				report, failure := r.AfterWrite(t.Context(), path)
				if told[writer] = append(told[writer], report.Diagnostics...); err != nil || failure != nil {
					t.Error(err, failure)
				}
			}
		})
	}
	wg.Wait()
	for writer, list := range told {
		var want []string
		for i := range 50 {
			want = append(want, fmt.Sprint(writer, ".fk:", i+1, " e", i))
		}
		problems(t, list, want...)
	}
	kit.Equal(t, "standing", r.Report().Standing, 400)
}

func TestFileThatIsBeingWrittenIsNotTakenForMended(t *testing.T) {
	r := rig(t, fake.Setup{})
	reports(t, r.Edit("a.fk", "error one\n"), messages.Checked, "a.fk:1 one")
	// Most programs empty a file first, and a call beside this one may look just then.
	kit.Check(t, r.BeforeWrite(t.Context(), "a.fk"))
	r.Write("a.fk", "")
	kit.Equal(t, "standing", r.Edit("b.fk", "text\n").Standing, 1)
	r.Write("a.fk", "error one\nerror two\n")
	reports(t, r.Report("a.fk"), messages.Checked, "a.fk:2 two")
	kit.Equal(t, "mended by emptying it", r.Edit("a.fk", "").Mended, true)
}

func TestQueryIsAnsweredWhileCallersAreChecked(t *testing.T) {
	r := rig(t, fake.Setup{Files: caller + "check gate slow\n-- other.fk --\nfunc g 1 {\n}\n", Configure: shortWait})
	reports(t, r.Edit("lib.fk", "func f 2 {\n}\n"), messages.Pending)
	r.Reached("slow")
	kit.Contains(t, r.Ask(at(messages.Hover, "other.fk", 1, "g")).Hover, "g 1")
	r.Open("slow")
	reports(t, r.Report(), messages.Checked, "use.fk:1 no func f 1")
}

func TestErrorsAreToldBeforeTheRestIsChecked(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- slow.fk --\ncheck gate slow\n"})
	report := r.Edit("a.fk", "error own\n")
	reports(t, report, messages.Checked, "a.fk:1 own")
	kit.Equal(t, "the dependents", *report.Dependents, messages.Dependents{Remaining: 1})
	kit.Contains(t, strings.Split(report.String(), "\n")[0], "1 file still to check")
	r.Open("slow")
	kit.Equal(t, "the dependents in the end", *r.Report().Dependents, messages.Dependents{Checked: 1})
}

func TestRenamedFileKeepsItsOldProblems(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\none\ntwo\nerror old\n"})
	kit.Check(t, r.BeforeWrite(t.Context(), "a.fk", "b.fk"))
	kit.Check(t, os.Remove(r.Abs("a.fk")))
	r.Write("b.fk", "one\ntwo\nerror old\nerror new\n")
	report := r.Report("a.fk", "b.fk")
	reports(t, report, messages.Checked, "b.fk:4 new")
	counts(t, report, 1, 0)
}

func TestFileThatKillsItsServerDoesNotBlockOthers(t *testing.T) {
	r := rig(t, fake.Setup{Configure: alone})
	reports(t, r.Edit("poison.fk", "check crash\n"), messages.Unavailable)
	reports(t, r.Edit("a.fk", "warning one\n"), messages.Unavailable, "a.fk:1 one")
	reports(t, r.Edit("a.fk", "warning two\n"), messages.Checked, "a.fk:1 two")
	report := review(t, r)
	reports(t, report, messages.Unavailable, "a.fk:1 two")
	kit.Contains(t, report.String(), "poison.fk", "NOT checked")
}

func TestReviewSeesAnUnreportedCure(t *testing.T) {
	r := rig(t, fake.Setup{})
	reports(t, r.Edit("a.fk", "error one\n"), messages.Checked, "a.fk:1 one")
	r.Write("a.fk", "fine\n")
	reports(t, review(t, r), messages.Checked)
}
