//go:build linux && (amd64 || arm64)

package confine

import "syscall"

// This file is the helper for Landlock, where there are no namespaces. It takes two processes. The
// reaper stays outside the confinement, and ends the tree. Its child, the gate, enters the confinement
// and becomes the program.

// runReaper stands in for a PID namespace. It stays outside the Landlock
// domain, where the program can neither signal nor inspect it, adopts every
// orphan of the tree, and ends them all before it exits.
func runReaper(p *Plan) *Report {
	const setChildSubreaper = 36
	if err := prctl(setChildSubreaper, 1); err != nil {
		return failure(FailedSetup, "become a subreaper", err)
	}
	// Orphans go to the first thread, which is this one.
	children, err := syscall.Open("/proc/thread-self/children", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return failure(FailedSetup, "list child processes, which needs /proc and CONFIG_PROC_CHILDREN", err)
	}
	if failed := restrict(p); failed != nil {
		return failed
	}
	if err := installFilterAndAnswer(p); err != nil {
		return failure(FailedSetup, "install the seccomp filter", err)
	}
	program, failed := passGate(p)
	if failed != nil {
		endTree(children)
		return failed
	}
	status := attend(p, program)
	endTree(children)
	report(Report{Step: Exited, Status: status})
	return nil
}

// passGate starts the program by way of one more copy of this executable. A
// thread of the reaper cannot enter the domain to fork it: the program could
// signal that thread, and SIGKILL would take the reaper with it.
func passGate(p *Plan) (child, *Report) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return child{}, failure(FailedSetup, "create a socket pair", err)
	}
	defer release(pair[0])
	const closed = ^uintptr(0)
	files := [FDCount]uintptr{0, 1, 2, ControlFD: uintptr(pair[1]), OutOfMemoryFD: closed, RulesetFD: RulesetFD}
	for i := range MaxCgroups {
		files[CgroupFD+i] = closed
		if i < p.Cgroups {
			files[CgroupFD+i] = uintptr(CgroupFD + i)
		}
	}
	gate, err := spawn("/proc/self/exe", []string{Name}, Environment(roleGate), files[:])
	release(pair[1])
	if err != nil {
		return gate, failure(FailedSetup, "run the helper a second time", err)
	}
	if err := allowOwnProc(gate.pid); err != nil {
		return gate, failure(FailedSetup, "allow the program its own /proc entry", err)
	}
	if err := descriptor(pair[0]).write(p.Encode()); err != nil {
		return gate, failure(FailedSetup, "pass the plan on", err)
	}
	return gate, awaitExec(descriptor(pair[0]))
}

// awaitExec returns the gate's failure, if it has one. The gate says that it is about to exec, and
// then exec closes the socket. So its last report decides.
func awaitExec(gate descriptor) *Report {
	last := Report{Step: FailedSetup, Detail: "hear from the helper's second run", Errno: syscall.EPIPE}
	for {
		r, err := ReadReport(gate)
		if err != nil {
			break
		}
		last = r
	}
	if last.Step != Started {
		return &last
	}
	return nil
}

// runGate returns only if it fails.
func runGate(p *Plan) *Report {
	if failed := joinCgroups(p); failed != nil {
		return failed
	}
	if err := syscall.Chdir(p.Dir); err != nil {
		return failure(FailedPath, "enter "+p.Dir, err)
	}
	if err := enterDomain(RulesetFD); err != nil {
		return failure(FailedSetup, "enter the Landlock domain", err)
	}
	report(Report{Step: Started})
	err := syscall.Exec(p.Program, p.argv(), p.Env)
	return failure(FailedExec, "execute "+p.Program, err)
}

// endTree kills by generations: a dead child's children become the reaper's.
// Only this thread reaps, so an id in the list cannot have been reused.
func endTree(children int) {
	list := make([]byte, 32<<10)
	for {
		n, _ := syscall.Pread(children, list, 0)
		killed := killListed(list[:max(n, 0)])
		for _, pid := range killed {
			_, _ = syscall.Wait4(pid, nil, syscall.WALL, nil)
		}
		if len(killed) > 0 {
			continue
		}
		// The list may have missed a child. Only the kernel's word that there is none will do.
		const anyChild = -1
		if _, err := syscall.Wait4(anyChild, nil, syscall.WALL, nil); err == syscall.ECHILD {
			return
		}
	}
}

// killListed kills the processes in the kernel's list of children, and returns their ids.
func killListed(list []byte) (pids []int) {
	pid := 0
	// A space ends each id. One that the buffer cut short waits for the next round.
	for _, c := range list {
		if c != ' ' {
			pid = pid*10 + int(c-'0')
			continue
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
		// Its process group may hold descendants that fork faster than they are adopted.
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		pids = append(pids, pid)
		pid = 0
	}
	return pids
}
