package servers_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/test/bare"
	"github.com/lspfleet/lspfleet/test/kit"
)

// The benchmarks' project is a chain of libraries, each of which calls the one
// before it. The edited one is in the middle, and has further callers.
const (
	benchLibraries = 50
	benchFunctions = 26
	benchCallers   = 5
	benchEdited    = benchLibraries / 2
	benchLines     = 10_000
	// warmUps are the edits that are not timed.
	warmUps = 10
)

var benchServers = []string{"gopls", "pyright", "typescript-language-server", "typescript"}

func libraryName(i int) string { return fmt.Sprint("lib", i) }

// library has the terms last in its first function, which takes params.
func library(i, params int, terms ...term) module {
	m := mod(libraryName(i))
	for j := range benchFunctions {
		f := fn(fmt.Sprint("F", j), 1, number(j), number(i))
		if i > 0 {
			f.terms[1] = call(libraryName(i-1), f.name, 1)
		}
		m.funcs = append(m.funcs, f)
	}
	m.funcs[0].params, m.funcs[0].terms = params, append(m.funcs[0].terms, terms...)
	return m
}

// benchProject makes a copy of the project. Each contestant has its own, so that no
// server hears of another's edits.
func benchProject(b *testing.B, s server) *project {
	var modules []module
	for i := range benchLibraries {
		modules = append(modules, library(i, 1))
	}
	for i := range benchCallers - 1 {
		modules = append(modules, mod(fmt.Sprint("user", i), fn("Use", 0, call(libraryName(benchEdited), "F0", 1))))
	}
	lines := 0
	for _, m := range modules {
		lines += strings.Count(s.lang.text(m), "\n")
	}
	if lines < benchLines {
		b.Fatalf("the project has only %d lines", lines)
	}
	return s.create(b, backends[0], "", modules)
}

// A contestant writes the edited file, and says whether it then has an error.
type contestant struct {
	name  string
	write func(text string) (broken bool)
	times []time.Duration
}

func ours(p *project, file string) *contestant {
	return &contestant{name: "ours", write: func(text string) bool {
		report := p.writeText(file, text)
		if report.Dependents != nil {
			p.t.Fatalf("an edit in a body drew a search:\n%s", report)
		}
		return len(report.Diagnostics) > 0
	}}
}

// command runs a preset's server as the engine would, but outside the sandbox.
func command(p *project) (*exec.Cmd, *catalog.Server, toolchain.Install) {
	c, err := catalog.Build(config.Config{Servers: []config.Server{p.config(p.t)}})
	kit.Check(p.t, err)
	s, home := c.Servers[0], p.t.TempDir()
	kit.Check(p.t, os.Mkdir(filepath.Join(home, "tmp"), 0o700))
	install, err := lang.NewFinder().Find(p.t.Context(), s.Server, toolchain.Place{Root: p.root, Scratch: home})
	kit.Check(p.t, err)
	cmd := exec.Command(install.Program, s.Args...)
	cmd.Env, cmd.Dir = install.Env, p.root
	return cmd, s, install
}

// bareClient sends the text and pulls, which is the fastest correct way.
func bareClient(p *project) *contestant {
	cmd, s, install := command(p)
	client := bare.Start(p.t, cmd, p.root, install.Options, install.Settings, *s.DynamicRegistration)
	file := p.file(libraryName(benchEdited))
	uri := lsp.URI(filepath.Join(p.root, file))
	client.Open(uri, s.Language(file), p.lang.text(library(benchEdited, 1)))
	own := lang.Quirks(s.Server).Pull
	return &contestant{name: "bare", write: func(text string) bool {
		kit.Write(p.t, p.root, file, text)
		client.Change(uri, text)
		decode := lsp.DecodePulled
		var ids []string
		if own != nil {
			decode = own.Decode
			for _, request := range own.Requests(uri) {
				ids = append(ids, client.Send(request.Method, request.Params))
			}
		} else {
			ids = append(ids, client.Send("textDocument/diagnostic", lsp.DocumentParams{TextDocument: lsp.Document{URI: uri}}))
		}
		return slices.ContainsFunc(client.Await(ids...), func(raw json.RawMessage) bool {
			list, err := decode(raw)
			kit.Check(p.t, err)
			return slices.ContainsFunc(list, func(d lsp.Diagnostic) bool { return d.Severity <= 1 })
		})
	}}
}

