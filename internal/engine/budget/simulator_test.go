package budget

import (
	"cmp"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/messages"
)

// A simulator runs the real budget on a clock of its own. Its servers only take
// time and memory.
type simulator struct {
	budget *Budget
	now    time.Time
	agenda []appointment // in order of time
	// start, call and stop are how long those take.
	start, call, stop time.Duration
	// vary, if set, changes the time of one start or call.
	vary func(p *player, usual time.Duration) time.Duration

	calls int
	// order has the player of each call, and longestWait is for a slot.
	order       []*player
	longestWait time.Duration
	// memory is what the servers really hold.
	memory, peakMemory int64
}

type appointment struct {
	at time.Time
	do func()
}

// A player is a session with one call at a time.
type player struct {
	sim *simulator
	// sizes are its server's memory after each call. The last one stays.
	sizes []int64

	ticket         *Ticket
	served         int
	memory         int64
	busy, recalled bool
	asked          time.Time
	// answered is set while it has a call.
	answered func()
}

var epoch = time.Unix(1e9, 0)

func newSimulator(limits config.Fleet, start time.Duration) *simulator {
	limits.MaxStarting = cmp.Or(limits.MaxStarting, 2)
	limits.MaxMemoryMB = cmp.Or(limits.MaxMemoryMB, 1<<20)
	limits, err := catalog.Fleet(limits)
	if err != nil {
		panic(err)
	}
	return &simulator{budget: New(limits), now: epoch, start: start, call: 5 * time.Millisecond, stop: 5 * time.Millisecond}
}

func (p *player) ID() string     { return "" }
func (p *player) Root() string   { return "" }
func (p *player) Family() Holder { return p }

func (p *player) Granted(*Ticket) { p.sim.after(0, func() { p.sim.granted(p) }) }
func (p *player) Refused(*Ticket) { panic("the queue is full") }

func (p *player) Recalled(t *Ticket, _ messages.Cause) {
	p.sim.after(0, func() { p.sim.recalled(p, t) })
}

func newPlayer(sizesMB ...int64) *player {
	p := new(player)
	for _, size := range sizesMB {
		p.sizes = append(p.sizes, size<<20)
	}
	return p
}

func (s *simulator) after(d time.Duration, do func()) {
	at := s.now.Add(d)
	i, _ := slices.BinarySearchFunc(s.agenda, at, func(a appointment, at time.Time) int { return cmp.Or(a.at.Compare(at), -1) })
	s.agenda = slices.Insert(s.agenda, i, appointment{at, do})
}

func (s *simulator) takes(p *player, usual time.Duration) time.Duration {
	if s.vary == nil {
		return usual
	}
	return s.vary(p, usual)
}

// run goes on until nobody has more to ask, and says how long that took.
func (s *simulator) run() time.Duration {
	for len(s.agenda) > 0 || s.budget.queue.size > 0 {
		if due := s.budget.due; len(s.agenda) == 0 && due.IsZero() {
			panic("a start waits, and nothing is due")
		} else if len(s.agenda) == 0 || !due.IsZero() && due.Before(s.agenda[0].at) {
			s.now = due
			s.budget.Tick(s.now)
			continue
		}
		next := s.agenda[0]
		s.now, s.agenda = next.at, s.agenda[1:]
		next.do()
	}
	return s.now.Sub(epoch)
}

func (s *simulator) say(p *player, kind Kind) {
	s.budget.Take(News{Kind: kind, Ticket: p.ticket, Memory: p.memory, Cause: messages.CauseBudget}, s.now)
}

// ask makes a call.
func (s *simulator) ask(p *player, answered func()) {
	p.asked, p.answered, s.order = s.now, answered, append(s.order, p)
	if p.ticket == nil {
		s.want(p)
	} else if !p.recalled {
		s.say(p, Busy)
		s.serve(p)
	}
}

func (s *simulator) want(p *player) {
	p.sim = s
	p.ticket = NewTicket(p, Program{MemoryLimitMB: 4096})
	s.say(p, Wanted)
}

func (s *simulator) granted(p *player) {
	p.busy = true
	s.longestWait = max(s.longestWait, s.now.Sub(p.asked))
	s.after(s.takes(p, s.start), func() {
		s.say(p, Started)
		s.serve(p)
	})
}

func (s *simulator) recalled(p *player, t *Ticket) {
	if p.ticket != t {
		return
	}
	p.recalled = true
	if !p.busy {
		s.retire(p)
	}
}

func (s *simulator) serve(p *player) {
	p.busy = true
	s.after(s.takes(p, s.call), func() {
		if p.sizes != nil {
			s.resize(p, p.sizes[min(p.served, len(p.sizes)-1)])
		}
		answered := p.answered
		s.calls, p.served, p.busy, p.answered = s.calls+1, p.served+1, false, nil
		if s.say(p, Idle); p.recalled {
			s.retire(p)
		}
		s.after(0, answered)
	})
}

func (s *simulator) resize(p *player, memory int64) {
	s.memory, p.memory = s.memory+memory-p.memory, memory
	s.peakMemory = max(s.peakMemory, s.memory)
}

func (s *simulator) retire(p *player) {
	s.say(p, Ending)
	s.after(s.stop, func() {
		s.resize(p, 0)
		s.say(p, Free)
		if p.ticket, p.recalled, p.served = nil, false, 0; p.answered != nil {
			s.want(p)
		}
	})
}

// repeat has a player make calls, each after the pause that is given for its number.
func (s *simulator) repeat(p *player, calls int, pause func(call int) time.Duration) {
	var next func(int)
	next = func(call int) {
		if call < calls {
			s.after(pause(call), func() { s.ask(p, func() { next(call + 1) }) })
		}
	}
	next(0)
}

// inOrder has players call one after another.
func (s *simulator) inOrder(players []*player) {
	if len(players) > 0 {
		s.ask(players[0], func() { s.inOrder(players[1:]) })
	}
}

// replay counts the starts that the same order of calls takes if the one to evict
// is that with the highest rank, given the numbers of its last call and its next.
func (s *simulator) replay(rank func(last, next int) int) (starts int) {
	next, upcoming := make([]int, len(s.order)), map[*player]int{}
	for i, p := range slices.Backward(s.order) {
		next[i], upcoming[p] = cmp.Or(upcoming[p], len(s.order)), i
	}
	var live []int // the last call of each
	for i, p := range s.order {
		if at := slices.IndexFunc(live, func(last int) bool { return s.order[last] == p }); at >= 0 {
			live[at] = i
			continue
		}
		if starts++; len(live) == s.budget.limits.MaxServers {
			slices.SortFunc(live, func(a, b int) int { return rank(b, next[b]) - rank(a, next[a]) })
			live = live[1:]
		}
		live = append(live, i)
	}
	return starts
}

// fewestStarts is what knowing the future would achieve: evict the server that is
// needed last.
func (s *simulator) fewestStarts() int { return s.replay(func(_, next int) int { return next }) }

func (s *simulator) startsByRecency() int { return s.replay(func(last, _ int) int { return -last }) }
