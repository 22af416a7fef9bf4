//go:build linux

// Package command_test runs the built lspfleet command as its users do.
package command_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/test/kit"
)

// suiteDir holds the command, and the race detector's reports from its runs.
var suiteDir string

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }

type suite struct{ *testing.M }

func (s suite) Run() (code int) {
	var err error
	if suiteDir, err = os.MkdirTemp("", "cmd"); err != nil {
		fmt.Println(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(suiteDir) }()
	code = s.M.Run()
	races, _ := filepath.Glob(filepath.Join(suiteDir, "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		fmt.Printf("%s", report)
		code = 1
	}
	return code
}

// build builds the command, with the race detector if the tests have it.
var build = sync.OnceValues(func() (string, error) {
	const source = "../../cmd/lspfleet"
	// The test cache knows only of the files that this process looks at.
	err := filepath.WalkDir(source, func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	})
	if err != nil {
		return "", err
	}
	program := filepath.Join(suiteDir, "bin", "lspfleet")
	return program, kit.BuildCommand(program)
})

// goCache is the machine's build cache. With an empty one, each user's first verdict would
// build the standard library.
var goCache = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out)), err
})

func TestLibraryImportsNoCobraMCPOrNATS(t *testing.T) {
	heavy := func(packages ...string) (found []string) {
		out, err := exec.Command("go", append([]string{"list", "-deps"}, packages...)...).Output()
		kit.Check(t, err)
		for _, module := range []string{"github.com/spf13/cobra", "github.com/modelcontextprotocol/go-sdk", "github.com/nats-io/nats.go", "github.com/nats-io/nats-server"} {
			if strings.Contains(string(out), module) {
				found = append(found, module)
			}
		}
		return found
	}
	if found := heavy("../..", "../../messages", "../../sandbox"); found != nil {
		t.Errorf("the library imports %v", found)
	}
	if found := heavy("../../cluster"); len(found) != 1 {
		t.Errorf("package cluster imports %v", found)
	}
	if found := heavy("../../cmd/lspfleet"); len(found) != 4 {
		t.Errorf("the same search finds only %v in the command", found)
	}
}

func TestCommandUsesOnlyThePublicAPI(t *testing.T) {
	const module = "github.com/lspfleet/lspfleet"
	out, err := exec.Command("go", "list", "-f", `{{join .Imports "\n"}}`, "../../cmd/lspfleet/...").Output()
	kit.Check(t, err)
	imports := strings.Fields(string(out))
	if !slices.Contains(imports, module) {
		t.Fatalf("the engine is not among %v", imports)
	}
	// The daemon carries the session's requests, each of which is a method of the public API. What
	// doctor and setup need to know of languages is in their table.
	allowed := []string{
		"messages", "sandbox", "cluster", "cluster/hub",
		"internal/wire", "internal/text/shell", "internal/lang", "internal/lang/common/language", "internal/lang/common/projects",
		"internal/lang/common/filename",
	}
	for _, path := range imports {
		if rest, ours := strings.CutPrefix(path, module+"/"); ours && !slices.Contains(allowed, rest) && !strings.HasPrefix(rest, "cmd/lspfleet/") {
			t.Errorf("the command imports %s", path)
		}
	}
}
