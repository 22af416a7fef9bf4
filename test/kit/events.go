package kit

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

// This file has the ways in which a test waits.

// Patience is how long a test waits for a condition before it gives up.
const Patience = 90 * time.Second

// Events records an engine's events. Pass its Observe to WithObserver.
type Events struct {
	mu      sync.Mutex
	all     []messages.Event
	arrived chan struct{}
}

// Observe records one event.
func (e *Events) Observe(event messages.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.all = append(e.all, event)
	if e.arrived != nil {
		close(e.arrived)
		e.arrived = nil
	}
}

// Of lists the events of a kind that have come so far.
func (e *Events) Of(kind messages.EventKind) []messages.Event {
	list, _ := e.snapshot(kind)
	return list
}

// Nth waits for the nth event of a kind, counted from 1.
func (e *Events) Nth(t testing.TB, n int, kind messages.EventKind) messages.Event {
	t.Helper()
	giveUp := time.After(Patience)
	for {
		list, arrived := e.snapshot(kind)
		if len(list) >= n {
			return list[n-1]
		}
		select {
		case <-arrived:
		case <-giveUp:
			t.Fatalf("only %d of %d %s events came", len(list), n, kind)
		}
	}
}

func (e *Events) snapshot(kind messages.EventKind) ([]messages.Event, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.arrived == nil {
		e.arrived = make(chan struct{})
	}
	return slices.DeleteFunc(slices.Clone(e.all), func(event messages.Event) bool { return event.Kind != kind }), e.arrived
}

// Eventually waits for a condition that no event announces, such as the state of
// another process.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	giveUp, again := time.After(Patience), time.NewTicker(2*time.Millisecond)
	defer again.Stop()
	for !holds() {
		select {
		case <-again.C:
		case <-giveUp:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
