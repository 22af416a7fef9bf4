package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestNoisyStderr(t *testing.T) {
	r := rig(t, fake.Setup{})
	kit.Equal(t, "the answer", r.Do("stderr 10485760 & repeat 2 ab"), "abab")
	err := r.Try("crash last words")
	fails(t, err, messages.CodeServerFailed, "noise[1m\nlast words")
	if n := len(err.Error()); n > 9<<10 {
		t.Fatalf("the error has %d bytes", n)
	}
}

func TestServerThatStopsReading(t *testing.T) {
	r := rig(t, fake.Setup{Configure: shortQuery})
	r.Write("large.fk", strings.Repeat("far more than a pipe holds\n", 40_000))
	r.Do("deaf")
	fails(t, <-r.Go(t.Context(), diagnostics("large.fk")), messages.CodeTimeout)
	discarded(t, r, messages.CauseTimeout)
}

func TestBanner(t *testing.T) {
	t.Parallel()
	for _, banner := range []string{"Welcome to fake 1.0\n", "Welcome: fake\r\n", "\nWelcome", "Welcome\x1b[2J"} {
		t.Run(banner, func(t *testing.T) {
			err := rig(t, fake.Setup{Script: script.Script{Banner: banner}}).Try("id")
			fails(t, err, messages.CodeServerFailed, `"Welcome`)
			lacks(t, err.Error(), "\x1b")
		})
	}
}

func TestCrashThenNewProcess(t *testing.T) {
	r := rig(t, fake.Setup{})
	first := r.Do("id")
	fails(t, r.Try("crash out of cheese"), messages.CodeServerFailed, "exit status 3", "out of cheese")
	if r.Do("id") == first {
		t.Fatal("the same process answered")
	}
}

func TestFirstQueriesShareOneProcess(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nfunc f 1 {\n}\n"})
	var calls []<-chan error
	for range 50 {
		calls = append(calls, r.Go(t.Context(), at(messages.Definition, "a.fk", 1, "f")))
	}
	for _, done := range calls {
		kit.Check(t, <-done)
	}
	kit.Equal(t, "the number of processes", len(fake.Running(r.Tag)), 1)
	kept(t, r)
}

const hostVariable = "LSPFLEET_TEST_HOST"

type host struct{ Tag, Scratch, Backend string }

func TestKilledHostLeavesNothing(t *testing.T) {
	if spec := os.Getenv(hostVariable); spec != "" {
		var h host
		kit.Check(t, json.Unmarshal([]byte(spec), &h))
		r := fake.New(t, fake.Setup{Script: script.Script{Tag: h.Tag, StaysInGroup: h.Backend == "unconfined"}, Configure: func(c *lspfleet.Config) {
			c.Fleet.ScratchDir, c.Sandbox.Backend = h.Scratch, h.Backend
		}})
		t.Fatal(r.Try("daemon & hang"))
	}
	t.Parallel()
	for _, backend := range slices.Compact(append(kit.Backends(), "unconfined")) {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			h := host{t.TempDir(), t.TempDir(), backend}
			spec, _ := json.Marshal(h)
			cmd := exec.Command(os.Args[0], "-test.run=^TestKilledHostLeavesNothing$")
			cmd.Env = append(os.Environ(), hostVariable+"="+string(spec), "TMPDIR="+t.TempDir())
			kit.Check(t, cmd.Start())
			defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
			kit.Eventually(t, "the fake and its child run", func() bool { return len(fake.Running(h.Tag)) == 2 })

			scratches := func() int {
				kit.Check(t, kit.Engine(t, lspfleet.Config{Fleet: lspfleet.FleetConfig{ScratchDir: h.Scratch}}).Close())
				entries, _ := os.ReadDir(h.Scratch)
				return len(entries)
			}
			kit.Equal(t, "the scratch folders beside a live host", scratches(), 1)
			_, _ = cmd.Process.Kill(), cmd.Wait()
			kit.Eventually(t, "both are gone", func() bool { return fake.Running(h.Tag) == nil })
			kit.Equal(t, "the scratch folders after the next start", scratches(), 0)
		})
	}
}
