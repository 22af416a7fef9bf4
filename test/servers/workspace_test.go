package servers_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These tests are of workspaces with several projects, generated code and odd
// encodings. Those of missing dependencies are in unresolved_test.go.

var (
	pythonCheckers     = []string{"pyright", "ty"}
	typeScriptCheckers = []string{"typescript", "typescript-language-server"}
)

func onEach(t *testing.T, names []string, test func(t *testing.T, name string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, name) })
	}
}

// checkout opens a session on an archive, in which ROOT stands for its folder.
func checkout(t *testing.T, name, archive string, configs ...lspfleet.ServerConfig) *project {
	root := kit.Workspace(t, "")
	for _, file := range strings.Split("\n"+strings.ReplaceAll(archive, "ROOT", root), "\n-- ")[1:] {
		path, text, _ := strings.Cut(file+"\n", " --\n")
		kit.Write(t, root, path, text)
	}
	return named(name).open(t, "namespaces", root, configs...)
}

// virtualenv is an archive of one, with a package whose function f takes a type.
func virtualenv(dir, version, parameter string) string {
	return "\n-- " + dir + "/pyvenv.cfg --\nhome = /usr/bin\nversion = " + version + ".1\n-- " + dir + "/.gitignore --\n*\n-- " +
		dir + "/lib/python" + version + "/site-packages/dep/__init__.py --\ndef f(x: " + parameter + ") -> None: ...\n"
}

// edit replaces some text in a file, as a host's write tool would.
func (p *project) edit(file, old, replacement string) messages.Report {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.root, file))
	kit.Check(p.t, err)
	p.at(file, old)
	return p.writeText(file, strings.Replace(string(data), old, replacement, 1))
}

// wantErrors checks that a file has errors on the lines with some texts, and no others.
func (p *project) wantErrors(file string, texts ...string) {
	p.t.Helper()
	var want []spot
	for _, text := range texts {
		want = append(want, p.at(file, text))
	}
	p.wantProblems(slices.DeleteFunc(p.problems(file), func(d messages.Diagnostic) bool { return d.Severity != messages.SeverityError }), want...)
}

// wantCaused checks where the session has left problems.
func (p *project) wantCaused(want ...spot) {
	p.t.Helper()
	report, err := p.session.Review(p.t.Context())
	kit.Check(p.t, err)
	p.wantNew(report, want...)
}

func (p *project) rescan() { kit.Check(p.t, p.session.Rescan(p.t.Context())) }

func TestEachPythonProjectHasItsOwnEnvironment(t *testing.T) {
	onEach(t, pythonCheckers, func(t *testing.T, name string) {
		p := checkout(t, name, `-- backend/pyproject.toml --
[tool.pyright]
include = ["src"]
-- backend/src/app/__init__.py --
-- backend/src/app/core.py --
import dep

def total(n: int) -> None:
    dep.f(n)
-- backend/tests/test_core.py --
import dep
from app.core import total

total(1)
dep.f(2)
-- worker/pyproject.toml --
-- worker/main.py --
import dep

dep.f("right")
dep.f(3)`+virtualenv("backend/.venv", "3.12", "int")+virtualenv("worker/venv", "3.12", "str"))
		p.wantErrors("backend/src/app/core.py")
		p.wantErrors("backend/tests/test_core.py")
		p.wantErrors("worker/main.py", "dep.f(3)")
		p.edit("backend/src/app/core.py", "n: int", "n: str")
		p.wantCaused(p.at("backend/src/app/core.py", "dep.f"), p.at("backend/tests/test_core.py", "total(1)"))
		p.wantStarts(1)
	})
}

func TestPythonProjectThatImportsAnother(t *testing.T) {
	onEach(t, pythonCheckers, func(t *testing.T, name string) {
		p := checkout(t, name, `-- libs/core/pyproject.toml --
-- libs/core/src/core/__init__.py --
def total(n: int) -> None: ...
-- backend/pyproject.toml --
-- backend/.venv/lib/python3.12/site-packages/core.pth --
ROOT/libs/core/src
-- backend/main.py --
import dep
from core import total

total(1)
dep.f(2)`+virtualenv("backend/.venv", "3.12", "int"))
		p.wantErrors("backend/main.py")
		p.wantNew(p.edit("libs/core/src/core/__init__.py", "n: int", "n: str"), p.at("backend/main.py", "total(1)"))
		p.edit("libs/core/src/core/__init__.py", "n: str", "n: int")
		p.wantErrors("backend/main.py")
	})
}

