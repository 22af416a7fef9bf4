//go:build linux

package command_test

import (
	"fmt"
	"os/exec"
	"slices"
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

// BenchmarkQuietCommand sets the two hook calls around a shell command that changes
// nothing, each from the start of its process to its exit, beside one git status. They
// take turns in one repository, which has 20 files a folder and a server running.
// The figures are medians, and ratio is of the two times within each turn.
func BenchmarkQuietCommand(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			u := shopper(b, patient+goplsTable)
			for i := range files {
				// They are outside the module, or gopls would be busy with them.
				u.write(fmt.Sprintf("_src/a%d/b%d/file%d.go", i/1000, i/20, i), fmt.Sprintf("package p\n\nconst N%d = 1\n", i))
			}
			u.commit()
			a, git := u.agent("one"), kit.Program(b, "git")
			a.begin()
			kit.Contains(b, a.shell(addTax), "not enough arguments")
			var hook, status []time.Duration
			var ratios []float64
			for b.Loop() {
				cmd := exec.Command(git, "status")
				cmd.Dir, cmd.Env = u.workspace, u.env
				status = append(status, kit.Timed(func() { kit.Check(b, cmd.Run()) }))
				hook = append(hook, kit.Timed(func() {
					kit.Equal(b, "the hook says", a.send("PreToolUse", shellFields)+a.send("PostToolUse", shellFields), "")
				}))
				ratios = append(ratios, hook[len(hook)-1].Seconds()/status[len(status)-1].Seconds())
			}
			slices.Sort(ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(kit.Percentile(hook, 0.5).Seconds()*1000, "hook-ms")
			b.ReportMetric(kit.Percentile(status, 0.5).Seconds()*1000, "git-status-ms")
			b.ReportMetric(ratios[len(ratios)/2], "ratio")
		})
	}
}
