package messages

import "testing"

var (
	start   = Range{Line: 3, Column: 2}
	problem = Diagnostic{Path: "a.go", Range: start, Severity: SeverityError, Message: "one\ntwo", Source: "vet", Code: "7"}
)

const problemText = "a.go:3:2: error: one\n    two [vet 7]"

func TestReportString(t *testing.T) {
	one := func(f FileStatus) Report {
		f.Path, f.Server = "a.go", "go"
		return Report{Status: f.Status, Files: []FileStatus{f}}
	}
	for _, c := range []struct {
		report Report
		want   string
	}{
		{one(FileStatus{Status: Skipped}), ""},
		{one(FileStatus{Status: Checked}), "checked: no new problems"},
		{one(FileStatus{Status: Checked, Freshness: FreshnessPushUnversioned}), "checked: no new problems\na.go: go: push-unversioned-freshness-not-proven"},
		{one(FileStatus{Status: Pending}), "a.go: pending: go has not finished; its answer comes with the next report"},
		{one(FileStatus{Status: Unavailable, Error: &Error{Code: CodeTimeout, Message: "slow"}}), "a.go: NOT checked by go: timeout: slow"},
		{Report{Status: Checked, Diagnostics: []Diagnostic{problem}}, "1 new problem:\n" + problemText},
		{Report{Status: Checked, Total: 2, Truncated: true}, "2 new problems:\n(showing 0 of 2; the others come with later reports)"},
		{Report{Status: Checked, Standing: 1, Unchanged: 1}, "1 error from an earlier write still stands"},
		{Report{Status: Checked, Mended: true, Resolved: 1}, "checked: no new problems; the errors from earlier writes are fixed (1 resolved)"},
		{Report{Status: Checked, Gaps: []Gap{{Text: "cannot resolve left-pad"}}}, "not fully checked: cannot resolve left-pad"},
		{Report{Status: Pending, Dependents: &Dependents{Remaining: 2}, Gaps: []Gap{{Text: "2 files still to check"}}},
			"not fully checked: 2 files still to check (0 other files checked)"},
		{
			Report{Status: Unavailable, Gaps: []Gap{{Checker: "go", Text: "go: it failed\nfirst\nsecond", Cure: "run it"}}},
			"not fully checked: go: it failed\ngo: first\n    second\n    to close the gap: run it",
		},
		{Report{Status: Checked, Review: true, Standing: 1, Diagnostics: []Diagnostic{problem}}, "1 problem from this session's changes:\n" + problemText},
		{
			Report{Status: Checked, Standing: 2, Unchanged: 2, Diagnostics: []Diagnostic{problem, problem, problem}},
			"3 new problems; 2 errors from earlier writes still stand:\n" + problemText + "\n  also at a.go:3:2, a.go:3:2",
		},
		{
			Report{Status: Checked, Resolved: 1, Unchanged: 2, Dependents: &Dependents{Checked: 3},
				Gaps: []Gap{{Text: "more may be affected"}}},
			"not fully checked: more may be affected (1 resolved; 2 older still there; 3 other files checked)",
		},
	} {
		if got := c.report.String(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestQuiet(t *testing.T) {
	fresh, repeated := []Gap{{Code: GapReach}}, []Gap{{Code: GapReach, Repeated: true}}
	if (Report{}).Complete() || (Report{Status: Checked, Gaps: repeated}).Complete() {
		t.Error("a report with no status, or with a gap, is complete")
	}
	for i, r := range []Report{
		{Status: Checked, Resolved: 1},
		{Status: Skipped, Note: "no language server handles it"},
		{Status: Checked, Gaps: repeated, Caveats: []string{"explained before"}},
	} {
		if !r.Quiet() {
			t.Errorf("report %d is not quiet", i)
		}
	}
	for i, r := range []Report{
		{Status: Pending}, {Status: Unavailable}, {Status: Checked, Total: 1}, {Status: Checked, Standing: 1}, {Status: Checked, Mended: true},
		{Status: Checked, Gaps: fresh}, {Status: Checked, Gaps: repeated, Note: "why"}, {Status: Checked, Overruled: 1},
	} {
		if r.Quiet() {
			t.Errorf("report %d is quiet", i)
		}
	}
}
