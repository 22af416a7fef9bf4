package eviction

import (
	"testing"
	"time"
)

const ms = time.Millisecond

// A session makes pauses on a clock of its own.
type session struct {
	Model
	History
	now time.Time
}

func (s *session) pause(cost time.Duration, lengths ...time.Duration) {
	for _, length := range lengths {
		s.Started(&s.History, cost)
		s.Pause(&s.History, s.now)
		s.now = s.now.Add(length)
		s.Resume(&s.History, s.now)
	}
}

// after begins a pause, and judges it at some later time.
func (s *session) after(cost, idle time.Duration) Verdict {
	if s.paused.IsZero() {
		s.Started(&s.History, cost)
		s.Pause(&s.History, s.now)
	}
	return s.Judge(&s.History, s.now.Add(idle))
}

func newSession() *session { return &session{now: time.Unix(1e9, 0)} }

func TestWithNothingLearnedAServerIsHeldForItsCost(t *testing.T) {
	for cost, want := range map[time.Duration]time.Duration{ms: MinHold, 300 * ms: 300 * ms, time.Minute: MaxHold} {
		if got := newSession().after(cost, 0); got != (Verdict{Hold: want}) {
			t.Errorf("a start of %v: %+v, want a hold of %v", cost, got, want)
		}
	}
}

func TestAServerIsHeldWithinABurstAndNotAfterIt(t *testing.T) {
	for calls, held := range []bool{true, true, true, false} {
		s := newSession()
		for range 5 {
			s.pause(300*ms, 200*ms, 200*ms, 200*ms, 5*time.Second)
		}
		for range calls {
			s.pause(300*ms, 200*ms)
		}
		if v := s.after(300*ms, 0); v.Hold >= 200*ms != held || v.Worth > 1 != held {
			t.Errorf("after call %d: %+v", calls+1, v)
		}
	}
}

func TestAPauseThatCostsMoreThanAStartIsNotWaitedFor(t *testing.T) {
	s := newSession()
	s.pause(100*ms, 400*ms, 400*ms, 400*ms, 400*ms)
	fresh, due, overdue := s.after(100*ms, 0), s.after(100*ms, 380*ms), s.after(100*ms, time.Second)
	if fresh.Hold != 0 || due.Hold == 0 || due.Worth <= fresh.Worth || overdue != (Verdict{}) {
		t.Errorf("fresh %+v, due %+v, overdue %+v", fresh, due, overdue)
	}
}

func TestSessionsThatNeverComeBackAreNotWaitedFor(t *testing.T) {
	s := newSession()
	for range 3 {
		s.Pause(new(History), s.now)
	}
	s.now = s.now.Add(MaxHold)
	if v := s.after(time.Second, 0); v != (Verdict{}) {
		t.Errorf("%+v", v)
	}
}

func TestOldHabitsFade(t *testing.T) {
	s := newSession()
	for range 1000 {
		s.pause(300*ms, 100*ms, time.Second)
	}
	for range 100 {
		s.pause(300*ms, 10*time.Second)
	}
	if v := s.after(300*ms, 0); v.Hold != 0 {
		t.Errorf("%+v", v)
	}
}

func TestOnlyTwoUnusualStartsSetASessionApart(t *testing.T) {
	const usual = 500 * ms
	for _, c := range []struct {
		starts []time.Duration
		want   time.Duration
	}{
		{[]time.Duration{6000 * ms}, usual},
		{[]time.Duration{6000 * ms, 700 * ms}, usual},
		{[]time.Duration{900 * ms, 900 * ms}, usual},
		{[]time.Duration{9000 * ms, 4000 * ms}, 4000 * ms},
		{[]time.Duration{20 * ms}, usual},
		{[]time.Duration{20 * ms, 30 * ms}, 30 * ms},
	} {
		s := newSession()
		for range 5 {
			s.Started(new(History), usual)
		}
		for _, took := range c.starts {
			s.Started(&s.History, took)
		}
		if got := s.cost(&s.History); got != c.want {
			t.Errorf("after starts of %v, the next is put at %v, want %v", c.starts, got, c.want)
		}
	}
}
