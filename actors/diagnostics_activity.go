package actors

import (
	"maps"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file is the diagnostics actor's record of the server as a whole: whether it is at
// work, what it says of its health, and what it has yet to act on.

const (
	// beginGrace is how long a token that was created counts as work before it
	// begins. The server may answer a request between the two.
	beginGrace = time.Second
	// A server's tokens of work are ignored beyond these bounds.
	maxTokens     = 1024
	maxTokenBytes = 1024
)

// An activity keeps the fields of a [check.State] up to date.
type activity struct {
	// followsProgress and followsStatus say which signs of work count.
	followsProgress, followsStatus bool
	// work has the time at which each token lapses, or zero once it has begun.
	work      map[lsp.Scalar]time.Time
	isLoading bool
	busyCount int
	hasWorked bool
	spokeAt   time.Time
	trouble   string
	warning   string
	providers []lsp.Registration
	changed   broadcast

	backlog    map[string]check.Event
	lastSerial int
}

func newActivity(ready string) *activity {
	followsStatus := ready == config.ReadyServerStatus
	return &activity{
		followsProgress: ready == config.ReadyProgress || ready == config.ReadyIndexing,
		followsStatus:   followsStatus,
		isLoading:       followsStatus,
		work:            map[lsp.Scalar]time.Time{},
		backlog:         map[string]check.Event{},
	}
}

func (a *activity) progress(p progressed) {
	_, isKnown := a.work[p.Token]
	fits := len(p.Token) <= maxTokenBytes && (isKnown || len(a.work) < maxTokens)
	if !a.followsProgress || !fits {
		return
	}
	switch {
	case p.Value.Kind == "end":
		delete(a.work, p.Token)
	case p.Value.Kind == "begin":
		a.work[p.Token] = time.Time{}
	case p.created && !isKnown:
		a.work[p.Token] = time.Now().Add(beginGrace)
	default:
		return
	}
	if !isKnown {
		a.busyCount++
	}
	a.hasWorked = true
	a.spokeAt = time.Now()
	a.changed.wake()
}

func (a *activity) setStatus(status lsp.ServerStatus) {
	if !a.followsStatus {
		return
	}
	if !status.Quiescent && !a.isLoading {
		a.busyCount++
	}
	a.isLoading = !status.Quiescent
	a.trouble = ""
	a.warning = ""
	if status.Quiescent && status.Health == "error" {
		a.trouble = "it could not load the project: " + status.Message
	}
	if status.Quiescent && status.Health == "warning" {
		a.warning = job.Quote(status.Message)
	}
	a.changed.wake()
}

// outdateAnswers puts in doubt every answer that is under way.
func (a *activity) outdateAnswers() {
	a.busyCount++
	a.changed.wake()
}

// register heeds only providers of diagnostics, and reports false if there are too many.
// Watchers need no record, since every server hears of every change.
func (a *activity) register(change lsp.Registrations) bool {
	isReplaced := func(provider lsp.Registration) bool {
		same := func(other lsp.Registration) bool { return other.ID == provider.ID && other.Method == provider.Method }
		return slices.ContainsFunc(change.Removed, same) || slices.ContainsFunc(change.Added, same)
	}
	a.providers = slices.DeleteFunc(slices.Clone(a.providers), isReplaced) // calls hold the old list
	for _, added := range change.Added {
		if added.Method != "textDocument/diagnostic" {
			continue
		}
		if len(a.providers) == maxProviders {
			return false
		}
		a.providers = append(a.providers, added)
		a.busyCount++ // a pull that is under way has left this one out
	}
	a.changed.wake()
	return true
}

func (a *activity) addEvent(path string, kind lsp.FileEventType) {
	if earlier, ok := a.backlog[path]; ok && kind == lsp.Changed {
		kind = earlier.Kind
	}
	a.lastSerial++
	a.backlog[path] = check.Event{Path: path, Kind: kind, Serial: a.lastSerial}
}

// removeEvents leaves a file in the backlog if it has changed again.
func (a *activity) removeEvents(events []check.Event) {
	for _, e := range events {
		if a.backlog[e.Path] == e {
			delete(a.backlog, e.Path)
		}
	}
}

// state also forgets the tokens that have lapsed.
func (a *activity) state() check.State {
	state := check.State{
		Busy:      a.isLoading,
		BusyCount: a.busyCount,
		Changed:   a.changed.watch(),
		SpokeAt:   a.spokeAt,
		HasWorked: a.hasWorked,
		Trouble:   a.trouble,
		Warning:   a.warning,
		Providers: a.providers,
		Backlog:   slices.Collect(maps.Values(a.backlog)),
	}
	for token, lapses := range a.work {
		if !lapses.IsZero() && !time.Now().Before(lapses) {
			delete(a.work, token)
			continue
		}
		state.Busy = true
		if lapses.After(state.BusyUntil) {
			state.BusyUntil = lapses
		}
	}
	return state
}
