//go:build linux && amd64

// Package wine runs the Windows build under Wine, on the machine that .ci/install sets up.
package wine

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/test/kit"
)

var only = flag.String("only", "", "run just the end-to-end tests that match")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const wine = "/usr/lib/wine/wine64"

var machine = filepath.Join(kit.ToolsDir(), "windows")

// windowsPath names a file as Wine shows it.
func windowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

// build builds a package, or its tests, for Windows.
func build(t *testing.T, dir, name string, verb ...string) string {
	t.Helper()
	kit.Slow(t)
	if _, err := os.Stat(machine + "/npm/tsc.cmd"); err != nil {
		kit.Missing(t, "Wine")
	}
	dir, err := filepath.Abs(dir)
	kit.Check(t, err)
	text, err := os.ReadFile("testdata/delete.go.txt")
	kit.Check(t, err)
	work, added := t.TempDir(), "wine.go"
	if name != "main" {
		added = "wine_test.go"
	}
	kit.Write(t, work, "added", strings.Replace(string(text), "PACKAGE", name, 1))
	kit.Write(t, work, "overlay.json", fmt.Sprintf(`{"Replace":{%q:%q}}`, filepath.Join(dir, added), work+"/added"))
	program := filepath.Join(work, filepath.Base(dir)+".exe")
	cmd := exec.Command("go", append(verb, "-overlay", work+"/overlay.json", "-ldflags=-w -checklinkname=0", "-buildvcs=false", "-o", program, dir)...)
	cmd.Env = append(os.Environ(), "GOOS=windows", "GOFLAGS=")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

// command prepares a Windows program. printed returns all that it has printed so far.
func command(t *testing.T, dir string, env []string, args ...string) (cmd *exec.Cmd, printed func() string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 12*time.Minute)
	// With a pipe, a wait would be for the daemons that the program leaves, too.
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	t.Cleanup(func() { cancel(); _ = out.Close() })
	kit.Check(t, err)
	cmd = exec.CommandContext(ctx, wine, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, out, out
	cmd.Env = append(append(os.Environ(), "WINEPREFIX="+machine+"/prefix", "WINEDEBUG=-all"), env...)
	return cmd, func() string {
		text, err := os.ReadFile(out.Name())
		kit.Check(t, err)
		return string(text)
	}
}

// run returns what a Windows program prints, and its exit status.
func run(t *testing.T, dir, input string, env []string, args ...string) (string, int) {
	t.Helper()
	cmd, printed := command(t, dir, env, args...)
	cmd.Stdin = strings.NewReader(input)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return printed(), cmd.ProcessState.ExitCode()
}

// beyondWine matches the tests that Wine cannot run.
var beyondWine = []string{
	"^TestDeadlineIsForEachAnswer$", // it is too slow to open 1,000 files within the test's deadline
	"^TestFailureDiscards$/^EOF$",   // it shows the end of a server's output only when the server exits
}

// sameEverywhere matches tests that make many calls, each of which is slow under Wine, to prove logic that is
// the same on every system. A push is read alike with a version and without.
var sameEverywhere = []string{
	"^TestQueryNeverSeesTheEarlierText$", "^TestErrorsStandUntilTheLastIsMended$", "^TestWritersSideBySideAreToldOnce$",
	"^TestProvidersAreBounded$", "^TestLoadingThatNeverEnds$", "^TestTenThousandDiagnostics$", "^TestFloodOfNotifications$",
	"^TestEveryErrorOfACodemodIsFound$",
	"^Test/^mode=unversioned$",
}

func TestEndToEnd(t *testing.T) {
	t.Parallel()
	// The first pattern that matches a name decides, so the one for every test's subtests comes last.
	skipped := slices.Concat(beyondWine, sameEverywhere)
	fake, suite := build(t, "../fake/server", "main", "build"), build(t, "../e2e", "e2e", "test", "-c", "-vet=off")
	out, status := run(t, "../e2e", "", []string{"LSPFLEET_TEST_FAKE=" + windowsPath(fake)},
		suite, "-test.v", "-test.timeout=11m", "-test.run="+*only, "-test.skip="+strings.Join(skipped, "|"))
	passed := strings.Count(out, "--- PASS")
	if status != 0 || passed == 0 || strings.Contains(out, "--- SKIP") {
		t.Fatalf("status %d:\n%s", status, regexp.MustCompile(`(?m)^ *(=== |--- PASS).*\n`).ReplaceAllString(out, ""))
	}
	if t.Logf("%d passed", passed); *only == "" {
		kit.Contains(t, out, "--- PASS: TestKilledHostLeavesNothing/unconfined", "--- PASS: TestEverySpellingIsOneFile")
	}
}

const shop = `
-- .git/HEAD --
-- tsconfig.json --
{"compilerOptions": {"strict": true}}
-- Cart/cart.ts --
export function total(): number { return 0 }
-- main.ts --
import { total } from "./Cart/cart"
total()
-- cart.py --
def total() -> int: return 0
-- main.py --
from cart import total
total()
`

func TestCommand(t *testing.T) {
	t.Parallel()
	program, root, home := build(t, "../../cmd/lspfleet", "main", "build"), kit.Workspace(t, strings.ReplaceAll(shop, "\n", "\r\n")), t.TempDir()
	config := "--config=" + windowsPath(home+"/config.toml")
	env := []string{"WINEPATH=" + windowsPath(machine+"/npm") + ";" + windowsPath(machine+"/node"), "CLAUDE_CONFIG_DIR=" + windowsPath(home)}
	lspfleet := func(status int, input string, args ...string) string {
		t.Helper()
		out, got := run(t, root, input, env, append(append([]string{program}, args...), config)...)
		if got != status {
			t.Fatalf("%v ended with %d, want %d:\n%s", args, got, status, out)
		}
		return out
	}

	// Nothing runs unconfined unasked.
	kit.Contains(t, lspfleet(1, "", "init"), "can then read and change all of your files", "lspfleet init --unconfined")
	kit.Contains(t, lspfleet(2, "", "check", "main.ts"), `backend = "unconfined"`)
	kit.Check(t, os.Remove(home+"/config.toml"))
	kit.Contains(t, lspfleet(0, "", "setup", "claude", "--unconfined"), "added   typescript", "added   pyright")
	settings, err := os.ReadFile(home + "/settings.json")
	kit.Check(t, err)
	kit.Contains(t, string(settings), "/lspfleet.exe hook --agent claude --config=Z:/")
	kit.Contains(t, lspfleet(0, "", "doctor"), "ok      sandbox: unconfined", "there is none", "ok      typescript")
	kit.Contains(t, lspfleet(0, "", "definition", `MAIN.TS:2`, "--symbol", "total"), `Cart\cart.ts:1:17`)

	// The first hook starts the daemon. Each file is written in a session of its own.
	hook := func(event, path string) string {
		input, _ := json.Marshal(windowsPath(root + "/" + path))
		cwd, _ := json.Marshal(strings.ToLower(windowsPath(root)))
		return lspfleet(0, fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%s,"tool_name":"Write","tool_input":{"file_path":%s}}`, event, path, cwd, input), "hook")
	}
	hook("PreToolUse", "main.ts")
	kit.Eventually(t, "the daemon answers", func() bool { _, status := run(t, root, "", env, program, "status", config); return status == 0 })
	defer func() {
		var daemon struct{ PID int }
		kit.Check(t, json.Unmarshal([]byte(lspfleet(0, "", "status", "--json")), &daemon))
		run(t, root, "", nil, "taskkill", "/F", "/PID", fmt.Sprint(daemon.PID))
		lspfleet(2, "", "status")
	}()
	for _, edit := range []struct{ path, text, want string }{
		{"Cart/cart.ts", "export function total(tax: number): number { return tax }\r\n", "main.ts:2:1: error: Expected 1 arguments"},
		{"cart.py", "def total(tax: int) -> int: return tax\r\n", "main.py:2:1: error: Argument missing"},
	} {
		// A hook gives up after some seconds, and says so. Wine on a busy machine can take those.
		kit.Eventually(t, "the hook has been heard", func() bool { return hook("PreToolUse", edit.path) == "" })
		kit.Write(t, root, edit.path, edit.text)
		kit.Contains(t, hook("PostToolUse", edit.path)+hook("Stop", edit.path), edit.want)
	}
	kit.Contains(t, lspfleet(0, "", "status"), `\\.\pipe\lspfleet-S-1-`, "servers run unconfined")
	kit.Contains(t, lspfleet(1, "", "check", "main.ts"), "main.ts:2:1: error")

	mcp, printed := command(t, root, env, program, "mcp", config)
	in, err := mcp.StdinPipe()
	kit.Check(t, errors.Join(err, mcp.Start()))
	defer func() { kit.Check(t, errors.Join(in.Close(), mcp.Wait())) }()
	_, err = fmt.Fprint(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"lsp","arguments":{"action":"symbols","path":"cart\\cart.ts"}}}
`)
	kit.Check(t, err)
	kit.Eventually(t, "the tool answers", func() bool { return strings.Contains(printed(), `"id":2`) })
	kit.Contains(t, printed(), "tax: number")
}

// Users' folders often have a space, and setup can write no quotes.
func TestSetupFromAFolderWithASpace(t *testing.T) {
	t.Parallel()
	built, home := build(t, "../../cmd/lspfleet", "main", "build"), filepath.Join(t.TempDir(), "My Files")
	program := home + "/lspfleet.exe"
	kit.Write(t, home, "config.toml", "[sandbox]\nbackend = \"unconfined\"\n[[lsp_servers]]\npreset = \"gopls\"\n")
	kit.Check(t, os.Rename(built, program))
	setup := []string{program, "setup", "cline", "--config=" + windowsPath(home+"/config.toml")}
	env := []string{"CLINE_DIR=" + windowsPath(home+"/cline")}
	if out, status := run(t, home, "", env, setup...); status != 0 {
		t.Fatalf("status %d:\n%s", status, out)
	}
	script, err := os.ReadFile(home + "/cline/hooks/PreToolUse.ps1")
	kit.Check(t, err)
	_, line, _ := strings.Cut(string(script), "\n")
	words := strings.Fields(line)
	if len(words) != 5 {
		t.Fatalf("the hook is %q", line)
	}
	// Both of its paths lead to the files.
	out, _ := run(t, home, "", nil, words[0], "doctor", words[4])
	kit.Contains(t, out, "sandbox: unconfined")

	run(t, home, "", env, append(setup, "--remove")...)
	left, _ := os.ReadDir(home + "/cline/hooks")
	kit.Equal(t, "hooks left", len(left), 0)
}
