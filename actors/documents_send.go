package actors

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is the documents actor's side of the wire: the notifications that
// keep the server's view of the workspace true.

// A revision says whether a new version of a document has a new text.
type revision int

const (
	newText revision = iota
	sameText
)

// sendTakenEvents sends the changes on disk that were announced before this turn.
func (a *documentsActor) sendTakenEvents() {
	var events []lsp.FileEvent
	for _, path := range slices.Sorted(maps.Keys(a.taken)) {
		kind := a.taken[path].Type
		if d := a.open[path]; d != nil && kind == lsp.Changed {
			// The server ignores the disk for an open document. An event would only make
			// it throw away work.
			d.needsEvent = true
			continue
		}
		events = append(events, lsp.FileEvent{URI: lsp.URI(a.Workspace.Abs(path)), Type: kind})
		a.addToBacklog(path, kind)
	}
	a.sendEvents(events...)
}

// sendChangedTexts brings open documents up to date with the disk. It returns those that
// changed without this session saying so.
func (a *documentsActor) sendChangedTexts(changed []check.Reading) []string {
	var drifted []string
	for _, reading := range changed {
		d := a.open[reading.Path]
		differs := reading.File == nil || reading.File.Text != d.file.Text
		if differs && !d.isOverlay {
			d.needsEvent = true
			if !a.taken[reading.Path].Own {
				drifted = append(drifted, reading.Path)
			}
		}
		switch {
		case reading.File != nil:
			a.show(reading.File, false)
		case errors.Is(reading.Err, fs.ErrNotExist):
			a.closeDeleted(d)
		default:
			a.close(d, lsp.Changed)
		}
	}
	slices.Sort(drifted)
	return drifted
}

func (a *documentsActor) closeDeleted(d *document) {
	a.close(d, lsp.Deleted)
	// An empty overlay is how a call waits for this very event.
	isAwaited := d.isOverlay && d.file.Text == ""
	if !isAwaited {
		a.addToBacklog(d.file.Path, lsp.Deleted)
	}
}

// addToBacklog records an event, if the server may be slow to act on it.
func (a *documentsActor) addToBacklog(path string, kind lsp.FileEventType) {
	outdatesIndex := *a.Server.IndexesOnce && a.Server.Handles(path) && kind != lsp.Deleted
	if a.setting.Lags() || outdatesIndex {
		a.root.Send(a.diagnostics, eventSent{path: path, kind: kind})
	}
}

func (a *documentsActor) sendEvents(events ...lsp.FileEvent) {
	if len(events) > 0 {
		a.epoch++
		a.notify("workspace/didChangeWatchedFiles", lsp.WatchedFilesParams{Changes: events})
	}
}

// sendTogether names some open documents in one event. Their texts stay as they were sent.
func (a *documentsActor) sendTogether(files []*workspace.File) {
	events := make([]lsp.FileEvent, len(files))
	for i, f := range files {
		events[i] = lsp.FileEvent{URI: lsp.URI(f.Abs), Type: lsp.Changed}
	}
	a.sendEvents(events...)
}

// show makes f the server's text for its path.
func (a *documentsActor) show(f *workspace.File, isOverlay bool) {
	d := a.open[f.Path]
	if d == nil {
		a.openNew(f, isOverlay)
		return
	}
	before := d.file.Text
	d.file = f
	d.isOverlay = isOverlay
	if f.Text == before {
		return
	}
	// A server that keeps includes can hang for good if a document is closed with two
	// versions yet to be built. So it never gets a second before it has checked the first.
	isCurrent := d.epoch == a.epoch && d.isChecked
	a.epoch++
	includes := a.setting.Quirks.Includes
	if includes != nil && (!isCurrent || includes.Differ(before, f.Text)) {
		a.sendReopen(d, newText)
	} else {
		a.sendChange(d, newText)
	}
}

