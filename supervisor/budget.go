package supervisor

import (
	"cmp"
	"container/list"
	"maps"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/eviction"
	"github.com/lspfleet/lspfleet/messages"
)

// While others wait, a server that is never idle for long keeps its slot for
// minTurn, or for turnFactor times what it cost to start if that is longer.
const (
	minTurn    = time.Second
	turnFactor = 4
)

// A claimant is a server or a checker, as the budget knows it.
type claimant struct {
	name string
	// index is its place among the session's programs.
	index         int
	memoryLimitMB int
	isChecker     bool
}

func claimantOf(server *catalog.Server) claimant {
	return claimant{name: server.Name, index: server.Index, memoryLimitMB: server.Limits.MemoryLimitMB}
}

// A ticket is one program's claim on a slot, from its request until its process
// tree is gone. Only the fleet actor touches the fields after the first two.
type ticket struct {
	session *Session
	claimant

	past *past
	// queued, live and idle are its places in the budget's lists.
	queued, live, idle *list.Element
	granted            time.Time
	// idleSince is zero while the server is busy. turnEnds is zero until the end
	// of its first call.
	idleSince, turnEnds       time.Time
	starting, evicted, ending bool
	// isSpare says that any other ticket may take its slot.
	isSpare bool
	pid     int
	size
}

// A kind is what has been learned of the servers with one name.
type kind struct {
	pauses eviction.Model
	sizes  recentSizes
}

// A past is what has been learned of one server in one session.
type past struct {
	kind  *kind
	calls eviction.History
	// peak is the largest size of its latest process that was measured.
	peak int64
}

// A budget is the fleet actor's account of the slots. It has no clock or timer:
// it is told the time, and says in due when it wants to be told again.
type budget struct {
	limits config.Fleet
	// tell sends a message to a ticket's session.
	tell func(*ticket, sessionMessage)
	now  time.Time
	due  time.Time // zero if nothing is

	queue fairQueue
	// live is in order of age, and idle in order of last use.
	live, idle list.List
	starting   int
	// reserved sums the memory that is set aside for the live servers.
	reserved int64
	kinds    map[string]*kind
	// pasts has an entry for each server of a session that has asked for any.
	pasts  map[*Session][]*past
	closed bool

	peak     int
	starts   int64
	discards map[messages.Cause]int64
}

func newBudget(limits config.Fleet, tell func(*ticket, sessionMessage)) *budget {
	return &budget{limits: limits, tell: tell, kinds: map[string]*kind{}, pasts: map[*Session][]*past{}, discards: map[messages.Cause]int64{}}
}

func (b *budget) handle(m slotMessage, now time.Time) {
	b.now = now
	switch t := m.ticket; {
	case m.kind == slotTimer:
	case m.kind == slotWanted:
		t.past = b.pastOf(t)
		t.past.kind.pauses.Resume(&t.past.calls, now)
		b.queue.push(t)
	case m.kind == slotSpareWanted:
		t.past = b.pastOf(t)
		b.grantSpare(t)
	case m.kind == slotNeeded:
		t.isSpare = false
	case m.kind == slotFree:
		b.release(t, m.cause)
	case t.live != nil:
		b.update(t, m)
	}
	b.schedule()
	if m.kind == slotWanted && b.queue.size > b.limits.MaxQueued {
		refused := b.queue.shed(m.ticket)
		b.tell(refused, slotRefused{refused})
	}
}

func (b *budget) pastOf(t *ticket) *past {
	name, index := t.name, t.index
	if t.isChecker {
		name = "checker " + name // it may have the name of its server
	}
	if b.kinds[name] == nil {
		b.kinds[name] = new(kind)
	}
	for len(b.pasts[t.session]) <= index {
		b.pasts[t.session] = append(b.pasts[t.session], nil)
	}
	if b.pasts[t.session][index] == nil {
		b.pasts[t.session][index] = &past{kind: b.kinds[name]}
	}
	return b.pasts[t.session][index]
}

func (b *budget) update(t *ticket, m slotMessage) {
	b.finishStart(t)
	if t.idle != nil {
		b.idle.Remove(t.idle)
		t.idle = nil
	}
	t.idleSince = time.Time{}
	t.pid, t.ending = cmp.Or(m.pid, t.pid), t.ending || m.kind == slotEnding
	if m.memory > 0 {
		b.measured(t, m.memory)
	}
	pauses := &t.past.kind.pauses
	if m.kind == slotBusy {
		pauses.Resume(&t.past.calls, b.now)
	}
	if m.kind != slotUsed && m.kind != slotIdle {
		return
	}
	if t.turnEnds.IsZero() {
		took := b.now.Sub(t.granted)
		pauses.Started(&t.past.calls, took)
		t.turnEnds = b.now.Add(max(minTurn, turnFactor*took))
	}
	if m.kind == slotIdle {
		pauses.Pause(&t.past.calls, b.now)
	}
	if m.kind == slotIdle && !t.evicted {
		t.idle, t.idleSince = b.idle.PushBack(t), b.now
	}
	// A server whose turn is over takes no more calls. Those it has will finish.
	if b.now.After(t.turnEnds) && !t.evicted && b.queue.size > 0 && b.shortfall(true) > 0 {
		if spare, _ := b.leastWorth(); spare == nil {
			b.evict(t, messages.CauseBudget)
		}
	}
}

func (b *budget) finishStart(t *ticket) {
	if t.starting {
		t.starting = false
		b.starting--
	}
}

