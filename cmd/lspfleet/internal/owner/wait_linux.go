package owner

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// Wait reports whether the process was seen to exit before ctx ended. It returns
// false at once for one that cannot be watched.
func (p Process) Wait(ctx context.Context) (exited bool) {
	fd, err := unix.PidfdOpen(p.PID, unix.PIDFD_NONBLOCK)
	if err != nil {
		return false
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	raw, err := file.SyscallConn()
	if now, _ := look(p.PID); err != nil || now != p {
		return false
	}
	return raw.Read(func(fd uintptr) bool {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready > 0
	}) == nil
}
