//go:build linux

package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func goplsConfig(t testing.TB) lspfleet.Config {
	return lspfleet.Config{
		Servers: []lspfleet.ServerConfig{{Preset: "gopls", Command: kit.Program(t, "gopls")}},
		Limits:  lspfleet.Limits{TimeoutSeconds: 300, WriteWaitSeconds: 300},
	}
}

func TestGoplsFleet(t *testing.T) {
	sessions, budget := size(4, 100), size(2, 16)
	cfg := goplsConfig(t)
	cfg.Fleet.MaxServers = budget
	var mu sync.Mutex
	var first, later []time.Duration
	var peak int64
	engine := kit.Engine(t, cfg)
	kit.Check(t, engine.Warm(t.Context(), kit.Cobra(t)))

	var agents []*lspfleet.Session
	for range sessions {
		agents = append(agents, kit.Session(t, engine, kit.Cobra(t)))
	}
	var wg sync.WaitGroup
	began := time.Now()
	for i, session := range agents {
		wg.Go(func() {
			for n, step := range goplsSteps(t.Context(), session, fmt.Sprintf("mistake%03d", i)) {
				began := time.Now()
				if err := step(); err != nil {
					t.Error(err)
					return
				}
				took, memory := time.Since(began), engine.Stats().MemoryBytes
				mu.Lock()
				if peak = max(peak, memory); n == 0 {
					first = append(first, took)
				} else {
					later = append(later, took)
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	took, stats := time.Since(began), engine.Stats()
	if t.Failed() || stats.PeakLive > budget {
		t.Fatalf("%d servers at most", stats.PeakLive)
	}
	all := append(first[:len(first):len(first)], later...)
	t.Logf("%d calls in %.1f s, %.1f a second; %d starts; peak %d MB", len(all), took.Seconds(), float64(len(all))/took.Seconds(), stats.Starts, peak>>20)
	for name, times := range map[string][]time.Duration{"all calls": all, "first calls": first, "later calls": later} {
		t.Logf("%s: p50 %v, p99 %v", name, kit.Percentile(times, 0.5).Round(time.Millisecond), kit.Percentile(times, 0.99).Round(time.Millisecond))
	}
}

// goplsSteps looks a function up, breaks it in a way of its own, and mends it.
func goplsSteps(ctx context.Context, session *lspfleet.Session, mistake string) []func() error {
	const file = "args.go"
	path := filepath.Join(session.Root(), file)
	original, _ := os.ReadFile(path)
	expect := func(got fmt.Stringer, err error, want string) error {
		if text := got.String(); err == nil && (!strings.Contains(text, want) || strings.Count(text, "mistake") != strings.Count(text, mistake)) {
			return fmt.Errorf("%s wanted %q, and got: %s", mistake, want, text)
		}
		return err
	}
	query := func(action messages.Action, want string) func() error {
		return func() error {
			result, err := session.Query(ctx, messages.Query{Action: action, Path: file, Symbol: "NoArgs"})
			return expect(result, err, want)
		}
	}
	write := func(text, want string) func() error {
		return func() error {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				return err
			}
			report, err := session.AfterWrite(ctx, file)
			return expect(report, err, want)
		}
	}
	return []func() error{
		query(messages.Diagnostics, ""), query(messages.Hover, "func NoArgs"), query(messages.References, "args_test.go"),
		write(strings.Replace(string(original), "if len(args) > 0 {", "if len("+mistake+") > 0 {", 1), "undefined: "+mistake),
		query(messages.Diagnostics, "undefined: "+mistake),
		write(string(original), "are fixed"),
	}
}
