//go:build !linux

package daemon

import (
	"context"
	"io/fs"
	"net"
	"os"
	"syscall"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

var errUnsupported = service.Errorf(messages.CodeUnavailable, "the daemon, like the sandbox, needs Linux")

// Since peerOf trusts no one here, the folder's owner does not matter.
func ownerOf(fs.FileInfo) int { return os.Geteuid() }

func peerOf(*net.UnixConn) (int, error) { return 0, errUnsupported }

func lock(context.Context, string) (*os.File, error) { return nil, errUnsupported }

func detached() *syscall.SysProcAttr { return nil }
