//go:build unix

package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file marks an engine's folder as in use, and removes those that a killed host has left.

// claim locks an engine's folder. The kernel drops the lock when the host
// dies, however it dies, so a folder without one is an orphan.
func claim(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err == nil {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			_, err = os.Lstat(path)
		}
		if err != nil {
			_ = dir.Close()
		}
	}
	if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
		return nil, errClaimed
	}
	return dir, err
}

// isClaimOf reports whether path is still the claimed folder, and is this user's own. Once a
// folder has gone from a shared place, anybody can take its name.
func isClaimOf(claim *os.File, path string) bool {
	claimed, err := claim.Stat()
	if err != nil {
		return false
	}
	present, err := os.Lstat(path)
	return err == nil && os.SameFile(claimed, present) && isOwn(present)
}

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// removeOrphans removes this user's unclaimed folders from base.
func removeOrphans(base string) {
	entries, _ := os.ReadDir(base)
	for _, e := range entries {
		suffix, ours := strings.CutPrefix(e.Name(), workspace.ScratchPrefix)
		if _, err := strconv.ParseUint(suffix, 10, 64); !ours || err != nil {
			continue
		}
		path := filepath.Join(base, e.Name())
		if info, err := e.Info(); err != nil || !isOwn(info) {
			continue
		}
		if dir, err := claim(path); err == nil {
			_ = removeAll(path)
			_ = dir.Close()
		}
	}
}
