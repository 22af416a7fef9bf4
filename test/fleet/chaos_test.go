//go:build linux

package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A holding is what a process has of everything that could leak.
type holding struct {
	Goroutines, Threads, Descriptors, Children, Mounts int
	HeapKB                                             int
}

func measure() (h holding) {
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	threads, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range threads {
		children, _ := os.ReadFile(list) // zombies are among them
		h.Children += len(strings.Fields(string(children)))
	}
	descriptors, _ := os.ReadDir("/proc/self/fd")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	h.Goroutines, h.Threads, h.Descriptors = runtime.NumGoroutine(), len(threads), len(descriptors)
	h.Mounts, h.HeapKB = strings.Count(string(mounts), "\n"), int(memory.HeapAlloc>>10)
	return h
}

// The Go runtime keeps idle threads, and the records of finished goroutines, up
// to the most that it ever needed at once. Neither grows with the faults.
const (
	spareThreads = 48
	spareHeapKB  = 4 << 10
)

// chaos is the shared state of a run.
type chaos struct {
	t      *testing.T
	fleet  fleet
	panics sync.Map

	mu            sync.Mutex
	calls, faults int
	// answered counts the calls that no fault was aimed at, and that were right.
	answered int
	lateness time.Duration
}

type victim struct {
	actor   actorkit.Actor
	session string
}

func TestChaos(t *testing.T) {
	kit.Slow(t)
	if !t.Run("warm-up", func(t *testing.T) { runChaos(t, 10, 10) }) {
		return
	}
	base := measure()
	t.Run("run", func(t *testing.T) { runChaos(t, size(20, 1000), size(25, 50)) })
	kit.Eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= base.Goroutines })
	after := measure()
	t.Logf("before: %+v\n after: %+v", base, after)
	if after.Descriptors != base.Descriptors || after.Children != 0 || after.Mounts != base.Mounts ||
		after.Threads > base.Threads+spareThreads || after.HeapKB > base.HeapKB+spareHeapKB {
		t.Error("something leaked")
	}
}

func runChaos(t *testing.T, sessions, calls int) {
	c := &chaos{t: t, fleet: newFleet(t, true)}
	actorkit.SetFault(func(actor actorkit.Actor, session string) {
		if _, ok := c.panics.LoadAndDelete(victim{actor, session}); ok {
			panic("chaos")
		}
	})
	defer actorkit.SetFault(nil)

	began := time.Now()
	agents := families(t, c.fleet, sessions)
	var wg sync.WaitGroup
	for _, a := range agents {
		wg.Go(func() {
			for range calls {
				c.step(a)
			}
			c.settle(a)
		})
	}
	wg.Wait()
	for _, a := range agents {
		kit.Check(t, a.Close())
	}

	// All is given back while the engine still runs, and not only by its Close.
	stats := c.fleet.Stats()
	scratch, _ := filepath.Glob(filepath.Join(c.fleet.scratch, "*", "*"))
	if stats.Sessions+stats.Live+stats.Queued+stats.Starting != 0 || stats.Actors != 1 || stats.MemoryBytes != 0 ||
		scratch != nil || fake.Running(c.fleet.scratch) != nil || c.fleet.census.Peak() > maxServers {
		t.Errorf("left: %+v, scratch %v, processes %v; peak %d", stats, scratch, fake.Running(c.fleet.scratch), c.fleet.census.Peak())
	}
	// A fault may land on the call after its own, but on no more than that.
	if spared := c.calls - c.faults; c.answered < spared-c.faults || c.faults == 0 {
		t.Errorf("only %d of %d calls were answered, beside %d faults", c.answered, spared, c.faults)
	}
	if stats.Discards[messages.CauseFailed]+stats.Discards[messages.CausePanic] == 0 {
		t.Errorf("no fault reached a server: %v", stats.Discards)
	}
	t.Logf("%d calls, %d answered, %d faults, %d starts in %.0f s; ended: %v; latest return %v past its deadline",
		c.calls, c.answered, c.faults, stats.Starts, time.Since(began).Seconds(), stats.Discards, c.lateness.Round(time.Millisecond))
}

