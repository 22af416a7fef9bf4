package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the one walk of a workspace. It makes a tree of folders from an earlier tree and the
// disk, and reads only the folders whose stamps have changed. What it keeps of each is for a keeper
// to say: a view keeps the contents of the project's own files, a watcher the stamps of all files,
// and a listing only names.

// A keeper says what a walk keeps.
type keeper interface {
	// keepsAll reports whether it lists every entry. A folder that it cannot read is then an error.
	keepsAll() bool
	// list fills a new folder from the entries on disk, and from what old knows of them.
	list(now, old *folder, entries []entry, at place)
	// checkFiles brings a folder's files up to date.
	checkFiles(d *draft, stamper workspace.Stamper, at place)
}

// An entry is a name in a folder.
type entry struct {
	name string
	kind fs.FileMode
}

// A walk is used once.
type walk struct {
	ctx    context.Context
	source Source
	keeper keeper
	// tracked has the files that no rule ignores.
	tracked *git.Listing
	// generation rises when a reason to keep a file has changed that no folder shows, such as what
	// Git tracks. A folder of another generation is matched against the rules again.
	generation int
	// now is the clock by which a stamp is too new to be trusted.
	now func() time.Time
	// helpers bounds the goroutines. It is nil for a walk that goes in order.
	helpers chan struct{}

	entries atomic.Int64
	failure atomic.Pointer[messages.Error]
}

// helpersPerCore allows for those that only wait for the folders below theirs.
const helpersPerCore = 4

func onAllCores() chan struct{} { return make(chan struct{}, helpersPerCore*runtime.GOMAXPROCS(0)) }

// run returns the new tree. After an error that has the folders which were not reached as they were.
func (w *walk) run(earlier *folder, top place) (*folder, error) {
	top.tracked = w.tracked
	now := w.visit(earlier, top)
	switch {
	case w.failure.Load() != nil:
		return now, w.failure.Load()
	case w.ctx.Err() != nil:
		return now, fail.Context(w.ctx)
	case w.isOverLimit():
		const text = "%s has more than %d files and folders; work in one project's folder, or raise max_workspace_entries"
		return now, fail.New(messages.CodeLimitExceeded, text, w.source.Root, w.source.MaxEntries)
	}
	return now, nil
}

func (w *walk) isOverLimit() bool { return w.entries.Load() > int64(w.source.MaxEntries) }

func (w *walk) hasStopped() bool {
	return w.failure.Load() != nil || w.ctx.Err() != nil || w.isOverLimit()
}

// visit returns old itself if nothing in it or below it has changed.
func (w *walk) visit(old *folder, at place) *folder {
	if w.hasStopped() {
		return old.passedOver(at)
	}
	d, inside, err := w.refresh(old, at)
	if err != nil {
		const text = "a folder cannot be searched for secrets (%.300w); make it readable, or choose another root"
		w.failure.Store(fail.New(messages.CodeUnavailable, text, err))
		return old.passedOver(at)
	}
	w.entries.Add(int64(len(d.files) + len(d.folders)))

	isShallow := w.isUnchangedStore(old, d.folder, inside)
	d.setFolders(w.visitBelow(d.folder, inside, isShallow))
	d.setUnfinished(w.hasStopped() && !isShallow)
	return d.folder
}

// visitBelow returns the folders of a folder, brought up to date.
func (w *walk) visitBelow(d *folder, inside place, isShallow bool) []*folder {
	if len(d.folders) == 0 {
		return nil
	}
	below := make([]*folder, len(d.folders))
	var helpers sync.WaitGroup
	for i, sub := range d.folders {
		if isShallow && !isGenerated(sub) {
			below[i] = sub.passedOver(inside)
			continue
		}
		at := inside.below(sub, w.source.Stores)
		select {
		case w.helpers <- struct{}{}:
			helpers.Go(func() {
				below[i] = w.visit(sub, at)
				<-w.helpers
			})
		default:
			below[i] = w.visit(sub, at)
		}
	}
	helpers.Wait()
	return below
}

// refresh brings one folder up to date, but not those below it. It also returns the place inside it.
func (w *walk) refresh(old *folder, at place) (draft, place, error) {
	stamper := workspace.NewStamper(w.source.abs(at.prefix))
	defer stamper.Close()
	began := w.now()
	stamp := stamper.Lstamp(".")

	hasSameNames := stamp == old.stamp && stamp != workspace.Stamp{}
	at.hasNewRules = at.hasNewRules || old.generation != w.generation
	d := draft{folder: old}
	hasSameGitFile := old.gitFile == workspace.Stamp{} || old.gitFile == stamper.Lstamp(".git")
	if hasSameNames && hasSameGitFile && !at.hasNewRules && !old.rules.differ(stamper) {
		at = at.inside(old)
		w.keeper.checkFiles(&d, stamper, at)
		return d, at, nil
	}

	entries, err := w.entriesOf(old, at, hasSameNames)
	if err != nil {
		return d, at, err
	}
	now := w.withRules(old, entries, at)
	now.inode = stamp.Inode
	if stamp.SettledAt(began) {
		now.stamp = stamp
	}
	at.hasNewRules = at.hasNewRules || now.isWorktree != old.isWorktree || !now.rules.equal(old.rules)
	at = at.inside(now)
	w.keeper.list(now, old, entries, at)
	d = draft{folder: now, isCopy: true}
	w.keeper.checkFiles(&d, stamper, at)
	return d, at, nil
}

// withRules starts a new form of a folder, with all that decides what is ignored in it.
func (w *walk) withRules(old *folder, entries []entry, at place) *folder {
	dir := w.source.abs(at.prefix)
	now := &folder{name: old.name, isIgnored: old.isIgnored, generation: w.generation}
	marker, hasMarker := findEntry(entries, ".git")
	if hasMarker && !marker.kind.IsDir() && at.prefix != "" {
		now.gitFile, _ = workspace.Lstamp(filepath.Join(dir, ".git"))
		now.isWorktree = workspace.IsWorktree(dir)
	}
	if !at.isIgnored && !now.isWorktree {
		now.rules = readRules(dir, entries)
	}
	return now
}

// entriesOf lists a folder, in order.
func (w *walk) entriesOf(old *folder, at place, hasSameNames bool) ([]entry, error) {
	if hasSameNames && w.keeper.keepsAll() {
		return old.entries(), nil
	}
	dir := w.source.abs(at.prefix)
	found, err := os.ReadDir(dir)
	// Taken for empty, the folder would leave its secrets unhidden.
	if err != nil && w.keeper.keepsAll() && !isOutOfReach(dir, err) {
		return nil, err
	}
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = entry{e.Name(), e.Type()}
	}
	return entries, nil
}

func findEntry(entries []entry, name string) (entry, bool) {
	i, found := slices.BinarySearchFunc(entries, entry{name: name}, compareEntries)
	if !found {
		return entry{}, false
	}
	return entries[i], true
}

// isOutOfReach reports whether a folder that cannot be listed is gone, or is
// closed even to a server that guesses the names in it.
func isOutOfReach(dir string, err error) bool {
	if errors.Is(err, fs.ErrPermission) {
		_, err = os.Lstat(dir + string(os.PathSeparator) + ".")
		return err != nil
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
