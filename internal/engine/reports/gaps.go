package reports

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

const (
	// maxGaps bounds the gaps of a report. One is enough to say that it is not complete.
	maxGaps = 16
	// maxDetailChars bounds a line of a gap's details. The report's files have them whole.
	maxDetailChars = 600
	// maxExplained bounds the lasting gaps that are remembered.
	maxExplained = 64
	// maxNamedImports bounds the unresolved imports that are remembered.
	maxNamedImports = 1024

	runOwnCheck = "run the project's own check"
)

// PendingGap is the gap for a check that goes on. text says which.
func PendingGap(text string) messages.Gap {
	return newGap(messages.GapPending, text, "its answer comes with a later report")
}

func newGap(code messages.GapCode, text, cure string, details ...string) messages.Gap {
	lines := append([]string{text}, account.Some(details)...)
	return messages.Gap{Code: code, Text: strings.Join(lines, "\n"), Cure: cure}
}

func unseenGap(err error) messages.Gap {
	return newGap(messages.GapUnavailable, "the workspace could not be looked at: "+plain.Line(err.Error(), maxDetailChars), runOwnCheck)
}

func unresolvedGap(imports []string) messages.Gap {
	const cure = "install the project's packages; lspfleet doctor says what is missing"
	return newGap(messages.GapUnresolved, "cannot resolve "+someNames(imports), cure)
}

// serverGaps lists the gaps of the servers' part of a report.
func serverGaps(r messages.Report) []messages.Gap {
	details := detailsOf(r.Files)
	dependents := cmp.Or(r.Dependents, new(messages.Dependents))
	var gaps []messages.Gap
	switch {
	case r.Status == messages.Unavailable:
		const cure = runOwnCheck + "; lspfleet doctor tries each server"
		gaps = append(gaps, newGap(messages.GapUnavailable, "a check failed", cure, details.failed...))
	case dependents.Remaining == 1:
		gaps = append(gaps, PendingGap("1 file still to check"))
	case dependents.Remaining > 1:
		gaps = append(gaps, PendingGap(fmt.Sprintf("%d files still to check", dependents.Remaining)))
	case r.Status == messages.Pending:
		gaps = append(gaps, PendingGap("the check goes on"))
	}
	if dependents.Truncated {
		gaps = append(gaps, newGap(messages.GapReach, "more may be affected", runOwnCheck))
	}
	if len(r.Unresolved) > 0 {
		gaps = append(gaps, unresolvedGap(r.Unresolved))
	}
	if r.Unproven {
		const cure = "lspfleet doctor says which of its keys to set"
		gaps = append(gaps, newGap(messages.GapUnproven, "a server is unproven", cure, details.unproven...))
	}
	if details.noBaseline != nil {
		const cure = "compare with the project's own check on the earlier state"
		gaps = append(gaps, newGap(messages.GapNoBaseline, "some problems may be old", cure, details.noBaseline...))
	}
	if r.Stale {
		gaps = append(gaps, newGap(messages.GapStale, "files kept changing", "check again once they have stopped"))
	}
	return gaps
}

// fileDetails have a line for each file that a gap is about.
type fileDetails struct{ failed, unproven, noBaseline []string }

func detailsOf(files []messages.FileStatus) fileDetails {
	var details fileDetails
	for _, f := range files {
		if isUnavailable(f) && f.Error != nil {
			why := plain.Line(f.Error.Message, maxDetailChars)
			details.failed = append(details.failed, fmt.Sprintf("%q was not checked by %s: %s", f.Path, f.Server, why))
		}
		if f.Unproven {
			line := fmt.Sprintf("%q may not be checked by %s, which missed a fault that was planted in it", f.Path, f.Server)
			details.unproven = append(details.unproven, line)
		}
		if f.NoBaseline {
			line := fmt.Sprintf("%q has no known earlier text, so its problems may be old", f.Path)
			details.noBaseline = append(details.noBaseline, line)
		}
	}
	return details
}

func someNames(names []string) string {
	var shown []string
	for _, name := range names {
		shown = append(shown, plain.Path(name))
	}
	return strings.Join(account.Some(shown), ", ")
}

// Explained are the lasting gaps that a session's reports have had. The zero value is empty.
type Explained struct {
	gaps []messages.Gap
	// imports are those that a write's report has called unresolved.
	imports []string
	// hasSaidApplied is set once a report has said that a write with errors has happened all the same.
	hasSaidApplied bool
}

// nameImportsOnce has the servers' gap name only the imports that are news. Each report has its own
// files, and so its own set of them. A review names them all.
func (e *Explained) nameImportsOnce(r *messages.Report) {
	i := slices.Index(r.Gaps, unresolvedGap(r.Unresolved))
	if i < 0 || r.Review {
		return
	}
	news := slices.DeleteFunc(slices.Clone(r.Unresolved), func(name string) bool { return slices.Contains(e.imports, name) })
	if len(news) == 0 {
		r.Gaps[i].Repeated = true
		return
	}
	r.Gaps[i] = unresolvedGap(news)
	e.imports = append(e.imports, news...)
	e.imports = e.imports[max(0, len(e.imports)-maxNamedImports):]
}

// isLasting reports whether a gap stays until somebody acts, and so is explained only once.
func isLasting(code messages.GapCode) bool {
	switch code {
	case messages.GapReach, messages.GapUnresolved, messages.GapUnproven, messages.GapWorkspaceCode, messages.GapCheckerMissing,
		messages.GapNotJudged:
		return true
	}
	return false
}

// finishGaps adds the gap of a list that was cut, and marks those that are no news.
func finishGaps(r *messages.Report, explained *Explained) {
	if r.Truncated {
		r.Gaps = append(r.Gaps, newGap(messages.GapTruncated, "the list is cut", "fix these; the others come with later reports"))
	}
	r.Gaps = r.Gaps[:min(len(r.Gaps), maxGaps)]
	for i, gap := range r.Gaps {
		if gap.Code == messages.GapUnresolved && gap.Checker == "" {
			continue // nameImportsOnce has marked it
		}
		if slices.Contains(explained.gaps, gap) {
			r.Gaps[i].Repeated = !r.Review
		} else if isLasting(gap.Code) {
			explained.gaps = append(explained.gaps, gap)
		}
	}
	explained.gaps = explained.gaps[max(0, len(explained.gaps)-maxExplained):]
}
