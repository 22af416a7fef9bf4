//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/test/rerun"
)

// This file is the part of the containment suite about a tree's life.

func endsOnKill(t *testing.T, f *fixture) {
	p := f.start()
	p.can("daemon", "0")
	p.can("daemon", "0")
	// Even a helper that someone has stopped must end.
	check(t, unix.Kill(p.PID(), unix.SIGSTOP))
	p.Kill()
	wantError(t, p.Wait(), "signal: killed")
	p.wantTreeGone()
	p.Kill()
	if size, err := p.MemoryBytes(); size != 0 || err != nil {
		t.Errorf("a tree that is gone holds %d bytes, %v", size, err)
	}
}

func endsWithItsMainProcess(t *testing.T, f *fixture) {
	p := f.start()
	p.can("daemon", "0")
	p.send("exit", "0")
	check(t, p.Wait())
	p.wantTreeGone()
}

func endsWithTheHost(t *testing.T, f *fixture) {
	f.MemoryLimitBytes = 1 << 30
	f.Template = filepath.Dir(f.file("template/file", "warm"))
	host := exec.Command(f.Program, string(must(json.Marshal(hostOrder{f.isLandlock(), f.Spec}))))
	host.Env = []string{roleVariable + "=host"}
	p := connect(t, func(stdin, stdout, stderr *os.File) {
		host.Stdin, host.Stdout, host.Stderr = stdin, stdout, stderr
		check(t, host.Start())
	})
	var started hostReply
	check(t, p.replies.Decode(&started))
	helper := must(unix.PidfdOpen(started.PID, 0))
	defer releaseFD(helper)
	p.can("daemon", "0")

	check(t, host.Process.Kill())
	wantError(t, host.Wait(), "killed")
	poll(helper, -1)
	p.wantTreeGone()

	f.start().gets("warm", "read", f.Scratch+"/file")
	if _, err := os.Stat(started.Cgroup); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the next start left %s: %v", started.Cgroup, err)
	}
}

func isMeasuredWhole(t *testing.T, f *fixture) {
	p := f.start()
	p.can("getwd")
	alone := must(p.MemoryBytes())
	// A second probe, which is also as large as the first.
	p.can("daemon", "64")
	both := must(p.MemoryBytes())
	if alone == 0 || both < alone+64<<20 || both > 2*alone+80<<20 {
		t.Errorf("measured %d bytes, and %d with a daemon that holds 64 MiB", alone, both)
	}

	// Its libraries and the helper are each larger than what cat holds itself.
	f.Program = "/bin/cat"
	p = f.start()
	check(t, second(p.stdin.WriteString("x")))
	check(t, second(p.stdout.Read(make([]byte, 1))))
	if size := must(p.MemoryBytes()); size == 0 || size > 768<<10 {
		t.Errorf("measured %d bytes for cat", size)
	}
}

func keepsToItsMemory(t *testing.T, f *fixture) {
	f.MemoryLimitBytes = 128 << 20
	p := f.start()
	p.can("hold", "16")
	if _, ok := hostHierarchies()[memoryController]; !ok {
		// With no kernel limit the program still runs, and a measurement shows the breach.
		p.can("daemon", "192")
		if size := must(p.MemoryBytes()); size <= f.MemoryLimitBytes {
			t.Errorf("measured %d bytes", size)
		}
		return
	}
	p.send("daemon", "192")
	if err := p.Wait(); !errors.Is(err, ErrMemoryLimit) {
		t.Errorf("got %v, want ErrMemoryLimit", err)
	}
	p.wantTreeGone()
}

func keepsToItsProcesses(t *testing.T, f *fixture) {
	f.ProcessLimit = 40
	p := f.start()
	_, counted := hostHierarchies()[pidsController]
	// The kernel exempts root from RLIMIT_NPROC.
	bounded := counted || !f.isLandlock() && os.Getuid() != 0 && countsProcessesByNamespace()
	if started := number(p.can("children", "60")); started < 10 || (started < f.ProcessLimit) != bounded {
		t.Errorf("%d of 60 children started; bounded is %v", started, bounded)
	}
	if refused := p.Process.(*process).OutOfProcesses(); refused != counted {
		t.Errorf("OutOfProcesses is %v", refused)
	}
	p.Kill()
	if err := p.Wait(); errors.Is(err, ErrProcessLimit) != counted {
		t.Errorf("got %v", err)
	}
	p.wantTreeGone()
}

func keepsToItsProcessorTime(t *testing.T, f *fixture) {
	f.CPULimitPercent = 20
	p := f.start()
	c := p.Process.(*process).cgroups.with(cpuController)
	if _, ok := hostHierarchies()[cpuController]; ok != (c != nil) {
		t.Fatalf("the cgroup is %v", c)
	}
	// It works until the kernel has held it back, which takes a period or two.
	for rounds := 0; c != nil && field(must(readAt(c.lock, "cpu.stat", nil)), "\nnr_throttled ") == 0; rounds++ {
		if p.can("spin", "30"); rounds == 100 {
			t.Fatal("three seconds of work were never throttled")
		}
	}
}

func keepsToItsFileSize(t *testing.T, f *fixture) {
	f.FileLimitBytes = 1000
	p := f.start()
	p.can("write", f.Scratch+"/file", strings.Repeat("x", 1000))
	p.failsWith(unix.EFBIG, "append", f.Scratch+"/file")
}

