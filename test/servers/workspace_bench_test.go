package servers_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/test/kit"
)

// BenchmarkLargeNodeModules edits two projects in turn, of which one has 100,000
// files in node_modules. It reports the ratios of the median times: for a write,
// and for one after a rescan, as follows a shell command.
func BenchmarkLargeNodeModules(b *testing.B) {
	open := func(files int) *project {
		root := kit.Workspace(b, "-- .gitignore --\nnode_modules\n-- package.json --\n{}\n-- tsconfig.json --\n{}\n"+
			"-- node_modules/dep/index.d.ts --\nexport function f(x: number): number;\n-- b.ts --\nimport { g } from './a';\ng();\n")
		for i := range files {
			kit.Write(b, root, fmt.Sprintf("node_modules/package%d/lib%d/file%d.js", i/100, i/10%10, i%10), "")
		}
		return named("typescript").open(b, "namespaces", root)
	}
	projects, round := []*project{open(0), open(100_000)}, 0
	write := func(p *project, rescan bool) time.Duration {
		began := time.Now()
		if rescan {
			p.rescan()
		}
		round++
		p.wantNew(p.writeText("a.ts", fmt.Sprintf("import { f } from 'dep';\nexport function g(): number { return f(%d); }\n", round)))
		return time.Since(began)
	}
	for _, p := range slices.Repeat(projects, 3) {
		write(p, true)
	}
	var times [2][2][]time.Duration
	for b.Loop() {
		for kind := range times {
			for i, p := range projects {
				times[kind][i] = append(times[kind][i], write(p, kind == 1))
			}
		}
	}
	median := func(list []time.Duration) float64 { return float64(slices.Sorted(slices.Values(list))[len(list)/2]) }
	for kind, unit := range []string{"write", "rescan+write"} {
		b.ReportMetric(median(times[kind][1])/median(times[kind][0]), unit+"-with/without")
		b.ReportMetric(median(times[kind][0])/1e6, unit+"-ms")
	}
	b.ReportMetric(0, "ns/op")
}
