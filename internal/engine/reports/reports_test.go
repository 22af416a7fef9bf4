package reports

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// review is the state of a review that waits for one checker, which has no plan yet.
func review(t *testing.T) State {
	t.Helper()
	c, err := catalog.Build(config.Config{
		Servers:  []config.Server{{Name: "toy", Command: "toy", Extensions: []string{"x"}}},
		Checkers: []config.Checker{{Name: "judge", Command: "judge", Extensions: []string{"x"}, Pattern: `(?P<path>.+):(?P<line>\d+): (?P<message>.*)`}},
	})
	if err != nil {
		t.Fatal(err)
	}
	checker := Checker{Checker: c.Checkers[0], Ledger: new(verdict.Ledger), IsAwaited: true}
	return State{Call: Call{Kind: account.Review}, Catalog: c, Checkers: []Checker{checker}}
}

func wantGaps(t *testing.T, gaps []messages.Gap, want ...messages.GapCode) {
	t.Helper()
	var got []messages.GapCode
	for _, gap := range gaps {
		got = append(got, gap.Code)
		if gap.Text == "" || gap.Cure == "" {
			t.Errorf("the gap %+v has no text or no cure", gap)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the gaps are %v, want %v", got, want)
	}
}

func TestEachMissingThingIsAGap(t *testing.T) {
	wantGaps(t, serverGaps(messages.Report{Status: messages.Checked}))
	for want, r := range map[messages.GapCode]messages.Report{
		messages.GapUnavailable: {Status: messages.Unavailable},
		messages.GapPending:     {Status: messages.Checked, Dependents: &messages.Dependents{Remaining: 2}},
		messages.GapReach:       {Dependents: &messages.Dependents{Truncated: true}},
		messages.GapUnresolved:  {Unresolved: []string{"left-pad"}},
		messages.GapUnproven:    {Unproven: true},
		messages.GapNoBaseline:  {Files: []messages.FileStatus{{Path: "a.x", NoBaseline: true}}},
		messages.GapStale:       {Stale: true},
	} {
		wantGaps(t, serverGaps(r), want)
	}
}

func TestOnlyALastingGapIsRepeated(t *testing.T) {
	var explained Explained
	repeated := func(isReview bool) []bool {
		r := messages.Report{Unproven: true, Stale: true, Review: isReview}
		r.Gaps = serverGaps(r)
		finishGaps(&r, &explained)
		return []bool{r.Gaps[0].Repeated, r.Gaps[1].Repeated}
	}
	first := repeated(false)
	second := repeated(false)
	inReview := repeated(true)
	got := slices.Concat(first, second, inReview)
	if !slices.Equal(got, []bool{false, false, true, false, false, false}) {
		t.Errorf("repeated: %v", got)
	}
}

func TestAnUnresolvedImportIsNamedOnce(t *testing.T) {
	s := review(t)
	s.Checkers = nil
	var explained Explained
	for _, c := range []struct {
		imports  []string
		isReview bool
		want     string
	}{
		{[]string{"a", "b"}, true, "not fully checked: cannot resolve a, b"},
		{[]string{"a", "b"}, false, "not fully checked: cannot resolve a, b"},
		{[]string{"b"}, false, "no new problems; not fully checked, as before"},
		{[]string{"a", "c"}, false, "not fully checked: cannot resolve c"},
		{[]string{"a", "b", "c"}, false, "no new problems; not fully checked, as before"},
		{[]string{"a", "c"}, true, "not fully checked: cannot resolve a, c"},
	} {
		r := messages.Report{Status: messages.Checked, Unresolved: c.imports, Review: c.isReview}
		s.Finish(&r, &explained)
		wantGaps(t, r.Gaps, messages.GapUnresolved)
		isNews := strings.Contains(c.want, "cannot resolve")
		if r.String() != c.want || r.Complete() || r.Quiet() == isNews || !slices.Equal(r.Unresolved, c.imports) {
			t.Errorf("%v: got %q of %#v, want %q", c.imports, r.String(), r, c.want)
		}
	}
}

func TestCheckerThatHasNotAnsweredLeavesAGap(t *testing.T) {
	fail := func(c *Checker) {
		job := verdict.Everything()
		trial := verdict.Trial{Checker: c.Checker}
		c.Ledger.Plan([]verdict.Job{job})
		c.Ledger.Record(trial.Failed(job, errors.New("it crashed")))
	}
	for name, c := range map[string]struct {
		change func(*Checker)
		need   Need
		gap    messages.GapCode
	}{
		"running":  {func(*Checker) {}, NotYetKnown, messages.GapPending},
		"given up": {func(c *Checker) { c.HasGivenUp = true }, Needed, messages.GapStale},
		"failed":   {fail, Needed, messages.GapCheckerFailed},
	} {
		t.Run(name, func(t *testing.T) {
			s := review(t)
			c.change(&s.Checkers[0])
			need := s.NeedOf(s.Catalog.Servers[0])
			if need != c.need {
				t.Errorf("the need of the server is %d, want %d", need, c.need)
			}
			ruling := s.Ruling()
			if ruling.ReplacedServers != nil || ruling.IsFinalFor != nil && ruling.IsFinalFor("a.x") {
				t.Errorf("the ruling %+v spares the server", ruling)
			}
			r := messages.Report{Status: messages.Checked, Review: true}
			s.Finish(&r, new(Explained))
			wantGaps(t, r.Gaps, c.gap)
		})
	}
}

func TestOnlyDistinctProblemsCountTowardsTheLimit(t *testing.T) {
	s := review(t)
	s.Checkers = nil
	s.Catalog.Limits.MaxDiagnostics = 1
	r := messages.Report{Status: messages.Checked, Total: 3, Diagnostics: []messages.Diagnostic{{Path: "a"}, {Path: "b"}, {Message: "other"}}}
	s.Finish(&r, new(Explained))
	wantGaps(t, r.Gaps, messages.GapTruncated)
	if len(r.Diagnostics) != 2 {
		t.Errorf("%d problems are listed", len(r.Diagnostics))
	}
}

func TestTheFirstWriteWithErrorsIsSaidToBeApplied(t *testing.T) {
	s := review(t)
	s.Checkers = nil
	var explained Explained
	isApplied := func(kind account.Kind, severity messages.Severity) bool {
		s.Kind = kind
		r := messages.Report{Status: messages.Checked, Total: 1, Diagnostics: []messages.Diagnostic{{Severity: severity}}}
		s.Finish(&r, &explained)
		return r.Applied
	}
	got := []bool{
		isApplied(account.Review, messages.SeverityError), isApplied(account.AfterWrite, messages.SeverityWarning),
		isApplied(account.AfterWrite, messages.SeverityError), isApplied(account.AfterWrite, messages.SeverityError),
	}
	if !slices.Equal(got, []bool{false, false, true, false}) {
		t.Errorf("applied: %v", got)
	}
}
