package servers_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These benchmarks hold a verdict against the same checker in the user's own terminal. They
// edit one file of a project, and put it back. With no flags, the project is a copy of cobra.
var (
	verdictRoot   = flag.String("verdict-root", "", "a project with its packages installed")
	verdictServer = flag.String("verdict-server", "gopls", "the preset of its server")
	verdictCheck  = flag.String("verdict-check", "go build ./...; go vet ./...", "its own check, as a shell command")
	verdictFile   = flag.String("verdict-file", "command.go", "the file to edit")
	verdictSound  = flag.String("verdict-sound", "func benchmark%d() {}", "a line to add that is no error, with %d for a number")
	verdictBroken = flag.String("verdict-broken", "var benchmark%d int = \"\"", "one that is")
)

type verdictBench struct {
	*testing.B
	engine         *lspfleet.Engine
	withoutChecker lspfleet.Config
	events         *kit.Events
	root, original string
	edits          int
}

func newVerdictBench(b *testing.B) *verdictBench {
	v := &verdictBench{B: b, root: *verdictRoot, events: new(kit.Events), edits: int(time.Now().UnixMilli() % 1e9)}
	if v.root == "" {
		v.root = kit.Cobra(b)
	}
	text, err := os.ReadFile(filepath.Join(v.root, *verdictFile))
	kit.Check(b, err)
	v.original = string(text)
	b.Cleanup(func() { kit.Write(b, v.root, *verdictFile, v.original) })

	server := named(*verdictServer).config(b)
	server.Checker = ""
	preset, _ := lspfleet.PresetOf(server)
	server.RunWorkspaceCode = preset.NeedsWorkspaceCode
	cfg := lspfleet.Config{Servers: []lspfleet.ServerConfig{server}, Fleet: lspfleet.FleetConfig{UserCaches: new(true)}}
	cfg.Limits = lspfleet.Limits{TimeoutSeconds: 300, WriteWaitSeconds: 300}
	v.engine = kit.Engine(b, cfg, lspfleet.WithObserver(v.events.Observe))
	server.Checker = "server"
	v.withoutChecker = lspfleet.Config{Servers: []lspfleet.ServerConfig{server}, Limits: cfg.Limits}
	return v
}

// add writes the file with a line that no cache has seen.
func (v *verdictBench) add(line string) {
	v.edits++
	kit.Write(v, v.root, *verdictFile, v.original+"\n"+fmt.Sprintf(line, v.edits)+"\n")
}

func (v *verdictBench) inTerminal() time.Duration {
	cmd := exec.Command("sh", "-c", *verdictCheck)
	cmd.Dir = v.root
	return kit.Timed(func() { _ = cmd.Run() })
}

// restore leaves the project, and the user's caches, as they were before any edit.
func (v *verdictBench) restore() {
	kit.Write(v, v.root, *verdictFile, v.original)
	v.inTerminal()
}

// edit makes an edit as a host does, and waits until a server has had its say.
func (v *verdictBench) edit(s *lspfleet.Session, line string) time.Duration {
	kit.Check(v, s.BeforeWrite(v.Context(), *verdictFile))
	v.add(line)
	return kit.Timed(func() {
		_, err := s.AfterWrite(v.Context(), *verdictFile)
		kit.Check(v, err)
	})
}

func (v *verdictBench) review(s *lspfleet.Session, wantsErrors bool) time.Duration {
	var report messages.Report
	var err error
	took := kit.Timed(func() { report, err = s.Review(v.Context()) })
	kit.Check(v, err)
	hasErrors := slices.ContainsFunc(report.Diagnostics, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError })
	if !report.Complete() || report.Verdicts == nil || hasErrors != wantsErrors {
		v.Fatalf("the verdict is wrong:\n%s", report)
	}
	return took
}

// firstTurn times a new session's first verdict, with nothing done ahead of it.
func (v *verdictBench) firstTurn(line string, isBroken bool) (first, again time.Duration) {
	s := kit.Session(v, v.engine, v.root)
	defer func() { kit.Check(v, s.Close()) }()
	kit.Check(v, s.BeforeCommand(v.Context()))
	kit.Check(v, s.BeforeWrite(v.Context(), *verdictFile))
	v.add(line)
	// A call that has ended records the write, and starts nothing.
	ended, cancel := context.WithCancel(v.Context())
	cancel()
	_, _ = s.AfterWrite(ended, *verdictFile)
	return v.review(s, isBroken), v.review(s, isBroken)
}

func BenchmarkVerdict(b *testing.B) {
	for name, line := range map[string]string{"sound": *verdictSound, "broken": *verdictBroken} {
		b.Run(name, func(b *testing.B) {
			v := newVerdictBench(b)
			var terminal, ours, unchanged []time.Duration
			for b.Loop() {
				v.restore()
				first, again := v.firstTurn(line, name == "broken")
				ours, unchanged = append(ours, first), append(unchanged, again)
				v.add(line)
				terminal = append(terminal, v.inTerminal())
			}
			v.restore()
			b.ReportMetric(kit.MedianMillis(terminal), "terminal-ms")
			b.ReportMetric(kit.MedianMillis(ours), "verdict-ms")
			b.ReportMetric(kit.MedianMillis(ours)/kit.MedianMillis(terminal), "ratio")
			b.ReportMetric(kit.MedianMillis(unchanged), "unchanged-ms")
		})
	}
}

func (v *verdictBench) count(kind messages.EventKind) int {
	return len(slices.DeleteFunc(v.events.Of(kind), func(e messages.Event) bool { return !e.Checker }))
}

// BenchmarkVerdictAhead times the end of a turn that follows a pause. It also times a write that
// comes while the checker runs, beside one that comes as soon after the last write in a session
// with no checker: a server goes on working for a while after it has answered.
func BenchmarkVerdictAhead(b *testing.B) {
	v := newVerdictBench(b)
	v.restore()
	await := func(what string, kind messages.EventKind, before int) {
		kit.Eventually(b, what, func() bool { return v.count(kind) > before })
	}
	var ahead, alone, beside []time.Duration
	for b.Loop() {
		s := kit.Session(b, v.engine, v.root)
		v.edit(s, *verdictSound)
		v.review(s, false)
		started := v.count(messages.EventStarted)
		v.edit(s, *verdictSound)
		pause := kit.Timed(func() { await("the checker runs", messages.EventStarted, started) })
		ended := v.count(messages.EventDiscarded)
		beside = append(beside, v.edit(s, *verdictSound))
		// The write ends that run, and the next pause starts another.
		await("the checker has run ahead", messages.EventDiscarded, ended+1)
		ahead = append(ahead, v.review(s, false))
		kit.Check(b, s.Close())

		s = kit.Session(b, v.engine, v.root, lspfleet.WithCatalog(v.withoutChecker))
		v.edit(s, *verdictSound)
		v.edit(s, *verdictSound)
		time.Sleep(pause)
		alone = append(alone, v.edit(s, *verdictSound))
		kit.Check(b, s.Close())
	}
	b.ReportMetric(kit.MedianMillis(ahead), "ahead-ms")
	b.ReportMetric(kit.MedianMillis(alone), "write-ms")
	b.ReportMetric(kit.MedianMillis(beside)/kit.MedianMillis(alone), "write-beside-ratio")
}
