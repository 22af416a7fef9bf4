package servers_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A server is a preset, and what it is expected to do.
type server struct {
	name      string
	lang      *language
	freshness messages.Freshness
	// lacks are the actions that it must call unsupported.
	lacks []messages.Action
	// linter marks one that sees a file at a time.
	linter bool
}

var servers = []server{
	{name: "gopls", lang: golang, freshness: messages.FreshnessPull},
	{name: "clangd", lang: cpp, freshness: messages.FreshnessPushVersioned, lacks: []messages.Action{messages.Callees}},
	{name: "pyright", lang: python, freshness: messages.FreshnessPull},
	{name: "ty", lang: python, freshness: messages.FreshnessPull, lacks: []messages.Action{messages.Callers, messages.Callees}},
	{name: "ruff", lang: python, freshness: messages.FreshnessPull, linter: true},
	{name: "typescript-language-server", lang: typescript, freshness: messages.FreshnessPull},
	{name: "typescript", lang: typescript, freshness: messages.FreshnessPull},
	{name: "rust-analyzer", lang: rust, freshness: messages.FreshnessPull},
}

var backends = kit.Backends()

func named(name string) server {
	return servers[slices.IndexFunc(servers, func(s server) bool { return s.name == name })]
}

// config is the preset with its pinned program. It brings no checker, so that a review is
// the server's own word.
func (s server) config(t testing.TB) lspfleet.ServerConfig {
	p, _ := preset.Named(s.name)
	return lspfleet.ServerConfig{Preset: s.name, Command: kit.Program(t, p.Command), Checker: "server"}
}

// inDefault is for tests of what a server says, which no sandbox changes.
func inDefault(t *testing.T, test func(t *testing.T, backend string)) { test(t, backends[0]) }

func onBackends(t *testing.T, test func(t *testing.T, backend string)) {
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) { test(t, backend) })
	}
}

func onServers(t *testing.T, test func(t *testing.T, s server, backend string)) {
	for _, s := range servers {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			onBackends(t, func(t *testing.T, backend string) { test(t, s, backend) })
		})
	}
}

func onServersInDefault(t *testing.T, test func(t *testing.T, s server, backend string)) {
	for _, s := range servers {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s, backends[0])
		})
	}
}

// A project is a workspace with a session on it.
type project struct {
	server
	t       testing.TB
	engine  *lspfleet.Engine
	session *lspfleet.Session
	// sub is the folder, under root, that holds the modules.
	root, sub, scratch string
}

// open starts a session on root. With no configs, it has s alone.
func (s server) open(t testing.TB, backend, root string, configs ...lspfleet.ServerConfig) *project {
	if configs == nil {
		configs = append(configs, s.config(t))
	}
	p := &project{server: s, t: t, root: root, scratch: t.TempDir()}
	p.engine = kit.Engine(t, lspfleet.Config{
		Servers:      configs,
		ExtraActions: []messages.Action{messages.Search, messages.Implementation, messages.Callers, messages.Callees, messages.Read},
		Limits:       lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240, MaxDiagnostics: 100, MaxTimeoutFactor: 120},
		Fleet:        lspfleet.FleetConfig{ScratchDir: p.scratch, MaxServers: 4},
		Sandbox:      sandboxTable(t, backend),
	})
	p.session = kit.Session(t, p.engine, root)
	return p
}

// sandboxTable takes a backend, or "bubblewrap" for the manual's wrapper.
func sandboxTable(t testing.TB, backend string) lspfleet.SandboxConfig {
	switch backend {
	case "bubblewrap":
		return kit.Bubblewrap(t)
	case "unconfined":
		return lspfleet.SandboxConfig{Backend: backend, AcceptGaps: []sandbox.Gap{sandbox.GapWorkspaceCode}}
	}
	return lspfleet.SandboxConfig{Backend: backend}
}

// create writes a project into sub. A module with no functions is declared, where
// the language asks for that, but has no file yet.
func (s server) create(t testing.TB, backend, sub string, modules []module, configs ...lspfleet.ServerConfig) *project {
	p := s.open(t, backend, kit.Workspace(t, ""), configs...)
	p.sub = sub
	for name, text := range s.lang.project(filepath.Join(p.root, sub), modules) {
		kit.Write(t, p.root, path.Join(sub, name), text)
	}
	for _, m := range modules {
		if m.funcs != nil {
			p.put(m)
		}
	}
	return p
}

