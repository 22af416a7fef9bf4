package servers_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// wantUnresolved checks the imports that a file's diagnostics leave unchecked, and
// that their note has a cure.
func (p *project) wantUnresolved(file, cure string, imports ...string) {
	p.t.Helper()
	result := p.ask(messages.Query{Action: messages.Diagnostics, Path: file})
	if !slices.Equal(result.Unresolved, imports) || !strings.Contains(result.Note, cure) {
		p.t.Errorf("%q are unresolved, want %q with the cure %q:\n%s", result.Unresolved, imports, cure, result)
	}
}

// wantUnresolvedIn checks that a report has no problem, and yet does not pass for clean.
func (p *project) wantUnresolvedIn(report messages.Report, cure string, imports ...string) {
	p.t.Helper()
	if text := report.String(); len(report.Diagnostics) > 0 || !slices.Equal(report.Unresolved, imports) || !strings.Contains(text, cure) || strings.HasPrefix(text, "checked: no new") {
		p.t.Errorf("%q are unresolved, want %q with the cure %q:\n%s", report.Unresolved, imports, cure, text)
	}
}

// Each project asks for dep, which is not installed, and calls it with f(1).
func TestPackageThatIsNotInstalled(t *testing.T) {
	const (
		script = "-- package.json --\n" + `{"dependencies": {"dep": "1"}}` + "\n-- tsconfig.json --\n{}\n-- a.ts --\nimport { f } from 'dep';\nf(1);"
		python = "-- requirements.txt --\ndep\n-- .venv/pyvenv.cfg --\nhome = /usr/bin\nversion = 3.12.1\n-- .venv/lib/python3.12/site-packages/other.py --\n-- a.py --\nfrom dep import f\nf(1)"
	)
	for _, c := range []struct{ server, archive, file, cure, installed, text string }{
		{"typescript", script, "a.ts", "`npm install`", "node_modules/dep/index.d.ts", "export function f(x: string): void;"},
		{"typescript-language-server", script, "a.ts", "`npm install`", "node_modules/dep/index.d.ts", "export function f(x: string): void;"},
		{"pyright", python, "a.py", ".venv/bin/pip install -r", ".venv/lib/python3.12/site-packages/dep.py", "def f(x: str): ..."},
		{"ty", python, "a.py", ".venv/bin/pip install -r", ".venv/lib/python3.12/site-packages/dep.py", "def f(x: str): ..."},
	} {
		t.Run(c.server, func(t *testing.T) {
			t.Parallel()
			p := checkout(t, c.server, "-- .gitignore --\nnode_modules\n.venv\n"+c.archive)
			p.wantUnresolvedIn(p.edit(c.file, "f(1)", "f(2)"), c.cure, "dep")
			p.wantUnresolved(c.file, c.cure, "dep")
			p.wantNew(p.edit(c.file, "dep", "dpe"), spot{c.file, 1})
			p.edit(c.file, "dpe", "dep")

			kit.Write(t, p.root, c.installed, c.text)
			p.rescan()
			p.wantUnresolved(c.file, "")
			p.wantErrors(c.file, "f(2)")
		})
	}
}

func TestImportThatWasUnresolvedAllAlong(t *testing.T) {
	p := checkout(t, "ty", "-- a.py --\nfrom undeclared import f\nf(1)")
	p.wantUnresolvedIn(p.edit("a.py", "f(1)", "f(2)"), "read_paths", "undeclared")
	again := p.edit("a.py", "f(2)", "f(3)")
	p.wantUnresolvedIn(again, "no new problems; not fully checked, as before", "undeclared")
	kit.Equal(t, "whether the second report is quiet", again.Quiet(), true)
}

func TestBystandersImportIsNoGap(t *testing.T) {
	p := checkout(t, "ty", "-- unused.py --\n-- example.py --\nimport undeclared")
	report := p.change(func() { p.remove("unused.py") }, "unused.py")
	kit.Equal(t, "whether deleting a module is wholly checked", report.Complete(), true)
	kit.Equal(t, "the other files checked", report.Dependents.Checked, 1)
}

func TestPlugAndPlay(t *testing.T) {
	p := checkout(t, "typescript", "-- .pnp.cjs --\n-- yarn.lock --\n-- package.json --\n"+`{"dependencies": {"dep": "1"}}`+"\n-- tsconfig.json --\n{}\n-- a.ts --\nimport { f } from 'dep';")
	p.wantUnresolvedIn(p.edit("a.ts", ";", ";\nf('wrong');"), "nodeLinker node-modules", "dep")
}

func TestModuleOutsideTheRoot(t *testing.T) {
	dir := kit.Workspace(t, `-- sib/go.mod --
module sib
-- sib/sib.go --
package sib

func F(int) int { return 0 }
-- work/go.mod --
module m

go 1.22

require sib v0.0.0

replace sib => ../sib
-- work/a.go --
package m

import "sib"

var _ = sib.F(1)
`)
	s, root := named("gopls"), filepath.Join(dir, "work")
	p := s.open(t, "namespaces", root)
	p.wantUnresolvedIn(p.edit("a.go", "F(1)", `F("wrong")`), filepath.Join(dir, "sib")+" lies outside the workspace", "sib")

	config := s.config(t)
	config.ReadPaths = []string{filepath.Join(dir, "sib")}
	s.open(t, "namespaces", root, config).wantErrors("a.go", "wrong")
}

