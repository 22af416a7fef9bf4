package terminal

import "strings"

// A Counter is a line of progress that is rewritten as work goes on. It shows only
// on a terminal, and must be erased before anything else is written.
type Counter struct {
	stream *Stream
	shown  bool
}

// Counter makes one, which is not shown yet.
func (s *Stream) Counter() *Counter { return &Counter{stream: s} }

// Show replaces the line.
func (c *Counter) Show(text string) {
	c.Erase()
	if c.stream.terminal {
		c.shown = true
		c.stream.write("\x1b[?7l" + strings.ReplaceAll(clean(text), "\n", " ") + "\x1b[?7h")
	}
}

// Erase removes the line.
func (c *Counter) Erase() {
	if c.shown {
		c.shown = false
		c.stream.write("\r\x1b[K")
	}
}
