//go:build linux

package fleet

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/bare"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// BenchmarkFirstDiagnostics times a server's start up to its first diagnostics,
// with each kind of scratch.
func BenchmarkFirstDiagnostics(b *testing.B) {
	root, cold, warm := kit.Cobra(b), kit.Engine(b, goplsConfig(b)), kit.Engine(b, goplsConfig(b))
	kit.Check(b, warm.Warm(b.Context(), root))
	times := map[string][]time.Duration{}
	first := func(kind string, session *lspfleet.Session) {
		times[kind] = append(times[kind], kit.Timed(func() {
			_, err := session.Query(b.Context(), messages.Query{Action: messages.Diagnostics, Path: "args.go"})
			kit.Check(b, err)
		}))
		_, err := session.Query(b.Context(), messages.Query{Action: messages.Stop})
		kit.Check(b, err)
	}
	for b.Loop() {
		session := kit.Session(b, cold, root)
		first("empty", session)
		first("discarded", session)
		first("warm", kit.Session(b, warm, root))
		first("worktree", kit.Session(b, warm, kit.Cobra(b)))
	}
	for kind, samples := range times {
		if b.ReportMetric(kit.MedianMillis(samples), kind+"-ms"); kind != "empty" {
			b.ReportMetric(kit.MedianMillis(times["empty"])/kit.MedianMillis(samples), "empty/"+kind)
		}
	}
}

// hovers alternates between runs of hovers through a session and a bare client.
func hovers(b *testing.B, session *lspfleet.Session, q messages.Query, client *bare.Client) (ours, theirs []time.Duration) {
	params := lsp.DocumentParams{
		TextDocument: lsp.Document{URI: lsp.URI(session.Root() + "/" + q.Path)},
		Position:     &lsp.Position{Line: uint32(q.Line - 1), Character: uint32(q.Column - 1)},
	}
	const run = 50
	for b.Loop() {
		var got, want string
		for range run {
			ours = append(ours, kit.Timed(func() {
				result, err := session.Query(b.Context(), q)
				kit.Check(b, err)
				got = result.Hover
			}))
		}
		for range run {
			theirs = append(theirs, kit.Timed(func() { want, _ = lsp.DecodeHover(client.Await(client.Send("textDocument/hover", params))[0]) }))
		}
		if got != want || got == "" {
			b.Fatalf("the hovers are %q and %q", got, want)
		}
	}
	return ours, theirs
}

func BenchmarkGoplsHover(b *testing.B) {
	for _, documents := range []int{1, 64} {
		b.Run(fmt.Sprint("open=", documents), func(b *testing.B) {
			root, cfg := kit.Workspace(b, "-- go.mod --\nmodule example.com/p\n\ngo 1.24\n"), goplsConfig(b)
			name := func(i int) string { return fmt.Sprint("f", i, ".go") }
			text := func(i int) string {
				return fmt.Sprintf("package p\n\n// F%d adds.\nfunc F%[1]d(a, b int) int { return a + b }\n", i) + strings.Repeat("\n// A line to give the file a usual size.\n", 200)
			}
			for i := range 64 {
				kit.Write(b, root, name(i), text(i))
			}
			gopls, _ := preset.Named("gopls")
			session := kit.Session(b, kit.Engine(b, cfg), root)
			client := bare.Start(b, exec.Command(cfg.Servers[0].Command), root, gopls.InitializationOptions, gopls.Settings, false)
			for i := range documents {
				client.Open(lsp.URI(root+"/"+name(i)), "go", text(i))
				_, err := session.Query(b.Context(), messages.Query{Action: messages.Diagnostics, Path: name(i)})
				kit.Check(b, err)
			}
			ours, theirs := hovers(b, session, messages.Query{Action: messages.Hover, Path: name(0), Line: 4, Column: 6}, client)
			b.ReportMetric(kit.MedianMillis(ours), "ours-ms")
			b.ReportMetric(kit.MedianMillis(theirs), "bare-ms")
		})
	}
}

func BenchmarkFakeHover(b *testing.B) {
	const text = "func f 1 {\n}\n"
	r := fake.New(b, fake.Setup{Files: "-- a.fk --\n" + text})
	client := bare.Start(b, exec.Command(fake.Program(), "{}"), r.Root(), nil, nil, false)
	client.Open(lsp.URI(r.Abs("a.fk")), "fk", text)
	// The rig's own engine has an observer that keeps every event.
	session := kit.Session(b, kit.Engine(b, r.Config), r.Root())
	kit.Check(b, session.Start(b.Context(), "fake"))
	ours, theirs := hovers(b, session, messages.Query{Action: messages.Hover, Path: "a.fk", Line: 1, Column: 6}, client)
	rate := func(times []time.Duration) float64 {
		var sum time.Duration
		for _, d := range times {
			sum += d
		}
		return float64(len(times)) / sum.Seconds()
	}
	b.ReportMetric(rate(ours), "ours-calls/s")
	b.ReportMetric(rate(theirs), "bare-calls/s")
	b.ReportMetric(rate(ours)/rate(theirs), "ours/bare")
}

func BenchmarkIdleSession(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("sessions=", n), func(b *testing.B) {
			for b.Loop() {
				r := fake.New(b, fake.Setup{})
				sessions := make([]*lspfleet.Session, n)
				before := measure()
				for i := range sessions {
					sessions[i] = kit.Session(b, r.Engine, r.Root())
				}
				after := measure()
				b.ReportMetric(float64(after.HeapKB-before.HeapKB)/float64(n), "KB/session")
				b.ReportMetric(float64(after.Goroutines-before.Goroutines), "goroutines")
				b.ReportMetric(float64(after.Descriptors-before.Descriptors), "descriptors")
				runtime.KeepAlive(sessions)
				kit.Check(b, r.Engine.Close())
			}
		})
	}
}

// BenchmarkScaling sets the cost of ten times an input against that of the
// input. Linear growth gives 10 or less. The time includes the fake's own.
func BenchmarkScaling(b *testing.B) {
	for _, c := range []struct {
		name   string
		usual  int
		action messages.Action
		text   func(n int) string
	}{
		{"document", 20_000, messages.Hover, func(n int) string {
			return "func f 1 {\n" + strings.Repeat("a line of fifty bytes, as source code might have..\n", n)
		}},
		{"diagnostics", 2000, messages.Diagnostics, func(n int) string { return fmt.Sprint("errors ", n) }},
		{"references", 2000, messages.References, func(n int) string { return fmt.Sprint("do locations ", n, " a.fk") }},
		{"symbol-depth", 400, messages.Symbols, func(n int) string { return fmt.Sprint("symbols nested ", n) }},
		{"notifications", 2000, messages.Hover, func(n int) string { return fmt.Sprint("do notifications ", n) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := fake.New(b, fake.Setup{})
			r.Do("id")
			var times [2][]time.Duration
			var allocated [2]uint64
			for round := 0; b.Loop(); round++ {
				for i, n := range []int{c.usual, 10 * c.usual} {
					r.Write("a.fk", fmt.Sprint(c.text(n), "\n", round))
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					times[i] = append(times[i], kit.Timed(func() { r.Ask(messages.Query{Action: c.action, Path: "a.fk", Line: 1, Column: 1}) }))
					runtime.ReadMemStats(&after)
					allocated[i] += after.TotalAlloc - before.TotalAlloc
				}
			}
			b.ReportMetric(kit.MedianMillis(times[1])/kit.MedianMillis(times[0]), "time-ratio")
			b.ReportMetric(float64(allocated[1])/float64(allocated[0]), "memory-ratio")
		})
	}
}
