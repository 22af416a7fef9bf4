package bare

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file is the least client of a server that speaks MCP, for the same benchmarks.

// An MCP drives "gopls mcp", from one goroutine.
type MCP struct {
	t       testing.TB
	stdin   io.Writer
	replies *json.Decoder
	lastID  int
}

// StartMCP runs cmd until the test ends, and initializes it.
func StartMCP(t testing.TB, cmd *exec.Cmd) *MCP {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	kit.Check(t, err)
	stdout, err := cmd.StdoutPipe()
	kit.Check(t, err)
	kit.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = cmd.Wait()
	})
	c := &MCP{t: t, stdin: stdin, replies: json.NewDecoder(stdout)}
	c.call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bare","version":"1"}}`)
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

// GoDiagnostics returns the text of the tool go_diagnostics, for an edited file.
func (c *MCP) GoDiagnostics(file string) string {
	path, err := json.Marshal(file)
	kit.Check(c.t, err)
	return string(c.call("tools/call", fmt.Sprintf(`{"name":"go_diagnostics","arguments":{"files":[%s]}}`, path)))
}

func (c *MCP) call(method, params string) json.RawMessage {
	c.lastID++
	c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, params))
	for {
		var m struct {
			ID            json.RawMessage
			Method        string
			Result, Error json.RawMessage
		}
		kit.Check(c.t, c.replies.Decode(&m))
		switch {
		case m.Error != nil:
			c.t.Fatalf("%s failed: %s", method, m.Error)
		case m.Method == "":
			return m.Result
		case m.ID != nil:
			c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"not supported"}}`, m.ID))
		}
	}
}

func (c *MCP) send(line string) {
	_, err := io.WriteString(c.stdin, line+"\n")
	kit.Check(c.t, err)
}
