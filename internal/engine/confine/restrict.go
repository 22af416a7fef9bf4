//go:build linux && (amd64 || arm64)

package confine

import (
	"syscall"
	"unsafe"
)

// This file has the restrictions that both roles take on: limits, no capabilities, cgroups and the
// seccomp filter. The program inherits them, and can undo none.

// restrict gives up, for this thread and all that it starts, whatever the
// program must not have, except for the seccomp filter.
func restrict(p *Plan) *Report {
	// A core dump may be piped to a handler on the host.
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return failure(FailedSetup, "disable core dumps", err)
	}
	if p.FileLimitBytes > 0 {
		if err := lowerLimit(syscall.RLIMIT_FSIZE, uint64(p.FileLimitBytes)); err != nil {
			return failure(FailedSetup, "limit file size", err)
		}
	}
	if p.ProcessLimit > 0 {
		const processes = 6 // RLIMIT_NPROC
		if err := lowerLimit(processes, uint64(p.ProcessLimit)); err != nil {
			return failure(FailedSetup, "limit processes", err)
		}
	}
	if p.Nice > 0 {
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, p.Nice) // The program can do without.
	}
	const setNoNewPrivs = 38
	if err := prctl(setNoNewPrivs, 1); err != nil {
		return failure(FailedSetup, "set no_new_privs", err)
	}
	err := dropCapabilities()
	return failure(FailedSetup, "drop capabilities", err)
}

func lowerLimit(resource int, to uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: min(limit.Cur, to), Max: min(limit.Max, to)})
}

func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		err := prctl(syscall.PR_CAPBSET_DROP, capability)
		// EINVAL is past the last one. EPERM is a user who may not shrink the
		// bounding set, and for whom no_new_privs already makes it moot.
		if err == syscall.EINVAL || err == syscall.EPERM {
			break
		}
		if err != nil {
			return err
		}
	}
	// Emptying these sets empties the ambient set too.
	const version3 = 0x20080522
	header := struct{ version, pid uint32 }{version: version3}
	var none [2]struct{ effective, permitted, inheritable uint32 }
	return status(syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0))
}

// installFilter applies to this thread and all that it starts.
func installFilter(filter string, flags uintptr) (int, error) {
	const setModeFilter = 1
	instructions := make([]syscall.SockFilter, len(filter)/syscall.SizeofSockFilter)
	first := unsafe.SliceData(instructions)
	raw := unsafe.Slice((*byte)(unsafe.Pointer(first)), len(instructions)*syscall.SizeofSockFilter)
	copy(raw, filter)
	program := syscall.SockFprog{Len: uint16(len(instructions)), Filter: first}
	return result(syscall.Syscall(sysSeccomp, setModeFilter, flags, uintptr(unsafe.Pointer(&program))))
}

// joinCgroups puts this thread, and all that it starts, under the limits.
func joinCgroups(p *Plan) *Report {
	for i := range p.Cgroups {
		if err := descriptor(CgroupFD + i).write([]byte("0")); err != nil {
			return failure(FailedSetup, "join a cgroup", err)
		}
	}
	return nil
}
