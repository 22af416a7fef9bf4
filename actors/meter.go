package actors

import (
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

const (
	// memoryGap spares rapid calls from measuring a tree that cannot have grown
	// by much.
	memoryGap = 25 * time.Millisecond
	// After a walk of the scratch, the next waits this many times as long as
	// that one took, and at least scratchGap.
	scratchRest = 100
	scratchGap  = 100 * time.Millisecond
)

// A meter paces the measurements that are made when a call ends.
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
func (l *shared) measure() (int64, error) {
	if l.meter.scratchWanted.CompareAndSwap(false, true) {
		l.spawn(l.measureScratch)
	}
	// A server that could not start a helper may call a file clean for that reason.
	if p, ok := l.process.(interface{ OutOfProcesses() bool }); ok && p.OutOfProcesses() {
		return 0, l.failure(messages.CauseLimit, messages.CodeLimitExceeded, "%s", job.Overstep(l.Server.Limits, sandbox.ErrProcessLimit))
	}
	now := time.Now()
	if now.UnixNano() < l.meter.memoryDue.Load() {
		return 0, nil
	}
	l.meter.memoryDue.Store(now.Add(memoryGap).UnixNano())
	// An error means that the tree is ending, which the reader will report.
	size, _ := l.process.MemoryBytes()
	if limit := l.Server.Limits.MemoryLimitMB; size > megabytes(limit) {
		return 0, l.failure(messages.CauseLimit, messages.CodeLimitExceeded, "uses %d MB of memory, over its limit of %d (memory_limit_mb)", size>>20, limit)
	}
	return size, nil
}

// distrust returns a failure if the scratch has let the server down, and otherwise err. The
// server must go, since it may remember a failed write as an error in the code.
func (l *shared) distrust(watch *scratch.Watch, err error) error {
	trouble := watch.Err()
	if trouble == nil {
		return err
	}
	l.meter.mustWipe.Store(true)
	return l.failure(messages.CauseFailed, messages.CodeUnavailable, "cannot answer, since %w", trouble)
}

func (l *shared) measureScratch() {
	if _, err := pause(l.ctx, time.Unix(0, l.meter.scratchDue.Load()), nil, nil); err != nil {
		return
	}
	began := time.Now()
	l.meter.scratchDue.Store(began.Add(scratchGap).UnixNano())
	l.meter.scratchWanted.Store(false)
	if limit := l.Server.Limits.ScratchLimitMB; l.Scratch.Exceeds(megabytes(limit)) {
		l.meter.mustWipe.Store(true)
		l.fail(messages.CauseLimit, messages.CodeLimitExceeded, "wrote more than %d MB to its scratch (scratch_limit_mb)", limit)
	}
	l.meter.scratchDue.Store(began.Add(max(scratchGap, scratchRest*time.Since(began))).UnixNano())
}
