//go:build linux

package command_test

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// install puts a new copy of the command in the user's home, and returns the user as one who runs that.
func (u *user) install(path string) *user {
	u.Helper()
	built, err := build()
	kit.Check(u, err)
	installed := *u
	installed.program = filepath.Join(u.home, path)
	// A file that this process had open for writing could not be run while another test forks.
	u.do(fmt.Sprintf(`P=%s; mkdir -p "${P%%/*}"; cp %s "$P.new"; mv "$P.new" "$P"`, installed.program, built))
	return &installed
}

func (u *user) awaitOnlyDaemon(pid int) {
	u.Helper()
	kit.Eventually(u, "no other daemon is left", func() bool { return slices.Equal(u.running("serve"), []int{pid}) })
}

func TestASessionOutlivesUpgrades(t *testing.T) {
	t.Parallel()
	old := shopper(t, patient+goplsTable+stuckTable).install("v1/lspfleet")
	a := old.agent("one")
	a.begin()
	kit.Contains(t, a.edit("cart/cart.go", cartWithTax), brokenCaller)
	tool := old.connect()
	kit.Contains(t, tool.call(listSymbols), "func main()")
	first := old.status().PID

	// The file is replaced while a call is in flight. That goes on in the next daemon.
	inFlight := make(chan string, 1)
	go func() { inFlight <- old.agent("two").send("PostToolUse", a.writeFields("a.stuck", "")) }()
	kit.Eventually(t, "the server runs", func() bool { return len(old.running("3600")) > 0 })
	old.install("v1/lspfleet")
	old.configure(patient + goplsTable)
	a.send("PreToolUse", a.writeFields("README.md", ""))
	lacks(t, <-inFlight, "NOT checked")
	second := old.status().PID
	kit.Equal(t, "the first daemon is replaced", second != first, true)
	old.awaitOnlyDaemon(second)

	// A later build lies beside it. Only a command that puts a daemon in its place stops one.
	newer := old.install("v2/lspfleet")
	kit.Equal(t, "the daemon after a status", newer.status().PID, second)
	var hooks sync.WaitGroup
	for i := range 4 {
		hooks.Go(func() {
			lacks(t, newer.agent(fmt.Sprint(i)).send("PostToolUse", a.writeFields("README.md", "")), "NOT checked")
		})
	}
	hooks.Wait()
	third := newer.status().PID
	kit.Equal(t, "the second daemon is replaced", third != second, true)
	a.send("PostToolUse", a.writeFields("README.md", ""))
	kit.Contains(t, tool.call(listSymbols), "func main()")
	kit.Equal(t, "the daemon after older clients", old.status().PID, third)
	old.awaitOnlyDaemon(third)

	kit.Equal(t, "stop", old.run("", "stop"), outcome{stdout: fmt.Sprintf("stopped the daemon, process %d\n", third)})
	again := old.run("", "stop")
	kit.Equal(t, "exit status with no daemon", again.code, 0)
	kit.Contains(t, again.stderr, "no daemon is running")
	newer.agent("one").isSentBack(brokenCaller)
}

func TestServeTakesOverFromAnOlderDaemon(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	older := u.serve()
	newer := u.install("v2/lspfleet").serve()
	kit.Check(t, older.Wait())
	kit.Equal(t, "the daemon", u.status().PID, newer.Process.Pid)
}

// firstRelease greets as that release's daemon does, at its address, and gives the id of a process that it starts.
// If isHonest, that process has the socket, and the greetings end with it.
func (u *user) firstRelease(isHonest bool) (process *exec.Cmd, ended chan struct{}) {
	u.Helper()
	host, _ := os.Hostname()
	sum := sha256.Sum256([]byte(host + "\x00" + filepath.Join(u.home, ".config/lspfleet/config.toml")))
	path := filepath.Join(u.home, ".cache/lspfleet/run", fmt.Sprintf("%x.sock", sum[:6]))
	kit.Check(u, os.MkdirAll(filepath.Dir(path), 0o700))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	kit.Check(u, err)
	file, err := listener.File()
	kit.Check(u, err)
	defer func() { _ = file.Close() }()
	process = exec.Command("sleep", "3600")
	if isHonest {
		process.ExtraFiles = []*os.File{file}
	}
	kit.Check(u, process.Start())
	// Handing a file on makes it block, and a blocked Accept cannot be closed.
	kit.Check(u, syscall.SetNonblock(int(file.Fd()), true))
	ended = make(chan struct{})
	var routines sync.WaitGroup
	routines.Go(func() {
		_ = process.Wait() // a signal ends it
		_ = listener.Close()
		close(ended)
	})
	routines.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = fmt.Fprintf(conn, "{\"protocol\":2,\"pid\":%d}\n", process.Process.Pid)
			_ = conn.Close()
		}
	})
	u.Cleanup(func() {
		_ = process.Process.Kill()
		routines.Wait()
	})
	return process, ended
}

func hasEnded(ended chan struct{}) bool {
	select {
	case <-ended:
		return true
	default:
		return false
	}
}

func TestTheFirstReleasesSessionsHaveOneGap(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	_, ended := u.firstRelease(true)
	const gap = "before the upgrade"

	atItsEnd := u.agent("at the end of its turn")
	kit.Contains(t, atItsEnd.stop("Stop", false).Notice, "NOT fully checked", gap)
	kit.Eventually(t, "the old daemon has ended", func() bool { return hasEnded(ended) })
	atItsEnd.isDone()

	for name, c := range map[string]struct {
		event, fields string
		isLost        bool
	}{
		"at work":   {"PostToolUse", atItsEnd.writeFields("README.md", ""), true},
		"compacted": {"SessionStart", `"source":"compact"`, true},
		"new":       {"SessionStart", `"source":"startup"`, false},
	} {
		a := u.agent(name)
		kit.Equal(t, name, a.send(c.event, c.fields), "")
		kit.Equal(t, name, a.edit("README.md", ""), "")
		if c.isLost {
			kit.Contains(t, a.stop("Stop", false).Notice, gap)
		}
		a.isDone()
	}
	write := u.agent("with no review").event("PostToolUse", atItsEnd.writeFields("README.md", ""))
	kit.Contains(t, u.run(write, "hook", "--no-review").stdout, gap)
	kit.Equal(t, "the next write", u.run(write, "hook", "--no-review"), outcome{})
}

func TestAProcessThatLacksTheSocketIsNotTakenForTheDaemon(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	present := u.serve()
	process, ended := u.firstRelease(false)
	o := u.run("", "stop")
	kit.Equal(t, "what is stopped all the same", o.stdout, fmt.Sprintf("stopped the daemon, process %d\n", present.Process.Pid))
	kit.Equal(t, "exit status", o.code, 2)
	kit.Contains(t, o.stderr, "out of reach")
	kit.Check(t, process.Process.Kill())
	<-ended
	kit.Equal(t, "the signal that ended it", process.ProcessState.Sys().(syscall.WaitStatus).Signal(), syscall.SIGKILL)
}

func TestSetupFromACacheOutlastsIt(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	cached := u.install(".npm/_npx/0a1b/node_modules/lspfleet/lspfleet")
	kept := filepath.Join(u.home, ".local/share/lspfleet/bin/lspfleet")
	kit.Contains(t, cached.run("", "setup", "claude", "--print").stdout, kept+" hook")
	u.do("test ! -e " + kept)
	kit.Contains(t, cached.run("", "setup", "claude").stdout, "wrote "+kept)
	u.do(`cd; rm -r .npm; ! grep _npx .claude.json .claude/settings.json || exit 1; ` + kept + " --version")
}
