package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/setup"
)

func (a *app) setupCommand() *cobra.Command {
	const short = "Add the tool and the hook to an agent's settings"
	var options setup.Options
	var printOnly bool
	cmd := &cobra.Command{
		Use: "setup " + strings.Join(hook.Names(), "|"), Short: short,
		Long: short + ".\nWith no configuration yet, it first does what init does.",
		Args: takes(1, 1), ValidArgs: hook.Names(),
		RunE: interruptible(func(ctx context.Context, args []string) (err error) {
			if options.Agent, err = hook.Named(args[0]); err != nil {
				return err
			}
			return a.setUp(ctx, options, printOnly)
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "show the change, and do not make it")
	cmd.Flags().BoolVar(&options.Remove, "remove", false, "take the tool and the hook out again")
	cmd.Flags().BoolVar(&options.NoReview, "no-review", false, noReviewUsage)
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
	if o.Program, err = ownPath(); err != nil {
		return fmt.Errorf("this program's path cannot be found (%w); install it, and run it from there", err)
	}
	changes, err := setup.Plan(o)
	if _, absent := os.Lstat(source.Path); err == nil && !printOnly && !o.Remove {
		if !source.Joined && (a.unconfined || a.runWorkspaceCode || errors.Is(absent, fs.ErrNotExist)) {
			if err = a.initialise(ctx); err != nil {
				a.note(o.Agent.Name + " was not set up; mend that, and run this again")
				return err
			}
			// That took a while.
			changes, err = setup.Plan(o)
		} else if a.unconfined {
			err = errors.New("--unconfined does not reach a cluster; leave it out, and choose the backend on the workers")
		} else {
			_, err = a.source()
		}
	}
	if err != nil {
		return err
	}
	for _, c := range changes {
		if printOnly {
			a.out.Line(strings.TrimSuffix(strings.ReplaceAll(udiff.Unified(c.Path, c.Path, string(c.Before), string(c.After)), "\r\n", "\n"), "\n"))
		} else if err := c.Apply(); err != nil {
			return err
		} else if c.After == nil {
			a.out.Line("removed " + c.Path)
		} else {
			a.out.Line("wrote " + c.Path)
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

// ownPath prefers the name on PATH, which may be a link that outlasts an upgrade.
func ownPath() (string, error) {
	self, err := os.Executable()
	if found, missing := exec.LookPath("lspfleet"); missing == nil && filepath.IsAbs(found) && project.Real(found) == project.Real(self) {
		return found, nil
	}
	return self, err
}
