package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file is the diagnostics actor, which knows what a server has pushed, and which
// text each push is about. That is easy if a push names a version. If it does not, the
// actor must rule out each older text that it could be about.

// The messages of the diagnostics actor, beside each [signal].
type (
	// revised says that a document has a new version.
	revised struct {
		path    string
		version int32
		text    revision
		opened  bool
		// fenced says that a fence goes before it.
		fenced bool
	}
	closed struct {
		path string
		// reopening says that a revision follows at once.
		reopening bool
	}
	// eventSent adds to the backlog, and caughtUp takes from it.
	eventSent struct {
		path string
		kind lsp.FileEventType
	}
	caughtUp struct{ events []check.Event }

	// askHandled is answered once all that was sent before it has been handled.
	askHandled struct{ reply actorkit.Reply[struct{}] }
	// askState, askPush and askLastPushes are as in [check.Server].
	askState struct{ reply actorkit.Reply[check.State] }
	askPush  struct {
		path    string
		version int32
		reply   actorkit.Reply[check.Push]
	}
	askLastPushes struct {
		paths []string
		reply actorkit.Reply[[]*lsp.Published]
	}
)

// tracked is what is known of the pushes about one open document.
type tracked struct {
	// The versions from first to version have the same text.
	first, version int32
	sentAt         time.Time
	// push is nil until the server has reported on this version.
	push     *lsp.Published
	pushedAt time.Time
	changed  broadcast
	// took is how long the last push took, and wasClean what it said.
	took     time.Duration
	wasClean bool
	// maySayNothing is set if the server may think that it has nothing new to say.
	maySayNothing bool
	// fence is the version whose fence a push must follow, if any.
	fence int32
	// doubted is the version whose push came while the server was busy, if any.
	doubted int32
	// unanswered counts the versions that a push with no version may still be about.
	// While there is one, the latest push may be about an earlier text.
	unanswered int
}

// diagnosticsActor owns what the server has pushed, and whether it is busy. It ends with
// its server actor.
type diagnosticsActor struct {
	*shared
	activity *activity
	open     map[string]*tracked
	// namesVersions is set once a push has had a version. One without is then about a
	// file as it is on disk, and never about an open document.
	namesVersions bool
	// closing counts, by path, the empty pushes that closes may still cause.
	closing map[string]int
	// fenced is the latest version whose fence the server has answered.
	fenced int32
	// lastPushes has the last list of each file that has problems. It is nil unless a
	// strategy needs it, and once there are too many.
	lastPushes map[string]*lsp.Published
}

func newDiagnosticsActor(s *shared) *diagnosticsActor {
	a := &diagnosticsActor{
		shared:   s,
		activity: newActivity(s.Server.Ready),
		open:     map[string]*tracked{},
		closing:  map[string]int{},
	}
	if s.setting.Quirks.Packages != nil || s.setting.LastPushStands() {
		a.lastPushes = map[string]*lsp.Published{}
	}
	return a
}

func (a *diagnosticsActor) Receive(c actor.Context) {
	if !actorkit.Lifecycle(c) {
		actorkit.FaultPoint(actorkit.Diagnostics, a.SessionID)
	}
	switch m := c.Message().(type) {
	// From the documents actor, before the server hears of the change.
	case revised:
		a.onRevised(m)
	case closed:
		a.onClosed(m)
	case eventSent:
		a.activity.addEvent(m.path, m.kind)

	// From the reader, in the order in which the server has spoken.
	case published:
		a.onPublished(&m)
	case fenceAnswered:
		a.fenced = max(a.fenced, m.version)
	case progressed:
		a.activity.progress(m)
	case statusChanged:
		a.activity.setStatus(m.ServerStatus)
	case refreshed:
		a.activity.outdateAnswers()
	case registered:
		a.onRegistered(m.Registrations)
	case askHandled:
		m.reply <- struct{}{}

	// From calls.
	case askState:
		m.reply <- a.activity.state()
	case askPush:
		m.reply <- a.pushFor(m.path, m.version)
	case askLastPushes:
		m.reply <- a.lastPushesOf(m.paths)
	case caughtUp:
		a.activity.removeEvents(m.events)
	}
}

func (a *diagnosticsActor) onRevised(m revised) {
	t := a.open[m.path]
	if t == nil {
		t = new(tracked)
		a.open[m.path] = t
	}
	if m.text == newText {
		t.first = m.version
	}
	t.version = m.version
	t.sentAt = time.Now()
	t.push = nil
	t.unanswered++
	if m.fenced {
		// The fence rules out every earlier version.
		t.fence = m.version
		t.unanswered = 1
	}
	t.maySayNothing = !m.opened && (m.text == sameText || t.wasClean)
	t.changed.wake()
}

