//go:build linux

package command_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestInitConfiguresEveryServerThatWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	kit.Check(t, os.Remove(filepath.Join(u.home, "bin/gopls")))
	u.putOnPath("node", "ty", "pyright-langserver", "tsc", "typescript-language-server")
	u.workspace = kit.Workspace(t, "-- .git/HEAD --\n")
	kit.Contains(t, u.run("", "init").stdout, "added   ty: ", "added   pyright: ", "added   typescript: ", "added   typescript-language-server: ")

	// The configuration then serves a project that init never saw.
	u.workspace = kit.Workspace(t, "-- .git/HEAD --\n-- pyrightconfig.json --\n{}\n-- a.py --\nmissing()\n")
	kit.Contains(t, u.run("", "check", "a.py").stdout, `"missing" is not defined`)
}

func TestInitWritesOneOfTwoServersThatNothingChoosesBetween(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	kit.Check(t, os.Remove(filepath.Join(u.home, "bin/gopls")))
	u.putOnPath("node", "web/node_modules/.bin/tombi", "languages/bin/taplo")
	u.workspace = kit.Workspace(t, "-- .git/HEAD --\n-- a.toml --")
	kit.Contains(t, u.run("", "init").stdout, "added   tombi: ", "skipped taplo: ")
	kit.Contains(t, u.run("", "doctor").stdout, "ok      tombi: starts")
}

func TestInitLetsRustRunTheWorkspacesCode(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	kit.Check(t, os.Remove(filepath.Join(u.home, "bin/gopls")))
	u.putOnPath("rust-analyzer")
	u.workspace = kit.Workspace(t, "-- .git/HEAD --")
	kit.Contains(t, u.run("", "init").stdout, "added   rust-analyzer: .rs\n", "own cargo\n        with run_workspace_code: ")
	config, err := os.ReadFile(filepath.Join(u.home, ".config/lspfleet/config.toml"))
	kit.Check(t, err)
	kit.Contains(t, string(config), "\nrun_workspace_code = true\n")
}

func TestCheckGivesACureOnce(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.write("go.mod", "module shop\n\ngo 1.22\n\nrequire example.com/sib v0.0.0\n\nreplace example.com/sib => ../sib\n")
	for _, name := range []string{"a", "b"} {
		kit.Write(t, u.workspace, name+"/use.go", "package "+name+"\n\nimport _ \"example.com/sib\"\n")
	}
	o := u.run("", "check", "a", "b")
	kit.Equal(t, "exit status", o.code, 2)
	kit.Equal(t, "the files with an unresolved import", strings.Count(o.stderr, "unchecked: example.com/sib"), 2)
	kit.Equal(t, "the cures", strings.Count(o.stderr, "read_paths"), 1)
}

// templateWatcher is a backend that passes on the template of each start.
type templateWatcher struct {
	sandbox.Namespaces
	templates chan string
}

func (w templateWatcher) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	w.templates <- spec.Template
	return w.Namespaces.Start(ctx, spec)
}

func TestWarmShowsProgressAndServesARunningEngine(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	backend := templateWatcher{templates: make(chan string, 1)}
	engine := kit.Engine(t, lspfleet.Config{
		Servers: []lspfleet.ServerConfig{{Preset: "gopls", Command: filepath.Join(u.home, "bin/gopls"), TimeoutSeconds: 120}},
		Fleet:   lspfleet.FleetConfig{CacheDir: filepath.Join(u.home, ".cache/lspfleet/templates")},
	}, lspfleet.WithBackend(backend))
	hasTemplate := func() bool {
		session := kit.Session(t, engine, u.workspace)
		kit.Check(t, errors.Join(session.Start(t.Context(), "gopls"), session.Close()))
		return <-backend.templates != ""
	}
	kit.Equal(t, "a template before", hasTemplate(), false)
	_, screen := u.onTerminal("warm")
	kit.Contains(t, rest(screen), "warming gopls: 0 of 2 files", "warming gopls: 2 of 2 files\x1b[?7h\r\x1b[Kwarmed from ")
	kit.Equal(t, "a template after", hasTemplate(), true)
}
