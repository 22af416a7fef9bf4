//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file measures a confined tree's memory, by reading /proc. In namespaces that is the tree's own
// /proc. Under Landlock it is the host's, where the tree is the helper's descendants.

// MemoryBytes adds up the anonymous, shared and swapped memory of every process
// but the helper. Pages of files are left out: the kernel can drop them.
func (p *process) MemoryBytes() (total int64, err error) {
	err = p.visitMembers(func(c *census, pid string) { total += c.memoryBytes(pid) })
	return total, err
}

// visitMembers visits every process but the helper.
func (p *process) visitMembers(visit func(c *census, pid string)) error {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.reaped {
		return nil
	}
	path := "/proc"
	if p.role == confine.RoleInit {
		path = "/proc/" + strconv.Itoa(p.pid) + "/root/proc"
	}
	proc, err := unix.Open(path, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	isGone := errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH)
	if isGone || errors.Is(err, unix.EACCES) && p.exiting() {
		return nil
	}
	if err != nil {
		return fmt.Errorf("sandbox: cannot measure memory: %w", &os.PathError{Op: "open", Path: path, Err: err})
	}
	defer releaseFD(proc)

	c := newCensus(proc)
	var members []string
	if p.role == confine.RoleInit {
		members = slices.DeleteFunc(c.numbered("."), func(pid string) bool { return pid == "1" })
	} else {
		members = c.descendants(strconv.Itoa(p.pid))
	}
	for _, pid := range members {
		visit(&c, pid)
	}
	return nil
}

// exiting reports whether the helper has given up its memory, after which only
// root may look into it.
func (p *process) exiting() bool {
	sizes, _ := readAt(unix.AT_FDCWD, "/proc/"+strconv.Itoa(p.pid)+"/statm", nil)
	return bytes.HasPrefix(sizes, []byte("0 "))
}

// A census reads a /proc. A process that ends meanwhile counts for nothing.
type census struct {
	proc   int
	buffer []byte
}

func newCensus(proc int) census { return census{proc: proc, buffer: make([]byte, 0, 4096)} }

// read returns bytes that are valid until the next call.
func (c *census) read(path string) []byte {
	c.buffer, _ = readAt(c.proc, path, c.buffer[:0])
	return c.buffer
}

// numbered lists the processes or threads in a folder.
func (c *census) numbered(path string) (ids []string) {
	fd, err := unix.Openat(c.proc, path, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer releaseFD(fd)
	if path == "." {
		// Processes follow the fixed entries, from this offset on.
		const firstProcessEntry = 256
		_, _ = unix.Seek(fd, firstProcessEntry, unix.SEEK_SET)
	}
	buffer := c.buffer[:cap(c.buffer)]
	for {
		n, err := unix.Getdents(fd, buffer)
		if n <= 0 || err != nil {
			return slices.DeleteFunc(ids, func(name string) bool { return name[0] < '0' || name[0] > '9' })
		}
		_, _, ids = unix.ParseDirent(buffer[:n], -1, ids)
	}
}

// children lists the processes that one thread has started or adopted.
func (c *census) children(pid, thread string) []string {
	list := c.read(pid + "/task/" + thread + "/children")
	return strings.Fields(string(list))
}

func (c *census) descendants(reaper string) []string {
	// Orphans go to the reaper's first thread, which also started the program.
	found := c.children(reaper, reaper)
	for i := 0; i < len(found); i++ {
		for _, thread := range c.numbered(found[i] + "/task") {
			found = append(found, c.children(found[i], thread)...)
		}
	}
	// A process is met twice if it changes parent during the walk.
	slices.Sort(found)
	return slices.Compact(found)
}

func (c *census) memoryBytes(pid string) int64 {
	if justForked(c.stat(pid)) {
		return 0
	}
	status := c.read(pid + "/status")
	kibibytes := field(status, "\nRssAnon:") + field(status, "\nRssShmem:") + field(status, "\nVmSwap:")
	return kibibytes << 10
}

// justForked reports whether a process is presumably on its way to exec. Until
// then it shows all of its parent's memory as its own.
func justForked(fields [][]byte) bool {
	const (
		flagsField, startField = 6, 19
		forkedWithoutExec      = 0x40
		tick                   = 10 * time.Millisecond
	)
	if len(fields) <= startField {
		return false
	}
	flags := field(fields[flagsField], "")
	if flags&forkedWithoutExec == 0 {
		return false
	}
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		return false
	}
	started := time.Duration(field(fields[startField], "")) * tick
	age := time.Duration(now.Nano()) - started
	return age < time.Second
}

// field returns the number after label, or 0.
func field(text []byte, label string) (n int64) {
	_, rest, _ := bytes.Cut(text, []byte(label))
	for _, digit := range bytes.TrimLeft(rest, " \t") {
		if digit < '0' || digit > '9' {
			break
		}
		n = n*10 + int64(digit-'0')
	}
	return n
}

// readAt appends a file to buffer, without the extra system calls of package os.
func readAt(dir int, path string, buffer []byte) ([]byte, error) {
	fd, err := unix.Openat(dir, path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return buffer, err
	}
	defer releaseFD(fd)
	for {
		buffer = slices.Grow(buffer, 512)
		n, err := unix.Read(fd, buffer[len(buffer):cap(buffer)])
		if n <= 0 {
			return buffer, err
		}
		buffer = buffer[:len(buffer)+n]
	}
}
