//go:build linux

package cluster_test

import (
	"crypto/rand"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { fake.Main(m) }

// A site is a hub, and what its workers are to have.
type site struct {
	t      testing.TB
	join   cluster.Join
	config lspfleet.Config
	tag    string
	events *kit.Events
}

func newSite(t testing.TB) *site {
	s := &site{t: t, join: fake.Hub(t), tag: rand.Text(), events: new(kit.Events)}
	s.config = lspfleet.Config{
		Servers: []lspfleet.ServerConfig{fake.Server(script.Script{Tag: s.tag})},
		Limits:  lspfleet.Limits{TimeoutSeconds: 60, WriteWaitSeconds: 60},
		Fleet:   lspfleet.FleetConfig{ScratchDir: t.TempDir(), MaxServers: 4},
	}
	return s
}

// worker starts one that serves some folders, or else every temporary one.
func (s *site) worker(name string, roots ...string) *cluster.Worker {
	if roots == nil {
		roots = []string{os.TempDir()}
	}
	return fake.Worker(s.t, s.join, cluster.WorkerConfig{Name: name, Roots: roots, Engine: s.config}, lspfleet.WithObserver(s.events.Observe))
}

// open gives a session the rig's methods.
func (s *site) open(client *cluster.Client, root string) *fake.Rig {
	s.t.Helper()
	return (&fake.Rig{T: s.t, Config: s.config, Tag: s.tag, Client: client}).With(client.NewSession(root))
}

func (s *site) session() *fake.Rig {
	s.t.Helper()
	return s.open(fake.Client(s.t, s.join), kit.Workspace(s.t, ""))
}

func (s *site) noServerIsLeft() {
	s.t.Helper()
	kit.Eventually(s.t, "every server is gone", func() bool { return fake.Running(s.tag) == nil })
}

func fails(t testing.TB, err error, code messages.Code, wants ...string) {
	t.Helper()
	if kit.Code(err) != code {
		t.Fatalf("the error is %v, want code %s", err, code)
	}
	kit.Contains(t, err.Error(), wants...)
}

// A wire stands between one peer and the hub, and can hold up what passes.
type wire struct {
	// up is held while nothing gets to the hub, and down while nothing comes from it.
	up, down sync.Mutex
	// sent has what has come from the peer, even if it is held up.
	sent   transcript
	cut    func()
	copies sync.WaitGroup
}

type transcript struct {
	sync.Mutex
	text strings.Builder
}

func (c *transcript) has(text string) int {
	c.Lock()
	defer c.Unlock()
	return strings.Count(c.text.String(), text)
}

// through returns a join whose one connection passes through a new wire.
func (s *site) through(heartbeatMillis int) (cluster.Join, *wire) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	kit.Check(s.t, err)
	far, err := net.Dial("tcp", strings.TrimPrefix(s.join.URLs[0], "nats://"))
	kit.Check(s.t, err)
	w := &wire{cut: func() { _, _ = listener.Close(), far.Close() }}
	w.copies.Go(func() {
		near, err := listener.Accept()
		if _ = listener.Close(); err == nil {
			w.copies.Go(func() { _, _ = io.Copy(gated{&w.up, &w.sent, far}, near) })
			_, _ = io.Copy(gated{&w.down, new(transcript), near}, far)
			_ = near.Close()
		}
	})
	s.t.Cleanup(func() { w.cut(); w.copies.Wait() })
	join := s.join
	join.URLs, join.HeartbeatMillis = []string{"nats://" + listener.Addr().String()}, heartbeatMillis
	return join, w
}

type gated struct {
	gate *sync.Mutex
	seen *transcript
	to   io.Writer
}

func (g gated) Write(data []byte) (int, error) {
	g.seen.Lock()
	g.seen.text.Write(data)
	g.seen.Unlock()
	g.gate.Lock()
	defer g.gate.Unlock()
	return g.to.Write(data)
}
