// Package project finds the folder that a command works in.
package project

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Checkout returns the nearest folder, at or above the absolute dir, that has a
// .git. The home folder does not count: a repository there holds dotfiles, and
// a server must not read all of it.
func Checkout(dir string) (root string, found bool) {
	home, _ := os.UserHomeDir()
	for at := dir; at != filepath.Dir(at) && at != filepath.Clean(home); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, true
		}
	}
	return dir, false
}

// IsWorktree tells a linked Git worktree from a main checkout or a submodule.
func IsWorktree(root string) bool {
	link := filepath.Join(root, ".git")
	if info, err := os.Lstat(link); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(link)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	text, _ := io.ReadAll(io.LimitReader(f, 4096))
	return path.Base(path.Dir(strings.TrimSpace(string(text)))) == "worktrees"
}

// Contains reports whether the absolute path is dir or lies below it.
func Contains(dir, path string) bool {
	rel, err := filepath.Rel(Real(dir), Real(path))
	return err == nil && filepath.IsLocal(rel)
}

// Real resolves the symbolic links in as much of an absolute path as exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}
