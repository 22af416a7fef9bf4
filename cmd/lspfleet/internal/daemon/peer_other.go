//go:build unix && !linux

package daemon

import (
	"net"
	"os"
)

// peerOf goes by the socket's folder, which only this user can enter.
func peerOf(net.Conn) (user int, err error) { return os.Geteuid(), nil }
