package e2e

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// judged builds a rig in which the fake is the checker too.
func judged(t *testing.T, files string, more ...func(*lspfleet.Config)) *fake.Rig {
	t.Helper()
	return rig(t, fake.Setup{Files: files, HasChecker: true, Configure: func(c *lspfleet.Config) {
		for _, configure := range more {
			configure(c)
		}
	}})
}

func noServer(c *lspfleet.Config) { c.Servers = nil }

func gaps(t testing.TB, report messages.Report, want ...messages.GapCode) {
	t.Helper()
	var got []messages.GapCode
	for _, gap := range report.Gaps {
		got = append(got, gap.Code)
		if gap.Text == "" || gap.Cure == "" {
			t.Errorf("the gap %+v has no text or no cure", gap)
		}
	}
	if !slices.Equal(got, want) || report.Complete() != (want == nil) {
		t.Fatalf("the gaps are %v, want %v:\n%s", got, want, report)
	}
}

// command makes changes as a shell command would.
func command(r *fake.Rig, change func()) messages.Report {
	r.T.Helper()
	kit.Check(r.T, r.BeforeCommand(r.T.Context()))
	change()
	report, err := r.AfterCommand(r.T.Context())
	kit.Check(r.T, err)
	return report
}

// runs lists the ends of the checker's runs so far.
func runs(r *fake.Rig) []messages.Event {
	ends := slices.Concat(r.Events.Of(messages.EventDiscarded), r.Events.Of(messages.EventEvicted))
	return slices.DeleteFunc(ends, func(e messages.Event) bool { return !e.Checker })
}

func awaitRun(r *fake.Rig, cause messages.Cause) {
	r.T.Helper()
	kit.Eventually(r.T, "a run has ended as "+string(cause), func() bool {
		return slices.ContainsFunc(runs(r), func(e messages.Event) bool { return e.Cause == cause })
	})
}

func TestTheCheckerHasTheLastWord(t *testing.T) {
	r := judged(t, "-- a.fk --\nstrict old\n-- b.fk --\n")
	gaps(t, review(t, r))
	kit.Equal(t, "runs with no change", len(runs(r)), 0)

	reports(t, r.Edit("b.fk", "error false alarm\n"), messages.Checked, "b.fk:1 false alarm")
	reports(t, r.Edit("a.fk", "\nstrict old\nstrict fresh\nerror both\n"), messages.Checked, "a.fk:4 both")
	report := review(t, r)
	reports(t, report, messages.Checked, "a.fk:3 fresh", "a.fk:4 both")
	gaps(t, report)
	kit.Equal(t, "confirmed", report.Diagnostics[0].Confirmed && report.Diagnostics[1].Confirmed, true)
	report.Verdicts[0].Seconds = 0
	kit.Equal(t, "the verdict", report.Verdicts[0], messages.Verdict{Checker: "judge", Project: ".", Status: messages.Checked})
	kit.Equal(t, "overruled", report.Overruled, 1)
	kit.Contains(t, report.String(), "no error to the project's own checker: b.fk:1")
	kit.Equal(t, "overruled again", review(t, r).Overruled, 0)

	// What was overruled stays so, and an error that only the checker sees is not called mended.
	report = r.Edit("a.fk", "\nstrict old\nstrict fresh\n")
	kit.Equal(t, "mended", report.Mended, false)
	report = r.Edit("b.fk", "\nerror false alarm\n")
	reports(t, report, messages.Checked)
	kit.Equal(t, "standing", report.Standing, 0)
	r.Edit("a.fk", "strict old\n")
	report = review(t, r)
	reports(t, report, messages.Checked)
	kit.Equal(t, "mended in the end", report.Mended, true)
}

func TestALinterIsItsOwnJudge(t *testing.T) {
	r := judged(t, "-- a.fk --\n", func(c *lspfleet.Config) { c.Servers[0].DiagnosticsOnly = new(true) })
	r.Edit("a.fk", "error false alarm\n")
	reports(t, review(t, r), messages.Checked, "a.fk:1 false alarm")
}

