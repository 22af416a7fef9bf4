//go:build unix

package actors

import (
	"os"
	"syscall"
)

// offer writes as much of data as a pipe will take at once. It never blocks:
// [os.Pipe] makes its ends non-blocking.
func offer(pipe *os.File, data []byte) int {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return 0
	}
	taken := 0
	// An error shows again when the writer tries the rest.
	_ = conn.Write(func(fd uintptr) bool {
		taken, _ = syscall.Write(int(fd), data)
		return true
	})
	return max(taken, 0)
}
