package view

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/tree"
)

// This file finds the folders that are too large to copy, and are not the project's own
// work: installed packages, Git's records, and large ignored folders.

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
	// markers are the files that an installed environment has.
	markers []string
}

func newBulk(ctx context.Context, spec Spec) (*bulk, error) {
	files, err := tree.Files(ctx, spec.Workspace.Root, spec.MaxEntries)
	if err != nil {
		return nil, err
	}
	b := &bulk{own: map[string]bool{}, small: map[string]bool{}, markers: lang.EnvironmentMarkers()}
	for _, name := range files {
		for ; !b.own[name]; name = path.Dir(name) {
			b.own[name] = true
		}
	}
	return b, nil
}

func (b *bulk) treatmentOf(e entry) treatment {
	part := lang.StorePart(e.path)
	switch {
	case part == language.StoreIndex:
		// Links among these entries may lead to the workspace's own packages.
		return copyEntries
	case part == language.StorePackage, e.inBulk, e.name == ".git", b.isEnvironment(e.abs):
		return linkWhole
	case part == language.OutsideStore && b.own[e.path]:
		return copyEntries
	case b.small[path.Dir(e.path)] || !isLarge(e.abs):
		b.small[e.path] = true
		return copyEntries
	case e.name == ".cache" || lang.Stores().IsTaggedCache(func(name string) bool { return has(e.abs, name) }):
		return leaveEmpty
	default:
		return linkWhole
	}
}

func (b *bulk) isEnvironment(dir string) bool {
	return slices.ContainsFunc(b.markers, func(name string) bool { return has(dir, name) })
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
