package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hookcommand"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/setup"
)

// This file is the setup command. Package setup plans the changes to an agent's settings;
// here they are shown or made.

func (a *app) setupCommand() *cobra.Command {
	const short = "Add the tool and the hook to an agent's settings"
	var options setup.Options
	var printOnly bool
	cmd := &cobra.Command{
		Use: "setup " + strings.Join(hook.Names(), "|"), Short: short,
		Long: short + ".\nWith no configuration yet, it first does what init does.",
		Args: takes(1, 1), ValidArgs: hook.Names(),
		RunE: interruptible(func(ctx context.Context, args []string) (err error) {
			options.Agent, err = hook.Named(args[0])
			if err != nil {
				return err
			}
			if err := options.Agent.CheckQuiet(options.Quiet, options.NoReview); err != nil {
				return err
			}
			return a.setUp(ctx, options, printOnly)
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "show the change, and do not make it")
	cmd.Flags().BoolVar(&options.Remove, "remove", false, "take the tool and the hook out again")
	cmd.Flags().BoolVar(&options.NoReview, "no-review", false, hookcommand.NoReviewUsage)
	cmd.Flags().BoolVar(&options.Quiet, "quiet", false, hookcommand.QuietUsage)
	return a.withUnconfined(cmd)
}

func (a *app) setUp(ctx context.Context, o setup.Options, printOnly bool) error {
	source, err := settings.Choose(a.configFlag, a.joinFlag)
	if err != nil {
		return err
	}
	if a.workspaceFlag != "" {
		return errors.New("setup is for all of your projects; leave out --workspace")
	}
	if a.configFlag != "" || source.Joined {
		o.Flags = []string{source.Flag()}
	}
	program, err := setup.OwnProgram()
	if err != nil {
		return err
	}
	o.Program = program.Path
	changes, err := setup.Plan(o)
	if err != nil {
		return err
	}
	if !printOnly && !o.Remove {
		if err := a.prepareSource(ctx, source, o.Agent); err != nil {
			return err
		}
		if err := a.install(program); err != nil {
			return err
		}
		// That may have taken a while, in which the agent's settings may have changed.
		changes, err = setup.Plan(o)
		if err != nil {
			return err
		}
	}
	for _, c := range changes {
		if printOnly {
			a.printChange(c)
		} else if err := a.makeChange(c); err != nil {
			return err
		}
	}
	switch {
	case changes == nil:
		a.note("nothing to change for " + o.Agent.Name)
	case !printOnly && !o.Remove && o.Advice() != "":
		a.note(o.Advice())
	}
	return nil
}

// prepareSource makes sure that the agent will have servers or checkers: it does what init does, or
// else checks the file that is there.
func (a *app) prepareSource(ctx context.Context, source settings.Source, agent hook.Agent) error {
	if source.Joined && a.unconfined {
		return errors.New("--unconfined does not reach a cluster; leave it out, and choose the backend on the workers")
	}
	_, err := os.Lstat(source.Path)
	needsInit := a.unconfined || a.runWorkspaceCode || errors.Is(err, fs.ErrNotExist)
	if source.Joined || !needsInit {
		_, err := a.source()
		return err
	}
	if err := a.initialise(ctx); err != nil {
		a.note(agent.Name + " was not set up; fix that, and run this again")
		return err
	}
	return nil
}

func (a *app) printChange(c setup.Change) {
	diff := udiff.Unified(c.Path, c.Path, string(c.Before), string(c.After))
	diff = strings.ReplaceAll(diff, "\r\n", "\n")
	a.out.Line(strings.TrimSuffix(diff, "\n"))
}

func (a *app) makeChange(c setup.Change) error {
	if err := c.Apply(); err != nil {
		return err
	}
	if c.After == nil {
		a.out.Line("removed " + c.Path)
	} else {
		a.out.Line("wrote " + c.Path)
	}
	return nil
}

func (a *app) install(program setup.Program) error {
	wasCopied, err := program.Install()
	if wasCopied {
		a.out.Line("wrote " + program.Path)
		a.note("agents get that copy, since this program runs from a cache; to upgrade it, run a later version's setup")
	}
	return err
}
