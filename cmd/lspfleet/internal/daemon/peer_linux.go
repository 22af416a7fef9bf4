package daemon

import (
	"cmp"
	"net"
	"syscall"
)

func peerOf(conn net.Conn) (user int, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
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
