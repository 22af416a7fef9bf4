package sandbox

// This file has the contract between the engine and a backend.

import (
	"context"
	"errors"
	"os"
)

// A Backend starts confined processes. It is safe for concurrent use.
type Backend interface {
	// Start runs spec.Program in confinement, or not at all. It returns once
	// the program has been executed. ctx bounds the start, not the life of the
	// process. After an error no process is left.
	Start(ctx context.Context, spec Spec) (Process, error)
}

// A Process is a confined program and all of its descendants. Its methods are
// safe for concurrent use.
//
// A process may also have a method Outdated() string. It returns a path that the
// program should be able to read but cannot, since it was made after the start,
// or else "". The engine then replaces the server.
//
// It may also have a method OutOfProcesses() bool, which reports that the tree has
// been refused a process or thread. The engine then trusts none of its answers.
//
// It may also have a method Hurry() bool, which undoes [Spec.LowPriority] as far as the
// system allows, and reports whether that was all the way.
//
// It may also have a method Effort() (time.Duration, bool). That gives the processor time
// that the tree has used, and says whether any thread wants a processor now. The engine
// then waits longer for a tree that is at work.
type Process interface {
	// PID is the host's id for the process at the top of the tree.
	PID() int
	// Kill ends the whole tree. It does not block, and is harmless when the
	// tree is already gone.
	Kill()
	// Wait returns when the program has exited and the rest of its tree has
	// been ended and reaped. The error describes an exit status other than 0,
	// and wraps [ErrMemoryLimit] if the kernel ended the tree for its size, or
	// [ErrProcessLimit] if it refused the tree a process. For an exit status or
	// a signal it has a method ExitCode() int, which gives -1 for a signal.
	// The engine calls Wait exactly once.
	Wait() error
	// MemoryBytes measures the memory that the tree holds now.
	MemoryBytes() (int64, error)
}

// A Spec says what to run and what it may reach. All paths are absolute, and
// the program sees each at the same path as the host does.
type Spec struct {
	Program string
	// Args does not include the program's name.
	Args []string
	// Env is the whole environment, as NAME=value.
	Env []string
	// Stdin, Stdout and Stderr are the only descriptors that the program
	// inherits. The caller closes its copies after Start.
	Stdin, Stdout, Stderr *os.File

	// Workspace is read-only.
	Workspace string
	// Dir is the working directory. Empty means Workspace.
	Dir string
	// ReadPaths are files and folders that are readable beside the workspace
	// and the system's folders. They may be or pass through symbolic links.
	// One that does not exist is skipped.
	ReadPaths []string
	// Secrets must not be readable, though they lie in a readable folder.
	Secrets []Secret

	// Scratch is an existing folder, and the only writable one. It may hold
	// what an earlier process left there. The backend may keep files of its
	// own beside it: the caller removes Scratch's parent as a whole.
	Scratch string
	// Template, if set, is a folder whose contents appear in Scratch. Nothing
	// that the program does may change it. It is the same on every start with
	// a given Scratch, which then serves one process at a time.
	Template string

	// RunsWorkspaceCode says that the program is meant to run code from the workspace.
	RunsWorkspaceCode bool
	// LowPriority has the tree give way to whatever else needs a processor.
	LowPriority bool

	// MemoryLimitBytes bounds the tree and FileLimitBytes bounds each file
	// that it writes, where the kernel can enforce that. Zero is no bound.
	MemoryLimitBytes, FileLimitBytes int64
	// ProcessLimit bounds the tree's processes and threads together, and
	// CPULimitPercent its processor time, where 100 is one core. Likewise.
	ProcessLimit, CPULimitPercent int
}

// A Secret is a file or folder to keep from the program.
type Secret struct {
	Path string
	// Harmless marks a file that is of a secret kind but holds no credential,
	// such as an ordinary .git/config. A backend that cannot hide it may
	// start all the same.
	Harmless bool
}

// ErrMemoryLimit reports that a tree was ended for passing
// [Spec.MemoryLimitBytes].
var ErrMemoryLimit = errors.New("memory limit exceeded")

// ErrProcessLimit reports that a tree was refused a process or thread beyond
// [Spec.ProcessLimit].
var ErrProcessLimit = errors.New("process limit exceeded")

// Namespaces is the default backend: user, mount, PID, IPC and network
// namespaces, and a seccomp filter.
type Namespaces struct {
	// Helper is the executable that sets up the confinement: any program that
	// imports this package. Empty means the running executable.
	Helper string
}

// Landlock is the backend for hosts without user namespaces: Landlock rules
// and a seccomp filter.
type Landlock struct {
	// Helper is as for [Namespaces].
	Helper string
	// AcceptGaps names the promises that the operator can do without. Start
	// refuses to run a program if it cannot keep any other.
	AcceptGaps []Gap
}

// A Gap names a promise that a backend cannot always keep.
type Gap string

const (
	// GapReadableSecrets is the gap of a secret that lies in a readable folder.
	GapReadableSecrets Gap = "readable-secrets"
	// GapSecretNames is a far smaller gap for the same case. The secrets stay
	// unreadable, but the names in a secret folder can be listed. A file that is
	// made later in a folder above a secret cannot be read either: see [Process].
	GapSecretNames Gap = "secret-names"
	// GapSignals is the gap of kernels before 6.12: the program can signal the
	// user's other processes, among them the one that is to end its tree.
	GapSignals Gap = "signals"
	// GapTruncation is the gap of kernels before 6.2: the program can empty
	// the user's files.
	GapTruncation Gap = "truncation"
)

// Gaps lists the gaps that [Landlock] can accept.
func Gaps() []Gap { return []Gap{GapReadableSecrets, GapSignals, GapTruncation, GapSecretNames} }