// maxClosing bounds the closes that are remembered of a server which never answers one.
const maxClosing = 4096

func (a *diagnosticsActor) onClosed(m closed) {
	if len(a.closing) >= maxClosing {
		clear(a.closing)
	}
	if !a.namesVersions {
		a.closing[m.path]++
	}
	if t := a.open[m.path]; t != nil && !m.reopening {
		t.changed.wake()
		delete(a.open, m.path)
	}
}

func (a *diagnosticsActor) onPublished(p *published) {
	a.keepAsLast(p)
	a.activity.spokeAt = time.Now()
	if p.Version == nil {
		a.onUnversioned(p)
		return
	}
	if t := a.open[p.path]; t != nil && *p.Version == t.version {
		a.namesVersions = true
		a.accept(t, p)
	}
}

// onUnversioned accepts a push, unless there is a reason to think it is not about the
// document's present text.
func (a *diagnosticsActor) onUnversioned(p *published) {
	if a.namesVersions {
		return
	}
	if a.closing[p.path] > 0 && p.Empty() {
		// This may answer the close, so it must not pass for "clean".
		a.closing[p.path]--
		if a.closing[p.path] == 0 {
			delete(a.closing, p.path)
		}
		return
	}
	t := a.open[p.path]
	if t == nil || t.fence > a.fenced {
		return
	}
	isFirstAfterFence := t.fence != 0 && t.push == nil
	wasAskedAgain := t.doubted != 0 && t.doubted != t.version
	if isFirstAfterFence && !wasAskedAgain && a.activity.state().Busy {
		// It may call all files clean while it indexes. Unless it then speaks by itself it
		// is asked again, but only once: some servers report each check as work.
		t.doubted = t.version
		t.maySayNothing = true
		t.changed.wake()
		return
	}
	a.accept(t, p)
}

// accept takes a push as the answer to a document's present version.
func (a *diagnosticsActor) accept(t *tracked, p *published) {
	if t.push == nil {
		t.took = time.Since(t.sentAt)
	}
	if a.setting.Quirks.Includes != nil {
		a.root.Send(a.documents, checked{t.version})
	}
	t.unanswered = max(0, t.unanswered-1)
	if p.Version != nil {
		t.unanswered = 0
	}
	t.push = &p.Published
	t.pushedAt = time.Now()
	t.wasClean = p.Empty()
	t.doubted = 0
	t.changed.wake()
}

func (a *diagnosticsActor) pushFor(path string, version int32) check.Push {
	t := a.open[path]
	if t == nil || version < t.first {
		return check.Push{Overtaken: true}
	}
	answer := check.Push{Version: t.version, Changed: t.changed.watch()}
	if t.push != nil && t.unanswered > 0 {
		// A server may answer each version, or only the last. So another push may follow.
		answer.HeldUntil = t.pushedAt.Add(check.MinSilence)
		if time.Now().Before(answer.HeldUntil) {
			return answer
		}
		t.unanswered = 0
	}
	answer.Published = t.push
	if t.maySayNothing {
		answer.SilentAt = t.sentAt.Add(max(check.MinSilence, 2*t.took))
	}
	return answer
}

func (a *diagnosticsActor) keepAsLast(p *published) {
	if a.lastPushes == nil {
		return
	}
	delete(a.lastPushes, p.path)
	if len(a.lastPushes) == check.MaxLastPushes {
		a.lastPushes = nil
	} else if !p.Empty() {
		a.lastPushes[p.path] = &p.Published
	}
}

func (a *diagnosticsActor) lastPushesOf(paths []string) []*lsp.Published {
	if a.lastPushes == nil {
		return nil
	}
	pushes := make([]*lsp.Published, len(paths))
	for i, path := range paths {
		pushes[i] = a.lastPushes[path]
	}
	return pushes
}

// maxProviders bounds the requests that one file costs.
const maxProviders = 32

func (a *diagnosticsActor) onRegistered(change lsp.Registrations) {
	if fits := a.activity.register(change); !fits {
		a.failOverLimit("registered more than %d providers of diagnostics", maxProviders)
	}
}

// A broadcast wakes any number of waiting calls, and the actor keeps no list of them.
// The zero value is ready.
type broadcast struct{ next chan struct{} }

// watch returns a channel that the next wake closes.
func (b *broadcast) watch() <-chan struct{} {
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) wake() {
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}
