//go:build linux

package command_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestTypeScriptClient(t *testing.T) {
	for _, mode := range []string{"alone", "through the daemon"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			node, sdk := kit.Program(t, "node"), filepath.Join(kit.ToolsDir(), "mcp")
			if _, err := os.Stat(filepath.Join(sdk, "node_modules/@modelcontextprotocol/sdk")); err != nil {
				kit.Missing(t, "the TypeScript MCP SDK")
			}
			script, err := filepath.Abs("testdata/mcp.mjs")
			kit.Check(t, err)
			_, err = os.Stat(script) // for the test cache
			kit.Check(t, err)
			u := shopper(t, `extra_actions = ["search", "implementation", "callers", "callees"]`+"\n"+patient+goplsTable)
			if mode != "alone" {
				u.serve()
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*kit.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, node, script, sdk, u.program)
			cmd.Dir, cmd.Env = u.workspace, u.env
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != "passed\n" {
				t.Fatalf("%v: %s", err, out)
			}
			if mode == "alone" {
				u.awaitNothingLeft()
				return
			}
			u.awaitSessions(0)
			kit.Equal(t, "cancellations", u.status().Stats.Discards["cancelled"], 1)
		})
	}
}

type mcpClient struct {
	*user
	session *mcp.ClientSession
	cmd     *exec.Cmd
}

func (u *user) connect(flags ...string) mcpClient {
	u.Helper()
	cmd := u.command(append([]string{"mcp"}, flags...)...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(u.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	kit.Check(u, err)
	u.Cleanup(func() { _ = session.Close() })
	return mcpClient{u, session, cmd}
}

func (c mcpClient) call(arguments string) string {
	c.Helper()
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: "lsp", Arguments: json.RawMessage(arguments)})
	kit.Check(c, err)
	return result.Content[0].(*mcp.TextContent).Text
}

// awaitSessions waits until the daemon has n sessions, and no more servers.
func (u *user) awaitSessions(n int) {
	u.Helper()
	kit.Eventually(u, "the other sessions have ended", func() bool {
		stats := u.status().Stats
		return stats.Sessions == n && stats.Live <= n
	})
}

const listSymbols = `{"action":"symbols","path":"main.go"}`

func TestEachMCPConnectionIsASessionThatEndsWithIt(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.serve("--expire-after=1ms")
	first, second := u.connect(), u.connect()
	kit.Contains(t, first.call(listSymbols), "func main()")
	kit.Contains(t, second.call(`{"action":"status"}`), "not_started")
	kit.Contains(t, second.call(listSymbols), "func main()")
	kit.Equal(t, "servers", u.status().Stats.Live, 2)

	kit.Check(t, first.cmd.Process.Kill())
	u.awaitSessions(1)
	kit.Contains(t, second.call(`{"action":"status"}`), "ready (1 start)")
}

func TestMCPJoinsADaemonAndOutlivesIt(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	c := u.connect()
	kit.Contains(t, c.call(listSymbols), "func main()")

	daemon := u.serve()
	kit.Contains(t, c.call(`{"action":"status"}`), "not_started")
	kit.Equal(t, "sessions in the daemon", u.status().Stats.Sessions, 1)
	kit.Eventually(t, "the first server is gone", func() bool { return len(u.processes()) == 2 })

	kit.Check(t, daemon.Process.Kill())
	_ = daemon.Wait()
	kit.Contains(t, c.call(listSymbols), "func main()")
}

func TestMCPEndsOnASignalDuringACall(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+stuckTable)
	c := u.connect()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = c.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lsp", Arguments: json.RawMessage(`{"action":"symbols","path":"a.stuck"}`)})
	}()
	kit.Eventually(t, "the server runs", func() bool { return len(u.running("3600")) > 0 })
	kit.Check(t, c.cmd.Process.Signal(syscall.SIGTERM))
	u.awaitNothingLeft()
	<-answered
}

func TestMCPHasNoToolWithoutServers(t *testing.T) {
	t.Parallel()
	c := shopper(t, "").connect()
	list, err := c.session.ListTools(t.Context(), nil)
	kit.Check(t, err)
	kit.Equal(t, "tools", len(list.Tools), 0)
	kit.Equal(t, "instructions", c.session.InitializeResult().Instructions, "")
}