func TestTheOriginIsARealTree(t *testing.T) {
	r := judged(t, "-- a.fk --\nembed logo.png\nembed later.txt\n-- moved.fk --\nstrict old\nstrict twice\n-- logo.png --\n\x00\n")
	command(r, func() {
		kit.Check(t, errors.Join(os.Remove(r.Abs("logo.png")), os.Remove(r.Abs("moved.fk"))))
		r.Write("sub/there.fk", "strict twice\nstrict old\n")
		r.Write("later.txt", "")
		r.Write("z.fk", "strict twice\n")
	})
	report := review(t, r)
	reports(t, report, messages.Checked, "a.fk:1 no file logo.png", "z.fk:1 twice")
	gaps(t, report)
}

func TestAChangeThatTheUserUndoesIsNoLongerTheSessions(t *testing.T) {
	const whole, cut = "strict old\nfine\n", "fine\n"
	r := judged(t, "-- a.fk --\n"+whole+"-- b.fk --\n", noServer)
	byTheUser := func(text string) {
		r.Write("a.fk", text)
		_, err := r.BeforeTurn(t.Context())
		kit.Check(t, err)
	}
	r.Edit("a.fk", cut+"strict fresh\n")
	reports(t, review(t, r), messages.Checked, "a.fk:2 fresh")
	byTheUser(whole)
	reports(t, review(t, r), messages.Checked)
	byTheUser(cut + "strict fresh\n")
	r.Edit("b.fk", "fine\n")
	reports(t, review(t, r), messages.Checked)
}

func TestAnAnswerIsKeptForItsState(t *testing.T) {
	r := judged(t, "-- .gitignore --\nbuild/\n-- a.fk --\n-- build/made.fk --\nfunc f 0 {\n}\n", noServer)
	reports(t, r.Edit("a.fk", "call f 0\n"), messages.Checked)
	reports(t, review(t, r), messages.Checked)
	awaitRun(r, messages.CauseFinished)
	kit.Equal(t, "runs", len(r.Events.Of(messages.EventStarted)), 1)

	// Nobody reports this change, and Git ignores the file.
	r.Write("build/made.fk", "")
	kit.Equal(t, "errors", len(review(t, r).Diagnostics), 1)
}

func TestAChangeOvertakesARun(t *testing.T) {
	r := judged(t, "-- a.fk --\n")
	r.Edit("a.fk", "judge gate g\nstrict first\n")
	done := make(chan messages.Report)
	go func() {
		report, _ := r.Review(t.Context())
		done <- report
	}()
	r.Reached("g")
	r.Write("a.fk", "fine\nfine\nstrict first\n")
	r.OpenForChecker("g")
	reports(t, <-done, messages.Checked, "a.fk:3 first")
}

func TestTheCheckerRunsAheadOfTheEndOfTheTurn(t *testing.T) {
	r := judged(t, "-- a.fk --\n")
	reports(t, r.Edit("a.fk", "strict fresh\n"), messages.Checked)
	awaitRun(r, messages.CauseFinished)
	reports(t, command(r, func() {}), messages.Checked, "a.fk:1 fresh")
	problems(t, command(r, func() {}).Diagnostics)
	reports(t, review(t, r), messages.Checked, "a.fk:1 fresh")
	kit.Equal(t, "runs", len(runs(r)), 1)
}

func TestTheCheckerRunsAheadWhileTheServerIsStillAtWork(t *testing.T) {
	r := judged(t, "-- a.fk --\n", shortWait)
	reports(t, r.Edit("a.fk", "check gate slow\nstrict fresh\n"), messages.Pending)
	awaitRun(r, messages.CauseFinished)
	r.Reached("slow")
	r.Open("slow")
	reports(t, review(t, r), messages.Checked, "a.fk:2 fresh")
}

