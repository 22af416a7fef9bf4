//go:build linux

package command_test

import (
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestAQuietHookLeavesAllButSyntaxForTheEndOfTheTurn(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.commit()
	a := u.agent("one")
	quietly := func(event, fields string) string { return a.run(a.event(event, fields), "hook", "--quiet").stdout }
	edit := func(name, text string) string {
		quietly("PreToolUse", a.writeFields(name, text))
		u.write(name, text)
		return quietly("PostToolUse", a.writeFields(name, text))
	}
	kit.Equal(t, "a broken caller", edit("cart/cart.go", cartWithTax), "")
	said := edit("new.go", "package main\n\nvar a = )\n")
	kit.Contains(t, said, "new.go:3:9: error", "| var a = )", "end of the turn")
	lacks(t, said, "main.go")
	kit.Equal(t, "the syntax is fixed", edit("new.go", "package main\n\nvar a = absent\n"), "")
	quietly("PreToolUse", shellFields)
	kit.Equal(t, "a command", quietly("PostToolUse", shellFields), "")

	// What it did not say is still new.
	kit.Contains(t, a.edit("new.go", "package main\n\nvar a = absent // still\n"), "new problem", "undefined: absent")
	kit.Equal(t, "its fix", edit("new.go", "package main\n"), "")

	back := a.stop("Stop", false, "--quiet")
	kit.Contains(t, back.Reason, "lspfleet: fix 1 problem from this session's changes:\nmain.go:5:",
		"\n  | func main() { println(cart.Total(nil)) }\n", "\nchanged: cart/cart.go:10: func Total(items []Item, tax int) (sum int)\n")
	kit.Contains(t, a.stop("Stop", true, "--quiet").Notice, "not sent back", "main.go:5:")
	kit.Equal(t, "the same again", a.stop("Stop", false, "--quiet"), stopReply{})
	a.end()

	kit.Contains(t, u.run("", "setup", "claude", "--quiet", "--print").stdout, "hook --agent claude --quiet")
	kit.Contains(t, u.run("", "setup", "cline", "--quiet").stderr, "does not wait")
	kit.Contains(t, u.run("", "hook", "--quiet", "--no-review").stderr, "give one of them")
}
