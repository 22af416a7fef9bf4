package tree

import (
	"context"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file lists the names in a workspace, for those who need no more. It reads no source file.

// Files lists the files that a view of a root would have.
func Files(ctx context.Context, root string, maxEntries int) (files []string, err error) {
	var tracked git.Listing
	tracked.Refresh(ctx, root)
	top, _, err := walkOwnFiles(ctx, Source{Root: root, MaxEntries: maxEntries}, empty, &tracked, firstGeneration)
	if err != nil {
		return nil, err
	}
	top.each("", func(path string, _ *file) { files = append(files, path) })
	return files, nil
}

// An Entry is a regular file or a symbolic link.
type Entry struct {
	Path              string
	IsIgnored, IsLink bool
}

// Listed lists the files that a build may read, the ignored ones too. It leaves out secrets, Git's own
// folder, nested worktrees, installed packages and tagged caches.
func Listed(ctx context.Context, source Source) (entries []Entry, err error) {
	var tracked git.Listing
	tracked.Refresh(ctx, source.Root)
	k := namesKeeper{skipsFolder: source.Stores.isStore, stores: source.Stores, skipsCaches: true}
	w := walk{ctx: ctx, source: source, keeper: k, tracked: &tracked, now: time.Now, helpers: onAllCores()}
	top, err := w.run(empty, place{})
	if err != nil {
		return nil, err
	}
	top.each("", func(path string, f *file) {
		entries = append(entries, Entry{Path: path, IsIgnored: f.isSkipped, IsLink: f.IsLink})
	})
	return entries, nil
}

// Folders yields the absolute path of each folder, nearest first, with the names of the files in it. It
// leaves out secrets, nested worktrees, hidden folders, stores and environments. It reads a folder only
// when it comes to it, and at most maxFolders.
func Folders(root string, stores Stores, maxFolders int) iter.Seq2[string, []string] {
	isSkipped := func(name string) bool { return strings.HasPrefix(name, ".") || stores.isStore(name) }
	return func(yield func(string, []string) bool) {
		w := walk{source: Source{Root: root}, keeper: namesKeeper{skipsFolder: isSkipped, stores: stores}, now: time.Now}
		prefixes := []string{""}
		for i := 0; i < min(len(prefixes), maxFolders); i++ {
			d, _, _ := w.refresh(empty, place{prefix: prefixes[i], isIgnored: true}) // an unreadable folder is empty
			if d.isLeftOut {
				continue
			}
			if !yield(w.source.abs(prefixes[i]), d.fileNames()) {
				return
			}
			for _, sub := range d.folders {
				prefixes = append(prefixes, prefixes[i]+sub.name+"/")
			}
		}
	}
}

// A namesKeeper keeps the names of files, and marks the ignored ones as skipped.
type namesKeeper struct {
	skipsFolder func(name string) bool
	// stores say which folders are environments, which are left out. With skipsCaches, so are the tagged caches.
	stores      Stores
	skipsCaches bool
}

func (namesKeeper) keepsAll() bool { return false }

func (namesKeeper) checkFiles(*draft, workspace.Stamper, place) {}

func (k namesKeeper) list(now, _ *folder, entries []entry, at place) {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	isMarked := slices.ContainsFunc(k.stores.Markers, has) || k.skipsCaches && k.stores.IsTaggedCache(has)
	now.isLeftOut = now.isWorktree || isMarked && at.prefix != ""
	if now.isLeftOut {
		return
	}
	for _, e := range entries {
		switch {
		case e.name == ".git" || workspace.IsSecretEntry(at.prefix, e.name):
		case e.kind.IsDir() && !k.skipsFolder(e.name):
			now.folders = append(now.folders, &folder{name: e.name, isIgnored: at.ignores(e.name, true)})
		case isListed(e.kind):
			f := file{name: e.name, isSkipped: at.ignores(e.name, false)}
			f.IsLink = e.kind&fs.ModeSymlink != 0
			now.files = append(now.files, f)
		}
	}
}
