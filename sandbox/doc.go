// Package sandbox starts a language server in confinement and ends its whole
// process tree.
//
// The engine starts every server through a [Backend]. [Namespaces] and [Landlock]
// are for Linux, and on other systems refuse to start anything. [Unconfined] has no
// sandbox, and runs on macOS and Windows too. A host may also supply its own.
//
// SECURITY.md has the promises, which the engine trusts any backend to keep. A program must see each path where the host
// does, since file URIs are not translated, and its tree must end when the host is killed. Under a host's own backend, a
// checker is started like a server, on a tree of copies in its scratch.
//
// # What every program can read
//
//   - /bin, /sbin and the /lib folders; in /usr and /usr/local, those and libexec, include and share.
//   - In /etc: alternatives, the dynamic loader's cache, passwd, group, nsswitch.conf, localtime, os-release and
//     OpenSSL's configuration.
//   - In /dev: null, zero, full, random and urandom.
//   - A read-only /proc: a private one with Namespaces; with Landlock, the main process's own entry and the machine's
//     figures for processors and memory.
//
// A seccomp filter also refuses sockets other than connected pairs, io_uring, bpf, perf_event_open, userfaultfd,
// keyrings, file leases, all but a few ioctl requests, 32-bit and x32 calls, and calls newer than the filter.
//
// A program can take an advisory lock on a file that it can read, and read from a FIFO there. With Namespaces it can also
// write to that FIFO, unless the kernel is 5.19 or later with Landlock enabled.
//
// # Landlock
//
// It needs a kernel with CONFIG_PROC_CHILDREN, since a subreaper ends the tree. If something else kills the subreaper,
// the main process ends with it, but its descendants may live on, still confined.
//
//   - A program can stat and watch any path that the user can, read its link target and extended attributes, and see the
//     host's tables of mounts and sockets.
//   - Only the main process can read its /proc/self, so Node's process.memoryUsage throws in a child.
//   - The subreaper carries out chmod and utimensat in the scratch. They fail if Yama's ptrace_scope keeps it from
//     reading the caller's memory, or if a container's runtime holds a seccomp listener. chown and setting extended
//     attributes always fail.
//   - A rule admits all below a folder. So to hide a secret, each folder above it gets a rule for each of its other
//     entries. A file that is later made or replaced directly in such a folder has no rule, and the next call starts a
//     new server.
//   - Programs get none of the user's caches, and a copy of a warm template.
//
// # Limits
//
// The kernel holds a tree to its limits where the host may create a cgroup, named lspfleet-sandbox-*, with the memory,
// pids or cpu controller. In version 1, the host's own cgroup must be writable, and if that itself runs out of memory,
// every server ends. In version 2, the controller must be in cgroup.subtree_control of the host's cgroup, or of its
// parent if that is delegated; the engine does not enable it. CI tests version 1. Version 2 was tested on Linux 6.1, with
// Namespaces.
//
// With no cgroup, memory is measured as anonymous, shared and swapped pages, and a program can hold memory that this
// misses. Processes are then bounded only with Namespaces, from Linux 5.14, for a host that is not root.
//
// # The helper
//
// The sandbox is set up by a second run of the host's executable, which stays as the program's parent under the name
// lspfleet-sandbox. A package initialiser takes that run over, so main never runs there. C constructors, and the
// initialisers of Go packages that do not depend on os, do run first, unconfined. A helper refuses to act if it is
// set-user-ID or has file capabilities. Any executable that imports the same version of this package can be the helper
// instead.
package sandbox