func (b *budget) release(t *ticket, cause messages.Cause) {
	b.queue.remove(t)
	if t.live == nil {
		return
	}
	b.update(t, slotMessage{kind: slotEnding})
	b.live.Remove(t.live)
	t.live = nil
	b.reserved -= t.reserved
	// A slot that was granted just as its caller gave up has no cause.
	b.discards[cmp.Or(cause, messages.CauseCancelled)]++
}

// releaseAll forgets a session, and frees what a supervisor that panicked has left behind.
func (b *budget) releaseAll(s *Session, now time.Time) {
	b.now = now
	delete(b.pasts, s)
	for _, t := range append(b.queue.of(s), tickets(&b.live)...) {
		if t.session == s {
			b.release(t, messages.CausePanic)
		}
	}
	b.schedule()
}

// schedule grants what can be granted, and evicts to make room for the rest.
func (b *budget) schedule() {
	for !b.closed && b.queue.size > 0 && b.starting < b.limits.MaxStarting && b.live.Len() < b.limits.MaxServers && b.memoryFits() {
		b.grant(b.queue.pop())
	}
	b.recallSpares()
	if b.due = (time.Time{}); b.idle.Len() == 0 {
		return
	}
	for needed := b.shortfall(false); needed > 0; needed-- {
		var t *ticket
		if t, b.due = b.leastWorth(); t == nil {
			break
		}
		b.evict(t, messages.CauseBudget)
	}
	for b.idle.Len() > 0 {
		t := b.idle.Front().Value.(*ticket)
		if due := t.idleSince.Add(seconds(b.limits.IdleTimeoutSeconds)); b.now.Before(due) {
			b.due = sooner(b.due, due)
			return
		}
		b.evict(t, messages.CauseIdle)
	}
}

// grantSpare grants a slot only if nobody waits for one, and no server has to go for it.
func (b *budget) grantSpare(t *ticket) {
	hasMemory := b.live.Len() == 0 || b.reserved+t.expected(t.past.peak) <= int64(b.limits.MaxMemoryMB)<<20
	if b.closed || b.queue.size > 0 || b.live.Len() >= b.limits.MaxServers || !hasMemory {
		b.tell(t, slotRefused{t})
		return
	}
	t.isSpare = true
	b.grant(t)
}

// recallSpares takes back spare slots before any server is evicted.
func (b *budget) recallSpares() {
	needed := b.shortfall(false)
	for e := b.live.Front(); e != nil && needed > 0; e = e.Next() {
		if t := e.Value.(*ticket); t.isSpare && !t.ending {
			t.ending = true
			b.evict(t, messages.CauseBudget)
			needed--
		}
	}
}

// leastWorth chooses the idle server to evict: of equals, the least recently used.
// If it must wait for a hold to end, it says when to ask again.
func (b *budget) leastWorth() (least *ticket, again time.Time) {
	var lowest eviction.Verdict
	bySize := !b.memoryFits()
	for e := b.idle.Front(); e != nil; e = e.Next() {
		t := e.Value.(*ticket)
		v := t.past.kind.pauses.Judge(&t.past.calls, b.now)
		if bySize {
			v.Worth /= float64(t.reserved)
		}
		if v.Hold > 0 {
			again = sooner(again, b.now.Add(v.Hold))
		}
		if (v.Hold == 0 || v.Brief) && (least == nil || v.Worth < lowest.Worth) {
			least, lowest = t, v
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

// shortfall is how many more servers should go, to feed the starts that could
// begin next. Evicted servers that are still busy count only if draining is set:
// they may be slow to go, and an idle one should not wait for them.
func (b *budget) shortfall(draining bool) int {
	needed := min(b.queue.size, b.limits.MaxStarting) - (b.limits.MaxServers - b.live.Len())
	if !b.memoryFits() {
		needed = max(needed, 1)
	}
	for e := b.live.Front(); e != nil && needed > 0; e = e.Next() {
		if t := e.Value.(*ticket); t.ending || t.evicted && (draining || !t.idleSince.IsZero()) {
			needed--
		}
	}
	return needed
}

func (b *budget) grant(t *ticket) {
	t.live, t.granted, t.starting, t.earlier = b.live.PushBack(t), b.now, true, t.past.peak
	b.starting++
	b.starts++
	b.reserve(t)
	b.peak = max(b.peak, b.live.Len())
	b.tell(t, slotGranted{t})
}

func (b *budget) evict(t *ticket, cause messages.Cause) {
	if t.idle != nil {
		b.idle.Remove(t.idle)
	}
	t.idle, t.evicted = nil, true
	b.tell(t, slotRecalled{t, cause})
}

func (b *budget) stats(sessions int) messages.Stats {
	stats := messages.Stats{
		Sessions: sessions, Live: b.live.Len(), Starting: b.starting, Idle: b.idle.Len(), Queued: b.queue.size,
		MaxServers: b.limits.MaxServers, PeakLive: b.peak,
		Starts: b.starts, Discards: maps.Clone(b.discards), Servers: []messages.LiveServer{},
	}
	for _, t := range tickets(&b.live) {
		memory := cmp.Or(t.memory, t.reserved)
		stats.MemoryBytes += memory
		stats.Servers = append(stats.Servers, messages.LiveServer{
			Name: t.name, Checker: t.isChecker, SessionID: t.session.id, Root: t.session.root(),
			PID: t.pid, Busy: t.idleSince.IsZero(), MemoryBytes: memory,
		})
	}
	return stats
}

func tickets(l *list.List) (all []*ticket) {
	for e := l.Front(); e != nil; e = e.Next() {
		all = append(all, e.Value.(*ticket))
	}
	return all
}
