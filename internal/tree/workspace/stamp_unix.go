//go:build linux || darwin

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// openFlags keep a pipe that was swapped in from blocking the open.
const openFlags = syscall.O_NONBLOCK | syscall.O_NOCTTY

// Lstamp stamps a path without following a final link.
func Lstamp(abs string) (Stamp, error) {
	var stat syscall.Stat_t
	err := syscall.Lstat(abs, &stat)
	for err == syscall.EINTR {
		err = syscall.Lstat(abs, &stat)
	}
	return stampOf(&stat), err
}

// StampOf stamps a file's description.
func StampOf(info fs.FileInfo) Stamp { return stampOf(info.Sys().(*syscall.Stat_t)) }

func links(_ *os.File, info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
