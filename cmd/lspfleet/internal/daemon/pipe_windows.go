package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the daemon's address on Windows: a named pipe that only its user can open.

// Socket is the pipe's name. All users' pipes are in one place, so it has the user's id.
func (a Address) Socket() string {
	return fmt.Sprintf(`\\.\pipe\lspfleet-%s-%s`, ownUser(), filepath.Base(a.stem))
}

// ownUser is empty if it cannot be found, and then no pipe is made or trusted.
func ownUser() string {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return ""
	}
	return user.User.Sid.String()
}

// checkPeer refuses a pipe that another user has made. Who may open one of ours, the
// system checks.
func (a Address) checkPeer(conn net.Conn) error {
	pipe := windows.Handle(conn.(interface{ Fd() uintptr }).Fd())
	descriptor, err := windows.GetSecurityInfo(pipe, windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	if owner, _, err := descriptor.Owner(); err != nil || owner == nil || owner.String() != ownUser() {
		return service.Errorf(messages.CodeDenied, "the pipe %s belongs to another user; end the process that has it", a.Socket())
	}
	return nil
}

func (a Address) dial() (net.Conn, error) {
	conn, err := winio.DialPipe(a.Socket(), new(prompt))
	if errors.Is(err, fs.ErrNotExist) {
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

// claim returns a listener, or else a connection to the daemon that is there. Of many
// racers, the system lets only one make the pipe.
func (a Address) claim(context.Context) (net.Conn, net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(a.stem), 0o700); err != nil {
		return nil, nil, a.unusable(err)
	}
	listener, err := winio.ListenPipe(a.Socket(), &winio.PipeConfig{
		SecurityDescriptor: fmt.Sprintf("O:%sD:P(A;;GA;;;%[1]s)", ownUser()),
		// Only in this mode can a client close its side alone.
		MessageMode: true, InputBufferSize: 64 << 10, OutputBufferSize: 64 << 10,
	})
	if err == nil {
		return nil, listener, nil
	}
	conn, failed := a.dial()
	if errors.Is(failed, ErrAbsent) {
		failed = a.unusable(err)
	}
	return conn, nil, failed
}

// start runs a daemon, and waits until one listens: a pipe cannot be handed on.
func (a Address) start(ctx context.Context, source settings.Source, workspace string) (*Conn, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(a.stem), 0o700), a.spawn(source, workspace)); err != nil {
		return nil, errNoStart(err)
	}
	until := time.Now().Add(prompt)
	for {
		conn, err := a.Connect(ctx)
		if !errors.Is(err, ErrAbsent) || time.Now().After(until) {
			return conn, err
		}
		if ctx.Err() != nil {
			return nil, a.silent(ctx)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Inherited is the listener of a daemon that [Address.Demand] has started.
func (a Address) Inherited(ctx context.Context) (net.Listener, error) { return a.Listen(ctx) }

// detached keeps the agent's console from ending the daemon.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
