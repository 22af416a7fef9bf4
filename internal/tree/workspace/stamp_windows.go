package workspace

import (
	"io/fs"
	"math"
	"os"
	"syscall"
)

const openFlags = 0

// Lstamp stamps a path without following a final link.
func Lstamp(abs string) (Stamp, error) {
	info, err := os.Lstat(abs)
	if err != nil {
		return Stamp{}, err
	}
	return StampOf(info), nil
}

// StampOf stamps a file's description. That has no time of change here, so the
// time of modification stands in.
func StampOf(info fs.FileInfo) Stamp {
	modified := info.ModTime().UnixNano()
	return Stamp{size: info.Size(), modified: modified, changed: modified}
}

func links(file *os.File, _ fs.FileInfo) int {
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) != nil {
		return math.MaxInt
	}
	return int(info.NumberOfLinks)
}
