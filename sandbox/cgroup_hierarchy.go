//go:build linux && (amd64 || arm64)

package sandbox

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// This file finds where the host may make cgroups, in version 1 or 2 of the kernel's interface, and
// removes those that killed hosts have left there.

// A controller is one of the kernel's kinds of limit.
type controller string

const (
	memoryController controller = "memory"
	pidsController   controller = "pids"
	cpuController    controller = "cpu"
)

var controllers = []controller{memoryController, pidsController, cpuController}

// A hierarchy is the cgroup below which this host may create its own. Version 2
// has one for all controllers, and version 1 mostly one for each.
type hierarchy struct {
	path    string
	unified bool
}

const cgroupPrefix = "lspfleet-sandbox-"

// ownCgroupPrefix spares a sweep the cgroups that this host knows to be in use.
var ownCgroupPrefix = sync.OnceValue(func() string { return cgroupPrefix + rand.Text()[:12] + "-" })

// hostHierarchies has the controllers that this host may use.
var hostHierarchies = sync.OnceValue(func() map[controller]hierarchy {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	usable := map[controller]hierarchy{}
	for _, c := range controllers {
		h, ok := findHierarchy(c, string(membership), string(mounts))
		if ok && h.unified {
			h.path, ok = delegated(c, h.path)
		}
		if ok && unix.Access(h.path, unix.W_OK) == nil {
			usable[c] = h
		}
	}
	return usable
})

// findHierarchy locates the process's own cgroup for a controller, given its cgroup and mountinfo files.
func findHierarchy(c controller, membership, mounts string) (h hierarchy, ok bool) {
	own, unified := ownCgroup(c, membership)
	h.unified = unified
	// A cgroup outside the cgroup namespace is shown with "..".
	if own != filepath.Clean(own) {
		return h, false
	}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, source := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(source) < 3 {
			continue
		}
		root, mountPoint := mount[3], mount[4]
		fileSystem, options := source[0], source[2]
		hasController := fileSystem == "cgroup" && c.isIn(options)
		if unified {
			hasController = fileSystem == "cgroup2"
		}
		if hasController && within(own, root) {
			h.path = filepath.Join(mountPoint, strings.TrimPrefix(own, root))
			return h, true
		}
	}
	return h, false
}

// ownCgroup reads lines of the form id:controllers:path. That of version 2 names no controller, and
// counts only if no line of version 1 names this one.
func ownCgroup(c controller, membership string) (path string, unified bool) {
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 {
			continue
		}
		isUnified := fields[1] == ""
		if c.isIn(fields[1]) || isUnified && path == "" {
			path = fields[2]
			unified = isUnified
		}
	}
	return path, unified
}

// isIn reports whether a list with commas names the controller.
func (c controller) isIn(list string) bool {
	return slices.Contains(strings.Split(list, ","), string(c))
}

// delegated returns the version 2 cgroup whose children can have a controller.
// Below the root, one with processes in it cannot be such, so a host to which
// a subtree is delegated runs in a leaf of it.
func delegated(c controller, own string) (string, bool) {
	limitsChildren := func(path string) bool {
		enabled, _ := os.ReadFile(filepath.Join(path, "cgroup.subtree_control"))
		return slices.Contains(strings.Fields(string(enabled)), string(c))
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
