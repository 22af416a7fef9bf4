package actors

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is the documents actor's side of the wire: the notifications that
// keep the server's view of the workspace true.

// catchUp sends what has changed on disk, and returns the open files that
// changed without this session saying so.
func (a *documentsActor) catchUp(reread []reading) (drifted []string) {
	var events []lsp.FileEvent
	for _, path := range slices.Sorted(maps.Keys(a.taken)) {
		// The server ignores the disk for an open document. An event would
		// only make it throw away work.
		if d := a.open[path]; d != nil && a.taken[path].Type == lsp.Changed {
			d.untold = true
		} else {
			events = append(events, lsp.FileEvent{URI: lsp.URI(a.Workspace.Abs(path)), Type: a.taken[path].Type})
			a.owe(path, a.taken[path].Type)
		}
	}
	a.tell(events...)

	for _, r := range reread {
		d := a.open[r.path]
		if differs := r.file == nil || r.file.Text != d.file.Text; differs && !d.overlay {
			if d.untold = true; !a.taken[r.path].Own {
				drifted = append(drifted, r.path)
			}
		}
		switch {
		case r.file != nil:
			a.show(r.file, false)
		case errors.Is(r.err, fs.ErrNotExist):
			// An empty overlay is how a task waits for this very event.
			if a.close(d, lsp.Deleted); !d.overlay || d.file.Text != "" {
				a.owe(r.path, lsp.Deleted)
			}
		default:
			a.close(d, lsp.Changed)
		}
	}
	a.taken = nil
	slices.Sort(drifted)
	return drifted
}

// owe records an event that the server may be slow to act on.
func (a *documentsActor) owe(path string, kind lsp.FileEventType) {
	if a.lags() || *a.Server.IndexesOnce && a.Server.Handles(path) && kind != lsp.Deleted {
		a.root.Send(a.diagnostics, event{path: path, kind: kind})
	}
}

func (a *documentsActor) tell(events ...lsp.FileEvent) {
	if len(events) > 0 {
		a.epoch++
		a.notify("workspace/didChangeWatchedFiles", lsp.WatchedFilesParams{Changes: events})
	}
}

// show makes f the server's text for its path.
func (a *documentsActor) show(f *workspace.File, overlay bool) {
	d := a.open[f.Path]
	if d == nil {
		a.makeRoom(1)
		if overlay {
			a.epoch++
		}
		d = &document{file: f, uri: lsp.URI(f.Abs), overlay: overlay}
		a.open[f.Path] = d
		a.sendOpen(d, false)
		if overlay && a.Server.Ready == config.ReadyFirstAnswer {
			// pyright takes an opened text for the one on disk, and keeps what it knew of
			// the file's importers. Only a change makes it check them again.
			a.sendChange(d, true)
		}
		return
	}
	was := d.file
	if d.file, d.overlay = f, overlay; f.Text == was.Text {
		return
	}
	// clangd can hang for good if a document is closed with two versions yet to be
	// built, so it never gets a second before it has reported on the first.
	current := d.epoch == a.epoch && d.reported
	a.epoch++
	if a.Server.Reopen == config.ReopenIncludes && (!current || !slices.Equal(directives(was.Text), directives(f.Text))) {
		a.reopen(d, false)
	} else {
		a.sendChange(d, false)
	}
}

// renew gives an unchanged document a new version, so that no report from
// before another file changed can pass as current.
func (a *documentsActor) renew(d *document) {
	if a.Server.Reopen == config.ReopenIncludes {
		a.reopen(d, true)
	} else {
		a.sendChange(d, true)
	}
}

func (a *documentsActor) reopen(d *document, sameText bool) {
	if d.overlay && a.Server.Reopen == config.ReopenIncludes {
		// While it is closed, a document that is being built may include the disk's text.
		a.epoch++
	}
	a.sendClose(d, true)
	a.sendOpen(d, sameText)
}

// close forgets a document. last is the event to send if the disk has changed.
func (a *documentsActor) close(d *document, last lsp.FileEventType) {
	a.sendClose(d, false)
	delete(a.open, d.file.Path)
	if d.untold || d.overlay {
		a.tell(lsp.FileEvent{URI: d.uri, Type: last})
	}
}

func (a *documentsActor) revise(d *document, sameText, opened bool) {
	a.version++
	d.version, d.epoch, d.reported = a.version, a.epoch, false
	fenced := a.Server.Reopen == config.ReopenAlways
	a.root.Send(a.diagnostics, revised{d.file.Path, d.version, sameText, opened, fenced})
	if fenced {
		a.sendFence(d.version)
	}
}

func (a *documentsActor) sendOpen(d *document, sameText bool) {
	a.revise(d, sameText, true)
	if a.syncs() {
		a.notify("textDocument/didOpen", lsp.DocumentParams{TextDocument: lsp.Document{
			URI: d.uri, LanguageID: a.Server.Language(d.file.Path), Version: d.version, Text: &d.file.Text,
		}})
	}
}

func (a *documentsActor) sendClose(d *document, reopening bool) {
	a.root.Send(a.diagnostics, closed{d.file.Path, reopening})
	if a.syncs() {
		a.notify("textDocument/didClose", lsp.DocumentParams{TextDocument: lsp.Document{URI: d.uri}})
	}
}

func (a *documentsActor) sendChange(d *document, sameText bool) {
	switch sync := a.capabilities.Sync; {
	case !a.syncs():
		a.tell(lsp.FileEvent{URI: d.uri, Type: lsp.Changed})
		a.revise(d, sameText, true)
	case sync.Change == 0 || a.Server.Reopen == config.ReopenAlways:
		a.reopen(d, sameText)
	default:
		a.revise(d, sameText, false)
		a.notify("textDocument/didChange", lsp.DocumentParams{
			TextDocument:    lsp.Document{URI: d.uri, Version: d.version},
			ContentChanges:  []lsp.ContentChange{{Text: d.file.Text}},
			WantDiagnostics: a.Server.Reopen == config.ReopenIncludes,
		})
		// Some servers that push will look only at what has been saved. clangd
		// would rebuild every open document, and is asked for each when that is needed.
		if sync.Save.Offered && !d.overlay && !a.pulls(nil) && a.Server.Reopen != config.ReopenIncludes {
			saved := lsp.DocumentParams{TextDocument: lsp.Document{URI: d.uri}}
			if sync.Save.IncludeText {
				saved.Text = &d.file.Text
			}
			a.notify("textDocument/didSave", saved)
		}
	}
}

// syncs reports whether the server takes texts, or only reads the disk.
func (l *shared) syncs() bool {
	return l.capabilities.Sync.OpenClose || l.capabilities.Sync.Change != 0
}

// directives lists the preprocessor lines of a text.
func directives(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}
