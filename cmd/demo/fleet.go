package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the scene of -fleet: many sessions take turns with a few servers.

const (
	fleetSessions = 24
	fleetServers  = 4
)

// fleetScene has many agents each break their own copy of the project.
func fleetScene(ctx context.Context, cfg lspfleet.Config, dir string) (err error) {
	cfg.Fleet.MaxServers = fleetServers
	engine, err := lspfleet.New(cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()

	fmt.Println("Warming the cache on a trusted checkout...")
	began := time.Now()
	trusted := filepath.Join(dir, "trusted")
	if err := writeProject(trusted); err != nil {
		return err
	}
	if err := engine.Warm(ctx, trusted); err != nil {
		return err
	}
	warming := time.Since(began)

	type outcome struct {
		took time.Duration
		err  error
	}
	outcomes := make(chan outcome, fleetSessions)
	began = time.Now()
	for i := range fleetSessions {
		go func() {
			err := agent(ctx, engine, filepath.Join(dir, fmt.Sprint("agent", i)), fmt.Sprintf("mistake%02d", i))
			outcomes <- outcome{time.Since(began), err}
		}()
	}
	var times []time.Duration
	var peakMemory int64
	for len(times) < fleetSessions {
		o := <-outcomes
		stats := engine.Stats()
		if o.err != nil {
			return o.err
		}
		times = append(times, o.took)
		peakMemory = max(peakMemory, stats.MemoryBytes)
		fmt.Printf("[%-*s] %2d done, %d live, %2d queued, %3d MB\n",
			fleetSessions, strings.Repeat("#", len(times)), len(times), stats.Live, stats.Queued, stats.MemoryBytes>>20)
	}

	stats := engine.Stats()
	if err := engine.Close(); err != nil {
		return err
	}
	slices.Sort(times)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "\nsessions, each told of its own error only\t%d\n", len(times))
	_, _ = fmt.Fprintf(table, "budget; most servers at once\t%d; %d\n", stats.MaxServers, stats.PeakLive)
	_, _ = fmt.Fprintf(table, "starts; evictions\t%d; %d\n", stats.Starts, stats.Discards[messages.CauseBudget])
	_, _ = fmt.Fprintf(table, "warming\t%.1f s\n", warming.Seconds())
	_, _ = fmt.Fprintf(table, "median session; all sessions\t%.1f s; %.1f s\n", times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
	_, _ = fmt.Fprintf(table, "most memory seen\t%d MB\n", peakMemory>>20)
	_, _ = fmt.Fprintf(table, "actors left after Close\t%d\n", engine.Stats().Actors)
	return table.Flush()
}

// agent makes a mistake, and checks that its report has that one alone. Its
// session stays open, so the fleet must evict its server to serve the others.
func agent(ctx context.Context, engine *lspfleet.Engine, dir, mistake string) error {
	if err := writeProject(dir); err != nil {
		return err
	}
	broken := strings.Replace(cart, "return sum", "return "+mistake, 1)
	if err := writeFile(dir, "cart/cart.go", broken); err != nil {
		return err
	}
	session, err := engine.NewSession(dir)
	if err != nil {
		return err
	}
	report, err := wholeReport(ctx, session, "cart/cart.go")
	if err != nil {
		return err
	}
	if strings.Count(report.String(), "undefined: mistake") != 1 || !strings.Contains(report.String(), mistake) {
		return fmt.Errorf("the report should name %s and no other mistake:\n%s", mistake, report)
	}
	return nil
}
