//go:build unix

package toolchain_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

func TestNoProgramComesFromTheWorkspace(t *testing.T) {
	m := langtest.NewMachine(t)
	m.Write("work/bin/server", "")
	m.Link("linked/server", "work/bin/server")
	m.Link("alias", "work/bin")
	m.Path("work/bin", "linked", "alias", "bin")
	m.Refuses("server", "none", "was not found", "inside the workspace")
	m.Write("bin/server", "")
	m.Equal("the program", m.Find("server", "none").Program, "~/bin/server")
	m.Equal("an absolute command", m.Find(m.Abs("work/bin/server"), "none").Program, "~/work/bin/server")

	m.Write("bin/script", "#!/usr/bin/env -S node --flag\n")
	m.Write("work/bin/node", "")
	m.Refuses("script", "none", "interpreter is missing")
}

func TestOnlyTheInstallationIsReadable(t *testing.T) {
	m := langtest.NewMachine(t)
	t.Setenv("API_TOKEN", "secret")
	m.Write(".local/share/tools/server/bin/server", "")
	m.Link(".local/bin/server", ".local/share/tools/server/bin/server")
	m.Path(".local/bin")
	install := m.Find("server", "none")
	m.Readable(install, true, ".local/bin/server", ".local/share/tools/server/lib/x")
	m.Readable(install, false, ".local/share/keyrings", ".ssh", "lib")
	m.Equal("API_TOKEN", langtest.Variable(install, "API_TOKEN"), "")
	m.Equal("HOME", langtest.Variable(install, "HOME"), "~/state/scratch")
}

// However links and folders are chained, a program that is found lies outside the
// workspace, and one that lies outside is found.
func TestRandomChainsOfLinks(t *testing.T) {
	for seed := range uint64(100) {
		m, r := langtest.NewMachine(t), rand.New(rand.NewPCG(seed, 0))
		home := []string{"work/tools", "tools"}[r.IntN(2)]
		m.Write(home+"/server", "")
		dir := home
		for i := range r.IntN(4) {
			next := fmt.Sprint("link", i)
			if r.IntN(2) == 0 {
				m.Link(next, dir)
			} else {
				m.Link(next+"/server", dir+"/server")
			}
			dir = next
		}
		m.Path(dir)
		if _, err := m.Try("server", "none"); errors.Is(err, toolchain.ErrNotFound) != (home != "tools") {
			t.Errorf("seed %d: a program in %s gave the error %v", seed, home, err)
		}
	}
}
