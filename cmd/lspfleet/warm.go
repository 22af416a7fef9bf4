package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
)

func (a *app) warmCommand() *cobra.Command {
	return &cobra.Command{
		Use: "warm", Short: "Fill the servers' caches from a checkout that you trust",
		Long: "Fill the servers' caches from a checkout that you trust.\nEvery later session starts from them, whatever its workspace.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error {
			return a.connected(func(c *client.Client, p place) error {
				done := a.log.Progress("loading the project; this can take minutes")
				_, err := c.Do(ctx, service.Request{Op: service.Warm})
				if done(); err == nil {
					a.out.Line("warmed from " + p.workspace)
				}
				return err
			})
		}),
	}
}
