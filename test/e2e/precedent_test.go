package e2e

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// severities lists those of a report's problems.
func severities(t testing.TB, report messages.Report, want string) {
	t.Helper()
	var got []string
	for _, d := range report.Diagnostics {
		got = append(got, string(d.Severity))
	}
	kit.Equal(t, "the problems of "+report.String(), strings.Join(got, " "), want)
}

func TestAKindThatAVerdictHasContradictedIsNoLongerAnError(t *testing.T) {
	r := judged(t, "-- a.fk --\n")
	severities(t, r.Edit("a.fk", "error false one code:x\nerror false plain\n"), "error error")
	severities(t, review(t, r), "")

	severities(t, r.Edit("b.fk", "error false two code:x\n"), "warning")
	severities(t, r.Edit("b.fk", "\nerror false two code:x\n"), "")
	severities(t, r.Edit("c.fk", "error false plain\n"), "warning")
	severities(t, r.Edit("d.fk", "error false other code:y\nerror false with no code\n"), "error error")
	r.Edit("d.fk", "")

	// The verdict is not bound by its precedents, and one that confirms the kind ends them.
	severities(t, r.Edit("e.fk", "error true code:x\n"), "warning")
	report := review(t, r)
	reports(t, report, messages.Checked, "e.fk:1 true")
	kit.Equal(t, "mended", report.Mended, false)
	kit.Equal(t, "overruled, of errors that were reported", report.Overruled, 0)
	severities(t, r.Edit("f.fk", "error false three code:x\n"), "error")
	severities(t, r.Edit("g.fk", "error false one code:x\n"), "warning")
}

func TestAPrecedentHoldsInItsOwnProject(t *testing.T) {
	r := judged(t, "-- one/fk.toml --\n-- one/a.fk --\n-- two/fk.toml --\n-- two/a.fk --\n",
		func(c *lspfleet.Config) { c.Checkers[0].Markers = []string{"fk.toml"} })
	r.Edit("one/a.fk", "error false one code:x\n")
	// Here the checker's error may be the server's at another place. It leaves the last file out.
	r.Edit("two/a.fk", "error false two code:x\nstrict fresh\n")
	r.Edit("loose.fk", "error false three code:x\n")
	review(t, r)
	severities(t, r.Edit("one/b.fk", "error false four code:x\n"), "warning")
	severities(t, r.Edit("two/b.fk", "error false five code:x\n"), "error")
	severities(t, r.Edit("other.fk", "error false six code:x\n"), "error")
}

func TestADoubtedErrorCountsWhereNoCheckerJudges(t *testing.T) {
	r := judged(t, "-- a.fk --\n")
	r.Edit("a.fk", "error false one code:x\n")
	review(t, r)
	severities(t, r.Edit("b.fk", "judge crash\nerror false two code:x\n"), "warning")
	severities(t, review(t, r), "error")
	kit.Equal(t, "mended", r.Edit("b.fk", "").Mended, true)
}
