package actors

import (
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// The messages of the diagnostics actor.
type (
	// revised and closed come from the documents actor, before the server
	// hears of the change.
	revised struct {
		path     string
		version  int32
		sameText bool
		opened   bool
		fenced   bool
	}
	closed struct {
		path string
		// reopening says that a revision follows at once.
		reopening bool
	}
	// heard comes from the reader.
	heard struct {
		signal  signal
		handled actorkit.Reply[struct{}]
	}
	// lookUp asks for the push about a version's text.
	lookUp struct {
		path    string
		version int32
		reply   actorkit.Reply[pushState]
	}
	// askPushed asks for what was last pushed about files, open or not. An entry is
	// nil for an empty list, and the answer is nil if that is not known.
	askPushed struct {
		paths []string
		reply actorkit.Reply[[]*lsp.Published]
	}
	askState struct{ reply actorkit.Reply[serverState] }
	// caughtUp lists the events that the server has acted on.
	caughtUp  []event
	askProven struct {
		proof
		reply actorkit.Reply[bool]
	}
)

// A signal is something that the server has said unasked.
type signal interface{ applyTo(*diagnosticsActor) }

type published struct {
	lsp.Published
	path string
}

// A pushState answers a lookUp.
type pushState struct {
	// overtaken says that the text has changed, or the document has closed.
	overtaken bool
	// push is nil while the server has not reported.
	push *lsp.Published
	// changed is closed when it is worth looking again.
	changed <-chan struct{}
	version int32
	// silentAt, if set, is when silence probably means that the server thinks
	// it has nothing new to say.
	silentAt time.Time
	// lastAt, if set, is when a push that is held back will count as the last.
	lastAt time.Time
}

// tracked is the push state of an open document.
type tracked struct {
	// The versions from first to version have the same text.
	first, version int32
	sent           time.Time
	push           *lsp.Published
	changed        chan struct{}
	// took is how long the last push took, and wasClean what it said.
	took          time.Duration
	wasClean      bool
	maySayNothing bool
	// fence is the version whose fence a push must follow, if any.
	fence int32
	// doubted is the version whose push came while the server was busy, if any.
	doubted int32
	// unanswered counts the versions that a push with no version may still be about.
	// While there is one, the push that came at pushedAt may be about an earlier.
	unanswered int
	pushedAt   time.Time
}

// diagnosticsActor owns what the server has pushed about open documents, and
// whether it is busy. It ends with its server actor.
type diagnosticsActor struct {
	*shared
	activity
	open map[string]*tracked
	// versioned is set once a push has had a version. One without is then
	// about a file as it is on disk, and never about an open document.
	versioned bool
	// closing counts, by path, the empty pushes that closes may still cause.
	closing map[string]int
	// fenced is the latest version whose fence the server has answered.
	fenced int32
	// pushed has the last list of each file that has problems. It is nil unless
	// a strategy needs it, and once there are too many.
	pushed map[string]*lsp.Published
	// proven has the header with which each file was last seen to be checked.
	proven map[string]string
}

func newDiagnosticsActor(l *shared) *diagnosticsActor {
	a := &diagnosticsActor{shared: l, activity: newActivity(l.Server.Ready), open: map[string]*tracked{}, closing: map[string]int{}, proven: map[string]string{}}
	if l.Server.OtherFiles == config.OtherFilesPackage || l.keepsLastWord() {
		a.pushed = map[string]*lsp.Published{}
	}
	return a
}

func (a *diagnosticsActor) Receive(c actor.Context) {
	if !actorkit.Lifecycle(c) {
		actorkit.FaultPoint(actorkit.Diagnostics, a.SessionID)
	}
	switch m := c.Message().(type) {
	case revised:
		a.onRevised(m)
	case closed:
		a.onClosed(m)
	case heard:
		m.signal.applyTo(a)
		m.handled <- struct{}{}
	case lookUp:
		m.reply <- a.onLookUp(m)
	case askPushed:
		m.reply <- a.onAskPushed(m.paths)
	case askState:
		m.reply <- a.serverState()
	case event:
		a.onEvent(m)
	case caughtUp:
		a.onCaughtUp(m)
	case proof:
		a.onProof(m)
	case askProven:
		header, ok := a.proven[m.path]
		m.reply <- ok && header == m.header
	}
}

// maxProven bounds the files that are remembered to be checked.
const maxProven = 4096

func (a *diagnosticsActor) onProof(s proof) {
	if len(a.proven) >= maxProven {
		clear(a.proven)
	}
	a.proven[s.path] = strings.Clone(s.header)
}

func (a *diagnosticsActor) onRevised(m revised) {
	t := a.open[m.path]
	if t == nil {
		t = new(tracked)
		a.open[m.path] = t
	}
	if !m.sameText {
		t.first = m.version
	}
	t.version, t.sent, t.push = m.version, time.Now(), nil
	if t.unanswered++; m.fenced {
		t.fence, t.unanswered = m.version, 1
	}
	t.maySayNothing = !m.opened && (m.sameText || t.wasClean)
	wake(&t.changed)
}

// maxClosing bounds the closes that are remembered of a server which never
// answers one.
const maxClosing = 4096

func (a *diagnosticsActor) onClosed(m closed) {
	if len(a.closing) >= maxClosing {
		clear(a.closing)
	}
	if !a.versioned {
		a.closing[m.path]++
	}
	if t := a.open[m.path]; t != nil && !m.reopening {
		wake(&t.changed)
		delete(a.open, m.path)
	}
}

// maxPushed bounds the files whose pushed problems are kept.
const maxPushed = 32768

func (a *diagnosticsActor) keep(p *published) {
	if delete(a.pushed, p.path); len(a.pushed) == maxPushed {
		a.pushed = nil
	} else if a.pushed != nil && !p.Empty() {
		a.pushed[p.path] = &p.Published
	}
}

func (a *diagnosticsActor) onAskPushed(paths []string) (pushes []*lsp.Published) {
	for i := 0; i < len(paths) && a.pushed != nil; i++ {
		pushes = append(pushes, a.pushed[paths[i]])
	}
	return pushes
}

func (p published) applyTo(a *diagnosticsActor) {
	a.keep(&p)
	a.spoke = time.Now()
	t := a.open[p.path]
	if p.Version != nil && t != nil && *p.Version == t.version {
		a.versioned = true
	} else if p.Version != nil || a.versioned {
		return
	} else if a.closing[p.path] > 0 && p.Empty() {
		// This may answer the close, so it must not pass for "clean".
		if a.closing[p.path]--; a.closing[p.path] == 0 {
			delete(a.closing, p.path)
		}
		return
	} else if t == nil || t.fence > a.fenced {
		return
	} else if t.fence != 0 && t.push == nil && (t.doubted == 0 || t.doubted == t.version) && a.serverState().busy {
		// It may call all files clean while it indexes. Unless it then speaks by itself it
		// is asked again, but only once: some servers report each check as work.
		t.doubted, t.maySayNothing = t.version, true
		wake(&t.changed)
		return
	}
	if t.push == nil {
		t.took = time.Since(t.sent)
	}
	if a.Server.Reopen == config.ReopenIncludes {
		a.root.Send(a.documents, reported{t.version})
	}
	if t.unanswered, t.pushedAt = max(0, t.unanswered-1), time.Now(); p.Version != nil {
		t.unanswered = 0
	}
	t.push, t.wasClean, t.doubted = &p.Published, p.Empty(), 0
	wake(&t.changed)
}

// minSilence is the least that a server is given before it is thought silent.
const minSilence = 250 * time.Millisecond

func (a *diagnosticsActor) onLookUp(m lookUp) pushState {
	t := a.open[m.path]
	if t == nil || m.version < t.first {
		return pushState{overtaken: true}
	}
	state := pushState{push: t.push, version: t.version, changed: watch(&t.changed)}
	if t.push != nil && t.unanswered > 0 {
		// A server may answer each version, or only the last.
		if state.lastAt = t.pushedAt.Add(minSilence); time.Now().Before(state.lastAt) {
			state.push = nil
			return state
		}
		t.unanswered = 0
	}
	if t.maySayNothing {
		state.silentAt = t.sent.Add(max(minSilence, 2*t.took))
	}
	return state
}

// watch returns a channel that the next wake closes. Any number of tasks can
// wait on it, and the actor keeps no list of them.
func watch(ch *chan struct{}) <-chan struct{} {
	if *ch == nil {
		*ch = make(chan struct{})
	}
	return *ch
}

func wake(ch *chan struct{}) {
	if *ch != nil {
		close(*ch)
		*ch = nil
	}
}
