// Package eviction decides which idle server a full fleet gives up, and when.
//
// An idle server is a bet. If its session calls again, a start is saved; until
// then it takes up a slot. So its worth is the time of starts that it can be
// expected to save, for each second that it is kept. The one that is worth least
// goes first. One that is worth more than 1 is kept even though others wait,
// since its slot would do less good elsewhere.
//
// The chance of another call is learned from the pauses that sessions have made.
// Where a session that has just called is the likeliest to call again, this evicts
// the least recently used. Where sessions take turns, it evicts the one that has
// just had its turn.
//
// The package has no clock, and starts nothing.
package eviction

import (
	"container/list"
	"time"
)

const (
	// With nothing learned, a server is kept for as long as a start takes, but
	// for MinHold at least, so that a write and the query after it share a process.
	MinHold = 50 * time.Millisecond
	// MaxHold is the longest that a server stays idle while a start waits for it.
	MaxHold = 2 * time.Second

	// A burst is a run of calls with short pauses between them. Each of its first
	// burstPlaces calls is learned separately. Later ones count as the last of those.
	burstPlaces = 8
	// A moment is this fraction of a start. The steps of one call are less than a moment apart.
	momentsPerStart = 100
	// A histogram is trusted once its pauses have this much weight: trustAll for the
	// one of all pauses, and trustPlace for that of one place in a burst.
	trustAll   = 1.5
	trustPlace = 2.5
)

// A Model is what has been learned of the starts of one kind of server, and of the
// pauses between calls to it. The zero value knows nothing.
type Model struct {
	// byPlace has the pauses after a burst's first call, after its second, and so on.
	byPlace [burstPlaces]histogram
	all     histogram
	// young are the histories whose pause is too new to count as a long one, oldest first.
	young  list.List
	starts starts
}

// A History is one session's use of one server. It outlives the processes.
type History struct {
	// paused is when the last call ended. It is zero during a call.
	paused time.Time
	// took and tookBefore are the times of its last two starts.
	took, tookBefore time.Duration
	// place counts the calls of the present burst, from 0.
	place int
	// young is its entry in the model's list of that name, or nil.
	young *list.Element
}

// Pause notes that a session has no more calls for its server.
func (m *Model) Pause(h *History, now time.Time) {
	m.Resume(h, now)
	h.paused = now
	h.young = m.young.PushBack(h)
}

// Resume notes that a session wants its server again, whether or not it still has one.
func (m *Model) Resume(h *History, now time.Time) {
	m.age(now)
	if h.paused.IsZero() {
		return
	}
	if h.young != nil {
		m.count(h, now)
	}
	m.all.end(h.paused, now)
	m.byPlace[h.place].end(h.paused, now)
	endsBurst := now.Sub(h.paused) > blindHold(m.cost(h))
	if endsBurst {
		h.place = 0
	} else {
		h.place = min(h.place+1, burstPlaces-1)
	}
	h.paused = time.Time{}
}

// age counts the pauses that have grown long. Until one ends, it stands for a
// session that never calls again.
func (m *Model) age(now time.Time) {
	for m.young.Len() > 0 {
		oldest := m.young.Front().Value.(*History)
		if now.Sub(oldest.paused) < MaxHold {
			return
		}
		m.count(oldest, now)
	}
}

// count enters a young pause in the histograms, as one that has begun.
func (m *Model) count(h *History, now time.Time) {
	m.young.Remove(h.young)
	h.young = nil
	m.all.begin(h.paused, now)
	m.byPlace[h.place].begin(h.paused, now)
}

// blindHold is how long a server is kept when nothing has been learned.
func blindHold(cost time.Duration) time.Duration { return min(max(cost, MinHold), MaxHold) }

// A Verdict is what an idle server is worth at one moment.
type Verdict struct {
	// Worth is in seconds of starts saved for each second that it is kept. It is 0
	// if nothing has been learned.
	Worth float64
	// Hold is how much longer it should be kept even from a start that waits. It is
	// to be judged again then.
	Hold time.Duration
	// Brief says that the hold is a mere moment, and that Worth is for the time after
	// it. Better to wait for that than to evict a server that is worth more.
	Brief bool
}

// Judge weighs the server of a session that has paused.
func (m *Model) Judge(h *History, now time.Time) Verdict {
	m.age(now)
	idle := now.Sub(h.paused)
	cost := m.cost(h)
	moment := cost / momentsPerStart
	v := m.judge(h, now, idle, cost)
	later := m.judge(h, now, idle+moment, cost)
	if later.Hold == 0 {
		return Verdict{Worth: later.Worth, Hold: min(v.Hold, moment), Brief: v.Hold > 0}
	}
	return v
}

// judge goes by the pauses at this place of a burst if there are enough, or else by all pauses.
func (m *Model) judge(h *History, now time.Time, idle, cost time.Duration) Verdict {
	pauses := &m.byPlace[h.place]
	if pauses.weight(now) >= trustPlace {
		return pauses.judge(idle, cost)
	}
	v := Verdict{Hold: max(0, blindHold(cost)-idle)}
	if m.all.weight(now) >= trustAll {
		// That others do not come back so soon is no proof for this place in a burst.
		pooled := m.all.judge(idle, cost)
		v.Worth = pooled.Worth
		if h.place == 0 {
			v.Hold = pooled.Hold
		}
	}
	return v
}
