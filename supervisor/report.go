package supervisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// maxNotedFiles bounds the files that a note names one by one.
const maxNotedFiles = 5

// finishReport adds to the account's report what the checkers have done, and the written
// files that nothing has taken up. It cuts the report to the limits, and lists its gaps.
func (a *sessionActor) finishReport(r *messages.Report, w *waiter) {
	c := a.spec.Catalog
	r.Files = append(r.Files, w.refused...)
	if slices.ContainsFunc(w.refused, func(f messages.FileStatus) bool { return f.Status == messages.Unavailable }) {
		r.Status = messages.Unavailable
	}
	r.Gaps = serverGaps(*r)
	if w.unseen != nil {
		r.Gaps = append(r.Gaps, messages.Gap{
			Code: messages.GapUnavailable, Text: "the workspace could not be looked at: " + plain.Line(w.unseen.Error(), maxDetailChars),
			Cure: "run the project's own check",
		})
	}
	a.addVerdicts(r, w)
	addSkipped(r, c, w)
	a.cut(r)
	a.finishGaps(r)
}

// finishAbandoned is for the report that comes with an error.
func (a *sessionActor) finishAbandoned(r *messages.Report, w *waiter) {
	a.addVerdicts(r, w)
	if !slices.ContainsFunc(r.Gaps, func(gap messages.Gap) bool { return gap.Code == messages.GapPending }) {
		r.Gaps = append(serverGaps(*r), r.Gaps...)
	}
	a.cut(r)
}

func addSkipped(r *messages.Report, c *catalog.Catalog, w *waiter) {
	listed := map[string]bool{}
	for _, f := range r.Files {
		listed[f.Path] = true
	}
	var others []messages.FileStatus
	for _, path := range w.paths {
		if !listed[path] {
			others = append(others, messages.FileStatus{Path: path, Status: messages.Skipped})
		}
	}
	var notes []string
	for _, f := range slices.Concat(w.refused, others) {
		switch {
		case f.Status == messages.Unavailable || c.IsEmpty() || len(notes) == maxNotedFiles:
		case f.Error != nil:
			notes = append(notes, fmt.Sprintf("%s was not checked: it is not a file that servers may read", plain.Path(f.Path)))
		default:
			notes = append(notes, fmt.Sprintf("%s was not checked: no language server handles it", plain.Path(f.Path)))
		}
	}
	r.Files, r.Note = append(r.Files, others...), render.Notes(append(notes, r.Note)...)
	slices.SortStableFunc(r.Files, func(x, y messages.FileStatus) int { return strings.Compare(x.Path, y.Path) })
}

func (a *sessionActor) cut(r *messages.Report) {
	limits := a.spec.Catalog.Limits
	if r.Truncated = r.Total > limits.MaxDiagnostics; r.Truncated {
		r.Diagnostics = slices.Clone(r.Diagnostics[:limits.MaxDiagnostics])
	}
	render.FitReport(r, limits.MaxOutputBytes)
	if a.spec.MaxReportBytes > 0 {
		render.FitText(r, a.spec.MaxReportBytes)
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
