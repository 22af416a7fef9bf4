//go:build linux || darwin

package scratch

import "syscall"

// isFull is false where the system does not say. A file system with no limit gives a total of 0.
func isFull(dir string) bool {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return false
	}
	lacksBytes := disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFreeBytes
	lacksFiles := disk.Files > 0 && disk.Ffree < minFreeFiles
	return lacksBytes || lacksFiles
}