// step makes one call, which is one time in nine struck by a fault.
func (c *chaos) step(a *agent) {
	var err error
	struck := a.random.IntN(9) == 0
	isVerdict := a.random.IntN(4) == 0
	if struck && isVerdict {
		err = c.strikeChecker(a)
	} else if struck {
		err = c.strike(a)
	} else if isVerdict {
		err = c.within(5*time.Minute, a.endTurn)
	} else {
		err = c.within(5*time.Minute, a.work)
	}
	// An earlier fault may land on this call, but none may change an answer.
	if err != nil && kit.Code(err) == "" {
		c.t.Error(err)
	}
	c.reopen(a, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls++; struck {
		c.faults++
	} else if err == nil {
		c.answered++
	}
}

// reopen gives an agent a new session, if err says that its own has ended.
func (c *chaos) reopen(a *agent, err error) {
	if kit.Code(err) != messages.CodeClosed {
		return
	}
	closed := a.Close()
	if a.Session, err = c.fleet.NewSession(a.root); closed != nil || err != nil {
		c.t.Error(closed, err)
	}
}

// settle wants a right answer once an agent's faults are over. A few tries may
// yet meet one that was planted, or one that closes its parent.
func (c *chaos) settle(a *agent) {
	var err error
	for range 8 {
		if err = c.within(5*time.Minute, a.work); err == nil {
			return
		}
		c.reopen(a, err)
	}
	c.t.Errorf("%s never recovered: %v", a.name, err)
}

// within runs a call with a deadline, and notes how long after that it returned.
func (c *chaos) within(limit time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(c.t.Context(), limit)
	defer cancel()
	watchdog := time.AfterFunc(limit+kit.Patience, func() { panic("a call did not return after its deadline") })
	defer watchdog.Stop()
	err := call(ctx)
	deadline, _ := ctx.Deadline()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lateness = max(c.lateness, time.Since(deadline))
	return err
}

var misdeeds = []string{
	"crash", "daemon & crash", "fail -32603 broke", `print garbage\n & hang`, "reply [1]",
	`print Content-Length: 99999999999\r\n\r\n & hang`, "requests 2100 & hang", "notifications 200 & stderr 100000 & crash",
}

func (c *chaos) strike(a *agent) error {
	// With the server up, the fault lands on it and not in the queue.
	if err := a.Start(c.t.Context(), "fake"); err != nil {
		return err
	}
	asWrite, moment := a.random.IntN(3) == 0, time.Duration(a.random.IntN(20_000))*time.Microsecond
	// A check that was cut short is still owed, and must not meet the same fault again.
	defer func() {
		kit.Check(c.t, a.write("fault.fk", ""))
		if asWrite {
			a.Invalidate()
		}
	}()
	do := func(command string) func(context.Context) error {
		return func(ctx context.Context) error {
			if err := a.write("fault.fk", "do "+command+"\ncheck "+command); err != nil {
				return err
			}
			if asWrite {
				report, err := a.AfterWrite(ctx, "fault.fk")
				if report.Status == messages.Checked {
					return errors.New("a failed check passed for clean: " + command)
				}
				return err
			}
			_, err := a.Query(ctx, messages.Query{Action: messages.Hover, Path: "fault.fk", Line: 1, Column: 1})
			if err == nil {
				return errors.New("a failed query was answered: " + command)
			}
			return err
		}
	}
	interrupted := func(interrupt func(context.CancelFunc)) error {
		return c.within(time.Second, func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			done := make(chan struct{})
			time.AfterFunc(moment, func() { interrupt(cancel); close(done) })
			defer func() { <-done }()
			return do("hang")(ctx)
		})
	}
	switch session := a.Session; a.random.IntN(10) {
	case 0:
		return c.within(moment+time.Millisecond, do("hang"))
	case 1:
		return interrupted(func(cancel context.CancelFunc) { cancel() })
	case 2:
		return interrupted(func(context.CancelFunc) { session.Invalidate() })
	case 3:
		return interrupted(func(context.CancelFunc) { _ = session.Close() })
	case 4, 5:
		actors := []actorkit.Actor{actorkit.Server, actorkit.Documents, actorkit.Diagnostics, actorkit.Supervisor}
		c.panics.Store(victim{actors[a.random.IntN(len(actors))], a.ID()}, true)
		return c.within(5*time.Minute, a.work)
	default:
		return c.within(5*time.Minute, do(misdeeds[a.random.IntN(len(misdeeds))]))
	}
}
