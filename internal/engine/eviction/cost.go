package eviction

import (
	"slices"
	"time"
)

// This file estimates what an eviction costs: the time that the server's next start will take.

// A start is unusual if it takes so many times longer, or shorter, than the usual one.
const unusual = 2

// starts are the times of the latest starts of one kind of server.
type starts struct {
	latest [9]time.Duration
	count  int
	// usual is their median.
	usual time.Duration
}

// Started notes how long a session's server took to start and answer its first call.
func (m *Model) Started(h *History, took time.Duration) {
	h.tookBefore = h.took
	h.took = took
	s := &m.starts
	s.latest[s.count%len(s.latest)] = took
	s.count++
	known := s.latest[:min(s.count, len(s.latest))]
	sorted := slices.Sorted(slices.Values(known))
	s.usual = sorted[(len(sorted)-1)/2]
}

// cost is what a session's next start is expected to take: the usual time, unless
// its last two were both unusual in the same way. One start proves little, since a
// first one fills caches and any can meet a busy machine. And a server that was kept
// for it would never be timed again.
func (m *Model) cost(h *History) time.Duration {
	shorter := min(h.took, h.tookBefore)
	longer := max(h.took, h.tookBefore)
	usual := m.starts.usual
	switch {
	case shorter > usual*unusual:
		return shorter
	case shorter > 0 && longer < usual/unusual:
		return longer
	}
	return usual
}
