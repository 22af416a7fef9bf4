//go:build linux

// Package fleet tries the engine at scale: under load, under faults, and beside
// its baselines. The tests are short unless -full is given.
package fleet

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

var (
	full = flag.Bool("full", false, "run at full size")
	seed = flag.Uint64("seed", 1, "seed of the random choices")
)

// TestMain builds the fake, and runs the tests under goleak.
func TestMain(m *testing.M) { fake.Main(m) }

func size(short, whole int) int {
	if *full {
		return whole
	}
	return short
}

const maxServers = 32

// A fleet is an engine of fakes, whose process trees the test counts itself.
type fleet struct {
	*lspfleet.Engine
	census  *fake.Census
	scratch string
}

func newFleet(t *testing.T, hasChecker bool) fleet {
	f := fleet{census: &fake.Census{Backend: sandbox.Namespaces{}}, scratch: t.TempDir()}
	cfg := lspfleet.Config{
		Servers: []lspfleet.ServerConfig{fake.Server(script.Script{Tag: f.scratch})},
		Limits:  lspfleet.Limits{TimeoutSeconds: 300, WriteWaitSeconds: 300},
		Fleet:   lspfleet.FleetConfig{MaxServers: maxServers, ScratchDir: f.scratch},
	}
	if hasChecker {
		// A verdict may go back to a state on which the fake hangs.
		cfg.Limits.CheckerTimeoutSeconds = 15
		cfg.Checkers = []lspfleet.CheckerConfig{fake.Checker(script.Script{Tag: f.scratch})}
	}
	f.Engine = kit.Engine(t, cfg, lspfleet.WithBackend(f.census))
	return f
}

// An agent works in a root of its own, in which every name is its own. So any
// answer shows whom it was meant for.
type agent struct {
	*lspfleet.Session
	name, root string
	random     *rand.Rand
	edits      int
}

func newAgent(t *testing.T, base string, n int) *agent {
	a := &agent{name: fmt.Sprintf("agent%05d", n), random: rand.New(rand.NewPCG(*seed, uint64(n)))}
	a.root = filepath.Join(base, a.name)
	kit.Write(t, a.root, "lib.fk", "func "+a.name+" 1 {\n}\ncall "+a.name+" 1\nerror "+a.name+"\ndo root\n")
	return a
}

// families opens sessions, each followed in the list by its child.
func families(t *testing.T, f fleet, n int) (agents []*agent) {
	base := t.TempDir()
	for i := range n {
		parent, child := newAgent(t, base, 2*i), newAgent(t, base, 2*i+1)
		parent.Session = kit.Session(t, f.Engine, parent.root)
		var err error
		child.Session, err = parent.Child(lspfleet.WithRoot(child.root))
		kit.Check(t, err)
		agents = append(agents, parent, child)
	}
	return agents
}

// work makes one call of any kind, and checks its answer.
func (a *agent) work(ctx context.Context) error {
	queries := []messages.Query{
		{Action: messages.Hover, Line: 5, Column: 1}, {Action: messages.Symbols}, {Action: messages.Diagnostics},
		{Action: messages.Definition, Line: 3, Symbol: a.name}, {Action: messages.References, Line: 1, Symbol: a.name},
	}
	if i := a.random.IntN(len(queries) + 1); i < len(queries) {
		queries[i].Path = "lib.fk"
		result, err := a.Query(ctx, queries[i])
		if err != nil {
			return err
		}
		return a.verify(result.String(), a.name)
	}
	a.edits++
	mistake := fmt.Sprint(a.name, " edit ", a.edits, ".")
	if err := a.write("work.fk", "error "+mistake); err != nil {
		return err
	}
	report, err := a.AfterWrite(ctx, "work.fk")
	if err != nil {
		return err
	}
	if failure := report.Files[len(report.Files)-1].Error; failure != nil {
		return failure
	}
	return a.verify(report.String(), mistake)
}

func (a *agent) write(name, text string) error {
	return os.WriteFile(filepath.Join(a.root, name), []byte(text+"\n"), 0o644)
}

func (a *agent) verify(text, want string) error {
	if !strings.Contains(text, want) || strings.Count(text, "agent") != strings.Count(text, a.name) {
		return fmt.Errorf("wrong answer for %s: %s", want, text)
	}
	return nil
}

func TestLoad(t *testing.T) {
	kit.Slow(t)
	sessions, calls := size(40, 1000), size(10, 50)
	f := newFleet(t, false)
	agents := families(t, f, sessions)

	// One session floods, with twice as many children as there are slots, from
	// before the others begin until they have all finished.
	flooder := newAgent(t, t.TempDir(), 2*sessions)
	flooder.Session = kit.Session(t, f.Engine, flooder.root)
	var flood, others sync.WaitGroup
	var flooded atomic.Int64
	for range 2 * maxServers {
		child, err := flooder.Child()
		kit.Check(t, err)
		flood.Go(func() {
			for err == nil {
				_, err = child.Query(t.Context(), messages.Query{Action: messages.Symbols, Path: "lib.fk"})
				flooded.Add(1)
			}
			if kit.Code(err) != messages.CodeClosed {
				t.Error(err)
			}
		})
	}
	kit.Eventually(t, "the flooder holds every slot", func() bool { return f.Stats().Live == maxServers })

	began := time.Now()
	for _, a := range agents {
		others.Go(func() {
			for range calls {
				if err := a.work(t.Context()); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	others.Wait()
	took := time.Since(began)
	kit.Check(t, flooder.Close())
	flood.Wait()

	if f.census.Peak() > maxServers {
		t.Errorf("%d process trees ran at once", f.census.Peak())
	}
	t.Logf("%d sessions and as many children made %d calls in %.1f s, beside %d of the flooder's; %d starts, at most %d trees at once",
		sessions, len(agents)*calls, took.Seconds(), flooded.Load(), f.Stats().Starts, f.census.Peak())
}
