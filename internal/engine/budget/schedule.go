package budget

import (
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/eviction"
	"github.com/lspfleet/lspfleet/messages"
)

// This file grants the slots that can be granted, and recalls others to make room for the rest.

func (b *Budget) schedule() {
	for b.canGrantNext() {
		b.grant(b.queue.pop())
	}
	b.recallSpares()
	b.due = time.Time{}
	if b.idle.Len() > 0 {
		b.recallLeastWorth()
		b.recallLongIdle()
	}
	b.recallOvergrown()
}

func (b *Budget) canGrantNext() bool {
	next := b.queue.peek()
	if b.isClosed || next == nil {
		return false
	}
	// A checker has no start, so the slow starts of servers do not hold it up.
	mayStart := next.IsChecker || b.starting < b.limits.MaxStarting
	return mayStart && b.live.Len() < b.limits.MaxServers && b.memoryFits()
}

func (b *Budget) grant(t *Ticket) {
	t.live = b.live.PushBack(t)
	t.granted = b.now
	t.isStarting = true
	t.size.earlier = t.history.peak
	b.starting++
	b.starts++
	b.reserve(t)
	b.peak = max(b.peak, b.live.Len())
	t.holder.Granted(t)
}

// grantSpare grants a slot only if nobody waits for one, and no server has to go for it.
func (b *Budget) grantSpare(t *Ticket) {
	hasSlot := b.queue.size == 0 && b.live.Len() < b.limits.MaxServers
	if b.isClosed || !hasSlot || !b.memoryFitsWith(t) {
		t.holder.Refused(t)
		return
	}
	t.isSpare = true
	b.grant(t)
}

func (b *Budget) recall(t *Ticket, cause messages.Cause) {
	b.removeFromIdle(t)
	t.isRecalled = true
	t.holder.Recalled(t, cause)
}

// recallSpares takes back spare slots before any server is evicted.
func (b *Budget) recallSpares() {
	needed := b.shortfall(false)
	for e := b.live.Front(); e != nil && needed > 0; e = e.Next() {
		t := e.Value.(*Ticket)
		if t.isSpare && !t.isEnding {
			t.isEnding = true
			b.recall(t, messages.CauseBudget)
			needed--
		}
	}
}

// recallLeastWorth evicts idle servers for the tickets that wait.
func (b *Budget) recallLeastWorth() {
	for range b.shortfall(false) {
		t, again := b.leastWorth()
		if t == nil {
			b.due = again
			return
		}
		b.recall(t, messages.CauseBudget)
	}
}

// recallLongIdle evicts the servers that have been idle for too long.
func (b *Budget) recallLongIdle() {
	timeout := time.Duration(float64(b.limits.IdleTimeoutSeconds) * float64(time.Second))
	for b.idle.Len() > 0 {
		t := b.idle.Front().Value.(*Ticket)
		due := t.idleSince.Add(timeout)
		if b.now.Before(due) {
			b.due = sooner(b.due, due)
			return
		}
		b.recall(t, messages.CauseIdle)
	}
}

// leastWorth chooses the idle server to evict: of equals, the least recently used.
// If it must wait for a hold to end, it says when to ask again.
func (b *Budget) leastWorth() (least *Ticket, again time.Time) {
	var lowest eviction.Verdict
	bySize := !b.memoryFits()
	for e := b.idle.Front(); e != nil; e = e.Next() {
		t := e.Value.(*Ticket)
		v := t.pauses().Judge(&t.history.calls, b.now)
		if bySize {
			v.Worth /= float64(t.size.reserved)
		}
		if v.Hold > 0 {
			again = sooner(again, b.now.Add(v.Hold))
		}
		isCandidate := v.Hold == 0 || v.Brief
		if isCandidate && (least == nil || v.Worth < lowest.Worth) {
			least = t
			lowest = v
		}
	}
	if least != nil && lowest.Hold == 0 {
		return least, time.Time{}
	}
	return nil, again
}

// sooner is the earlier of two times, of which the first may be unset.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// shortfall is how many more servers should go, to feed the starts that could begin
// next. Recalled servers that are still busy count as going only with countBusy:
// they may be slow to go, and an idle one should not wait for them.
func (b *Budget) shortfall(countBusy bool) int {
	free := b.limits.MaxServers - b.live.Len()
	needed := min(b.queue.size, b.limits.MaxStarting) - free
	if !b.memoryFits() {
		needed = max(needed, 1)
	}
	for e := b.live.Front(); e != nil && needed > 0; e = e.Next() {
		t := e.Value.(*Ticket)
		isBusy := t.idleSince.IsZero()
		if t.isEnding || t.isRecalled && (countBusy || !isBusy) {
			needed--
		}
	}
	return needed
}
