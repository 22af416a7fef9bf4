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
		{Report{Status: Checked, Total: 2, Truncated: true}, "2 new problems:\n(showing 0 of 2)"},
		{
			Report{Status: Checked, Resolved: 1, Unchanged: 2, Dependents: &Dependents{Checked: 3, Truncated: true}},
			"checked: no new problems (1 resolved; 2 older still there; 3 other files checked, more may be affected)",
		},
	} {
		if got := c.report.String(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
