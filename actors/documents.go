package actors

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// The messages of the documents actor.
type (
	announce struct{ changes []job.Change }
	// takeTurn asks for the right to sync, and for the open files. Turns keep
	// a text that was read earlier from being sent after one read later.
	takeTurn struct {
		task  *task
		reply actorkit.Reply[[]*workspace.File]
	}
	// apply brings the server up to date, and ends the turn unless there are
	// overlays.
	apply struct {
		task *task
		// reread are the open files that may have changed.
		reread []reading
		// overlays are texts to show the server in place of those on disk.
		overlays []*workspace.File
		wanted   []*workspace.File
		// renew asks for versions that are newer than any change to any file.
		renew bool
		reply actorkit.Reply[applied]
	}
	// nudge reopens a document, if it is still at a version.
	nudge struct {
		path    string
		version int32
	}
	// touch gives an open document a new version, and answers with that, or 0.
	touch struct {
		path  string
		reply actorkit.Reply[int32]
	}
	// reported says that the server has checked a version.
	reported   struct{ version int32 }
	askRewinds struct{ reply actorkit.Reply[int] }
	// leave ends a task's turn and its hold on documents.
	leave struct{ task *task }
)

// A reading is the outcome of reading a path. It has a file or an error.
type reading struct {
	path string
	file *workspace.File
	err  error
}

type applied struct {
	// versions are those of the wanted files, in order.
	versions []int32
	open     []*workspace.File
	// unreported are the open documents whose versions the server has yet to check.
	unreported []synced
	drifted    []string
	rewinds    int
}

type document struct {
	file    *workspace.File
	uri     string
	version int32
	// epoch is the last change to any file that this version came after.
	epoch   int
	lastUse int
	overlay bool
	// reported is set once the server has checked this version. It is kept up only
	// for the strategies that need it.
	reported bool
	// untold is set if the file has changed on disk with no event sent. The
	// server needs one when it goes back to reading the disk.
	untold bool
}

// documentsActor owns the open texts, their versions, and the changes that the
// server has yet to hear of. It ends with its server actor.
type documentsActor struct {
	*shared
	open map[string]*document
	// version is shared by all documents, so that none is ever used twice.
	version      int32
	epoch, clock int
	// rewinds counts the times that the server was shown earlier texts.
	rewinds int

	// queued came after the current turn began, and taken before.
	queued, taken map[string]job.Change
	holder        *task
	waiting       []takeTurn
	// held are the documents that each running task needs to stay open.
	held map[*task][]*workspace.File
}

func newDocumentsActor(l *shared) *documentsActor {
	return &documentsActor{shared: l, open: map[string]*document{}, held: map[*task][]*workspace.File{}}
}

func (a *documentsActor) Receive(c actor.Context) {
	if !actorkit.Lifecycle(c) {
		actorkit.FaultPoint(actorkit.Documents, a.SessionID)
	}
	switch m := c.Message().(type) {
	case announce:
		a.onAnnounce(m)
	case takeTurn:
		a.onTakeTurn(m)
	case apply:
		a.onApply(m)
	case nudge:
		a.onNudge(m)
	case touch:
		m.reply <- a.onTouch(m.path)
	case reported:
		a.onReported(m.version)
	case askRewinds:
		m.reply <- a.rewinds
	case leave:
		a.onLeave(m)
	}
}

// maxQueuedChanges is where starting afresh becomes cheaper than catching up.
const maxQueuedChanges = 4096

func (a *documentsActor) onAnnounce(m announce) {
	if a.queued == nil {
		a.queued = map[string]job.Change{}
	}
	for _, change := range m.changes {
		if earlier, ok := a.queued[change.Path]; ok && earlier.Type != lsp.Changed && change.Type == lsp.Changed {
			change.Type = lsp.Created
		}
		a.queued[change.Path] = change
	}
	if len(a.queued) > maxQueuedChanges {
		a.fail(messages.CauseInvalidated, messages.CodeDiscarded, "was discarded because more than %d files changed", maxQueuedChanges)
	}
}

func (a *documentsActor) onTakeTurn(m takeTurn) {
	if a.holder != nil && a.holder != m.task {
		a.waiting = append(a.waiting, m)
		return
	}
	a.holder, a.taken, a.queued = m.task, a.queued, nil
	m.reply <- a.files()
}

func (a *documentsActor) endTurn() {
	if a.holder = nil; len(a.waiting) > 0 {
		next := a.waiting[0]
		a.waiting = slices.Delete(a.waiting, 0, 1)
		a.onTakeTurn(next)
	}
}

func (a *documentsActor) onApply(m apply) {
	var result applied
	a.held[m.task] = slices.Concat(m.wanted, m.overlays)
	result.drifted = a.catchUp(m.reread)
	for _, f := range m.overlays {
		a.show(f, true)
		a.rewinds++
	}
	for _, f := range m.wanted {
		if a.open[f.Path] == nil {
			a.show(f, false)
		}
	}
	for _, f := range m.wanted {
		d := a.open[f.Path]
		if m.renew && d.epoch < a.epoch {
			a.renew(d)
		}
		a.clock++
		d.lastUse = a.clock
		result.versions = append(result.versions, d.version)
	}
	a.makeRoom(0)
	for path, d := range a.open {
		if !d.reported && (a.Server.Diagnostics == config.DiagnosticsBarrier || a.Server.Diagnostics == config.DiagnosticsPullChanged) {
			result.unreported = append(result.unreported, synced{reading{path: path, file: d.file}, d.version})
		}
	}
	result.open, result.rewinds = a.files(), a.rewinds
	m.reply <- result
	if m.overlays == nil {
		a.endTurn()
	}
}

func (a *documentsActor) onNudge(m nudge) {
	if d := a.open[m.path]; d != nil && d.version == m.version {
		a.reopen(d, true)
	}
}

func (a *documentsActor) onTouch(path string) int32 {
	d := a.open[path]
	if d == nil {
		return 0
	}
	a.sendChange(d, true)
	return d.version
}

func (a *documentsActor) onReported(version int32) {
	for _, d := range a.open {
		d.reported = d.reported || d.version == version
	}
}

func (a *documentsActor) onLeave(m leave) {
	delete(a.held, m.task)
	if a.holder == m.task {
		a.endTurn()
	}
}

func (a *documentsActor) files() []*workspace.File {
	files := make([]*workspace.File, 0, len(a.open))
	for _, d := range a.open {
		files = append(files, d.file)
	}
	return files
}

// makeRoom closes the least recently used documents until more will fit. Those
// that a running task holds stay: a pull on a closed one can be falsely empty.
func (a *documentsActor) makeRoom(more int) {
	if len(a.open)+more <= a.Server.Limits.MaxOpenDocuments {
		return
	}
	held := map[string]bool{}
	for _, files := range a.held {
		for _, f := range files {
			held[f.Path] = true
		}
	}
	for len(a.open)+more > a.Server.Limits.MaxOpenDocuments {
		var oldest *document
		for path, d := range a.open {
			if !held[path] && (oldest == nil || d.lastUse < oldest.lastUse) {
				oldest = d
			}
		}
		if oldest == nil {
			return
		}
		a.close(oldest, lsp.Changed)
	}
}
