//go:build linux && (amd64 || arm64)

package confine

import "syscall"

// This file has all that passes between the host and the helper: the descriptors that the helper
// inherits, the plan that it is sent, and the reports that it sends back.

// Name is what a process listing shows for the init.
const Name = "lspfleet-sandbox"

// RoleVariable selects a role when it is in a process's environment. Its name
// changes with the encoding, so that a helper built from another version of
// this package does not misread a plan.
const RoleVariable = "LSPFLEET_SANDBOX_ROLE_3"

// The values of [RoleVariable].
const (
	// RoleInit is process 1 of new namespaces.
	RoleInit = "init"
	// RoleReaper is a subreaper that stays outside the Landlock domain.
	RoleReaper = "reaper"
	// roleGate is the reaper's child: it enters the domain and becomes the program.
	roleGate = "gate"
)

// The descriptors that the init inherits after the program's 0, 1 and 2.
const (
	// ControlFD is a stream socket. It carries the plan in and reports out.
	// The end of its input, whether the host chose it or died, ends the tree.
	ControlFD = 3 + iota
	// OutOfMemoryFD, if open, becomes readable when the tree must end for its size.
	OutOfMemoryFD
	// RulesetFD is the Landlock ruleset, for [RoleReaper].
	RulesetFD
	// CgroupFD is the first of [Plan.Cgroups] descriptors. Each moves whoever
	// writes "0" to it under a limit.
	CgroupFD
	// FDCount is one more than the last of them.
	FDCount = CgroupFD + MaxCgroups
)

// MaxCgroups allows a cgroup each for memory, processes and processor time.
const MaxCgroups = 3

// A Plan is everything that the init does.
type Plan struct {
	Program   string
	Args, Env []string
	Dir       string
	// Scratch has no symbolic link in it.
	Scratch        string
	FileLimitBytes int64
	// Filter is a seccomp program, as the kernel's sock_filter array.
	Filter string
	// Cgroups and HasOutOfMemory say which descriptors of those names are open.
	Cgroups        int
	HasOutOfMemory bool
	// Nice, if set, is the program's nice value.
	Nice int

	// The rest is for [RoleInit].

	UID, GID int
	// ProcessLimit, if set, is the RLIMIT_NPROC of the new user namespace.
	ProcessLimit int
	// Nodes are created on the empty root in order, and then Mounts are made in order.
	Nodes  []Node
	Mounts []Mount
}

// A Node is an entry of the new root's own file system.
type Node struct {
	Kind NodeKind
	Path string
	// Target is a link's text.
	Target string
}

// A NodeKind is the type of a [Node].
type NodeKind uint8

// The kinds of node.
const (
	NodeFolder NodeKind = iota
	NodeFile
	NodeLink
)

// EmptyFile and EmptyFolder are the nodes that a [MountMask] shows.
const (
	EmptyFile   = "/.masks/file"
	EmptyFolder = "/.masks/folder"
)

// A Mount puts something at Path in the new root. Path has no symbolic link in
// it, except that the last element of a mask may be one.
type Mount struct {
	Kind MountKind
	Path string
	// Cover is the node that a mask shows if Path is a folder.
	Cover string
	// Lower, Upper and Work are the folders of a [MountOverlay].
	Lower       []string
	Upper, Work string
}

// A MountKind says what a [Mount] shows.
type MountKind uint8

// The kinds of mount. The first three show what the host has at the same path.
const (
	MountReadOnly MountKind = iota
	MountWritable
	MountDevice
	MountOverlay
	MountProc
	MountMask
)

// A Report is a message from the init: [Started] and later [Exited], or else
// the one step that failed.
type Report struct {
	Step Step
	// Detail names the operation that failed, and Errno is its error.
	Detail string
	Errno  syscall.Errno
	// Status is the program's, for [Exited].
	Status syscall.WaitStatus
}

// A Step is the subject of a [Report]. A failure has a step of its own if the host
// has something different to do or to advise.
type Step uint8

// The steps.
const (
	Started Step = iota
	Exited
	FailedSetup
	FailedHelper
	FailedPrivilege
	FailedProc
	FailedOverlay
	FailedPath
	FailedExec
)

// failure is nil if err is.
func failure(step Step, detail string, err error) *Report {
	if err == nil {
		return nil
	}
	return &Report{Step: step, Detail: detail, Errno: errnoOf(err)}
}

func errnoOf(err error) syscall.Errno {
	if errno, ok := err.(syscall.Errno); ok {
		return errno
	}
	return syscall.EPROTO
}
