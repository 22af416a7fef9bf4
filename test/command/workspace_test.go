//go:build linux

package command_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// install puts real servers on a user's PATH.
func (u *user) install(programs ...string) {
	for _, name := range programs {
		kit.Check(u, os.Symlink(kit.Program(u, name), filepath.Join(u.home, "bin", name)))
	}
}

func TestInitChoosesTheFastestServerThatSuits(t *testing.T) {
	t.Parallel()
	const sources = "-- .git/HEAD --\n-- a.py --\n-- a.ts --\n"
	for archive, want := range map[string][]string{
		"": {"added   ty: ", "skipped pyright: ty handles its files, and is faster", "added   typescript: "},
		"-- pyrightconfig.json --\n{}\n-- package.json --\n" + `{"devDependencies": {"typescript": "~5.9"}}`: {
			"skipped ty: it does not suit this workspace", "added   pyright: ", "has TypeScript 5.9", "added   typescript-language-server: ",
		},
	} {
		u := newUser(t)
		kit.Check(t, os.Remove(filepath.Join(u.home, "bin/gopls")))
		u.install("node", "ty", "pyright-langserver", "tsc", "typescript-language-server")
		u.workspace = kit.Workspace(t, sources+archive)
		kit.Contains(t, u.run("", "init").stdout, want...)
		config, err := os.ReadFile(filepath.Join(u.home, ".config/lspfleet/config.toml"))
		kit.Check(t, err)
		kit.Equal(t, "the servers", strings.Count(string(config), "\npreset = "), 2)
	}
}

func TestInitLetsRustRunTheWorkspacesCode(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	kit.Check(t, os.Remove(filepath.Join(u.home, "bin/gopls")))
	u.install("rust-analyzer")
	u.workspace = kit.Workspace(t, "-- .git/HEAD --")
	kit.Contains(t, u.run("", "init").stdout, "added   rust-analyzer: .rs\n        with run_workspace_code: ")
	config, err := os.ReadFile(filepath.Join(u.home, ".config/lspfleet/config.toml"))
	kit.Check(t, err)
	kit.Contains(t, string(config), "\nrun_workspace_code = true\n")
}

func TestWarmShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	_, screen := shopper(t, patient+goplsTable).onTerminal("warm")
	kit.Contains(t, rest(screen), "warming gopls: 0 of 2 files", "warming gopls: 2 of 2 files\x1b[?7h\r\x1b[Kwarmed from ")
}