func TestPythonVersionIsTheVirtualenvs(t *testing.T) {
	const source = "/a.py --\nfrom itertools import batched\n\nprint(batched)" // it came with 3.12
	onEach(t, pythonCheckers, func(t *testing.T, name string) {
		p := checkout(t, name, "-- old"+source+"\n-- new"+source+virtualenv("old/.venv", "3.10", "int")+virtualenv("new/.venv", "3.13", "int"))
		p.wantErrors("old/a.py", "import batched")
		p.wantErrors("new/a.py")
	})
}

// A virtualenv that conda's Python made names a folder that no server can read.
func TestVirtualenvOfAPythonOutOfSight(t *testing.T) {
	onEach(t, pythonCheckers, func(t *testing.T, name string) {
		p := checkout(t, name, "-- a.py --\nfrom itertools import batched\nimport dep\n\ndep.f(batched)"+strings.Replace(virtualenv(".venv", "3.13", "int"), "/usr/bin", t.TempDir(), 1))
		p.wantErrors("a.py", "dep.f")
	})
}

func TestIgnoredCodeReachesTheServer(t *testing.T) {
	const script = "-- tsconfig.json --\n{}\n-- a.ts --\nimport { f } from './gen/api';\nf(1);"
	for _, c := range []struct{ server, archive, user, generated, before, after string }{
		{"gopls", "-- go.mod --\nmodule m\n\ngo 1.22\n-- a.go --\npackage m\n\nimport \"m/gen\"\n\nvar _ = gen.F(1)", "a.go", "gen/api.go", "package gen\n\nfunc F(int) int { return 0 }\n", "package gen\n\nfunc F(string) int { return 0 }\n"},
		{"clangd", "-- a.c --\n#include \"gen/api.h\"\nvoid g(void) { f(1); }", "a.c", "gen/api.h", "void f(int);\n", "void f(int, int);\n"},
		{"pyright", "-- a.py --\nfrom api_pb2 import f\nf(1)", "a.py", "api_pb2.py", "def f(x: int): ...\n", "def f(x: str): ...\n"},
		{"ty", "-- a.py --\nfrom api_pb2 import f\nf(1)", "a.py", "api_pb2.py", "def f(x: int): ...\n", "def f(x: str): ...\n"},
		{"pyright", "-- a.py --\nfrom dep import f\nf(1)" + virtualenv(".venv", "3.12", "int"), "a.py", ".venv/lib/python3.12/site-packages/dep/__init__.py", "def f(x: int): ...\n", "def f(x: str): ...\n"},
		{"typescript", script, "a.ts", "gen/api.ts", "export function f(x: number) {}\n", "export function f(x: string) {}\n"},
		{"typescript-language-server", script, "a.ts", "gen/api.ts", "export function f(x: number) {}\n", "export function f(x: string) {}\n"},
		{"typescript", strings.Replace(script, "./gen/api", "dep", 1), "a.ts", "node_modules/dep/index.d.ts", "export function f(x: number): void;\n", "export function f(x: string): void;\n"},
	} {
		t.Run(c.server+" "+c.generated, func(t *testing.T) {
			t.Parallel()
			p := checkout(t, c.server, c.archive+"\n-- .gitignore --\ngen/\n*_pb2.py\nnode_modules\n-- "+c.generated+" --\n"+c.before)
			p.wantErrors(c.user)
			kit.Write(t, p.root, c.generated, c.after)
			p.rescan()
			p.wantErrors(c.user, "(1)")
		})
	}
}

func TestBuildTagsOfTheHost(t *testing.T) {
	t.Setenv("GOFLAGS", "-toolexec=/bin/false -tags=integration,slow")
	p := checkout(t, "gopls", "-- go.mod --\nmodule m\n\ngo 1.22\n-- a.go --\n//go:build integration\n\npackage m\n\nvar _ int = \"wrong\"")
	p.wantErrors("a.go", "wrong")
}

