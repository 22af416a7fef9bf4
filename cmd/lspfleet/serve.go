package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
)

// This file is the serve command, which is the daemon.

func (a *app) serveCommand() *cobra.Command {
	var expiry time.Duration
	var onDemand bool
	cmd := &cobra.Command{
		Use: "serve", Short: "Run one engine, with one budget, for all of your agents",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.serve(ctx, expiry, onDemand) }),
	}
	cmd.Flags().DurationVar(&expiry, "expire-after", 30*time.Minute, "end a session that has been unused for this `long`")
	cmd.Flags().BoolVar(&onDemand, daemon.InheritFlag, false, "")
	_ = cmd.Flags().MarkHidden(daemon.InheritFlag) // the flag exists
	return cmd
}

func (a *app) serve(ctx context.Context, expiry time.Duration, onDemand bool) error {
	if expiry <= 0 {
		return fmt.Errorf("--expire-after is %v; give a time such as 30m", expiry)
	}
	source, err := a.source()
	if err != nil {
		return err
	}
	address, err := daemon.AddressOf(source.Path)
	if err != nil {
		return err
	}
	stopFormer := func() {
		if _, err := address.StopFormer(ctx); err != nil && !errors.Is(err, daemon.ErrAbsent) {
			a.complain(err)
		}
	}
	var background sync.WaitGroup
	defer background.Wait()
	var listener net.Listener
	if onDemand {
		background.Go(stopFormer) // a hook is waiting
		listener, err = address.Inherited(ctx)
	} else {
		stopFormer()
		address.StopOlder(ctx)
		listener, err = address.Listen(ctx)
	}
	if err != nil {
		return err
	}
	a.note("serving " + source.Path + " on " + address.Socket())
	svc := service.New(source, expiry)
	if onDemand {
		svc.DisownEnvironment()
	}
	if err := address.Serve(ctx, listener, svc, onDemand); err != nil {
		return err
	}
	return svc.Close()
}
