//go:build unix

package environment_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
)

func TestPythonPackages(t *testing.T) {
	d := langtest.NewDisk(t, `-- pyproject.toml --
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
	p := environment.NewPython(d.View, "", "")
	const sync = "run `uv sync` in api"
	d.Cures(p, "api/app/a.py", map[string]string{
		"fastapi.security": sync, "yaml": sync, "dotenv": sync, "PIL.Image": sync, "google.cloud.storage": sync,
		"pytest": sync, "sphinx": sync, "click": sync, "starlette": sync, "linked": "~/linked lies outside",
		"fastpai": "", "there.typo": "", "app.typo": "", ".fastapi": "", "google.typo": "",
	})
	d.Says("the projects", fmt.Sprint(p.Projects()), "Python 3.12, packages from api/.venv [{[linked] ~/linked")
	d.Says("the projects", fmt.Sprint(p.Projects()), "{[fastapi google_cloud_storage pillow python_dotenv pyyaml] packages")
	d.Notices(p, "-- api/.venv/lib/python3.12/site-packages/yaml/__init__.py --")
	d.Notices(p, "-- .venv/pyvenv.cfg --")

	// An example is no member of the project that holds it.
	d = langtest.NewDisk(t, "-- uv.lock --\n-- example/requirements.txt --\ncelery")
	d.Cures(environment.NewPython(d.View, "", ""), "example/a.py", map[string]string{"celery": "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt` in example"})
}

func TestPythonFolders(t *testing.T) {
	const (
		project    = "pyproject.toml --\n[project]\n"
		configured = project + "[tool.ty.rules]\n"
		editable   = ".venv/lib/python3.12/site-packages/x.pth --\n~/work/"
	)
	for archive, want := range map[string]string{
		"-- a/" + project + "-- b/" + project:                                                                    ". a b",
		"-- " + project + "-- examples/a/" + project + "-- docs/requirements.txt --":                             ".",
		"-- " + project + "-- a/" + configured + "-- b/b.py --\n-- b/venv/pyvenv.cfg --\n-- b/venv/x/" + project: ". a b",
		"-- .venv/pyvenv.cfg --\n-- " + editable + "a\n-- a/" + configured:                                       ". a",
		"-- " + project + "-- .venv/pyvenv.cfg --\n-- " + editable + "a\n-- a/" + configured:                     ".",
		"-- a/a.py --\n-- a/.venv/pyvenv.cfg --\n-- a/" + editable + "b\n-- b/" + project + "-- c/" + project:    ". c",
		"-- w/.git --\ngitdir: /x/.git/worktrees/w\n-- w/" + project + "-- node_modules/x/" + project:            ".",
	} {
		d := langtest.NewDisk(t, archive)
		var got []string
		for _, f := range environment.NewPython(d.View, "", "").Folders {
			rel, _ := filepath.Rel(d.Root, f.Dir)
			got = append(got, rel)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q has the folders %q, want %s", archive, got, want)
		}
	}
}

func TestFilesThatAnEarlyTyMisplaces(t *testing.T) {
	d := langtest.NewDisk(t, "-- a.py --\n-- backend/pyproject.toml --\n-- backend/z.py --\n-- scripts/x.py --\n-- worker/pyproject.toml --\n-- worker/a.py --")
	p := environment.NewPython(d.View, "", "")
	for _, p.MisplacesFiles = range []bool{false, true} {
		for _, project := range p.Projects() {
			if want := p.MisplacesFiles && project.Dir == d.Abs("backend"); strings.Contains(project.Unsuited, "scripts/x.py") != want || !want && project.Unsuited != "" {
				t.Errorf("%s does not suit: %q", project.Dir, project.Unsuited)
			}
		}
	}
}
