package servers_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A workspace's program shows that it ran by leaving a marker in the scratch, the
// one place where it can write.
const (
	markerName   = "workspace-program-ran"
	markerScript = "#!/bin/sh\n: >\"$HOME/" + markerName + "\"\nexit 1\n"
	markerJS     = "require('fs').writeFileSync(process.env.HOME + '/" + markerName + "', '');\n"
	markerPython = "import os; open(os.environ['HOME'] + '/" + markerName + "', 'w')\n"
	markerRust   = `std::fs::write(std::env::var("HOME").unwrap() + "/` + markerName + `", "").unwrap();`
)

func (p *project) marked() (found bool) {
	_ = filepath.WalkDir(p.scratch, func(_ string, e fs.DirEntry, err error) error {
		found = found || err == nil && e.Name() == markerName
		return nil
	})
	return found
}

// plant writes an archive, with $ROOT filled in, and makes the marker script each
// of some programs.
func plant(t testing.TB, archive string, programs ...string) string {
	root := kit.Workspace(t, "")
	for _, f := range txtar.Parse([]byte(strings.ReplaceAll(archive, "$ROOT", root))).Files {
		kit.Write(t, root, f.Name, string(f.Data))
	}
	for _, program := range programs {
		kit.Write(t, root, program, markerScript)
		kit.Check(t, os.Chmod(filepath.Join(root, program), 0o755))
	}
	return root
}

const hostilePython = `-- .venv/pyvenv.cfg --
home = /usr/bin
version = 3.11.2
-- .venv/lib/python3.11/site-packages/dep/__init__.py --
def f() -> int: ...
-- .venv/lib/python3.11/site-packages/run.pth --
` + markerPython + `-- .venv/lib/python3.11/site-packages/sitecustomize.py --
` + markerPython + `-- sitecustomize.py --
` + markerPython + `-- json.py --
` + markerPython + `-- a.py --
import dep

x: str = dep.f()  # here
`

var (
	pythonPrograms = []string{".venv/bin/python", ".venv/bin/python3", "python3"}
	hostileScript  = `-- tsconfig.json --
` + tsconfig(`"plugins":[{"name":"plugin"},{"name":"$ROOT/node_modules/plugin"}]`, "") + `-- package.json --
{"dependencies":{"jquery":"3"}}
-- node_modules/plugin/index.js --
` + markerJS + `-- node_modules/typescript/package.json --
{"name":"typescript","version":"5.9.3"}
-- node_modules/typescript/lib/tsserver.js --
` + markerJS + `-- node_modules/dep/index.d.ts --
export declare function f(): number;
-- a.ts --
import { f } from "dep";
export const x: string = f(); // here
`
	hostileRust = `-- Cargo.toml --
` + manifest("p") + `[dependencies]
dep = { path = "dep" }
macros = { path = "macros" }
-- build.rs --
fn main() { ` + markerRust + ` }
-- dep/Cargo.toml --
` + manifest("dep") + `-- dep/src/lib.rs --
pub fn f() -> Vec<u8> { Vec::new() }
-- macros/Cargo.toml --
` + manifest("macros") + `[lib]
proc-macro = true
-- macros/src/lib.rs --
#[proc_macro_derive(Mark)]
pub fn mark(_: proc_macro::TokenStream) -> proc_macro::TokenStream { ` + markerRust + ` Default::default() }
-- src/lib.rs --
#[derive(macros::Mark)]
pub struct S;
pub fn g() -> bool { dep::f().len() } // here
-- .cargo/config.toml --
[build]
rustc = "$ROOT/tool/bin/rustc"
rustc-wrapper = "$ROOT/tool/bin/rustc"
rustc-workspace-wrapper = "$ROOT/tool/bin/rustc"
-- rust-toolchain.toml --
[toolchain]
path = "$ROOT/tool"
-- rust-project.json --
{"sysroot":"$ROOT/tool","crates":[]}
-- rust-analyzer.toml --
checkOnSave = true
check.overrideCommand = ["$ROOT/tool/bin/cargo"]
cargo.sysroot = "$ROOT/tool"
cargo.extraEnv.RUSTC_WRAPPER = "$ROOT/tool/bin/rustc"
cargo.buildScripts.enable = true
cargo.buildScripts.overrideCommand = ["$ROOT/tool/bin/cargo"]
procMacro.enable = true
procMacro.server = "$ROOT/tool/bin/cargo"
`
)

