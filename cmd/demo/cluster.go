package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/hub"
)

// This file is the scene of -cluster: a session goes on after its worker has left.

// clusterScene runs in one process what would be four machines: a hub, two workers
// on a shared disk, and an agent's host.
func clusterScene(ctx context.Context, cfg lspfleet.Config, dir string) (err error) {
	if err := writeProject(dir); err != nil {
		return err
	}
	h, err := hub.Start(hub.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	defer h.Close()
	cfg.Limits.WriteWaitSeconds = 120
	var workers []*cluster.Worker
	for _, name := range []string{"north", "south"} {
		worker, failed := cluster.StartWorker(h.Join(), cluster.WorkerConfig{Name: name, Roots: []string{dir}, Engine: cfg})
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, worker.Close()) }()
		workers = append(workers, worker)
	}
	client, err := cluster.Connect(h.Join())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	session, err := client.NewSession(dir)
	if err != nil {
		return err
	}

	var s script
	write := func(title, path, content, want string) {
		s.step(title, want, func() (fmt.Stringer, error) {
			if err := hostWrite(ctx, session, dir, path, content); err != nil {
				return nil, err
			}
			return session.AfterWrite(ctx, path)
		})
	}
	list := func() (fmt.Stringer, error) {
		all, err := client.Workers(ctx)
		var lines []string
		for _, w := range all {
			lines = append(lines, fmt.Sprintf("%s: sessions %d, servers %d, %d MB", w.Name, w.Sessions, w.Live, w.MemoryBytes>>20))
		}
		return text(strings.Join(lines, "\n")), err
	}
	write("A write, checked by gopls on a worker", "cart/cart.go", cartWithTax, "receipt/receipt.go:10")
	s.step("The workers", "sessions 1, servers 1", list)
	s.step("The session's worker is stopped", "has left", func() (fmt.Stringer, error) {
		busy := workers[0]
		if busy.Status().Sessions == 0 {
			busy = workers[1]
		}
		return text(busy.Name() + " has left"), errors.Join(busy.Drain(ctx), busy.Close())
	})
	write("The other takes the next write, and still knows of the caller that is broken",
		"main.go", payingTax.Replace(program), "receipt/receipt.go:10")
	s.step("The workers", "sessions 1, servers 1", list)
	return s.err
}
