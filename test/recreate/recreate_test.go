//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachFileIsCountedAndPutBack(t *testing.T) {
	t.Setenv("PATH", filepath.Join(kit.ToolsDir(), "web", "node_modules", ".bin")+":"+os.Getenv("PATH"))
	kit.Program(t, "vscode-json-language-server")
	shop := kit.NewRepository(t, `
git init -q
echo '{"a": 1}' >sound.json; echo '{"a": }' >wrong.json; printf '1\n2\n' >lines.json; echo text >other.txt
mkdir .docker; echo {} >.docker/config.json
git add .; echo '{' >untracked.json`)

	var out strings.Builder
	hasErrors, err := run(t.Context(), options{checkouts: []string{shop.Root}, presets: []string{"json"}, files: 9, jobs: 1}, &out)
	kit.Check(t, err)
	kit.Contains(t, out.String(), "json: 3 files of 1 projects: 2 checked, 1 skipped, 0 not checked; 1 with errors", "wrong.json:1:7: error")
	kit.Equal(t, "it has errors", hasErrors, true)
	kit.Equal(t, "what has changed", shop.Run("git diff"), "")
}
