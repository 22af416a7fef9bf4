//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// This file measures how hard a tree works, by reading /proc.

// Effort is described at [Process].
func (p *process) Effort() (time.Duration, bool) {
	var e effort
	_ = p.visitMembers(func(c *census, pid string) { c.addEffort(&e, pid) }) // a tree that cannot be read shows none
	return e.processorTime, e.isRunnable
}

// exactEffort is for a tree of [Unconfined]. Linux's ps gives whole seconds, and the state of only the first thread.
func (u usage) exactEffort() (e effort) {
	c := newCensus(unix.AT_FDCWD)
	for _, pid := range u.pids {
		c.addEffort(&e, "/proc/"+strconv.Itoa(pid))
	}
	return e
}

func (c *census) addEffort(e *effort, pid string) {
	const (
		// These fields have its own time and that of the children which it has reaped.
		firstTime, lastTime = 11, 14
		tick                = 10 * time.Millisecond
	)
	fields := c.stat(pid)
	for i := firstTime; i <= lastTime && i < len(fields); i++ {
		e.processorTime += time.Duration(field(fields[i], "")) * tick
	}
	isRunnable := func(thread string) bool {
		fields := c.stat(pid + "/task/" + thread)
		// The second state is a wait for the disk.
		return len(fields) > 0 && bytes.ContainsAny(fields[0], "RD")
	}
	e.isRunnable = e.isRunnable || slices.ContainsFunc(c.numbered(pid+"/task"), isRunnable)
}

// stat returns the fields after the name, which may itself hold anything.
func (c *census) stat(path string) [][]byte {
	text := c.read(path + "/stat")
	return bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
}
