//go:build linux

package manual_test

// This file plays a reader, who has installed the command and works in a small project.

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/test/kit"
)

// suiteDir holds the command and the readers' homes. A test's own folder has too long a path for a socket.
var suiteDir string

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }

type suite struct{ *testing.M }

func (s suite) Run() int {
	var err error
	suiteDir, err = os.MkdirTemp("", "manual")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(suiteDir) }()
	return s.M.Run()
}

// inClone makes a command of a line that starts with "go install" or "go run". It adds the race detector if the
// tests have it, so that their compiled packages serve, and leaves out what makes linking slow.
func inClone(line string) *exec.Cmd {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	line = strings.Replace(line, " ./cmd/", fmt.Sprintf(" -race=%t -ldflags=-w -buildvcs=false ./cmd/", race), 1)
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = clone
	cmd.Env = append(os.Environ(), "GOBIN="+filepath.Join(suiteDir, "bin"), "PATH="+os.Getenv("PATH")+":"+kit.ToolsDir()+"/bin")
	return cmd
}

// install gives the readers a copy. A page's own go install touches the original, which would end their daemons.
var install = sync.OnceValues(func() ([]byte, error) {
	return inClone(`go install ./cmd/lspfleet; cp -R "$GOBIN" "$GOBIN/../copy"`).CombinedOutput()
})

// goCache is the machine's build cache. With an empty one, each reader's first verdict would be slow.
var goCache = sync.OnceValues(exec.Command("go", "env", "GOCACHE").Output)

// shop is the project of the manual's examples. It imports nothing from the standard library, and so loads quickly.
const shop = `
-- go.mod --
module shop

go 1.22
-- cart/cart.go --
package cart

// Total sums the prices.
func Total(prices []int) int {
	sum := 0
	for _, price := range prices {
		sum += price
	}
	return sum
}
-- main.go --
package main

import "shop/cart"

func main() { println(cart.Total(nil)) }
`

// addTax breaks main.go.
const addTax = `sed -i 's/prices \[\]int/&, tax int/' cart/cart.go`

// withGopls is like the configuration that init writes, but patient with a busy machine.
const withGopls = `
extra_actions = ["search", "implementation", "callers", "callees", "read", "tests"]
limits = { timeout_seconds = 120, write_wait_seconds = 120 }
lsp_servers = [{ preset = "gopls" }]
`

// A reader has a home of their own, with the shop in ~/work/shop.
type reader struct {
	*testing.T
	home, shop string
	env        []string
}

// newReader makes one with no configuration, whose PATH has the command, Go, gopls, Git, sed and some more programs.
func newReader(t *testing.T, more ...string) *reader {
	t.Helper()
	kit.Slow(t)
	if out, err := install(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cache, err := goCache()
	kit.Check(t, err)
	home, err := os.MkdirTemp(suiteDir, "")
	kit.Check(t, err)
	bin := filepath.Join(home, "bin")
	kit.Check(t, os.Mkdir(bin, 0o755))
	for _, name := range append(more, "go", "gopls", "git", "sed") {
		kit.Check(t, os.Symlink(kit.Program(t, name), filepath.Join(bin, name)))
	}
	// Go would start a process of its own to look after its counters.
	kit.Write(t, home, ".config/go/telemetry/mode", "off")
	r := &reader{T: t, home: home, shop: filepath.Join(home, "work/shop"), env: []string{
		"HOME=" + home, "PATH=" + suiteDir + "/copy:" + bin, "GOCACHE=" + strings.TrimSpace(string(cache)),
		"GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
	}}
	for _, file := range txtar.Parse([]byte(shop)).Files {
		kit.Write(t, r.shop, file.Name, string(file.Data))
	}
	kit.Write(t, home, ".gitconfig", "[user]\nname = t\nemail = t@example.com\n[maintenance]\nauto = false\n")
	r.run("git init -qb main; git add .; git commit -qm start")
	return r
}

func (r *reader) configure(text string) { kit.Write(r, r.home, ".config/lspfleet/config.toml", text) }

func (r *reader) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = r.shop
	cmd.Env = r.env
	return cmd
}

// run returns what a line prints, and ends the test if it fails.
func (r *reader) run(line string) string {
	r.Helper()
	return r.succeed(r.command(line))
}

func (r *reader) succeed(cmd *exec.Cmd) string {
	r.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v:\n%s", cmd, err, out)
	}
	return string(out)
}

// start runs a line until the test ends, when it must stop on a signal with no error. Each such
// command prints a line once it is ready.
func (r *reader) start(line string) {
	r.Helper()
	cmd := r.command("exec 2>&1; exec " + line)
	pipe, err := cmd.StdoutPipe()
	kit.Check(r, err)
	kit.Check(r, cmd.Start())
	output := bufio.NewReader(pipe)
	first, _ := output.ReadString('\n')
	r.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		rest, _ := io.ReadAll(output)
		if err := cmd.Wait(); err != nil {
			r.Errorf("%s: %v:\n%s%s", line, err, first, rest)
		}
	})
}
