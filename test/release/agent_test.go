//go:build linux

package release_test

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file plays Claude Code: it sends recorded events to the commands that setup wrote into its settings.

// A project has a file whose edit, from before to after, breaks another.
type project struct {
	files, edited, before, after string
	// broken has the place and the words of the checker's error.
	broken []string
}

var typeScriptProject = project{
	files: `
-- .gitignore --
node_modules
-- package.json --
{"devDependencies": {"typescript": "5.9"}}
-- tsconfig.json --
{"compilerOptions": {"strict": true, "module": "preserve", "lib": ["es5"], "types": [], "skipLibCheck": true}}
-- cart.ts --
export function total(prices: number[]) { return prices.length; }
-- main.ts --
import { total } from "./cart";
total([]);
`,
	edited: "cart.ts", before: "prices: number[]", after: "prices: number[], tax: number",
	broken: []string{"main.ts:2:", "Expected 2 arguments, but got 1"},
}

var mypyProject = project{
	files: `
-- pyproject.toml --
[tool.mypy]
strict = true
-- cart.py --
def total(prices: list[int]) -> int:
    return len(prices)
-- main.py --
from cart import total
total([])
`,
	edited: "cart.py", before: "prices: list[int]", after: "prices: list[int], tax: int",
	broken: []string{"main.py:2:", `Missing positional argument "tax"`},
}

// settings are Claude Code's.
type settings struct {
	Hooks map[string][]struct {
		Matcher string
		Hooks   []struct {
			Command string
			Async   bool
		}
	}
}

// setUpAndWork runs setup with a command, and then has the agent break both projects.
// The hooks must name stablePath, in the user's home, which an upgrade leaves as it is.
func (u *user) setUpAndWork(command, stablePath string) {
	u.Log(u.sh(command + " setup claude 2>&1"))
	a := agent{user: u}
	decode(u.T, read(u.T, u.home+"/.claude/settings.json"), &a.settings)
	program := strings.Fields(a.settings.Hooks["Stop"][0].Hooks[0].Command)[0]
	kit.Equal(u, "the hook's program", program, filepath.Join(u.home, stablePath))
	kit.Equal(u, "it is a binary, and no script", bytes.HasPrefix(read(u.T, program), []byte(elf.ELFMAG)), true)

	web := kit.Workspace(u, typeScriptProject.files)
	kit.Check(u, os.CopyFS(web+"/node_modules/typescript", os.DirFS(tool(u.T, "node/node_modules/typescript"))))
	kit.Check(u, os.Mkdir(web+"/node_modules/.bin", 0o755))
	kit.Check(u, os.Symlink("../typescript/bin/tsc", web+"/node_modules/.bin/tsc"))
	a.breakAndBeSentBack(web, typeScriptProject)
	a.breakAndBeSentBack(kit.Workspace(u, mypyProject.files), mypyProject)
}

type agent struct {
	*user
	settings settings
}

type reply struct {
	Decision, Reason string
	Notice           string `json:"systemMessage"`
}

func (a agent) breakAndBeSentBack(dir string, p project) {
	a.commit(dir)
	// The recording is of an edit in a Go project.
	recording := strings.NewReplacer(
		"0043a310", "session-"+filepath.Base(dir),
		"/home/me/shop/cart/cart.go", filepath.Join(dir, p.edited),
		"/home/me/shop", dir,
		"func Total(prices []int) int { return len(prices) }", p.before,
		"func Total(prices []int, tax int) int { return len(prices) + tax }", p.after,
	).Replace(string(read(a.T, "../command/testdata/agents/claude.jsonl")))
	send := func(name, tool string) reply {
		return a.runHooks(dir, name, tool, recorded(a.T, recording, name, tool))
	}

	send("SessionStart", "")
	send("UserPromptSubmit", "")
	send("PreToolUse", "Edit")
	text := string(read(a.T, filepath.Join(dir, p.edited)))
	kit.Write(a, dir, p.edited, strings.Replace(text, p.before, p.after, 1))
	send("PostToolUse", "Edit")
	end := send("Stop", "")
	// On a busy machine, the verdict may come only at the end of a later turn.
	for tries := 0; tries < 4 && strings.Contains(end.Notice, "has not finished"); tries++ {
		end = send("Stop", "")
	}
	kit.Equal(a, "the decision at the end of the turn", end.Decision, "block")
	kit.Contains(a, end.Reason, p.broken...)
	send("SessionEnd", "")
}

// recorded returns a recording's first event with that name and tool.
func recorded(t *testing.T, recording, name, tool string) []byte {
	for line := range strings.Lines(recording) {
		var step struct{ Event json.RawMessage }
		decode(t, []byte(line), &step)
		var event struct {
			Name string `json:"hook_event_name"`
			Tool string `json:"tool_name"`
		}
		decode(t, step.Event, &event)
		if event.Name == name && event.Tool == tool {
			return step.Event
		}
	}
	t.Fatalf("the recording has no %s %s", name, tool)
	return nil
}

// runHooks runs the commands that the settings have for an event, but for those that the agent does not wait for.
func (a agent) runHooks(dir, name, tool string, event []byte) (r reply) {
	for _, group := range a.settings.Hooks[name] {
		isMatched := tool == "" || group.Matcher == "*" || regexp.MustCompile(group.Matcher).MatchString(tool)
		for _, hook := range group.Hooks {
			if !isMatched || hook.Async {
				continue
			}
			cmd := a.command(dir, hook.Command)
			cmd.Stdin = bytes.NewReader(event)
			if out := succeed(a.T, cmd); out != "" {
				a.Logf("%s: %s", name, out)
				decode(a.T, []byte(out), &r)
			}
		}
	}
	return r
}
