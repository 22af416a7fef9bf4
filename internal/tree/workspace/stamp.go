package workspace

import "time"

// A Stamp tells one state of a file from another without reading it. It holds
// the time of the last change, which, unlike the time of modification, no
// program can set back.
type Stamp struct {
	Inode             uint64
	size              int64
	modified, changed int64 // nanoseconds
}

// A kernel's clock for files ticks every few milliseconds, and some file
// systems keep whole seconds.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// SettlingTime is how long it takes, on most file systems, until a change is settled.
const SettlingTime = fineTick + time.Millisecond

// SettledAt reports whether the file was last changed clearly before t. Only
// then is a change after t sure to give another stamp.
func (s Stamp) SettledAt(t time.Time) bool {
	tick := fineTick
	if s.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return s.changed != 0 && s.changed < t.Add(-tick).UnixNano()
}

// IsOf reports whether a file has the stamp now. None has the zero stamp.
func (s Stamp) IsOf(abs string) bool {
	if s == (Stamp{}) {
		return false
	}
	now, err := Lstamp(abs)
	return err == nil && now == s
}

// ChangedSince reports whether the file was changed at t or later.
func (s Stamp) ChangedSince(t time.Time) bool { return !s.SettledAt(t.Add(fineTick)) }