func TestTheCheckerRunsAheadOnceASlowServerFindsTheErrorsFixed(t *testing.T) {
	r := judged(t, caller+"check narrate 1500\n", shortWait)
	r.Edit("lib.fk", "func f 2 {\n}\n")
	reports(t, r.Report(), messages.Checked, "use.fk:1 no func f 1")
	r.Edit("lib.fk", "func f 1 {\n}\nstrict fresh\n")
	awaitRun(r, messages.CauseFinished)
	reports(t, review(t, r), messages.Checked, "lib.fk:3 fresh")
}

func TestAnyCallMayTakeTheSlotOfARunAhead(t *testing.T) {
	r := judged(t, "-- a.fk --\n", func(c *lspfleet.Config) { c.Fleet.MaxServers = 2 })
	r.Edit("a.fk", "judge gate g\nstrict fresh\n")
	r.Reached("g")
	r.Beside("").Do("id")
	awaitRun(r, messages.CauseBudget)
	kit.Equal(t, "the server's starts", r.Status().Starts, 1)
	kit.Equal(t, "the peak", r.Engine.Stats().PeakLive, 2)
	r.OpenForChecker("g")
	reports(t, review(t, r), messages.Checked, "a.fk:2 fresh")
}

func TestALateVerdictGoesOn(t *testing.T) {
	r := judged(t, "-- a.fk --\n")
	r.Edit("a.fk", "judge gate g\nstrict late\nerror known\n")
	var report messages.Report
	kit.Eventually(t, "the deadline finds the checker running", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		var err error
		report, err = r.Review(ctx)
		kit.Equal(t, "the deadline has passed", errors.Is(err, context.DeadlineExceeded), true)
		return len(report.Verdicts) > 0
	})
	reports(t, report, messages.Pending, "a.fk:3 known")
	gaps(t, report, messages.GapPending)

	r.Reached("g")
	r.OpenForChecker("g")
	awaitRun(r, messages.CauseFinished)
	reports(t, r.Report(), messages.Checked, "a.fk:2 late")
	kit.Equal(t, "runs", len(runs(r)), 1)
}

func TestACancelledReviewDiscardsItsChecker(t *testing.T) {
	r := judged(t, "-- a.fk --\n")
	r.Edit("a.fk", "judge daemon & gate g\nerror so that nothing runs ahead\n")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := r.Review(ctx)
		done <- err
	}()
	r.Reached("g")
	cancel()
	fails(t, <-done, messages.CodeCancelled)
	awaitRun(r, messages.CauseCancelled)
}

func TestACheckerThatFailsIsAGap(t *testing.T) {
	t.Parallel()
	for commands, quoted := range map[string]string{
		"crash last words":               "last words",
		"crash":                          "printed nothing",
		`print gibberish\x1b[1m & crash`: "gibberish[1m",
		"stderr 3000000 & hang":          "more than 1000000 bytes",
		"grow 200 & hang":                "memory",
		"fill 20 & hang":                 "scratch_limit_mb",
		"hang":                           "did not end within 1 s",
	} {
		t.Run(commands, func(t *testing.T) {
			r := judged(t, "-- a.fk --\n", func(c *lspfleet.Config) {
				c.Limits.MaxFrameBytes, c.Limits.ScratchLimitMB, c.Checkers[0].MemoryLimitMB = 1_000_000, 10, 100
				if commands == "hang" {
					c.Checkers[0].TimeoutSeconds = 1
				}
			})
			r.Edit("a.fk", "judge "+commands+"\nerror false alarm\n")
			report := review(t, r)
			// The server's errors count where no checker has judged.
			reports(t, report, messages.Unavailable, "a.fk:2 false alarm")
			gaps(t, report, messages.GapCheckerFailed)
			kit.Contains(t, report.String(), "not fully checked: judge: it gave no verdict", quoted)
			kit.Equal(t, "it is short", len(report.Gaps[0].Text) < 2000, true)

			r.Edit("a.fk", "\n")
			gaps(t, review(t, r))
		})
	}
}

