// Package budget decides which servers and checkers may run. Each needs a slot, and the
// slots are bounded in number and in memory. A session claims one with a [Ticket], which
// waits in a fair queue, is granted, and is recalled when others have more use for the slot.
//
// A [Budget] has no goroutine, clock or timer. Its owner gives it [News] and the time, and
// asks it when it wants to hear the time again. It answers through each ticket's [Holder].
package budget

import (
	"cmp"
	"container/list"
	"maps"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/eviction"
	"github.com/lspfleet/lspfleet/messages"
)

// While others wait, a server that is never idle for long keeps its slot for
// MinTurn, or for turnFactor times what it cost to start if that is longer.
const (
	MinTurn    = time.Second
	turnFactor = 4
)

// A Budget is not safe for concurrent use.
type Budget struct {
	limits config.Fleet
	now    time.Time
	due    time.Time // zero if nothing is

	queue rankedQueue
	// live is in order of age, and idle in order of last use.
	live, idle list.List
	starting   int
	// reserved sums the memory that is set aside for the live tickets.
	reserved int64
	// own is the size of the engine's process, if that counts.
	own      int64
	isClosed bool

	models    map[modelKey]*model
	histories map[Holder]map[int]*history

	peak     int
	starts   int64
	discards map[messages.Cause]int64
}

// A model is what has been learned of the programs with one name, in all sessions.
type model struct {
	pauses eviction.Model
	sizes  recentSizes
}

// A modelKey keeps a checker apart from a server with the same name.
type modelKey struct {
	name      string
	isChecker bool
}

// A history is what has been learned of one program in one session.
type history struct {
	model *model
	calls eviction.History
	// peak is the largest size of its latest process that was measured.
	peak int64
}

// New returns a budget with no tickets.
func New(limits config.Fleet) *Budget {
	return &Budget{
		limits: limits, models: map[modelKey]*model{}, histories: map[Holder]map[int]*history{}, discards: map[messages.Cause]int64{},
	}
}

// Due is when the budget next needs [Budget.Tick], or zero if it does not.
func (b *Budget) Due() time.Time { return b.due }

// Tick takes note that time has passed.
func (b *Budget) Tick(now time.Time) {
	b.now = now
	b.schedule()
}

// Close grants no more slots.
func (b *Budget) Close() { b.isClosed = true }

// Take takes news of a ticket.
func (b *Budget) Take(news News, now time.Time) {
	b.now = now
	t := news.Ticket
	switch news.Kind {
	case Wanted:
		t.history = b.historyOf(t)
		t.pauses().Resume(&t.history.calls, now)
		t.rank = news.Rank
		b.queue.push(t)
	case SpareWanted:
		t.history = b.historyOf(t)
		b.grantSpare(t)
	case Needed:
		t.isSpare = false
		b.queue.setRank(t, news.Rank)
	case Free:
		b.release(t, news.Cause)
	case Measured:
		if t.live != nil && news.Memory > 0 {
			b.measured(t, news.Memory, false)
		}
	case Started, Busy, Used, Idle, Ending:
		b.update(t, news)
	}
	b.schedule()
	if news.Kind == Wanted && b.queue.size > b.limits.MaxQueued {
		refused := b.queue.shed(t)
		refused.holder.Refused(refused)
	}
}

// Forget drops a holder that has ended, and frees what it has left behind if it panicked.
func (b *Budget) Forget(holder Holder, now time.Time) {
	b.now = now
	delete(b.histories, holder)
	for _, t := range append(b.queue.ofFamily(holder), tickets(&b.live)...) {
		if t.holder == holder {
			b.release(t, messages.CausePanic)
		}
	}
	b.schedule()
}

func (b *Budget) historyOf(t *Ticket) *history {
	key := modelKey{t.Name, t.IsChecker}
	if b.models[key] == nil {
		b.models[key] = new(model)
	}
	if b.histories[t.holder] == nil {
		b.histories[t.holder] = map[int]*history{}
	}
	own := b.histories[t.holder]
	if own[t.Index] == nil {
		own[t.Index] = &history{model: b.models[key]}
	}
	return own[t.Index]
}

// update takes news of how a slot is used.
func (b *Budget) update(t *Ticket, news News) {
	if t.live == nil {
		return
	}
	if t.isStarting {
		t.isStarting = false
		b.starting--
	}
	b.removeFromIdle(t)
	t.idleSince = time.Time{}
	t.pid = cmp.Or(news.PID, t.pid)
	if news.Memory > 0 {
		b.measured(t, news.Memory, news.Kind == Used || news.Kind == Idle)
	}
	switch news.Kind {
	case Ending:
		t.isEnding = true
	case Busy:
		t.pauses().Resume(&t.history.calls, b.now)
	case Used:
		b.beginTurn(t)
		b.endTurn(t)
	case Idle:
		b.beginTurn(t)
		b.markIdle(t)
		b.endTurn(t)
	}
}

// beginTurn does so at the end of a server's first call, when the cost of its start is known.
func (b *Budget) beginTurn(t *Ticket) {
	if !t.turnEnds.IsZero() {
		return
	}
	took := b.now.Sub(t.granted)
	t.pauses().Started(&t.history.calls, took)
	t.turnEnds = b.now.Add(max(MinTurn, turnFactor*took))
}

// endTurn recalls a slot whose turn is over, if others wait and no idle server can go instead.
func (b *Budget) endTurn(t *Ticket) {
	isOver := b.now.After(t.turnEnds) && !t.isRecalled
	if !isOver || b.queue.size == 0 || b.shortfall(true) <= 0 {
		return
	}
	idle, _ := b.leastWorth()
	if idle == nil {
		b.recall(t, messages.CauseBudget)
	}
}

func (b *Budget) markIdle(t *Ticket) {
	t.pauses().Pause(&t.history.calls, b.now)
	if !t.isRecalled {
		t.idle = b.idle.PushBack(t)
		t.idleSince = b.now
	}
}

func (b *Budget) removeFromIdle(t *Ticket) {
	if t.idle != nil {
		b.idle.Remove(t.idle)
		t.idle = nil
	}
}

func (b *Budget) release(t *Ticket, cause messages.Cause) {
	b.queue.remove(t)
	if t.live == nil {
		return
	}
	b.update(t, News{Kind: Ending})
	if cause == messages.CauseFinished && t.size.peak > 0 {
		b.learnSize(t)
	}
	b.live.Remove(t.live)
	t.live = nil
	b.reserved -= t.size.reserved
	// A slot that was granted just as its caller gave up has no cause.
	b.discards[cmp.Or(cause, messages.CauseCancelled)]++
}

// Stats takes a snapshot. It leaves out what the budget does not know, such as the sessions.
func (b *Budget) Stats() messages.Stats {
	stats := messages.Stats{
		Live: b.live.Len(), Starting: b.starting, Idle: b.idle.Len(), Queued: b.queue.size,
		MaxServers: b.limits.MaxServers, PeakLive: b.peak, OwnMemoryBytes: b.own,
		Starts: b.starts, Discards: maps.Clone(b.discards), Servers: []messages.LiveServer{},
	}
	for _, t := range tickets(&b.live) {
		memory := cmp.Or(t.size.last, t.size.reserved)
		stats.MemoryBytes += memory
		stats.Servers = append(stats.Servers, messages.LiveServer{
			Name: t.Name, Checker: t.IsChecker, SessionID: t.holder.ID(), Root: t.holder.Root(),
			PID: t.pid, Busy: t.idleSince.IsZero(), MemoryBytes: memory,
		})
	}
	return stats
}
