//go:build !linux

package daemon

// isHeldBy takes the word of a greeting. It is from the user's own process, and here an id means the same to all.
func (Address) isHeldBy(int) bool { return true }