func TestACrashAfterOldErrorsIsAGap(t *testing.T) {
	r := judged(t, "-- a.fk --\nstrict old\n-- b.fk --\n", noServer)
	gaps(t, r.Edit("b.fk", "sound\n"))
	report := r.Edit("b.fk", "judge crash last words\nstrict never printed\n")
	gaps(t, report, messages.GapCheckerFailed)
	kit.Contains(t, report.String(), "status 3, which no new finding explains", "last words")
}

func TestAMissingCheckerIsAGap(t *testing.T) {
	r := judged(t, "-- a.fk --\n", noServer, func(c *lspfleet.Config) { c.Checkers[0].Command = "no-such-checker" })
	report := r.Edit("a.fk", "text\n")
	gaps(t, report, messages.GapCheckerMissing)
	kit.Equal(t, "quiet", report.Quiet(), false)
	gaps(t, review(t, r), messages.GapCheckerMissing)
}

func TestAnOriginOutOfReach(t *testing.T) {
	const files = "-- .gitignore --\nnode_modules/\n-- a.fk --\ncall f 0\nstrict old\n-- node_modules/lib/lib.fk --\nfunc f 0 {\n}\n"
	upgrade := func(r *fake.Rig) messages.Report {
		command(r, func() { r.Write("node_modules/lib/lib.fk", "func f 1 {\n}\n") })
		return review(t, r)
	}
	r := judged(t, files, noServer)
	report := upgrade(r)
	gaps(t, report, messages.GapNoBaseline)
	kit.Equal(t, "errors that may be old", strings.Count(report.String(), "(may be old)"), 2)

	// A verdict from before the change settles it, and for good.
	r = r.Beside(files)
	r.Edit("b.fk", "text\n")
	for _, report := range []messages.Report{upgrade(r), r.Edit("b.fk", "more\n"), review(t, r)} {
		gaps(t, report)
		kit.Equal(t, "errors in "+report.String(), max(report.Standing, len(report.Diagnostics)), 1)
	}

	// Between two turns it is somebody else's doing.
	r = r.Beside(files)
	command(r, func() { r.Write("b.fk", "text\n") })
	review(t, r)
	r.Write("node_modules/lib/lib.fk", "func f 1 {\n}\n")
	command(r, func() { r.Write("b.fk", "more\n") })
	reports(t, review(t, r), messages.Checked)
}

func TestEachMarkedFolderIsAProject(t *testing.T) {
	r := judged(t, "-- one/fk.toml --\n-- one/a.fk --\n-- two/fk.toml --\n-- two/a.fk --\njudge crash\n", noServer,
		func(c *lspfleet.Config) { c.Checkers[0].Markers = []string{"FK.toml"} })
	report := r.Edit("one/a.fk", "strict fresh\n")
	reports(t, report, messages.Checked, "one/a.fk:1 fresh")
	kit.Equal(t, "projects", len(report.Verdicts), 1)
	problems(t, r.Ask(diagnostics("one/a.fk")).Diagnostics, "one/a.fk:1 fresh")
	kit.Equal(t, "the tool", r.Tool() == nil, true)
	gaps(t, r.Edit("loose.fk", "strict unseen\n"), messages.GapNotJudged)
}

func TestACheckerIsApproved(t *testing.T) {
	asked := make(chan messages.Approval, 8)
	approver := lspfleet.WithApprover(func(_ context.Context, start messages.Approval) error {
		asked <- start
		return errors.New("not today")
	})
	r := rig(t, fake.Setup{HasChecker: true, Options: []lspfleet.Option{approver}, Configure: func(c *lspfleet.Config) {
		c.Safety, c.Servers = "strict", nil
	}})
	report := r.Edit("a.fk", "strict fresh\n")
	gaps(t, report, messages.GapCheckerFailed)
	kit.Contains(t, report.String(), "not today")
	start := <-asked
	kit.Equal(t, "what was asked", start.Checker && start.Server == "judge" && start.Program == fake.Program(), true)
	kit.Equal(t, "starts", r.Engine.Stats().Starts, 0)
}

