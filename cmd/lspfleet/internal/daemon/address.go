// Package daemon puts a service on a Unix socket that only its user can reach.
//
// A connection carries three lines of JSON: the daemon's greeting, one request,
// and its response. A client cancels the request by closing its side.
package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// ErrAbsent reports that no daemon listens, or that it went away mid-call.
var ErrAbsent = errors.New("no daemon is running")

const (
	// maxSocketPath is what sockaddr_un holds on Linux.
	maxSocketPath = 107
	// prompt bounds each step that a healthy peer takes at once.
	prompt = 5 * time.Second
)

// An Address is where the daemon of one configuration file listens.
type Address struct {
	// stem is the path of the socket, the lock and the log, less their endings.
	stem string
	// user must own the folder, and be at the other end of each connection.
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
	return Address{filepath.Join(dir, "run", fmt.Sprintf("%x", sum[:6])), os.Geteuid()}, err
}

// Socket is the socket's path.
func (a Address) Socket() string { return a.stem + ".sock" }

// NotePath is a file in which a client can keep what must outlast the daemon.
func (a Address) NotePath(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x.note", a.stem, sum[:8])
}

func (a Address) log() string { return a.stem + ".log" }

// checkFolder refuses a folder in which another user could have put a socket.
func (a Address) checkFolder() error {
	dir := filepath.Dir(a.stem)
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || info.Mode().Perm()&0o077 != 0 || ownerOf(info) != a.user) {
		return service.Errorf(messages.CodeDenied, "%s must be a folder of your own with mode 700; remove it", dir)
	}
	return err
}

func (a Address) checkPeer(conn *net.UnixConn) error {
	user, err := peerOf(conn)
	if err == nil && user != a.user {
		return service.Errorf(messages.CodeDenied, "the process behind %s belongs to user %d; remove the socket", a.Socket(), user)
	}
	return err
}

func (a Address) dial() (*net.UnixConn, error) {
	if len(a.Socket()) > maxSocketPath {
		return nil, ErrAbsent
	}
	var conn *net.UnixConn
	err := a.checkFolder()
	if err == nil {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: a.Socket()})
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrAbsent
	} else if err != nil {
		return nil, a.unusable(err)
	}
	if err := a.checkPeer(conn); err != nil {
		_ = conn.Close()
		return nil, a.unusable(err)
	}
	return conn, nil
}

// claim returns a connection to the daemon that is there, or else a listener in
// its place. A lock makes that one step, so that of many racers only one listens,
// and none removes a live socket.
func (a Address) claim(ctx context.Context) (*net.UnixConn, *net.UnixListener, error) {
	if len(a.Socket()) > maxSocketPath {
		return nil, nil, service.Errorf(messages.CodeUnavailable, "the socket's path %s is longer than %d bytes; set XDG_CACHE_HOME to a shorter folder", a.Socket(), maxSocketPath)
	}
	if err := os.MkdirAll(filepath.Dir(a.stem), 0o700); err != nil {
		return nil, nil, a.unusable(err)
	}
	ctx, cancel := context.WithTimeout(ctx, prompt)
	defer cancel()
	if err := a.checkFolder(); err != nil {
		return nil, nil, a.unusable(err)
	}
	held, err := lock(ctx, a.stem+".lock")
	if err != nil {
		return nil, nil, a.unusable(err)
	}
	defer func() { _ = held.Close() }()
	if conn, err := a.dial(); !errors.Is(err, ErrAbsent) {
		return conn, nil, err
	}
	_ = os.Remove(a.Socket()) // if a stale one stays, listening says so
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: a.Socket()})
	if err != nil {
		return nil, nil, a.unusable(err)
	}
	if err := os.Chmod(a.Socket(), 0o600); err != nil {
		_ = listener.Close()
		return nil, nil, a.unusable(err)
	}
	return nil, listener, nil
}

// Listen takes the address, unless a daemon has it.
func (a Address) Listen(ctx context.Context) (*net.UnixListener, error) {
	conn, listener, err := a.claim(ctx)
	if conn != nil {
		_ = conn.Close()
		return nil, service.Errorf(messages.CodeUnavailable, "a daemon already serves this configuration; lspfleet status shows its process id")
	}
	return listener, err
}

func (a Address) unusable(err error) error {
	if _, coded := errors.AsType[*messages.Error](err); coded {
		return err
	}
	return service.Errorf(messages.CodeUnavailable, "the daemon's socket cannot be used (%w); check %s, or set XDG_CACHE_HOME to another folder", err, filepath.Dir(a.stem))
}
