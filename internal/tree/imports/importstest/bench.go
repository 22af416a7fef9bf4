package importstest

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file measures a language's rules on generated code.

// A Sample says how to generate code in a language.
type Sample struct {
	Rules *imports.Rules
	// File is the name of a source, which starts with Head.
	File, Head string
	// Function has ten lines, a parameter "limit", and its number after "+ ". Its operand is that number.
	Function string
	// Import takes a function from file f0 of a folder. Its operands are the numbers of the folder, the function and
	// the importing file.
	Import string
	// Project has the project files, as a txtar archive.
	Project string
}

func (s Sample) functions(from, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, s.Function, from+i)
	}
	return text.String()
}

// BenchmarkContained edits a body in the middle of 2,000 lines.
func (s Sample) BenchmarkContained(b *testing.B) {
	text := s.Head + s.functions(0, 200)
	edit := imports.Edit{Path: s.File, Before: imports.Known(text), After: imports.Known(strings.Replace(text, "+ 100", "- 100", 1))}
	for b.Loop() {
		if !imports.Contained(imports.LanguageOf(s.Rules), edit) {
			b.Fatal("not contained")
		}
	}
}

// generate makes files of 100 lines, ten to a folder. Each imports one in the folder before, and five use the first
// function of p0/f0. The edit changes that function's signature.
func (s Sample) generate(b *testing.B, files int) (*Workspace, imports.Edit) {
	w := New(b, s.Rules, s.Project)
	extension := path.Ext(s.File)
	for i := range files {
		folder, head := i/10, s.Head
		switch {
		case folder == 1 && i%10 >= 5:
			head += fmt.Sprintf(s.Import, 0, 0, i)
		case folder > 1:
			head += fmt.Sprintf(s.Import, folder-1, (folder-1)*100, i)
		}
		w.Write(fmt.Sprintf("p%d/f%d%s", folder, i%10, extension), head+s.functions(i*10, 10))
	}
	return w, w.Replace("p0/f0"+extension, "limit", "bound")
}

// BenchmarkReach changes a signature that has five users, among 1,000 files and among 10,000 in turns. It also gives
// the cost of building the larger graph.
func (s Sample) BenchmarkReach(b *testing.B) {
	small, edit := s.generate(b, 1000)
	large, _ := s.generate(b, 10_000)
	small.Reach(edit)
	heapBefore := heapMegabytes()
	began := time.Now()
	large.Reach(edit)
	build := time.Since(began)
	memory := heapMegabytes() - heapBefore

	var inSmall, inLarge time.Duration
	for b.Loop() {
		edit.Before, edit.After = edit.After, edit.Before
		inSmall += small.timeReach(edit)
		inLarge += large.timeReach(edit)
	}
	b.ReportMetric(float64(inLarge.Microseconds())/float64(b.N), "µs/reach")
	b.ReportMetric(float64(inLarge)/float64(inSmall), "large/small")
	b.ReportMetric(build.Seconds(), "build-s")
	b.ReportMetric(memory, "MB")
}

func (w *Workspace) timeReach(edit imports.Edit) time.Duration {
	text, _ := edit.After.Content()
	w.Write(edit.Path, text)
	began := time.Now()
	reach := w.Reach(edit)
	spent := time.Since(began)
	if len(reach.Likely) != 5 || len(reach.Rest) != 0 {
		w.tb.Fatalf("got %+v", reach)
	}
	return spent
}

func heapMegabytes() float64 {
	var stats runtime.MemStats
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
