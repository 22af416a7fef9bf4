package actors

import (
	"maps"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// The signals about the server as a whole.
type (
	progressed struct {
		lsp.Progress
		created bool
	}
	statusChanged struct{ lsp.ServerStatus }
	refreshed     struct{}
	registered    struct{ lsp.Registrations }
)

// A serverState is the state of the server as a whole.
type serverState struct {
	busy bool
	// until, if set, is when the server stops counting as busy by itself.
	until time.Time
	// changed is closed when it is worth asking again.
	changed <-chan struct{}
	// busyCount counts the times that it has become busy, or has said that its
	// answers are out of date. An answer is in doubt if this moved meanwhile.
	busyCount int
	// spoke is when it last pushed or reported on its work.
	spoke time.Time
	// worked is set once it has reported any work.
	worked bool
	// trouble is its own account of why it cannot work.
	trouble string
	// warning is its own account of what it could not load.
	warning string
	// providers are those of pulled diagnostics that it has registered.
	providers []lsp.Registration
	// backlog are the changes on disk that it may not have acted on.
	backlog []event
}

// activity is the diagnostics actor's record of the server's state.
type activity struct {
	follows bool // whether progress counts
	// work has the time at which each token lapses, or zero once it has begun.
	work      map[lsp.Scalar]time.Time
	loading   bool
	busyCount int
	worked    bool
	spoke     time.Time
	trouble   string
	warning   string
	providers []lsp.Registration
	changed   chan struct{}
	backlog   map[string]event
	events    int
}

const (
	// beginGrace is how long a token that was created counts as work before it
	// begins. The server may answer a request between the two.
	beginGrace = time.Second
	maxTokens  = 1024
)

func newActivity(ready string) activity {
	return activity{
		follows: ready == config.ReadyProgress || ready == config.ReadyIndexing,
		loading: ready == config.ReadyServerStatus,
		work:    map[lsp.Scalar]time.Time{},
		backlog: map[string]event{},
	}
}

func (p progressed) applyTo(a *diagnosticsActor) {
	_, known := a.work[p.Token]
	switch {
	case !a.follows || len(p.Token) > maxTokens || !known && len(a.work) >= maxTokens:
		return
	case p.Value.Kind == "end":
		delete(a.work, p.Token)
	case p.Value.Kind == "begin":
		a.work[p.Token] = time.Time{}
	case p.created && !known:
		a.work[p.Token] = time.Now().Add(beginGrace)
	default:
		return
	}
	if !known {
		a.busyCount++
	}
	a.worked, a.spoke = true, time.Now()
	wake(&a.changed)
}

func (s *statusChanged) applyTo(a *diagnosticsActor) {
	if a.Server.Ready != config.ReadyServerStatus {
		return
	}
	if !s.Quiescent && !a.loading {
		a.busyCount++
	}
	if a.loading, a.trouble = !s.Quiescent, ""; s.Quiescent && s.Health == "error" {
		a.trouble = "it could not load the project: " + s.Message
	}
	if a.warning = ""; s.Quiescent && s.Health == "warning" {
		a.warning = plain.Line(s.Message, errorChars)
	}
	wake(&a.changed)
}

func (refreshed) applyTo(a *diagnosticsActor) {
	a.busyCount++
	wake(&a.changed)
}

func (a *activity) onEvent(e event) {
	if earlier, ok := a.backlog[e.path]; ok && e.kind == lsp.Changed {
		e.kind = earlier.kind
	}
	a.events++
	e.serial = a.events
	a.backlog[e.path] = e
}

func (a *activity) onCaughtUp(events caughtUp) {
	for _, e := range events {
		if a.backlog[e.path] == e {
			delete(a.backlog, e.path)
		}
	}
}

func (a *activity) serverState() serverState {
	m := serverState{busy: a.loading, busyCount: a.busyCount, spoke: a.spoke, worked: a.worked, trouble: a.trouble, warning: a.warning, providers: a.providers, changed: watch(&a.changed)}
	m.backlog = slices.Collect(maps.Values(a.backlog))
	for token, lapses := range a.work {
		if !lapses.IsZero() && !time.Now().Before(lapses) {
			delete(a.work, token)
			continue
		}
		if m.busy = true; lapses.After(m.until) {
			m.until = lapses
		}
	}
	return m
}
