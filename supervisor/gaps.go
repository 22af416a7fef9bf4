package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file turns all that a report's fields say is missing into its gaps. From then on
// only those decide whether it may be called clean.

// serverGaps lists the gaps of the servers' part of a report.
func serverGaps(r messages.Report) (gaps []messages.Gap) {
	add := func(code messages.GapCode, text, cure string, details ...string) {
		lines := append([]string{text}, account.Some(details)...)
		gaps = append(gaps, messages.Gap{Code: code, Text: strings.Join(lines, "\n"), Cure: cure})
	}
	var failed, unproven, noBaseline []string
	for _, f := range r.Files {
		if f.Status == messages.Unavailable && f.Error != nil {
			why := plain.Line(f.Error.Message, maxDetailChars)
			failed = append(failed, fmt.Sprintf("%q was not checked by %s: %s", f.Path, f.Server, why))
		}
		if f.Unproven {
			detail := fmt.Sprintf("%q may not be checked by %s, which missed a fault that was planted in it", f.Path, f.Server)
			unproven = append(unproven, detail)
		}
		if f.NoBaseline {
			noBaseline = append(noBaseline, fmt.Sprintf("%q has no known earlier text, so its problems may be old", f.Path))
		}
	}

	dependents := cmp.Or(r.Dependents, new(messages.Dependents))
	const later = "its answer comes with a later report"
	switch {
	case r.Status == messages.Unavailable:
		add(messages.GapUnavailable, "a check failed", "run the project's own check; lspfleet doctor tries each server", failed...)
	case dependents.Remaining == 1:
		add(messages.GapPending, "1 file still to check", later)
	case dependents.Remaining > 1:
		add(messages.GapPending, fmt.Sprintf("%d files still to check", dependents.Remaining), later)
	case r.Status == messages.Pending:
		add(messages.GapPending, "the check goes on", later)
	}
	if dependents.Truncated {
		add(messages.GapReach, "more may be affected", "run the project's own check")
	}
	if len(r.Unresolved) > 0 {
		var names []string
		for _, name := range r.Unresolved {
			names = append(names, plain.Path(name))
		}
		text := "cannot resolve " + strings.Join(account.Some(names), ", ")
		add(messages.GapUnresolved, text, "install the project's packages; lspfleet doctor says what is missing")
	}
	if r.Unproven {
		add(messages.GapUnproven, "a server is unproven", "lspfleet doctor says which of its keys to set", unproven...)
	}
	if noBaseline != nil {
		add(messages.GapNoBaseline, "some problems may be old", "compare with the project's own check on the earlier state", noBaseline...)
	}
	if r.Stale {
		add(messages.GapStale, "files kept changing", "check again once they have stopped")
	}
	return gaps
}

// maxDetailChars bounds a line of a gap's details. The report's files have them whole.
const maxDetailChars = 600

// maxGaps bounds the gaps of a report. One is enough to say that it is not complete.
const maxGaps = 16

// lastingGaps are those that stay until somebody acts, and so are explained only once.
var lastingGaps = []messages.GapCode{
	messages.GapReach, messages.GapUnresolved, messages.GapUnproven, messages.GapWorkspaceCode, messages.GapCheckerMissing,
}

// finishGaps adds the gap of a list that was cut, and marks those that are no news.
func (a *sessionActor) finishGaps(r *messages.Report) {
	if r.Truncated {
		r.Gaps = append(r.Gaps, messages.Gap{
			Code: messages.GapTruncated, Text: "the list is cut", Cure: "fix these; the others come with later reports",
		})
	}
	r.Gaps = r.Gaps[:min(len(r.Gaps), maxGaps)]
	for i, gap := range r.Gaps {
		if !slices.Contains(lastingGaps, gap.Code) {
			continue
		}
		if slices.Contains(a.explained, gap) {
			r.Gaps[i].Repeated = !r.Review
		} else {
			a.explained = append(a.explained[max(0, len(a.explained)-4*maxGaps):], gap)
		}
	}
}
