//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/test/rerun"
)

// roleVariable makes the test binary something other than a run of tests.
const roleVariable = "SANDBOX_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		goleak.VerifyTestMain(m)
	case "probe":
		runProbe()
	case "daemon":
		runDaemon()
	case "host":
		runHost()
	}
	syscall.Exit(0)
}

// A hostOrder has another process start the probe on that process's own pipes.
type hostOrder struct {
	Landlock bool
	Spec     Spec
}

type hostReply struct {
	PID    int
	Cgroup string
}

func runHost() {
	var order hostOrder
	if err := json.Unmarshal([]byte(os.Args[1]), &order); err != nil {
		panic(err)
	}
	var backend Backend = Namespaces{}
	if order.Landlock {
		backend = Landlock{}
	}
	order.Spec.Stdin, order.Spec.Stdout, order.Spec.Stderr = os.Stdin, os.Stdout, os.Stderr
	p, err := backend.Start(context.Background(), order.Spec)
	if err != nil {
		panic(err)
	}
	reply := hostReply{PID: p.PID()}
	if c := p.(*process).cgroups.with(memoryController); c != nil {
		reply.Cgroup = c.path
	}
	if err := json.NewEncoder(os.Stdout).Encode(reply); err != nil {
		panic(err)
	}
	_ = p.Wait()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for set-up that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

// withoutUserNamespaces runs test in a process that is refused them, as a
// container's seccomp profile would have it.
func withoutUserNamespaces(t *testing.T, test func(*testing.T)) {
	if !rerun.Entered(t, "no user namespaces", nil) {
		return
	}
	refused := ifAnyBit(0, unix.CLONE_NEWUSER, refuse(unix.EPERM), allow)
	filterProcess(t, append(each(refused, unix.SYS_CLONE, unix.SYS_UNSHARE), rule{unix.SYS_CLONE3, refuse(unix.ENOSYS)}))
	test(t)
}

// withOwnMounts runs test in a process whose mounts are its own.
func withOwnMounts(t *testing.T, test func(*testing.T)) {
	if rerun.EnteredOwnMounts(t) {
		test(t)
	}
}

// A fixture is a folder with a workspace and a scratch, and a spec for the probe.
type fixture struct {
	Spec
	t       testing.TB
	backend Backend
	root    string
}

func newFixture(t testing.TB, backend Backend) *fixture {
	f := &fixture{t: t, backend: backend, root: must(filepath.EvalSymlinks(t.TempDir()))}
	f.Spec = Spec{
		Program:   must(os.Executable()),
		Env:       []string{roleVariable + "=probe"},
		Workspace: f.folder("work"),
		Scratch:   f.folder("state/scratch"),
	}
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) folder(name string) string {
	check(f.t, os.MkdirAll(f.path(name), 0o755))
	return f.path(name)
}

func (f *fixture) file(name, text string) string {
	f.folder(filepath.Dir(name))
	check(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
	return f.path(name)
}

func (f *fixture) script(name, text string) string {
	check(f.t, os.Chmod(f.file(name, text), 0o755))
	return f.path(name)
}

func (f *fixture) link(name, target string) string {
	f.folder(filepath.Dir(name))
	check(f.t, os.Symlink(target, f.path(name)))
	return f.path(name)
}

func (f *fixture) isLandlock() bool {
	_, ok := f.backend.(Landlock)
	return ok
}

// A probe is the test's end of a running probe.
type probe struct {
	Process
	t                     testing.TB
	stdin, stdout, stderr *os.File
	replies               *json.Decoder
}

// connect gives run the far ends of three pipes, and closes them afterwards.
func connect(t testing.TB, run func(stdin, stdout, stderr *os.File)) *probe {
	var read, write [3]*os.File
	for i := range read {
		var err error
		read[i], write[i], err = os.Pipe()
		check(t, err)
	}
	p := &probe{t: t, stdin: write[0], stdout: read[1], stderr: read[2], replies: json.NewDecoder(read[1])}
	t.Cleanup(p.close)
	run(read[0], write[1], write[2])
	release(read[0])
	release(write[1])
	release(write[2])
	return p
}

func (p *probe) close() {
	if p.Process != nil {
		p.Kill()
		_ = p.Wait()
	}
	release(p.stdin)
	release(p.stdout)
	release(p.stderr)
}

func (f *fixture) tryStart(ctx context.Context) (*probe, error) {
	var started Process
	var err error
	p := connect(f.t, func(stdin, stdout, stderr *os.File) {
		spec := f.Spec
		spec.Stdin, spec.Stdout, spec.Stderr = stdin, stdout, stderr
		started, err = f.backend.Start(ctx, spec)
	})
	p.Process = started
	return p, err
}

func (f *fixture) start() *probe {
	f.t.Helper()
	p, err := f.tryStart(f.t.Context())
	check(f.t, err)
	return p
}

// refusal returns the error of a start, having checked that it left no process.
func (f *fixture) refusal() error {
	f.t.Helper()
	p, err := f.tryStart(f.t.Context())
	if err != nil {
		p.wantTreeGone()
	}
	return err
}

func (p *probe) send(action string, args ...string) {
	p.t.Helper()
	check(p.t, json.NewEncoder(p.stdin).Encode(probeRequest{action, args}))
}

func (p *probe) try(action string, args ...string) probeReply {
	p.t.Helper()
	p.send(action, args...)
	var reply probeReply
	if err := p.replies.Decode(&reply); err != nil {
		p.t.Fatalf("%s %q: %v\n%s", action, args, err, must(io.ReadAll(p.stderr)))
	}
	return reply
}

func (p *probe) can(action string, args ...string) string {
	p.t.Helper()
	reply := p.try(action, args...)
	if reply.Error != "" {
		p.t.Errorf("%s %q: %s %s", action, args, reply.Error, reply.Output)
	}
	return reply.Output
}

func (p *probe) cannot(action string, args ...string) {
	p.t.Helper()
	if reply := p.try(action, args...); reply.Error == "" {
		p.t.Errorf("%s %q succeeded: %q", action, args, reply.Output)
	}
}

func (p *probe) failsWith(want syscall.Errno, action string, args ...string) {
	p.t.Helper()
	if reply := p.try(action, args...); reply.Errno != want {
		p.t.Errorf("%s %q gave error %q, want %q", action, args, reply.Error, want)
	}
}

func (p *probe) gets(want, action string, args ...string) {
	p.t.Helper()
	if got := p.can(action, args...); got != want {
		p.t.Errorf("%s %q gave %q, want %q", action, args, got, want)
	}
}

// wantTreeGone does not wait. Every process of the tree holds standard error.
func (p *probe) wantTreeGone() {
	p.t.Helper()
	withFD(p.stderr, func(fd int) {
		if poll(fd, 0)&unix.POLLHUP == 0 {
			p.t.Error("a process of the tree is still alive")
		}
	})
}

func poll(fd, timeoutMillis int) int16 {
	watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for second(unix.Poll(watched, timeoutMillis)) == unix.EINTR {
	}
	return watched[0].Revents
}
