//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestUnconfinedRuns(t *testing.T) {
	rerun.AsEachUser(t, func(t *testing.T) {
		t.Run("priority", func(t *testing.T) { givesWayUntilHurried(t, newFixture(t, Unconfined{})) })
		t.Run("effort", func(t *testing.T) { showsItsEffort(t, newFixture(t, Unconfined{})) })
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

	isRestored := p.Process.(interface{ Hurry() bool }).Hurry()
	wantShare(t, p, false)
	confined, isConfined := p.Process.(*process)
	hasCgroup := isConfined && confined.cgroups.with(cpuController) != nil
	switch {
	case os.Getuid() == 0 && !isRestored, hasCgroup && !isRestored:
		t.Error("the priority is not restored")
	case os.Getuid() == 0, isRestored && !hasCgroup:
		p.gets(fmt.Sprintln(hostNice()), "run", "/usr/bin/nice")
	}
}

func showsItsEffort(t *testing.T, f *fixture) {
	p := f.start()
	effort := p.Process.(interface{ Effort() (time.Duration, bool) }).Effort
	await := func(what string, holds func(used time.Duration, isRunnable bool) bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !holds(effort()); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("it is never %s", what)
			}
		}
	}
	p.can("spin", "0")
	await("at rest", func(_ time.Duration, isRunnable bool) bool { return !isRunnable })
	before, _ := effort()
	p.send("spin", "60000")
	await("at work", func(used time.Duration, isRunnable bool) bool {
		return isRunnable && used >= before+30*time.Millisecond
	})
}

func TestProcessorTimesOfEachSystemAreRead(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0:01.50": 1500 * time.Millisecond, "125:00.00": 125 * time.Minute, "00:02:03": 123 * time.Second, "1-02:00:00": 26 * time.Hour, "-": 0,
	} {
		if got := parseProcessorTime(text); got != want {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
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
