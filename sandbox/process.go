//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file is the life of a confined tree, as the host sees it. launch starts the helper, and begin
// sends it the plan and waits for the program to run. Wait reaps the helper, and removes what was made
// for it. Host and helper talk over one socket, whose end also tells the helper to end the tree.

// A process is the host's handle on a helper and the tree below it. It owns no
// goroutine or thread: every wait goes through the runtime's poller.
type process struct {
	pid int
	// role is confine.RoleInit or confine.RoleReaper.
	role           string
	helper         string
	pidfd, control *os.File
	cgroups        cgroups
	// memoryLimit and processLimit are the spec's, for errors.
	memoryLimit  int64
	processLimit int
	// overlayWork are folders to remove afterwards.
	overlayWork []string
	// split are the folders whose entries Landlock admits one by one.
	split []*splitFolder

	// low says that the tree runs at low priority.
	low atomic.Bool

	// mu is held to use pid, which may name another process once reaped is set.
	mu     sync.RWMutex
	reaped bool

	waitOnce sync.Once
	waitErr  error
}

type launchOptions struct {
	helper, role string
	attributes   syscall.SysProcAttr
	ruleset      *os.File
}

// launch starts the helper, which then waits for begin or abandon.
func launch(ctx context.Context, spec Spec, o launchOptions) (*process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot create the control socket: %w", err)
	}
	defer releaseFD(pair[1])
	p := &process{
		role:         o.role,
		helper:       cmp.Or(o.helper, "/proc/self/exe"),
		control:      polled(pair[0], "sandbox control"),
		memoryLimit:  spec.MemoryLimitBytes,
		processLimit: spec.ProcessLimit,
	}
	p.cgroups = newCgroups(spec)

	// The descriptor of a nil file is -1, which closes its slot.
	files := [confine.FDCount]uintptr{
		spec.Stdin.Fd(), spec.Stdout.Fd(), spec.Stderr.Fd(),
		confine.ControlFD:     uintptr(pair[1]),
		confine.OutOfMemoryFD: p.cgroups.outOfMemoryFD(),
		confine.RulesetFD:     o.ruleset.Fd(),
	}
	for i := range confine.MaxCgroups {
		files[confine.CgroupFD+i] = noFD
		if i < len(p.cgroups) {
			files[confine.CgroupFD+i] = uintptr(p.cgroups[i].join)
		}
	}
	// In a session of its own, the helper has no terminal and outlives a
	// signal to the host's process group, so that it can end the tree.
	o.attributes.Setsid = true
	pidfd := -1
	o.attributes.PidFD = &pidfd
	p.pid, err = syscall.ForkExec(p.helper, []string{confine.Name}, &syscall.ProcAttr{
		Env: confine.Environment(o.role), Files: files[:], Sys: &o.attributes,
	})
	runtime.KeepAlive(spec)
	if err == nil && pidfd < 0 {
		// The kernel is too old to give a descriptor for a process.
		_ = unix.Kill(p.pid, unix.SIGKILL)
		_, _ = unix.Wait4(p.pid, nil, 0, nil)
		err = unix.ENOSYS
	}
	if err != nil {
		release(p.control)
		p.cgroups.remove()
		return nil, launchError(p.helper, o.role, err)
	}
	p.pidfd = polled(pidfd, "sandbox process")
	return p, nil
}

func newPlan(spec Spec, v *view, filter string) *confine.Plan {
	plan := &confine.Plan{
		Program: spec.Program, Args: spec.Args, Env: spec.Env, Dir: spec.workingDir(),
		Scratch: v.scratch.path, FileLimitBytes: spec.FileLimitBytes, Filter: filter,
	}
	if spec.LowPriority {
		plan.Nice = max(hostNice(), lowNice)
	}
	return plan
}

// begin returns once the program runs, or else once no process is left.
func (p *process) begin(ctx context.Context, plan *confine.Plan) error {
	plan.Cgroups = len(p.cgroups)
	plan.HasOutOfMemory = p.cgroups.outOfMemoryFD() != noFD
	// A deadline in the past ends the write or the read below.
	stop := context.AfterFunc(ctx, func() { _ = p.control.SetDeadline(time.Unix(1, 0)) })
	// If the helper has given up already, its report says more than the write's error.
	_, _ = p.control.Write(plan.Encode())
	report, err := confine.ReadReport(p.control)
	cutShort := !stop()
	switch {
	case cutShort:
		return p.abandon(fmt.Errorf("the start was cut short: %w", ctx.Err()))
	case err != nil:
		p.terminate()
		return silentHelperError(p.helper, p.Wait())
	case report.Step != confine.Started:
		return p.abandon(&stepError{Report: report, program: plan.Program})
	}
	if plan.Nice > 0 {
		p.lowerPriority()
	}
	return nil
}

