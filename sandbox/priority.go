//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// This file lowers a confined tree's priority, and raises it again.
//
// Linux shares processors first among cgroups, or else among sessions ("autogroups"),
// and only then by nice values. A program has a session of its own, and often a cgroup,
// so its priority is set on each level.

// lowerPriority completes what the helper began with the program's nice value.
func (p *process) lowerPriority() {
	p.low.Store(true)
	if c := p.cgroups.with(cpuController); c != nil {
		c.setWeight(true)
		return
	}
	const lowest = 19
	for _, pid := range p.members() {
		setSessionNice(pid, lowest)
	}
}

// Hurry is described at [Process].
func (p *process) Hurry() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.reaped || !p.low.Load() {
		return true
	}
	members := p.members()
	cgroup := p.cgroups.with(cpuController)
	if cgroup != nil {
		cgroup.setWeight(false)
	} else {
		for _, pid := range members {
			setSessionNice(pid, 0)
		}
	}
	isRefused := false
	proc := newCensus(unix.AT_FDCWD)
	for _, pid := range members {
		for _, thread := range proc.numbered("/proc/" + pid + "/task") {
			id, _ := strconv.Atoi(thread)
			err := unix.Setpriority(unix.PRIO_PROCESS, id, hostNice())
			isRefused = isRefused || errors.Is(err, os.ErrPermission) // as an ordinary user is
		}
	}
	// In a cgroup of its own, nice values only rank the tree's threads among themselves. A session does
	// that too, but not inside somebody else's cgroup, and a container cannot see whether it is in one.
	isRestored := cgroup != nil || !isRefused
	p.low.Store(!isRestored)
	return isRestored
}

// members lists the host's ids for the processes below the helper.
func (p *process) members() []string {
	proc, err := unix.Open("/proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer releaseFD(proc)
	c := newCensus(proc)
	return c.descendants(strconv.Itoa(p.pid))
}

// setWeight gives a cgroup the least share of the processors, or the usual one.
func (c *cgroup) setWeight(least bool) {
	switch {
	case c.unified && least:
		_ = c.write("cpu.weight", "1")
	case c.unified:
		_ = c.write("cpu.weight", "100")
	case least:
		_ = c.write("cpu.shares", "2")
	default:
		_ = c.write("cpu.shares", "1024")
	}
}

// setSessionNice does nothing on a kernel without autogroups. Unlike a thread's nice
// value, a session's may be set back by an ordinary user.
func setSessionNice(pid string, nice int) {
	path := "/proc/" + pid + "/autogroup"
	// The kernel takes one such change from ordinary users in each tenth of a second.
	const pause = 25 * time.Millisecond
	for range 12 {
		now, err := os.ReadFile(path)
		if err != nil || field(now, " nice ") == int64(nice) {
			return
		}
		if err := os.WriteFile(path, []byte(strconv.Itoa(nice)), 0); !errors.Is(err, unix.EAGAIN) {
			return
		}
		time.Sleep(pause)
	}
}
