//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The probe is this test binary, run inside the sandbox. It does what it is
// asked on its standard input, and says what happened.

type probeRequest struct {
	Action string
	Args   []string
}

type probeReply struct {
	Output string
	Error  string
	Errno  syscall.Errno
}

func runProbe() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request probeRequest
		if in.Decode(&request) != nil {
			return
		}
		var reply probeReply
		var err error
		if reply.Output, err = ask(request.Action, request.Args); errors.Is(err, errNotAQuestion) {
			err = act(request.Action, request.Args)
		}
		if err != nil {
			reply.Error = err.Error()
			reply.Errno, _ = errors.AsType[syscall.Errno](err)
		}
		if out.Encode(reply) != nil {
			return
		}
	}
}

var errNotAQuestion = errors.New("not a question")

func ask(action string, a []string) (string, error) {
	switch action {
	case "read":
		data, err := os.ReadFile(a[0])
		return string(data), err
	case "list":
		entries, err := os.ReadDir(a[0])
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return strings.Join(names, " "), err
	case "readlink":
		return os.Readlink(a[0])
	case "stat":
		info, err := os.Stat(a[0])
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%o %d", info.Mode().Perm(), info.ModTime().Unix()), nil
	case "args":
		return strings.Join(os.Args[1:], "|"), nil
	case "environ":
		return strings.Join(os.Environ(), " "), nil
	case "getwd":
		return unix.Getwd()
	case "leads":
		session, err := unix.Getsid(0)
		return strconv.FormatBool(session == os.Getpid() && unix.Getpgrp() == os.Getpid()), err
	case "read-only":
		var stat unix.Statfs_t
		err := unix.Statfs(a[0], &stat)
		return strconv.FormatBool(stat.Flags&unix.ST_RDONLY != 0), err
	case "inherited":
		// What the probe's own runtime opens is close-on-exec.
		var fds []string
		for fd := range 1024 {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				fds = append(fds, strconv.Itoa(fd))
			}
		}
		return strings.Join(fds, " "), nil
	case "children":
		// Each waits for a line that never comes.
		var never [2]int
		err, started := unix.Pipe2(never[:], unix.O_CLOEXEC), 0
		for range number(a[0]) {
			if _, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", "read line"}, &syscall.ProcAttr{Files: []uintptr{uintptr(never[0])}}); err == nil {
				started++
			}
		}
		return strconv.Itoa(started), err
	case "spin":
		for began := time.Now(); time.Since(began) < time.Duration(number(a[0]))*time.Millisecond; {
			runtime.Gosched()
		}
		return "", nil
	case "run":
		output, err := exec.Command(a[0], a[1:]...).CombinedOutput()
		return string(output), err
	}
	return "", errNotAQuestion
}

