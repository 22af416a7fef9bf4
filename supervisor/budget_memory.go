package supervisor

import (
	"cmp"
	"slices"
)

// This file is the budget's account of memory. A server is small when it starts
// and grows as it loads its project, so until its first turn is over, as much is
// set aside for it as it is expected to reach.

// firstEstimate is expected of a kind of server that was never measured.
const firstEstimate = 512 << 20

// A size is what is known of one server's memory, in bytes.
type size struct {
	// memory is the last measurement, and peak the largest.
	memory, peak int64
	// earlier is the peak of the session's last such server, if it had one.
	earlier int64
	// grown is set once it has been measured after its first turn.
	grown    bool
	reserved int64
	// serial numbers it among the measured servers of its kind, from 1.
	serial int
}

// recentSizes has the peaks of the latest servers of one kind.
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

// expected is the size that a server is likely to reach: that of the last one in
// its session, or else the largest of its kind of late.
func (t *ticket) expected(earlier int64) int64 {
	return min(cmp.Or(earlier, t.past.kind.sizes.largest()), int64(t.memoryLimitMB)<<20)
}

func (b *budget) measured(t *ticket, memory int64) {
	t.memory, t.peak = memory, max(t.peak, memory)
	t.grown = !t.turnEnds.IsZero() && b.now.After(t.turnEnds)
	// A server that is evicted young has not shown how large it gets.
	if t.past.peak = t.peak; !t.grown {
		t.past.peak = max(t.peak, t.earlier)
	}
	sizes := &t.past.kind.sizes
	before := sizes.largest()
	sizes.note(&t.size)
	b.reserve(t)
	for e := b.live.Front(); e != nil && sizes.largest() != before; e = e.Next() {
		b.reserve(e.Value.(*ticket))
	}
}

// reserve brings what is set aside for a live server up to date.
func (b *budget) reserve(t *ticket) {
	b.reserved -= t.reserved
	if t.reserved = t.memory; !t.grown {
		t.reserved = max(t.memory, t.expected(t.earlier))
	}
	b.reserved += t.reserved
}

// memoryFits reports whether there is memory for the next server in the queue,
// if any. One server may always run.
func (b *budget) memoryFits() bool {
	total, servers := b.reserved, b.live.Len()
	if next := b.queue.peek(); next != nil {
		total, servers = total+next.expected(next.past.peak), servers+1
	}
	return servers <= 1 || total <= int64(b.limits.MaxMemoryMB)<<20
}
