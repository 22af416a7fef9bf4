//go:build linux

package command_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// BenchmarkHook sets a warm hook call, from the start of its process to its exit,
// beside AfterWrite in this process. Each has its own gopls and copy of a project.
// They take turns, on the same edits: one adds an error and the next removes it.
//
// The figures are medians, but for extra-p90. extra is of the differences within
// each turn, and pre is the PreToolUse call, which waits for no server.
func BenchmarkHook(b *testing.B) {
	a := shopper(b, patient+goplsTable).agent("one")
	dir := kit.Workspace(b, shop)
	session := kit.Session(b, kit.Engine(b, lspfleet.Config{
		Servers: []lspfleet.ServerConfig{{Preset: "gopls", Command: kit.Program(b, "gopls")}},
		Limits:  lspfleet.Limits{TimeoutSeconds: 120, WriteWaitSeconds: 120},
	}), dir)

	const path = "cart/cart.go"
	var pre, hook, direct, extra []time.Duration
	turn := func(n int) {
		broken := n%2 == 1
		text := strings.Replace(cart, "return 1", fmt.Sprintf(map[bool]string{false: "return %d", true: "return n%d"}[broken], n), 1)
		sides := []func(){func() {
			fields := a.writeFields(path, text)
			pre = append(pre, kit.Timed(func() { a.send("PreToolUse", fields) }))
			a.write(path, text)
			hook = append(hook, kit.Timed(func() {
				kit.Equal(b, "the hook reports the error", strings.Contains(a.send("PostToolUse", fields), "undefined: n"), broken)
			}))
		}, func() {
			kit.Check(b, session.BeforeWrite(b.Context(), path))
			kit.Write(b, dir, path, text)
			direct = append(direct, kit.Timed(func() {
				report, err := session.AfterWrite(b.Context(), path)
				kit.Check(b, err)
				kit.Equal(b, "status", report.Status, messages.Checked)
				kit.Equal(b, "the report has the error", report.Total > 0, broken)
			}))
		}}
		// Each side goes first as often, for either kind of edit.
		first := n / 2 % 2
		sides[first]()
		sides[1-first]()
		extra = append(extra, hook[len(hook)-1]-direct[len(direct)-1])
	}
	const warmUp = 8
	n := 0
	for ; n < warmUp; n++ {
		turn(n)
	}
	for ; b.Loop(); n++ {
		turn(n)
	}
	report := func(unit string, samples []time.Duration, share float64) {
		b.ReportMetric(kit.Percentile(samples[warmUp:], share).Seconds()*1000, unit)
	}
	b.ReportMetric(0, "ns/op")
	report("afterwrite-ms", direct, 0.5)
	report("hook-ms", hook, 0.5)
	report("extra-ms", extra, 0.5)
	report("extra-p90-ms", extra, 0.9)
	report("pre-ms", pre, 0.5)
}
