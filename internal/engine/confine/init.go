//go:build linux && (amd64 || arm64)

package confine

import (
	"runtime"
	"syscall"
	"unsafe"
)

// This file is where the helper starts. It reads the plan and takes its role. As the init of new
// namespaces, it confines itself step by step, starts the program, and waits for it. The order of
// those steps is part of the confinement.

func init() {
	role, ok := syscall.Getenv(RoleVariable)
	if !ok {
		return
	}
	// Capabilities and filters belong to a thread. Once this one is locked, the
	// runtime clones new threads from another, so they inherit neither.
	runtime.LockOSThread()
	if failed := run(role); failed != nil {
		report(*failed)
		syscall.Exit(1)
	}
	// Unlike os.Exit, this skips the race detector's pause.
	syscall.Exit(0)
}

// Environment is the whole environment of a process that is to take a role.
func Environment(role string) []string {
	// The runtime neither keeps cgroup files open nor starts threads for each core.
	env := []string{RoleVariable + "=" + role, "GOMAXPROCS=1", "GODEBUG=containermaxprocs=0,updatemaxprocs=0"}
	if libraries, ok := syscall.Getenv("LD_LIBRARY_PATH"); ok {
		env = append(env, "LD_LIBRARY_PATH="+libraries)
	}
	return env
}

func run(role string) *Report {
	// Anyone can set a variable, so it must not command privileges that its setter lacks.
	if gainedPrivileges() {
		return failure(FailedHelper, "use a set-ID executable, or one with file capabilities, as the helper", syscall.EPERM)
	}
	// The host may have left descriptors open across exec.
	if err := status(syscall.RawSyscall(sysCloseRange, FDCount, ^uintptr(0), 0)); err != nil {
		return failure(FailedSetup, "close inherited descriptors", err)
	}
	for fd := ControlFD; fd < FDCount; fd++ {
		syscall.CloseOnExec(fd)
	}
	var p Plan
	if err := decode(descriptor(ControlFD), p.code); err != nil {
		return failure(FailedSetup, "read the plan", err)
	}
	switch {
	case role == RoleInit && syscall.Getpid() == 1:
		return runInit(&p)
	case role == RoleReaper:
		return runReaper(&p)
	case role == roleGate:
		return runGate(&p)
	default:
		return failure(FailedSetup, "take the role "+role, syscall.EINVAL)
	}
}

//go:linkname auxiliaryVector runtime.getAuxv
func auxiliaryVector() []uintptr

func gainedPrivileges() bool {
	const atSecure = 23
	// The vector is a list of pairs: a key, and its value.
	for pairs := auxiliaryVector(); len(pairs) >= 2; pairs = pairs[2:] {
		if pairs[0] == atSecure {
			return pairs[1] != 0
		}
	}
	return true
}

// report sends a message to the host. If that fails the host is gone, and nobody is left to tell.
func report(r Report) { _ = descriptor(ControlFD).write(encode(r.code)) }

// runInit leaves the rest of the tree to the kernel, which ends a PID
// namespace with its first process.
func runInit(p *Plan) *Report {
	if failed := enterRoot(p); failed != nil {
		return failed
	}
	// The program has the same user, and other threads here keep their capabilities.
	if err := prctl(syscall.PR_SET_DUMPABLE, 0); err != nil {
		return failure(FailedSetup, "shield the init", err)
	}
	if failed := joinCgroups(p); failed != nil {
		return failed
	}
	if failed := restrict(p); failed != nil {
		return failed
	}
	if err := guardFIFOs(p.Mounts); err != nil {
		return failure(FailedSetup, "guard FIFOs with Landlock", err)
	}
	if _, err := installFilter(p.Filter, 0); err != nil {
		return failure(FailedSetup, "install the seccomp filter", err)
	}
	if err := syscall.Chdir(p.Dir); err != nil {
		return failure(FailedPath, "enter "+p.Dir, err)
	}
	program, err := spawn(p.Program, p.argv(), p.Env, []uintptr{0, 1, 2})
	if err != nil {
		return failure(FailedExec, "execute "+p.Program, err)
	}
	exit := attend(p, program)
	report(Report{Step: Exited, Status: exit})
	return nil
}

func (p *Plan) argv() []string { return append([]string{p.Program}, p.Args...) }

type child struct{ pid, pidfd int }

func spawn(path string, argv, env []string, files []uintptr) (c child, err error) {
	c.pid, err = syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Env:   env,
		Files: files,
		Sys:   &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL, PidFD: &c.pidfd},
	})
	return c, err
}

// attend reaps orphans until the program has exited, and kills the program
// when the host is gone or the memory limit is passed.
func attend(p *Plan, program child) syscall.WaitStatus {
	// The host must see these pipes close when the program closes them.
	release(0, 1)
	report(Report{Step: Started})
	go func() {
		awaitEnd(p)
		_, _, _ = syscall.Syscall6(sysPidfdSendSignal, uintptr(program.pidfd), uintptr(syscall.SIGKILL), 0, 0, 0, 0)
	}()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if pid == program.pid || err == syscall.ECHILD {
			return status
		}
	}
}

// awaitEnd returns when the host has closed its socket, or the memory limit is passed.
func awaitEnd(p *Plan) {
	const readable = 1
	type pollFD struct {
		fd              int32
		events, revents int16
	}
	watched := []pollFD{{fd: ControlFD, events: readable}}
	if p.HasOutOfMemory {
		watched = append(watched, pollFD{fd: OutOfMemoryFD, events: readable})
	}
	for {
		err := status(syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&watched[0])), uintptr(len(watched)), 0, 0, 0, 0))
		if err != syscall.EINTR {
			return
		}
	}
}
