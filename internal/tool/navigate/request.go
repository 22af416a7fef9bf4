package navigate

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the single questions to a server that the actions are made of.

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
	request := Request{Method: method, Params: params}
	if p.aside {
		request.Tolerates = func(int) bool { return true }
	}
	var words string
	_, err = a.hold(p.file)
	if err == nil {
		value, words, err = ask(a, request, decode)
	}
	if !p.aside {
		a.note("%s", words)
		return value, err
	}
	if isRefusal(err) || errors.Is(err, ErrDeclined) {
		return value, nil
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

// source outlines a file. A server that lists no symbols gives an empty outline.
func (a *attempt) source(f *workspace.File) (*source, error) {
	if known := a.outlines[f.Path]; known != nil {
		return known, nil
	}
	s, err := a.askSymbols(f)
	if err != nil {
		return nil, err
	}
	// A flat list may name what another file declares.
	own := slices.DeleteFunc(slices.Clone(s.symbols), func(symbol lsp.Symbol) bool { return a.isElsewhere(symbol, s) })
	s.outline = outline.Read(s.Path, s.Text, own)
	if a.outlines == nil {
		a.outlines = map[string]*source{}
	}
	a.outlines[f.Path] = s
	return s, nil
}

// askSymbols returns a source that has the server's text and symbols, and no outline yet.
func (a *attempt) askSymbols(f *workspace.File) (*source, error) {
	s := &source{File: f}
	if !a.Capabilities.DocumentSymbol.Offered {
		return s, nil
	}
	held, err := a.hold(f)
	if err == nil {
		s.File = held
	} else if !isRefusal(err) {
		return nil, err
	}
	// The caller asked about the outline only if it gave this file, and no line in it.
	hasLine := a.query.Path != "" && a.query.Line != 0
	aside := f.Path != a.file.Path || hasLine || actions[a.query.Action].byName
	p := place{file: s.File, aside: aside}
	params := lsp.DocumentParams{TextDocument: p.params().TextDocument}
	s.symbols, err = askAt(a, p, "textDocument/documentSymbol", params, lsp.DecodeSymbols)
	return s, err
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
	definitions, err = a.definitions(p)
	if err != nil {
		return nil, nil, err
	}
	for _, l := range atMost(maxTargets, definitions) {
		s, err := a.sourceAt(a.paths.Of(l.URI))
		if err != nil {
			return nil, nil, err
		}
		if s == nil {
			continue
		}
		if d, ok := s.declaredAt(l.Range.Start); ok {
			found = appendOnce(found, d)
		}
	}
	s, err := a.source(p.file)
	if err != nil {
		return nil, nil, err
	}
	if own, ok := s.declaredAt(p.at); ok {
		found = slices.DeleteFunc(found, own.isApartFrom)
		found = appendOnce(found, own)
	}
	return found, definitions, nil
}
