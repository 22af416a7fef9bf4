package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// Paths maps a server's URIs to the paths that may be shown.
type Paths struct {
	workspace *workspace.Workspace
	known     map[string]string
}

// NewPaths serves one result.
func NewPaths(w *workspace.Workspace) *Paths { return &Paths{w, map[string]string{}} }

// Of returns the path of a URI, or "" if it is to be withheld.
func (p *Paths) Of(uri string) string {
	path, ok := p.known[uri]
	if ok {
		return path
	}
	if abs, isFile := lsp.Path(uri); isFile {
		if resolved, err := p.workspace.Resolve(abs); err == nil && p.workspace.Allows(resolved) {
			path = resolved
		}
	}
	p.known[uri] = path
	return path
}

// Locations fills in a result with at most limit locations, in order. open has
// the texts that the server was sent.
//
// It also returns the files whose locations may be off by one: those on the
// first line of a file with a byte-order mark that the server read for itself.
// Servers disagree on whether the mark takes a column.
func Locations(result *messages.Result, w *workspace.Workspace, open []*workspace.File, list []lsp.Location, limit int) (doubtful []*workspace.File) {
	paths := NewPaths(w)
	out := []messages.Location{}
	for _, l := range list {
		if path := paths.Of(l.URI); path != "" {
			out = append(out, messages.Location{Path: path, Range: position.Range(l.Range), Name: plain.Line(l.Name, nameChars)})
		} else {
			result.Omitted++
		}
	}
	slices.SortFunc(out, func(a, b messages.Location) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), compareRanges(a.Range, b.Range))
	})
	out = slices.Compact(out)
	result.Total, result.Truncated = len(out), len(out) > limit
	out = slices.Clone(out[:min(len(out), limit)])

	var lines *position.Mapper
	for i := range out {
		l := &out[i]
		if i == 0 || l.Path != out[i-1].Path {
			lines = nil
			if at := slices.IndexFunc(open, func(f *workspace.File) bool { return f.Path == l.Path }); at >= 0 {
				lines = position.NewMapper(open[at].Text)
			} else if f, err := w.Read(l.Path); err == nil {
				if lines = position.NewMapper(f.Text); f.BOM && l.Line == 1 {
					doubtful = append(doubtful, f)
				}
			}
		}
		if lines != nil {
			l.Range, l.Text = lines.Clamp(l.Range), strings.Clone(plain.Line(lines.Line(l.Line-1), lineChars))
		}
	}
	result.Locations = out
	return doubtful
}
