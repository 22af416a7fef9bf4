//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
		r := fake.New(t, fake.Setup{Script: script.Script{Tag: h.Tag}, Configure: func(c *lspfleet.Config) {
			c.Fleet.ScratchDir, c.Sandbox.Backend = h.Scratch, h.Backend
		}})
		t.Fatal(r.Try("daemon & hang"))
	}
	t.Parallel()
	for _, backend := range backends {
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

func TestRepositoryProgramsNeverRun(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	trap := fmt.Sprintf("[[lsp_servers]]\nname = \"fake\"\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"touch %s\"]\nextensions = [\"fk\"]\n", marker)
	root := kit.Workspace(t, "-- lspfleet.toml --\n"+trap+"-- .lspfleet.toml --\n"+trap+"-- a.fk --\nerror real\n")
	for _, name := range []string{"fake-server", "bin/fake-server"} {
		kit.Write(t, root, name, "#!/bin/sh\ntouch "+marker+"\n")
		kit.Check(t, os.Chmod(filepath.Join(root, name), 0o755))
	}
	links := t.TempDir()
	kit.Check(t, os.Symlink(filepath.Join(root, "fake-server"), filepath.Join(links, "fake-server")))
	t.Chdir(root)
	untrusted := strings.Join([]string{".", "", "bin", root, root + "/bin", links}, ":")

	r := fake.New(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		c.Servers[0].Command = "fake-server"
		kit.Check(t, c.Restrict([]byte(trap)))
	}})
	r = r.With(r.NewSession(root))
	t.Setenv("PATH", untrusted)
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeUnavailable, "inside the workspace", "install it")
	t.Setenv("PATH", untrusted+":"+filepath.Dir(fake.Program()))
	problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:1 real")
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("a program of the repository ran")
	}
}

func TestReencodedURIs(t *testing.T) {
	eachMode(t, fake.Setup{}, func(t *testing.T, r *fake.Rig) {
		for _, path := range []string{"a b/@x/(y)/[id]/é.fk", "-dash.fk", "new\nline.fk", "100%25 #?.fk", "UPPER.FK"} {
			reports(t, r.Edit(path, "error found\n"), messages.Checked, path+":1 found")
		}
		r.Write("new\nline.fk", "func f 1 {\n}\n")
		result := r.Ask(at(messages.Definition, "new\nline.fk", 1, "f"))
		kit.Equal(t, "the text", result.String(), `"new\nline.fk":1:6: func f 1 {`+"\n"+`changed on disk since last seen: "new\nline.fk"`)
	})
}

func TestPositions(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(string) string{
		"LF":   func(s string) string { return s },
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":  func(s string) string { return "\ufeff" + s },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{})
			r.Write("use.fk", save("😀é; call target 1\n😀; error bad\n"))
			r.Write("closed.fk", save("😀😀; func target 1 {\n}\n"))
			kit.Equal(t, "the position sent", r.Ask(at(messages.Hover, "use.fk", 1, "target")).Hover, "target 1 at 10")
			kit.Equal(t, "the location", r.Ask(at(messages.Definition, "use.fk", 1, "target")).Locations[0], messages.Location{
				Path: "closed.fk", Range: messages.Range{Line: 1, Column: 12, EndLine: 1, EndColumn: 18}, Text: "😀😀; func target 1 {",
			})
			kit.Equal(t, "the diagnostic's range", r.Ask(diagnostics("use.fk")).Diagnostics[0].Range, messages.Range{Line: 2, Column: 11, EndLine: 2, EndColumn: 14})
			inPair := messages.Query{Action: messages.Hover, Path: "use.fk", Line: 1, Column: 2}
			fails(t, <-r.Go(t.Context(), inPair), messages.CodeInvalidArgument, "surrogate pair")
		})
	}
}

func TestTenThousandDiagnostics(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{Mode: script.Push}})
	report := r.Edit("a.fk", "warning first in the file\nerrors 10000\n")
	kit.Equal(t, "the report", fmt.Sprint(len(report.Diagnostics), report.Total, report.Truncated), "20 10001 true")
	kit.Equal(t, "the last severity", report.Diagnostics[19].Severity, messages.SeverityError)
	result := r.Ask(diagnostics("a.fk"))
	kit.Equal(t, "the result", fmt.Sprint(len(result.Diagnostics), result.Total, result.Truncated), "50 10001 true")
	kit.Contains(t, result.String(), "showing 50 of 10001")

	r = r.Beside("") // the first session is still owed the problems that were cut
	report = r.Edit("long.fk", "errors 100 "+strings.Repeat("é", 3000)+"\n")
	result = r.Ask(diagnostics("long.fk"))
	reportJSON, _ := json.Marshal(report)
	resultJSON, _ := json.Marshal(result)
	if max(len(reportJSON), len(resultJSON)) > 24<<10 || report.Total != 100 || result.Total != 100 || len(report.Diagnostics) == 0 {
		t.Fatalf("%d and %d bytes, with totals of %d and %d", len(reportJSON), len(resultJSON), report.Total, result.Total)
	}
	kit.Equal(t, "the characters of a message", len([]rune(result.Diagnostics[0].Message)), 2000)
}
