package navigate

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the actions on a position. Each finds the query's position, and then asks there.

// locate finds the query's position.
func (a *attempt) locate() (place, error) {
	q := a.query
	switch {
	case q.Line == 0:
		d, err := a.declaredInFile()
		if err != nil {
			return place{}, err
		}
		return place{file: d.in.File, at: d.Selection.Start}, nil
	case q.File != nil && q.File.Text == a.file.Text:
		return place{file: a.file, at: q.At}, nil
	}
	at, err := position.NewMapper(a.file.Text).Locate(q.Line, q.Column, q.Symbol)
	if err != nil {
		return place{}, fail.From(err, messages.CodeInvalidArgument)
	}
	return place{file: a.file, at: at}, nil
}

// declaredInFile finds the one declaration of the query's file that its symbol,
// such as Run or Server.Run, stands for.
func (a *attempt) declaredInFile() (d declaration, err error) {
	if !a.Capabilities.DocumentSymbol.Offered {
		return d, fail.New(messages.CodeUnsupported, "%s cannot list declarations; give the symbol's line", a.Config.Name)
	}
	s, err := a.source(a.file)
	if err != nil {
		return d, err
	}
	words := outline.Words(a.query.Symbol)
	matches := s.matching(words, a.scope(s.Path))
	// A bare name is ambiguous between a function and a method, but a caller
	// has no other way to name the function.
	whole := slices.DeleteFunc(slices.Clone(matches), func(d declaration) bool { return d.isDeeperThan(words) })
	if len(whole) > 0 {
		matches = whole
	}
	matches, err = a.distinct(matches)
	if err != nil {
		return d, err
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return d, invalid("symbol %.200q names no declaration in the file; leave out path, or give the line on which it is used, or one of: %s",
			a.query.Symbol, candidates(named(s.mainDeclarations()), false))
	}
	return d, invalid("symbol %.200q names %d declarations; give the line of one: %s",
		a.query.Symbol, len(matches), candidates(named(matches), false))
}

func (a *attempt) hover() (result messages.Result, err error) {
	p, err := a.locate()
	if err != nil {
		return result, err
	}
	text, err := askAt(a, p, "textDocument/hover", p.params(), lsp.DecodeHover)
	text, result.Truncated = plain.Cut(text, a.Config.Limits.MaxHoverChars)
	result.Hover = plain.Text(text)
	return result, err
}

// A finder finds the locations that have to do with the name at a place.
type finder func(*attempt, place) ([]lsp.Location, error)

// listing makes an action of a finder.
func listing(find finder) func(*attempt) (messages.Result, error) {
	return func(a *attempt) (result messages.Result, err error) {
		var p place
		// A query that was passed on has its position in another server's file.
		if a.query.Trail == nil {
			p, err = a.locate()
		}
		if err != nil {
			return result, err
		}
		found, err := find(a, p)
		result, a.doubtful = a.paths.Locations(found, a.open, a.query.Offset, a.Config.Limits.MaxResults)
		return result, err
	}
}

// defining is [listing] for declarations. It completes a signature that does not
// end on its first line.
func defining(find finder) func(*attempt) (messages.Result, error) {
	return func(a *attempt) (messages.Result, error) {
		result, err := listing(find)(a)
		if result.Total == 0 && result.Omitted > 0 {
			a.noteWithheld()
		}
		for i, l := range result.Locations {
			if strings.Count(l.Text, "(") > strings.Count(l.Text, ")") {
				result.Locations[i].Signature = a.wholeSignature(l)
			}
		}
		return result, err
	}
}

// wholeSignature reads the signature of a declaration. It is empty if the file cannot be read.
func (a *attempt) wholeSignature(l messages.Location) string {
	f, err := a.sources().Load(l.Path)
	if err != nil {
		return ""
	}
	at := lsp.Position{Line: uint32(l.Line - 1), Character: uint32(l.Column - 1)}
	offset := position.NewMapper(f.Text).Offset(at)
	return render.Signature(outline.LongSignature(f.Path, f.Text, offset))
}

// itself is the location of the name that starts at a place.
func (a *attempt) itself(p place) ([]lsp.Location, error) {
	lines := position.NewMapper(p.file.Text)
	start := lines.Offset(p.at)
	afterName := strings.TrimLeftFunc(p.file.Text[start:], position.IsWord)
	end := lines.Position(len(p.file.Text) - len(afterName))
	return []lsp.Location{{URI: lsp.URI(p.file.Abs), Range: lsp.Range{Start: p.at, End: end}}}, nil
}

func (a *attempt) noteWithheld() {
	a.note("it is declared in a file that cannot be shown; use hover for its signature and documentation")
}

func (a *attempt) references(p place) ([]lsp.Location, error) {
	params := p.params()
	params.Context = &lsp.ReferenceContext{IncludeDeclaration: true}
	return askAt(a, p, "textDocument/references", params, lsp.DecodeLocations)
}

// read gives the source of what the name at the query's position stands for. Of
// a local, that is the line that declares it.
func (a *attempt) read() (result messages.Result, err error) {
	p, err := a.locate()
	if err != nil {
		return result, err
	}
	found, definitions, err := a.declarations(p)
	if err != nil || len(found)+len(definitions) == 0 {
		return result, err
	}
	if len(found) > 0 {
		d := fullest(found)
		first, last := d.in.outline.Extent(d.Declaration)
		return d.in.excerpt(first, last, a.query.Offset), nil
	}
	s := a.outlines[a.paths.Of(definitions[0].URI)]
	if s == nil {
		a.noteWithheld()
		return messages.Result{Omitted: len(definitions)}, nil
	}
	line := int(definitions[0].Range.Start.Line) + 1
	return s.excerpt(line, line, a.query.Offset), nil
}

// excerpt makes a result of the lines from first to last, counted from 1, less the first skipped ones.
func (s *source) excerpt(first, last, skipped int) (result messages.Result) {
	lines := position.NewMapper(s.Text)
	all := make([]string, last-first+1)
	for i := range all {
		all[i] = lines.Line(first - 1 + i)
	}
	page := render.Page(&result, all, skipped, len(all))
	if len(page) > 0 {
		text := plain.Text(strings.Join(page, "\n"))
		result.Source = &messages.Source{Path: s.Path, FirstLine: first + skipped, LastLine: last, Text: text}
	}
	return result
}
