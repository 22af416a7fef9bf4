package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
)

// This file is the stop command.

func (a *app) stopCommand() *cobra.Command {
	const short = "Stop the daemon and its servers"
	return &cobra.Command{
		Use: "stop", Short: short,
		Long: short + ".\nAn agent's next event starts another, and its session goes on there.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.stop(ctx) }),
	}
}

// stop does not read the configuration, which may be the trouble.
func (a *app) stop(ctx context.Context) error {
	source, err := settings.Choose(a.configFlag, a.joinFlag)
	if err != nil {
		return err
	}
	address, err := daemon.AddressOf(source.Path)
	if err != nil {
		return err
	}
	pids, err := address.Stop(ctx)
	for _, pid := range pids {
		a.out.Line(fmt.Sprintf("stopped the daemon, process %d", pid))
	}
	if err == nil && pids == nil {
		a.note("no daemon is running for " + source.Path)
	}
	return err
}