func TestCloneWithNoModuleCache(t *testing.T) {
	config := named("gopls").config(t)
	t.Setenv("GOMODCACHE", filepath.Join(t.TempDir(), "none"))
	p := checkout(t, "gopls", `-- go.mod --
module m

go 1.22

require example.com/dep v1.0.0
-- a.go --
package m

import (
	"example.com/dep"
	"unicode/utf8"
)

var _ = dep.F(utf8.UTFMax)
-- b.go --
package m

import "example.com/dep"

var _ = dep.F(1)`, config)
	p.wantUnresolved("a.go", "`go mod download`", "example.com/dep")
	p.wantErrors("a.go")
	// gopls reports the import in only one file of the package.
	p.wantUnresolvedIn(p.edit("b.go", "F(1)", `F("wrong")`), "`go mod download`", "example.com/dep")
}

// The go command loads nothing of a module until it has each go.mod that it needs.
func TestModuleThatDoesNotLoadAtAll(t *testing.T) {
	config := named("gopls").config(t)
	config.Env = map[string]string{"GOMODCACHE": t.TempDir()}
	p := checkout(t, "gopls", `-- go.mod --
module m

go 1.22

require example.com/go-dep/v2 v2.1.0
-- m.go --
package m

const N = 1
-- examples/go.mod --
module examples

go 1.22

require (
	example.com/go-dep/v2 v2.0.0
	m v0.0.0
)

replace m => ../
-- examples/a.go --
package main

import (
	"example.com/go-dep/v2"
	"m"
	"m/typo"
	"unicode/utf8"
)

var _ = dep.F(utf8.UTFMax, m.N, typo.N)
var _ = absent`, config)
	p.wantErrors("m.go")
	p.wantUnresolved("examples/a.go", "`go mod download` in examples", "example.com/go-dep/v2", "m", "unicode/utf8")
	p.wantErrors("examples/a.go", "m/typo", "absent")
}

func TestTypesOfPackagesThatAreNotInstalled(t *testing.T) {
	onEach(t, typeScriptCheckers, func(t *testing.T, name string) {
		p := checkout(t, name, "-- package.json --\n"+`{"dependencies": {"dep": "1", "router": "1"}}`+`
-- tsconfig.json --
{}
-- a.ts --
import { f } from 'dep';
declare module 'router' { interface Register {} }
export let node: Dep.Node;
// @ts-expect-error
f(1);
export const n: number = 'wrong';`)
		p.wantUnresolved("a.ts", "`npm install`", "dep", "router")
		p.wantErrors("a.ts", "wrong")
	})
}

func TestCrateThatIsNotDownloaded(t *testing.T) {
	config := named("rust-analyzer").config(t)
	config.Env = map[string]string{"CARGO_HOME": t.TempDir()}
	p := checkout(t, "rust-analyzer", "-- Cargo.toml --\n"+manifest("p")+"[dependencies]\nsome-dep = \"1\"\n-- src/lib.rs --\nuse some_dep::f;\nuse typo::X;\npub fn g() { f(); }", config)
	p.wantUnresolved("src/lib.rs", "`cargo fetch`", "some_dep")
	p.wantErrors("src/lib.rs", "typo")

	for _, config.RunWorkspaceCode = range []bool{false, true} {
		list, err := named("rust-analyzer").open(t, "namespaces", p.root, config).session.Projects(t.Context())
		kit.Check(t, err)
		kit.Contains(t, fmt.Sprint(list), "cargo fetch")
	}
}

func TestHeaderThatTheBuildMakes(t *testing.T) {
	p := checkout(t, "clangd", "-- CMakeLists.txt --\n-- config.h.in --\n-- a.c --\n#include \"config.h\"\nsetting_t n = LIMIT;\n-- b.c --\nint n;"+
		"\n-- c.h --\n#include \"config.h\"\n-- c.c --\n#include \"c.h\"\nint n = LIMIT;")
	for _, file := range []string{"a.c", "c.c"} {
		p.wantUnresolved(file, "flags are guessed", "config.h")
		p.wantErrors(file)
	}
	p.wantUnresolved("b.c", "flags are guessed")
	p.wantNew(p.edit("b.c", "int", "#include \"cnofig.h\"\nint"), spot{"b.c", 1})
}

func TestNotesOnTypeScript(t *testing.T) {
	p := checkout(t, "typescript", "-- package.json --\n"+`{"devDependencies": {"typescript": "^5.4.0"}}`+"\n-- tsconfig.json --\n"+
		`{"compilerOptions": {"skipLibCheck": true, "baseUrl": ".", "moduleResolution": "node10"}}`+"\n-- a.ts --\nexport const n = 1;\n-- b.d.ts --\ndeclare const m: number;")
	kit.Contains(t, p.edit("a.ts", "1", "2").String(), "has TypeScript 5.4, but is checked with 7.")
	kit.Contains(t, p.edit("b.d.ts", "number", "Missing").String(), "skipLibCheck")
}
