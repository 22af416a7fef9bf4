package budget

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/eviction"
)

const ms = time.Millisecond

func TestSimulatedBurstsKeepTheirServers(t *testing.T) {
	for name, c := range map[string]struct {
		bursts int
		// jitter is the share by which a pause in a burst varies.
		jitter float64
	}{"one each": {1, 0}, "even": {10, 0}, "uneven": {10, 0.2}} {
		const sessions, slots, perBurst, gap = 40, 4, 4, 200 * ms
		s, random := newSimulator(config.Fleet{MaxServers: slots}, 300*ms), rand.New(rand.NewPCG(1, 1))
		for range sessions {
			s.repeat(newPlayer(), c.bursts*perBurst, func(call int) time.Duration {
				if call%perBurst == 0 {
					return time.Duration(min(call, 1)) * (time.Second + time.Duration(random.Int64N(int64(2*time.Second))))
				}
				return time.Duration(float64(gap) * (1 + c.jitter*(2*random.Float64()-1)))
			})
		}
		took := s.run()
		// At best a slot serves whole bursts, back to back.
		burst := s.start + perBurst*s.call + (perBurst-1)*gap + s.stop
		starts, rate, best := float64(s.budget.starts)/float64(s.calls), float64(s.calls)/took.Seconds(), slots*perBurst/burst.Seconds()
		t.Logf("%s: %.2f starts a call (best 0.25), %.1f calls a second (best %.1f), longest wait %v", name, starts, rate, best, s.longestWait.Round(ms))
		if starts > 0.3 || rate < 0.85*best || s.longestWait > 5*burst*sessions/slots/4 {
			t.Errorf("%s is too far from the best schedule", name)
		}
	}
}

func TestSimulatedRoundsAreNotAllMisses(t *testing.T) {
	for _, c := range []struct {
		sessions, slots int
		start, call     time.Duration
	}{{3, 2, 2 * time.Second, 240 * ms}, {3, 2, 300 * ms, ms}, {3, 2, 10 * ms, ms}, {5, 4, 2 * time.Second, 240 * ms}, {12, 8, 300 * ms, 20 * ms}} {
		s := newSimulator(config.Fleet{MaxServers: c.slots}, c.start)
		s.call = c.call
		var round []*player
		for range c.sessions {
			round = append(round, newPlayer())
		}
		s.inOrder(slices.Repeat(round, 200))
		took, fewest := s.run(), s.fewestStarts()
		best := time.Duration(fewest)*(s.start+s.stop) + time.Duration(s.calls)*s.call
		t.Logf("%+v: %d starts in %d calls (best %d, by recency %d), in %.2f of the best time", c, s.budget.starts, s.calls, fewest, s.startsByRecency(), took.Seconds()/best.Seconds())
		if float64(s.budget.starts) > 1.1*float64(fewest) || took > best*5/4 {
			t.Errorf("%+v is too far from the best schedule", c)
		}
	}
}

// Real starts vary, and a session's first one fills its caches. A server that is
// kept for the sake of one slow start leaves the others to thrash.
func TestSimulatedSlowStartEarnsNoLastingPlace(t *testing.T) {
	for seed := range uint64(20) {
		s, random := newSimulator(config.Fleet{MaxServers: 2}, 500*ms), rand.New(rand.NewPCG(seed, 3))
		s.call = 120 * ms
		s.vary = func(_ *player, usual time.Duration) time.Duration {
			factor := math.Exp(0.15 * random.NormFloat64())
			if s.calls < 3 || random.IntN(30) == 0 {
				factor *= 1 + 3*random.Float64()
			}
			return time.Duration(factor * float64(usual))
		}
		s.inOrder(slices.Repeat([]*player{newPlayer(), newPlayer(), newPlayer()}, 60))
		s.run()
		t.Logf("seed %d: %d starts in %d calls (best %d)", seed, s.budget.starts, s.calls, s.fewestStarts())
		if float64(s.budget.starts) > 0.55*float64(s.calls) {
			t.Errorf("seed %d is too far from the best schedule", seed)
		}
	}
}

func TestSimulatedLargeProjectKeepsItsServer(t *testing.T) {
	s, large, starts := newSimulator(config.Fleet{MaxServers: 2}, 500*ms), newPlayer(), 0
	s.vary = func(p *player, usual time.Duration) time.Duration {
		if p != large || usual != s.start {
			return usual
		}
		starts++
		return 20 * usual
	}
	s.inOrder(slices.Repeat([]*player{newPlayer(), large, newPlayer()}, 60))
	if s.run(); starts > 3 {
		t.Errorf("the server that takes 20 times as long was started %d times", starts)
	}
}

