package hook

import (
	"slices"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// This file spares the user the same notice at the end of every turn.
//
// A review covers the whole session, so one edit of a file that no checker can judge is a gap of each later turn.
// The user hears of it again only when the gaps differ, or a turn has made a change that may fall into them.

// hasTold reports whether a review has nothing but the gaps that the user knows.
func (n notes) hasTold(review messages.Report) bool {
	return n.ToldGaps != nil && review.Total == 0 && slices.Equal(review.Gaps, n.ToldGaps)
}

func (n notes) toldGapsAfter(r service.Request, reply service.Reply) []messages.Gap {
	report := reply.Report
	switch r.Op {
	case service.Review:
		// A send-back goes to the model, and not to the user.
		if reply.ShouldSendBack || slices.ContainsFunc(report.Gaps, mayCloseByItself) {
			return nil
		}
		return report.Gaps
	case service.AfterWrite, service.AfterCommand:
		hasSource := slices.ContainsFunc(report.Files, func(f messages.FileStatus) bool { return f.Status != messages.Skipped })
		isJudged := report.Complete() && len(report.Verdicts) > 0
		// A quiet hook's report does not say who would judge a change.
		if r.Quiet || hasSource && !isJudged {
			return nil
		}
	}
	return n.ToldGaps
}

func mayCloseByItself(gap messages.Gap) bool {
	return gap.Code != messages.GapNotJudged && gap.Code != messages.GapCheckerMissing && gap.Code != messages.GapWorkspaceCode
}
