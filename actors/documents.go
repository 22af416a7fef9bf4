package actors

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the documents actor, which knows what texts a server has been sent.
//
// It never reads the disk. A call takes its turn, reads the open files, and has the actor
// apply what it has read. Turns keep a text that was read earlier from being sent after
// one that was read later.

// The messages of the documents actor.
type (
	// announce has changes on disk, which the server hears of with the next turn.
	announce struct{ changes []job.Change }
	// takeTurn asks for the right to sync, and for the open files.
	takeTurn struct {
		call  *call
		reply actorkit.Reply[[]*workspace.File]
	}
	// apply brings the server up to date, and ends the turn unless there are overlays.
	apply struct {
		call *call
		// changed are the open files that may have changed.
		changed []check.Reading
		// wanted, overlays, renew and together are as in [check.Sync].
		wanted   []check.Reading
		overlays []*workspace.File
		renew    bool
		together bool
		reply    actorkit.Reply[applied]
	}
	// leave ends a call's turn and its hold on documents.
	leave struct{ call *call }
	// reopen closes and opens a document, if it is still at a version.
	reopen struct {
		path    string
		version int32
	}
	// touch gives an open document a new version, and answers with that, or 0.
	touch struct {
		path  string
		reply actorkit.Reply[int32]
	}
	// checked says that the server has checked a version.
	checked         struct{ version int32 }
	askOverlayCount struct{ reply actorkit.Reply[int] }
)

// applied answers an apply.
type applied struct {
	view check.View
	// drifted are the open files that changed without this session saying so.
	drifted []string
}

// A document is a file that is open in the server.
type document struct {
	file    *workspace.File
	uri     string
	version int32
	// epoch is the last change to any file that this version came after.
	epoch     int
	lastUse   int
	isOverlay bool
	// isChecked is set once the server has checked this version. It is kept up only
	// for the strategies that need it.
	isChecked bool
	// needsEvent is set if the file has changed on disk with no event sent. The server
	// needs one when it goes back to reading the disk.
	needsEvent bool
}

// documentsActor owns the open texts, their versions, and the changes that the
// server has yet to hear of. It ends with its server actor.
type documentsActor struct {
	*shared
	open map[string]*document
	// version is shared by all documents, so that none is ever used twice.
	version int32
	// epoch counts the changes to any file, and uses the times that a document was wanted.
	epoch, uses  int
	overlayCount int

	// taken are the changes that came before the current turn began, and queued those since.
	taken, queued map[string]job.Change
	// holder is the call whose turn it is, or nil.
	holder  *call
	waiting []takeTurn
	// held are the documents that each running call needs to stay open.
	held map[*call][]*workspace.File
}

func newDocumentsActor(s *shared) *documentsActor {
	return &documentsActor{shared: s, open: map[string]*document{}, held: map[*call][]*workspace.File{}}
}

func (a *documentsActor) Receive(c actor.Context) {
	if !actorkit.Lifecycle(c) {
		actorkit.FaultPoint(actorkit.Documents, a.SessionID)
	}
	switch m := c.Message().(type) {
	case announce:
		a.onAnnounce(m.changes)
	case takeTurn:
		a.onTakeTurn(m)
	case apply:
		a.onApply(m)
	case leave:
		a.onLeave(m.call)
	case reopen:
		a.onReopen(m)
	case touch:
		m.reply <- a.onTouch(m.path)
	case checked:
		a.onChecked(m.version)
	case askOverlayCount:
		m.reply <- a.overlayCount
	}
}

// maxQueuedChanges is where starting afresh becomes cheaper than catching up.
const maxQueuedChanges = 4096

func (a *documentsActor) onAnnounce(changes []job.Change) {
	if a.queued == nil {
		a.queued = map[string]job.Change{}
	}
	for _, change := range changes {
		earlier, isQueued := a.queued[change.Path]
		if isQueued && earlier.Type != lsp.Changed && change.Type == lsp.Changed {
			change.Type = lsp.Created
		}
		a.queued[change.Path] = change
	}
	if len(a.queued) > maxQueuedChanges {
		const format = "was discarded because more than %d files changed"
		a.Notify(job.Fail(a.Server.Name, messages.CauseInvalidated, messages.CodeDiscarded, format, maxQueuedChanges))
	}
}

func (a *documentsActor) onTakeTurn(m takeTurn) {
	if a.holder != nil && a.holder != m.call {
		a.waiting = append(a.waiting, m)
		return
	}
	a.holder = m.call
	a.taken = a.queued
	a.queued = nil
	m.reply <- a.openFiles()
}

