//go:build linux

package command_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestCommandsShareAWarmServerInTheDaemon(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	daemon := u.serve()
	kit.Equal(t, "a clean file", u.run("", "check", "main.go"), outcome{})
	u.write("cart/cart.go", cartWithTax)
	o := u.run("", "check", "main.go")
	kit.Equal(t, "exit status", o.code, 1)
	kit.Contains(t, o.stdout, "main.go:5:", "not enough arguments")

	s := u.status()
	kit.Equal(t, "process", s.PID, daemon.Process.Pid)
	kit.Equal(t, "starts", s.Stats.Starts, 1)
	kit.Contains(t, u.run("", "status").stdout, "sessions: 1\n", "servers:  1 of ", "gopls", u.workspace)
	kit.Equal(t, "another workspace's list", strings.Contains(u.run("", "status", "--workspace", u.home).stdout, "gopls"), false)
	kit.Contains(t, u.run("", "serve").stderr, "already serves")
	for path, want := range map[string]os.FileMode{s.Socket: 0o600, filepath.Dir(s.Socket): 0o700} {
		info, err := os.Stat(path)
		kit.Check(t, err)
		kit.Equal(t, path, info.Mode().Perm(), want)
	}

	kit.Check(t, daemon.Process.Signal(syscall.SIGINT))
	kit.Check(t, daemon.Wait())
	u.awaitNothingLeft()
	_, err := os.Stat(s.Socket)
	kit.Equal(t, "the socket is gone", os.IsNotExist(err), true)
}

func TestAbandonedSessionsExpire(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.serve("--expire-after=1ms")
	kit.Contains(t, u.agent("one").edit("new.go", "package main\n\nvar a = one\n"), "undefined: one")
	u.awaitSessions(0)
	kit.Equal(t, "servers closed", u.status().Stats.Discards["closed"], 1)
}

func TestDaemonServesItsOwnConfigurationAsItIsNow(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.serve()
	c := u.connect()
	kit.Contains(t, c.call(listSymbols), "func main()")

	kit.Write(t, u.home, "other.toml", stuckTable)
	kit.Contains(t, u.run("", "check", "main.go", "--config", filepath.Join(u.home, "other.toml")).stderr, "no language server handles")
	u.configure("# A comment changes nothing.\n" + patient + goplsTable)
	kit.Contains(t, c.call(`{"action":"status"}`), "ready (1 start)")
	u.configure("[limits")
	kit.Contains(t, c.call(listSymbols), "invalid_argument", "config.toml")

	u.configure("[fleet]\nmax_servers = 3\n" + stuckTable)
	kit.Contains(t, c.call(listSymbols), "no_server")
	kit.Equal(t, "budget", u.status().Stats.MaxServers, 3)
	kit.Eventually(t, "only the daemon and its client run", func() bool { return len(u.processes()) == 2 })
}

func TestInterruptEndsTheCallAndItsServer(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+stuckTable)
	interrupt := func() {
		var output strings.Builder
		cmd := u.command("check", "a.stuck")
		cmd.Stdout, cmd.Stderr = &output, &output
		u.start(cmd)
		kit.Eventually(t, "the server runs", func() bool { return len(u.running("3600")) > 0 })
		kit.Check(t, cmd.Process.Signal(syscall.SIGINT))
		_ = cmd.Wait()
		kit.Equal(t, "outcome", outcome{stdout: output.String(), code: cmd.ProcessState.ExitCode()}, outcome{code: 130})
	}
	interrupt()
	u.awaitNothingLeft()

	u.serve()
	interrupt()
	kit.Eventually(t, "the daemon has discarded the server", func() bool { return u.status().Stats.Discards["cancelled"] == 1 })
}

func TestAnOpenSocketFolderIsRefused(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	u.serve()
	kit.Check(t, os.Chmod(filepath.Dir(u.status().Socket), 0o777))
	for _, args := range [][]string{{"check", "main.go"}, {"status"}, {"serve"}} {
		o := u.run("", args...)
		kit.Equal(t, "exit status", o.code, 2)
		kit.Contains(t, o.stderr, "mode 700")
	}
	kit.Contains(t, u.agent("one").edit("main.go", "package main\n"), "NOT checked", "mode 700")
}

func TestALongCachePathStopsOnlyTheDaemon(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.env = append(u.env, "XDG_CACHE_HOME="+filepath.Join(u.home, strings.Repeat("long", 30)))
	kit.Contains(t, u.run("", "serve").stderr, "set XDG_CACHE_HOME to a shorter folder")
	kit.Equal(t, "a clean file", u.run("", "check", "main.go"), outcome{})
}

func TestStatusShowsTheDaemonDespiteItsConfiguration(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	u.serve()
	u.agent("one").send("PreToolUse", shellFields)
	u.configure("[limits")
	o := u.run("", "status")
	kit.Equal(t, "exit status", o.code, 0)
	kit.Contains(t, o.stdout, "sessions: 1\n")
	kit.Contains(t, o.stderr, "config.toml")
}

func TestDaemonGoesOnAfterAFailedAccept(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	daemon := u.command("serve")
	stderr, err := daemon.StderrPipe()
	kit.Check(t, err)
	u.start(daemon)
	log := bufio.NewReader(stderr)
	_, _ = log.ReadString('\n')

	var usual unix.Rlimit
	kit.Check(t, unix.Prlimit(daemon.Process.Pid, unix.RLIMIT_NOFILE, nil, &usual))
	kit.Check(t, unix.Prlimit(daemon.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Max: usual.Max}, nil))
	answered := make(chan outcome)
	go func() { answered <- u.run("", "status") }()
	line, _ := log.ReadString('\n')
	kit.Check(t, unix.Prlimit(daemon.Process.Pid, unix.RLIMIT_NOFILE, &usual, nil))
	kit.Contains(t, (<-answered).stdout, "sessions: 0")
	kit.Contains(t, line, "cannot accept")
}
