package hook

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOnlyACleanOrUnhandledWriteIsPassedOverInSilence(t *testing.T) {
	for _, c := range []struct {
		report messages.Report
		speaks bool
	}{
		{messages.Report{Status: messages.Skipped, Note: "no language server handles it"}, false},
		{messages.Report{Status: messages.Checked, Resolved: 1, Unchanged: 1, Dependents: &messages.Dependents{Checked: 1}}, false},
		{messages.Report{Status: messages.Checked, Total: 1, Truncated: true}, true},
		{messages.Report{Status: messages.Checked, Stale: true}, true},
		{messages.Report{Status: messages.Checked, Dependents: &messages.Dependents{Truncated: true}}, true},
		{messages.Report{Status: messages.Pending}, true},
		{messages.Report{Status: messages.Unavailable}, true},
	} {
		if got := noteworthy(service.AfterWrite, c.report); got != c.speaks {
			t.Errorf("%#v: speaks is %t", c.report, got)
		}
	}
}
