//go:build !linux && !darwin && !windows

package scratch

func isFull(string) bool { return false }
