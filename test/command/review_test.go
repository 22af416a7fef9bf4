//go:build linux

package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestTheEndOfATurnSendsTheAgentBackOnce(t *testing.T) {
	t.Parallel()
	u := shopper(t, hurried+goplsTable)
	u.write("old.go", "package main\n\nvar old = gone\n")
	u.commit()
	a := u.agent("one")
	kit.Equal(t, "a turn with no session", a.stop("Stop", false), stopReply{})
	kit.Contains(t, a.edit("cart/cart.go", cartWithTax), "pending")
	kit.Equal(t, "with the review switched off", a.stop("Stop", false, "--no-review"), stopReply{})
	back := a.stop("Stop", false)
	kit.Equal(t, "decision", back.Decision, "block")
	kit.Contains(t, back.Reason, "main.go:5:", "not enough arguments")
	lacks(t, back.Reason, "gone")
	kit.Equal(t, "the same turn", a.stop("Stop", true), stopReply{})
	kit.Equal(t, "the next turn", a.stop("Stop", false), stopReply{})

	// What is stashed is gone, and what comes back is the agent's again.
	a.shell("git stash -q")
	kit.Equal(t, "after a stash", a.stop("Stop", false), stopReply{})
	a.shell("git stash pop")
	kit.Contains(t, a.stop("Stop", false).Reason, "not enough arguments")

	// The user interrupts it there, so that turn has no second end.
	a.stop("UserPromptSubmit", false)
	a.edit("new.go", "package main\n\nvar fresh = absent\n")
	kit.Contains(t, a.stop("Stop", false).Reason, "absent")
	// Some agents announce a send-back as a turn.
	a.stop("UserPromptSubmit", false)
	a.edit("new.go", "package main\n\nvar fresh = other\n")
	kit.Equal(t, "after a send-back", a.stop("Stop", true), stopReply{})
	a.end()
	u.awaitNothingLeft()
}

func TestASubagentIsSentBackForItsOwnErrors(t *testing.T) {
	t.Parallel()
	u := shopper(t, hurried+goplsTable)
	parent, child := u.agent("one"), agent{u, "one", "agent-1", u.workspace}
	parent.send("PreToolUse", shellFields)
	kit.Contains(t, child.edit("cart/cart.go", cartWithTax), "pending")
	kit.Equal(t, "the parent's command, which ran meanwhile", parent.send("PostToolUse", shellFields), "")
	kit.Contains(t, child.stop("SubagentStop", false).Reason, "not enough arguments")
	kit.Equal(t, "sessions while it goes on", u.status().Stats.Sessions, 2)
	kit.Equal(t, "the parent's turn, while it goes on", parent.stop("Stop", false), stopReply{})
	kit.Equal(t, "its second end", child.stop("SubagentStop", true), stopReply{})
	u.awaitSessions(1)
	kit.Contains(t, parent.stop("Stop", false).Reason, "not enough arguments")
}

func TestTroubleOfOursSendsNoAgentBack(t *testing.T) {
	t.Parallel()
	a := shopper(t, patient+"[[lsp_servers]]\npreset = \"pyright\"\n").agent("one")
	kit.Contains(t, a.edit("a.py", "x = 1\n"), "NOT checked")
	reply := a.stop("Stop", false)
	kit.Equal(t, "decision", reply.Decision, "")
	kit.Contains(t, reply.Notice, "a.py", "NOT")
}

func TestALongReportFitsTheAgent(t *testing.T) {
	t.Parallel()
	text := "package main\n"
	for i := range 20 {
		text += fmt.Sprintf("var v%d = %s%[1]d\n", i, strings.Repeat("n", 600))
	}
	a := shopper(t, patient+goplsTable).agent("one")
	for _, told := range []string{a.edit("long.go", text), a.stop("Stop", false).Reason} {
		kit.Contains(t, told, "long.go:2:", " of 20")
		kit.Equal(t, "it is within 10,000 characters", len(told) < 10_000, true)
	}
}

// opencodeTurns plays opencode to the plugin. Each turn makes a new error, and one
// that follows a send-back stands for the prompt that the plugin sent.
const opencodeTurns = `
import { writeFileSync } from "node:fs";
const sessionID = "one", call = { tool: "write", sessionID, args: { filePath: process.cwd() + "/new.go" } };
let turn = 0;
const plugin = await Lspfleet({ directory: process.cwd(), client: { session: { promptAsync: async () => console.log(turn) } } });
for (const ends of [["idle"], ["idle"], ["idle"], ["error", "idle"], ["idle"]]) {
  await plugin["chat.message"]({ sessionID });
  await plugin["tool.execute.before"](call, call);
  writeFileSync("new.go", "package main\n\nvar v = absent" + ++turn + "\n");
  await plugin["tool.execute.after"](call, { output: "" });
  for (const end of ends) await plugin.event({ event: { type: "session." + end, properties: { sessionID } } });
}
await plugin.dispose();
`

func TestOpencodeIsSentBackOnceInATurn(t *testing.T) {
	kit.Equal(t, "the turns that were sent back", playOpencode(t, opencodeTurns), "1\n3\n5\n")
}

// opencodeInterjection has a user's message come while an MCP server's tool runs.
const opencodeInterjection = `
import { writeFileSync } from "node:fs";
const sessionID = "one", call = { tool: "files_edit", sessionID, args: {} }, result = { content: [] };
const plugin = await Lspfleet({ directory: process.cwd() });
await plugin["chat.message"]({ sessionID });
await plugin["tool.execute.before"](call, call);
writeFileSync("new.go", "package main\n\nvar v = absent\n");
await plugin["chat.message"]({ sessionID });
await plugin["tool.execute.after"](call, result);
console.log(result.content[0].text);
await plugin.dispose();
`

func TestOpencodeReportsOnAToolDuringWhichAMessageCame(t *testing.T) {
	told := playOpencode(t, opencodeInterjection)
	kit.Contains(t, told, "undefined: absent")
	lacks(t, told, "may be")
}

// playOpencode runs a script beside the plugin, and returns its output.
func playOpencode(t *testing.T, script string) string {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	kit.Equal(t, "setup's status", u.run("", "setup", "opencode").code, 0)
	plugin, err := os.ReadFile(u.home + "/.config/opencode/plugins/lspfleet.js")
	kit.Check(t, err)
	node := exec.Command(kit.Program(t, "node"), "--input-type=module", "--eval", string(plugin)+script)
	node.Dir, node.Env = u.workspace, u.env
	out, _ := node.CombinedOutput()
	u.awaitNothingLeft()
	return string(out)
}