// in is the same project, for a subtest.
func (p *project) in(t testing.TB) *project {
	sub := *p
	sub.t = t
	return &sub
}

func (p *project) file(module string) string { return path.Join(p.sub, p.lang.file(module)) }

// put writes a module, as a shell command would, and returns its path.
func (p *project) put(m module) string {
	kit.Write(p.t, p.root, p.file(m.name), p.lang.text(m))
	return p.file(m.name)
}

// change reports what do does to some files, as a host's write tool would.
func (p *project) change(do func(), files ...string) messages.Report {
	p.t.Helper()
	kit.Check(p.t, p.session.BeforeWrite(p.t.Context(), files...))
	do()
	return p.report(files...)
}

func (p *project) report(files ...string) messages.Report {
	p.t.Helper()
	report, err := p.session.AfterWrite(p.t.Context(), files...)
	kit.Check(p.t, err)
	return report
}

func (p *project) write(m module) messages.Report {
	p.t.Helper()
	return p.writeText(p.file(m.name), p.lang.text(m))
}

func (p *project) writeText(file, text string) messages.Report {
	p.t.Helper()
	return p.change(func() { kit.Write(p.t, p.root, file, text) }, file)
}

func (p *project) remove(file string) { kit.Check(p.t, os.Remove(filepath.Join(p.root, file))) }

func (p *project) ask(q messages.Query) messages.Result {
	p.t.Helper()
	result, err := p.session.Query(p.t.Context(), q)
	if err != nil {
		p.t.Fatalf("%+v: %.600v", q, err)
	}
	return result
}

// problems lists a file's diagnostics, without hints.
func (p *project) problems(file string) []messages.Diagnostic {
	p.t.Helper()
	all := p.ask(messages.Query{Action: messages.Diagnostics, Path: file}).Diagnostics
	return slices.DeleteFunc(all, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityHint })
}

// A spot is a line of a file.
type spot struct {
	file string
	line int
}

func (s spot) String() string { return fmt.Sprintf("%s:%d", s.file, s.line) }

// at finds the first line of a file that has some text.
func (p *project) at(file, text string) spot {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.root, file))
	kit.Check(p.t, err)
	before, _, found := strings.Cut(string(data), text)
	if !found {
		p.t.Fatalf("%s lacks %q", file, text)
	}
	return spot{file, strings.Count(before, "\n") + 1}
}

func (s spot) query(action messages.Action, symbol string) messages.Query {
	return messages.Query{Action: action, Path: s.file, Line: s.line, Symbol: symbol}
}

func distinct(spots []spot) []spot {
	return slices.Compact(slices.SortedFunc(slices.Values(spots), func(a, b spot) int { return strings.Compare(a.String(), b.String()) }))
}

func spotsOf(list []messages.Diagnostic) (spots []spot) {
	for _, d := range list {
		spots = append(spots, spot{d.Path, d.Line})
	}
	return distinct(spots)
}

// wantProblems checks that there are problems on some lines, and on no others.
func (p *project) wantProblems(list []messages.Diagnostic, want ...spot) {
	p.t.Helper()
	if got := spotsOf(list); !slices.Equal(got, distinct(want)) {
		p.t.Errorf("problems at %v, want %v: %+v", got, want, list)
	}
}

// wantNew checks that a report is complete, and has new problems on just some lines.
func (p *project) wantNew(report messages.Report, want ...spot) {
	p.t.Helper()
	if got := spotsOf(report.Diagnostics); report.Status != messages.Checked || report.Stale || !slices.Equal(got, distinct(want)) {
		p.t.Errorf("status %s with new problems at %v, want checked with %v:\n%s", report.Status, got, want, report)
	}
}

func (p *project) wantLocations(result messages.Result, want ...spot) {
	p.t.Helper()
	var got []spot
	for _, l := range result.Locations {
		got = append(got, spot{l.Path, l.Line})
	}
	if !slices.Equal(distinct(got), distinct(want)) {
		p.t.Errorf("%s gave %v, want %v; note %q", result.Action, got, want, result.Note)
	}
}

// wantStarts checks how many processes the session has needed.
func (p *project) wantStarts(n int) {
	p.t.Helper()
	for _, s := range p.ask(messages.Query{Action: messages.Status}).Servers {
		if s.Starts != n {
			p.t.Errorf("%s was started %d times, want %d; last error: %.300s", s.Name, s.Starts, n, s.LastError)
		}
	}
}
