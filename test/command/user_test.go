//go:build linux

package command_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// shop imports nothing from the standard library, so gopls loads it quickly.
const shop = `
-- .git/HEAD --
-- go.mod --
module shop

go 1.22
-- cart/cart.go --
` + cart + `-- main.go --
package main

import "shop/cart"

func main() { println(cart.Total(nil)) }
-- a.stuck --
`

const cart = `package cart

type Pricer interface{ Price() int }

type Item struct{}

func (Item) Price() int { return 1 }

// Total sums the prices.
func Total(items []Item) (sum int) {
	for _, item := range items {
		sum += item.Price()
	}
	return sum
}
`

// cartWithTax breaks main.go.
var cartWithTax = strings.Replace(cart, "items []Item", "items []Item, tax int", 1)

const (
	goplsTable = "[[lsp_servers]]\npreset = \"gopls\"\n"
	// stuckTable is a server that never answers.
	stuckTable = "[[lsp_servers]]\nname = \"stuck\"\ncommand = \"sleep\"\nargs = [\"3600\"]\nextensions = [\"stuck\"]\n"
	// patient keeps a busy machine from turning an answer into a time-out.
	patient = "[limits]\ntimeout_seconds = 120\nwrite_wait_seconds = 120\n"
)

// A user has a home, a PATH and a temporary folder that nothing else shares.
type user struct {
	testing.TB
	program, home, workspace string
	env                      []string
}

// newUser makes a user, and checks in the end that no process of theirs is left.
// The programs that they have are Go, gopls, Git, sleep and the command.
func newUser(t testing.TB) *user {
	t.Helper()
	kit.Slow(t)
	program, err := build()
	kit.Check(t, err)
	// A test's own temporary folder has too long a path for a socket.
	home, err := os.MkdirTemp(suiteDir, "")
	kit.Check(t, err)
	bin, tmp := filepath.Join(home, "bin"), filepath.Join(home, "tmp")
	kit.Check(t, cmp.Or(os.Mkdir(bin, 0o755), os.Mkdir(tmp, 0o700)))
	for _, name := range []string{"go", "gopls", "git", "sleep"} {
		kit.Check(t, os.Symlink(kit.Program(t, name), filepath.Join(bin, name)))
	}
	// Go would start a process of its own to look after its counters.
	kit.Write(t, home, ".config/go/telemetry/mode", "off")
	cache, err := goCache()
	kit.Check(t, err)
	u := &user{TB: t, program: program, home: home, env: []string{
		"HOME=" + home, "TMPDIR=" + tmp, "PATH=" + filepath.Dir(program) + ":" + bin, "GOCACHE=" + cache,
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(suiteDir, "race"),
	}}
	t.Cleanup(func() {
		for _, pid := range u.processes() {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		u.awaitNoProcess()
	})
	return u
}

// shopper makes a user who has a configuration and works in the shop.
func shopper(t testing.TB, config string) *user {
	t.Helper()
	u := newUser(t)
	u.workspace = kit.Workspace(t, shop)
	u.configure(config)
	return u
}

func (u *user) configure(config string) { kit.Write(u, u.home, ".config/lspfleet/config.toml", config) }

func (u *user) write(name, text string) { kit.Write(u, u.workspace, name, text) }

// sh runs a script with all of the machine's programs, as an agent's shell has them.
func (u *user) sh(dir, script string) error {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(slices.Clone(u.env), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", script, err, out)
	}
	return nil
}

// commit makes the workspace a real repository, with all of its files in one commit.
func (u *user) commit() {
	u.Helper()
	kit.Check(u, u.sh(u.workspace, "rm -rf .git; git init -qb main; git add .; git -c gc.auto=0 commit -qm start"))
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(u.program, args...)
	cmd.Dir, cmd.Env = u.workspace, u.env
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (u *user) run(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.Error(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// serve starts a daemon, and returns once it listens.
func (u *user) serve(args ...string) *exec.Cmd {
	u.Helper()
	cmd := u.command(append([]string{"serve"}, args...)...)
	stderr, err := cmd.StderrPipe()
	kit.Check(u, err)
	u.start(cmd)
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	kit.Contains(u, line, "serving")
	return cmd
}

func (u *user) start(cmd *exec.Cmd) {
	u.Helper()
	kit.Check(u, cmd.Start())
	u.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
}

type status struct {
	PID    int
	Socket string
	Stats  messages.Stats
}

func (u *user) status() (s status) {
	u.Helper()
	o := u.run("", "status", "--json")
	if o.code != 0 {
		u.Fatalf("status: %+v", o)
	}
	kit.Check(u, json.Unmarshal([]byte(o.stdout), &s))
	return s
}

// processes lists the user's own processes, and those in their sandboxes.
func (u *user) processes() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); bytes.Contains(environ, []byte("TMPDIR="+u.home+"/")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// running lists the user's processes that have word among their arguments.
func (u *user) running(word string) []int {
	return slices.DeleteFunc(u.processes(), func(pid int) bool {
		line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
		return !slices.Contains(strings.Split(string(line), "\x00"), word)
	})
}

func (u *user) awaitNoProcess() {
	u.Helper()
	kit.Eventually(u, "the user has no process", func() bool { return len(u.processes()) == 0 })
}

// awaitNothingLeft also wants the scratch gone, which only an orderly end removes.
func (u *user) awaitNothingLeft() {
	u.Helper()
	u.awaitNoProcess()
	if left, _ := os.ReadDir(filepath.Join(u.home, "tmp")); len(left) > 0 {
		u.Errorf("left in the temporary folder: %v", left)
	}
}
