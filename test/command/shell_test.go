//go:build linux

package command_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

const (
	addTax    = "sed -i 's/items ..Item/&, tax int/' cart/cart.go"
	removeTax = "sed -i 's/, tax int//' cart/cart.go"
	// hurried leaves every first check pending.
	hurried = "[limits]\ntimeout_seconds = 120\nwrite_wait_seconds = 0.001\n"
)

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%.3000s", part, text)
		}
	}
}

func TestHookReportsWhatACommandBroke(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.write(".gitignore", "made.go\n")
	u.write("old.go", "package main\n\nvar old = gone\n")
	u.commit()
	a := u.agent("one")
	kit.Contains(t, a.shell(addTax+"; false"), "1 new problem", "main.go:5:", "not enough arguments")
	kit.Equal(t, "a command that only reads", a.shell("cat main.go; git status"), "")
	lacks(t, a.shell(removeTax), "error:")

	// The server hears of an ignored file, and the session is not blamed for it.
	kit.Equal(t, "an ignored file", a.shell("printf 'package main\\nconst made = 1\\n' >made.go"), "")
	kit.Equal(t, "a use of it", a.edit("new.go", "package main\n\nvar a = made\n"), "")

	kit.Check(t, u.sh(u.workspace, "git checkout -qb broken; "+addTax+"; git commit -qam tax; git checkout -q main"))
	kit.Equal(t, "a checkout of broken code", a.shell("git checkout -q broken"), "")
	told := a.shell("echo 'var b = two' >>main.go; git commit -qam two")
	kit.Contains(t, told, "1 new problem", "undefined: two")
	lacks(t, told, "not enough arguments", "gone")
	kit.Contains(t, a.shell("git checkout -q main; rm cart/cart.go"), "main.go:3:", "shop/cart")
	a.end()
	u.awaitNothingLeft()
}

func TestHookStartsTheMainServersEarly(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable+stuckTable)
	for i := range 10 {
		u.write(fmt.Sprintf("f%d.go", i), "package main\n")
	}
	a := u.agent("one")
	kit.Equal(t, "SessionStart", a.send("SessionStart", `"source":"startup"`), "")
	kit.Eventually(t, "gopls is ready", func() bool { s := u.status().Stats; return s.Starts > 0 && s.Starting == 0 })
	kit.Contains(t, a.edit("cart/cart.go", cartWithTax), "not enough arguments")
	kit.Equal(t, "starts, with none for the one file of another language", u.status().Stats.Starts, 1)
}

func TestAnAgentInASubfolderHearsOfTheWholeCheckout(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	a := u.agent("one")
	a.dir = filepath.Join(u.workspace, "cart")
	u.env = append(u.env, "CLAUDE_PROJECT_DIR="+a.dir)
	kit.Contains(t, a.edit("cart.go", cartWithTax), "\nmain.go:5:", fmt.Sprintf("paths start at %q", u.workspace))
	kit.Contains(t, u.connect().call(listSymbols), "func main")
}

func TestLastingTroubleWithCommandsIsToldOnce(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	a := agent{u, "one", "", u.home}
	kit.Contains(t, a.shell("true"), "NOT checked", "not a project")
	kit.Equal(t, "a second time", a.shell("true"), "")
	kit.Equal(t, "processes", len(u.processes()), 0)
}

func TestASessionEndsWithItsAgent(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	event := u.agent("one").event("PreToolUse", shellFields)
	u.write("event.json", event)
	// Each timeout runs one hook, as a wrapper does. xargs runs both, as an agent does.
	kit.Check(t, u.sh(u.workspace, fmt.Sprintf("timeout 60 %[1]s hook <event.json; timeout 60 %[1]s hook <event.json", u.program)))
	kit.Equal(t, "sessions after wrappers have ended", u.status().Stats.Sessions, 1)
	kit.Check(t, u.sh(u.workspace, fmt.Sprintf("seq 2 | xargs -n1 sh -c '%s hook <event.json'", u.program)))
	u.awaitNothingLeft()
}
