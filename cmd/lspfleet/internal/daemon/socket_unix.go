//go:build unix

package daemon

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the daemon's address on Unix: a socket in a folder that only its user can
// enter, with a lock beside it for those who race to start a daemon.

// maxSocketPath is what sockaddr_un holds, less its final zero.
const maxSocketPath = len(syscall.RawSockaddrUnix{}.Path) - 1

// Socket is the socket's path.
func (a Address) Socket() string { return a.stem + ".sock" }

// checkFolder refuses a folder in which another user could have put a socket.
func (a Address) checkFolder() error {
	dir := filepath.Dir(a.stem)
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	isPrivate := info.Mode().Perm()&0o077 == 0
	isOurs := int(info.Sys().(*syscall.Stat_t).Uid) == a.user
	if !info.IsDir() || !isPrivate || !isOurs {
		return service.Errorf(messages.CodeDenied, "%s must be a folder of your own with mode 700; remove it", dir)
	}
	return nil
}

func (a Address) checkPeer(conn net.Conn) error {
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
func (a Address) claim(ctx context.Context) (*net.UnixConn, *socket, error) {
	if len(a.Socket()) > maxSocketPath {
		return nil, nil, service.Errorf(messages.CodeUnavailable,
			"the socket's path %s is longer than %d bytes; set XDG_CACHE_HOME to a shorter folder", a.Socket(), maxSocketPath)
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
	return nil, a.newSocket(listener), nil
}

// A socket is a listener that leaves its path alone if another daemon has taken that over.
type socket struct {
	*net.UnixListener
	address Address
}

func (a Address) newSocket(listener *net.UnixListener) *socket {
	listener.SetUnlinkOnClose(false)
	return &socket{listener, a}
}

// Close stops listening, and then removes the file if nobody else listens there.
func (s *socket) Close() error {
	if err := s.UnixListener.Close(); err != nil {
		return err
	}
	if _, err := os.Lstat(s.address.Socket()); err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), prompt)
	defer cancel()
	held, err := lock(ctx, s.address.stem+".lock")
	if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	conn, err := s.address.dial()
	switch {
	case errors.Is(err, ErrAbsent):
		return os.Remove(s.address.Socket())
	case err != nil:
		return err
	}
	return conn.Close()
}

// start listens on the daemon's behalf and hands it the socket. So no one waits
// for it to come up: connections queue until it accepts them.
func (a Address) start(ctx context.Context, source settings.Source, workspace string) (*Conn, error) {
	conn, listener, err := a.claim(ctx)
	if listener != nil {
		conn, err = a.launch(listener.UnixListener, source, workspace)
		_ = listener.UnixListener.Close()
	}
	if err != nil {
		return nil, err
	}
	return a.greet(ctx, conn)
}

// launch connects before it starts the daemon. That gives the daemon a client, after which it
// can be idle.
func (a Address) launch(listener *net.UnixListener, source settings.Source, workspace string) (*net.UnixConn, error) {
	conn, err := a.dial()
	if err != nil {
		return nil, err
	}
	if err := a.handOver(listener, source, workspace); err != nil {
		_ = conn.Close()
		return nil, errNoStart(err)
	}
	return conn, nil
}

func (a Address) handOver(listener *net.UnixListener, source settings.Source, workspace string) error {
	file, err := listener.File()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return a.spawn(source, workspace, file)
}

// Inherited returns the listener that [Address.Demand] gave this process.
func (a Address) Inherited(context.Context) (net.Listener, error) {
	file := os.NewFile(3, "listener")
	listener, _ := net.FileListener(file)
	_ = file.Close()
	inherited, ok := listener.(*net.UnixListener)
	if !ok {
		return nil, errors.New("descriptor 3 is not a Unix socket; leave out --" + InheritFlag)
	}
	// A hook of the first release that was in flight during an upgrade starts this program for its own address.
	if inherited.Addr().String() == a.former().Socket() {
		_ = inherited.Close()
		return nil, errors.New("lspfleet was upgraded during this call; the next will work")
	}
	return a.newSocket(inherited), nil
}

// lock waits for a file's lock, which lasts until the file is closed.
func lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	locked := make(chan error)
	go func() {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		select {
		case locked <- err:
			if err == nil {
				return
			}
		case <-ctx.Done():
		}
		_ = file.Close()
	}()
	select {
	case err := <-locked:
		return file, err
	case <-ctx.Done():
		return nil, &fs.PathError{Op: "lock", Path: path, Err: ctx.Err()}
	}
}

// detached keeps the agent's terminal and process group from ending the daemon.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
