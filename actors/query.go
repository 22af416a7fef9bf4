package actors

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/navigate"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lends a task to package navigate, which answers the queries.

const (
	// patience is the share of its time that a query waits for a busy server,
	// before it takes what answer it can get.
	patience = 0.75
	// spareShare is the share in which it may begin a step that it could do without.
	spareShare = 0.5
)

// query answers a query, again if the server was shown earlier texts meanwhile.
func (t *task) query(q *job.Query) (result messages.Result, err error) {
	for again := true; again && err == nil; {
		var v view
		if t.notes = nil; q.Action == messages.Diagnostics {
			result, v, err = t.listDiagnostics(q.File)
			result.Note = render.Notes(t.notes...)
		} else {
			n := navigator{task: t}
			result, err = navigate.Answer(t.ctx, &n, navigate.Setting{
				Catalog: t.Catalog, Config: t.Server, Capabilities: &t.capabilities, Workspace: t.Workspace, ReadPaths: t.Install.ReadPaths,
			}, q)
			v = n.seen
		}
		if err == nil {
			again, err = t.rewound(v)
			result.Stale = t.stale(v)
		}
	}
	result.Drifted = t.drifted
	return result, err
}

// A navigator is a task as a [navigate.Server].
type navigator struct {
	*task
	// seen has the texts of the files that were open during the query, and the
	// rewinds before it.
	seen view
}

func (n *navigator) Open(files ...*workspace.File) (*workspace.File, []*workspace.File, error) {
	v, err := n.catchUp(files, false)
	if err != nil {
		return nil, nil, err
	}
	if n.seen.wanted == nil {
		n.seen = v
	} else if f := v.wanted[0].file; f != nil && !slices.Contains(n.seen.open, f) {
		n.seen.open = append(slices.Clip(n.seen.open), f)
	}
	return v.wanted[0].file, v.open, v.wanted[0].err
}

func (n *navigator) Ask(r navigate.Request) (words string, err error) {
	m := n.send(r.Method, r.Params)
	if r.Tolerates != nil {
		if e, err := n.peek(m); err != nil {
			return "", err
		} else if e != nil && !asksAgain(e) && r.Tolerates(e.Code) {
			return "", navigate.ErrDeclined
		}
	}
	_, words, err = await(n.task, m, true, func(raw json.RawMessage) (struct{}, error) { return struct{}{}, r.Decode(raw) })
	return words, err
}

func (n *navigator) State() (navigate.State, error) { return n.describe(n.serverState()) }

func (n *navigator) AwaitIndex(f *workspace.File) (navigate.State, error) {
	return n.describe(n.indexed(f, patience))
}

func (n *navigator) describe(m serverState, err error) (navigate.State, error) {
	return navigate.State{Busy: m.busy, BusyCount: m.busyCount, StaleIndex: n.staleIndex(m), NoIndex: n.lacksIndex(m)}, err
}

func (n *navigator) HasTime() bool {
	return n.ctx.Err() == nil && time.Now().Before(n.after(spareShare))
}

// indexed waits, for a share of the call's time, until the server can answer
// across files. f must be open.
func (t *task) indexed(f *workspace.File, share float64) (serverState, error) {
	// Such a server looks at the project only once it has looked at a file.
	if ready := t.Server.Ready; (ready == config.ReadyFirstAnswer || ready == config.ReadyIndexing) && t.capabilities.Hover.Offered && !t.primed.Load() {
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

// symbols asks for a file's declarations.
func (t *task) symbols(f *workspace.File) ([]lsp.Symbol, error) {
	list, _, err := await(t, t.send("textDocument/documentSymbol", about(f, nil)), true, lsp.DecodeSymbols)
	return list, err
}
