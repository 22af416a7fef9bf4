//go:build linux

package machines

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestGoplsServesTheCommandAndTheHook(t *testing.T) {
	gopls := kit.Program(t, "gopls")
	if !isolated(t) {
		return
	}
	n := newNetwork(t, fmt.Sprintf("[limits]\ntimeout_seconds = 120\n[[lsp_servers]]\npreset = \"gopls\"\ncommand = %q\n", gopls), 4000)
	root := n.disk + "/shop"
	kit.Write(t, root, "go.mod", "module shop\n\ngo 1.24\n")
	kit.Write(t, root, "cart/cart.go", "package cart\n\nfunc Total() int { return 0 }\n")
	// A worker's build cache is empty, so for a package main it would compile Go's runtime.
	kit.Write(t, root, "main.go", "package shop\n\nimport \"shop/cart\"\n\nfunc Main() { _ = cart.Total() }\n")
	command := func(input string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Getenv(commandVariable), args...)
		cmd.Dir, cmd.Stdin, cmd.Env = root, strings.NewReader(input), append(os.Environ(), "LSPFLEET_JOIN="+n.clientFile)
		return cmd
	}
	run := func(input string, args ...string) string {
		out, _ := command(input, args...).CombinedOutput()
		return string(out)
	}
	kit.Eventually(t, "all workers are listed", func() bool { return strings.Contains(run("", "status"), "workers: 3") })
	kit.Contains(t, run("", "definition", "main.go:5", "--symbol", "Total"), "cart/cart.go:3:6")

	// The daemon is the hooks' client.
	daemon := command("", "serve")
	kit.Check(t, daemon.Start())
	defer func() { _, _ = daemon.Process.Signal(syscall.SIGTERM), daemon.Wait() }()
	kit.Eventually(t, "the daemon keeps a session", func() bool {
		return run("", "check", "main.go") == "" && strings.Contains(run("", "status"), "1 sessions, 1 of")
	})
	hook := func(event string) string {
		return run(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":%q,"tool_name":"Write","tool_input":{"file_path":%q}}`, event, root, root+"/cart/cart.go"), "hook")
	}
	hook("PreToolUse")
	kit.Write(t, root, "cart/cart.go", "package cart\n\nfunc Total(tax int) int { return tax }\n")
	kit.Contains(t, hook("PostToolUse")+hook("Stop"), "main.go:5:30: error: not enough arguments")

	mcp := command("", "mcp")
	mcp.Stdin = nil
	in, _ := mcp.StdinPipe()
	out := kit.Workspace(t, "") + "/out"
	file, err := os.Create(out)
	kit.Check(t, err)
	mcp.Stdout = file
	kit.Check(t, mcp.Start())
	_, _ = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"lsp","arguments":{"action":"symbols","path":"cart/cart.go"}}}`)
	kit.Eventually(t, "the tool answers", func() bool {
		text, _ := os.ReadFile(out)
		return strings.Contains(string(text), "tax int")
	})
	_, _, _ = in.Close(), mcp.Wait(), file.Close()

	// A worker that is told to stop drains, and exits cleanly.
	for _, m := range n.workers {
		kit.Check(t, m.program.Process.Signal(syscall.SIGTERM))
	}
	for _, m := range n.workers {
		kit.Check(t, m.program.Wait())
		kit.Equal(t, "drains that were cut short", m.says("still in progress"), 0)
	}
	kit.Contains(t, hook("PostToolUse"), "NOT checked", "no worker serves")
}
