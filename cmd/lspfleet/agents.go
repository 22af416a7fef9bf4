package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/mcpserver"
)

// projectDirVariable is set by Claude Code for its hooks and MCP servers.
const projectDirVariable = "CLAUDE_PROJECT_DIR"

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "mcp", Short: "Offer the lsp tool to an MCP client, on standard input and output",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error {
			path, cfg, err := a.config()
			if err != nil {
				return err
			}
			a.workspaceFlag = cmp.Or(a.workspaceFlag, os.Getenv(projectDirVariable))
			p, err := a.place()
			if err != nil {
				return err
			}
			c, err := client.Private(path, p.workspace)
			if err != nil {
				return err
			}
			return errors.Join(mcpserver.Serve(ctx, cfg, p.workspace, version(), c), c.Close())
		}),
	}
}

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hook", Short: "Report what a write broke, as a Claude Code hook",
		Long: "Report what a write broke, as a Claude Code hook.\nIt reads one event from standard input, and always exits with 0.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			// A panic's exit status is 2, which would block the agent's tool.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("the hook failed: %v", cause)
				}
			}()
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return errors.New("hook reads an event from Claude Code on standard input; at a shell, use lspfleet check")
			}
			return hook.Run(cmd.Context(), os.Stdin, os.Stdout, hook.Options{
				Config: a.configFlag, Workspace: a.workspaceFlag, ProjectDir: os.Getenv(projectDirVariable),
			})
		},
	}
}
