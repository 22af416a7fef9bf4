package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/internal/text/shell"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the tests command. Its standard output is the command alone, so that a script can run it.

func (a *app) testsCommand() *cobra.Command {
	var base string
	const short = "List the tests that can see a change, and print a command that runs them"
	cmd := a.withJSON(&cobra.Command{
		Use: "tests [--base REV]", Short: short,
		Long: short + ". It runs none.\n\nExit status: 0 the list is complete, 2 it may lack a test, or none of it can be run.",
		Args: func(cmd *cobra.Command, args []string) error {
			if base == "" {
				return errors.New("--base is empty; give a revision, such as HEAD")
			}
			return takes(0, 0)(cmd, args)
		},
		RunE: interruptible(func(ctx context.Context, _ []string) error {
			return a.connected(func(session *client.Client, p place) error { return a.tests(ctx, session, p, base) })
		}),
	})
	cmd.Flags().StringVar(&base, "base", "HEAD", "the change is all that differs from this Git `revision`, committed or not")
	return cmd
}

func (a *app) tests(ctx context.Context, session *client.Client, p place, base string) error {
	done := a.log.Progress("reading what has changed since " + base)
	reply, err := session.Ask(ctx, wire.AffectedTests{Revision: wire.Text(base)})
	done()
	if err != nil {
		return err
	}
	if a.json {
		a.out.JSON(reply.Tests)
	} else {
		a.printTests(p, reply.Tests)
	}
	// An empty command would pass, though a test can see the change.
	runsNone := len(reply.Tests.Files) > 0 && reply.Tests.Command == ""
	if len(reply.Tests.Gaps) > 0 || runsNone {
		return exitUnchecked
	}
	return nil
}

func (a *app) printTests(p place, tests messages.AffectedTests) {
	for _, f := range tests.Files {
		f.Path = p.forShell(f.Path)
		a.log.Line(f.String())
	}
	switch {
	case tests.Changed == 0:
		a.note("no file has changed; --base compares with an earlier commit")
	case tests.Suite > 0:
		a.note(fmt.Sprintf("%d of %d test files can see the change", len(tests.Files), tests.Suite))
	}
	for _, gap := range tests.Gaps {
		a.note(gap)
	}
	if tests.Command == "" {
		return
	}
	root := "."
	if p.dir != p.workspace {
		root = filepath.ToSlash(p.workspace) + "/"
	}
	a.out.Line(shell.In(root, tests.Command))
}
