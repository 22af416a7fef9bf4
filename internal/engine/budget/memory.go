package budget

import (
	"cmp"
	"slices"

	"github.com/lspfleet/lspfleet/messages"
)

// This file budgets memory. A server is small when it starts and grows as it loads
// its project, so until its first turn is over, as much is set aside for it as it
// is expected to reach. For a checker that holds until it ends.

// firstEstimate is expected of a program that was never measured.
const firstEstimate = 512 << 20

// One part in growthShare of the budget is given to nobody. Processes grow into it between two
// measurements, and while others are being ended to make room.
const growthShare = 10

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
// its session, or else the largest of its program of late. A checker's size goes by what its
// cache lacks, so a small run says little of the next.
func (t *Ticket) expected(earlier int64) int64 {
	if t.IsChecker {
		earlier = max(earlier, t.history.model.sizes.largest())
	}
	return min(cmp.Or(earlier, t.history.model.sizes.largest()), int64(t.MemoryLimitMB)<<20)
}

// measured takes a size. One from the middle of a piece of work can only raise what is expected:
// else a process that has just begun would let in all that wait.
func (b *Budget) measured(t *Ticket, memory int64, isWorkDone bool) {
	t.size.last = memory
	t.size.peak = max(t.size.peak, memory)
	t.size.isGrown = !t.turnEnds.IsZero() && b.now.After(t.turnEnds)
	if isWorkDone || t.size.peak > t.expected(t.size.earlier) {
		b.learnSize(t)
	}
	b.reserve(t)
}

func (b *Budget) learnSize(t *Ticket) {
	t.history.peak = t.size.peak
	if !t.size.isGrown {
		// A server that is evicted young has not shown how large it gets.
		t.history.peak = max(t.size.peak, t.size.earlier)
	}
	sizes := &t.history.model.sizes
	before := sizes.largest()
	sizes.note(&t.size)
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
	return processes <= 1 || total <= b.memoryForPrograms()
}

// SetOwnMemory takes the size of the engine's own process, which leaves less for the programs.
func (b *Budget) SetOwnMemory(bytes int64) { b.own = bytes }

func (b *Budget) memoryForPrograms() int64 {
	limit := int64(b.limits.MaxMemoryMB) << 20
	return limit - limit/growthShare - b.own
}

// recallOvergrown is the last resort, for programs that have outgrown the budget with none idle. The checker
// that began last has the least to lose. Its session asks again, and it then waits for as much as it needs.
func (b *Budget) recallOvergrown() {
	if b.live.Len() <= 1 || b.idle.Len() > 0 || b.reserved <= b.memoryForPrograms() {
		return
	}
	var staying int64
	var newest *Ticket
	count := 0
	for _, t := range tickets(&b.live) {
		isGoing := t.isEnding || t.isRecalled && !t.idleSince.IsZero()
		if isGoing {
			continue
		}
		count++
		staying += t.size.last
		if t.IsChecker {
			newest = t
		}
	}
	if newest != nil && count > 1 && staying > b.memoryForPrograms() {
		newest.isEnding = true
		b.recall(newest, messages.CauseBudget)
	}
}
