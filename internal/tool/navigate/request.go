package navigate

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the single questions that the actions are made of.

// A place is a position in a file.
type place struct {
	file *workspace.File
	at   lsp.Position
	// aside marks one that the caller did not ask about. What the server cannot
	// say of it is neither a failure nor worth a note.
	aside bool
}

func (p place) params() lsp.DocumentParams {
	return lsp.DocumentParams{TextDocument: lsp.Document{URI: lsp.URI(p.file.Abs)}, Position: &p.at}
}

// ask puts a question that may have no answer.
func ask[T any](a *attempt, r Request, decode func(json.RawMessage) (T, error)) (value T, words string, err error) {
	r.Decode = func(raw json.RawMessage) (err error) {
		value, err = decode(raw)
		return err
	}
	words, err = a.server.Ask(r)
	return value, words, err
}

// askAt puts a question about a place, with its file open.
func askAt[T any](a *attempt, p place, method string, params lsp.Params, decode func(json.RawMessage) (T, error)) (value T, err error) {
	r, words := Request{Method: method, Params: params}, ""
	if p.aside {
		r.Tolerates = func(int) bool { return true }
	}
	if _, err = a.hold(p.file); err == nil {
		value, words, err = ask(a, r, decode)
	}
	if p.aside && (isRefusal(err) || errors.Is(err, ErrDeclined)) {
		return value, nil
	} else if !p.aside {
		a.note("%s", words)
	}
	return value, err
}

// hold has the server keep a file open, and returns it as the server has it.
func (a *attempt) hold(f *workspace.File) (_ *workspace.File, err error) {
	if a.focus == nil || a.focus.Path != f.Path {
		a.focus, a.open, err = a.server.Open(f)
	}
	return a.focus, err
}

// A source is a file with its outline.
type source struct {
	*workspace.File
	outline *outline.File
	// symbols are all that the server listed.
	symbols []lsp.Symbol
}

// A declaration is one of a source's.
type declaration struct {
	*outline.Declaration
	in *source
}

func (d declaration) place() place { return place{d.in.File, d.Selection.Start, true} }

func (d declaration) lines() int {
	first, last := d.in.outline.Extent(d.Declaration)
	return last - first + 1
}

// isApartFrom reports whether two declarations are members of different types. A
// server may lead from a method to its overrides, but they are not the same.
func (d declaration) isApartFrom(other declaration) bool {
	owner := func(names []string) string { return names[len(names)-2] }
	return len(d.Names) > 1 && len(other.Names) > 1 && owner(d.Names) != owner(other.Names)
}

// source outlines a file. A server that lists no symbols gives an empty outline.
func (a *attempt) source(f *workspace.File) (s *source, err error) {
	if s = a.outlines[f.Path]; s != nil {
		return s, nil
	}
	s = &source{File: f}
	if a.Capabilities.DocumentSymbol.Offered {
		if now, err := a.hold(f); err == nil {
			s.File = now
		} else if !isRefusal(err) {
			return nil, err
		}
		p := place{file: s.File, aside: f.Path != a.file.Path || a.query.Path != "" && a.query.Line != 0 || actions[a.query.Action].byName}
		params := lsp.DocumentParams{TextDocument: p.params().TextDocument}
		if s.symbols, err = askAt(a, p, "textDocument/documentSymbol", params, lsp.DecodeSymbols); err != nil {
			return nil, err
		}
	}
	// A flat list may name what another file declares.
	s.outline = outline.Read(s.Path, s.Text, slices.DeleteFunc(slices.Clone(s.symbols), func(symbol lsp.Symbol) bool { return a.isElsewhere(symbol, s) }))
	if a.outlines == nil {
		a.outlines = map[string]*source{}
	}
	a.outlines[f.Path] = s
	return s, nil
}

func (a *attempt) isElsewhere(symbol lsp.Symbol, s *source) bool {
	return symbol.URI != "" && a.paths.Of(symbol.URI) != s.Path
}

// sourceAt is [attempt.source] for a path. It returns nil for one that is
// withheld or cannot be read.
func (a *attempt) sourceAt(path string) (*source, error) {
	if s := a.outlines[path]; s != nil || path == "" {
		return s, nil
	}
	f, err := a.sources().Load(path)
	if err != nil {
		return nil, nil
	}
	return a.source(f)
}

// definitions is empty if the server has no such request.
func (a *attempt) definitions(p place) ([]lsp.Location, error) {
	if !a.Capabilities.Definition.Offered {
		return nil, nil
	}
	return askAt(a, p, "textDocument/definition", p.params(), lsp.DecodeLocations)
}

// maxTargets bounds the definitions or overloads that one position is followed to.
const maxTargets = 8

// declarations finds what the name at a place stands for: the declarations that
// its definitions lead to, and then the one that it is. It also returns those
// definitions, since a local or a withheld one has no declaration.
func (a *attempt) declarations(p place) (found []declaration, definitions []lsp.Location, err error) {
	if definitions, err = a.definitions(p); err != nil {
		return nil, nil, err
	}
	for _, l := range definitions[:min(len(definitions), maxTargets)] {
		s, err := a.sourceAt(a.paths.Of(l.URI))
		if err != nil {
			return nil, nil, err
		} else if s == nil {
			continue
		}
		if d := (declaration{s.outline.At(l.Range.Start), s}); d.Declaration != nil && !slices.Contains(found, d) {
			found = append(found, d)
		}
	}
	s, err := a.source(p.file)
	if err != nil {
		return nil, nil, err
	}
	if own := (declaration{s.outline.At(p.at), s}); own.Declaration != nil {
		if found = slices.DeleteFunc(found, own.isApartFrom); !slices.Contains(found, own) {
			found = append(found, own)
		}
	}
	return found, definitions, nil
}

// fullest is the declaration with the most text: a function before its
// prototype, stub or re-export. The first wins a tie.
func fullest(list []declaration) declaration {
	return slices.MaxFunc(list, func(a, b declaration) int { return a.lines() - b.lines() })
}
