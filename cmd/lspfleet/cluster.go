package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/hub"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/activity"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the commands for several machines: hub, worker, and status with --join.

// withJoin lets commands use a cluster's servers.
func (a *app) withJoin(commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.Flags().StringVar(&a.joinFlag, "join", "", "join the cluster that this `file` names (default: $"+settings.JoinVariable+")")
		_ = cmd.MarkFlagFilename("join", "toml") // the flag exists
	}
	return commands
}

func (a *app) hubCommand() *cobra.Command {
	const short = "Connect workers and clients on several machines"
	var cfg hub.Config
	cmd := &cobra.Command{
		Use: "hub --join-file FILE", Short: short,
		Long: short + ".\nIt runs a NATS server, with TLS unless it listens on loopback.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error {
			if cfg.JoinFile == "" {
				return errors.New("the hub needs a file for its address and credentials; give --join-file")
			}
			h, err := hub.Start(cfg)
			if err != nil {
				return err
			}
			defer h.Close()
			a.note(fmt.Sprintf("the hub is at %s; join it with --join %s", h.Join().URLs[0], cfg.JoinFile))
			<-ctx.Done()
			return nil
		}),
	}
	cmd.Flags().StringVar(&cfg.Listen, "listen", "127.0.0.1:4222", "listen on this `HOST:PORT`")
	cmd.Flags().StringVar(&cfg.Advertise, "advertise", "", "have others dial this `HOST:PORT` (default: where it listens)")
	cmd.Flags().StringVar(&cfg.JoinFile, "join-file", "", "keep the address and all credentials in this `file`")
	cmd.Flags().StringVar(&cfg.ClientFile, "client-file", "", "write a join `file` for clients, with which nobody can be a worker")
	return cmd
}

func (a *app) workerCommand() *cobra.Command {
	const short = "Run servers for a cluster's clients"
	var cfg cluster.WorkerConfig
	var drain time.Duration
	cmd := &cobra.Command{
		Use: "worker --join FILE --serve-root FOLDER", Short: short,
		Long: short + ".\nIt uses this machine's configuration and sandbox, and listens on nothing.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.work(ctx, cfg, drain) }),
	}
	cmd.Flags().StringArrayVar(&cfg.Roots, "serve-root", nil, "let clients open sessions in and below this `folder`; repeat it for more")
	cmd.Flags().StringVar(&cfg.Name, "name", "", "the worker's `name` (default: the machine's)")
	cmd.Flags().IntVar(&cfg.MaxSessions, "max-sessions", 100_000, "refuse sessions beyond this `number`")
	cmd.Flags().DurationVar(&drain, "drain", 30*time.Second, "when asked to stop, give the calls in progress this `long`")
	_ = cmd.MarkFlagDirname("serve-root") // the flag exists
	return cmd
}

func (a *app) work(ctx context.Context, cfg cluster.WorkerConfig, drain time.Duration) error {
	path := cmp.Or(a.joinFlag, os.Getenv(settings.JoinVariable))
	if path == "" {
		return errors.New("a worker needs its cluster's join file; give --join")
	}
	join, err := cluster.LoadJoin(path)
	if err != nil {
		return err
	}
	path, cfg.Engine, err = a.config()
	if err != nil {
		return err
	}
	if settings.IsOff(cfg.Engine) {
		return settings.NoServer(path)
	}
	troubles := make(chan error, maxTroubles)
	cfg.OnHub = func(err error) {
		select {
		case troubles <- err:
		default: // nobody reads them any more
		}
	}
	worker, err := cluster.StartWorker(join, cfg, lspfleet.WithOwnMemory())
	if err != nil {
		return err
	}
	a.note(fmt.Sprintf("the worker %s serves %s", worker.Name(), strings.Join(cfg.Roots, ", ")))
	if err := a.followHub(ctx, troubles); err != nil {
		return errors.Join(err, worker.Close())
	}
	a.note("draining")
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), drain)
	defer cancel()
	if err := worker.Drain(limited); err != nil {
		a.note(fmt.Sprintf("calls were still in progress after %v, and have failed; --drain allows more", drain))
	}
	return worker.Close()
}

const maxTroubles = 16

// followHub says what becomes of a worker's connection, until ctx ends or the connection has ended for good.
func (a *app) followHub(ctx context.Context, troubles <-chan error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-troubles:
			switch {
			case err == nil:
				a.note("the worker has joined the hub again")
			case service.Coded(err).Code == messages.CodeClosed:
				return err
			case service.Coded(err).Code == messages.CodeUnavailable:
				a.note("the worker has lost the hub, and tries again")
			default:
				a.note(service.Coded(err).Message)
			}
		}
	}
}

func (a *app) clusterStatus(ctx context.Context, path string) error {
	join, err := cluster.LoadJoin(path)
	if err != nil {
		return err
	}
	c, err := cluster.Connect(join)
	if err != nil {
		return err
	}
	workers, err := c.Workers(ctx)
	err = errors.Join(err, c.Close())
	if err != nil {
		return err
	}
	if a.json {
		a.out.JSON(struct {
			Hub     string                 `json:"hub"`
			Workers []cluster.WorkerStatus `json:"workers"`
			Agents  []activity.Summary     `json:"agents"`
		}{join.URLs[0], append([]cluster.WorkerStatus{}, workers...), a.recentSessions()})
		return nil
	}
	a.out.Line("hub:     " + join.URLs[0])
	a.out.Line(fmt.Sprintf("workers: %d", len(workers)))
	for _, w := range workers {
		a.out.Line(fmt.Sprintf("  %-16q %s", w.Name, describeLoad(w)))
	}
	a.printSessions(a.recentSessions())
	return nil
}

func describeLoad(w cluster.WorkerStatus) string {
	if w.Incompatible {
		return fmt.Sprintf("unusable: it speaks protocol %d", w.Protocol)
	}
	load := fmt.Sprintf("%d sessions, %d of %d servers (%d idle, %d queued), %d MiB, in %q",
		w.Sessions, w.Live, w.MaxServers, w.Idle, w.Queued, w.MemoryBytes>>20, w.Roots)
	if w.Unconfined {
		load += ", unconfined"
	}
	if w.Draining {
		load = "draining: " + load
	}
	return load
}
