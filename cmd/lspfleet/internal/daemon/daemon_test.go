//go:build linux

package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func listen(t *testing.T) (Address, net.Listener) {
	// A test's own temporary folder may have too long a path for a socket.
	dir, err := os.MkdirTemp("", "run")
	kit.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	a := Address{stem: filepath.Join(dir, "test"), user: os.Geteuid()}
	listener, err := a.Listen(t.Context())
	kit.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return a, listener
}

func serve(t *testing.T, a Address, listener net.Listener) {
	svc := service.New(settings.Source{Path: a.stem + ".toml"}, 0)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := errors.Join(a.Serve(t.Context(), listener, svc, false), svc.Close()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(serving.Wait)
}

// asAnother is the address as a user sees it to whom this process is a stranger.
func asAnother(a Address) Address { return Address{stem: a.stem, user: a.user + 1} }

func TestClientTrustsNoStranger(t *testing.T) {
	a, _ := listen(t)
	if _, err := asAnother(a).Connect(t.Context()); kit.Code(err) != messages.CodeDenied {
		t.Errorf("a stranger's folder: %v", err)
	}
	conn, err := a.dial()
	kit.Check(t, err)
	defer func() { _ = conn.Close() }()
	if err := asAnother(a).checkPeer(conn); kit.Code(err) != messages.CodeDenied {
		t.Errorf("a stranger's socket: %v", err)
	}
	link := filepath.Join(filepath.Dir(a.stem), "link")
	kit.Check(t, os.Symlink(".", link))
	if _, err := (Address{stem: filepath.Join(link, "test"), user: a.user}).Connect(t.Context()); kit.Code(err) != messages.CodeDenied {
		t.Errorf("a link for a folder: %v", err)
	}
}

func TestDaemonTellsAStrangerNothing(t *testing.T) {
	a, listener := listen(t)
	serve(t, asAnother(a), listener)
	conn, err := a.dial()
	kit.Check(t, err)
	defer func() { _ = conn.Close() }()
	if said, err := io.ReadAll(conn); len(said) > 0 || err != nil {
		t.Errorf("got %q, %v", said, err)
	}
}

func TestALaterProtocolIsRefusedAndLeftRunning(t *testing.T) {
	a, listener := listen(t)
	heard := make(chan []byte)
	go func() {
		defer close(heard)
		if conn, err := listener.Accept(); err == nil {
			defer func() { _ = conn.Close() }()
			_, _ = fmt.Fprintln(conn, `{"protocol":99,"pid":12345}`)
			request, _ := io.ReadAll(conn)
			heard <- request
		}
	}()
	_, err := a.Demand(t.Context(), settings.Source{}, service.Request{Op: service.Status}, nil)
	if request := <-heard; kit.Code(err) != messages.CodeUnsupported || !strings.Contains(err.Error(), "lspfleet stop") || len(request) > 0 {
		t.Errorf("got %v, after sending %q", err, request)
	}
}

// These lines are version 4. A change to them needs a new version.
func TestWireFormat(t *testing.T) {
	a, listener := listen(t)
	serve(t, a, listener)
	for request, want := range map[string]string{
		`{"op":"end","session":"s","agent":"a","later_field":1}`: "{}\n",
		`{"op":"frob"}`: `{"error":{"code":"unsupported","message":"`,
		`nonsense`:      `{"error":{"code":"invalid_argument","message":"the request cannot be read`,
	} {
		conn, err := a.dial()
		kit.Check(t, err)
		_, err = fmt.Fprintln(conn, request)
		kit.Check(t, err)
		lines := bufio.NewReader(conn)
		hello, _ := lines.ReadString('\n')
		answer, _ := lines.ReadString('\n')
		const form = `{"protocol":4,"pid":%d,"build":{"version":%q,"modified":%d}}` + "\n"
		if hello != fmt.Sprintf(form, os.Getpid(), ownProgram().Version, ownProgram().Modified) || !strings.HasPrefix(answer, want) {
			t.Errorf("%s: got %q and %q", request, hello, answer)
		}
		kit.Check(t, conn.Close())
	}
}

// Every later version sends this line to this one.
func TestTheRequestToStopKeepsItsForm(t *testing.T) {
	a, listener := listen(t)
	serve(t, a, listener)
	conn, err := a.Connect(t.Context())
	kit.Check(t, err)
	defer conn.Close()
	_, err = fmt.Fprintln(conn.conn, `{"op":"stop"}`)
	kit.Check(t, err)
	kit.Check(t, a.awaitLeaving(t.Context(), conn.PID))
}

func TestASessionsRequestsAreCarriedAsTheyAre(t *testing.T) {
	a, listener := listen(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	kit.Check(t, os.WriteFile(a.stem+".toml", nil, 0o600))
	serve(t, a, listener)
	root := t.TempDir()
	ask := func(message wire.Message) (service.Reply, error) {
		conn, err := a.Connect(t.Context())
		kit.Check(t, err)
		return conn.Do(t.Context(), service.Request{Op: service.Ask, Session: "s", Workspace: root, Message: message})
	}
	// The daemon has no code of its own for this one.
	reply, err := ask(wire.Encode(wire.Flush{}))
	kit.Check(t, err)
	kit.Equal(t, "the report has a status", reply.Report.Status != "", true)
	_, err = ask(wire.Message{Op: "frob"})
	kit.Equal(t, "one that it lacks", kit.Code(err), messages.CodeUnsupported)
}

func TestAnOversizedRequestIsAnErrorAndNotALostDaemon(t *testing.T) {
	a, listener := listen(t)
	serve(t, a, listener)
	conn, err := a.Connect(t.Context())
	kit.Check(t, err)
	long := wire.Encode(wire.CheckSince{Revision: wire.Text(strings.Repeat("a", maxRequestBytes))})
	if _, err := conn.Do(t.Context(), service.Request{Op: service.Ask, Message: long}); kit.Code(err) != messages.CodeLimitExceeded {
		t.Errorf("got %v", err)
	}
}

func TestWaitForTheLockEndsWithItsContext(t *testing.T) {
	a, _ := listen(t)
	held, err := lock(t.Context(), a.stem+".lock")
	kit.Check(t, err)
	defer func() { _ = held.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := a.Listen(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
