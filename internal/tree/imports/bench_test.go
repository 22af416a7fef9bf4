package imports

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// functions has, for each language, a function of ten lines with a numbered name.
var functions = []struct {
	lang                 Language
	file, head, function string
}{
	{Go, "a.go", "package p\n", "// F%[1]d adds.\nfunc F%[1]d(list []int, limit int) int {\n\ttotal := 0\n\tfor _, n := range list {\n\t\tif n < limit {\n\t\t\ttotal += n\n\t\t}\n\t}\n\treturn total + %[1]d\n}\n"},
	{TypeScript, "a.ts", "", "/** Adds. */\nexport function f%[1]d(list: number[], limit: number): number {\n  let total = 0\n  for (const n of list) {\n    if (n < limit) {\n      total += n\n    }\n  }\n  return total + %[1]d\n}\n"},
	{Python, "a.py", "", "def f%[1]d(items: list[int], limit: int) -> int:\n    '''Adds.'''\n    total = 0\n    for n in items:\n        if n < limit:\n            total += n\n    print(total, limit)\n    return total + %[1]d\n\n\n"},
	{C, "a.c", "", "/* Adds. */\nint f%[1]d(const int *list, int limit) {\n  int total = 0;\n  for (; *list; list++) {\n    if (*list < limit) {\n      total += *list;\n    }\n  }\n  return total + %[1]d;\n}\n"},
	{Rust, "a.rs", "", "/// Adds.\npub fn f%[1]d(list: &[i32], limit: i32) -> i32 {\n    let mut total = 0;\n    for n in list {\n        if *n < limit {\n            total += n;\n        }\n    }\n    total + %[1]d\n}\n"},
}

func repeated(function string, from, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, function, from+i)
	}
	return text.String()
}

// BenchmarkContained edits a body in the middle of 2,000 lines.
func BenchmarkContained(b *testing.B) {
	for _, f := range functions {
		b.Run(string(f.lang), func(b *testing.B) {
			text := f.head + repeated(f.function, 0, 200)
			edit := Edit{f.file, Known(text), Known(strings.Replace(text, "+ 100", "- 100", 1))}
			for b.Loop() {
				if !Contained(f.lang, edit) {
					b.Fatal("not contained")
				}
			}
		})
	}
}

// generated is a workspace of files with 100 lines, ten to a folder. Each
// imports one in the folder before, and five use p0/f0's first function.
func generated(b *testing.B, index, files int) (*fixture, [2]Edit) {
	f := functions[index]
	w := newFixture(b, f.lang, "-- go.mod --\nmodule m\n-- tsconfig.json --\n{}\n")
	imports := map[Language]string{
		Go:         "import p%[1]d \"m/p%[1]d\"\nfunc use%[3]d() { p%[1]d.F%[2]d(nil, 0) }\n",
		TypeScript: "import { f%[2]d } from '../p%[1]d/f0'\nexport const use%[3]d = 1\n",
		Python:     "from p%[1]d.f0 import f%[2]d\nuse%[3]d = 1\n",
	}[f.lang]
	for i := range files {
		folder, head := i/10, f.head
		switch {
		case folder == 1 && i%10 >= 5:
			head += fmt.Sprintf(imports, 0, 0, i)
		case folder > 1:
			head += fmt.Sprintf(imports, folder-1, (folder-1)*100, i)
		}
		w.write(fmt.Sprintf("p%d/f%d%s", folder, i%10, extension(f.file)), head+repeated(f.function, i*10, 10))
	}
	edit := w.replace("p0/f0"+extension(f.file), "limit", "bound")
	return w, [2]Edit{edit, {edit.Path, edit.After, edit.Before}}
}

// BenchmarkReach changes a signature that has five users, among 1,000 files and
// among 10,000 in turns. It also gives the cost of building the larger graph.
func BenchmarkReach(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	for i, f := range functions[:3] {
		b.Run(string(f.lang), func(b *testing.B) {
			small, edits := generated(b, i, 1000)
			large, _ := generated(b, i, 10_000)
			small.reach(edits[0])
			before, began := heap(), time.Now()
			large.reach(edits[0])
			build, memory := time.Since(began), heap()-before

			var spent [2]time.Duration
			for turn := 1; b.Loop(); turn++ {
				edit := edits[turn%2]
				for size, w := range []*fixture{small, large} {
					w.write(edit.Path, edit.After.content)
					began := time.Now()
					reach := w.reach(edit)
					if spent[size] += time.Since(began); len(reach.Likely) != 5 || len(reach.Rest) != 0 {
						b.Fatalf("got %+v", reach)
					}
				}
			}
			b.ReportMetric(float64(spent[1].Microseconds())/float64(b.N), "µs/reach")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "large/small")
			b.ReportMetric(build.Seconds(), "build-s")
			b.ReportMetric(memory, "MB")
		})
	}
}
