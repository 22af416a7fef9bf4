package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func fleet(change func(*lspfleet.FleetConfig)) func(*lspfleet.Config) {
	return func(c *lspfleet.Config) { change(&c.Fleet) }
}

func budget(n int) func(*lspfleet.Config) {
	return fleet(func(f *lspfleet.FleetConfig) { f.MaxServers = n })
}

func queued(t *testing.T, r *fake.Rig, n int) {
	t.Helper()
	kit.Eventually(t, fmt.Sprint(n, " are queued"), func() bool { return r.Engine.Stats().Queued == n })
}

func TestTenRootsTwoServers(t *testing.T) {
	census := &fake.Census{Backend: sandbox.Namespaces{}}
	if kit.Unconfined() {
		census.Backend = sandbox.Unconfined{}
	}
	r := rig(t, fake.Setup{Configure: budget(2), Options: []lspfleet.Option{lspfleet.WithBackend(census)}})
	var wg sync.WaitGroup
	for range 10 {
		s := r.Beside("")
		q := s.Command("root")
		wg.Go(func() {
			if result, err := s.Query(t.Context(), q); err != nil || result.Hover != s.Root() {
				t.Errorf("%s was answered by %s (%v)", s.Root(), result.Hover, err)
			}
		})
	}
	wg.Wait()
	kit.Equal(t, "the most trees at once", census.Peak(), 2)
	stats := r.Engine.Stats()
	kit.Equal(t, "starts, evictions and live", fmt.Sprint(stats.Starts, stats.Discards[messages.CauseBudget], stats.Live), "10 8 2")
}

func TestEvictsAnIdleServerAndKeepsItsAccount(t *testing.T) {
	busy := rig(t, fake.Setup{Configure: budget(2)})
	held := busy.Go(t.Context(), busy.Command("gate busy"))
	busy.Reached("busy")
	stale, newcomer := busy.Beside(""), busy.Beside("")
	stale.Edit("a.fk", "error old\n")
	newcomer.Do("id")
	evicted := busy.Events.Nth(t, 1, messages.EventEvicted)
	kit.Equal(t, "the evicted session", evicted.SessionID, stale.ID())
	kit.Equal(t, "the cause", evicted.Cause, messages.CauseBudget)

	stale.Write("a.fk", "error old\nerror new\n")
	reports(t, stale.Report("a.fk"), messages.Checked, "a.fk:2 new")
	busy.Open("busy")
	kit.Check(t, <-held)
	kit.Equal(t, "the busy session's starts", busy.Status().Starts, 1)
}

func TestIdleTimeout(t *testing.T) {
	r := rig(t, fake.Setup{Configure: fleet(func(f *lspfleet.FleetConfig) { f.IdleTimeoutSeconds = 0.05 })})
	r.Do("daemon")
	discarded(t, r, messages.CauseIdle)
}

func TestMaxStarting(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{OnStart: "gate start"}, Configure: fleet(func(f *lspfleet.FleetConfig) { f.MaxStarting = 1 })})
	first := r.Go(t.Context(), r.Command("id"))
	r.Reached("start")
	other := r.Beside("-- gate-start --\n")
	second := other.Go(t.Context(), other.Command("id"))
	queued(t, r, 1)
	kit.Equal(t, "the servers starting", r.Engine.Stats().Starting, 1)
	r.Open("start")
	kit.Check(t, <-first)
	kit.Check(t, <-second)
}

func TestQueueIsFairAndBounded(t *testing.T) {
	r := rig(t, fake.Setup{Configure: fleet(func(f *lspfleet.FleetConfig) { f.MaxServers, f.MaxQueued = 1, 4 })})
	calls := []<-chan error{r.Go(t.Context(), r.Command("gate busy"))}
	r.Reached("busy")
	for i := range 4 {
		child := r.With(r.Child())
		calls = append(calls, child.Go(t.Context(), child.Command("id")))
		queued(t, r, i+1)
	}
	fails(t, r.With(r.Child()).Try("id"), messages.CodeOverloaded, "max_queued")

	// Another session takes the flooder's last place, and is served second.
	other := r.Beside("")
	served := other.Go(t.Context(), other.Command("id"))
	fails(t, <-calls[4], messages.CodeOverloaded)
	r.Open("busy")
	for _, done := range append(calls[:4], served) {
		kit.Check(t, <-done)
	}
	kit.Equal(t, "the third to start", r.Events.Nth(t, 3, messages.EventStarted).SessionID, other.ID())
}

