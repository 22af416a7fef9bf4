package actors

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is for servers that act on a file event in their own time, and may
// answer a later request from the old file.

// An event is a change on disk that the server was told of.
type event struct {
	path string
	kind lsp.FileEventType
	// serial tells it from a later change to the same file.
	serial int
}

// lags reports whether an event alone leaves the server's answers in doubt.
func (l *shared) lags() bool {
	return l.Server.Diagnostics == config.DiagnosticsTSServer || l.Server.Ready == config.ReadyServerStatus
}

// catchUp is [task.sync], after which the server also knows the closed files as
// they are.
func (t *task) catchUp(wanted []*workspace.File, renew bool) (view, error) {
	v, err := t.sync(wanted, renew)
	if err != nil || !t.lags() {
		return v, err
	}
	m, err := t.serverState()
	if err != nil || len(m.backlog) == 0 {
		return v, err
	}
	if t.Server.Diagnostics == config.DiagnosticsTSServer {
		err = t.reloadProjects(m.backlog, v)
	} else {
		err = t.showEach(m.backlog)
	}
	if err != nil {
		return v, err
	}
	t.root.Send(t.diagnostics, caughtUp(m.backlog))
	return t.sync(wanted, renew)
}

// maxShown is where opening each changed file becomes dearer than a reload.
const maxShown = 16

// reloadProjects has tsserver read the disk again, unless opening the changed
// files will do. Only that makes it resolve an import anew.
func (t *task) reloadProjects(backlog []event, v view) error {
	if len(backlog) <= maxShown && !slices.ContainsFunc(backlog, func(e event) bool { return e.kind != lsp.Changed || !t.Server.Handles(e.path) }) {
		return t.showEach(backlog)
	}
	if len(v.open) == 0 {
		// Its projects outlive their last open file, and it wants none named.
		v.open = []*workspace.File{t.Workspace.WithText(backlog[0].path, "")}
	}
	params := lsp.TSServerParams{Request: "reloadProjects", URI: lsp.URI(v.open[0].Abs)}
	_, err := request(t, "workspace/executeCommand", params, func(json.RawMessage) (struct{}, error) { return struct{}{}, nil })
	return err
}

// showEach opens the changed files, which a server takes in order with requests.
func (t *task) showEach(backlog []event) error {
	var files []*workspace.File
	for _, e := range backlog {
		if t.Server.Handles(e.path) {
			files = append(files, t.Workspace.WithText(e.path, ""))
		}
	}
	for batch := range slices.Chunk(files, t.Server.Limits.MaxOpenDocuments) {
		v, err := t.sync(batch, false)
		if err != nil {
			return err
		}
		for _, doc := range v.wanted {
			if errors.Is(doc.err, fs.ErrNotExist) && t.Server.Ready == config.ReadyServerStatus {
				if err := t.awaitRemoval(t.Workspace.WithText(doc.path, "")); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// reindex has a server that indexes closed files only once look at those that
// have changed, for a share of the call's time. f stays open.
func (t *task) reindex(f *workspace.File, share float64) error {
	if !*t.Server.IndexesOnce {
		return nil
	}
	m, err := t.serverState()
	for i := 0; i < len(m.backlog) && err == nil && time.Now().Before(t.after(share)); i++ {
		if _, _, err = t.diagnose([]*workspace.File{t.Workspace.WithText(m.backlog[i].path, "")}); err == nil {
			t.root.Send(t.diagnostics, caughtUp(m.backlog[i:i+1]))
			_, err = t.sync([]*workspace.File{f}, false)
		}
	}
	return err
}

func (l *shared) staleIndex(m serverState) bool {
	return *l.Server.IndexesOnce && len(m.backlog) > 0
}

// removalGrace bounds the wait for a server that never asks for a refresh.
const removalGrace = 2 * time.Second

// awaitRemoval makes sure that the server has dropped a deleted file. It may have
// done so already, so the file is opened and closed again: the server then asks
// for a refresh when it finds it gone.
func (t *task) awaitRemoval(f *workspace.File) error {
	overlays := t.overlays
	t.overlays = append(slices.Clip(overlays), f)
	_, err := t.sync(nil, false)
	t.overlays = overlays
	if err == nil {
		_, err = t.settle(never)
	}
	if err == nil && t.capabilities.DocumentSymbol.Offered {
		_, err = t.symbols(f) // the refresh for the opening comes before this answer
	}
	if err != nil {
		return err
	}
	before, err := t.serverState()
	if err == nil {
		_, err = t.sync(nil, false)
	}
	for m, until, expired := before, time.Now().Add(removalGrace), false; err == nil && !expired && m.busyCount == before.busyCount; {
		if expired, err = pause(t.ctx, until, m.changed, nil); err == nil {
			m, err = t.serverState()
		}
	}
	return err
}
