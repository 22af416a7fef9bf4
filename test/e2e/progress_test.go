package e2e

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// twoSeconds is for work that the fake keeps up for three.
var twoSeconds = limits(func(l *lspfleet.Limits) { l.StartTimeoutSeconds, l.QueryTimeoutSeconds = 2, 2 })

func TestSlowStartIsWaitedFor(t *testing.T) {
	kit.Slow(t)
	r := rig(t, fake.Setup{Script: script.Script{OnStart: "narrate 3000"}, Configure: twoSeconds})
	fails(t, r.Try("id"), messages.CodeTimeout, "still at it")
	reports(t, r.Edit("a.fk", "error late\n"), messages.Checked, "a.fk:1 late")
	kept(t, r)
}

func TestSlowQueryIsAnsweredOnTimeAndKeepsItsServer(t *testing.T) {
	kit.Slow(t)
	r := rig(t, fake.Setup{Configure: twoSeconds})
	fails(t, r.Try("narrate 3000"), messages.CodeTimeout, "still at work")
	idle(t, r)
	kept(t, r)
}

func TestEndlessWorkEndsAtTheCeiling(t *testing.T) {
	kit.Slow(t)
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { twoSeconds(c); c.Limits.MaxTimeoutFactor = 2 }})
	report := r.Edit("a.fk", "check narrate 999000\n")
	reports(t, report, messages.Unavailable)
	fails(t, report.Files[0].Error, messages.CodeTimeout, "worked for 4 s", "max_timeout_factor")
	discarded(t, r, messages.CauseTimeout)
}

// With this time-out, a server that is silent has half a second to find the fault.
func TestSlowServerIsNotTakenToMissThePlantedFault(t *testing.T) {
	kit.Slow(t)
	r := rig(t, fake.Setup{Script: script.Script{Mode: script.Push}, Configure: func(c *lspfleet.Config) { twoSeconds(c); genericFault(c) }})
	report := r.Edit("a.fk", "check narrate 1000\n")
	reports(t, report, messages.Checked)
	gaps(t, report)
}

func TestWriteWhoseDeadlinePassesKeepsItsServer(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{OnStart: "gate start"}})
	ctx, expire := context.WithCancel(t.Context())
	done := writeAside(expiring{ctx}, r, "a.fk", "error late\n")
	r.Reached("start")
	expire()
	fails(t, <-done, messages.CodeTimeout)
	r.Open("start")
	reports(t, r.Report(), messages.Checked, "a.fk:1 late")
	kept(t, r)
}

// reviewAside starts a review, whose report arrives on the channel.
func reviewAside(r *fake.Rig) <-chan messages.Report {
	done := make(chan messages.Report, 1)
	go func() {
		report, _ := r.Review(r.T.Context())
		done <- report
	}()
	return done
}

func TestTheEndOfATurnIsServedFirstAndAnEarlyStartLast(t *testing.T) {
	r := judged(t, "", budget(1), shortWait)
	busy := r.Go(t.Context(), r.Command("gate busy"))
	r.Reached("busy")
	early, writer, ender := r.Beside(""), r.Beside(""), r.Beside("")
	started := make(chan error, 1)
	go func() { started <- early.Start(t.Context(), "fake") }()
	queued(t, r, 1)
	writer.Edit("a.fk", "error first\n")
	queued(t, r, 2)
	ender.Edit("a.fk", "error second\n")
	queued(t, r, 3)
	verdict := reviewAside(ender)
	queued(t, r, 4)

	r.Open("busy")
	kit.Check(t, <-busy)
	kit.Check(t, <-started)
	problems(t, (<-verdict).Diagnostics, "a.fk:1 second")
	second, third := r.Events.Nth(t, 2, messages.EventStarted), r.Events.Nth(t, 3, messages.EventStarted)
	kit.Equal(t, "the checker is the next to start", second.Checker && second.SessionID == ender.ID(), true)
	kit.Equal(t, "the one after that", third.SessionID, writer.ID())
}

func TestChecksAndVerdictsWaitOnForASlot(t *testing.T) {
	kit.Slow(t)
	r := judged(t, "", budget(1), shortWait, limits(func(l *lspfleet.Limits) { l.SlotWaitSeconds, l.MaxTimeoutFactor = 2, 60 }))
	busy := r.Go(t.Context(), r.Command("gate busy"))
	r.Reached("busy")
	writer, ender := r.Beside(""), r.Beside("")
	writer.Edit("a.fk", "error first\n")
	ender.Edit("a.fk", "strict second\n")
	verdict := reviewAside(ender)
	queued(t, r, 3)
	fails(t, r.Beside("").Try("id"), messages.CodeOverloaded) // which came last, and has waited its time

	r.Open("busy")
	kit.Check(t, <-busy)
	reports(t, <-verdict, messages.Checked, "a.fk:1 second")
	reports(t, writer.Report(), messages.Checked, "a.fk:1 first")
}

// A saturated machine gives its processes no time. It notes the priority at which each checker starts.
type saturated struct {
	sandbox.Backend
	canHurry bool

	mu         sync.Mutex
	startedLow []bool
	hurries    int
}

func (s *saturated) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	if slices.Contains(spec.Args, "check") {
		s.mu.Lock()
		s.startedLow = append(s.startedLow, spec.LowPriority)
		s.mu.Unlock()
	}
	p, err := s.Backend.Start(ctx, spec)
	return starved{p, s}, err
}

func (s *saturated) hasHurried(startedLow ...bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hurries > 0 && slices.Equal(s.startedLow, startedLow)
}

type starved struct {
	sandbox.Process
	machine *saturated
}

func (starved) Effort() (time.Duration, bool) { return 0, true }

func (p starved) Hurry() bool {
	p.machine.mu.Lock()
	defer p.machine.mu.Unlock()
	p.machine.hurries++
	return p.machine.canHurry
}

func TestARunAheadGetsItsFullPriorityForTheEndOfATurn(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	for name, startedLow := range map[string][]bool{"raised": {true}, "started again": {true, false}} {
		t.Run(name, func(t *testing.T) {
			machine := &saturated{Backend: sandbox.Namespaces{}, canHurry: name == "raised"}
			if kit.Unconfined() {
				machine.Backend = sandbox.Unconfined{}
			}
			r := rig(t, fake.Setup{HasChecker: true, Options: []lspfleet.Option{lspfleet.WithBackend(machine)}})
			r.Edit("a.fk", "judge gate g\nstrict fresh\n")
			r.Reached("g")
			verdict := reviewAside(r)
			kit.Eventually(t, "it has its full priority", func() bool { return machine.hasHurried(startedLow...) })
			r.OpenForChecker("g")
			report := <-verdict
			reports(t, report, messages.Checked, "a.fk:2 fresh")
			gaps(t, report)
		})
	}
}
