//go:build linux

package command_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func (u *user) templates() []string {
	paths, _ := filepath.Glob(filepath.Join(u.home, ".cache/lspfleet/templates/*.template.zip"))
	return paths
}

// seenByGopls lists a folder as the user's one gopls sees it, once that has started.
func (u *user) seenByGopls(pattern string) (paths []string) {
	u.Helper()
	kit.Eventually(u, "gopls is ready", func() bool { s := u.status().Stats; return s.Live == 1 && s.Starting == 0 })
	for _, pid := range u.processes() {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "gopls\n" {
			paths, _ = filepath.Glob(fmt.Sprintf("/proc/%d/root%s", pid, pattern))
		}
	}
	return paths
}

func archiveText(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	kit.Check(t, err)
	defer func() { _ = archive.Close() }()
	var all strings.Builder
	for _, f := range archive.File {
		data, _ := fs.ReadFile(archive, f.Name) // a folder has none
		all.WriteString(f.Name + "\n" + string(data))
	}
	return all.String()
}

func TestServersStartWarmWithNoCommand(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable+"checker = \"server\"\n")
	// Its packages fill a cache that is worth keeping.
	imports := ""
	for i := range 120 {
		u.write(fmt.Sprintf("p%d/p.go", i), fmt.Sprintf("package p%d\n\nconst CommittedName%[1]d = 1\n", i))
		imports += fmt.Sprintf("import _ \"shop/p%d\"\n", i)
	}
	u.write("all.go", "package main\n\n"+imports)
	u.commit()
	u.write("all.go", "package main\n\n"+imports+"\n// Edited.\n")
	u.write("p1/new.go", "package p1\n\nconst UncommittedName = 1\n")
	kit.Write(t, u.home, ".cache/gopls/marker", "AnotherProject")
	cache := filepath.Join(u.home, ".cache/gopls")

	first := u.agent("first")
	first.begin()
	kit.Equal(t, "the user's own entries", len(u.seenByGopls(cache+"/marker")), 1)
	kit.Eventually(t, "there is a template", func() bool { return len(u.templates()) == 1 })
	first.end()
	u.awaitNothingLeft()
	left, _ := os.ReadDir(cache)
	kit.Equal(t, "entries in the user's cache", len(left), 1)
	template := archiveText(t, u.templates()[0])
	kit.Equal(t, "it has committed code", strings.Contains(template, "CommittedName7"), true)
	kit.Equal(t, "it has uncommitted code", strings.Contains(template, "UncommittedName"), false)
	kit.Equal(t, "it has the user's entries", strings.Contains(template, "AnotherProject"), false)

	// A subagent with a worktree of its own gets its server at its first command.
	worktree := filepath.Join(u.home, "worktree")
	kit.Check(t, u.sh(u.workspace, "git worktree add -q "+worktree))
	second := agent{u, "second", "sub", worktree}
	second.shell("true")
	kit.Equal(t, "it has the template's entries", len(u.seenByGopls(cache+"/*/*/*")) > 500, true)
	kit.Contains(t, second.edit("cart/cart.go", cartWithTax), "not enough arguments")
	u.agent("second").end()
	u.awaitNothingLeft()

	// A write that waits for leave starts its server. One that runs the workspace's code gets no cache of the user's.
	u.configure(patient + goplsTable + "run_workspace_code = true\n")
	third := u.agent("third")
	third.send("PreToolUse", third.writeFields("cart/cart.go", cartWithTax))
	kit.Equal(t, "files of the workspace", len(u.seenByGopls(u.workspace+"/go.mod")), 1)
	kit.Equal(t, "the user's own entries", len(u.seenByGopls(cache+"/marker")), 0)
}