func goplsMCP(p *project, file string) *contestant {
	cmd, _, _ := command(p)
	cmd.Args = append(cmd.Args, "mcp")
	client := bare.StartMCP(p.t, cmd)
	return &contestant{name: "mcp", write: func(text string) bool {
		kit.Write(p.t, p.root, file, text)
		return strings.Contains(client.GoDiagnostics(filepath.Join(p.root, file)), "undefined: missing_")
	}}
}

// An edit is the nth text of a file. No two are alike, so that no cache has the answer.
type edit func(n int, broken bool) string

func libraryEdit(l *language) edit {
	return func(n int, broken bool) string {
		terms := []term{number(1000 + n)}
		if broken {
			terms = append(terms, undefined(fmt.Sprint(n)))
		}
		return l.text(library(benchEdited, 1, terms...))
	}
}

// race gives the contestants the same edits in a body, which break and mend it by
// turns. It rotates who goes first, and returns their medians in milliseconds.
func race(b *testing.B, edited edit, contestants ...*contestant) (medians []float64) {
	n := 0
	round := func() {
		n++
		broken := n%2 == 1
		text := edited(n, broken)
		for i := range contestants {
			c := contestants[(i+n/2)%len(contestants)]
			began := time.Now()
			got := c.write(text)
			if c.times = append(c.times, time.Since(began)); got != broken {
				b.Fatalf("%s was wrong about edit %d", c.name, n)
			}
		}
	}
	for range warmUps {
		round()
	}
	for b.Loop() {
		round()
	}
	b.ReportMetric(0, "ns/op")
	for _, c := range contestants {
		medians = append(medians, kit.MedianMillis(c.times[warmUps:]))
		b.ReportMetric(medians[len(medians)-1], c.name+"-ms")
		// Most analyzers skip a package that has errors, so the two kinds of edit can
		// differ widely, and the median of both then falls in the gap.
		var kinds [2][]time.Duration
		for i := warmUps; i < len(c.times); i++ {
			kinds[i%2] = append(kinds[i%2], c.times[i])
		}
		for i, kind := range []string{"break", "mend"} {
			if len(kinds[i]) > 0 {
				b.ReportMetric(kit.MedianMillis(kinds[i]), c.name+"-"+kind+"-ms")
			}
		}
	}
	return medians
}

func BenchmarkBodyEdit(b *testing.B) {
	for _, name := range benchServers {
		b.Run(name, func(b *testing.B) {
			s := named(name)
			medians := race(b, libraryEdit(s.lang), ours(benchProject(b, s), s.lang.file(libraryName(benchEdited))), bareClient(benchProject(b, s)))
			b.ReportMetric(medians[0]/medians[1], "ours/bare")
		})
	}
}

func BenchmarkGoplsMCP(b *testing.B) {
	s := named("gopls")
	run := func(b *testing.B, create func(*testing.B, server) *project, file string, edited edit) {
		medians := race(b, edited, ours(create(b, s), file), goplsMCP(create(b, s), file))
		b.ReportMetric(medians[1]/medians[0], "mcp/ours")
	}
	b.Run("generated", func(b *testing.B) {
		run(b, benchProject, s.lang.file(libraryName(benchEdited)), libraryEdit(s.lang))
	})
	b.Run("cobra", func(b *testing.B) {
		const file, opening = "command.go", "func (c *Command) Name() string {\n"
		text, err := os.ReadFile(filepath.Join(kit.Cobra(b), file))
		kit.Check(b, err)
		run(b, cobraProject, file, func(n int, broken bool) string {
			value := fmt.Sprint(n)
			if broken {
				value = "missing_" + value
			}
			return strings.Replace(string(text), opening, opening+"\t_ = "+value+"\n", 1)
		})
	})
}

func cobraProject(b *testing.B, s server) *project { return s.open(b, backends[0], kit.Cobra(b)) }

// Each edit adds or removes a parameter, and so breaks or mends every caller.
func BenchmarkSignatureChange(b *testing.B) {
	for _, name := range benchServers {
		b.Run(name, func(b *testing.B) {
			p := benchProject(b, named(name))
			var times []time.Duration
			round := func() {
				n := len(times)
				edited := library(benchEdited, 2-n%2, number(1000+n))
				began := time.Now()
				report := p.write(edited)
				times = append(times, time.Since(began))
				if want := benchCallers * (1 - n%2); len(spotsOf(report.Diagnostics)) != want || report.Dependents.Checked < benchCallers {
					b.Fatalf("want %d broken callers:\n%s", want, report)
				}
			}
			for range warmUps {
				round()
			}
			for b.Loop() {
				round()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(kit.MedianMillis(times[warmUps:]), "ours-ms")
		})
	}
}
