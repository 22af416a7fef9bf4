package actors

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file holds a server to its limits on memory and on its scratch. Both are measured
// when a call ends, and memory during a long one too, so an idle server costs nothing.

const (
	// memoryGap spares rapid calls from measuring a tree that cannot have grown by much.
	memoryGap = 25 * time.Millisecond
	// busyMemoryGap is the time between two measurements within a call.
	busyMemoryGap = 250 * time.Millisecond
	// After a walk of the scratch, the next waits this many times as long as
	// that one took, and at least scratchGap.
	scratchRest = 100
	scratchGap  = 100 * time.Millisecond
)

// A meter paces the measurements.
type meter struct {
	// memoryDue and scratchDue are in Unix nanoseconds.
	memoryDue, scratchDue atomic.Int64
	// scratchWanted is set while a walk is waiting to be due.
	scratchWanted atomic.Bool
	// mustWipe has the scratch removed once the process is gone.
	mustWipe atomic.Bool
}

// measure returns the size of the process tree, or 0 if it was measured just
// now. The scratch takes longer, so no call waits for that.
func (s *shared) measure() (int64, error) {
	isFirstToWant := s.meter.scratchWanted.CompareAndSwap(false, true)
	if isFirstToWant {
		s.spawn(s.measureScratch)
	}
	// A server that could not start a helper may call a file clean for that reason.
	if p, ok := s.process.(interface{ OutOfProcesses() bool }); ok && p.OutOfProcesses() {
		return 0, job.OverLimit(s.Server.Name, "%s", job.Overstep(s.Server.Limits, sandbox.ErrProcessLimit))
	}
	now := time.Now()
	if now.UnixNano() < s.meter.memoryDue.Load() {
		return 0, nil
	}
	s.meter.memoryDue.Store(now.Add(memoryGap).UnixNano())
	// An error means that the tree is ending, which the reader will report.
	size, _ := s.process.MemoryBytes()
	if limit := s.Server.Limits.MemoryLimitMB; size > megabytes(limit) {
		const format = "uses %d MB of memory, over its limit of %d (memory_limit_mb)"
		return 0, job.OverLimit(s.Server.Name, format, size>>20, limit)
	}
	return size, nil
}

// meterMemory reports the tree's size until it is stopped, so that the fleet makes room while a
// server grows. A short call costs only a timer.
func (s *shared) meterMemory() (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	report := func() {
		for ctx.Err() == nil {
			size, _ := s.process.MemoryBytes() // an error means that the tree is ending
			if size > 0 {
				s.Notify(job.Measured{MemoryBytes: size})
			}
			_ = actorkit.SleepUntil(ctx, time.Now().Add(busyMemoryGap)) // it fails once ctx has ended
		}
	}
	spawned := make(chan struct{})
	timer := time.AfterFunc(busyMemoryGap, func() {
		s.spawn(report)
		close(spawned)
	})
	return func() {
		cancel()
		// Once the call has ended, the session may be done waiting for its goroutines.
		if hasFired := !timer.Stop(); hasFired {
			<-spawned
		}
	}
}

func (s *shared) measureScratch() {
	due := time.Unix(0, s.meter.scratchDue.Load())
	if err := actorkit.SleepUntil(s.ctx, due); err != nil {
		return
	}
	began := time.Now()
	s.meter.scratchDue.Store(began.Add(scratchGap).UnixNano())
	s.meter.scratchWanted.Store(false)
	if limit := s.Server.Limits.ScratchLimitMB; s.Scratch.Exceeds(megabytes(limit)) {
		s.meter.mustWipe.Store(true)
		s.failOverLimit("wrote more than %d MB to its scratch (scratch_limit_mb)", limit)
	}
	rest := max(scratchGap, scratchRest*time.Since(began))
	s.meter.scratchDue.Store(began.Add(rest).UnixNano())
}

// checkScratch returns a failure if the scratch has let the server down. The server must
// go, since it may remember a failed write as an error in the code.
func (s *shared) checkScratch(watch *scratch.Watch) error {
	trouble := watch.Err()
	if trouble == nil {
		return nil
	}
	s.meter.mustWipe.Store(true)
	return job.Fail(s.Server.Name, messages.CauseFailed, messages.CodeUnavailable, "cannot answer, since %w", trouble)
}

func megabytes(n int) int64 { return int64(n) << 20 }
