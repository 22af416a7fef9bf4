//go:build linux

package command_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lspfleet/lspfleet/test/kit"
)

// Each script starts in a folder that holds the shop, as a user with no
// configuration. $CONFIG is where the default one goes.
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || files == nil {
		t.Fatalf("no scripts: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			testscript.Run(t, testscript.Params{
				Files: []string{file},
				Setup: func(env *testscript.Env) error {
					env.Cd = kit.Workspace(t, shop)
					env.Vars = append(env.Vars, u.env...)
					env.Setenv("SHOP", env.Cd)
					env.Setenv("GO", goProgram(t))
					env.Setenv("CONFIG", filepath.Join(u.home, ".config/lspfleet/config.toml"))
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"exits": exits,
					// configure FILE makes a file of the script the default configuration.
					"configure": func(ts *testscript.TestScript, _ bool, args []string) {
						u.configure(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0])))
					},
				},
			})
		})
	}
}

// exits CODE PROGRAM ARGS... is exec with an exact exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit status %d, want %s", code, args[0])
	}
}

// goProgram is the go command in its own installation, and not a link to it.
func goProgram(t *testing.T) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	kit.Check(t, err)
	return filepath.Join(strings.TrimSpace(string(root)), "bin", "go")
}