func TestServerThatIsNeverIdleYieldsItsSlot(t *testing.T) {
	r := rig(t, fake.Setup{Configure: budget(1)})
	q, stop := r.Command("id"), make(chan struct{})
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for {
				select {
				case <-stop:
					return
				case err := <-r.Go(t.Context(), q):
					if err != nil {
						t.Error("a call of the flooder was lost:", err)
					}
				}
			}
		})
	}
	r.Events.Nth(t, 1, messages.EventStarted)
	r.Beside("").Do("id")
	close(stop)
	wg.Wait()
}

func TestTwoServersOneSlot(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { withLinter(c); budget(1)(c) }})
	var calls []<-chan error
	for range 3 {
		s := r.Beside("-- a.fk --\n")
		calls = append(calls, s.Go(t.Context(), diagnostics("a.fk")))
	}
	reports(t, r.Edit("a.fk", "error both\n"), messages.Checked, "a.fk:1 both")
	for _, done := range calls {
		kit.Check(t, <-done)
	}
	kit.Equal(t, "the most slots in use", r.Engine.Stats().PeakLive, 1)
}

func TestAdmissionRespectsFleetMemory(t *testing.T) {
	r := rig(t, fake.Setup{Configure: fleet(func(f *lspfleet.FleetConfig) { f.MaxMemoryMB = 100 })})
	r.Do("grow 60")
	kit.Eventually(t, "the fleet has its measured size", func() bool {
		r.Do("id")
		size := r.Engine.Stats().Servers[0].MemoryBytes >> 20
		return size >= 60 && size <= 100
	})
	r.Beside("").Do("id")
	kit.Equal(t, "the evicted session", r.Events.Nth(t, 1, messages.EventEvicted).SessionID, r.ID())
	kit.Equal(t, "the most slots in use", r.Engine.Stats().PeakLive, 1)
}

func TestServerIsMeasuredInTheMiddleOfACall(t *testing.T) {
	r := rig(t, fake.Setup{})
	ctx, cancel := context.WithCancel(t.Context())
	done := r.Go(ctx, r.Command("grow 60 & gate never"))
	r.Reached("never")
	kit.Eventually(t, "a measured size has replaced the estimate", func() bool {
		size := r.Engine.Load().MemoryBytes >> 20
		return size >= 60 && size != 512
	})
	cancel()
	fails(t, <-done, messages.CodeCancelled)
}

func TestCancelledChildLeavesItsParentAlone(t *testing.T) {
	r := rig(t, fake.Setup{})
	id, child := r.Do("id"), r.With(r.Child())
	ctx, cancel := context.WithCancel(t.Context())
	done := child.Go(ctx, child.Command("gate never"))
	r.Reached("never")
	cancel()
	fails(t, <-done, messages.CodeCancelled)
	kit.Equal(t, "the discarded session", r.Events.Nth(t, 1, messages.EventDiscarded).SessionID, child.ID())
	kit.Equal(t, "the parent's process", r.Do("id"), id)
}

func TestNestedWorktree(t *testing.T) {
	r := rig(t, fake.Setup{Files: project + "-- trees/x/.git --\ngitdir: /elsewhere/.git/worktrees/x\n-- trees/x/use.fk --\ncall f 1\n"})
	r.Do("id")
	child := r.With(r.Child(lspfleet.WithRoot(r.Abs("trees/x"))))
	reports(t, child.Edit("mine.fk", "error child's\n"), messages.Checked, "mine.fk:1 child's")
	child.Write("shell.fk", "")
	kit.Check(t, r.Rescan(t.Context()))
	reports(t, r.Edit("lib.fk", library(2, "body")), messages.Checked, "one.fk:2 no func f 1", "sub/two.fk:1 no func f 1")
	lacks(t, r.Do("history"), "trees/x")
}