// A write's check can be two calls, with next to no time between them.
func TestSimulatedStepsOfOneWriteDoNotSaveItsServer(t *testing.T) {
	s, random := newSimulator(config.Fleet{MaxServers: 2}, 500*ms), rand.New(rand.NewPCG(4, 4))
	s.call = 60 * ms
	var writes []*player
	for _, p := range slices.Repeat([]*player{newPlayer(), newPlayer(), newPlayer()}, 100) {
		writes = append(writes, slices.Repeat([]*player{p}, 1+random.IntN(5)/4)...)
	}
	s.inOrder(writes)
	if s.run(); float64(s.budget.starts) > 1.1*float64(s.fewestStarts()) {
		t.Errorf("%d starts, and at best %d", s.budget.starts, s.fewestStarts())
	}
}

// Where nothing can be foreseen but that busy sessions stay busy, recency is a good rule.
func TestSimulatedAgentsDoAsWellAsByRecency(t *testing.T) {
	for name, pause := range map[string]func(random *rand.Rand, session int) float64{
		"some are busier": func(r *rand.Rand, session int) float64 { return r.ExpFloat64() * 2 * float64(session+1) },
		"thinking":        func(r *rand.Rand, _ int) float64 { return 6 * math.Exp(0.6*r.NormFloat64()) },
		"bursts, breaks": func(r *rand.Rand, _ int) float64 {
			return r.ExpFloat64() * []float64{0.1, 0.1, 0.1, 4, 4, 60}[r.IntN(6)]
		},
	} {
		s, random := newSimulator(config.Fleet{MaxServers: 12}, 300*ms), rand.New(rand.NewPCG(2, 2))
		for session := range 24 {
			var pauses []time.Duration
			for total := 0.0; total < 1200; {
				length := pause(random, session)
				total, pauses = total+length, append(pauses, time.Duration(length*float64(time.Second)))
			}
			s.repeat(newPlayer(), len(pauses)-1, func(call int) time.Duration { return pauses[call] })
		}
		s.run()
		t.Logf("%s: %d starts in %d calls (best %d, by recency %d), longest wait %v", name, s.budget.starts, s.calls, s.fewestStarts(), s.startsByRecency(), s.longestWait.Round(ms))
		if float64(s.budget.starts) > 1.1*float64(s.startsByRecency()) {
			t.Errorf("%s: worse than by recency", name)
		}
	}
}

func TestSimulatedSessionsThatAlwaysComeBackStarveNobody(t *testing.T) {
	for _, gap := range []time.Duration{0, 20 * ms, 250 * ms, 1500 * ms} {
		const sessions, slots = 8, 2
		s := newSimulator(config.Fleet{MaxServers: slots}, 2*time.Second)
		for range sessions {
			s.repeat(newPlayer(), 2000, func(int) time.Duration { return gap })
		}
		s.run()
		turn := (1+turnFactor)*(s.start+s.call) + eviction.MaxHold
		if s.longestWait > turn*(sessions/slots-1) {
			t.Errorf("with pauses of %v, a session waited for %v", gap, s.longestWait)
		}
	}
}

func TestSimulatedBudgetGoesByMeasuredSizes(t *testing.T) {
	const budgetMB = 8192
	for name, c := range map[string]struct {
		sizesMB []int64
		live    int
	}{"large": {[]int64{813}, 9}, "growing": {[]int64{100, 400, 813}, 9}, "small": {[]int64{70}, 100}} {
		s := newSimulator(config.Fleet{MaxMemoryMB: budgetMB}, 300*ms)
		for range 100 {
			s.repeat(newPlayer(c.sizesMB...), 12, func(call int) time.Duration { return []time.Duration{5 * time.Second, 50 * ms, 50 * ms}[call%3] })
		}
		if s.run(); s.peakMemory > budgetMB<<20 || s.budget.peak != c.live {
			t.Errorf("%s: %d MB in at most %d servers, want %d servers", name, s.peakMemory>>20, s.budget.peak, c.live)
		}
	}
}

func TestSimulatedSmallServerDoesNotHideALargeOne(t *testing.T) {
	s := newSimulator(config.Fleet{MaxMemoryMB: 2000}, 300*ms)
	a, b, c, small := newPlayer(813), newPlayer(813), newPlayer(813), newPlayer(40)
	s.inOrder(slices.Repeat([]*player{a, b, small, c, small}, 10))
	if s.run(); s.peakMemory > 2000<<20 {
		t.Errorf("the servers held %d MB", s.peakMemory>>20)
	}
}
