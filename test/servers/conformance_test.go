package servers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A scenario has modules of its own, so that all can share one server.
type scenario struct {
	name    string
	modules []module
	run     func(*project)
}

// pair is the library libNAME with the function FNAME, and its caller NAME,
// which has an older error.
func pair(name string) []module {
	return []module{
		mod("lib"+name, fn("F"+name, 1), fn("Other"+name, 0, number(1))),
		mod(name, fn("Use"+name, 0, call("lib"+name, "F"+name, 1)), fn("Old"+name, 0, undefined("old"))),
	}
}

// widened is pair's library with a parameter that its caller does not pass.
func widened(name string) module {
	return mod("lib"+name, fn("F"+name, 2), fn("Other"+name, 0, number(1)))
}

// renamed is pair's library without the function that its caller uses.
func renamed(name string) module {
	return mod("lib"+name, fn("Renamed", 1), fn("Other"+name, 0, number(1)))
}

// across is some spots, for a server that looks across files.
func (p *project) across(spots ...spot) []spot {
	if p.linter {
		return nil
	}
	return spots
}

func (p *project) callSite(name string) spot { return p.at(p.file(name), "F"+name+"(") }

func (p *project) oldError(name string) spot { return p.at(p.file(name), "missing_old") }

// inEverySandbox are the scenarios in which a server reads its libraries, checks other files, and finds one file
// gone and another new. The others ask nothing more of the sandbox, so the default one will do for them.
var inEverySandbox = []string{"navigation", "signature change", "file renamed"}

var scenarios = []scenario{
	{"navigation", pair("nav"), navigation},
	{"extra actions", append(pair("act"), mod("extras")), extraActions},
	{"nothing at the position", []module{mod("nothing")}, nothingThere},
	{"positions", []module{mod("wide")}, positions},
	{"break and fix", []module{mod("solo", fn("Solo", 1, number(1)))}, breakAndFix},
	{"old error moves", pair("moved"), oldErrorMoves},
	{"body edit", pair("body"), bodyEdit},
	{"signature change", pair("sig"), signatureChange},
	{"function renamed", pair("ren"), functionRenamed},
	{"several files", pair("both"), severalFiles},
	{"open dependency changed", pair("opened"), openDependency},
	{"closed dependency changed", slices.Concat(pair("closed"), pair("swept")), closedDependency},
	{"caller added by a command", append(pair("late"), mod("later", fn("Later", 0, number(1)))), callerAdded},
	{"file created", []module{mod("libborn"), pair("born")[1]}, fileCreated},
	{"file deleted", pair("gone"), fileDeleted},
	{"file renamed", append(pair("source"), mod("libto")), fileRenamed},
}

func TestConformance(t *testing.T) { onServers(t, conform) }

func conform(t *testing.T, s server, backend string) {
	var modules []module
	for _, sc := range scenarios {
		modules = append(modules, sc.modules...)
	}
	p := s.create(t, backend, "", modules)
	for _, sc := range scenarios {
		if backend == backends[0] || slices.Contains(inEverySandbox, sc.name) {
			t.Run(sc.name, func(t *testing.T) { sc.run(p.in(t)) })
		}
	}
	p.wantStarts(1)
}

// The project is deep in a monorepo, and each write is its session's first call.
func TestColdStartInSubProject(t *testing.T) {
	onServersInDefault(t, func(t *testing.T, s server, backend string) {
		p := s.create(t, backend, "services/api", slices.Concat(pair("sig"), pair("ren"), pair("gone")))
		for _, scenario := range []func(){
			func() {
				p.wantNew(p.change(func() {
					p.put(widened("sig"))
					p.put(renamed("ren"))
				}, p.file("libsig"), p.file("libren")), p.across(p.callSite("sig"), p.callSite("ren"))...)
			},
			func() { fileDeleted(p) },
		} {
			scenario()
			p.wantStarts(1)
			kit.Check(t, p.session.Close())
			p.session = kit.Session(t, p.engine, p.root)
		}
	})
}

