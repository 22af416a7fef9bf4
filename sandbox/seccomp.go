//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// This file says which system calls a confined program may make. A known call with no rule is allowed.
// bpf.go compiles the rules.

// lastKnownCall is the newest system call that the rules were reviewed against.
const lastKnownCall = unix.SYS_LISTNS

var namespacesFilter = sync.OnceValues(func() (string, error) { return compile(commonRules()) })

// fixedTimesFilter is namespacesFilter for an overlay with FixedTimes.
var fixedTimesFilter = sync.OnceValues(func() (string, error) {
	// The call does nothing and seems to succeed, since Go's linker gives up on an error.
	const success = 0
	return compile(append(commonRules(), rule{unix.SYS_UTIMENSAT, refuse(success)}))
})

var landlockFilter = sync.OnceValues(func() (string, error) { return compile(slices.Concat(commonRules(), landlockRules())) })

// landlockRules do the work of read-only mounts and of the PID and IPC namespaces.
func landlockRules() []rule {
	denied := refuse(unix.EPERM)
	onlyItself := ifOneOf(0, []uint32{0}, allow, denied)
	// These take a kind of target, and then its id.
	onlyItselfAs := func(process uint32) verdict {
		return ifOneOf(0, []uint32{process}, ifOneOf(1, []uint32{0}, allow, denied), denied)
	}
	// .NET gives its own threads the policy that they have already, by their ids, and gives up on an error.
	// A filter cannot tell those from other processes, so that call does nothing and seems to succeed.
	ignoredIfNormal := ifOneOf(1, []uint32{unix.SCHED_NORMAL}, refuse(0), denied)
	const ioprioWhoProcess = 1
	// The reaper makes these changes for the program, if the file is in the scratch.
	referred := slices.Concat(legacyReferred, []uint32{unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_UTIMENSAT})
	return slices.Concat(
		each(returns(unix.SECCOMP_RET_USER_NOTIF), referred...),
		each(denied, legacyMetadata...),
		each(denied, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_FILE_SETATTR),
		// Programs that copy attributes expect some file systems to have none.
		each(refuse(unix.ENOTSUP),
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT),
		each(denied,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL,
			unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK),
		// The kernel lets these act on any process of the same user.
		each(onlyItself, unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETATTR, unix.SYS_SCHED_SETPARAM),
		[]rule{
			{unix.SYS_SCHED_SETSCHEDULER, ifOneOf(0, []uint32{0}, allow, ignoredIfNormal)},
			{unix.SYS_SETPRIORITY, onlyItselfAs(unix.PRIO_PROCESS)},
			{unix.SYS_IOPRIO_SET, onlyItselfAs(ioprioWhoProcess)},
		},
	)
}

// commonRules hold in both backends.
func commonRules() []rule {
	denied := refuse(unix.EPERM)
	const newNamespace = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

	// A connected stream or packet pair reaches only its other end. A datagram
	// pair could send to any socket that has a path.
	var connected []uint32
	for _, kind := range []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET} {
		connected = append(connected, kind, kind|unix.SOCK_CLOEXEC, kind|unix.SOCK_NONBLOCK, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
	}
	// Requests are allowed by name, since every file system has its own that
	// change a file through a read-only descriptor.
	const fionread, fionbio, fionclex, fioclex = 0x541b, 0x5421, 0x5450, 0x5451
	requests := []uint32{
		unix.TCGETS, unix.TCGETS2, unix.TIOCGWINSZ, unix.TIOCGPGRP,
		fionread, fionbio, fionclex, fioclex, unix.FICLONE, unix.FS_IOC_GETFLAGS,
	}

	return slices.Concat(
		[]rule{
			{unix.SYS_SOCKETPAIR, ifOneOf(0, []uint32{unix.AF_UNIX}, ifOneOf(1, connected, allow, denied), denied)},
			{unix.SYS_CLONE, ifAnyBit(0, newNamespace, denied, allow)},
			{unix.SYS_UNSHARE, ifAnyBit(0, newNamespace|unix.CLONE_NEWTIME, denied, allow)},
			{unix.SYS_IOCTL, ifOneOf(1, requests, allow, refuse(unix.ENOTTY))},
			// A lease on a workspace file would stall the host's writes to it.
			{unix.SYS_FCNTL, ifOneOf(1, []uint32{unix.F_SETLEASE}, denied, allow)},
			// A listener of its own could approve what this filter refers to the reaper.
			{unix.SYS_SECCOMP, ifAnyBit(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, denied, allow)},
		},
		// A filter cannot see what these are asked to do. Callers fall back on ENOSYS.
		each(refuse(unix.ENOSYS),
			unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),
		each(denied,
			// Sockets.
			unix.SYS_SOCKET, unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT, unix.SYS_ACCEPT4,
			// Other processes.
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP,
			unix.SYS_PROCESS_MADVISE, unix.SYS_PROCESS_MRELEASE, unix.SYS_MIGRATE_PAGES, unix.SYS_MOVE_PAGES,
			// Keyrings, which are inherited across namespaces.
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			// Mounts, and ways to files that avoid their paths.
			unix.SYS_SETNS, unix.SYS_LISTNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
			unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR,
			unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_STATMOUNT, unix.SYS_LISTMOUNT,
			unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
			// Parts of the kernel that may be open to all, and that no server needs.
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
		),
		each(denied, legacyDenied...),
	)
}
