//go:build linux

package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file installs from a Git repository, which needs Go.

const installFromGit = `npm install -g "git+file://$1"`

// standInForGo builds a command that prints a file of the source. The real one would compile everything once more.
const standInForGo = `#!/usr/bin/env node
const fs = require("fs"), path = require("path");
const out = process.argv[process.argv.indexOf("-o") + 1];
fs.mkdirSync(path.dirname(out), {recursive: true});
fs.writeFileSync(out, "#!/bin/sh\necho " + fs.readFileSync("edition"));
`

func TestInstallFromSource(t *testing.T) {
	t.Parallel()
	t.Run("npm keeps what was built, also over an earlier install", func(t *testing.T) {
		u := newUser(t)
		source := t.TempDir()
		for _, name := range []string{"package.json", ".gitignore", ".ci/prepare.js"} {
			kit.Write(t, source, name, string(read(t, filepath.Join(checkout, name))))
		}
		kit.Check(t, os.WriteFile(u.home+"/bin/go", []byte(standInForGo), 0o755))
		for _, edition := range []string{"first\n", "second\n"} {
			kit.Write(t, source, "edition", edition)
			u.commit(source)
			u.sh(installFromGit, source)
			kit.Equal(t, "what the command prints", u.sh("lspfleet"), edition)
		}
	})
	if !*fromSource {
		return
	}
	t.Run("npm", func(t *testing.T) { testBuild(t, installFromGit) })
	t.Run("go", func(t *testing.T) {
		testBuild(t, `git clone -q "$1" clone; cd clone; GOBIN=$HOME/.local/bin CGO_ENABLED=0 go install -trimpath ./cmd/lspfleet`)
	})
}

// testBuild runs a script with the checkout's path. The user has Go only meanwhile.
func testBuild(t *testing.T, script string) {
	u := newUser(t)
	source, err := filepath.Abs(checkout)
	kit.Check(t, err)
	caches := strings.Split(succeed(t, exec.Command("go", "env", "GOCACHE", "GOMODCACHE")), "\n")
	cmd := u.command(u.home, script, source)
	cmd.Env = append(slices.Clone(u.env), "PATH="+os.Getenv("PATH"), "GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "GOPROXY=off")
	succeed(t, cmd)
	t.Log(u.sh("lspfleet version"))
	u.setUpAndWork("lspfleet", ".local/bin/lspfleet")
}