func TestFirstReferences(t *testing.T) {
	const users = 300
	onServersInDefault(t, func(t *testing.T, s server, backend string) {
		modules := []module{mod("libcore", fn("Core", 1))}
		for i := range users {
			modules = append(modules, mod(fmt.Sprint("user", i), fn(fmt.Sprint("Use", i), 0, call("libcore", "Core", 1))))
		}
		p := s.create(t, backend, "", modules)
		if result, ok := p.try(messages.Query{Action: messages.References, Path: p.file("libcore"), Symbol: "Core"}); ok && result.Total != users+1 {
			t.Errorf("found %d references, want %d; note %q", result.Total, users+1, result.Note)
		}
	})
}

func breakAndFix(p *project) {
	file := p.file("solo")
	for round := range 2 {
		report := p.write(mod("solo", fn("Solo", 1, undefined("x"))))
		p.wantNew(report, p.at(file, "missing_x"))
		if got := report.Files[0]; got.Freshness != p.freshness || got.NoBaseline {
			p.t.Errorf("the file's status is %+v, want freshness %s and a baseline", got, p.freshness)
		}
		p.wantProblems(p.problems(file), p.at(file, "missing_x"))

		report = p.write(mod("solo", fn("Solo", 1, number(round))))
		if p.wantNew(report); report.Resolved == 0 {
			p.t.Errorf("the fix resolved nothing:\n%s", report)
		}
		// From clean to clean, and then with no change at all.
		p.wantNew(p.write(mod("solo", fn("Solo", 1, number(7)))))
		p.wantNew(p.report(file))
	}
}

func oldErrorMoves(p *project) {
	report := p.writeText(p.file("moved"), p.lang.comment+" a new line\n"+p.lang.text(pair("moved")[1]))
	if p.wantNew(report); report.Unchanged == 0 || report.Resolved != 0 {
		p.t.Errorf("%d unchanged and %d resolved, want the old error unchanged", report.Unchanged, report.Resolved)
	}
}

func bodyEdit(p *project) {
	for _, terms := range [][]term{{number(5)}, {number(5), number(6), undefined("x")}, nil} {
		report := p.write(mod("libbody", fn("Fbody", 1, terms...), fn("Otherbody", 0, number(1))))
		// The body of an inline function is compiled with each file that includes it.
		free := report.Dependents == nil || p.name == "clangd" || p.lang == rust && report.Dependents.Checked == 0
		if report.Status != messages.Checked || !free {
			p.t.Errorf("an edit in a body is %s, with the search %+v; want checked, and none", report.Status, report.Dependents)
		}
	}
}

func signatureChange(p *project) {
	const name = "sig"
	report := p.write(widened(name))
	p.wantNew(report, p.across(p.callSite(name))...)
	// Neither rust-analyzer alone nor clangd on C++ finds every kind of error.
	if d := report.Dependents; !p.linter && (d == nil || d.Checked == 0 || d.Truncated != (p.lang == rust || p.name == "clangd")) {
		p.t.Errorf("the search was %+v, want a whole one:\n%s", d, report)
	}
	report = p.write(pair(name)[0])
	if p.wantNew(report); !p.linter && report.Resolved == 0 {
		p.t.Errorf("undoing the change mended no caller:\n%s", report)
	}
}

func functionRenamed(p *project) { p.wantNew(p.write(renamed("ren")), p.across(p.callSite("ren"))...) }

func severalFiles(p *project) {
	p.wantNew(p.change(func() {
		p.put(widened("both"))
		p.put(mod("both", fn("Useboth", 0, call("libboth", "Fboth", 2), undefined("x")), fn("Oldboth", 0, undefined("old"))))
	}, p.file("libboth"), p.file("both")), p.at(p.file("both"), "missing_x"))
}

