package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// InheritFlag has the serve command take its listener from [Inherited], and exit
// when it is idle.
const InheritFlag = "inherit-listener"

// attempts allows for a daemon that exits as idle, or dies, under a call.
const attempts = 3

// Demand has the daemon carry out a request, and starts one if there is none.
func (a Address) Demand(ctx context.Context, source settings.Source, r service.Request) (reply service.Reply, err error) {
	for range attempts {
		var conn *Conn
		if conn, err = a.Connect(ctx); errors.Is(err, ErrAbsent) {
			conn, err = a.start(ctx, source, r.Workspace)
		}
		if err == nil {
			reply, err = conn.Do(ctx, r)
		}
		if !errors.Is(err, ErrAbsent) {
			return reply, err
		}
	}
	return reply, service.Errorf(messages.CodeUnavailable, "the daemon ended %d times without an answer; see %s, and run lspfleet doctor", attempts, a.log())
}

// start listens on the daemon's behalf and hands it the socket. So no one waits
// for it to come up: connections queue until it accepts them.
func (a Address) start(ctx context.Context, source settings.Source, workspace string) (*Conn, error) {
	conn, listener, err := a.claim(ctx)
	if listener != nil {
		// Connecting first gives the daemon a client, after which it can be idle.
		if conn, err = a.dial(); err == nil {
			if err = a.spawn(listener, source, workspace); err != nil {
				_ = conn.Close()
				err = service.Errorf(messages.CodeUnavailable, "the daemon cannot be started (%w); run lspfleet serve to see why", err)
			}
		}
		listener.SetUnlinkOnClose(false)
		_ = listener.Close()
	}
	if err != nil {
		return nil, err
	}
	return a.greet(ctx, conn)
}

func (a Address) spawn(listener *net.UnixListener, source settings.Source, workspace string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	log, err := os.OpenFile(a.log(), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(self, "serve", "--"+InheritFlag, source.Flag())
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = string(filepath.Separator), log, []*os.File{socket}, detached()
	cmd.Env = append(cmd.Environ(), "PATH="+pathWithout(workspace))
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

// pathWithout is PATH less a workspace's folders. The engine skips those for that
// workspace alone, and the daemon goes on to serve others. An agent that was
// started in the home folder does not make the user's own programs a project's.
func pathWithout(workspace string) string {
	home, _ := os.UserHomeDir()
	isProject := !project.Contains(workspace, home)
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || isProject && project.Contains(workspace, dir)
	})
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// Inherited returns the listener that [Address.Demand] gave this process.
func Inherited() (*net.UnixListener, error) {
	file := os.NewFile(3, "listener")
	listener, _ := net.FileListener(file)
	_ = file.Close()
	socket, ok := listener.(*net.UnixListener)
	if !ok {
		return nil, errors.New("descriptor 3 is not a Unix socket; leave out --" + InheritFlag)
	}
	socket.SetUnlinkOnClose(true)
	return socket, nil
}
