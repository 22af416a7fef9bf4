//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

const (
	// roleVariable makes the test binary something other than a run of tests.
	roleVariable = "SANDBOX_TEST_ROLE"
	// settingVariable tells a test that it is already in the setting that it needs.
	settingVariable = "SANDBOX_TEST_SETTING"

	ordinaryUser = 54321
)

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

// rerun runs a test in another process, and fails unless it passes there.
func rerun(t *testing.T, program, name, setting string, attributes *syscall.SysProcAttr) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, "-test.v", "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^")+"$")
	cmd.Env = []string{settingVariable + "=" + setting, "GORACE=atexit_sleep_ms=0"}
	cmd.Dir, cmd.SysProcAttr = "/", attributes
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+name+" ") {
		t.Fatalf("%v\n%s", err, output)
	}
}

// asEachUser runs test as the present user, and for root as an ordinary user too.
func asEachUser(t *testing.T, test func(*testing.T)) {
	t.Run("self", test)
	if os.Getuid() != 0 {
		return
	}
	name := t.Name() + "/self"
	t.Run("ordinary", func(t *testing.T) {
		// The test binary's own folder is private, and so is t.TempDir's.
		folder := must(os.MkdirTemp("/tmp", "sandbox-test-"))
		t.Cleanup(func() { check(t, os.RemoveAll(folder)) })
		program := filepath.Join(folder, "test")
		check(t, os.WriteFile(program, must(os.ReadFile("/proc/self/exe")), 0o755))
		check(t, os.Chmod(folder, 0o755))
		check(t, os.Chmod(program, 0o755))
		rerun(t, program, name, "", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}})
	})
}

// withoutUserNamespaces runs test in a process that is refused them, as a
// container's seccomp profile would have it.
func withoutUserNamespaces(t *testing.T, test func(*testing.T)) {
	const setting = "no user namespaces"
	if os.Getenv(settingVariable) != setting {
		rerun(t, must(os.Executable()), t.Name(), setting, nil)
		return
	}
	refused := ifAnyBit(0, unix.CLONE_NEWUSER, refuse(unix.EPERM), allow)
	filterProcess(t, append(each(refused, unix.SYS_CLONE, unix.SYS_UNSHARE), rule{unix.SYS_CLONE3, refuse(unix.ENOSYS)}))
	test(t)
}

// withOwnMounts runs test in a process whose mounts are its own.
func withOwnMounts(t *testing.T, test func(*testing.T)) {
	const setting = "own mounts"
	if os.Getenv(settingVariable) == setting {
		test(t)
		return
	}
	rerun(t, must(os.Executable()), t.Name(), setting, &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	})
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
