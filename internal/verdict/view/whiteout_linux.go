package view

import "syscall"

// makeWhiteout makes the device by which an overlay hides a name. Any user may make it.
func makeWhiteout(path string) error { return syscall.Mknod(path, syscall.S_IFCHR, 0) }
