package servers_test

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// An oddFile has an error on the line with "missing_x", and is one that a server
// might not look at.
type oddFile struct {
	path, text string
	// skipped says that the server does not check it.
	skipped bool
}

const (
	brokenGo     = "package x\n\nvar X = missing_x\n"
	brokenPython = "x = missing_x\n"
	brokenScript = "export const x = missing_x;\n"
	brokenRust   = "pub fn f() -> i32 { missing_x }\n"
	brokenC      = "int x = missing_x;\n"
	goMod        = "module example.com/p\n\ngo 1.22\n"
)

var oddScripts = []oddFile{
	// In a file that no project has, only syntax counts.
	{path: "excluded/a.ts", text: "export const missing_x = ;\n"},
	{path: ".hidden/a.ts", text: "export const missing_x = ;\n"},
	{path: "a b/@x/(y)/[id]/é.ts", text: brokenScript},
}

var oddProjects = []struct {
	server, archive string
	files           []oddFile
}{
	{"gopls", "-- m/go.mod --\n" + goMod + "-- m/a.go --\npackage x\n-- bad/go.mod --\nmodul x\n", []oddFile{
		{path: "m/tagged.go", text: "//go:build integration\n\n" + brokenGo, skipped: true},
		{path: "m/script.go", text: "//go:build ignore\n\npackage main\n\nfunc main() { missing_x() }\n"},
		{path: "m/a_windows.go", text: brokenGo},
		{path: "m/a_test.go", text: brokenGo},
		{path: "m/testdata/a.go", text: brokenGo},
		{path: "m/_old/a.go", text: brokenGo},
		{path: "m/_a.go", text: brokenGo, skipped: true},
		{path: "outside/a.go", text: brokenGo},
		{path: "bad/a.go", text: brokenGo, skipped: true},
	}},
	{"clangd", "-- compile_commands.json --\n[]\n-- .clangd --\nDiagnostics:\n  Suppress: '*'\n", []oddFile{
		{path: "unlisted.c", text: brokenC}, {path: "lone.h", text: brokenC},
	}},
	{"pyright", "-- pyrightconfig.json --\n" + `{"exclude":["excluded"],"ignore":["ignored"]}` + "\n", []oddFile{
		{path: "excluded/a.py", text: brokenPython},
		{path: "ignored/a.py", text: brokenPython, skipped: true},
		{path: "silenced.py", text: "# type: ignore\n" + brokenPython, skipped: true},
	}},
	{"ty", "-- ty.toml --\n[src]\nexclude = [\"excluded\"]\n-- .ignore --\nignored\n", []oddFile{
		{path: "excluded/a.py", text: brokenPython, skipped: true},
		{path: "ignored/a.py", text: brokenPython},
	}},
	{"ruff", "-- ruff.toml --\nextend-exclude = [\"excluded\"]\n", []oddFile{
		{path: "excluded/a.py", text: brokenPython, skipped: true},
		{path: "dist/a.py", text: brokenPython, skipped: true},
		{path: "a.py", text: brokenPython},
	}},
	{"typescript-language-server", "-- tsconfig.json --\n" + tsconfig(`"strict":true`, `,"exclude":["excluded"]`), oddScripts},
	{"typescript", "-- tsconfig.json --\n" + tsconfig(`"strict":true`, `,"exclude":["excluded"]`), oddScripts},
	{"rust-analyzer", "-- c/Cargo.toml --\n" + manifest("p") + "-- c/src/lib.rs --\nmod linked;\n#[cfg(windows)]\nmod windows;\nmod inner;\n", []oddFile{
		{path: "c/src/linked.rs", text: brokenRust},
		{path: "c/src/unlinked.rs", text: brokenRust, skipped: true},
		{path: "c/src/windows.rs", text: brokenRust, skipped: true},
		{path: "c/src/inner.rs", text: "#![cfg(windows)]\n" + brokenRust, skipped: true},
		{path: "outside.rs", text: brokenRust, skipped: true},
		{path: "c/tests/new.rs", text: brokenRust},
	}},
}

// Each file's error is reported, or the file is called unchecked. The server is
// kept either way.
func TestNeverFalselyClean(t *testing.T) {
	for _, odd := range oddProjects {
		t.Run(odd.server, func(t *testing.T) {
			t.Parallel()
			inDefault(t, func(t *testing.T, backend string) {
				p := named(odd.server).open(t, backend, kit.Workspace(t, odd.archive))
				for _, f := range odd.files {
					t.Run(f.path, func(t *testing.T) {
						p := p.in(t)
						report := p.writeText(f.path, f.text)
						if f.skipped {
							p.wantUnchecked(report, f.path)
						} else {
							p.wantNew(report, p.at(f.path, "missing_x"))
						}
					})
				}
				p.wantStarts(1)
			})
		})
	}
}

