package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file keeps the list of tracked paths current, and asks Git only when the index has changed.

// A Listing knows which paths a root's repository tracks, since no rule ignores those. The zero
// value tracks nothing, until it is refreshed. It is not safe for concurrent use.
type Listing struct {
	// Repository is nil outside a repository.
	Repository *Repository
	// paths are in order.
	paths []string
	// marker is the stamp of the root's .git when the repository was last looked for.
	marker     workspace.Stamp
	isSearched bool
	// index is zero unless it proves, while it matches, that the paths are current.
	index workspace.Stamp
}

// Refresh reports whether the paths have changed. Without Git, or with an index that Git
// cannot read, nothing is tracked.
func (l *Listing) Refresh(ctx context.Context, root string) (changed bool) {
	if l.Repository == nil {
		marker, _ := workspace.Lstamp(filepath.Join(root, ".git"))
		if !l.isSearched || marker != l.marker {
			l.Repository, _ = Open(ctx, root)
			l.marker, l.isSearched = marker, ctx.Err() == nil
		}
	}
	if l.Repository == nil {
		return false
	}
	began := time.Now()
	index, err := workspace.Lstamp(filepath.Join(l.Repository.dir, "index"))
	if err == nil && index == l.index {
		return false
	}
	var out string
	if err == nil {
		out, _ = l.Repository.output(ctx, "ls-files", "-z")
	}
	if ctx.Err() != nil {
		return false
	}
	l.index = workspace.Stamp{}
	if index.SettledAt(began) {
		l.index = index
	}
	paths := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	slices.Sort(paths)
	changed = !slices.Equal(paths, l.paths)
	l.paths = paths
	return changed
}

// Tracks reports whether a path is that of a tracked file, or of a folder that holds one.
func (l *Listing) Tracks(path string, isDir bool) bool {
	if _, found := slices.BinarySearch(l.paths, path); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(l.paths, path+"/")
	return i < len(l.paths) && strings.HasPrefix(l.paths[i], path+"/")
}
