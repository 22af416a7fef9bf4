package navigate

import (
	"errors"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/outline"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the actions on a position.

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
	if whole := slices.DeleteFunc(slices.Clone(matches), func(d declaration) bool { return len(d.Names) > len(words) }); len(whole) > 0 {
		matches = whole
	}
	if matches, err = a.distinct(matches); err != nil {
		return d, err
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		for _, d := range s.outline.Declarations {
			if d.Names != nil && !d.Minor {
				matches = append(matches, declaration{d, s})
			}
		}
		return d, invalid("symbol %.200q names no declaration in the file; leave out path, or give the line on which it is used, or one of: %s", a.query.Symbol, candidates(named(matches), false))
	}
	return d, invalid("symbol %.200q names %d declarations; give the line of one: %s", a.query.Symbol, len(matches), candidates(named(matches), false))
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
		p, err := a.locate()
		if err != nil {
			return result, err
		}
		found, err := find(a, p)
		result, a.doubtful = a.paths.Locations(found, a.open, a.query.Offset, a.Config.Limits.MaxResults)
		if a.query.Action == messages.Definition && result.Total == 0 && result.Omitted > 0 {
			a.noteWithheld()
		}
		return result, err
	}
}

func (a *attempt) noteWithheld() {
	a.note("it is declared in a file that cannot be shown; use hover for its signature and documentation")
}

func (a *attempt) references(p place) ([]lsp.Location, error) {
	params := p.params()
	params.Context = &lsp.ReferenceContext{IncludeDeclaration: true}
	return askAt(a, p, "textDocument/references", params, lsp.DecodeLocations)
}

// following finds the calls in one direction.
func following(direction string) finder {
	return func(a *attempt, p place) (all []lsp.Location, err error) {
		items, err := askAt(a, p, "textDocument/prepareCallHierarchy", p.params(), lsp.DecodeItems)
		if err != nil {
			return nil, err
		}
		for _, item := range items[:min(len(items), maxTargets)] {
			// One capability stands for both directions, and a server may have one.
			r := Request{Method: "callHierarchy/" + direction, Params: lsp.CallsParams{Item: item.Raw}, Tolerates: func(code int) bool { return code == lsp.MethodNotFound }}
			found, words, err := ask(a, r, lsp.DecodeCalls)
			if errors.Is(err, ErrDeclined) {
				return nil, a.unsupported(a.query.Action)
			} else if err != nil {
				return nil, err
			}
			a.note("%s", words)
			all = append(all, found...)
		}
		return all, nil
	}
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
	var s *source
	var first, last int
	if len(found) > 0 {
		d := fullest(found)
		s = d.in
		first, last = s.outline.Extent(d.Declaration)
	} else if s = a.outlines[a.paths.Of(definitions[0].URI)]; s != nil {
		first = int(definitions[0].Range.Start.Line) + 1
		last = first
	} else {
		a.noteWithheld()
		return messages.Result{Omitted: len(definitions)}, nil
	}
	lines, all := position.NewMapper(s.Text), make([]string, last-first+1)
	for i := range all {
		all[i] = lines.Line(first - 1 + i)
	}
	if page := render.Page(&result, all, a.query.Offset, len(all)); len(page) > 0 {
		result.Source = &messages.Source{Path: s.Path, FirstLine: first + a.query.Offset, LastLine: last, Text: plain.Text(strings.Join(page, "\n"))}
	}
	return result, nil
}
