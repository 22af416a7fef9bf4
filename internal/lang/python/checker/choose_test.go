package checker

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// planning is that of some servers' checkers, in a workspace whose virtualenvs are ignored.
func planning(t *testing.T, server, archive string) verdict.Planning {
	t.Helper()
	t.Setenv("VIRTUAL_ENV", "")
	parsed := txtar.Parse([]byte(archive))
	dir := t.TempDir()
	if err := txtar.Write(parsed, dir); err != nil {
		t.Fatal(err)
	}
	w, err := workspace.Open(dir, workspace.Policy{MaxFileBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, file := range parsed.Files {
		if !strings.Contains(file.Name, ".venv/") {
			files = append(files, file.Name)
		}
	}
	var servers []*config.Server
	for name := range strings.FieldsSeq(server) {
		servers = append(servers, &config.Server{Preset: name})
	}
	p := verdict.Planning{
		State:   verdict.NewState(w, files),
		Servers: servers,
		Enabled: func(string) (config.Checker, bool) { return config.Checker{}, true },
	}
	if servers != nil {
		p.Server = servers[0]
	}
	return p
}

func TestEachProjectChoosesItsCheckers(t *testing.T) {
	installed := func(name string) string {
		return "-- " + environment.Virtualenv{Dir: ".venv"}.Program(name) + " --\n"
	}
	const source, virtualenv = "-- a.py --\n", "-- .venv/pyvenv.cfg --\n"
	for _, c := range []struct{ name, server, files, want string }{
		{"no sources", "ty", "-- pyproject.toml --\n", ""},
		{"loose files", "pyright", "-- tools/a.py --\n", ".:pyright"},
		{"no server, and no checker", "", source + "-- pyproject.toml --\n", ".:"},
		{"no server", "", source + virtualenv + installed("mypy"), ".:mypy"},
		{"old Mac line ends", "", source + "-- setup.cfg --\n[metadata]\r[mypy]\r\n", ".:mypy"},
		{"two tables", "ty", source + "-- pyproject.toml --\n\ufeff[tool.pyright]\r\n[[tool.mypy.overrides]]\r\n", ".:mypy,pyright"},
		{"another tool", "pyright", source + "-- pyproject.toml --\n[tool.typos]\n", ".:pyright"},
		{"installed", "ty", source + virtualenv + installed("pyrefly"), ".:pyrefly"},
		{"pyright's settings", "basedpyright", source + "-- pyrightconfig.json --\n", ".:basedpyright"},
		{"several servers", "ty pyright basedpyright", source + "-- sub/pyrightconfig.json --\n-- sub/a.py --\n", ".:ty sub:pyright"},
		{"a later server's settings", "ty basedpyright", source + "-- pyrightconfig.json --\n", ".:basedpyright"},
		{"an enclosed manifest", "ty", "-- mypy.ini --\n-- sub/pyproject.toml --\n-- sub/a.py --\n", ".:mypy"},
		{"nearer settings", "ty", source + "-- mypy.ini --\n-- sub/ty.toml --\n-- sub/a.py --\n", ".:mypy sub:ty"},
		{"inherited settings", "ty", "-- mypy.ini --\n-- sub/setup.py --\n-- sub/.venv/pyvenv.cfg --\n", ".:mypy sub:mypy"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := planning(t, c.server, c.files)
			var choices []string
			for _, found := range findProjects(p.State) {
				choices = append(choices, found.dir+":"+strings.Join(newSite(p, found).chosen(), ","))
			}
			if got := strings.Join(choices, " "); got != c.want {
				t.Fatalf("got %q, want %q", got, c.want)
			}
		})
	}
}
