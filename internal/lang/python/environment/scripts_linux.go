package environment

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// This file asks whether a stand-in script could run.

// canRunScripts reports whether a folder, which need not exist yet, is on a file
// system that allows execution.
func canRunScripts(dir string) bool {
	var info unix.Statfs_t
	for unix.Statfs(dir, &info) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return info.Flags&unix.ST_NOEXEC == 0
}