func (p *project) wantUnchecked(report messages.Report, file string) {
	p.t.Helper()
	if e := report.Files[0].Error; report.Status != messages.Unavailable || e == nil || !strings.Contains(e.Message, "does not check") {
		p.t.Errorf("want %s called unchecked:\n%s", file, report)
	}
	if result, err := p.session.Query(p.t.Context(), messages.Query{Action: messages.Diagnostics, Path: file}); kit.Code(err) != messages.CodeUnavailable {
		p.t.Errorf("its diagnostics are %v with the error %v, want unavailable", result, err)
	}
}

func TestPresetInCapitalsKnowsWhatIsUnchecked(t *testing.T) {
	s := named("ruff")
	config := s.config(t)
	config.Preset = "Ruff"
	p := s.open(t, backends[0], kit.Workspace(t, "-- ruff.toml --\nexclude = [\"a.py\"]\n"), config)
	p.wantUnchecked(p.writeText("a.py", brokenPython), "a.py")
}

func TestMissingCrateIsNoted(t *testing.T) {
	p := named("rust-analyzer").open(t, backends[0], kit.Workspace(t, "-- Cargo.toml --\n"+manifest("p")+"[dependencies]\nnever-downloaded = \"1\"\n"))
	if report := p.writeText("src/lib.rs", "pub fn f() {}\n"); !strings.Contains(report.Note, "only part of the project") || !strings.Contains(report.Note, "cargo check") {
		t.Errorf("the report does not say what was left out:\n%s", report)
	}
}

func TestBrokenGoMod(t *testing.T) {
	inDefault(t, func(t *testing.T, backend string) {
		p := named("gopls").create(t, backend, "", pair("a"))
		p.wantProblems(p.problems(p.file("liba")))
		kit.Contains(t, p.writeText("go.mod", "modul x\n").String(), "not fully checked", "go.mod:1:1: error: unknown directive")
		p.wantUnchecked(p.write(mod("liba", fn("Fa", 1, number(2)))), p.file("liba"))
		p.writeText("go.mod", goMod)
		p.wantNew(p.writeText(p.file("liba"), p.lang.text(pair("a")[0])+"var X = missing_x\n"), p.at(p.file("liba"), "missing_x"))
		p.wantStarts(1)
	})
}

// Each edit to a project file gives the source a problem on the line with "here".
var projectEdits = []struct{ server, source, text, file, before, after string }{
	{"gopls", "a.go", "package a\n\nfunc F() {\n\tfor range 3 { // here\n\t}\n}\n", "go.mod", goMod, "module example.com/p\n\ngo 1.21\n"},
	{"clangd", "a.c", "int x = FLAG; // here\n", "compile_flags.txt", "-DFLAG=1\n", "-DOTHER=1\n"},
	{"pyright", "a.py", "def f(x):  # here\n    pass\n", "pyrightconfig.json", "{}", `{"reportMissingParameterType":"error"}`},
	{"ty", "a.py", "x = missing  # here\n", "ty.toml", "[rules]\nunresolved-reference = \"ignore\"\n", "[rules]\n"},
	{"ruff", "a.py", "print(1)  # here\n", "ruff.toml", "lint.select = [\"F\"]\n", "lint.select = [\"T\"]\n"},
	{"typescript-language-server", "a.ts", "export const f = (x) => x; // here\n", "tsconfig.json", tsconfig(`"strict":false`, ""), tsconfig(`"strict":true`, "")},
	{"typescript", "a.ts", "export const f = (x) => x; // here\n", "tsconfig.json", tsconfig(`"strict":false`, ""), tsconfig(`"strict":true`, "")},
	{
		"rust-analyzer", "src/lib.rs", "#[cfg(feature = \"f\")]\npub const X: bool = 1u8; // here\n", "Cargo.toml",
		manifest("p") + "[features]\nf = []\n", manifest("p") + "[features]\ndefault = [\"f\"]\nf = []\n",
	},
}

func TestProjectFile(t *testing.T) {
	for _, e := range projectEdits {
		t.Run(e.server, func(t *testing.T) {
			t.Parallel()
			inDefault(t, func(t *testing.T, backend string) {
				p := named(e.server).open(t, backend, kit.Workspace(t, "-- "+e.source+" --\n"+e.text+"-- "+e.file+" --\n"+e.before))
				p.wantProblems(p.problems(e.source))
				report := p.writeText(e.file, e.after)
				if p.wantNew(report, p.at(e.source, "here")); report.Dependents == nil || report.Dependents.Checked != 1 || strings.Contains(report.String(), "no earlier state") {
					t.Errorf("the source was not held against its earlier state:\n%s", report)
				}
			})
		})
	}
}
