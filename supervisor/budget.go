package supervisor

import (
	"cmp"
	"container/list"
	"maps"
	"time"

	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/messages"
)

const (
	// linger keeps a server through the gaps of a burst of calls, such as a
	// write and the query after it. Without it a full fleet would start a
	// process for every call.
	linger = 50 * time.Millisecond
	// While others wait, a server that is never idle keeps its slot for this
	// long, or for turnFactor times what it cost to start if that is longer.
	minTurn    = time.Second
	turnFactor = 4
	// firstEstimate is charged for a kind of server that was never measured.
	firstEstimate = 128 << 20
)

// A ticket is one server's claim on a slot, from its request until its process
// tree is gone. Only the fleet actor touches the fields after the first two.
type ticket struct {
	session *Session
	server  *catalog.Server

	// queued, live and idle are its places in the budget's lists.
	queued, live, idle *list.Element
	granted            time.Time
	// idleSince is zero while the server is busy, and turnEnds until it has
	// finished a call.
	idleSince, turnEnds       time.Time
	starting, evicted, ending bool
	pid                       int
	memory                    int64
}

// A budget is the fleet actor's account of the slots.
type budget struct {
	fleet *Fleet
	queue fairQueue
	// live is in order of age, and idle in order of last use.
	live, idle list.List
	starting   int
	memory     int64
	// estimates is the latest size of each kind of server, by name.
	estimates map[string]int64
	closed    bool

	timer *time.Timer
	due   time.Time // zero if the timer is not set

	peak     int
	starts   int64
	discards map[messages.Cause]int64
}

func newBudget(f *Fleet) *budget {
	return &budget{fleet: f, estimates: map[string]int64{}, discards: map[messages.Cause]int64{}}
}

func (b *budget) handle(m slotMessage) {
	switch t := m.ticket; {
	case m.kind == slotTimer:
		b.due = time.Time{}
	case m.kind == slotWanted:
		b.queue.push(t)
	case m.kind == slotFree:
		b.release(t, m.cause)
	case t.live != nil:
		b.update(t, m)
	}
	b.schedule()
	if m.kind == slotWanted && b.queue.size > b.fleet.host.Budget.MaxQueued {
		refused := b.queue.shed(m.ticket)
		refused.session.post(slotRefused{refused})
	}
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
		b.memory += m.memory - t.memory
		t.memory, b.estimates[t.server.Name] = m.memory, m.memory
	}
	if m.kind != slotUsed && m.kind != slotIdle {
		return
	}
	now := time.Now()
	if t.turnEnds.IsZero() {
		t.turnEnds = now.Add(max(minTurn, turnFactor*now.Sub(t.granted)))
	}
	if m.kind == slotIdle && !t.evicted {
		t.idle, t.idleSince = b.idle.PushBack(t), now
	}
	// A server whose turn is over takes no more calls. Those it has will finish.
	if now.After(t.turnEnds) && !t.evicted && b.queue.size > 0 && b.shortfall(true) > 0 && b.oldestIdle(now) == nil {
		b.evict(t, messages.CauseBudget)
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
	b.memory -= t.memory
	// A slot that was granted just as its caller gave up has no cause.
	b.discards[cmp.Or(cause, messages.CauseCancelled)]++
}

// releaseAll frees what a supervisor that panicked has left behind.
func (b *budget) releaseAll(s *Session) {
	for _, t := range append(b.queue.of(s), tickets(&b.live)...) {
		if t.session == s {
			b.release(t, messages.CausePanic)
		}
	}
	b.schedule()
}

// schedule grants what can be granted, and evicts to make room for the rest.
func (b *budget) schedule() {
	limits := &b.fleet.host.Budget
	for !b.closed && b.queue.size > 0 && b.starting < limits.MaxStarting && b.live.Len() < limits.MaxServers && b.memoryFits() {
		b.grant(b.queue.pop())
	}
	if b.idle.Len() == 0 {
		return
	}
	now := time.Now()
	needed := b.shortfall(false)
	for ; needed > 0 && b.oldestIdle(now) != nil; needed-- {
		b.evict(b.oldestIdle(now), messages.CauseBudget)
	}
	patience := seconds(limits.IdleTimeoutSeconds)
	for b.idle.Len() > 0 {
		t := b.idle.Front().Value.(*ticket)
		if due := t.idleSince.Add(patience); now.Before(due) {
			if needed > 0 {
				due = t.idleSince.Add(min(linger, patience))
			}
			b.wakeAt(due)
			return
		}
		b.evict(t, messages.CauseIdle)
	}
}

// memoryFits reports whether there is memory for the next server in the queue,
// if any. One server may always run.
func (b *budget) memoryFits() bool {
	total, servers := b.memory, b.live.Len()
	if next := b.queue.peek(); next != nil {
		total, servers = total+b.estimate(next), servers+1
	}
	return servers <= 1 || total <= int64(b.fleet.host.Budget.MaxMemoryMB)<<20
}

func (b *budget) estimate(t *ticket) int64 {
	return min(cmp.Or(b.estimates[t.server.Name], firstEstimate), int64(t.server.Limits.MemoryLimitMB)<<20)
}

// shortfall is how many more servers should go, to feed the starts that could
// begin next. Evicted servers that are still busy count only if draining is set:
// they may be slow to go, and an idle one should not wait for them.
func (b *budget) shortfall(draining bool) int {
	limits := &b.fleet.host.Budget
	needed := min(b.queue.size, limits.MaxStarting) - (limits.MaxServers - b.live.Len())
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

// oldestIdle is the least recently used server that has lingered, or nil.
func (b *budget) oldestIdle(now time.Time) *ticket {
	if front := b.idle.Front(); front != nil && now.Sub(front.Value.(*ticket).idleSince) >= linger {
		return front.Value.(*ticket)
	}
	return nil
}

func (b *budget) grant(t *ticket) {
	t.live, t.granted, t.starting, t.memory = b.live.PushBack(t), time.Now(), true, b.estimate(t)
	b.starting++
	b.starts++
	b.memory += t.memory
	b.peak = max(b.peak, b.live.Len())
	t.session.post(slotGranted{t})
}

func (b *budget) evict(t *ticket, cause messages.Cause) {
	if t.idle != nil {
		b.idle.Remove(t.idle)
	}
	t.idle, t.evicted = nil, true
	t.session.post(slotRecalled{t, cause})
}

func (b *budget) wakeAt(due time.Time) {
	if !b.due.IsZero() && !due.Before(b.due) {
		return
	}
	b.stopTimer()
	b.due, b.timer = due, time.AfterFunc(time.Until(due), func() { b.fleet.send(slotMessage{kind: slotTimer}) })
}

func (b *budget) stopTimer() {
	if b.timer != nil {
		b.timer.Stop()
	}
}

func (b *budget) stats(sessions int) messages.Stats {
	stats := messages.Stats{
		Sessions: sessions, Live: b.live.Len(), Starting: b.starting, Idle: b.idle.Len(), Queued: b.queue.size,
		MaxServers: b.fleet.host.Budget.MaxServers, PeakLive: b.peak, MemoryBytes: b.memory,
		Starts: b.starts, Discards: maps.Clone(b.discards), Servers: []messages.LiveServer{},
	}
	for _, t := range tickets(&b.live) {
		stats.Servers = append(stats.Servers, messages.LiveServer{
			Name: t.server.Name, SessionID: t.session.id, Root: t.session.root(),
			PID: t.pid, Busy: t.idleSince.IsZero(), MemoryBytes: t.memory,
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