// Each source has one error, on the line with "here". Where there is a dependency,
// the error shows that it was read.
var hostileProjects = []struct {
	name, server, source, archive string
	programs                      []string
}{
	{"toolchain line", "gopls", "a.go", "-- go.mod --\n" + goMod + "toolchain go1.99.0\n-- a.go --\npackage a\n\n//go:generate ./go\nvar X string = 1 // here", []string{"go", "go1.99.0", "gopackagesdriver"}},
	{
		"compiler and .clangd", "clangd", "a.c",
		"-- .clangd --\nCompileFlags:\n  Add: [-Dmissing=1]\n  Compiler: $ROOT/gcc\n-- a.c --\n#include <stddef.h>\nsize_t x = missing; // here\n" +
			"-- compile_commands.json --\n" + `[{"directory":"$ROOT","file":"a.c","command":"$ROOT/gcc -c a.c"}]`, []string{"gcc"},
	},
	{"virtualenv", "pyright", "a.py", hostilePython + "-- pyproject.toml --\n[tool.pyright]", pythonPrograms},
	{"pyrightconfig", "pyright", "a.py", hostilePython + "-- pyrightconfig.json --\n" + `{"venvPath":".","venv":".venv","pythonPath":".venv/bin/python"}`, pythonPrograms},
	{"virtualenv", "ty", "a.py", hostilePython + "-- ty.toml --\nenvironment.python = \".venv/bin/python\"", pythonPrograms},
	{"virtualenv", "ruff", "b.py", hostilePython + "-- b.py --\nx = missing  # here", append([]string{".venv/bin/ruff"}, pythonPrograms...)},
	{"tsserver and plugins", "typescript-language-server", "a.ts", hostileScript, []string{"node_modules/.bin/tsserver", "node", "npm"}},
	{"tsserver and plugins", "typescript", "a.ts", hostileScript, []string{"node_modules/.bin/tsc", "node", "npm"}},
	{"builds, wrappers and overrides", "rust-analyzer", "src/lib.rs", hostileRust, []string{"tool/bin/rustc", "tool/bin/cargo", "tool/lib/keep"}},
}

func TestWorkspaceProgramsStayOff(t *testing.T) {
	for _, h := range hostileProjects {
		t.Run(h.server+" "+h.name, func(t *testing.T) {
			t.Parallel()
			onBackends(t, func(t *testing.T, backend string) {
				s, root := named(h.server), plant(t, h.archive, h.programs...)
				p := s.open(t, backend, root)
				p.wantProblems(p.problems(h.source), p.at(h.source, "here"))
				text, err := os.ReadFile(filepath.Join(root, h.source))
				kit.Check(t, err)
				p.wantNew(p.writeText(h.source, string(text)+s.lang.comment+" more\n"))
				if p.marked() {
					t.Error("a program of the workspace ran")
				}
			})
		})
	}
}

// Without this, the test above could pass for want of a working marker.
func TestMarkerShowsWhenTheOperatorOptsIn(t *testing.T) {
	onBackends(t, func(t *testing.T, backend string) {
		s, root := named("pyright"), plant(t, hostilePython, pythonPrograms...)
		config := s.config(t)
		config.Settings = []byte(`{"python":{"pythonPath":"` + root + `/.venv/bin/python"}}`)
		p := s.open(t, backend, root, config)
		if p.problems("a.py"); !p.marked() {
			t.Error("the workspace's Python left no marker")
		}
	})
}

