package servers_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// copyRepository copies this module's Go source, without its tests.
func copyRepository(t *testing.T) string {
	root, source := kit.Workspace(t, ""), os.DirFS(filepath.Join("..", ".."))
	kit.Check(t, fs.WalkDir(source, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && name != "." && (e.Name()[0] == '.' || name == "test" || name == "cmd"):
			return fs.SkipDir
		case name != "go.mod" && name != "go.sum" && (!strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go")):
			return nil
		}
		text, err := fs.ReadFile(source, name)
		kit.Write(t, root, name, string(text))
		return err
	}))
	return root
}

func (p *project) wantLocation(result messages.Result, want spot) {
	p.t.Helper()
	if !slices.ContainsFunc(result.Locations, func(l messages.Location) bool { return spot{l.Path, l.Line} == want }) {
		p.t.Errorf("%s is missing from:\n%s", want, result)
	}
}

func TestGoplsOnThisRepository(t *testing.T) {
	p := named("gopls").open(t, backends[0], copyRepository(t))
	const file = "internal/config/merge.go"
	declaration, use := p.at(file, "func Merge("), p.at("internal/lang/common/toolchain/toolchain.go", "config.Merge(")

	if result := p.ask(messages.Query{Action: messages.Symbols, Path: file}); !hasSymbol(result, "Merge", declaration) {
		t.Errorf("Merge is missing from:\n%s", result)
	}
	if result := p.ask(messages.Query{Action: messages.Search, Path: file, Symbol: "config.Merge"}); !hasSymbol(result, "Merge", declaration) {
		t.Errorf("Merge is missing from:\n%s", result)
	}
	p.wantLocations(p.ask(use.query(messages.Definition, "Merge")), declaration)
	p.wantLocation(p.ask(messages.Query{Action: messages.References, Path: file, Symbol: "Merge"}), use)
	p.wantLocation(p.ask(messages.Query{Action: messages.Callers, Path: file, Symbol: "Merge"}), use)
	p.wantLocation(p.ask(messages.Query{Action: messages.Callees, Path: use.file, Symbol: "Finder.Find"}), declaration)
	p.wantLocation(p.ask(messages.Query{Action: messages.Implementation, Path: "sandbox/sandbox.go", Symbol: "Backend"}), p.at("sandbox/sandbox.go", "type Landlock struct"))
	if hover := p.ask(use.query(messages.Hover, "Merge")).Hover; !strings.Contains(hover, "func config.Merge(") || !strings.Contains(hover, "JSON value") {
		t.Errorf("hover gave %q", hover)
	}
	// This declaration is in the module cache.
	dependency := p.at("internal/lsp/params.go", "uri.File(")
	if hover := p.ask(dependency.query(messages.Hover, "File")).Hover; !strings.Contains(hover, "func uri.File(") {
		t.Errorf("hover gave %q", hover)
	}
	if result := p.ask(dependency.query(messages.Definition, "File")); result.Omitted != 1 || len(result.Locations) != 0 {
		t.Errorf("want one location, withheld:\n%s", result)
	}
	p.wantProblems(p.problems(file))

	text, err := os.ReadFile(filepath.Join(p.root, file))
	kit.Check(t, err)
	p.wantNew(p.writeText(file, strings.Replace(string(text), "return base", "return missing_x", 1)), p.at(file, "missing_x"))
	report := p.writeText(file, string(text))
	if p.wantNew(report); report.Resolved != 1 {
		t.Errorf("want one problem resolved:\n%s", report)
	}
	p.wantStarts(1)
	p.ask(messages.Query{Action: messages.Stop})
	if state := p.ask(messages.Query{Action: messages.Status}).Servers[0].State; state != messages.StateNotStarted {
		t.Errorf("gopls is %s after stop", state)
	}
}

func TestClangdOverloads(t *testing.T) {
	const text = `int scale(int n) { return n; }
double scale(double x) { return x; }
int whole = scale(2);
double part = scale(2.5);
`
	inDefault(t, func(t *testing.T, backend string) {
		p := named("clangd").open(t, backend, kit.Workspace(t, "-- a.cpp --\n"+text))
		for declaration, use := range map[string]string{"scale(int": "scale(2)", "scale(double": "scale(2.5)"} {
			declared, used := p.at("a.cpp", declaration), p.at("a.cpp", use)
			p.wantLocations(p.ask(used.query(messages.Definition, "scale")), declared)
			p.wantLocations(p.ask(declared.query(messages.References, "scale")), declared, used)
		}
		_, err := p.session.Query(t.Context(), messages.Query{Action: messages.Hover, Path: "a.cpp", Symbol: "scale"})
		if kit.Code(err) != messages.CodeInvalidArgument || !strings.Contains(err.Error(), "2 declarations") {
			t.Errorf("an overloaded name with no line gave %v", err)
		}
		report := p.writeText("a.cpp", text+"long wide = scale(2L);\n")
		if list := report.Diagnostics; len(list) == 0 || list[0].Line != p.at("a.cpp", "2L").line || !strings.Contains(list[0].Message, "ambiguous") {
			t.Errorf("want the ambiguous call first:\n%s", report)
		}
		p.wantNew(p.writeText("a.cpp", text))
		p.wantProblems(p.problems("a.cpp"))
		p.wantStarts(1)
	})
}

func TestTypeCheckerWithLinter(t *testing.T) {
	inDefault(t, func(t *testing.T, backend string) {
		pyright := named("pyright")
		p := pyright.create(t, backend, "", pair("a"), pyright.config(t), named("ruff").config(t))
		report := p.writeText("b.py", "import os\n\nx: int = \"\"\n")
		for _, list := range [][]messages.Diagnostic{report.Diagnostics, p.problems("b.py")} {
			var sources []string
			for _, d := range list {
				sources = append(sources, spot{strings.ToLower(d.Source), d.Line}.String())
			}
			if slices.Sort(sources); !slices.Equal(sources, []string{"pyright:3", "ruff:1"}) {
				t.Errorf("got %v, want a problem from each", list)
			}
		}
		if len(report.Files) != 2 || report.Status != messages.Checked {
			t.Errorf("want the file checked by both: %+v", report.Files)
		}
		p.wantLocations(p.ask(p.callSite("a").query(messages.Definition, "Fa")), p.at("liba.py", "Fa"))
	})
}

func TestTSXBesideTS(t *testing.T) {
	const view = "import { title } from \"./title\";\ndeclare global { namespace JSX { interface IntrinsicElements { p: {} } } }\nexport const view = <p>{title(1)}</p>;\n"
	for _, name := range []string{"typescript-language-server", "typescript"} {
		t.Run(name, func(t *testing.T) {
			inDefault(t, func(t *testing.T, backend string) {
				p := named(name).create(t, backend, "", nil)
				// Each file is a syntax error in the other's language.
				p.wantNew(p.writeText("title.ts", "export function title(n: unknown): string { return <string>n; }\n"))
				p.wantNew(p.writeText("view.tsx", view))
				p.wantNew(p.writeText("title.ts", "export function title(n: string): string { return <string>n; }\n"), p.at("view.tsx", "title(1)"))
			})
		})
	}
}
