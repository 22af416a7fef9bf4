package view

// Some folders are too large to copy, and are not the project's own work: installed
// packages, Git's records, and large ignored folders. This file tells them from the rest.

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree"
)

// What is ignored is large if it passes either of these.
const (
	largeEntries = 2000
	largeBytes   = 64 << 20
)

// A treatment is what becomes of a folder in a view of copies.
type treatment int

const (
	copyEntries treatment = iota
	linkWhole
	// leaveEmpty is for a large cache, to which a link would invite writes.
	leaveEmpty
)

type bulk struct {
	// own has the files that are not ignored, and the folders above them.
	own map[string]bool
	// small has the ignored folders that were found not to be large.
	small map[string]bool
}

func newBulk(ctx context.Context, spec Spec) (*bulk, error) {
	files, err := tree.Files(ctx, spec.Workspace.Root, spec.MaxEntries)
	if err != nil {
		return nil, err
	}
	b := &bulk{own: map[string]bool{}, small: map[string]bool{}}
	for _, name := range files {
		for ; !b.own[name]; name = path.Dir(name) {
			b.own[name] = true
		}
	}
	return b, nil
}

func (b *bulk) treatmentOf(e entry) treatment {
	parent := path.Dir(e.path)
	inPackages := path.Base(parent) == "node_modules"
	inScope := strings.HasPrefix(path.Base(parent), "@") && path.Base(path.Dir(parent)) == "node_modules"
	switch {
	case e.name == "node_modules", inPackages && (e.name == ".bin" || strings.HasPrefix(e.name, "@")):
		// Links among these entries may lead to the workspace's own packages.
		return copyEntries
	case inPackages && (e.name == ".pnpm" || !strings.HasPrefix(e.name, ".")), inScope:
		return linkWhole
	case e.inBulk, e.name == ".git", has(e.abs, "pyvenv.cfg"):
		return linkWhole
	case b.own[e.path] && !inPackages:
		return copyEntries
	case b.small[parent] || !isLarge(e.abs):
		b.small[e.path] = true
		return copyEntries
	case e.name == ".cache" || has(e.abs, "CACHEDIR.TAG"):
		return leaveEmpty
	default:
		return linkWhole
	}
}

func (b *bulk) isLargeAndIgnored(e entry) bool { return e.source.Size() > largeBytes && !b.own[e.path] }

func has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// isLarge walks no further than it must.
func isLarge(dir string) bool {
	var entries, bytes int64
	large := false
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			entries++
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		large = entries > largeEntries || bytes > largeBytes
		if large {
			return fs.SkipAll
		}
		return nil
	})
	return large
}
