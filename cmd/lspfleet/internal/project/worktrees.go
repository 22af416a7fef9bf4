package project

import (
	"os"
	"path/filepath"
	"strings"
)

// This file finds the other checkouts of a repository. It reads Git's own files, and runs nothing.

// SameRepository reports whether two checkouts are worktrees of one repository.
func SameRepository(a, b string) bool { return commonDir(a) == commonDir(b) }

func commonDir(root string) string {
	dir := filepath.Join(root, ".git")
	if !IsWorktree(root) {
		return Real(dir)
	}
	link, _ := os.ReadFile(dir)
	own := from(root, strings.TrimPrefix(string(link), "gitdir:"))
	return Real(filepath.Dir(filepath.Dir(own)))
}

// from takes a path that Git has written into a file, where it may be relative to a folder.
func from(dir, written string) string {
	path := strings.TrimSpace(written)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// OtherCheckouts lists the other worktrees of a checkout's repository, the main one among them.
func OtherCheckouts(root string) (others []string) {
	common := commonDir(root)
	markers := []string{common}
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	for _, entry := range entries {
		dir := filepath.Join(common, "worktrees", entry.Name())
		link, _ := os.ReadFile(filepath.Join(dir, "gitdir"))
		markers = append(markers, from(dir, string(link)))
	}
	for _, marker := range markers {
		// Git's list can be out of date, or a repository's invention.
		other := Real(filepath.Dir(marker))
		if filepath.Base(marker) == ".git" && other != root && commonDir(other) == common {
			others = append(others, other)
		}
	}
	return others
}
