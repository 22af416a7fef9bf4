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

// This file turns a server's locations and symbols into those of a result. [Paths] decides which files
// may be named at all.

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
	path, known := p.known[uri]
	if known {
		return path
	}
	if abs, isFile := lsp.Path(uri); isFile {
		path = p.sources.Shown(abs)
	}
	p.known[uri] = path
	return path
}

// Locations makes a result of one page of a list, in order: the workspace's
// files come before the libraries'. open has the texts that the server was sent.
//
// It also returns the files whose locations may be off by one: those on the
// first line of a file with a byte-order mark that the server read for itself.
// Servers disagree on whether the mark takes a column.
func (p *Paths) Locations(
	list []lsp.Location, open []*workspace.File, offset, limit int,
) (result messages.Result, doubtful []*workspace.File) {
	all, withheld := p.convert(list)
	result.Omitted = withheld
	result.Files = countByFile(all)
	result.Locations = Page(&result, all, offset, limit)
	doubtful = p.addTexts(result.Locations, open)
	return result, doubtful
}

// convert returns the locations that may be shown, in order and each once. It counts the others.
func (p *Paths) convert(list []lsp.Location) (shown []messages.Location, withheld int) {
	hidden := map[lsp.Location]bool{}
	for _, l := range list {
		path := p.Of(l.URI)
		if path == "" {
			hidden[l] = true
			continue
		}
		shown = append(shown, messages.Location{Path: path, Range: position.Range(l.Range), Name: plain.Line(l.Name, nameChars)})
	}
	slices.SortFunc(shown, func(a, b messages.Location) int {
		return cmp.Or(comparePaths(a.Path, b.Path), compareRanges(a.Range, b.Range))
	})
	shown = slices.CompactFunc(shown, func(a, b messages.Location) bool { return a.Path == b.Path && a.Range == b.Range })
	return shown, len(hidden)
}

func countByFile(sorted []messages.Location) (counts []messages.FileCount) {
	for i, l := range sorted {
		if i == 0 || l.Path != sorted[i-1].Path {
			counts = append(counts, messages.FileCount{Path: l.Path})
		}
		counts[len(counts)-1].Count++
	}
	return counts
}

// addTexts gives each location its line of source. It returns the doubtful files of [Paths.Locations].
func (p *Paths) addTexts(sorted []messages.Location, open []*workspace.File) (doubtful []*workspace.File) {
	var lines *position.Mapper
	for i := range sorted {
		l := &sorted[i]
		if i == 0 || l.Path != sorted[i-1].Path {
			lines = nil
			if f, isOpen := p.file(l.Path, open); f != nil {
				lines = position.NewMapper(f.Text)
				if !isOpen && f.BOM && l.Line == 1 {
					doubtful = append(doubtful, f)
				}
			}
		}
		if lines != nil {
			l.Range = lines.Clamp(l.Range)
			// The copy keeps a result from holding the whole file in memory.
			l.Text = strings.Clone(plain.Line(lines.Line(l.Line-1), lineChars))
		}
	}
	return doubtful
}

// file finds a file as the server has it. It returns nil for one that cannot be read.
func (p *Paths) file(path string, open []*workspace.File) (f *workspace.File, isOpen bool) {
	if i := slices.IndexFunc(open, func(f *workspace.File) bool { return f.Path == path }); i >= 0 {
		return open[i], true
	}
	f, err := p.sources.Load(path)
	if err != nil {
		return nil, false
	}
	return f, false
}

// comparePaths puts the workspace's files before the libraries'.
func comparePaths(a, b string) int {
	inLibrary := filepath.IsAbs(a)
	switch {
	case inLibrary == filepath.IsAbs(b):
		return strings.Compare(a, b)
	case inLibrary:
		return 1
	}
	return -1
}

// Signature makes a signature safe to show.
func Signature(text string) string {
	const signatureChars = 1000
	return plain.Line(text, signatureChars)
}

// Symbol converts one symbol. Its signature may be empty.
func Symbol(s lsp.Symbol, signature string) messages.Symbol {
	return messages.Symbol{
		Name:      plain.Line(s.Name, nameChars),
		Kind:      s.Kind.String(),
		Container: plain.Line(s.Container, nameChars),
		Range:     position.Range(s.Selection),
		Signature: Signature(signature),
	}
}
