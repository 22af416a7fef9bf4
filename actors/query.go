package actors

import (
	"encoding/json"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/outline"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// patience is the share of its time that a query waits for a busy server,
// before it takes what answer it can get.
const patience = 0.75

// query answers a query.
func (t *task) query(q *job.Query) (result messages.Result, err error) {
	if !t.offers(q.Action) {
		return result, t.unsupported(q.Action)
	}
	for again := true; again && err == nil; {
		var v view
		if t.notes = nil; q.Action == messages.Diagnostics {
			result, v, err = t.listDiagnostics(q.File)
		} else {
			result, v, err = t.navigate(q)
		}
		if err == nil {
			again, err = t.rewound(v)
			result.Stale = t.stale(v)
		}
	}
	result.Drifted, result.Note = t.drifted, render.Notes(t.notes...)
	return result, err
}

func (l *shared) unsupported(action messages.Action) error {
	return fail.New(messages.CodeUnsupported, "%s does not offer %s; use another action, or search", l.Server.Name, action)
}

func (l *shared) offers(action messages.Action) bool {
	switch c := &l.capabilities; action {
	case messages.Symbols:
		return c.DocumentSymbol.Offered
	case messages.Definition:
		return c.Definition.Offered
	case messages.References:
		return c.References.Offered
	case messages.Hover:
		return c.Hover.Offered
	case messages.Search:
		return c.WorkspaceSymbol.Offered
	case messages.Implementation:
		return c.Implementation.Offered
	case messages.Callers, messages.Callees:
		return c.CallHierarchy.Offered
	}
	return true
}

// navigate asks until the answer can be trusted. An empty one cannot while the
// server is busy, and one that spans files cannot until it has been idle.
func (t *task) navigate(q *job.Query) (result messages.Result, v view, err error) {
	wanted := []*workspace.File{q.File}
	spansFiles := q.Action != messages.Symbols && q.Action != messages.Hover && q.Action != messages.Definition
	wait := spansFiles
	for repeats := 0; ; {
		if v, err = t.catchUp(wanted, false); err != nil {
			return result, v, err
		}
		if v.wanted[0].err != nil {
			return result, v, v.wanted[0].err
		}
		file := v.wanted[0].file
		before, err := t.serverState()
		if wait && err == nil {
			before, err = t.indexed(file, patience)
		}
		if err != nil {
			return result, v, err
		}
		t.notes = nil
		result, marked, err := t.ask(q, file, v)
		if _, refused := err.(*messages.Error); err != nil && !refused {
			return result, v, err
		}
		if marked != nil && len(wanted) == 1 {
			wanted = append(wanted, marked[:min(len(marked), t.Server.Limits.MaxOpenDocuments-1)]...)
			if len(wanted) > 1 {
				continue
			}
		}
		if !spansFiles && result.Total+result.Omitted+len(result.Hover) > 0 {
			return result, v, nil
		}
		after, stateErr := t.serverState()
		switch repeats++; {
		case stateErr != nil:
			return result, v, stateErr
		case !after.busy && after.busyCount == before.busyCount:
		case wait && before.busy || repeats > maxRepeats:
			if after.busy {
				t.note("%s had not finished loading or indexing, so this may be incomplete; ask again later", t.Server.Name)
			}
		default:
			wait = true
			continue
		}
		if spansFiles && t.staleIndex(after) {
			t.note("%s has not indexed all the files that changed on disk, so this may be incomplete; use stop to have it start afresh", t.Server.Name)
		}
		if spansFiles && t.lacksIndex(after) {
			t.note("%s has built no index, so only the files already asked about were searched", t.Server.Name)
		}
		return result, v, err
	}
}

// indexed waits, for a share of the call's time, until the server can answer
// across files. f must be open.
func (t *task) indexed(f *workspace.File, share float64) (serverState, error) {
	// Such a server looks at the project only once it has looked at a file.
	if ready := t.Server.Ready; (ready == config.ReadyFirstAnswer || ready == config.ReadyIndexing) && t.offers(messages.Hover) && !t.primed.Load() {
		if _, _, err := await(t, t.send("textDocument/hover", about(f, new(lsp.Position))), true, lsp.DecodeHover); err != nil {
			return serverState{}, err
		}
		t.primed.Store(true)
	}
	if err := t.reindex(f, share); err != nil {
		return serverState{}, err
	}
	return t.settle(t.after(share))
}

func (l *shared) lacksIndex(m serverState) bool {
	return l.Server.Ready == config.ReadyIndexing && !m.worked
}

// ask puts a query to the server once. It also returns the files that must be
// open for the answer to be exact.
func (t *task) ask(q *job.Query, f *workspace.File, v view) (result messages.Result, marked []*workspace.File, err error) {
	if q.Action == messages.Symbols || q.Action == messages.Search {
		return result, nil, t.listSymbols(&result, q.Query, f)
	}
	at, err := t.locate(q, f)
	if err != nil {
		return result, nil, err
	}
	params := about(f, &at)
	var locations []lsp.Location
	switch q.Action {
	case messages.Hover:
		text, err := navigation(t, "textDocument/hover", params, lsp.DecodeHover)
		text, result.Truncated = plain.Cut(text, t.Server.Limits.MaxHoverChars)
		result.Hover = plain.Text(text)
		return result, nil, err
	case messages.Callers, messages.Callees:
		locations, err = t.calls(q.Action, params)
	case messages.References:
		params.Context = &lsp.ReferenceContext{IncludeDeclaration: true}
		fallthrough
	default:
		locations, err = navigation(t, "textDocument/"+string(q.Action), params, lsp.DecodeLocations)
	}
	marked = render.Locations(&result, t.Workspace, v.open, locations, t.Server.Limits.MaxResults)
	return result, marked, err
}

// navigation is [request] for a question that may have no answer.
func navigation[T any](t *task, method string, params lsp.Params, decode func(json.RawMessage) (T, error)) (T, error) {
	value, words, err := await(t, t.send(method, params), true, decode)
	t.note("%s", words)
	return value, err
}

func (t *task) locate(q *job.Query, f *workspace.File) (at lsp.Position, err error) {
	if q.Line != 0 && f.Text == q.File.Text {
		return q.At, nil
	} else if q.Line != 0 {
		at, err = position.NewMapper(f.Text).Locate(q.Line, q.Column, q.Symbol)
	} else if !t.offers(messages.Symbols) {
		return at, fail.New(messages.CodeUnsupported, "%s cannot list declarations; give the symbol's line", t.Server.Name)
	} else if symbols, failure := t.symbols(f); failure != nil {
		return at, failure
	} else {
		at, err = outline.Lookup(f.Text, symbols, q.Symbol)
	}
	if err != nil {
		return at, fail.From(err, messages.CodeInvalidArgument)
	}
	return at, nil
}

func (t *task) symbols(f *workspace.File) ([]lsp.Symbol, error) {
	return navigation(t, "textDocument/documentSymbol", about(f, nil), lsp.DecodeSymbols)
}

func (t *task) listSymbols(result *messages.Result, q messages.Query, f *workspace.File) (err error) {
	var symbols []lsp.Symbol
	limit := t.Server.Limits.MaxSymbols
	if q.Action == messages.Search {
		limit = t.Server.Limits.MaxResults
		symbols, err = navigation(t, "workspace/symbol", lsp.SearchParams{Query: q.Symbol}, lsp.DecodeSymbols)
	} else {
		symbols, err = t.symbols(f)
		slices.SortStableFunc(symbols, func(a, b lsp.Symbol) int { return int(a.Selection.Start.Line) - int(b.Selection.Start.Line) })
	}
	paths, lines := render.NewPaths(t.Workspace), position.NewMapper(f.Text)
	result.Symbols = []messages.Symbol{}
	for _, s := range symbols {
		path := ""
		if q.Action == messages.Search || s.URI != "" {
			if path = paths.Of(s.URI); path == "" {
				result.Omitted++
				continue
			}
		}
		if result.Total++; result.Total > limit {
			result.Truncated = true
			continue
		}
		symbol := render.Symbol(s)
		if q.Action == messages.Search || path != f.Path {
			symbol.Path = path
		}
		if path == "" || path == f.Path {
			symbol.Range = lines.Clamp(symbol.Range)
		}
		result.Symbols = append(result.Symbols, symbol)
	}
	return err
}

// maxCallItems bounds the overloads that one position is followed to.
const maxCallItems = 8

func (t *task) calls(action messages.Action, params lsp.DocumentParams) (all []lsp.Location, err error) {
	method := "callHierarchy/incomingCalls"
	if action == messages.Callees {
		method = "callHierarchy/outgoingCalls"
	}
	items, err := navigation(t, "textDocument/prepareCallHierarchy", params, lsp.DecodeCallItems)
	for i := 0; i < min(len(items), maxCallItems) && err == nil; i++ {
		var locations []lsp.Location
		var words string
		m := t.send(method, lsp.CallsParams{Item: items[i]})
		// One capability stands for both directions, and a server may have one.
		if e, err := t.peek(m); err != nil {
			return nil, err
		} else if e != nil && e.Code == lsp.MethodNotFound {
			return nil, t.unsupported(action)
		}
		locations, words, err = await(t, m, true, lsp.DecodeCalls)
		t.note("%s", words)
		all = append(all, locations...)
	}
	return all, err
}
