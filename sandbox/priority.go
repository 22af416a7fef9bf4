//go:build linux && (amd64 || arm64)

package sandbox

// Linux shares processors first among cgroups, or else among sessions ("autogroups"),
// and only then by nice values. A program has a session of its own, and often a cgroup,
// so its priority is set on each level.

import (
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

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
func (p *process) Hurry() {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.reaped || !p.low.Swap(false) {
		return
	}
	members := p.members()
	if c := p.cgroups.with(cpuController); c != nil {
		c.setWeight(false)
	} else {
		for _, pid := range members {
			setSessionNice(pid, 0)
		}
	}
	proc := census{proc: unix.AT_FDCWD, buffer: make([]byte, 0, 4096)}
	for _, pid := range members {
		for _, thread := range proc.numbered("/proc/" + pid + "/task") {
			id, _ := strconv.Atoi(thread)
			_ = unix.Setpriority(unix.PRIO_PROCESS, id, hostNice()) // An ordinary user is refused.
		}
	}
}

// members lists the host's ids for the processes below the helper.
func (p *process) members() []string {
	proc, err := unix.Open("/proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer releaseFD(proc)
	c := census{proc: proc, buffer: make([]byte, 0, 4096)}
	return c.descendants(strconv.Itoa(p.pid))
}

// setWeight gives a cgroup the least share of the processors, or the usual one.
func (c *cgroup) setWeight(least bool) {
	name, weight, lowest := "cpu.shares", "1024", "2"
	if c.unified {
		name, weight, lowest = "cpu.weight", "100", "1"
	}
	if least {
		weight = lowest
	}
	_ = c.write(name, weight)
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