func TestScratchOutlivesDiscardsButNotTwoCrashes(t *testing.T) {
	r := rig(t, fake.Setup{})
	r.Do("write ~/cache warm")
	for _, end := range []string{"fail 1 broke", "crash", "fail 1 broke", "crash"} {
		fails(t, r.Try(end), messages.CodeServerFailed)
		kit.Equal(t, "the cache after "+end, r.Do("read ~/cache"), "ok warm")
	}
	fails(t, r.Try("crash"), messages.CodeServerFailed)
	kit.Contains(t, r.Do("read ~/cache"), "no such file")
}

const trusted = "-- a.fk --\ncheck write ~/cache warm\n"

func TestWarmTemplateIsCopyOnWrite(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) {
			parent := rig(t, fake.Setup{Configure: on(backend)})
			kit.Check(t, parent.Engine.Warm(t.Context(), kit.Workspace(t, trusted)))
			child, sibling := parent.With(parent.Child()), parent.With(parent.Child())
			sibling.Do("id")
			kit.Equal(t, "the child's cache", child.Do("read ~/cache"), "ok warm")
			kit.Equal(t, "its own writes", child.Do("write ~/extra x & write ~/cache poisoned & read ~/cache"), "ok poisoned")
			for _, other := range []*fake.Rig{parent, sibling, parent.Beside("")} {
				kit.Equal(t, "another's cache", other.Do("read ~/cache"), "ok warm")
				kit.Contains(t, other.Do("read ~/extra"), "no such file")
			}
			child.Invalidate()
			kit.Equal(t, "its cache after a discard", child.Do("read ~/cache"), "ok poisoned")
		})
	}
}

func TestWarmTemplateIsKeptBetweenRuns(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	run := func(s script.Script) *fake.Rig {
		s.Tag = cache
		return fake.New(t, fake.Setup{Script: s, Configure: fleet(func(f *lspfleet.FleetConfig) { f.CacheDir = cache })})
	}
	read := func(r *fake.Rig) string {
		defer func() { kit.Check(t, r.Engine.Close()) }()
		return r.Do("read ~/cache")
	}
	kit.Check(t, run(script.Script{}).Engine.Warm(t.Context(), kit.Workspace(t, trusted)))
	kit.Equal(t, "the cache", read(run(script.Script{})), "ok warm")
	kit.Contains(t, read(run(script.Script{Source: "another version"})), "no such file")

	archives, _ := filepath.Glob(cache + "/*")
	kit.Check(t, os.Truncate(archives[0], 100))
	kit.Contains(t, read(run(script.Script{})), "no such file")
}

func TestMetrics(t *testing.T) {
	reader := metric.NewManualReader()
	r := rig(t, fake.Setup{Options: []lspfleet.Option{lspfleet.WithMeterProvider(metric.NewMeterProvider(metric.WithReader(reader)))}})
	fails(t, r.Try("crash"), messages.CodeServerFailed)
	r.Do("id")

	var data metricdata.ResourceMetrics
	kit.Check(t, reader.Collect(t.Context(), &data))
	var got []string
	for _, m := range data.ScopeMetrics[0].Metrics {
		var points []metricdata.DataPoint[int64]
		switch d := m.Data.(type) {
		case metricdata.Gauge[int64]:
			points = d.DataPoints
		case metricdata.Sum[int64]:
			points = d.DataPoints
		case metricdata.Histogram[float64]:
			for _, p := range d.DataPoints {
				points = append(points, metricdata.DataPoint[int64]{Attributes: p.Attributes, Value: int64(p.Count)})
			}
		}
		for _, p := range points {
			line := m.Name
			for _, attribute := range p.Attributes.ToSlice() {
				if attribute.Key != "worker" {
					line += " " + attribute.Value.AsString()
				}
			}
			got = append(got, fmt.Sprint(line, " ", p.Value))
		}
	}
	for _, want := range []string{
		"lspfleet.sessions 1", "lspfleet.servers.live 1", "lspfleet.servers.queued 0", "lspfleet.servers.starts 2",
		"lspfleet.servers.discards failed 1", "lspfleet.call.duration hover ok 1", "lspfleet.call.duration hover server_failed 1",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}
