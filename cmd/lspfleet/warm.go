package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the warm command, which fills the caches that later sessions start from.

func (a *app) warmCommand() *cobra.Command {
	return &cobra.Command{
		Use: "warm", Short: "Fill the servers' caches from a checkout that you trust",
		Long: "Fill the servers' caches from a checkout that you trust.\nEvery later session starts from them, whatever its workspace.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.warm(ctx) }),
	}
}

// warm has an engine of its own, since a daemon's reply cannot show progress. A
// daemon finds the new templates in the cache.
func (a *app) warm(ctx context.Context) (err error) {
	_, cfg, err := a.config()
	if err != nil {
		return err
	}
	where, err := a.place()
	if err != nil {
		return err
	}
	engine, err := lspfleet.New(cfg)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, engine.Close()) }()

	line := a.log.Counter()
	err = engine.WarmWithProgress(ctx, where.workspace, func(p messages.WarmProgress) {
		if p.Done == p.Total && p.Skipped > 0 {
			line.Erase()
			a.note(fmt.Sprintf("passed over %d of %d files, which %s does not check", p.Skipped, p.Total, p.Server))
		}
		line.Show(fmt.Sprintf("warming %s: %d of %d files", p.Server, p.Done, p.Total))
	})
	line.Erase()
	if err == nil {
		a.out.Line("warmed from " + where.workspace)
	}
	return err
}
