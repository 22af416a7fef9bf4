//go:build linux

package command_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/test/kit"
)

// onTerminal starts a command on a new pseudo-terminal, and returns its screen.
func (u *user) onTerminal(args ...string) (*exec.Cmd, *bufio.Reader) {
	u.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	kit.Check(u, err)
	u.Cleanup(func() { _ = screen.Close() })
	kit.Check(u, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	kit.Check(u, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	kit.Check(u, err)
	defer func() { _ = terminal.Close() }()
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	u.start(cmd)
	return cmd, bufio.NewReader(screen)
}

// rest reads a screen until its command has gone, which Linux reports as an error.
func rest(screen io.Reader) string {
	text, _ := io.ReadAll(screen)
	return string(text)
}

func TestTerminalGetsColourAndProgress(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable+stuckTable)
	u.write("cart/cart.go", cartWithTax)
	_, screen := u.onTerminal("check", "main.go")
	kit.Contains(t, rest(screen), "\x1b[31mmain.go:5:37:\x1b[0m error: ")

	cmd, screen := u.onTerminal("symbols", "a.stuck")
	progress, _ := screen.ReadString('.')
	kit.Contains(t, progress, "waiting for the language server: symbols a.")
	kit.Check(t, cmd.Process.Signal(syscall.SIGINT))
	kit.Contains(t, rest(screen), "\r\x1b[K")

	cmd, screen = u.onTerminal("check", ".")
	progress, _ = screen.ReadString('.')
	kit.Contains(t, progress, "checking file 1 of 3: a.")
	kit.Check(t, cmd.Process.Signal(syscall.SIGINT))

	_, screen = u.onTerminal("hook")
	kit.Contains(t, rest(screen), "use lspfleet check")
	u.env = append(u.env, "NO_COLOR=1")
	_, screen = u.onTerminal("check", "gone.go")
	kit.Equal(t, "an escape despite NO_COLOR", strings.Contains(rest(screen), "\x1b"), false)
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	const name = "a\x1b[2J\u009b\u202e.go"
	u := shopper(t, patient+goplsTable)
	u.write(name, "package main\n\nvar a = one\n")
	for _, args := range [][]string{{"symbols", name}, {"check", "--json", name}, {"status", "--config", name}, {"--" + name}} {
		o := u.run("", args...)
		if text := o.stdout + o.stderr; !strings.Contains(text, "[2J") || strings.ContainsAny(text, "\x1b\u009b\u202e") {
			t.Errorf("%q printed %q", args, text)
		}
	}
}

func TestAClosedPipeLeavesNothing(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	r, w, err := os.Pipe()
	kit.Check(t, err)
	defer func() { _ = w.Close() }()
	kit.Check(t, r.Close())
	cmd := u.command("symbols", "main.go")
	cmd.Stdout = w
	_ = cmd.Run()
	kit.Equal(t, "exit status", cmd.ProcessState.ExitCode(), 2)
	u.awaitNothingLeft()
}
