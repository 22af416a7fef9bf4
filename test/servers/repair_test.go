package servers_test

import (
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/repair"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestAReportCarriesTheRepair(t *testing.T) {
	for name, c := range map[string]struct {
		files string
		// lib gains a parameter, which breaks the line call.
		lib, changed, call, declaration string
		// added is written with one error after another.
		added, withRelated, related, withFix, fix string
	}{
		"gopls": {
			files: "-- go.mod --\nmodule m\n\ngo 1.22\n-- lib.go --\npackage m\n\nfunc Total(a int) int { return a }\n" +
				"-- use.go --\npackage m\n\nvar X = Total(1)\n",
			lib: "lib.go", changed: "package m\n\nfunc Total(a, b int) int { return a }\n",
			call: "var X = Total(1)", declaration: "changed: lib.go:3: func Total(a, b int) int",
			added: "new.go", withRelated: "package m\n\nvar twice int\nvar twice string\n", related: "var twice",
			withFix: "package m\n\nvar N = utf8.RuneLen('a')\n", fix: `| import "unicode/utf8"`,
		},
		"typescript-language-server": {
			files: "-- tsconfig.json --\n{}\n-- lib.ts --\nexport function total(a: number) { return a }\n" +
				"-- shape.ts --\nexport interface P { size: number }\n" +
				"-- use.ts --\nimport { total } from './lib'\nexport const x = total(1)\n",
			lib: "lib.ts", changed: "export function total(a: number, b: number) { return a }\n",
			call: "export const x = total(1)", declaration: "changed: lib.ts:1: export function total(a: number, b: number)",
			added: "new.ts", withRelated: "import { P } from './shape'\nexport const p: P = {}\n", related: "export interface P",
			withFix: "const amount = 1\nexport const y = amuont\n", fix: "replace line 2 with:\n| export const y = amount",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := named(name).open(t, backends[0], kit.Workspace(t, c.files))
			report := p.writeText(c.lib, c.changed)
			kit.Contains(t, report.String(), "fix 1 new problem (your edit was applied):\n", "\n  | "+c.call+"\n", "\n"+c.declaration)
			t.Log(report)

			report = p.writeText(c.added, c.withRelated)
			kit.Contains(t, report.String(), "\n  see ", "| "+c.related)
			t.Log(report)

			// On a busy machine a fix may come too late for its report.
			kit.Eventually(t, "a report has the fix", func() bool {
				p.writeText(c.added, c.withRelated)
				report = p.writeText(c.added, c.withFix)
				return len(report.Diagnostics) > 0 && report.Diagnostics[0].Fix != ""
			})
			kit.Contains(t, report.Diagnostics[0].Fix, c.fix)
			t.Log(report)
			p.wantStarts(1)
		})
	}
}

// BenchmarkRepair breaks and fixes a file by turns, and has every other pair of writes go without repairs. It sums
// times, so that a rare long wait for a quick fix counts. The target for broken-ratio is 1.2, and for sound-ratio 1.
func BenchmarkRepair(b *testing.B) {
	for _, name := range append([]string{"ty"}, benchServers...) {
		s := named(name)
		edits := map[string]edit{
			"body": libraryEdit(s.lang),
			"signature": func(n int, broken bool) string {
				if broken {
					return s.lang.text(library(benchEdited, 2, number(n)))
				}
				return s.lang.text(library(benchEdited, 1, number(n)))
			},
		}
		for kind, edited := range edits {
			b.Run(name+"/"+kind, func(b *testing.B) { measureRepairs(b, benchProject(b, s), edited) })
		}
	}
}

func measureRepairs(b *testing.B, p *project, edited edit) {
	defer repair.IsOff.Store(false)
	type sums struct{ broken, sound time.Duration }
	var with, without sums
	n := 0
	write := func(isBroken, isOff bool) time.Duration {
		n++
		repair.IsOff.Store(isOff)
		text := edited(n, isBroken)
		var report messages.Report
		took := kit.Timed(func() { report = p.writeText(p.file(libraryName(benchEdited)), text) })
		hasRepair := len(report.Diagnostics) > 0 && report.Diagnostics[0].SourceLine != ""
		if hasRepair != (isBroken && !isOff) {
			b.Fatalf("write %d:\n%s", n, report)
		}
		_, err := p.session.Flush(b.Context())
		kit.Check(b, err)
		return took
	}
	// With repairs off, the session's allowance for quick fixes is still full after these.
	for range warmUps {
		write(true, true)
		write(false, true)
	}
	for b.Loop() {
		with.broken += write(true, false)
		with.sound += write(false, false)
		without.broken += write(true, true)
		without.sound += write(false, true)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without.broken.Seconds()*1000/float64(b.N), "plain-ms")
	b.ReportMetric(with.broken.Seconds()/without.broken.Seconds(), "broken-ratio")
	b.ReportMetric(with.sound.Seconds()/without.sound.Seconds(), "sound-ratio")
}
