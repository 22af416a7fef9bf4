package budget

import (
	"cmp"
	"slices"
)

// This file budgets memory. A server is small when it starts and grows as it loads
// its project, so until its first turn is over, as much is set aside for it as it
// is expected to reach.

// firstEstimate is expected of a program that was never measured.
const firstEstimate = 512 << 20

// A size is what is known of one process tree's memory, in bytes.
type size struct {
	// last is the last measurement, and peak the largest.
	last, peak int64
	// earlier is the peak of the session's last such process, if it had one.
	earlier int64
	// isGrown is set once it has been measured after its first turn.
	isGrown  bool
	reserved int64
	// serial numbers it among the measured processes of its program, from 1.
	serial int
}

// recentSizes has the peaks of the latest processes of one program.
type recentSizes struct {
	peaks [8]int64
	count int
}

func (r *recentSizes) note(s *size) {
	if s.serial == 0 {
		r.count++
		s.serial = r.count
	}
	if r.count-s.serial < len(r.peaks) {
		r.peaks[s.serial%len(r.peaks)] = s.peak
	}
}

func (r *recentSizes) largest() int64 { return cmp.Or(slices.Max(r.peaks[:]), firstEstimate) }

// expected is the size that a process is likely to reach: that of the last one in
// its session, or else the largest of its program of late.
func (t *Ticket) expected(earlier int64) int64 {
	return min(cmp.Or(earlier, t.history.model.sizes.largest()), int64(t.MemoryLimitMB)<<20)
}

func (b *Budget) measured(t *Ticket, memory int64) {
	t.size.last = memory
	t.size.peak = max(t.size.peak, memory)
	t.size.isGrown = !t.turnEnds.IsZero() && b.now.After(t.turnEnds)
	t.history.peak = t.size.peak
	if !t.size.isGrown {
		// A server that is evicted young has not shown how large it gets.
		t.history.peak = max(t.size.peak, t.size.earlier)
	}
	sizes := &t.history.model.sizes
	before := sizes.largest()
	sizes.note(&t.size)
	b.reserve(t)
	if sizes.largest() != before {
		for _, other := range tickets(&b.live) {
			b.reserve(other)
		}
	}
}

// reserve brings what is set aside for a live ticket up to date.
func (b *Budget) reserve(t *Ticket) {
	needed := t.size.last
	if !t.size.isGrown {
		needed = max(needed, t.expected(t.size.earlier))
	}
	b.reserved += needed - t.size.reserved
	t.size.reserved = needed
}

// memoryFits reports whether there is memory for the live tickets, and the next in the queue.
func (b *Budget) memoryFits() bool { return b.memoryFitsWith(b.queue.peek()) }

// memoryFitsWith takes the next ticket, which may be nil. One process may always run.
func (b *Budget) memoryFitsWith(next *Ticket) bool {
	total, processes := b.reserved, b.live.Len()
	if next != nil {
		total += next.expected(next.history.peak)
		processes++
	}
	return processes <= 1 || total <= int64(b.limits.MaxMemoryMB)<<20
}
