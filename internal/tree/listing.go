package tree

import (
	"context"
	"io/fs"
	"iter"
	"slices"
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
func Listed(ctx context.Context, root string, maxEntries int) (entries []Entry, err error) {
	source := Source{Root: root, MaxEntries: maxEntries, Stores: UsualStores}
	var tracked git.Listing
	tracked.Refresh(ctx, root)
	k := namesKeeper{
		skipsFolder: source.Stores.isStore,
		markers:     append([]string{"CACHEDIR.TAG"}, source.Stores.Markers...),
	}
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

// entriesPerFolder turns a bound on folders into one on entries.
const entriesPerFolder = 25

// Folders yields the absolute paths of at most maxFolders folders, nearest first, with the names of the
// files in each. It leaves out secrets, nested worktrees, and the folders that skip names.
func Folders(ctx context.Context, root string, maxFolders int, skip func(name string) bool) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		source := Source{Root: root, MaxEntries: maxFolders * entriesPerFolder}
		k := namesKeeper{skipsFolder: skip, markers: UsualStores.Markers}
		w := walk{ctx: ctx, source: source, keeper: k, now: time.Now, helpers: onAllCores()}
		top, _ := w.run(empty, place{isIgnored: true}) // what it has come to must do

		type queued struct {
			path string
			*folder
		}
		queue := []queued{{"", top}}
		for i := 0; i < min(len(queue), maxFolders); i++ {
			next := queue[i]
			for _, sub := range next.folders {
				queue = append(queue, queued{next.path + sub.name + "/", sub})
			}
			if len(next.files) > 0 && !yield(source.abs(next.path), next.fileNames()) {
				return
			}
		}
	}
}

// A namesKeeper keeps the names of files, and marks the ignored ones as skipped.
type namesKeeper struct {
	skipsFolder func(name string) bool
	// markers are the files whose folder is left out.
	markers []string
}

func (namesKeeper) keepsAll() bool { return false }

func (namesKeeper) checkFiles(*draft, workspace.Stamper, place) {}

func (k namesKeeper) list(now, _ *folder, entries []entry, at place) {
	isMarked := slices.ContainsFunc(entries, func(e entry) bool { return slices.Contains(k.markers, e.name) })
	if now.isWorktree || isMarked && at.prefix != "" {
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

// UsualStores are those of the known languages.
var UsualStores = Stores{Names: []string{"node_modules", "site-packages"}, Markers: []string{"pyvenv.cfg"}, Caches: []string{".vite"}}
