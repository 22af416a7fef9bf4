//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestUnconfinedRuns(t *testing.T) {
	rerun.AsEachUser(t, func(t *testing.T) {
		t.Run("priority", func(t *testing.T) { givesWayUntilHurried(t, newFixture(t, Unconfined{})) })
		t.Run("exit code", func(t *testing.T) { givesItsExitCode(t, newFixture(t, Unconfined{})) })
		t.Run("working folder", func(t *testing.T) { startsInItsDir(t, newFixture(t, Unconfined{})) })
	})
}

func startsInItsDir(_ *testing.T, f *fixture) {
	for _, name := range []string{"work/sub", "state/scratch/sub"} {
		f.Dir = f.folder(name)
		f.start().gets(f.Dir, "getwd")
	}
}

func givesItsExitCode(t *testing.T, f *fixture) {
	want := func(err error, code int, text string) {
		t.Helper()
		var exit interface{ ExitCode() int }
		if !errors.As(err, &exit) || exit.ExitCode() != code || err.Error() != text {
			t.Errorf("got %#v, want code %d and %q", err, code, text)
		}
	}
	p := f.start()
	p.send("exit", "7")
	want(p.Wait(), 7, "exit status 7")

	p = f.start()
	p.Kill()
	want(p.Wait(), -1, "signal: killed")
}

func givesWayUntilHurried(t *testing.T, f *fixture) {
	f.LowPriority = true
	p := f.start()
	low := fmt.Sprintln(max(hostNice(), lowNice))
	p.gets(low, "run", "/usr/bin/nice")
	wantShare(t, p, true)

	p.Process.(interface{ Hurry() }).Hurry()
	wantShare(t, p, false)
	if os.Getuid() == 0 {
		p.gets(fmt.Sprintln(hostNice()), "run", "/usr/bin/nice")
	}
}

// wantShare checks what decides between the tree and the rest of the machine, where nice does not.
func wantShare(t *testing.T, p *probe, low bool) {
	t.Helper()
	confined, ok := p.Process.(*process)
	if !ok {
		return // It is in the host's session and cgroup.
	}
	if c := confined.cgroups.with(cpuController); c != nil {
		name := "cpu.shares"
		if c.unified {
			name = "cpu.weight"
		}
		if weight := field(must(readAt(c.lock, name, nil)), ""); (weight <= 2) != low {
			t.Errorf("the cgroup's weight is %d", weight)
		}
		return
	}
	session, err := os.ReadFile("/proc/" + confined.members()[0] + "/autogroup")
	if err == nil && strings.HasSuffix(string(session), " nice 19\n") != low {
		t.Errorf("the session is %q", session)
	}
}
