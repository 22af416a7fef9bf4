//go:build linux

package command_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lspfleet/lspfleet/test/kit"
)

// In these tests, the test's process is the agent of both the tool and the hook.

func (a agent) announce(arguments string) {
	a.Helper()
	kit.Equal(a, "PreToolUse", a.send("PreToolUse", `"tool_name":"mcp__lspfleet__lsp","tool_input":`+arguments), "")
}

func TestToolAndHookShareTheirServers(t *testing.T) {
	t.Parallel()
	const problems, state = `{"action":"diagnostics","path":"main.go"}`, `{"action":"status"}`
	u := shopper(t, patient+goplsTable)
	u.serve()
	c, a := u.connect(), u.agent("one")
	kit.Contains(t, c.call(state), "not_started")
	a.send("SessionStart", `"source":"startup"`)
	kit.Contains(t, a.edit("main.go", "package main\n\nimport \"shop/cart\"\n\nfunc main() { println(cart.Later) }\n"), "undefined: cart.Later")
	kit.Contains(t, c.call(problems), "undefined: cart.Later")
	stats := u.status().Stats
	kit.Equal(t, "sessions and starts", [2]int{stats.Sessions, int(stats.Starts)}, [2]int{1, 1})

	// Hooks report the changes, so a call does not look for any. The next turn does.
	u.write("cart/later.go", "package cart\n\nconst Later = 1\n")
	kit.Contains(t, c.call(problems), "undefined: cart.Later")
	a.send("UserPromptSubmit", `"prompt":"Go on."`)
	kit.Contains(t, c.call(problems), "no diagnostics")

	// With two sessions in one process, only an announced call is certain.
	u.agent("two").send("PreToolUse", shellFields)
	kit.Contains(t, c.call(state), "not_started")
	a.announce(state)
	kit.Contains(t, c.call(state), "ready (1 start)")
}

func TestToolFollowsItsAgentIntoAWorktree(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.commit()
	u.env = append(u.env, "CLAUDE_PROJECT_DIR="+u.workspace)
	tree := filepath.Join(u.workspace, ".claude/worktrees/one")
	kit.Check(t, u.sh(u.workspace, "git worktree add -q .claude/worktrees/one; echo 'func onlyThere() {}' >>.claude/worktrees/one/main.go"))
	u.serve()
	c, a := u.connect(), u.agent("one")
	a.send("PreToolUse", shellFields)
	a.dir = tree
	a.send("PostToolUse", `"tool_name":"EnterWorktree","tool_input":{}`)
	kit.Contains(t, c.call(listSymbols), "onlyThere", fmt.Sprintf("the worktree %q", tree))
	lacks(t, c.call(fmt.Sprintf(`{"action":"symbols","path":%q}`, u.workspace+"/main.go")), "onlyThere", "worktree")
	lacks(t, u.connect("--workspace", u.workspace).call(listSymbols), "onlyThere")

	// With no hook, an absolute path says where.
	a.end()
	kit.Contains(t, c.call(fmt.Sprintf(`{"action":"symbols","path":%q}`, tree+"/main.go")), "onlyThere")
	kit.Contains(t, c.call(fmt.Sprintf(`{"action":"symbols","path":%q}`, kit.Workspace(t, shop)+"/main.go")), "outside the workspace")
}

func TestMCPTextHasNoStructuredContent(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	for flag, structured := range map[string]bool{"--text": false, "--text=false": true} {
		result, err := u.connect(flag).session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lsp", Arguments: json.RawMessage(`{"action":"status"}`)})
		kit.Check(t, err)
		kit.Equal(t, flag, result.StructuredContent != nil, structured)
		kit.Contains(t, result.Content[0].(*mcp.TextContent).Text, "gopls")
	}
}

func TestMCPGoesOnAfterBadLines(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	cmd := u.command("mcp")
	in, err := cmd.StdinPipe()
	kit.Check(t, err)
	out, err := cmd.StdoutPipe()
	kit.Check(t, err)
	u.start(cmd)
	replies := bufio.NewReader(out)
	for _, c := range [][2]string{
		{`{"jsonrpc":`, `"code":-32700`},
		{`"` + strings.Repeat("a", 40<<20) + `"`, "longer than"},
		{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, `"serverInfo"`},
	} {
		_, err := io.WriteString(in, c[0]+"\n")
		kit.Check(t, err)
		reply, _ := replies.ReadString('\n')
		kit.Contains(t, reply, c[1])
	}
}
