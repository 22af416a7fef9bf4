package view

import (
	"io/fs"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file gives the files of a view times that mislead no cache.
//
// Cargo and tsc take a file for unchanged if it is older than their cache, and mypy if
// it has the same size and the same time in whole seconds. So a text that a cache may not
// have seen must have a time that is later than the cache, and in a second of its own.
//
// A text of the layer gets a time far ahead, since the user may build at any moment. A
// file of the disk keeps its own time where that will do, so that the user's cache still
// serves. Otherwise it gets the next free second, and keeps that until it changes again.

const (
	farAhead = 365 * 24 * time.Hour
	// writeDelay is how long after its last write a file may be renamed into place, and
	// still count as written there.
	writeDelay = 100 * time.Millisecond
)

// A clock gives times to the files of one state's views.
type clock struct {
	// now is when the open view began, and tick is the second that it may give out.
	now, tick time.Time
	// lastGiven is the latest tick that a file of the disk has had.
	lastGiven time.Time
	// horizon is no earlier than any cache that was kept, or any time that one has seen
	// on a file of the disk.
	horizon time.Time
	// shown has the files that have changed, or have been in a layer.
	shown map[string]showing
}

// A showing is how a file of the disk last appeared. It is zero for one that gave way to the layer.
type showing struct {
	stamp workspace.Stamp
	time  time.Time
}

func newClock() *clock { return &clock{shown: map[string]showing{}} }

func (c *clock) begin() {
	c.now = time.Now()
	c.tick = later(c.now, c.tick).Truncate(time.Second).Add(time.Second)
}

func (c *clock) end() { c.horizon = later(time.Now(), c.lastGiven) }

// replace notes that the layer stands in for a path, and returns the time for its text.
func (c *clock) replace(path string) time.Time {
	c.shown[path] = showing{}
	return c.tick.Add(farAhead)
}

// timeOf returns the time to show for a file of the disk that may have changed. moved
// says that a folder above it has been renamed.
func (c *clock) timeOf(path string, info fs.FileInfo, moved bool) time.Time {
	stamp := workspace.StampOf(info)
	if last := c.shown[path]; last.stamp == stamp && !last.time.IsZero() {
		return last.time
	}
	shown := showing{time: info.ModTime()}
	mayChangeUnseen := c.now.Sub(shown.time) < time.Second
	mayBeInCache := shown.time.Unix() <= c.horizon.Unix()
	if mayChangeUnseen || mayBeInCache || moved || wasMoved(info) {
		shown.time = c.tick
		c.lastGiven = c.tick
	}
	if stamp.SettledAt(c.now) {
		shown.stamp = stamp
	}
	c.shown[path] = shown
	return shown.time
}

// wasMoved reports whether a file or folder may have come to its place after it was written.
func wasMoved(info fs.FileInfo) bool {
	return !workspace.StampOf(info).SettledAt(info.ModTime().Add(writeDelay))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