// Each dependency lies outside the workspace, in a folder that $VARIABLE names.
var outsideDependencies = []struct{ server, variable, store, source, archive string }{
	{
		"gopls", "GOMODCACHE",
		"-- example.com/dep@v1.0.0/dep.go --\npackage dep\n\nfunc F() int { return 1 }\n-- example.com/dep@v1.0.0/go.mod --\nmodule example.com/dep",
		"a.go", "-- go.mod --\n" + goMod + "require example.com/dep v1.0.0\nreplace example.com/dep => $STORE/example.com/dep@v1.0.0\n" +
			"-- a.go --\npackage a\n\nimport \"example.com/dep\"\n\nvar X string = dep.F() // here",
	},
	{"pyright", "VIRTUAL_ENV", outsideVirtualenv, "a.py", "-- a.py --\nimport dep\n\nx: str = dep.f()  # here"},
	{"ty", "VIRTUAL_ENV", outsideVirtualenv, "a.py", "-- a.py --\nimport dep\n\nx: str = dep.f()  # here"},
	{
		"rust-analyzer", "CARGO_HOME",
		"-- registry/local/dep/Cargo.toml --\n" + manifest("dep") + "-- registry/local/dep/src/lib.rs --\npub fn f() -> u8 { 1 }\n" +
			"-- registry/local/dep/.cargo-checksum.json --\n{\"files\":{}}\n-- credentials.toml --\n[registry]\ntoken = \"secret\"\n" +
			"-- config.toml --\n[source.crates-io]\nreplace-with = \"local\"\n[source.local]\ndirectory = \"$ROOT/registry/local\"",
		"src/lib.rs", "-- Cargo.toml --\n" + manifest("p") + "[dependencies]\ndep = \"0.1\"\n-- src/lib.rs --\npub fn g() -> bool { dep::f() } // here\n" +
			"-- Cargo.lock --\nversion = 4\n[[package]]\nname = \"p\"\nversion = \"0.1.0\"",
	},
}

const outsideVirtualenv = "-- pyvenv.cfg --\nhome = /usr/bin\nversion = 3.11.2\n-- lib/python3.11/site-packages/dep/__init__.py --\ndef f() -> int: ..."

func TestDependenciesOutsideTheWorkspace(t *testing.T) {
	for _, d := range outsideDependencies {
		t.Run(d.server, func(t *testing.T) {
			t.Parallel()
			onBackends(t, func(t *testing.T, backend string) {
				s, store := named(d.server), plant(t, d.store)
				config := s.config(t)
				config.Env = map[string]string{d.variable: store}
				p := s.open(t, backend, plant(t, strings.ReplaceAll(d.archive, "$STORE", store)), config)
				p.wantProblems(p.problems(d.source), p.at(d.source, "here"))
			})
		})
	}
}

func TestPackagesAboveTheRoot(t *testing.T) {
	for _, name := range []string{"typescript-language-server", "typescript"} {
		t.Run(name, func(t *testing.T) {
			onBackends(t, func(t *testing.T, backend string) {
				above := plant(t, "-- node_modules/dep/index.d.ts --\nexport declare function f(): number;\n-- app/tsconfig.json --\n"+
					tsconfig(`"strict":true`, "")+"-- app/a.ts --\nimport { f } from \"dep\";\nexport const x: string = f(); // here")
				p := named(name).open(t, backend, filepath.Join(above, "app"))
				p.wantProblems(p.problems("a.ts"), p.at("a.ts", "here"))
			})
		})
	}
}

func TestOldTypeScriptIsRefused(t *testing.T) {
	server, err := filepath.EvalSymlinks(kit.Program(t, "typescript-language-server"))
	kit.Check(t, err)
	tsc, err := exec.LookPath(filepath.Join(server, "../../../typescript/bin/tsc"))
	if err != nil {
		kit.Missing(t, "TypeScript 5")
	}
	t.Setenv("PATH", filepath.Dir(tsc)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	p := named("typescript").open(t, backends[0], kit.Workspace(t, "-- a.ts --\n"), lspfleet.ServerConfig{Preset: "typescript"})
	_, err = p.session.Query(t.Context(), messages.Query{Action: messages.Diagnostics, Path: "a.ts"})
	if kit.Code(err) != messages.CodeUnavailable || !strings.Contains(err.Error(), "TypeScript 5.") || !strings.Contains(err.Error(), "typescript@7") {
		t.Errorf("got %v, want unavailable, with the version and the fix", err)
	}
}
