package fake

import (
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/hub"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This file starts the parts of a cluster for a test.

// Hub runs a hub on loopback until the test ends. Its heartbeat is slow, so that a
// busy machine does not pass for a lost one.
func Hub(t testing.TB) cluster.Join {
	t.Helper()
	h, err := hub.Start(hub.Config{Listen: "127.0.0.1:0"})
	kit.Check(t, err)
	t.Cleanup(h.Close)
	join := h.Join()
	join.HeartbeatMillis = 10_000
	return join
}

// Worker runs a worker until the test ends.
func Worker(t testing.TB, join cluster.Join, cfg cluster.WorkerConfig, opts ...lspfleet.Option) *cluster.Worker {
	t.Helper()
	worker, err := cluster.StartWorker(join, cfg, opts...)
	kit.Check(t, err)
	t.Cleanup(func() { kit.Check(t, worker.Close()) })
	return worker
}

// Client connects a client, which is closed when the test ends.
func Client(t testing.TB, join cluster.Join) *cluster.Client {
	t.Helper()
	client, err := cluster.Connect(join)
	kit.Check(t, err)
	t.Cleanup(func() { kit.Check(t, client.Close()) })
	return client
}