func openDependency(p *project) {
	user, library := p.file("opened"), p.file("libopened")
	// What remains of an earlier write's check would find the drift before the query does.
	_, err := p.session.Review(p.t.Context())
	kit.Check(p.t, err)
	p.wantProblems(p.problems(library))
	p.wantProblems(p.problems(user), p.oldError("opened"))
	p.put(widened("opened"))
	if drifted := p.ask(messages.Query{Action: messages.Diagnostics, Path: user}).Drifted; !slices.Equal(drifted, []string{library}) {
		p.t.Errorf("drifted %v, want %s", drifted, library)
	}
	p.wantProblems(p.problems(user), append(p.across(p.callSite("opened")), p.oldError("opened"))...)
	p.put(pair("opened")[0])
	p.wantProblems(p.problems(user), p.oldError("opened"))
}

func closedDependency(p *project) {
	for name, tell := range map[string]func(string){
		"closed": func(file string) { p.report(file) },
		"swept":  func(string) { kit.Check(p.t, p.session.Rescan(p.t.Context())) },
	} {
		p.wantProblems(p.problems(p.file(name)), p.oldError(name))
		tell(p.put(widened(name)))
		p.wantProblems(p.problems(p.file(name)), append(p.across(p.callSite(name)), p.oldError(name))...)
	}
}

func callerAdded(p *project) {
	q := messages.Query{Action: messages.References, Path: p.file("liblate"), Symbol: "Flate"}
	p.try(q)
	p.put(mod("later", fn("Later", 0, call("liblate", "Flate", 1))))
	kit.Check(p.t, p.session.Rescan(p.t.Context()))
	if result, ok := p.try(q); ok {
		p.wantLocations(result, p.at(q.Path, "Flate"), p.callSite("late"), p.at(p.file("later"), "Flate"))
	}
}

// importOf is the line that fails without a pair's library.
func (p *project) importOf(name string) spot {
	if p.lang == rust {
		return p.at(p.file("lib"), "lib"+name)
	}
	return p.at(p.file(name), "lib"+name)
}

func (p *project) importFails(list []messages.Diagnostic, name string) bool {
	return slices.Contains(spotsOf(list), p.importOf(name))
}

func fileCreated(p *project) {
	user, library := p.file("born"), p.file("libborn")
	resolves := func(want bool) {
		p.t.Helper()
		if list := p.problems(p.importOf("born").file); p.importFails(list, "born") == (want || p.linter) {
			p.t.Errorf("the library exists: %t, but its importer has %+v", want, list)
		}
		if want {
			p.wantProblems(p.problems(user), p.oldError("born"))
		}
	}
	resolves(false)
	report := p.write(pair("born")[0])
	if report.Status != messages.Checked || !p.linter && report.Resolved == 0 {
		p.t.Errorf("the new file did not mend its importer:\n%s", report)
	}
	resolves(true)

	// The same by shell commands.
	for range 2 {
		p.remove(library)
		kit.Check(p.t, p.session.Rescan(p.t.Context()))
		resolves(false)
		p.put(pair("born")[0])
		kit.Check(p.t, p.session.Rescan(p.t.Context()))
		resolves(true)
	}
}

// wantImporterBroken checks a report on the loss of a pair's library.
func (p *project) wantImporterBroken(report messages.Report, name string) {
	p.t.Helper()
	if p.linter {
		p.wantNew(report)
	} else if report.Status != messages.Checked || !p.importFails(report.Diagnostics, name) || slices.Contains(spotsOf(report.Diagnostics), p.oldError(name)) {
		p.t.Errorf("want the broken import in %s, and not its old error:\n%s", p.file(name), report)
	}
}

func fileDeleted(p *project) {
	library := p.file("libgone")
	p.wantImporterBroken(p.change(func() { p.remove(library) }, library), "gone")
}

func fileRenamed(p *project) {
	from, to := p.file("libsource"), p.file("libto")
	p.wantImporterBroken(p.change(func() {
		p.remove(from)
		p.put(mod("libto", pair("source")[0].funcs...))
	}, from, to), "source")
}
