//go:build linux

package command_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// mixed has a project with its own compiler, one whose checker is not installed, and files that are in none.
const mixed = `
-- .gitignore --
node_modules
-- web/tsconfig.json --
{"compilerOptions": {"lib": ["es5"], "types": [], "skipLibCheck": true}}
-- web/cart.ts --
export function total(price: number) { return price; }
-- web/main.ts --
import { total } from "./cart";
total(1);
-- api/go.mod --
module api
-- api/api.go --
package api
-- tools/loose.py --
-- tools/loose.js --
-- tools/more.py --
-- tools/loose.c --
`

const totalWithTax = "export function total(price: number, tax: number) { return price + tax; }\n"

// withoutServers makes a user who has Node and Git alone, and works in mixed.
func withoutServers(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	for _, name := range []string{"go", "gopls"} {
		kit.Check(t, os.Remove(filepath.Join(u.home, "bin", name)))
	}
	u.putOnPath("node")
	kit.Program(t, "typescript-language-server") // the compiler is installed with it
	u.env = append(u.env, "TOOLS="+kit.ToolsDir())
	u.workspace = kit.Workspace(t, mixed)
	kit.Check(t, u.sh(u.workspace, `mkdir -p web/node_modules/.bin; cd web/node_modules
		cp -R "$TOOLS/node/node_modules/typescript" .; ln -s ../typescript/bin/tsc .bin/tsc`))
	u.commit()
	return u
}

// setUpAtHome runs setup outside any project, and then keeps a busy machine from making a report late.
func (u *user) setUpAtHome(flags ...string) string {
	u.Helper()
	cmd := u.command(append([]string{"setup", "claude"}, flags...)...)
	cmd.Dir = u.home
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.Fatalf("setup: %v: %s", err, out)
	}
	config, err := os.ReadFile(filepath.Join(u.home, ".config/lspfleet/config.toml"))
	kit.Check(u, err)
	u.configure(string(config) + patient)
	return string(out)
}

func TestCheckersAloneJudgeWritesAndTurns(t *testing.T) {
	t.Parallel()
	u := withoutServers(t)
	kit.Contains(t, u.setUpAtHome(), "added   checkers: go, tsc, ", "none is needed")
	a := u.agent("one")
	a.stop("UserPromptSubmit", false)

	kit.Equal(t, "a script in no project", a.edit("tools/loose.js", "missing(;\n"), "")
	kit.Equal(t, "Python that has no checker", a.edit("tools/loose.py", "missing(\n"), "")
	kit.Equal(t, "the end of that turn", a.awaitVerdict(), stopReply{})
	kit.Equal(t, "programs that have run", u.status().Stats.Starts, 0)
	kit.Contains(t, u.run("", "check", "--base", "HEAD").stderr, "tools/loose.js was not checked", "tools/loose.py was not checked")

	a.stop("UserPromptSubmit", false)
	kit.Contains(t, a.edit("web/cart.ts", totalWithTax), "fix 1 new problem", "web/main.ts:2:1: error: Expected 2 arguments")
	sentBack := a.awaitVerdict().Reason
	kit.Contains(t, sentBack, "web/main.ts:2:1: error: ")
	lacks(t, sentBack, "not fully checked")
	kit.Contains(t, a.edit("web/main.ts", "export {};\n"), "checked: no new problems", "are fixed")

	kit.Contains(t, a.edit("api/api.go", "package api\n\nvar A = b\n"), "not fully checked: go in api: ", "install Go")
	kit.Equal(t, "a missing checker, the second time", a.edit("api/api.go", "package api\n\nvar A = c\n"), "")
	kit.Contains(t, a.awaitVerdict().Notice, "NOT fully checked", "install Go")

	a.stop("UserPromptSubmit", false)
	kit.Equal(t, "a turn that adds nothing to the gap", a.awaitVerdict(), stopReply{})
	a.stop("UserPromptSubmit", false)
	a.edit("api/api.go", "package api\n\nvar A = d\n")
	kit.Contains(t, a.awaitVerdict().Notice, "NOT fully checked", "install Go")
}

func TestCommandsWithCheckersAlone(t *testing.T) {
	t.Parallel()
	u := withoutServers(t)
	kit.Check(t, os.RemoveAll(filepath.Join(u.workspace, "api")))
	u.write("web/cart.ts", totalWithTax)
	run := func(code int, args ...string) string {
		t.Helper()
		o := u.run("", args...)
		if o.code != code {
			t.Fatalf("%v: want the status %d: %+v", args, code, o)
		}
		return o.stdout + o.stderr
	}
	kit.Contains(t, u.setUpAtHome("--unconfined"), "lspfleet init --unconfined --run-workspace-code")
	kit.Contains(t, run(2, "check", "web/main.ts"), "the project's TypeScript 5", "may not run")
	run(0, "init", "--unconfined", "--run-workspace-code")

	doctor := run(0, "doctor")
	kit.Contains(t, doctor, "checker tsc in web/tsconfig.json: the verdict is from web/node_modules/",
		".ts, left to the checker now: run `npm install -g typescript", ".py, not checked now: run `")
	if strings.Count(doctor, "\n") > 24 {
		t.Errorf("doctor does not fit on a screen:\n%s", doctor)
	}

	all := run(1, "check", ".")
	kit.Contains(t, all, "web/main.ts:2:1: error: ")
	lacks(t, all, "loose")
	kit.Contains(t, run(2, "check", "tools/loose.js"), "no language server handles")
	kit.Contains(t, run(2, "symbols", "web/cart.ts"), "`npm install -g typescript")
}
