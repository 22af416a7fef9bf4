package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hookcommand"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/mcpserver"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
)

// This file has the two commands that an agent runs: mcp for the tool, and hook for its events.

func (a *app) mcpCommand() *cobra.Command {
	var textOnly bool
	cmd := &cobra.Command{
		Use: "mcp", Short: "Offer the lsp tool to an MCP client, on standard input and output",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.serveMCP(ctx, textOnly) }),
	}
	cmd.Flags().BoolVar(&textOnly, "text", false, "give results as compact text alone, with no structuredContent")
	return cmd
}

func (a *app) serveMCP(ctx context.Context, textOnly bool) error {
	source, err := a.source()
	if err != nil {
		return err
	}
	follow := a.workspaceFlag == ""
	if follow {
		a.workspaceFlag = agentsProject()
	}
	p, err := a.place()
	if err != nil {
		return err
	}
	c, err := client.Private(source, p.workspace)
	if err != nil {
		return err
	}
	options := mcpserver.Options{Workspace: p.workspace, Version: version(), Follow: follow, TextOnly: textOnly}
	err = mcpserver.Serve(ctx, source, c, options)
	return errors.Join(err, c.Close())
}

// agentsProject is the checkout in which the agent says that it was started, or "".
func agentsProject() string {
	dir := os.Getenv(hookcommand.ProjectDirVariable)
	if filepath.IsAbs(dir) {
		dir, _ = project.Checkout(dir)
	}
	return dir
}

func (a *app) hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "hook", Short: "Report what a write or a command broke, as an agent's hook",
		Long: "Report what a write or a command broke, as an agent's hook.\n" +
			"It reads one event from standard input, and never blocks or fails a tool. lspfleet setup installs it.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		// Only a call with a flag before the word "hook" gets here: package hookcommand has served the others.
		RunE: func(*cobra.Command, []string) error {
			a.hook.Config, a.hook.Join, a.hook.Workspace = a.configFlag, a.joinFlag, a.workspaceFlag
			return exitCode(a.hook.Run())
		},
	}
	a.hook.DefineFlags(cmd.Flags())
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(hook.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}
