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

	"golang.org/x/sys/unix"
)

// This file has the kernel enforce a tree's limits on memory, processes and processor time. Each tree
// gets cgroups of its own where the host may make them, and else goes without.

// A cgroup holds one tree to the limits of one hierarchy.
type cgroup struct {
	path    string
	unified bool
	has     []controller
	// lock is the folder, locked for as long as this host needs it.
	lock int
	// join is the file that admits its writer.
	join int
	// event is an eventfd for version 1 of the memory controller, which kills one
	// process and not the tree, so that the helper must end the rest.
	event int
	// refusals is the file that counts the processes that were not allowed.
	refusals int
}

// cgroups are all of one tree's. There are none where no kernel limit is to be had.
type cgroups []*cgroup

func limitOf(spec Spec, c controller) int64 {
	switch c {
	case memoryController:
		return spec.MemoryLimitBytes
	case pidsController:
		return int64(spec.ProcessLimit)
	default:
		return int64(spec.CPULimitPercent)
	}
}

func newCgroups(spec Spec) (all cgroups) {
	wanted := map[hierarchy][]controller{}
	for _, c := range controllers {
		needed := limitOf(spec, c) > 0 || c == cpuController && spec.LowPriority
		if h, ok := hostHierarchies()[c]; ok && needed {
			wanted[h] = append(wanted[h], c)
		}
	}
	for h, has := range wanted {
		if c := h.create(has, spec); c != nil {
			all = append(all, c)
		}
	}
	return all
}

func (h hierarchy) create(has []controller, spec Spec) *cgroup {
	h.sweep()
	// Another host's sweep may take a cgroup between its creation and its lock.
	for range 3 {
		c := &cgroup{
			path:    filepath.Join(h.path, ownCgroupPrefix()+rand.Text()[:12]),
			unified: h.unified,
			has:     has,
			// No descriptor is open yet.
			lock: -1, join: -1, event: -1, refusals: -1,
		}
		if err := unix.Mkdir(c.path, 0o755); err != nil {
			break
		}
		if err := c.configure(spec); err == nil {
			return c
		}
		c.remove()
	}
	return nil
}

func (c *cgroup) configure(spec Spec) (err error) {
	c.lock, err = lockFolder(c.path)
	if err != nil {
		return err
	}
	// In version 1, a thread that moves only itself avoids a machine-wide lock.
	members := "tasks"
	if c.unified {
		members = "cgroup.procs"
		if err := c.admitProcesses(); err != nil {
			return err
		}
	}
	c.join, err = c.open(members, unix.O_WRONLY)
	for _, controller := range c.has {
		limitErr := c.limit(controller, limitOf(spec, controller))
		err = errors.Join(err, limitErr)
	}
	return err
}

// admitProcesses allows for a parent that has both processes and controllers for its children, as a
// container's may. That is a threaded domain, whose children take no process until they are threaded.
func (c *cgroup) admitProcesses() error {
	kind, _ := os.ReadFile(filepath.Join(c.path, "cgroup.type")) // a kernel without it has no such domains
	if strings.TrimSpace(string(kind)) != "domain invalid" {
		return nil
	}
	return c.write("cgroup.type", "threaded")
}

func (c *cgroup) limit(kind controller, to int64) error {
	switch kind {
	case memoryController:
		return c.limitMemory(strconv.FormatInt(to, 10))
	case pidsController:
		return c.limitProcesses(strconv.FormatInt(to, 10))
	case cpuController:
		c.limitCPU(to)
	}
	return nil
}

func (c *cgroup) limitMemory(bytes string) (err error) {
	// The files for swap are missing where swap is not accounted.
	if c.unified {
		_ = c.write("memory.swap.max", "0")
		maxErr := c.write("memory.max", bytes)
		groupErr := c.write("memory.oom.group", "1")
		return errors.Join(maxErr, groupErr)
	}
	if err := c.write("memory.limit_in_bytes", bytes); err != nil {
		return err
	}
	_ = c.write("memory.memsw.limit_in_bytes", bytes)
	c.event, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return err
	}
	subject, err := c.open("memory.oom_control", unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer releaseFD(subject)
	return c.write("cgroup.event_control", fmt.Sprintf("%d %d", c.event, subject))
}

func (c *cgroup) limitProcesses(count string) (err error) {
	c.refusals, err = c.open("pids.events", unix.O_RDONLY)
	writeErr := c.write("pids.max", count)
	return errors.Join(err, writeErr)
}

// limitCPU may fail: a kernel can lack quotas, and version 1 refuses one above the
// host's own. The cgroup still gives the tree one share, however many its threads.
func (c *cgroup) limitCPU(percent int64) {
	if percent == 0 {
		return
	}
	const periodMicros = 100_000 // the kernel's default
	name := "cpu.cfs_quota_us"
	if c.unified {
		name = "cpu.max"
	}
	_ = c.write(name, strconv.FormatInt(percent*periodMicros/100, 10))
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

// with returns the cgroup that has a controller, or nil.
func (all cgroups) with(wanted controller) *cgroup {
	if i := slices.IndexFunc(all, func(c *cgroup) bool { return slices.Contains(c.has, wanted) }); i >= 0 {
		return all[i]
	}
	return nil
}

func (all cgroups) outOfMemoryFD() uintptr {
	if c := all.with(memoryController); c != nil {
		return uintptr(c.event)
	}
	return noFD
}

// outOfMemory reports whether the kernel ran out of memory to give the tree.
// Version 1 says so too when it is the host's own cgroup that ran out.
func (all cgroups) outOfMemory() bool {
	c := all.with(memoryController)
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

// outOfProcesses reports whether the kernel has refused the tree a process or thread.
func (all cgroups) outOfProcesses() bool {
	c := all.with(pidsController)
	if c == nil {
		return false
	}
	var events [64]byte
	n, _ := unix.Pread(c.refusals, events[:], 0)
	return field(events[:max(n, 0)], "max ") > 0
}

func (all cgroups) remove() {
	for _, c := range all {
		c.remove()
	}
}

// remove leaves a cgroup that is not empty to another host's sweep.
func (c *cgroup) remove() {
	_ = unix.Rmdir(c.path)
	for _, fd := range []int{c.join, c.event, c.refusals, c.lock} {
		if fd >= 0 {
			releaseFD(fd)
		}
	}
}