func (a *documentsActor) openNew(f *workspace.File, isOverlay bool) {
	if isOverlay {
		a.epoch++
	}
	d := &document{file: f, uri: lsp.URI(f.Abs), isOverlay: isOverlay}
	a.open[f.Path] = d
	a.sendOpen(d, newText)
	if isOverlay && a.Server.Ready == config.ReadyFirstAnswer {
		// Such a server takes an opened text for the one on disk, and keeps what it knew
		// of the file's importers. Only a change makes it check them again.
		a.sendChange(d, sameText)
	}
}

// renew gives an unchanged document a new version, so that no push from before another
// file changed can pass as current.
func (a *documentsActor) renew(d *document) {
	if a.setting.Quirks.Includes != nil {
		a.sendReopen(d, sameText)
	} else {
		a.sendChange(d, sameText)
	}
}

// close forgets a document. last is the event to send if the disk differs from it.
func (a *documentsActor) close(d *document, last lsp.FileEventType) {
	a.root.Send(a.diagnostics, closed{path: d.file.Path})
	a.sendClose(d)
	delete(a.open, d.file.Path)
	if d.needsEvent || d.isOverlay {
		a.sendEvents(lsp.FileEvent{URI: d.uri, Type: last})
	}
}

// revise gives a document its next version. The diagnostics actor learns of it before the
// server does, so that it is ready for the push.
func (a *documentsActor) revise(d *document, text revision, opened bool) {
	a.version++
	d.version = a.version
	d.epoch = a.epoch
	d.isChecked = false
	fenced := a.Server.Reopen == config.ReopenAlways
	a.root.Send(a.diagnostics, revised{path: d.file.Path, version: d.version, text: text, opened: opened, fenced: fenced})
	if fenced {
		a.root.Send(a.server, fenceBefore(d.version))
	}
}

func (a *documentsActor) sendOpen(d *document, text revision) {
	a.revise(d, text, true)
	if !a.setting.TakesTexts() {
		return
	}
	opened := lsp.Document{URI: d.uri, LanguageID: a.Server.Language(d.file.Path), Version: d.version, Text: &d.file.Text}
	a.notify("textDocument/didOpen", lsp.DocumentParams{TextDocument: opened})
}

func (a *documentsActor) sendClose(d *document) {
	if a.setting.TakesTexts() {
		a.notify("textDocument/didClose", lsp.DocumentParams{TextDocument: lsp.Document{URI: d.uri}})
	}
}

func (a *documentsActor) sendReopen(d *document, text revision) {
	if d.isOverlay && a.setting.Quirks.Includes != nil {
		// While it is closed, a document that is being built may include the disk's text.
		a.epoch++
	}
	a.root.Send(a.diagnostics, closed{path: d.file.Path, reopening: true})
	a.sendClose(d)
	a.sendOpen(d, text)
}

// sendChange sends a new version, in the way that the server can take it.
func (a *documentsActor) sendChange(d *document, text revision) {
	if !a.setting.TakesTexts() {
		a.sendEvents(lsp.FileEvent{URI: d.uri, Type: lsp.Changed})
		a.revise(d, text, true)
		return
	}
	if a.setting.Capabilities.Sync.Change == 0 || a.Server.Reopen == config.ReopenAlways {
		a.sendReopen(d, text)
		return
	}
	a.revise(d, text, false)
	params := lsp.DocumentParams{
		TextDocument:   lsp.Document{URI: d.uri, Version: d.version},
		ContentChanges: []lsp.ContentChange{{Text: d.file.Text}},
	}
	if includes := a.setting.Quirks.Includes; includes != nil {
		// It is sent no save, on which it would rebuild every open document.
		a.notify("textDocument/didChange", includes.Change(params))
		return
	}
	a.notify("textDocument/didChange", params)
	a.sendSave(d)
}

// sendSave is for the servers that push, some of which look only at what has been saved.
func (a *documentsActor) sendSave(d *document) {
	save := a.setting.Capabilities.Sync.Save
	if !save.Offered || d.isOverlay || a.setting.Pulls(nil) {
		return
	}
	params := lsp.DocumentParams{TextDocument: lsp.Document{URI: d.uri}}
	if save.IncludeText {
		params.Text = &d.file.Text
	}
	a.notify("textDocument/didSave", params)
}
