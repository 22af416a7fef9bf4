package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/mcpserver"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
)

// This file has the two commands that an agent runs: mcp for the tool, and hook for its events.

// projectDirVariable is set by Claude Code for its hooks and MCP servers.
const projectDirVariable = "CLAUDE_PROJECT_DIR"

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
	dir := os.Getenv(projectDirVariable)
	if filepath.IsAbs(dir) {
		dir, _ = project.Checkout(dir)
	}
	return dir
}

const noReviewUsage = "never send the agent back to its errors at the end of a turn"

func (a *app) hookCommand() *cobra.Command {
	var name string
	var noReview, wake bool
	cmd := &cobra.Command{
		Use: "hook", Short: "Report what a write or a command broke, as an agent's hook",
		Long: "Report what a write or a command broke, as an agent's hook.\n" +
			"It reads one event from standard input, and never blocks or fails a tool. lspfleet setup installs it.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			// A panic's exit status is 2, which would block the agent's tool.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("the hook failed: %v", cause)
				}
			}()
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return errors.New("hook reads an agent's event on standard input; at a shell, use lspfleet check")
			}
			agent, err := hook.Named(name)
			if err != nil {
				return err
			}
			if wake && !agent.CanWake {
				return fmt.Errorf("a hook cannot wake %s; leave out --wake", agent.Name)
			}
			options := hook.Options{
				Config: a.configFlag, Join: a.joinFlag, Workspace: a.workspaceFlag, Owner: owner.Find(), NoReview: noReview, Wake: wake,
			}
			// Another agent that Claude Code has started inherits the variable.
			if agent.Name == "claude" {
				options.ProjectDir = os.Getenv(projectDirVariable)
			}
			return agent.Run(cmd.Context(), os.Stdin, os.Stdout, options)
		},
	}
	cmd.Flags().StringVar(&name, "agent", hook.Agents[0].Name, "whose events these are: `name` is one of "+strings.Join(hook.Names(), ", "))
	cmd.Flags().BoolVar(&noReview, "no-review", false, noReviewUsage)
	cmd.Flags().BoolVar(&wake, "wake", false, "wait for a verdict that the end of a turn could not, and exit with 2 to wake the agent")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(hook.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}
