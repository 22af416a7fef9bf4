package hook

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides what to say of a reply, and to whom: to the model, to the user, or to
// nobody. The hook is silent only when silence would not mislead.

const (
	prefix = "lspfleet: "
	// sendBackEnding ends the text with which an agent is sent back, in every release.
	sendBackEnding = "or tell the user why they stay."
	// maxTextBytes is within the 10,000 characters at which agents cut a hook's text.
	maxTextBytes = 9000
	// maxFailureBytes bounds a reason that is added to such a text.
	maxFailureBytes = 800
	// maxNamed bounds a list of paths.
	maxNamed = 5
)

// trouble is what to say when a request has failed. Silence after a tool would pass
// for a clean check, and trouble of ours never sends an agent back.
func trouble(r service.Request, err error) message {
	if r.Quiet && r.Op != service.Review {
		return message{} // the end of the turn tells of it
	}
	reason := service.Coded(err)
	switch r.Op {
	case service.AfterWrite:
		return message{context: cut(fmt.Sprintf("%s%s was NOT checked: %s", prefix, named(r.Paths), reason), maxTextBytes)}
	case service.AfterCommand:
		return message{context: cut(fmt.Sprintf("%sany file that this command changed was NOT checked: %s", prefix, reason), maxTextBytes)}
	case service.Review:
		return message{notice: cut(fmt.Sprintf("%sthis turn's changes were NOT reviewed: %s", prefix, reason), maxTextBytes)}
	}
	return message{}
}

// withFailure adds to the notice at the end of a turn what a quiet hook has not said after a tool.
func withFailure(notice, reason string) string {
	return strings.TrimSpace(notice + "\n" + prefix + "a check failed, so a change may NOT have been reviewed: " + reason)
}

// tell is what to say of a reply. wasPending says that an earlier report has promised an answer, and
// dir is the agent's working folder.
func tell(r service.Request, reply service.Reply, wasPending bool, dir string) message {
	var where string
	if len(reply.Report.Diagnostics) > 0 && dir != "" && project.Real(dir) != r.Workspace {
		where = fmt.Sprintf("\n(paths start at %q)", r.Workspace)
	}
	text := func(before, after string) string {
		before = prefix + before
		return strings.TrimSpace(before + fit(reply.Report, maxTextBytes-len(before)-len(where)-len(after)) + where + after)
	}
	report := reply.Report
	if reply.ShouldSendBack {
		return message{sendBack: text("", "\nFix them, "+sendBackEnding)}
	}
	if r.Op == service.Review && len(report.Gaps) > 0 && !isOnlyCut(report) {
		return message{notice: text("this turn's changes were NOT fully checked.\n", "")}
	}
	if r.Quiet && r.Op == service.Review && report.Total > 0 {
		// Only a send-back reaches the model now, and no write's report has had these.
		return message{notice: text("the agent was not sent back for these.\n", "")}
	}
	if isForModel(r.Op, report, wasPending) && (!r.Quiet || report.Total > 0) {
		return message{context: text("", "")}
	}
	return message{}
}

// isForModel reports whether the model gets a report beside its prompt or a tool's result.
func isForModel(op service.Op, r messages.Report, wasPending bool) bool {
	switch op {
	case service.BeforeTurn:
		// This is the verdict that the last turn could not wait for.
		return r.Total > 0
	case service.AfterWrite:
		return isNews(op, r, wasPending)
	case service.AfterCommand:
		return !isStillWaiting(r) && isNews(op, r, wasPending)
	}
	return false
}

// isOnlyCut tells a review that has checked all, and found more problems than it lists.
func isOnlyCut(r messages.Report) bool {
	return len(r.Gaps) == 1 && r.Gaps[0].Code == messages.GapTruncated
}

// isStillWaiting tells the report of a command that changed nothing while an earlier
// check goes on, which the model knows.
func isStillWaiting(r messages.Report) bool {
	isLost := func(gap messages.Gap) bool { return gap.Code == messages.GapLost }
	return r.Status == messages.Pending && len(r.Files) == 0 && !slices.ContainsFunc(r.Gaps, isLost)
}

// isNews reports whether a model that heard nothing would be misled.
func isNews(op service.Op, r messages.Report, wasPending bool) bool {
	isChecked := func(f messages.FileStatus) bool { return f.Status != messages.Skipped }
	switch {
	case r.Total > 0, r.Mended, wasPending && !isPending(r):
		return true
	case r.Status == messages.Unavailable:
		// A checker that is not installed stays so, and the model has been told.
		isNew := func(gap messages.Gap) bool { return !gap.Repeated }
		return len(r.Gaps) == 0 || slices.ContainsFunc(r.Gaps, isNew) || r.Standing+r.Overruled > 0
	case op == service.AfterCommand && !isPending(r) && !slices.ContainsFunc(r.Files, isChecked):
		// The command changed no source file, so the model knows of the errors that stand.
		r.Standing = 0
	}
	return !r.Quiet()
}

// fit leaves out the last problems of a report until its text is short enough. The
// engine has done so for each checkout, so this is for a report on several.
func fit(r messages.Report, maxBytes int) string {
	all := r.Diagnostics
	showing := func(n int) string {
		r.Diagnostics = all[:n]
		if n < len(all) {
			r.Total = max(r.Total, len(all))
			r.Truncated = true
		}
		return r.String()
	}
	if text := showing(len(all)); len(text) <= maxBytes {
		return text
	}
	// A problem is worth more than the repair of another.
	r.Changed = nil
	all = slices.Clone(all)
	for i := range all {
		all[i].SourceLine = ""
		all[i].Related = messages.Places{}
		all[i].Fix = ""
	}
	n := sort.Search(len(all), func(n int) bool { return len(showing(n+1)) > maxBytes })
	// The first problem stays, even if its text must be cut.
	atLeast := min(len(all), 1)
	return cut(showing(max(n, atLeast)), maxBytes)
}

func cut(text string, maxBytes int) string {
	const mark = "\n(cut short)\n"
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, maxBytes-len(mark))], "") + mark
}

func named(paths []string) string {
	if len(paths) == 0 {
		return "an earlier change"
	}
	var quoted []string
	for _, path := range paths[:min(len(paths), maxNamed)] {
		quoted = append(quoted, strconv.Quote(path))
	}
	if len(paths) > maxNamed {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(paths)-maxNamed))
	}
	return strings.Join(quoted, ", ")
}
