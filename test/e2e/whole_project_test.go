package e2e

import (
	"fmt"
	"testing"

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
	kit.Contains(t, report.String(), "1 other file checked", "70 more files are left to the project's checker")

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