func TestEncodings(t *testing.T) {
	t.Run("Latin-1 in C", func(t *testing.T) {
		p := checkout(t, "clangd", "-- a.c --\n/* caf\xe9 cr\xe8me */ int n = 0;")
		report := p.edit("a.c", "0", "missing")
		if p.wantNew(report, spot{"a.c", 1}); len(report.Diagnostics) > 0 {
			kit.Equal(t, "the column", report.Diagnostics[0].Column, len("/* cafe creme */ int n = ")+1)
		}
	})
	t.Run("UTF-16 in TypeScript", func(t *testing.T) {
		p := checkout(t, "typescript", "-- tsconfig.json --\n{}")
		p.wantNew(p.writeText("a.ts", "\xff\xfe"+strings.Join(strings.Split("\nexport const n: number = '';\n", ""), "\x00")+"\x00"), spot{"a.ts", 2})
	})
}

func TestHeaderOfCWithNoDatabase(t *testing.T) {
	p := checkout(t, "clangd", `-- CMakeLists.txt --
-- src/a.c --
#include "lib/a.h"
int main(void) { return *make(); }
-- include/lib/a.h --
#include <stdlib.h>
static inline int *make(void) { int *p = malloc(4); return p; }`)
	p.wantErrors("include/lib/a.h")
	p.wantErrors("src/a.c")
}

func TestDatabaseInAnyBuildFolder(t *testing.T) {
	p := checkout(t, "clangd", "-- .gitignore --\ncmake-build-*\n-- CMakeLists.txt --\n-- a.c --\nint n = SIZE;\n-- cmake-build-debug/compile_commands.json --\n"+
		`[{"directory": "ROOT", "file": "a.c", "command": "cc -DSIZE=1 -c a.c"}]`)
	p.wantErrors("a.c")
}

func TestDatabaseThatComesLater(t *testing.T) {
	p := checkout(t, "clangd", "-- .gitignore --\nbuild\n-- CMakeLists.txt --\n-- a.c --\nint n = SIZE;")
	p.wantErrors("a.c", "SIZE")
	kit.Write(t, p.root, "build/compile_commands.json", `[{"directory": "`+p.root+`", "file": "a.c", "command": "cc -DSIZE=1 -c a.c"}]`)
	p.wantErrors("a.c")
}

func TestGoReportsAnEncodingThatItRefuses(t *testing.T) {
	p := checkout(t, "gopls", "-- go.mod --\nmodule m\n\ngo 1.22\n-- a.go --\npackage m\n\n// cafe\nvar N = 1")
	p.wantNew(p.edit("a.go", "cafe", "caf\xe9"), spot{"a.go", 3})
	p.wantNew(p.edit("a.go", "1", "2"))
	p.wantNew(p.edit("a.go", "\xe9", "\ufffd"))
	p.wantErrors("a.go")
}

func TestFilesThatAreOnlyIncluded(t *testing.T) {
	t.Run("clangd", func(t *testing.T) {
		t.Parallel()
		archive := ""
		extensions := []string{"inl", "ipp", "tpp", "inc"}
		for _, x := range extensions {
			archive += "-- part." + x + " --\nint f(int);\n-- " + x + ".cpp --\n#include \"part." + x + "\"\nint n = f(1);\n"
		}
		p := checkout(t, "clangd", archive)
		for _, x := range extensions {
			p.wantNew(p.edit("part."+x, "(int)", "(int, int)"), spot{x + ".cpp", 2})
		}
	})
	onEach(t, typeScriptCheckers, func(t *testing.T, name string) {
		p := checkout(t, name, "-- tsconfig.json --\n"+`{"compilerOptions": {"module": "preserve", "resolveJsonModule": true}}`+
			"\n-- data.json --\n"+`{"size": 1}`+"\n-- a.ts --\nimport data from './data.json';\nexport const n: number = data.size;")
		p.wantNew(p.edit("data.json", "size", "length"), spot{"a.ts", 2})
	})
}