func act(action string, a []string) error {
	switch action {
	case "write":
		return os.WriteFile(a[0], []byte(a[1]), 0o644)
	case "append":
		return withOpen(a[0], unix.O_WRONLY|unix.O_APPEND|unix.O_NONBLOCK, func(fd int) error { return second(unix.Write(fd, []byte("+"))) })
	case "truncate":
		return os.Truncate(a[0], 0)
	case "open-truncating":
		return withOpen(a[0], unix.O_RDONLY|unix.O_TRUNC, func(int) error { return nil })
	case "remove":
		return os.RemoveAll(a[0])
	case "mkdir":
		return os.Mkdir(a[0], 0o755)
	case "rename":
		return os.Rename(a[0], a[1])
	case "link":
		return os.Link(a[0], a[1])
	case "symlink":
		return os.Symlink(a[0], a[1])
	case "chmod":
		return os.Chmod(a[0], 0o751)
	case "fchmod":
		return withOpen(a[0], unix.O_RDONLY, func(fd int) error { return unix.Fchmod(fd, 0o751) })
	case "chmod-by-proc":
		return withOpen(a[0], unix.O_PATH, func(fd int) error { return os.Chmod(fmt.Sprint("/proc/self/fd/", fd), 0o751) })
	case "chmod-at":
		return withOpen(a[0], unix.O_PATH, func(fd int) error { return unix.Fchmodat(fd, a[1], 0o751, 0) })
	case "chown":
		return os.Chown(a[0], os.Getuid(), os.Getgid())
	case "touch":
		return os.Chtimes(a[0], time.Unix(1000, 0), time.Unix(1000, 0))
	case "touch-link":
		return unix.UtimesNanoAt(unix.AT_FDCWD, a[0], []unix.Timespec{{Sec: 1000}, {Sec: 1000}}, unix.AT_SYMLINK_NOFOLLOW)
	case "touch-open":
		return withOpen(a[0], unix.O_RDONLY, func(fd int) error {
			times := [2]unix.Timespec{{Sec: 1000}, {Sec: 1000}}
			return errnoError(unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0))
		})
	case "setxattr":
		return unix.Setxattr(a[0], "user.probe", []byte("x"), 0)
	case "setflags":
		const noDump = 0x40
		return withOpen(a[0], unix.O_RDONLY, func(fd int) error {
			flags, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
			return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags|noDump))
		})
	case "lease":
		return withOpen(a[0], unix.O_RDONLY, func(fd int) error { return second(unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)) })
	case "dial":
		return second(net.Dial(a[0], a[1]))
	case "send-from-pair":
		pair, err := unix.Socketpair(unix.AF_UNIX, number(a[0]), 0)
		if err != nil {
			return err
		}
		return unix.Sendto(pair[0], []byte("x"), 0, &unix.SockaddrUnix{Name: a[1]})
	case "echo-over-pair":
		pair, err := unix.Socketpair(unix.AF_UNIX, number(a[0]), 0)
		if err != nil {
			return err
		}
		return errors.Join(second(unix.Write(pair[0], []byte("x"))), second(unix.Read(pair[1], make([]byte, 1))))
	case "syscall":
		var n [4]uintptr
		for i, text := range a {
			n[i] = uintptr(number(text))
		}
		return errnoError(unix.Syscall6(n[0], n[1], n[2], n[3], 0, 0, 0))
	case "signal":
		return unix.Kill(number(a[0]), unix.SIGKILL)
	case "signal-parent":
		return unix.Kill(os.Getppid(), unix.SIGKILL)
	case "read-parent":
		return second(os.ReadFile(fmt.Sprintf("/proc/%d/%s", os.Getppid(), a[0])))
	case "limit":
		return unix.Prlimit(number(a[0]), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 9, Max: 9}, nil)
	case "renice":
		return unix.Setpriority(unix.PRIO_PROCESS, number(a[0]), 19)
	case "shm":
		return second(unix.SysvShmAttach(number(a[0]), 0, 0))
	case "new-user-namespace":
		cmd := exec.Command("/bin/true")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
		return cmd.Run()
	case "daemon":
		return startDaemon(a[0])
	case "hold":
		return hold(number(a[0]))
	case "exit":
		syscall.Exit(number(a[0]))
	}
	panic("unknown action " + action)
}

// startDaemon leaves an orphan in a session of its own, which holds some MiB
// and the probe's standard error.
func startDaemon(mebibytes string) error {
	cmd := exec.Command("/bin/sh", "-c", `"$0" "$1" &`, os.Args[0], mebibytes)
	cmd.Env = []string{roleVariable + "=daemon"}
	cmd.Stderr = os.Stderr
	// Output returns when the daemon is ready, and closes its standard output.
	return second(cmd.Output())
}

func runDaemon() {
	if err := errors.Join(second(unix.Setsid()), hold(number(os.Args[1])), os.Stdout.Close()); err != nil {
		panic(err)
	}
	never, keptOpen, err := os.Pipe()
	if err != nil {
		panic(err)
	}
	defer release(keptOpen)
	_, _ = io.Copy(io.Discard, never)
}

// hold takes memory outside the Go heap, which the race detector would multiply.
func hold(mebibytes int) error {
	return second(unix.Mmap(-1, 0, mebibytes<<20+1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE))
}

func withOpen(path string, flags int, use func(fd int) error) error {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer releaseFD(fd)
	return use(fd)
}

func second[T any](_ T, err error) error { return err }

func errnoError(_, _ uintptr, errno syscall.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}
