package actors

import (
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/progress"
)

// This file tells the supervisor that a server is visibly at work, which puts its deadlines off. The
// system has no event for that, so it is polled, but only while a start or an answer takes long.

// A workWatch is what the goroutines of a server know of its work.
type workWatch struct {
	// awaited counts the start and the calls that are under way. wanted wakes the watch for one.
	awaited atomic.Int32
	wanted  chan struct{}
	// hasProcess is set once there is one to look at.
	hasProcess atomic.Bool
	// hasReported says that the server has reported progress since the last look.
	hasReported atomic.Bool
	// isWorking is what the last look found.
	isWorking atomic.Bool
}

func (w *workWatch) begin() {
	w.awaited.Add(1)
	select {
	case w.wanted <- struct{}{}:
	default:
	}
}

func (w *workWatch) end() { w.awaited.Add(-1) }

// watchWork runs for as long as the server lives.
func (s *shared) watchWork() {
	for {
		select {
		case <-s.watch.wanted:
			s.watchWhileAwaited()
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *shared) watchWhileAwaited() {
	const looksPerTimeout = 4
	timeout := time.Duration(min(s.Server.Limits.StartTimeoutSeconds, s.Server.Limits.QueryTimeoutSeconds)) * time.Second
	gap := min(timeout/looksPerTimeout, time.Second)

	w := &s.watch
	defer w.isWorking.Store(false)
	var gauge progress.Gauge
	for {
		if err := actorkit.SleepUntil(s.ctx, time.Now().Add(gap)); err != nil {
			return
		}
		hasReported := w.hasReported.Swap(false)
		if w.awaited.Load() == 0 {
			return
		}
		// Until there is a process, the engine itself is at work on the start.
		isWorking := !w.hasProcess.Load() || gauge.Look(s.process) != progress.Idle || hasReported
		w.isWorking.Store(isWorking)
		if isWorking {
			s.Notify(job.Working{})
		}
	}
}