// abandon ends a start that failed for the given cause, and returns it.
func (p *process) abandon(cause error) error {
	p.terminate()
	if err := p.Wait(); errors.Is(err, ErrMemoryLimit) || errors.Is(err, ErrProcessLimit) {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return cause
}

// terminate is Kill for a helper that may not be listening. A reaper gets a
// moment to end what it has started.
func (p *process) terminate() {
	p.Kill()
	_ = p.pidfd.SetReadDeadline(time.Now().Add(time.Second))
}

func (p *process) PID() int { return p.pid }

// OutOfProcesses is described at [Process].
func (p *process) OutOfProcesses() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return !p.reaped && p.cgroups.outOfProcesses()
}

func (p *process) Kill() {
	if p.role == confine.RoleInit {
		p.signal(unix.SIGKILL)
		return
	}
	// A reaper must live to end the tree.
	withFD(p.control, func(fd int) { _ = unix.Shutdown(fd, unix.SHUT_WR) })
	p.signal(unix.SIGCONT)
}

func (p *process) signal(s unix.Signal) {
	withFD(p.pidfd, func(fd int) { _ = unix.PidfdSendSignal(fd, s, nil, 0) })
}

func (p *process) Wait() error {
	p.waitOnce.Do(func() { p.waitErr = p.wait() })
	return p.waitErr
}

func (p *process) wait() error {
	status, err := p.reap()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// The moment that terminate allowed has passed.
		p.signal(unix.SIGKILL)
		_ = p.pidfd.SetReadDeadline(time.Time{})
		status, err = p.reap()
	}
	// Another child of the host may hold the far end between its fork and exec.
	withFD(p.control, func(fd int) { _ = unix.Shutdown(fd, unix.SHUT_RD) })
	report, readErr := confine.ReadReport(p.control)
	if readErr == nil && report.Step == confine.Exited {
		// The program's own status counts, not the helper's.
		status = report.Status
		err = nil
	}
	outOfMemory := p.cgroups.outOfMemory()
	outOfProcesses := p.cgroups.outOfProcesses()
	release(p.control)
	release(p.pidfd)
	p.cgroups.remove()
	for _, work := range p.overlayWork {
		// A leftover is removed with the scratch's parent.
		_ = removeOverlayWork(work)
	}
	switch {
	case outOfMemory:
		return fmt.Errorf("%w: the kernel ended the server, whose limit is %d MiB", ErrMemoryLimit, p.memoryLimit>>20)
	case outOfProcesses:
		return fmt.Errorf("%w: the kernel allowed the server no more than %d processes and threads", ErrProcessLimit, p.processLimit)
	case err != nil:
		return fmt.Errorf("cannot wait for the sandbox: %w", err)
	case status.ExitStatus() != 0:
		return exitError{status}
	}
	return nil
}

// An exitError is the end of a program by a signal, or with a status other than 0.
type exitError struct{ status syscall.WaitStatus }

func (e exitError) Error() string {
	if e.status.Signaled() {
		return fmt.Sprintf("signal: %v", e.status.Signal())
	}
	return fmt.Sprintf("exit status %d", e.status.ExitStatus())
}

// ExitCode is -1 for a signal.
func (e exitError) ExitCode() int { return e.status.ExitStatus() }

// reap waits for the helper to exit, or for the deadline of its descriptor.
func (p *process) reap() (status syscall.WaitStatus, err error) {
	conn, err := p.pidfd.SyscallConn()
	if err != nil {
		return 0, err
	}
	pollErr := conn.Read(func(uintptr) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		var pid int
		pid, err = syscall.Wait4(p.pid, &status, syscall.WNOHANG, nil)
		p.reaped = pid != 0
		return p.reaped
	})
	return status, cmp.Or(pollErr, err)
}

const noFD = ^uintptr(0)

// polled wraps fd so that waiting on it holds no thread.
func polled(fd int, name string) *os.File {
	_ = unix.SetNonblock(fd, true) // Only a bad descriptor fails.
	return os.NewFile(uintptr(fd), name)
}

// withFD does nothing if f is closed.
func withFD(f *os.File, use func(fd int)) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}

func releaseFD(fd int) { _ = unix.Close(fd) }
