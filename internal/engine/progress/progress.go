// Package progress has the deadlines that go by progress.
//
// On a busy machine a sound program may need many times its time-out. To discard it then only
// makes the next one start from nothing. So a time-out counts from the last sign of work, which
// a [Gauge] looks for. A busy loop shows such signs for ever, so there is a ceiling too.
package progress

import (
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/sandbox"
)

// maxCeiling is also the longest that a hook waits for a late verdict.
const maxCeiling = time.Hour

// A Limit bounds one piece of work.
type Limit struct {
	// Timeout is how long it may go with no sign of work, and Ceiling how long in all.
	Timeout, Ceiling time.Duration
}

// LimitOf takes one of the time-outs of l.
func LimitOf(l config.Limits, timeoutSeconds int) Limit {
	timeout := time.Duration(timeoutSeconds) * time.Second
	return Limit{Timeout: timeout, Ceiling: min(timeout*time.Duration(l.MaxTimeoutFactor), maxCeiling)}
}

// Left is the time that remains for work which began at one time, and last showed a sign at another.
func (l Limit) Left(began, workedAt time.Time) time.Duration {
	idle := min(time.Since(began), time.Since(workedAt))
	return min(l.Timeout-idle, l.Ceiling-time.Since(began))
}

// IsAtCeiling reports whether such work has had all the time that signs of work can earn it.
func (l Limit) IsAtCeiling(began time.Time) bool {
	return l.Ceiling > l.Timeout && time.Since(began) >= l.Ceiling
}

// A Pace is how a process tree has fared between two looks.
type Pace int

// The paces.
const (
	// Idle is also the pace of a tree that cannot be measured.
	Idle Pace = iota
	// Starved wants a processor, and gets less than half of one.
	Starved
	Working
)

// leastShare is the share of a processor that counts as work. The timers and the collector of an
// idle runtime take less.
const leastShare = 0.1

// A Gauge tells the pace of one process tree. The zero value is ready.
type Gauge struct {
	lookedAt    time.Time
	used        time.Duration
	wasRunnable bool
}

// Look gives the pace since the last look. The first finds the tree idle.
func (g *Gauge) Look(process sandbox.Process) Pace {
	measurable, ok := process.(interface{ Effort() (time.Duration, bool) })
	if !ok {
		return Idle
	}
	used, isRunnable := measurable.Effort()
	last := *g
	*g = Gauge{lookedAt: time.Now(), used: used, wasRunnable: isRunnable}
	if last.lookedAt.IsZero() {
		return Idle
	}
	share := float64(used-last.used) / float64(g.lookedAt.Sub(last.lookedAt))
	switch {
	case share < 0:
		return Working // a process has ended, and has taken its time with it
	case isRunnable && last.wasRunnable && share < 0.5:
		return Starved // one look alone may catch an idle tree as a timer wakes it
	case share >= leastShare:
		return Working
	}
	return Idle
}
