// Lspfleet gives any coding agent, or a person at a shell, language-server
// answers: as commands, as an MCP server, and as a hook on writes.
//
// See docs/command.md and docs/agents.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/messages"
)

// An exitCode, as an error, ends a command that has said all it has to say.
type exitCode int

const (
	exitProblems    exitCode = 1
	exitUnchecked   exitCode = 2
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	a := &app{out: terminal.New(os.Stdout), log: terminal.New(os.Stderr)}
	cmd, err := a.root().ExecuteC()
	if cmd.Name() == "hook" {
		os.Exit(a.finishHook(err))
	}
	os.Exit(int(a.finish(err)))
}

// finishHook gives 0 even for a bad flag, since agents take any other status as an order to block the tool.
func (a *app) finishHook(err error) int {
	code, hasRun := errors.AsType[exitCode](err)
	if err != nil && !hasRun {
		a.hook.Refuse(err)
	}
	return int(code)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lspfleet",
		Short: "Language-server answers for coding agents",
		Long: "Language-server answers for coding agents. Start with: lspfleet setup AGENT\n\n" +
			"Exit status: 0 success or clean, 1 errors found, 2 could not check.",
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFlag, "config", "", "configuration `file` (default: lspfleet/config.toml in your configuration folder)")
	flags.StringVar(&a.workspaceFlag, "workspace", "",
		"root `folder` of the project (default: the Git checkout that you are in, or else the current folder)")
	_ = root.MarkPersistentFlagFilename("config", "toml") // the flag exists
	_ = root.MarkPersistentFlagDirname("workspace")       // so does this one

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	cobra.EnableCommandSorting = false
	group("Setting up", append(a.withJoin(a.setupCommand()), a.initCommand(), a.doctorCommand(), a.warmCommand())...)
	group("Asking", a.withJoin(append([]*cobra.Command{a.checkCommand(), a.testsCommand()}, a.queryCommands()...)...)...)
	group("Serving agents",
		a.withJoin(a.mcpCommand(), a.hookCommand(), a.serveCommand(), a.statusCommand(), a.stopCommand(), a.logCommand())...)
	group("Several machines", append([]*cobra.Command{a.hubCommand()}, a.withJoin(a.workerCommand())...)...)
	root.AddCommand(a.versionCommand())
	return root
}

func (a *app) finish(err error) exitCode {
	code, said := errors.AsType[exitCode](err)
	switch {
	case errors.Is(a.out.Err(), syscall.EPIPE):
		return exitUnchecked
	case a.out.Err() != nil:
		a.complain(fmt.Errorf("the output cannot be written: %w", a.out.Err()))
		return exitUnchecked
	case err == nil || said:
		return code
	case a.json:
		a.out.JSON(struct {
			Error *messages.Error `json:"error"`
		}{service.Coded(err)})
	default:
		a.complain(err)
	}
	return exitUnchecked
}

// interruptible runs a command under a context that a signal ends, so that it can
// stop its servers and remove their scratch. A second signal kills it.
func interruptible(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		context.AfterFunc(ctx, stop)
		// With this, a closed pipe is an error of the write and not sudden death.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		err := run(ctx, args)
		if err != nil && ctx.Err() != nil {
			return exitInterrupted
		}
		return err
	}
}

// takes checks the number of a command's arguments. most is -1 for no bound.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		tooMany := most >= 0 && len(args) > most
		if len(args) < least || tooMany {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}
