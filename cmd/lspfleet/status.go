package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/activity"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the status command, which asks the daemon about its sessions and servers.

const statusTimeout = 10 * time.Second

type daemonStatus struct {
	PID    int            `json:"pid"`
	Socket string         `json:"socket"`
	Stats  messages.Stats `json:"stats"`
	// Agents are the sessions that have lately called the hook.
	Agents []activity.Summary `json:"agents"`
}

func (a *app) statusCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "status", Short: "Show the daemon's sessions and servers",
		Long: "Show the daemon's sessions and servers, and a summary of each agent's session of the last day.\n" +
			"With --workspace, only the servers and agents in that folder are listed.\n" +
			"With --join, it shows the cluster's workers and their load.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.status(ctx) }),
	})
}

func (a *app) status(ctx context.Context) error {
	source, err := settings.Choose(a.configFlag, a.joinFlag)
	if err != nil {
		return err
	}
	path := source.Path
	if source.Joined && a.workspaceFlag != "" {
		return errors.New("a worker does not list its servers; leave out --workspace")
	}
	if source.Joined {
		return a.clusterStatus(ctx, path)
	}
	status, err := askStatus(ctx, path)
	if err != nil && !a.json {
		// A daemon that a hook started ends with its last session.
		a.printSessions(a.recentSessions())
	}
	if errors.Is(err, daemon.ErrAbsent) {
		return service.Errorf(messages.CodeUnavailable, "%w for %s; an agent's next step starts one, and so does lspfleet serve", err, path)
	}
	if err != nil {
		return err
	}
	if _, err := settings.Load(path); err != nil {
		a.note("the daemon refuses all other requests: " + service.Coded(err).Message)
	}
	if a.workspaceFlag != "" {
		p, err := a.place()
		if err != nil {
			return err
		}
		isElsewhere := func(s messages.LiveServer) bool { return !project.Contains(p.workspace, s.Root) }
		status.Stats.Servers = slices.DeleteFunc(status.Stats.Servers, isElsewhere)
	}
	status.Agents = a.recentSessions()
	if a.json {
		a.out.JSON(status)
	} else {
		a.printStatus(status)
	}
	return nil
}

func askStatus(ctx context.Context, configPath string) (daemonStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	address, err := daemon.AddressOf(configPath)
	if err != nil {
		return daemonStatus{}, err
	}
	conn, err := address.Connect(ctx)
	if err != nil {
		return daemonStatus{}, err
	}
	reply, err := conn.Do(ctx, service.Request{Op: service.Status})
	return daemonStatus{PID: conn.PID, Socket: address.Socket(), Stats: reply.Stats}, err
}

func (a *app) printStatus(status daemonStatus) {
	s := status.Stats
	a.out.Line(fmt.Sprintf("daemon:   process %d on %s", status.PID, status.Socket))
	if s.Unconfined {
		a.out.Line("sandbox:  none; servers run unconfined")
	}
	a.out.Line(fmt.Sprintf("sessions: %d", s.Sessions))
	a.out.Line(fmt.Sprintf("servers:  %d of %d (%d starting, %d idle, %d queued), %d MiB",
		s.Live, s.MaxServers, s.Starting, s.Idle, s.Queued, s.MemoryBytes>>20))
	a.out.Line(fmt.Sprintf("memory:   %d MiB with the daemon's own", (s.MemoryBytes+s.OwnMemoryBytes)>>20))
	history := fmt.Sprintf("history:  %d started", s.Starts)
	for _, cause := range slices.Sorted(maps.Keys(s.Discards)) {
		history += fmt.Sprintf(", %d %s", s.Discards[cause], cause)
	}
	a.out.Line(history)
	for _, server := range s.Servers {
		state := "idle"
		if server.PID == 0 {
			state = "starting"
		} else if server.Busy {
			state = "busy"
		}
		a.out.Line(fmt.Sprintf("  %-16s %-8s %5d MiB  process %-7d %q", server.Name, state, server.MemoryBytes>>20, server.PID, server.Root))
	}
	a.printSessions(status.Agents)
}
