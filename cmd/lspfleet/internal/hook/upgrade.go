package hook

import (
	"os"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file makes a gap, once, for a session that began under the first release. That daemon keeps no records and
// cannot list its sessions. So one of them is known by turning up in its middle, with no record, as that daemon goes.

// lossPath is a file of its own, since hooks that run side by side may overwrite each other's notes.
func lossPath(address daemon.Address, r service.Request) string {
	return address.NotePath("lost in an upgrade\x00" + r.Session)
}

// noteLoss must come before the request, which leaves a record.
func (a Agent) noteLoss(source settings.Source, address daemon.Address, r service.Request, e envelope) {
	if r.HadRecord || service.HasRecord(source, r.Session) || !address.HasFormerSessions() {
		return
	}
	// A new session has no record either, until the first look at its workspace is done.
	startPath := address.NotePath("begun after an upgrade\x00" + r.Session)
	// An agent also announces a session when it has compacted its context.
	isStart := e.Name == a.Events[0].Name && e.Source != "compact"
	if isStart {
		_ = settings.WritePrivate(startPath, nil) // without it, there is at worst a gap too many
	} else if !exists(startPath) {
		_ = settings.WritePrivate(lossPath(address, r), nil) // with no room for it, the record cannot be saved, which is a gap too
	}
}

func isLost(address daemon.Address, r service.Request) bool { return exists(lossPath(address, r)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// withLoss adds the gap to the main agent's next review or, if it has none, to its next report.
func withLoss(address daemon.Address, r service.Request, report messages.Report, hasReviews bool) messages.Report {
	isDue := r.Op == service.Review || !hasReviews && (r.Op == service.AfterWrite || r.Op == service.AfterCommand)
	if !isDue || r.Agent != "" || !isLost(address, r) {
		return report
	}
	const text = "changes from before the upgrade of lspfleet are not known, since that version kept no record"
	if isNew := firstTime(address, r, text); isNew {
		report.Lost = true
		report.Gaps = append(report.Gaps, messages.Gap{Code: messages.GapLost, Text: text, Cure: "compare with a commit: lspfleet check --base"})
	}
	return report
}
