package verdict

import (
	"testing"

	"github.com/lspfleet/lspfleet/messages"
)

func TestAGapThatTheUserCanCureIsTriedAgain(t *testing.T) {
	for code, want := range map[messages.GapCode]bool{
		messages.GapCheckerMissing: true, messages.GapUnresolved: true, messages.GapCheckerFailed: true,
		messages.GapWorkspaceCode: false, messages.GapNotJudged: false, messages.GapNoBaseline: false,
	} {
		var l Ledger
		l.Retry()
		l.Plan([]Job{{}})
		l.Reported() // the first call gives up waiting
		l.Record(&Result{answer: &Answer{}, Gaps: []messages.Gap{{Code: code}}})
		if l.Retry() || !l.HasAllResults() {
			t.Errorf("%s: the result is dropped before any report has had it", code)
		}
		l.Reported()
		if got := l.Retry(); got != want || l.HasAllResults() == want {
			t.Errorf("%s: whether it is tried again: got %v, want %v", code, got, want)
		}
	}
}

func TestARunAheadWithAGapServesTheReview(t *testing.T) {
	var l Ledger
	l.Plan([]Job{{}})
	l.Record(&Result{answer: &Answer{}, Gaps: []messages.Gap{{Code: messages.GapUnresolved}}})
	if l.Retry() || !l.HasAllResults() {
		t.Error("the review has dropped the result")
	}
}
