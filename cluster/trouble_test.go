//go:build linux

package cluster_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/hub"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// watchedWorker starts a worker, and returns what it says of its hub.
func (s *site) watchedWorker() <-chan error {
	told := make(chan error, 16)
	fake.Worker(s.t, s.join, cluster.WorkerConfig{Roots: []string{os.TempDir()}, Engine: s.config, OnHub: func(err error) { told <- err }})
	return told
}

func TestChangedCredentialsAreSaid(t *testing.T) {
	t.Parallel()
	// A hub that others dial by a name has a certificate, which is new too.
	for name, advertise := range map[string]string{"passwords": "", "certificate": "hub.invalid:4222"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			cfg := hub.Config{Listen: "127.0.0.1:0", Advertise: advertise, JoinFile: filepath.Join(t.TempDir(), "join.toml")}
			h, err := hub.Start(cfg)
			kit.Check(t, err)
			t.Cleanup(func() { h.Close() })
			cfg.Listen = h.Addr().String()
			s.join = h.Join()
			scheme, _, _ := strings.Cut(s.join.URLs[0], "://")
			s.join.URLs = []string{scheme + "://" + cfg.Listen}
			told, client := s.watchedWorker(), fake.Client(t, s.join)
			restart := func(cfg hub.Config) {
				h.Close()
				h, err = hub.Start(cfg)
				kit.Check(t, err)
			}

			restart(hub.Config{Listen: cfg.Listen, Advertise: advertise})
			fails(t, <-told, messages.CodeUnavailable, "cannot be reached")
			fails(t, <-told, messages.CodeDenied, "the worker's join file no longer suits the hub")
			kit.Eventually(t, "the client says so too", func() bool {
				_, err := client.NewSession(os.TempDir())
				return kit.Code(err) == messages.CodeDenied && strings.Contains(err.Error(), "the client's join file")
			})

			restart(cfg)
			kit.Check(t, <-told)
			kit.Eventually(t, "the worker is back", func() bool {
				workers, _ := client.Workers(t.Context())
				return len(workers) == 1
			})
		})
	}
}

func TestAConnectionThatEndsForGoodIsSaid(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	kit.Check(t, err)
	defer func() { _ = listener.Close() }()
	accepted := make(chan net.Conn, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		accepted <- conn
		_, _ = fmt.Fprint(conn, "INFO {\"max_payload\":4096}\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				_, _ = fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	s := newSite(t)
	s.join.URLs = []string{"nats://" + listener.Addr().String()}
	told := s.watchedWorker()
	_, err = fmt.Fprint(<-accepted, "-ERR 'Account Removed'\r\n")
	kit.Check(t, err)
	fails(t, <-told, messages.CodeUnavailable)
	fails(t, <-told, messages.CodeClosed, "Account Removed", "start the worker again")
}
