//go:build linux

package fleet

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// BenchmarkOverBudgetBursts has 40 sessions on 4 slots. A start takes 300 ms, and in
// each round a session makes 4 calls 200 ms apart. The targets are at most 0.35 starts
// a call, and 14 calls a second.
func BenchmarkOverBudgetBursts(b *testing.B) {
	const sessions, calls = 40, 4
	first := fake.New(b, fake.Setup{Script: script.Script{OnStart: "toil 300"}, Configure: func(c *lspfleet.Config) {
		c.Fleet.MaxServers, c.Fleet.MaxStarting = 4, 4
	}})
	var rigs []*fake.Rig
	for range sessions {
		rigs = append(rigs, first.Beside(""))
	}
	waits := make([]time.Duration, sessions)
	for b.Loop() {
		var round sync.WaitGroup
		for i, r := range rigs {
			round.Go(func() {
				for call := range calls {
					if call > 0 {
						time.Sleep(200 * time.Millisecond)
					}
					waits[i] = max(waits[i], kit.Timed(func() {
						if err := r.Try("id"); err != nil {
							b.Error(err)
						}
					}))
				}
			})
		}
		round.Wait()
	}
	made := float64(b.N * sessions * calls)
	b.ReportMetric(float64(first.Engine.Stats().Starts)/made, "starts/call")
	b.ReportMetric(made/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(slices.Max(waits).Seconds(), "longest-wait-s")
}

// BenchmarkOverBudgetTurns has 3 sessions write in turn on 2 slots of gopls. The target
// is that at most 55% of the writes start a server.
func BenchmarkOverBudgetTurns(b *testing.B) {
	cfg := goplsConfig(b)
	cfg.Fleet.MaxServers = 2
	engine := kit.Engine(b, cfg)
	kit.Check(b, engine.Warm(b.Context(), kit.Cobra(b)))
	var sessions []*lspfleet.Session
	for range 3 {
		sessions = append(sessions, kit.Session(b, engine, kit.Cobra(b)))
	}
	var times []time.Duration
	before := engine.Stats().Starts
	for b.Loop() {
		for _, s := range sessions {
			kit.Check(b, s.BeforeWrite(b.Context(), "extra.go"))
			kit.Write(b, s.Root(), "extra.go", fmt.Sprintf("package cobra\n\nfunc Extra() int { return %d }\n", len(times)))
			times = append(times, kit.Timed(func() {
				report, err := s.AfterWrite(b.Context(), "extra.go")
				kit.Check(b, err)
				kit.Equal(b, "the status", report.Status, messages.Checked)
			}))
		}
	}
	b.ReportMetric(float64(engine.Stats().Starts-before)/float64(len(times)), "starts/write")
	b.ReportMetric(kit.MedianMillis(times), "median-ms")
}