func explainsFailures(t *testing.T, base *fixture) {
	outside := base.script("elsewhere/python", "#!/bin/sh\n")
	for _, c := range []struct {
		change func(*fixture)
		want   string
	}{
		{func(f *fixture) { f.Program = f.path("missing") }, "cannot find the program"},
		{func(f *fixture) { f.Program = f.file("plain", "") }, "not an executable file"},
		{func(f *fixture) { f.Program = f.script("garbage", "garbage") }, "nor a script"},
		{func(f *fixture) { f.Program = f.script("a", "#!"+f.path("none")+" -u\n") }, base.path("none") + " is not installed"},
		{func(f *fixture) { f.Program = f.script("b", "#!"+outside+"\n") }, "read_paths"},
		{func(f *fixture) { f.Program = "relative" }, "not absolute"},
		{func(f *fixture) { f.Args = []string{"a\x00b"} }, "NUL"},
		{func(f *fixture) { f.FileLimitBytes = -1 }, "negative"},
		{func(f *fixture) { f.Workspace = f.path("missing") }, "cannot find the workspace"},
		{func(f *fixture) { f.Workspace = f.Scratch }, "cannot be both"},
		{func(f *fixture) { f.Scratch = f.file("plain", "") }, "not a folder"},
		{func(f *fixture) { f.Template = filepath.Dir(f.Scratch) }, "overlap"},
		{func(f *fixture) { f.ReadPaths = []string{"/"} }, "name narrower folders"},
		{func(f *fixture) { f.Secrets = []Secret{{Path: f.root}} }, "lies in a protected path"},
	} {
		f := *base
		c.change(&f)
		wantError(t, f.refusal(), c.want)
	}
	wantError(t, second(base.backend.Start(t.Context(), base.Spec)), "needs Stdin")
}

func runsThroughTheNamedHelper(t *testing.T, f *fixture) {
	use := func(helper string) {
		if f.isLandlock() {
			f.backend = Landlock{Helper: helper}
		} else {
			f.backend = Namespaces{Helper: helper}
		}
	}
	use(f.Program)
	f.start().gets(f.Workspace, "getwd")
	for _, helper := range []string{f.path("missing"), "/bin/true"} {
		use(helper)
		wantError(t, f.refusal(), helper, "[sandbox] helper")
	}

	// Only root can hand a file to another group, and only some mounts honour the bit.
	// In a user namespace that does not map the group, it has no effect.
	var mount unix.Statfs_t
	check(t, unix.Statfs(f.root, &mount))
	if f.isLandlock() && os.Getuid() == 0 && mount.Flags&unix.ST_NOSUID == 0 {
		privileged := f.script("set-id", string(must(os.ReadFile(f.Program))))
		check(t, errors.Join(os.Chown(privileged, 0, rerun.OrdinaryUser), os.Chmod(privileged, 0o750|fs.ModeSetgid)))
		use(privileged)
		wantError(t, f.refusal(), "[sandbox] helper")
	}

	// This one never answers. It blocks on the FIFO once the test has seen it run.
	fifo := f.path("fifo")
	check(t, unix.Mkfifo(fifo, 0o600))
	use(f.script("stuck", "#!/bin/sh\nread line <"+fifo+"\n"))
	ctx, cancel := context.WithCancel(t.Context())
	opened := make(chan *os.File)
	go func() {
		writer := must(os.OpenFile(fifo, os.O_WRONLY, 0))
		cancel()
		opened <- writer
	}()
	p, err := f.tryStart(ctx)
	defer release(<-opened)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	p.wantTreeGone()
}

func leavesNothingBehind(t *testing.T, f *fixture) {
	const trees = 32
	count := func(pattern string) int { return len(must(filepath.Glob(pattern))) }
	f.Program, f.MemoryLimitBytes = "/bin/cat", 1<<30
	f.start().close()
	descriptors, threads := count("/proc/self/fd/*"), count("/proc/self/task/*")

	var running []*probe
	var waits sync.WaitGroup
	for range trees {
		p := f.start()
		running = append(running, p)
		waits.Go(func() {
			wantError(t, p.Wait(), "killed")
		})
	}
	if now := count("/proc/self/task/*"); now-threads > trees/2 {
		t.Errorf("waiting on %d trees took %d more threads", trees, now-threads)
	}
	for _, p := range running {
		p.Kill()
		// A measurement may come at any moment of a tree's end.
		check(t, second(p.MemoryBytes()))
		check(t, second(io.Copy(io.Discard, p.stderr)))
		check(t, second(p.MemoryBytes()))
	}
	waits.Wait()
	for _, p := range running {
		p.close()
	}

	if now := count("/proc/self/fd/*"); now != descriptors {
		t.Errorf("%d descriptors are open, and %d were before", now, descriptors)
	}
	if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); !errors.Is(err, unix.ECHILD) {
		t.Errorf("a child is left: %d, %v", pid, err)
	}
	if strings.Contains(string(must(os.ReadFile("/proc/self/mountinfo"))), f.root) {
		t.Error("a mount reached the host")
	}
	for _, h := range hostHierarchies() {
		if count(filepath.Join(h.path, ownCgroupPrefix()+"*")) > 0 {
			t.Errorf("a cgroup is left in %s", h.path)
		}
	}
}
