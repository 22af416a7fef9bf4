// Package mcpserver offers the lsp tool over the Model Context Protocol.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
)

// Options say how the tool is served.
type Options struct {
	Workspace, Version string
	// Follow lets the tool follow its agent to another worktree of the workspace.
	Follow bool
	// TextOnly leaves out structuredContent, which agents would show the model in
	// place of the shorter text.
	TextOnly bool
}

// Serve speaks MCP on standard input and output until either, or ctx, ends. The
// tool is described as the source has it, and its calls go to c.
func Serve(ctx context.Context, source settings.Source, c *client.Client, o Options) error {
	tool, instructions, err := describe(source, o.Workspace)
	if err != nil {
		return err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "lspfleet", Version: o.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		// The list never changes, and nothing is logged.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	if tool != nil {
		server.AddTool(tool, handler(ctx, c, o))
	}
	if err := server.Run(ctx, newTransport(os.Stdin, os.Stdout)); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the MCP connection failed (%w); send one JSON-RPC message a line", err)
	}
	return nil
}

// handler passes the tool's calls to c, until ctx ends.
func handler(ctx context.Context, c *client.Client, o Options) mcp.ToolHandler {
	agent := owner.Find()
	return func(call context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		// The server's close waits for its calls, and does not cancel them.
		call, cancel := context.WithCancel(call)
		defer cancel()
		stop := context.AfterFunc(ctx, cancel)
		defer stop()
		// An agent with no hook edits files without a word, hence the rescan.
		request := service.Request{Op: service.Call, Arguments: r.Params.Arguments, Rescan: true, Owner: agent}
		if o.Follow {
			request.AgentDir = cmp.Or(agent.Dir(), o.Workspace)
		}
		answer := result(c.Do(call, request))
		if o.TextOnly {
			answer.StructuredContent = nil
		}
		return answer, nil
	}
}

// describe returns no tool if no server is enabled. Its engine starts no process,
// and is not kept: the calls may go to the daemon's.
func describe(source settings.Source, workspace string) (_ *mcp.Tool, instructions string, err error) {
	engine, err := service.Open(source)
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	session, err := engine.NewSession(workspace)
	if err != nil || session.Tool() == nil {
		return nil, "", err
	}
	tool := session.Tool()
	return &mcp.Tool{
		Name: tool.Name(), Description: tool.Description(), InputSchema: tool.Schema(),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
		// Claude Code would otherwise hide the tool until the model searches for it.
		Meta: mcp.Meta{"anthropic/alwaysLoad": true},
	}, fmt.Sprintf("%s The workspace root is %q.", tool.PromptContext(), session.Root()), nil
}

func result(reply service.Reply, err error) *mcp.CallToolResult {
	if failure := service.Coded(err); failure != nil {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: failure.Error()}}, StructuredContent: failure}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply.Result.String()}}, StructuredContent: reply.Result}
}
