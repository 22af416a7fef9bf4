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
	const pendingText = "pending: a later report has the answer of go"
	waiting := []FileStatus{
		{Path: "a.go", Server: "go", Status: Pending}, {Path: "a.go", Server: "vet", Status: Pending}, {Path: "b.go", Server: "go", Status: Pending},
	}
	for _, c := range []struct {
		report Report
		want   string
	}{
		{one(FileStatus{Status: Skipped}), ""},
		{one(FileStatus{Status: Checked}), "checked: no new problems"},
		{one(FileStatus{Status: Checked, Freshness: FreshnessPushUnversioned}), "checked: no new problems"},
		{one(FileStatus{Status: Pending}), pendingText},
		{Report{Status: Pending, Files: waiting}, "pending: a later report has the answer of go, vet"},
		{
			Report{Status: Pending, Files: waiting, Standing: 1, Gaps: []Gap{{Code: GapPending, Text: "the check goes on"}}},
			"fix 1 error from an earlier write; not fully checked: the check goes on",
		},
		{Report{Status: Checked, Applied: true, Diagnostics: []Diagnostic{problem}}, "fix 1 new problem (your edit was applied):\n" + problemText},
		{one(FileStatus{Status: Unavailable, Error: &Error{Code: CodeTimeout, Message: "slow"}}), "a.go: NOT checked by go: timeout: slow"},
		{Report{Status: Checked, Diagnostics: []Diagnostic{problem}}, "fix 1 new problem:\n" + problemText},
		{Report{Status: Checked, Total: 2, Truncated: true}, "fix 2 new problems:\n(showing 0 of 2; the others come with later reports)"},
		{Report{Status: Checked, Standing: 1, Unchanged: 1}, "fix 1 error from an earlier write"},
		{Report{Status: Checked, Mended: true, Resolved: 1}, "checked: no new problems; the errors from earlier writes are fixed"},
		{Report{Status: Checked, Gaps: []Gap{{Text: "cannot resolve left-pad"}}}, "not fully checked: cannot resolve left-pad"},
		{Report{Status: Pending, Dependents: &Dependents{Remaining: 2}, Gaps: []Gap{{Text: "2 files still to check"}}},
			"not fully checked: 2 files still to check"},
		{
			Report{Status: Unavailable, Gaps: []Gap{{Checker: "go", Text: "go: it failed\nfirst\nsecond", Cure: "run it"}}},
			"not fully checked: go: it failed\ngo: first\n    second\n    to close the gap: run it",
		},
		{Report{Status: Checked, Review: true, Standing: 1, Diagnostics: []Diagnostic{problem}}, "fix 1 problem from this session's changes:\n" + problemText},
		{
			Report{Status: Checked, Standing: 2, Unchanged: 2, Diagnostics: []Diagnostic{problem, problem, problem}},
			"fix 3 new problems and 2 errors from earlier writes:\n" + problemText + "\n  also at a.go:3:2, a.go:3:2",
		},
		{
			Report{Status: Checked, Resolved: 1, Unchanged: 2, Dependents: &Dependents{Checked: 3},
				Gaps: []Gap{{Text: "more may be affected"}}},
			"not fully checked: more may be affected",
		},
	} {
		if got := c.report.String(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAChainOfReasonsIsCutToItsCause(t *testing.T) {
	for message, want := range map[string]string{
		"A is no B.\n  Their x differs.\n    C is no D.":                             "A is no B.\nC is no D.",
		"No overload.\n  First:\n    no\n  Second:\n    nor":                         "No overload.\nnor",
		"A is no B\n\u00a0\u00a0why\n\u00a0\u00a0\u00a0\u00a0cause\na second server": "A is no B\ncause\na second server",
		"too few\n\thave ()\n\twant (int)":                                           "too few\n\thave ()\n\twant (int)",
		"it lacks\n  x\n  y":                                                         "it lacks\n  x\n  y",
	} {
		if got := (Diagnostic{Message: message}).brief().Message; got != want {
			t.Errorf("got %q, want %q", got, want)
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
