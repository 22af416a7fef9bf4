package supervisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/messages"
)

// maxNotedFiles bounds the files that a note names one by one.
const maxNotedFiles = 5

// finishReport adds to the account's report the written files that no server has
// taken up, and cuts it to the limits.
func finishReport(r *messages.Report, c *catalog.Catalog, w *waiter) {
	listed := map[string]bool{}
	for _, f := range r.Files {
		listed[f.Path] = true
	}
	others := slices.Clone(w.refused)
	for _, path := range w.paths {
		if !listed[path] {
			others = append(others, messages.FileStatus{Path: path, Status: messages.Skipped})
		}
	}
	var notes []string
	for _, f := range others {
		switch {
		case f.Status == messages.Unavailable:
			r.Status = f.Status
		case len(c.Servers) == 0 || len(notes) == maxNotedFiles:
		case f.Error != nil:
			notes = append(notes, fmt.Sprintf("%s was not checked: it is not a file that servers may read", plain.Path(f.Path)))
		default:
			notes = append(notes, fmt.Sprintf("%s was not checked: no language server handles it", plain.Path(f.Path)))
		}
	}
	r.Files, r.Note = append(r.Files, others...), render.Notes(append(notes, r.Note)...)
	slices.SortStableFunc(r.Files, func(x, y messages.FileStatus) int { return strings.Compare(x.Path, y.Path) })

	if r.Truncated = r.Total > c.Limits.MaxDiagnostics; r.Truncated {
		r.Diagnostics = slices.Clone(r.Diagnostics[:c.Limits.MaxDiagnostics])
	}
	render.FitReport(r, c.Limits.MaxOutputBytes)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
