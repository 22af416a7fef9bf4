//go:build linux

package command_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// inShell is the same user with some more variables, and a new project.
func (u *user) inShell(files string, variables ...string) *user {
	other := *u
	other.env = slices.Concat(u.env, variables)
	other.workspace = kit.Workspace(u, "-- .git/HEAD --\n"+files)
	return &other
}

// addVirtualenv makes one below the home folder, with a function that takes some parameters. It returns the variable that activates it.
func (u *user) addVirtualenv(dir, parameters string) string {
	kit.Write(u, u.home, dir+"/pyvenv.cfg", "home = /usr/bin\nversion = 3.11.2\n")
	kit.Write(u, u.home, dir+"/lib/python3.11/site-packages/dep/__init__.py", "def f("+parameters+") -> None: ...\n")
	return "VIRTUAL_ENV=" + filepath.Join(u.home, dir)
}

func TestEachAgentHasItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.putOnPath("ty")
	u.configure(patient + "[[lsp_servers]]\npreset = \"ty\"\n")
	const secret, calls = "hunter2", "import dep\ndep.f()\ndep.f(1)\n"
	wantOnly := func(text string, places ...string) {
		t.Helper()
		kit.Contains(t, text, places...)
		kit.Equal(t, "the errors in "+text, strings.Count(text, ": error: "), len(places))
	}

	// This agent starts the daemon, which so has its variables.
	first := u.inShell("", u.addVirtualenv("first", ""), "TOKEN="+secret, "GOFLAGS=-ldflags=-X=main.key="+secret).agent("one")
	wantOnly(first.edit("a.py", calls), "a.py:3:")

	second := u.inShell("", u.addVirtualenv(".virtualenvs/second", "x: int")).agent("two")
	wantOnly(second.edit("a.py", calls), "a.py:2:")
	wantOnly(second.awaitVerdict().Reason, "a.py:2:")
	wantOnly(second.run("", "check", "a.py").stdout, "a.py:2:")

	// It is resumed in a shell with the first's virtualenv, and still answers for what it wrote.
	second.env = first.env
	second.stop("UserPromptSubmit", false)
	wantOnly(second.awaitVerdict().Reason, "a.py:3:")

	bare := u.inShell("-- tools/own.py --\n", "PYTHONPATH=tools").agent("three")
	wantOnly(bare.edit("a.py", "import own\nimport dep\n"), "a.py:2:")
	wantOnly(bare.awaitVerdict().Reason, "a.py:2:")

	hidden := u.inShell("", u.addVirtualenv("elsewhere", "x: int")).agent("four")
	report := hidden.edit("a.py", calls)
	wantOnly(report)
	kit.Contains(t, report, "dep", "read_paths")
	end := hidden.awaitVerdict()
	kit.Equal(t, "why it was sent back", end.Reason, "")
	kit.Contains(t, end.Notice, "not fully checked")

	kit.Check(t, filepath.WalkDir(filepath.Join(u.home, ".cache"), func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			kept, _ := os.ReadFile(path) // the daemon may be replacing it
			kit.Equal(t, "the secret is in "+path, strings.Contains(string(kept), secret), false)
		}
		return nil
	}))
}
