package service

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// This file makes one report of those of several checkouts.

// inRequest gives a member's report paths that differ from those of the request's workspace.
func inRequest(r Request, m *member, report messages.Report) messages.Report {
	if m.root == r.Workspace {
		return report
	}
	return rebased(report, m.root)
}

func rebased(r messages.Report, root string) messages.Report {
	for i := range r.Diagnostics {
		r.Diagnostics[i].Path = filepath.Join(root, r.Diagnostics[i].Path)
		related := r.Diagnostics[i].Related.All()
		for n := range related {
			related[n].Path = filepath.Join(root, related[n].Path)
		}
		r.Diagnostics[i].Related = messages.PlacesOf(related...)
	}
	for i := range r.Changed {
		r.Changed[i].Path = filepath.Join(root, r.Changed[i].Path)
	}
	for i := range r.Files {
		r.Files[i].Path = filepath.Join(root, r.Files[i].Path)
	}
	return r
}

// unchecked is the report on a checkout that could not be looked at.
func unchecked(root string, err error) messages.Report {
	gap := messages.Gap{Code: messages.GapUnavailable, Text: root + " was not checked: " + err.Error(), Cure: "run its own check"}
	return messages.Report{Status: messages.Unavailable, Gaps: []messages.Gap{gap}}
}

// join returns the less certain of two reports, with the entries of both.
func join(a, b messages.Report) messages.Report {
	order := []messages.CheckStatus{messages.Skipped, messages.Checked, messages.Pending, messages.Unavailable}
	if slices.Index(order, b.Status) >= slices.Index(order, a.Status) {
		a, b = b, a
	}
	a.Files = append(a.Files, b.Files...)
	a.Diagnostics = append(a.Diagnostics, b.Diagnostics...)
	a.Changed = append(a.Changed, b.Changed...)
	a.Gaps = append(a.Gaps, b.Gaps...)
	a.Verdicts = append(a.Verdicts, b.Verdicts...)
	a.Total += b.Total
	a.Standing += b.Standing
	a.Unchanged += b.Unchanged
	a.Applied = a.Applied || b.Applied
	a.Lost = a.Lost || b.Lost
	a.Truncated = a.Truncated || b.Truncated
	a.Mended = (a.Mended || b.Mended) && a.Total+a.Standing == 0
	a.Note = strings.TrimSpace(a.Note + "\n" + b.Note)
	return a
}
