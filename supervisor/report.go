package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/messages"
)

// certainty orders the statuses, the least certain last.
var certainty = []messages.CheckStatus{messages.Skipped, messages.Checked, messages.Pending, messages.Unavailable}

// maxNotedFiles bounds the files that a note names one by one.
const maxNotedFiles = 5

// newReport puts checks together. unsent are the statuses of written files, for
// those that no check covers.
func newReport(c *catalog.Catalog, parts []part, unsent []messages.FileStatus) messages.Report {
	b := reportBuilder{Report: messages.Report{Status: messages.Skipped, Files: []messages.FileStatus{}, Diagnostics: []messages.Diagnostic{}}}
	for _, p := range parts {
		b.add(p)
	}
	covered := map[string]bool{}
	for _, f := range b.Files {
		covered[f.Path] = true
	}
	for _, f := range unsent {
		if covered[f.Path] {
			continue
		}
		b.Files = append(b.Files, f)
		if f.Status == messages.Skipped && len(c.Servers) > 0 {
			b.noteFile("%s was not checked: "+skipReason(c, f), f.Path)
		}
	}

	slices.SortStableFunc(b.Files, func(x, y messages.FileStatus) int {
		return cmp.Or(strings.Compare(x.Path, y.Path), strings.Compare(x.Server, y.Server),
			slices.Index(certainty, y.Status)-slices.Index(certainty, x.Status))
	})
	b.Files = slices.CompactFunc(b.Files, func(x, y messages.FileStatus) bool { return x.Path == y.Path && x.Server == y.Server })
	for _, f := range b.Files {
		if slices.Index(certainty, f.Status) > slices.Index(certainty, b.Status) {
			b.Status = f.Status
		}
	}
	b.Diagnostics = render.Sorted(b.Diagnostics)
	b.Total, b.Truncated = len(b.Diagnostics), len(b.Diagnostics) > c.Limits.MaxDiagnostics
	b.Diagnostics = slices.Clone(b.Diagnostics[:min(b.Total, c.Limits.MaxDiagnostics)])
	b.Drifted, b.Note = union(b.Drifted, nil), render.Notes(b.notes...)
	render.FitReport(&b.Report, c.Limits.MaxOutputBytes)
	return b.Report
}

func skipReason(c *catalog.Catalog, f messages.FileStatus) string {
	switch {
	case f.Error != nil:
		return "it is not a file that servers may read"
	case slices.ContainsFunc(c.Servers, func(s *catalog.Server) bool { return s.IsProjectFile(f.Path) }):
		return "it configures a project in which no file has been checked yet"
	}
	return "no language server handles it"
}

type reportBuilder struct {
	messages.Report
	notes      []string
	notedFiles int
}

func (b *reportBuilder) noteFile(format, path string) {
	if b.notedFiles++; b.notedFiles <= maxNotedFiles {
		b.notes = append(b.notes, fmt.Sprintf(format, plain.Path(path)))
	}
}

func (b *reportBuilder) add(p part) {
	own := map[string]job.Finding{}
	for _, f := range p.findings.Files {
		if !f.Dependent {
			own[f.Path] = f
		}
		if f.Dependent || !p.repeat {
			b.Diagnostics = append(b.Diagnostics, f.New...)
			b.Unchanged += f.Unchanged
			b.Resolved += f.Resolved
		}
	}
	for _, path := range union(p.paths, p.project) {
		f := own[path]
		status := messages.FileStatus{Path: path, Server: p.server, Status: p.status, Freshness: f.Freshness, Error: p.err}
		switch {
		case f.Err != nil:
			status.Status, status.Error = messages.Unavailable, f.Err
		case f.NoBaseline && f.File == nil:
			b.noteFile("%s does not exist, and was taken as deleted", path)
		case !p.repeat:
			status.NoBaseline = f.NoBaseline
		}
		b.Files = append(b.Files, status)
	}
	if d := p.findings.Dependents; d != nil {
		sum := cmp.Or(b.Dependents, new(messages.Dependents))
		b.Dependents = &messages.Dependents{Checked: sum.Checked + d.Checked, Truncated: sum.Truncated || d.Truncated}
	}
	b.Stale = b.Stale || p.findings.Stale
	b.Drifted = append(b.Drifted, p.findings.Drifted...)
	b.notes = append(b.notes, p.findings.Notes...)
}
