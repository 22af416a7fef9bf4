package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/progress"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file gives a job that is at work more time, and one that somebody waits for its full priority.

// A deadline ends a job that has shown no sign of work for its time-out, or has reached its ceiling.
type deadline struct {
	limit progress.Limit
	began time.Time

	mu        sync.Mutex
	timer     *time.Timer
	isStopped bool
}

func newDeadline(limits config.Limits, end context.CancelCauseFunc) *deadline {
	d := &deadline{limit: progress.LimitOf(limits, limits.CheckerTimeoutSeconds), began: time.Now()}
	d.timer = time.AfterFunc(d.limit.Timeout, func() {
		if d.limit.IsAtCeiling(d.began) {
			end(fmt.Errorf("it worked for %.0f s, and did not end (max_timeout_factor)", d.limit.Ceiling.Seconds()))
		} else {
			end(fmt.Errorf("it did not end within %d s (checker_timeout_seconds)", limits.CheckerTimeoutSeconds))
		}
	})
	return d
}

// putOff takes a sign of work.
func (d *deadline) putOff() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.isStopped {
		d.timer.Reset(d.limit.Left(d.began, time.Now()))
	}
}

func (d *deadline) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isStopped = true
	d.timer.Stop()
}

// errHeldBack ends a command that is to be started again, at full priority. An ordinary user cannot take
// a nice value back. That costs nothing while processors are free, so it is ended only if it is starved.
var errHeldBack = errors.New("it is held back by its low priority")

// starvedLooks is for how many looks in a row it must be so. A shorter wait costs less than a new start.
const starvedLooks = 4

// watchPace runs until a command has exited. isLow says that it was started at low priority.
func (r *commands) watchPace(
	ctx context.Context, process sandbox.Process, isLow bool, exited <-chan struct{}, stop context.CancelCauseFunc,
) {
	var gauge progress.Gauge
	isStuckLow := false
	starved := 0
	for {
		select {
		case <-exited:
			return
		case <-time.After(measureGap):
		}
		pace := gauge.Look(process)
		if pace != progress.Idle {
			r.deadline.putOff()
		}
		starved++
		if pace != progress.Starved {
			starved = 0
		}
		if isLow {
			isUrgent, _ := r.Owner.IsUrgent(ctx) // an error means that the run is ending
			if isUrgent {
				isLow = false
				isRestored := hurry(process)
				isStuckLow = !isRestored
			}
		}
		if isStuckLow && starved >= starvedLooks {
			stop(errHeldBack)
		}
	}
}

// hurry reports whether a process now has its full priority.
func hurry(process sandbox.Process) bool {
	p, ok := process.(interface{ Hurry() bool })
	return ok && p.Hurry()
}

// kill restores a process's priority first. It needs a processor to end, and the next run waits for that.
func kill(process sandbox.Process) {
	hurry(process)
	process.Kill()
}
