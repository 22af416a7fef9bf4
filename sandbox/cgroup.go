//go:build linux && (amd64 || arm64)

package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A cgroup is a kernel memory limit for one tree. A nil one is no limit.
type cgroup struct {
	path       string
	limitBytes int64
	// lock is the folder, locked for as long as this host needs it.
	lock int
	// join is the file that admits its writer.
	join int
	// event is an eventfd for version 1, which kills one process and not the
	// tree, so that the helper must end the rest. Otherwise it is -1.
	event int
}

// A hierarchy is the cgroup below which this host may create its own.
type hierarchy struct {
	path    string
	unified bool
}

const cgroupPrefix = "lspfleet-sandbox-"

// ownCgroupPrefix spares a sweep the cgroups that this host knows to be in use.
var ownCgroupPrefix = sync.OnceValue(func() string { return cgroupPrefix + rand.Text()[:12] + "-" })

var hostHierarchy = sync.OnceValues(func() (hierarchy, bool) {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	h, ok := findHierarchy(string(membership), string(mounts))
	if ok && h.unified {
		h.path, ok = delegated(h.path)
	}
	return h, ok && unix.Access(h.path, unix.W_OK) == nil
})

// findHierarchy locates the process's own memory cgroup, given its cgroup and mountinfo files.
func findHierarchy(membership, mounts string) (h hierarchy, ok bool) {
	hasMemory := func(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }
	var own string
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) == 3 && (hasMemory(fields[1]) || fields[1] == "" && own == "") {
			own, h.unified = fields[2], fields[1] == ""
		}
	}
	// A cgroup outside the cgroup namespace is shown with "..".
	if own != filepath.Clean(own) {
		return h, false
	}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, source := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(source) < 3 || !within(own, mount[3]) {
			continue
		}
		if h.unified && source[0] == "cgroup2" || !h.unified && source[0] == "cgroup" && hasMemory(source[2]) {
			h.path = filepath.Join(mount[4], strings.TrimPrefix(own, mount[3]))
			return h, true
		}
	}
	return h, false
}

// delegated returns the version 2 cgroup whose children can have memory limits.
// Below the root, one with processes in it cannot be such, so a host to which
// a subtree is delegated runs in a leaf of it.
func delegated(own string) (string, bool) {
	limitsChildren := func(path string) bool {
		controllers, _ := os.ReadFile(filepath.Join(path, "cgroup.subtree_control"))
		return slices.Contains(strings.Fields(string(controllers)), "memory")
	}
	if limitsChildren(own) {
		return own, true
	}
	parent := filepath.Dir(own)
	for _, name := range []string{"user.delegate", "trusted.delegate"} {
		var mark [1]byte
		if _, err := unix.Getxattr(parent, name, mark[:]); err == nil && mark[0] == '1' {
			return parent, limitsChildren(parent)
		}
	}
	return "", false
}

// newCgroup returns nil where no kernel limit is to be had.
func newCgroup(limitBytes int64) *cgroup {
	if limitBytes == 0 {
		return nil
	}
	h, ok := hostHierarchy()
	if !ok {
		return nil
	}
	h.sweep()
	// Another host's sweep may take a cgroup between its creation and its lock.
	for range 3 {
		c := &cgroup{path: filepath.Join(h.path, ownCgroupPrefix()+rand.Text()[:12]), limitBytes: limitBytes, lock: -1, join: -1, event: -1}
		if unix.Mkdir(c.path, 0o755) != nil {
			break
		}
		if c.configure(h.unified) == nil {
			return c
		}
		c.remove()
	}
	return nil
}

// sweep removes the cgroups of hosts that were killed. The kernel refuses to
// remove one that still has a process.
func (h hierarchy) sweep() {
	folder, err := os.Open(h.path)
	if err != nil {
		return
	}
	defer release(folder)
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if !strings.HasPrefix(name, cgroupPrefix) || strings.HasPrefix(name, ownCgroupPrefix()) {
			continue
		}
		path := filepath.Join(h.path, name)
		if lock, err := lockFolder(path); err == nil {
			_ = unix.Rmdir(path)
			releaseFD(lock)
		}
	}
}

func lockFolder(path string) (int, error) {
	fd, err := unix.Open(path, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); err != nil {
		releaseFD(fd)
		return -1, err
	}
	return fd, nil
}

func (c *cgroup) configure(unified bool) (err error) {
	if c.lock, err = lockFolder(c.path); err != nil {
		return err
	}
	limit := strconv.FormatInt(c.limitBytes, 10)
	// The files for swap are missing where swap is not accounted.
	if unified {
		_ = c.write("memory.swap.max", "0")
		c.join, err = c.open("cgroup.procs", unix.O_WRONLY)
		return errors.Join(err, c.write("memory.max", limit), c.write("memory.oom.group", "1"))
	}
	if err := c.write("memory.limit_in_bytes", limit); err != nil {
		return err
	}
	_ = c.write("memory.memsw.limit_in_bytes", limit)
	// A thread that moves only itself avoids a machine-wide lock.
	if c.join, err = c.open("tasks", unix.O_WRONLY); err != nil {
		return err
	}
	if c.event, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return err
	}
	subject, err := c.open("memory.oom_control", unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer releaseFD(subject)
	return c.write("cgroup.event_control", fmt.Sprintf("%d %d", c.event, subject))
}

func (c *cgroup) open(name string, flags int) (int, error) {
	return unix.Openat(c.lock, name, flags|unix.O_CLOEXEC, 0)
}

func (c *cgroup) write(name, value string) error {
	fd, err := c.open(name, unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer releaseFD(fd)
	_, err = unix.Write(fd, []byte(value))
	return err
}

func (c *cgroup) joinFD() uintptr {
	if c == nil {
		return noFD
	}
	return uintptr(c.join)
}

func (c *cgroup) outOfMemoryFD() uintptr {
	if c == nil {
		return noFD
	}
	return uintptr(c.event)
}

// outOfMemory reports whether the kernel ran out of memory to give the tree.
// Version 1 says so too when it is the host's own cgroup that ran out.
func (c *cgroup) outOfMemory() bool {
	if c == nil {
		return false
	}
	if c.event >= 0 {
		var count [8]byte
		_, err := unix.Read(c.event, count[:])
		return err == nil
	}
	events, _ := readAt(c.lock, "memory.events", nil)
	return field(events, "\noom_kill ") > 0
}

// remove leaves a cgroup that is not empty to another host's sweep.
func (c *cgroup) remove() {
	if c == nil {
		return
	}
	_ = unix.Rmdir(c.path)
	for _, fd := range []int{c.join, c.event, c.lock} {
		if fd >= 0 {
			releaseFD(fd)
		}
	}
}