// The review comes while a run ahead is being planned, for which the refused project still had its result.
func TestARefusedCheckerStaysRefusedWhenAReviewMeetsAPlan(t *testing.T) {
	var holdsNext atomic.Bool
	approver := lspfleet.WithApprover(func(ctx context.Context, start messages.Approval) error {
		if !start.Checker {
			return nil
		}
		if isHeld := holdsNext.Swap(false); isHeld {
			<-ctx.Done()
		}
		return errors.New("not today")
	})
	r := rig(t, fake.Setup{
		Files: "-- one/fk.toml --\n-- two/fk.toml --\n", HasChecker: true, Options: []lspfleet.Option{approver},
		Configure: func(c *lspfleet.Config) { c.Safety, c.Checkers[0].Markers = "strict", []string{"fk.toml"} },
	})
	r.Edit("one/a.fk", "strict fresh\n")
	gaps(t, review(t, r), messages.GapCheckerFailed)
	holdsNext.Store(true)
	r.Edit("two/a.fk", "strict fresh\n")
	kit.Eventually(t, "the approver is asked again", func() bool { return !holdsNext.Load() })
	report := review(t, r)
	gaps(t, report, messages.GapCheckerFailed, messages.GapCheckerFailed)
	problems(t, report.Diagnostics)
}

func TestPathsInACheckersOutputLeakNothing(t *testing.T) {
	r := judged(t, "-- a.fk --\n-- .env --\n"+secret+"\n", noServer)
	r.Edit("a.fk", `judge print .env:1: `+secret+`\n../outside.fk:1: `+secret+`\n`+"\nstrict shown\n")
	report := review(t, r)
	reports(t, report, messages.Checked, "a.fk:2 shown")
	gaps(t, report, messages.GapWithheld)
	lacks(t, report.String(), secret)

	// An error with no place goes on the first line, which a report shows. So the script must not be there.
	r.Edit("a.fk", "\n"+`judge print ../outside.fk:1: `+secret+`\n`+"\n")
	report = review(t, r)
	kit.Contains(t, report.String(), "a.fk:1:1: error: the checker fails")
	lacks(t, report.String(), secret)

	r.Edit("a.fk", "\n"+`judge print in ./.env: `+secret+`\nother words & crash`+"\n")
	report = review(t, r)
	kit.Contains(t, report.String(), "other words")
	lacks(t, report.String(), secret)
}

func TestACheckerChangesNothing(t *testing.T) {
	r := judged(t, "-- a.fk --\n-- kept.txt --\nkept\n", noServer)
	report := r.Edit("a.fk", "judge write kept.txt changed & write made.txt x & read kept.txt\n")
	reports(t, report, messages.Checked, "a.fk:1 ok changed")
	text, err := os.ReadFile(r.Abs("kept.txt"))
	kit.Check(t, err)
	kit.Equal(t, "the file", string(text), "kept\n")
	_, err = os.Stat(r.Abs("made.txt"))
	kit.Equal(t, "a file was made", err == nil, false)
	reports(t, r.Edit("a.fk", "judge read kept.txt\n"), messages.Checked, "a.fk:1 ok kept")
}

func TestAChildCannotAddAChecker(t *testing.T) {
	r := rig(t, fake.Setup{})
	if r.Client != nil {
		return // a session in a cluster has no catalog of its own
	}
	cfg := r.Config
	cfg.Checkers = []lspfleet.CheckerConfig{fake.Checker(script.Script{})}
	_, err := r.Child(lspfleet.WithCatalog(cfg))
	fails(t, err, messages.CodeInvalidArgument, `checker "judge"`)
}
