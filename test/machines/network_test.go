//go:build linux

// Package machines runs a cluster as it is deployed: the hub and each worker are the
// built command, each in a network namespace of its own. The test is one more machine,
// and nothing connects any of them to the real network.
package machines

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { fake.Main(m) }

const (
	// commandVariable has the built command, in a test that has its own network.
	commandVariable = "LSPFLEET_TEST_COMMAND"
	hubAddress      = "10.77.0.1"
)

// isolated reports whether this process has a network of its own. If not, it runs the
// test in one that has.
func isolated(t *testing.T) bool {
	kit.Slow(t)
	if os.Getenv(commandVariable) != "" {
		return true
	}
	kit.Program(t, "ip")
	command := filepath.Join(t.TempDir(), "lspfleet")
	kit.Check(t, kit.BuildCommand(command))
	args := []string{"--net", os.Args[0], "-test.v", "-test.timeout=30m", "-test.run=^" + t.Name() + "$", fmt.Sprint("-faults=", *faults), fmt.Sprint("-seed=", *seed)}
	if os.Getuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", args...)
	cmd.Env = append(os.Environ(), commandVariable+"="+command)
	out, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", bytes.ReplaceAll(out, []byte("--- "), nil))
	return false
}

// A machine is a network namespace, held by a process, and the program that runs there.
type machine struct {
	t      *testing.T
	holder int
	// cable is its link's name on the hub's side, and address its own.
	cable, address string
	args           []string
	program        *exec.Cmd
	log            string
}

func newMachine(t *testing.T) *machine {
	holder := exec.Command("sleep", "infinity")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	kit.Check(t, holder.Start())
	m := &machine{t: t, holder: holder.Process.Pid, log: filepath.Join(t.TempDir(), "log")}
	t.Cleanup(func() {
		m.kill()
		_, _ = holder.Process.Kill(), holder.Wait()
		if log, _ := os.ReadFile(m.log); bytes.Contains(log, []byte("DATA RACE")) || bytes.Contains(log, []byte("panic")) {
			t.Errorf("%v:\n%s", m.args, log)
		}
	})
	return m
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--net", "--target", strconv.Itoa(m.holder), program}, args...)...)
}

func (m *machine) ip(format string, operands ...any) {
	m.t.Helper()
	cmd := m.command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(format+"\n", operands...))
	if out, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatalf("ip "+format+": %v: %s", append(operands, err, out)...)
	}
}

// start runs the command.
func (m *machine) start() {
	log, err := os.OpenFile(m.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	kit.Check(m.t, err)
	defer func() { _ = log.Close() }()
	m.program = m.command(os.Getenv(commandVariable), m.args...)
	m.program.Stderr, m.program.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	kit.Check(m.t, m.program.Start())
}

func (m *machine) kill() {
	if m.program != nil {
		_, _ = m.program.Process.Kill(), m.program.Wait()
		m.program = nil
	}
}

// says counts a text in all that its programs have logged.
func (m *machine) says(text string) int {
	log, _ := os.ReadFile(m.log)
	return strings.Count(string(log), text)
}

// launch starts the command, and waits until it has logged that it is ready.
func (m *machine) launch(ready string) {
	m.t.Helper()
	before := m.says(ready)
	m.start()
	kit.Eventually(m.t, fmt.Sprint(m.args, " is ready"), func() bool { return m.says(ready) > before })
}

const hubReady, workerReady = "the hub is at", " serves "

// A network is a hub, with three workers and the test's own machine around it.
type network struct {
	hub, own *machine
	workers  []*machine
	// disk is the folder that the workers serve.
	disk, clientFile string
	join             cluster.Join
}

// newNetwork gives the workers a configuration in TOML.
func newNetwork(t *testing.T, config string, heartbeatMillis int) *network {
	dir := kit.Workspace(t, "-- config.toml --\n"+config)
	n := &network{disk: kit.Workspace(t, ""), clientFile: dir + "/client.toml", hub: newMachine(t), own: &machine{t: t, holder: os.Getpid()}}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	n.hub.ip("link set lo up\naddress add %s/32 dev lo", hubAddress)
	for range 3 {
		n.workers = append(n.workers, newMachine(t))
	}
	for i, m := range append([]*machine{n.own}, n.workers...) {
		m.cable, m.address = fmt.Sprint("cable", i), fmt.Sprintf("10.77.%d.2", i+1)
		n.hub.ip("link add name %[1]s type veth peer name eth0 netns %[2]d\naddress add 10.77.%[3]d.1/24 dev %[1]s\nlink set %[1]s up", m.cable, m.holder, i+1)
		m.ip("address add %s/24 dev eth0\nlink set eth0 up\nroute add %s via 10.77.%d.1", m.address, hubAddress, i+1)
	}
	// The hub keeps what the file has.
	kit.Write(t, dir, "join.toml", fmt.Sprintf("urls = [\"tls://%s:4222\"]\nheartbeat_ms = %d\n", hubAddress, heartbeatMillis))
	n.hub.args = []string{"hub", "--listen", hubAddress + ":4222", "--join-file", dir + "/join.toml", "--client-file", n.clientFile}
	n.hub.launch(hubReady)
	for i, m := range n.workers {
		m.args = []string{"worker", "--join", dir + "/join.toml", "--config", dir + "/config.toml", "--serve-root", n.disk, "--name", fmt.Sprint("worker", i)}
		m.launch(workerReady)
	}
	var err error
	n.join, err = cluster.LoadJoin(n.clientFile)
	kit.Check(t, err)
	return n
}