func (a *documentsActor) endTurn() {
	a.holder = nil
	if len(a.waiting) == 0 {
		return
	}
	next := a.waiting[0]
	a.waiting = slices.Delete(a.waiting, 0, 1)
	a.onTakeTurn(next)
}

func (a *documentsActor) onApply(m apply) {
	readable := filesOf(m.wanted)
	a.held[m.call] = slices.Concat(readable, m.overlays)
	a.sendTakenEvents()
	drifted := a.sendChangedTexts(m.changed)
	a.taken = nil
	a.makeRoom()
	for _, f := range m.overlays {
		a.show(f, true)
		a.overlayCount++
	}
	for _, f := range readable {
		if a.open[f.Path] == nil {
			a.show(f, false)
		}
	}
	if m.together {
		a.sendTogether(readable)
	}
	// Only now is the epoch final, which renewed versions must come after.
	var wanted []check.Document
	for _, reading := range m.wanted {
		wanted = append(wanted, a.use(reading, m.renew))
	}

	view := check.View{Wanted: wanted, Unchecked: a.unchecked(), Open: a.openFiles(), OverlayCount: a.overlayCount}
	m.reply <- applied{view: view, drifted: drifted}
	if m.overlays == nil {
		a.endTurn()
	}
}

func filesOf(readings []check.Reading) []*workspace.File {
	var files []*workspace.File
	for _, reading := range readings {
		if reading.File != nil {
			files = append(files, reading.File)
		}
	}
	return files
}

// use returns the version of a wanted file, which is open unless it could not be read.
func (a *documentsActor) use(reading check.Reading, renew bool) check.Document {
	if reading.File == nil {
		return check.Document{Reading: reading}
	}
	d := a.open[reading.File.Path]
	if renew && d.epoch < a.epoch {
		a.renew(d)
	}
	a.uses++
	d.lastUse = a.uses
	return check.Document{Reading: reading, Version: d.version}
}

// unchecked lists the documents that the server has yet to check, if it needs to be made to.
func (a *documentsActor) unchecked() []check.Document {
	if a.Server.Diagnostics != config.DiagnosticsBarrier && a.Server.Diagnostics != config.DiagnosticsPullChanged {
		return nil
	}
	var list []check.Document
	for path, d := range a.open {
		if !d.isChecked {
			list = append(list, check.Document{Reading: check.Reading{Path: path, File: d.file}, Version: d.version})
		}
	}
	return list
}

func (a *documentsActor) onLeave(leaving *call) {
	delete(a.held, leaving)
	if a.holder == leaving {
		a.endTurn()
	}
}

func (a *documentsActor) onReopen(m reopen) {
	if d := a.open[m.path]; d != nil && d.version == m.version {
		a.sendReopen(d, sameText)
	}
}

func (a *documentsActor) onTouch(path string) int32 {
	d := a.open[path]
	if d == nil {
		return 0
	}
	a.sendChange(d, sameText)
	return d.version
}

func (a *documentsActor) onChecked(version int32) {
	for _, d := range a.open {
		if d.version == version {
			d.isChecked = true
		}
	}
}

func (a *documentsActor) openFiles() []*workspace.File {
	files := make([]*workspace.File, 0, len(a.open))
	for _, d := range a.open {
		files = append(files, d.file)
	}
	return files
}

// makeRoom closes the least recently used documents, until all that the running calls hold
// will fit. Those stay: a pull on a closed one can be falsely empty.
func (a *documentsActor) makeRoom() {
	most := len(a.open)
	for _, files := range a.held {
		for _, f := range files {
			if a.open[f.Path] == nil {
				most++
			}
		}
	}
	if most <= a.Server.Limits.MaxOpenDocuments {
		return
	}

	held := map[string]bool{}
	for _, files := range a.held {
		for _, f := range files {
			held[f.Path] = true
		}
	}
	var others []*document
	for path, d := range a.open {
		if !held[path] {
			others = append(others, d)
		}
	}
	excess := min(len(others), len(held)+len(others)-a.Server.Limits.MaxOpenDocuments)
	if excess <= 0 {
		return
	}
	slices.SortFunc(others, func(x, y *document) int { return x.lastUse - y.lastUse })
	for _, d := range others[:excess] {
		a.close(d, lsp.Changed)
	}
}
