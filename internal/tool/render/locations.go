package render

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// Paths maps a server's URIs to the paths that may be shown. It serves one
// result.
type Paths struct {
	sources workspace.Sources
	known   map[string]string
}

// PathsOf shows the files of a workspace and of its libraries.
func PathsOf(sources workspace.Sources) *Paths { return &Paths{sources, map[string]string{}} }

// Of returns the path of a URI, or "" if it is to be withheld.
func (p *Paths) Of(uri string) string {
	path, ok := p.known[uri]
	if !ok {
		if abs, isFile := lsp.Path(uri); isFile {
			path = p.sources.Shown(abs)
		}
		p.known[uri] = path
	}
	return path
}

// Locations makes a result of one page of a list, in order: the workspace's
// files come before the libraries'. open has the texts that the server was sent.
//
// It also returns the files whose locations may be off by one: those on the
// first line of a file with a byte-order mark that the server read for itself.
// Servers disagree on whether the mark takes a column.
func (p *Paths) Locations(list []lsp.Location, open []*workspace.File, offset, limit int) (result messages.Result, doubtful []*workspace.File) {
	var all []messages.Location
	withheld := map[lsp.Location]bool{}
	for _, l := range list {
		if path := p.Of(l.URI); path != "" {
			all = append(all, messages.Location{Path: path, Range: position.Range(l.Range), Name: plain.Line(l.Name, nameChars)})
		} else {
			withheld[l] = true
		}
	}
	slices.SortFunc(all, func(a, b messages.Location) int {
		return cmp.Or(comparePaths(a.Path, b.Path), compareRanges(a.Range, b.Range))
	})
	all = slices.CompactFunc(all, func(a, b messages.Location) bool { return a.Path == b.Path && a.Range == b.Range })
	for i, l := range all {
		if i == 0 || l.Path != all[i-1].Path {
			result.Files = append(result.Files, messages.FileCount{Path: l.Path})
		}
		result.Files[len(result.Files)-1].Count++
	}
	page := Page(&result, all, offset, limit)

	var lines *position.Mapper
	for i := range page {
		l := &page[i]
		if i == 0 || l.Path != page[i-1].Path {
			lines = nil
			if at := slices.IndexFunc(open, func(f *workspace.File) bool { return f.Path == l.Path }); at >= 0 {
				lines = position.NewMapper(open[at].Text)
			} else if f, err := p.sources.Load(l.Path); err == nil {
				if lines = position.NewMapper(f.Text); f.BOM && l.Line == 1 {
					doubtful = append(doubtful, f)
				}
			}
		}
		if lines != nil {
			l.Range, l.Text = lines.Clamp(l.Range), strings.Clone(plain.Line(lines.Line(l.Line-1), lineChars))
		}
	}
	result.Locations, result.Omitted = page, len(withheld)
	return result, doubtful
}

func comparePaths(a, b string) int {
	switch inLibrary := filepath.IsAbs(a); {
	case inLibrary == filepath.IsAbs(b):
		return strings.Compare(a, b)
	case inLibrary:
		return 1
	}
	return -1
}

// Signature makes one safe to show.
func Signature(text string) string {
	const signatureChars = 1000
	return plain.Line(text, signatureChars)
}

// Symbol converts one symbol. Its signature may be empty.
func Symbol(s lsp.Symbol, signature string) messages.Symbol {
	return messages.Symbol{
		Name: plain.Line(s.Name, nameChars), Kind: s.Kind.String(), Container: plain.Line(s.Container, nameChars),
		Range: position.Range(s.Selection), Signature: Signature(signature),
	}
}
