// Package daemon puts a service where only its user can reach it: on a Unix socket
// or, on Windows, a named pipe.
//
// A connection carries three lines of JSON: the daemon's greeting, one request,
// and its response. A client cancels the request by closing its side.
package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// ErrAbsent reports that no daemon listens, or that it went away mid-call.
var ErrAbsent = errors.New("no daemon is running")

// prompt bounds each step that a healthy peer takes at once.
const prompt = 5 * time.Second

// An Address is where the daemon of one configuration file listens.
type Address struct {
	// stem is the path of the socket, the lock and the log, less their endings.
	stem string
	// formerStem is the stem that the first release has.
	formerStem string
	// user must, on Unix, own the folder, and be at the other end of each connection.
	user int
}

// AddressOf derives an address from a configuration's absolute path, so that a
// client never gets the servers of another. It is in the cache folder, because
// MCP clients do not pass XDG_RUNTIME_DIR on.
func AddressOf(configPath string) (Address, error) {
	dir, err := settings.CacheDir()
	// Machines that share a home folder cannot share a socket.
	host, _ := os.Hostname()
	sum := sha256.Sum256([]byte(host + "\x00" + project.Real(configPath)))
	stem := func(name []byte) string { return filepath.Join(dir, "run", fmt.Sprintf("%x", name)) }
	return Address{stem: stem(sum[6:12]), formerStem: stem(sum[:6]), user: os.Geteuid()}, err
}

// NotePath is a file in which a client can keep what must outlast the daemon.
func (a Address) NotePath(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x.note", a.stem, sum[:8])
}

func (a Address) log() string { return a.stem + ".log" }

// Listen takes the address, unless a daemon has it.
func (a Address) Listen(ctx context.Context) (net.Listener, error) {
	conn, listener, err := a.claim(ctx)
	if conn != nil {
		_ = conn.Close()
		return nil, service.Errorf(messages.CodeUnavailable, "a daemon already serves this configuration; lspfleet stop ends it")
	}
	return listener, err
}

func (a Address) unusable(err error) error {
	if _, coded := errors.AsType[*messages.Error](err); coded {
		return err
	}
	return service.Errorf(messages.CodeUnavailable, "the daemon's socket cannot be used (%w); check %s", err, filepath.Dir(a.stem))
}
