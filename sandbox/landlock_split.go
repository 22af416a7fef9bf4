//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// This file keeps secrets unreadable under Landlock.
//
// A Landlock rule admits all that lies below a folder, and none takes anything
// away. So a folder above a secret is split: it gets the right to be listed, and
// each of its other entries gets a rule of its own. Rules hold to inodes, so an
// entry that is made or replaced later has none.

// rules makes a ruleset that leaves some secrets out.
type rules struct {
	secrets []string
	split   []*splitFolder
}

// permitAround makes a place readable, but for those of secrets that lie in it.
func (r *rules) permitAround(ruleset uintptr, p place, secrets []string) error {
	inSecret := slices.ContainsFunc(secrets, func(secret string) bool { return within(p.path, secret) })
	if inSecret {
		return nil
	}
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return !within(secret, p.path) })
	if len(secrets) == 0 {
		return permit(ruleset, p, readAccess)
	}
	entries, err := identify(p.path)
	if err != nil {
		return err
	}
	// Git replaces its index all the time, and no server needs the new one.
	if !strings.Contains(p.path+"/", "/.git/") {
		r.split = append(r.split, &splitFolder{path: p.path, entries: entries})
	}
	errs := []error{permit(ruleset, p, unix.LANDLOCK_ACCESS_FS_READ_DIR)}
	for name, entry := range entries {
		child := place{path: filepath.Join(p.path, name), isFolder: entry.isFolder}
		err := r.permitAround(ruleset, child, secrets)
		if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

type identity struct {
	inode    uint64
	isFolder bool
}

// identify lists a folder, less its symbolic links, which need no rule.
func identify(dir string) (map[string]identity, error) {
	list, err := os.ReadDir(dir)
	entries := make(map[string]identity, len(list))
	for _, e := range list {
		if info, err := e.Info(); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			entries[e.Name()] = identity{info.Sys().(*syscall.Stat_t).Ino, info.IsDir()}
		}
	}
	return entries, err
}

// A splitFolder remembers the entries that were there for the rules.
type splitFolder struct {
	path    string
	entries map[string]identity

	mu sync.Mutex
	// verified is the folder's time of change when it was last found to have no other entries.
	verified unix.Timespec
}

// coarsestClock is the longest tick of a file system's times.
const coarsestClock = 2 * time.Second

// newcomer returns an entry that no rule admits, or "".
func (f *splitFolder) newcomer() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var stat unix.Stat_t
	if err := unix.Lstat(f.path, &stat); err != nil || stat.Ctim == f.verified {
		return ""
	}
	// Within one tick, the folder could change again and keep its time.
	settled := time.Since(time.Unix(stat.Ctim.Unix())) > coarsestClock
	entries, _ := identify(f.path)
	for name, entry := range entries {
		if f.entries[name] != entry {
			return filepath.Join(f.path, name)
		}
	}
	if settled {
		f.verified = stat.Ctim
	}
	return ""
}

// Outdated is the optional method of [Process].
func (p *process) Outdated() string {
	for _, f := range p.split {
		if path := f.newcomer(); path != "" {
			return path
		}
	}
	return ""
}
