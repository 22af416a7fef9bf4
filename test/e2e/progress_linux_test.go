package e2e

import (
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// Both say nothing for longer than their time-outs. Only the system shows that they work.
func TestSilentWorkIsWaitedFor(t *testing.T) {
	kit.Slow(t)
	r := judged(t, "", twoSeconds, shortWait, func(c *lspfleet.Config) { c.Checkers[0].TimeoutSeconds = 2 })
	if r.Client != nil {
		return // a hub has no part in this, and it keeps a processor busy
	}
	reports(t, r.Edit("a.fk", "check spin 2500\nerror first\n"), messages.Pending)
	reports(t, r.Report(), messages.Checked, "a.fk:2 first")
	kept(t, r)

	r.Edit("a.fk", "judge spin 2500\nerror second\n")
	report := review(t, r)
	reports(t, report, messages.Checked, "a.fk:2 second")
	gaps(t, report)
}
