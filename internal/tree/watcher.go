package tree

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds the changes that running programs must hear of, and the secrets to hide from them.
// Ignore files hide no secret. Nothing runs in the background: a watcher looks when it is asked to.

// A Change is something that happened to the file at an absolute path.
type Change struct {
	Abs  string
	Type lsp.FileEventType
	// Ignored is set for an ignored file that a rescan has found changed, and Installed if
	// that is one of an installed package.
	Ignored, Installed bool
}

// A Watcher knows the names of all files of a root. It is safe for concurrent use.
type Watcher struct {
	root   string
	stores Stores
	// listed is when the root was first read. A file that has no stamp yet has changed if it did so
	// since then, which spares that first walk the stats.
	listed time.Time

	// turn admits one rescan at a time, and guards the fields up to mu.
	turn       chan struct{}
	tracked    git.Listing
	generation int
	// readers are the kinds of follower, as of the last rescan.
	readers map[string]Reader

	mu  sync.Mutex
	top *folder
	// written has the stamps of the files that sessions have reported since the last rescan began. It is
	// zero for one that is gone.
	written   map[string]workspace.Stamp
	followers []*follower
}

// Watch reads the names in a workspace.
func Watch(ctx context.Context, source Source) (*Watcher, error) {
	w := &Watcher{root: source.Root, stores: source.Stores, listed: time.Now(), turn: make(chan struct{}, 1), generation: firstGeneration}
	// The rules are left to the first rescan, which may never come.
	first := walk{ctx: ctx, source: source, keeper: &watchKeeper{isFirst: true}, now: time.Now, helpers: onAllCores()}
	var err error
	w.top, err = first.run(empty, place{isIgnored: true})
	return w, err
}

// Secrets lists the absolute paths of the secrets, as of the last look.
func (w *Watcher) Secrets() (secrets []string) {
	w.mu.Lock()
	top := w.top
	w.mu.Unlock()
	source := Source{Root: w.root}
	var visit func(d *folder, prefix string)
	visit = func(d *folder, prefix string) {
		for i := range d.files {
			if d.files[i].isSecret {
				secrets = append(secrets, source.abs(prefix+d.files[i].name))
			}
		}
		for _, sub := range d.folders {
			visit(sub, prefix+sub.name+"/")
		}
	}
	visit(top, "")
	slices.Sort(secrets)
	return secrets
}

// Rescan publishes what has changed since the last look. It leaves out nested worktrees and the ignored
// files that nobody follows, but for the secrets written in them. A change is found only once, so it is
// published even after an error, and before another rescan can begin.
//
// A quiet tree costs one stat for each folder, and for each file that is followed or not ignored.
func (w *Watcher) Rescan(ctx context.Context, maxEntries int, publish func([]Change)) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return fail.Context(ctx)
	}
	changes, err := w.changes(ctx, maxEntries, time.Now())
	publish(changes)
	return err
}

func (w *Watcher) changes(ctx context.Context, maxEntries int, began time.Time) ([]Change, error) {
	earlier, followers := w.beginRescan()
	readers := readersOf(followers)
	hasSameReaders := maps.EqualFunc(readers, w.readers, func(Reader, Reader) bool { return true })
	tracksOthers := w.tracked.Refresh(ctx, w.root)
	if tracksOthers || !hasSameReaders {
		w.generation++
	}
	w.readers = readers

	source := Source{Root: w.root, MaxEntries: maxEntries, Stores: w.stores}
	k := &watchKeeper{source: source, listed: w.listed, began: began, readers: readers, followers: followers}
	rescan := walk{ctx: ctx, source: source, keeper: k, tracked: &w.tracked, generation: w.generation, now: func() time.Time { return began }}
	top, err := rescan.run(earlier, place{})

	w.mu.Lock()
	defer w.mu.Unlock()
	w.top = top
	return k.changes, err
}

// beginRescan puts the reported writes into the tree, so that they are not found again.
func (w *Watcher) beginRescan() (*folder, []*follower) {
	w.mu.Lock()
	defer w.mu.Unlock()
	copies := copies{}
	for path, stamp := range w.written {
		w.top = copies.withFile(w.top, strings.Split(path, "/"), stamp)
	}
	w.written = nil
	return w.top, slices.Clone(w.followers)
}

// note takes the state of a file below the root, which is nil if it is gone, and reports whether its
// name is new.
func (w *Watcher) note(path string, info os.FileInfo) (isCreated bool) {
	if workspace.IsSecret(path) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	existed := w.top.find(path) != nil
	if earlier, isNoted := w.written[path]; isNoted {
		existed = earlier != workspace.Stamp{}
	}
	var stamp workspace.Stamp
	if info != nil {
		stamp = workspace.StampOf(info)
	}
	if w.written == nil {
		w.written = map[string]workspace.Stamp{}
	}
	w.written[path] = stamp
	return info != nil && !existed
}

// copies are the folders that may be edited in place, because no other tree has them.
type copies map[*folder]bool

// withFile returns a folder in which the file at a path has a stamp. A zero stamp removes the file.
func (c copies) withFile(d *folder, names []string, stamp workspace.Stamp) *folder {
	if !c[d] {
		d = d.clone()
		c[d] = true
	}
	name, exists := names[0], stamp != workspace.Stamp{}
	fileAt, isFile := d.fileIndex(name)
	folderAt, isFolder := d.folderIndex(name)
	isLast := len(names) == 1
	if isLast || !isFolder {
		d.stamp = workspace.Stamp{} // its names are read again
	}
	switch {
	case !isLast && isFolder:
		d.folders[folderAt] = c.withFile(d.folders[folderAt], names[1:], stamp)
	case !isLast && exists && !isFile:
		d.folders = slices.Insert(d.folders, folderAt, c.withFile(&folder{name: name}, names[1:], stamp))
	case !isLast || isFolder:
		// A file has taken a folder's place, or the reverse. The rescan reports that.
	case isFile && exists:
		d.files[fileAt] = file{name: name, stamp: stamp, isSkipped: d.files[fileAt].isSkipped}
	case isFile:
		d.files = slices.Delete(d.files, fileAt, fileAt+1)
	case exists:
		d.files = slices.Insert(d.files, fileAt, file{name: name, stamp: stamp})
	}
	return d
}
