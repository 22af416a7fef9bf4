package servers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/kit"
)

// withEnvironment is the same project, in a child session with some variables.
func (p *project) withEnvironment(environ ...string) *project {
	child := *p
	var err error
	child.session, err = p.session.Child(lspfleet.WithEnvironment(environ))
	kit.Check(p.t, err)
	return &child
}

func TestBuildTagsOfASession(t *testing.T) {
	t.Setenv("GOFLAGS", "-tags=host")
	p := checkout(t, "gopls", "-- go.mod --\nmodule m\n\ngo 1.22\n-- a.go --\n//go:build own && !host\n\npackage m\n\nvar _ int = \"wrong\"")
	p.withEnvironment("GOFLAGS=-toolexec=/bin/false -tags=own").wantErrors("a.go", "wrong")
}

func TestImportsThatASessionProvides(t *testing.T) {
	// A version manager would look for its Pythons in the new home folder.
	python := filepath.Join(kit.ToolsDir(), "python", "bin")
	if _, err := os.Stat(python); err != nil {
		kit.Missing(t, "the pinned Python")
	}
	t.Setenv("PATH", python+string(filepath.ListSeparator)+os.Getenv("PATH"))
	const site = "/lib/python3.11/site-packages/"
	home := plant(t, "-- .local"+site+"mine.py --\ndef f() -> None: ...\n-- .local"+site+"shop.py --\n"+
		"-- miniforge3/envs/a/conda-meta/history --\n-- miniforge3/envs/a"+site+"dep.py --\ndef f() -> None: ...\n-- shared/far.py --\n")
	for _, name := range pythonCheckers {
		t.Run(name, func(t *testing.T) {
			p := checkout(t, name, "-- pyrightconfig.json --\n{}\n-- tools/own.py --\ndef f() -> None: ...\n-- shop.py --\nsize = 1\n"+
				"-- a.py --\nimport dep, far, mine, own, shop\nmine.f(1)\nown.f(2)\ndep.f(3)\nprint(shop.size, far.size)")
			t.Setenv("HOME", home)
			t.Setenv("VIRTUAL_ENV", "")
			p = p.withEnvironment("PYTHONPATH=tools:"+home+"/shared", "CONDA_PREFIX="+home+"/miniforge3/envs/a")
			p.wantErrors("a.py", "f(1)", "f(2)", "f(3)")
			kit.Contains(t, p.edit("a.py", "f(1)", "f()").String(), "far", "shared lies outside the workspace")
		})
	}
}

func TestPyrightFollowsItsSettings(t *testing.T) {
	t.Parallel()
	p := checkout(t, "pyright", "-- pyrightconfig.json --\n{\"extends\": \"conf/base.json\", \"venv\": \"dev\"}\n-- conf/base.json --\n"+
		"{\"venvPath\": \"../envs\", \"reportArgumentType\": false}\n-- requirements.txt --\ndep\n-- a.py --\nimport dep\n\ndep.f('1')"+
		virtualenv("envs/dev", "3.12", "int"))
	p.wantNew(p.edit("a.py", "\n\n", "\n\n\n"))
	p.wantErrors("a.py")
	projects, err := p.session.Projects(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "the environment", projects[0].Environment, "Python 3.12, packages from envs/dev")
	kit.Equal(t, "what it lacks", len(projects[0].Missing), 0)
	p.wantNew(p.edit("conf/base.json", "false", "true"), p.at("a.py", "f('1')"))
}
