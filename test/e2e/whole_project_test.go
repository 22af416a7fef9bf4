package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// largeProject has a checker, and more files than a server goes through beside one.
func largeProject(t *testing.T) *fake.Rig {
	files := "-- lib.fk --\nfunc greet 0 {\n}\n-- use.fk --\ncall greet 0\n"
	for i := range 70 {
		files += fmt.Sprintf("-- other%d.fk --\n", i)
	}
	return judged(t, files)
}

func TestALargeProjectIsLeftToItsChecker(t *testing.T) {
	r := largeProject(t)
	report := r.Edit("lib.fk", "")
	kit.Equal(t, "errors", len(report.Diagnostics), 1)
	gaps(t, report, messages.GapReach)
	kit.Equal(t, "other files checked", report.Dependents.Checked, 1)
	kit.Contains(t, report.String(), "70 more files are left to the project's checker")

	report = review(t, r)
	gaps(t, report)
	kit.Equal(t, "confirmed", len(report.Diagnostics) == 1 && report.Diagnostics[0].Confirmed, true)
}

func TestTheServerTakesUpWhatAFailedCheckerWasLeft(t *testing.T) {
	r := largeProject(t)
	gaps(t, r.Edit("lib.fk", "judge crash\n"), messages.GapReach)

	report := review(t, r)
	gaps(t, report, messages.GapCheckerFailed)
	kit.Equal(t, "errors", len(report.Diagnostics), 1)
	kit.Equal(t, "the other files", *report.Dependents, messages.Dependents{Checked: 70})
}

func TestTheServerTakesUpWhatNoCheckerJudges(t *testing.T) {
	files := "-- app/mark --\n-- app/lib.fk --\nfunc greet 0 {\n}\n-- scripts/far.fk --\n"
	for i := range 70 {
		files += fmt.Sprintf("-- app/other%d.fk --\n", i)
	}
	r := judged(t, files, func(c *lspfleet.Config) { c.Checkers[0].Markers = []string{"mark"} })
	gaps(t, r.Edit("app/lib.fk", ""), messages.GapReach)
	kit.Equal(t, "the write had it checked", strings.Contains(r.Do("history"), "scripts/far.fk"), false)

	gaps(t, review(t, r))
	kit.Contains(t, r.Do("history"), "scripts/far.fk")
}

func TestANewSessionSeesFilesThatCameWhileOthersWereIdle(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- lib.fk --\nfunc greet 0 {\n}\n"})
	r.Edit("first.fk", "")
	r.Write("use.fk", "call greet 0\n")

	second := r.With(r.NewSession(r.Root()))
	report := second.Edit("lib.fk", "")
	kit.Contains(t, report.String(), "use.fk:1")
}

func TestAReviewWaitsForNoCheckThatTheVerdictMakesNeedless(t *testing.T) {
	const files = "-- app/mark --\n-- app/a.fk --\n-- scripts/far.fk --\n"
	r := judged(t, files, func(c *lspfleet.Config) { c.Checkers[0].Markers = []string{"mark"} })
	_, err := r.BeforeTurn(t.Context())
	kit.Check(t, err)
	r.Write("app/a.fk", "check gate never\n")
	r.Write("scripts/far.fk", "warning only the server knows\n")

	report := review(t, r)
	gaps(t, report)
	kit.Contains(t, report.String(), "scripts/far.fk:1")
}

func TestEveryErrorOfACodemodIsFound(t *testing.T) {
	const files = 400
	archive := ""
	for i := range files {
		archive += fmt.Sprintf("-- m%d.fk --\nerror old\n", i)
	}
	r := rig(t, fake.Setup{Files: archive})
	report := command(r, func() {
		for i := range files {
			r.Write(fmt.Sprintf("m%d.fk", i), fmt.Sprintf("error old\nerror new %d\n", i))
		}
	})
	kit.Equal(t, "new errors", report.Total, files)
	kit.Equal(t, "old errors", report.Unchanged, files)
}
