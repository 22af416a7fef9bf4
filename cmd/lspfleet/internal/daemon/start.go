package daemon

import (
	"context"
	"errors"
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

// This file starts a daemon on demand, as a process that outlives the hook which needed it.

// InheritFlag has the serve command take its listener from [Address.Inherited], and exit
// when it is idle.
const InheritFlag = "inherit-listener"

// attempts allows for a daemon that exits as idle, dies or is replaced under a call.
const attempts = 5

// Demand has the daemon carry out a request, and starts one if there is none or only an older one. conn,
// which may be nil, is for the first attempt.
func (a Address) Demand(ctx context.Context, source settings.Source, r service.Request, conn *Conn) (reply service.Reply, err error) {
	// The older program's hooks that were in flight may start their daemon again. A later call replaces that one.
	mayReplace := true
	for attempt := range attempts {
		if attempt > 0 || conn == nil {
			conn, err = a.Connect(ctx)
		}
		if errors.Is(err, ErrAbsent) {
			conn, err = a.start(ctx, source, r.Workspace)
		}
		if err == nil && mayReplace && conn.IsOlder() {
			mayReplace = conn.hello.Protocol != protocol
			conn.askToStop(ctx)
			continue
		}
		if err == nil {
			reply, err = conn.Do(ctx, r)
		}
		if !errors.Is(err, ErrAbsent) {
			return reply, err
		}
	}
	return reply, service.Errorf(messages.CodeUnavailable,
		"the daemon ended %d times without an answer; see %s, and run lspfleet doctor", attempts, a.log())
}

// spawn runs the daemon, with files to inherit.
func (a Address) spawn(source settings.Source, workspace string, files ...*os.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(a.log(), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(self, "serve", "--"+InheritFlag, source.Flag())
	cmd.Dir = string(filepath.Separator)
	cmd.Stderr = log
	cmd.ExtraFiles = files
	cmd.SysProcAttr = detached()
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

func errNoStart(err error) error {
	return service.Errorf(messages.CodeUnavailable, "the daemon cannot be started (%w); run lspfleet serve to see why", err)
}
