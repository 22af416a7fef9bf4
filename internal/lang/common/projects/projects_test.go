//go:build unix

package projects

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A disk is a folder, written ~, with a workspace in ~/work.
type disk struct {
	*testing.T
	*View
	home string
}

func newDisk(t *testing.T, archive string) disk {
	home := real(t.TempDir())
	d := disk{t, &View{Root: filepath.Join(home, "work")}, home}
	d.add(archive)
	return d
}

// add writes an archive below the root. A name such as "a -> b" is a link.
func (d disk) add(archive string) {
	for _, f := range txtar.Parse([]byte(strings.ReplaceAll(archive, "~", d.home))).Files {
		name, target, isLink := strings.Cut(f.Name, " -> ")
		path := d.abs(name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(d.abs(target), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, f.Data, 0o644))
		}
		if err != nil {
			d.Fatal(err)
		}
	}
}

func (d disk) abs(name string) string { return filepath.Join(d.Root, name) }

// says checks that a text has a part, or that both are empty.
func (d disk) says(what, got, want string) {
	d.Helper()
	if got = strings.ReplaceAll(got, d.home, "~"); !strings.Contains(got, want) || want == "" && got != "" {
		d.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (d disk) cures(e Environment, file string, want map[string]string) {
	d.Helper()
	for name, cure := range want {
		d.says(name, e.Cure(d.abs(file), name), cure)
	}
}

// notices checks that an environment's inputs show the arrival of some files.
func (d disk) notices(e Environment, archive string) {
	d.Helper()
	watch := workspace.NewWatch(e.Inputs())
	if d.add(archive); watch.Changed() == "" {
		d.Errorf("none of %q shows %q", e.Inputs(), archive)
	}
}

func TestGo(t *testing.T) {
	d := newDisk(t, `-- api/go.mod --
module m
go 1.22
require (
	example.com/Absent v1.0.0
	example.com/there v1.0.0
	example.com/there/v2 v2.0.0
	example.com/unsummed v1.0.0
	sib v0.0.0
	inner v0.0.0
	gone v0.0.0
)
replace sib => ../../sib
replace inner => ../inner
replace gone => ../gone
-- api/go.sum --
example.com/there v1.0.0 h1:x
-- inner/a.go --
-- ../sib/a.go --
-- ../cache/example.com/there@v1.0.0/a.go --
-- ../cache/example.com/unsummed@v1.0.0/a.go --
`)
	g := Go{View: d.View, Cache: d.abs("../cache")}
	d.cures(g, "api/x/a.go", map[string]string{
		"example.com/Absent/sub": "`go mod download` in api", "example.com/there/v2": "go mod download", "example.com/unsummed": "go mod tidy",
		"sib/x": "~/sib lies outside the workspace", "gone": "does not exist",
		"example.com/there/typo": "", "example.com/th": "", "inner/typo": "", "m/typo": "", "fmtt": "",
	})
	d.says("what a text lacks", fmt.Sprint(g.Lacking(d.abs("api/a.go"), `package m; import ("fmt"; a "example.com/Absent/sub"; "example.com/there"; "m/x"; "sib"); func {`)), "[example.com/Absent/sub sib]")
	d.says("the projects", fmt.Sprint(g.Projects()), "{[example.com/Absent example.com/there/v2] modules are not downloaded")
	d.notices(g, "-- ../cache/example.com/!absent@v1.0.0/a.go --")
	d.ReadPaths = []string{d.abs("../sib")}
	d.cures(g, "api/a.go", map[string]string{"sib/typo": "", "example.com/Absent/typo": ""})
}

func TestGoWorkChoosesVersionsTogether(t *testing.T) {
	d := newDisk(t, `-- go.work --
use (
	./a
	./b
)
-- a/go.mod --
module a
require (
	example.com/dep v1.2.0
	example.com/fork v1.0.0
)
-- b/go.mod --
module b
require example.com/dep v1.10.0
replace example.com/fork => ../fork
-- fork/a.go --
-- ../cache/example.com/dep@v1.10.0/a.go --
`)
	for _, p := range (Go{View: d.View, Cache: d.abs("../cache")}).Projects() {
		if p.Missing != nil {
			t.Errorf("%s lacks %v", p.Dir, p.Missing)
		}
	}
}

func TestNode(t *testing.T) {
	d := newDisk(t, `-- pnpm-workspace.yaml --
-- package.json --
`+"\ufeff"+`{"devDependencies": {"@types/node": "1", "@types/typed": "1", "typescript": "^5.4.0"}}
-- app/package.json --
{"dependencies": {"absent": "1", "@s/absent": "1", "there": "1", "linked": "link:../../linked", "@s/lib": "workspace:*"}}
-- app/node_modules/there/index.js --
-- ../linked/index.js --
-- app/node_modules/linked -> ../linked --
-- lib/package.json --
{"exports": {".": {"types": "./dist/index.d.ts"}, "./extra": "./dist/extra.js", "./source": "./src/a.js"}}
-- lib/src/a.js --
-- app/node_modules/@s/lib -> lib --
`)
	n := Node{View: d.View, TypeScript: "7.1.2"}
	const install, build = "run `pnpm install` in the workspace's root", "run `pnpm run build` in lib"
	d.cures(n, "app/src/a.ts", map[string]string{
		"absent": install, "@s/absent/sub": install, "typed": install, "node:fs": install, "fs/promises": install, "@types/node": install,
		"linked": "~/linked lies outside", "@s/lib": build, "@s/lib/extra": build,
		"absnet": "", "there/typo": "", "@s/lib/typo": "", "@s/lib/source": "", "./absent": "", "@/alias": "",
	})
	d.says("the caveats", strings.Join(n.Caveats(d.abs("app/a.ts")), ""), "has TypeScript 5.4, but is checked with 7.1")
	d.says("the caveats", strings.Join(Node{View: d.View, TypeScript: "5.9.3"}.Caveats(d.abs("app/a.ts")), ""), "")
	d.says("the caveats", strings.Join(n.Caveats(d.abs("lib/a.ts")), ""), install)
	d.notices(n, "-- app/node_modules/absent/index.js --")
	d.add("-- .pnp.cjs --")
	d.cures(n, "app/a.ts", map[string]string{"@s/absent": "nodeLinker node-modules", "absnet": ""})
}

func TestSkipLibCheck(t *testing.T) {
	d := newDisk(t, `-- base.json --
{"compilerOptions": {"skipLibCheck": true /* faster */,}}
-- node_modules/@tsconfig/strict/tsconfig.json --
{"compilerOptions": {"skipLibCheck": true}}
-- inherits/tsconfig.json --
{"extends": "../base"}
-- package/tsconfig.json --
{"extends": ["@tsconfig/strict"]}
-- refers/tsconfig.json --
{"references": [{"path": "../inherits"}]}
-- overrides/tsconfig.json --
{"extends": "../base.json", "compilerOptions": {"skipLibCheck": false}}
-- loop/tsconfig.json --
{"extends": "./tsconfig.json"}
`)
	for file, want := range map[string]string{
		"inherits/a.d.ts": "skipLibCheck", "package/a.d.mts": "skipLibCheck", "refers/a.d.ts": "skipLibCheck",
		"inherits/a.ts": "", "overrides/a.d.ts": "", "loop/a.d.ts": "", "a.d.ts": "",
	} {
		d.says(file, strings.Join(Node{View: d.View}.Caveats(d.abs(file)), ""), want)
	}
}

func TestPythonPackages(t *testing.T) {
	d := newDisk(t, `-- pyproject.toml --
[tool.uv.workspace]
-- uv.lock --
name = "starlette"
name = "app"
-- api/pyproject.toml --
[project]
dependencies = ["FastAPI[standard]>=1", "PyYAML", "python-dotenv", "pillow", "google-cloud-storage", "there", "linked", "winonly; os_name == 'nt'"]
[dependency-groups]
dev = [{include-group = "x"}, "pytest"]
-- api/requirements-docs.txt --
-r other.txt
sphinx==7 # docs
-- api/setup.cfg --
[options]
install_requires =
    click>=8
-- api/app/__init__.py --
-- api/.venv/pyvenv.cfg --
version_info = 3.12.1
-- api/.venv/lib/python3.12/site-packages/there-1.0.dist-info/RECORD --
-- api/.venv/lib/python3.12/site-packages/linked-1.0.dist-info/RECORD --
-- api/.venv/lib/python3.12/site-packages/linked.pth --
import os
~/linked
-- ../linked/linked/__init__.py --
`)
	p := NewPython(d.View, "", "")
	const sync = "run `uv sync` in api"
	d.cures(p, "api/app/a.py", map[string]string{
		"fastapi.security": sync, "yaml": sync, "dotenv": sync, "PIL.Image": sync, "google.cloud.storage": sync,
		"pytest": sync, "sphinx": sync, "click": sync, "starlette": sync, "linked": "~/linked lies outside",
		"fastpai": "", "there.typo": "", "app.typo": "", ".fastapi": "", "google.typo": "",
	})
	d.says("the projects", fmt.Sprint(p.Projects()), "Python 3.12, packages from api/.venv [{[linked] ~/linked")
	d.says("the projects", fmt.Sprint(p.Projects()), "{[fastapi google_cloud_storage pillow python_dotenv pyyaml] packages")
	d.notices(p, "-- api/.venv/lib/python3.12/site-packages/yaml/__init__.py --")
	d.notices(p, "-- .venv/pyvenv.cfg --")

	// An example is no member of the project that holds it.
	d = newDisk(t, "-- uv.lock --\n-- example/requirements.txt --\ncelery")
	d.cures(NewPython(d.View, "", ""), "example/a.py", map[string]string{"celery": "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt` in example"})
}

func TestPythonFolders(t *testing.T) {
	const (
		project    = "pyproject.toml --\n[project]\n"
		configured = project + "[tool.ty.rules]\n"
		editable   = ".venv/lib/python3.12/site-packages/x.pth --\n~/work/"
	)
	for archive, want := range map[string]string{
		"-- a/" + project + "-- b/" + project:                                                         ". a b",
		"-- " + project + "-- examples/a/" + project + "-- docs/requirements.txt --":                  ".",
		"-- " + project + "-- a/" + configured + "-- b/venv/pyvenv.cfg --\n-- b/venv/x/" + project:    ". a b",
		"-- .venv/pyvenv.cfg --\n-- " + editable + "a\n-- a/" + configured:                            ". a",
		"-- " + project + "-- .venv/pyvenv.cfg --\n-- " + editable + "a\n-- a/" + configured:          ".",
		"-- a/.venv/pyvenv.cfg --\n-- a/" + editable + "b\n-- b/" + project + "-- c/" + project:       ". c",
		"-- w/.git --\ngitdir: /x/.git/worktrees/w\n-- w/" + project + "-- node_modules/x/" + project: ".",
	} {
		d := newDisk(t, archive)
		var got []string
		for _, f := range NewPython(d.View, "", "").Folders {
			rel, _ := filepath.Rel(d.Root, f.Dir)
			got = append(got, rel)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q has the folders %q, want %s", archive, got, want)
		}
	}
}

func TestFilesThatAnEarlyTyMisplaces(t *testing.T) {
	d := newDisk(t, "-- a.py --\n-- backend/pyproject.toml --\n-- backend/z.py --\n-- scripts/x.py --\n-- worker/pyproject.toml --\n-- worker/a.py --")
	p := NewPython(d.View, "", "")
	for _, p.MisplacesFiles = range []bool{false, true} {
		for _, project := range p.Projects() {
			if want := p.MisplacesFiles && project.Dir == d.abs("backend"); strings.Contains(project.Unsuited, "scripts/x.py") != want || !want && project.Unsuited != "" {
				t.Errorf("%s does not suit: %q", project.Dir, project.Unsuited)
			}
		}
	}
}

func TestRust(t *testing.T) {
	d := newDisk(t, `-- Cargo.toml --
[workspace]
-- Cargo.lock --
[[package]]
name = "serde-json"
version = "1.0.0"
source = "registry+x"
-- a/Cargo.toml --
[dependencies]
serde-json = "1"
[target.'cfg(unix)'.dev-dependencies]
libc = { workspace = true }
-- b/Cargo.toml --
[dependencies]
sib = { path = "../../sib" }
-- ../cargo/registry/cache/index/other-1.0.0.crate --
`)
	r := NewRust(d.View, d.abs("../cargo"))
	d.cures(r, "a/src/lib.rs", map[string]string{"serde_json": "`cargo fetch` in the workspace's root", "libc": "cargo fetch", "typo": "", "sib": ""})
	d.cures(r, "b/src/lib.rs", map[string]string{"sib": "~/sib lies outside"})
	d.notices(r, "-- ../cargo/registry/cache/index/serde-json-1.0.0.crate --")
}

func TestC(t *testing.T) {
	d := newDisk(t, "-- lib/CMakeLists.txt --\n-- lib/src/CMakeLists.txt --\n-- lib/src/a.c --\n-- lib/config.h.in --\n-- lib/inc/x/a.h --\n-- lib/include/b.h --\n-- cgo/a.go --\n-- cgo/a.cc --")
	c := NewC(d.View)
	const cmake = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON` in lib"
	d.says("the projects", fmt.Sprint(len(c.Projects())), "1")
	d.says("the flags", strings.Join(c.Guessed, " "), "-I~/work/lib/include -xc")
	d.cures(c, "lib/src/a.c", map[string]string{"config.h": cmake, "x/a.h": cmake, "y/a.h": "", "typo.h": ""})
	d.says("the caveats", strings.Join(c.Caveats(d.abs("lib/src/a.c")), ""), cmake)

	d.notices(c, "-- lib/build/compile_commands.json --\n-- lib/src/b.cpp --")
	c = NewC(d.View)
	d.says("the flags", strings.Join(c.Guessed[1:], " ")+c.Database, "")
	d.says("the caveats", strings.Join(c.Caveats(d.abs("lib/src/a.c")), "")+c.Cure(d.abs("lib/src/a.c"), "config.h"), "")
}
