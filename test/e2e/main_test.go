// Package e2e drives the public API against the fake server, in the real sandbox.
package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// TestMain builds the fake, and runs the tests under goleak.
func TestMain(m *testing.M) { fake.Main(m) }

// rig builds a rig for a test that runs beside the others.
func rig(t *testing.T, setup fake.Setup) *fake.Rig {
	t.Helper()
	t.Parallel()
	return fake.New(t, setup)
}

// eachMode runs a test with each way of delivering diagnostics.
func eachMode(t *testing.T, setup fake.Setup, test func(*testing.T, *fake.Rig)) {
	t.Parallel()
	for _, mode := range script.Modes {
		t.Run("mode="+string(mode), func(t *testing.T) {
			setup := setup
			setup.Script.Mode = mode
			test(t, rig(t, setup))
		})
	}
}

func limits(change func(*lspfleet.Limits)) func(*lspfleet.Config) {
	return func(c *lspfleet.Config) { change(&c.Limits) }
}

var (
	// shortWait is for a check that the fake holds: it would be pending after
	// any wait.
	shortWait = limits(func(l *lspfleet.Limits) { l.WriteWaitSeconds = 0.02 })
	// alone makes the fake a linter, whose files do not see each other.
	alone = func(c *lspfleet.Config) { c.Servers[0].Imports = "none" }
	// shortQuery is for a call that the fake never answers.
	shortQuery = limits(func(l *lspfleet.Limits) { l.QueryTimeoutSeconds = 1 })
)

func diagnostics(path string) messages.Query {
	return messages.Query{Action: messages.Diagnostics, Path: path}
}

func at(action messages.Action, path string, line int, symbol string) messages.Query {
	return messages.Query{Action: action, Path: path, Line: line, Symbol: symbol}
}

func lacks(t testing.TB, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Fatalf("%q should not be in:\n%.3000s", unwanted, text)
	}
}

func fails(t testing.TB, err error, code messages.Code, wants ...string) {
	t.Helper()
	if kit.Code(err) != code {
		t.Fatalf("the error is %v, want code %s", err, code)
	}
	kit.Contains(t, err.Error(), wants...)
}

// problems checks diagnostics, each given as "path:line message".
func problems(t testing.TB, list []messages.Diagnostic, want ...string) {
	t.Helper()
	var got []string
	for _, d := range list {
		got = append(got, fmt.Sprintf("%s:%d %s", d.Path, d.Line, d.Message))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the diagnostics are %q, want %q", got, want)
	}
}

func reports(t testing.TB, report messages.Report, status messages.CheckStatus, want ...string) {
	t.Helper()
	if report.Status != status {
		t.Fatalf("the status is %s, want %s:\n%s", report.Status, status, report)
	}
	problems(t, report.Diagnostics, want...)
}

// discarded checks that a session's first server has been discarded for a cause,
// that its whole tree is gone, and that only the next call starts another.
func discarded(t *testing.T, r *fake.Rig, cause messages.Cause) {
	t.Helper()
	kind := messages.EventDiscarded
	if cause == messages.CauseIdle {
		kind = messages.EventEvicted
	}
	event := r.Events.Nth(t, 1, kind)
	kit.Equal(t, "the cause", event.Cause, cause)
	if _, err := os.Stat(fmt.Sprint("/proc/", event.PID)); err == nil && runtime.GOOS == "linux" || fake.Running(r.Tag) != nil {
		t.Fatalf("process %d or %v is still there", event.PID, fake.Running(r.Tag))
	}
	status := r.Status()
	kit.Equal(t, "the state", status.State, messages.StateNotStarted)
	kit.Equal(t, "the number of starts", status.Starts, 1)
	r.Do("id")
	kit.Equal(t, "the number of starts after the next call", r.Status().Starts, 2)
}

// kept checks that the session's first server still serves.
func kept(t *testing.T, r *fake.Rig) {
	t.Helper()
	r.Do("id")
	kit.Equal(t, "the status", r.Status(), messages.ServerStatus{Name: "fake", State: messages.StateReady, Starts: 1})
}

var backends = kit.Backends()

func on(backend string, gaps ...sandbox.Gap) func(*lspfleet.Config) {
	return func(c *lspfleet.Config) { c.Sandbox = lspfleet.SandboxConfig{Backend: backend, AcceptGaps: gaps} }
}

const (
	secret      = "hunter2"
	plainConfig = "-- .git/config --\n[remote \"origin\"]\n\turl = git@example.com:a/b.git\n"
)
