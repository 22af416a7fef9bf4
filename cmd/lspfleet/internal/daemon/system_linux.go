package daemon

import (
	"cmp"
	"context"
	"io/fs"
	"net"
	"os"
	"syscall"
)

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func peerOf(conn *net.UnixConn) (user int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *syscall.Ucred
	closed := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err := cmp.Or(closed, err); err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

// lock waits for a file's lock, which lasts until the file is closed.
func lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	locked := make(chan error)
	go func() {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		select {
		case locked <- err:
			if err == nil {
				return
			}
		case <-ctx.Done():
		}
		_ = file.Close()
	}()
	select {
	case err := <-locked:
		return file, err
	case <-ctx.Done():
		return nil, &fs.PathError{Op: "lock", Path: path, Err: ctx.Err()}
	}
}

// detached keeps the agent's terminal and process group from ending the daemon.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
