package tree

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file says what a watcher keeps of a walk, which is every name, and turns what differs into changes.

// A watchKeeper is for a walk that goes in order. The first walk need not, since it finds no change.
type watchKeeper struct {
	// isFirst is set for the walk that only reads names.
	isFirst       bool
	source        Source
	listed, began time.Time
	readers       map[string]Reader
	followers     []*follower

	changes []Change
	// packageChanges counts those to installed packages, by their kind.
	packageChanges [lsp.Deleted + 1]int
}

func (*watchKeeper) keepsAll() bool { return true }

func (k *watchKeeper) list(now, old *folder, entries []entry, at place) {
	// The times of the files in a folder that was moved here say nothing.
	isReplaced := old.inode != 0 && old.inode != now.inode
	now.files = make([]file, 0, len(entries))
	for _, e := range withoutGitStores(entries, at) {
		isSecret := workspace.IsSecretEntry(at.prefix, e.name)
		if e.kind.IsDir() && !isSecret {
			now.folders = append(now.folders, old.carryFolder(e.name, at.ignores(e.name, true)))
			continue
		}
		f := file{name: e.name, isSecret: isSecret, isFolder: e.kind.IsDir()}
		known := old.file(e.name)
		switch {
		case known != nil && known.isFolder == f.isFolder:
			f = *known
			if isReplaced {
				f.unreported = cmp.Or(f.unreported, lsp.Changed)
			}
		case !k.isFirst:
			f.unreported = lsp.Created
		}
		// Outside ignored folders a file is matched only once it has changed, since that costs more than a stat.
		f.isSkipped = at.isIgnored && !isSecret && !k.follows(&f, at)
		now.files = append(now.files, f)
	}
	k.reportRemoved(old, now, at)
}

// withoutGitStores leaves out the folders of a repository that are large, and hold no settings.
func withoutGitStores(entries []entry, at place) []entry {
	if _, isRepository := findEntry(entries, "HEAD"); !isRepository || !strings.Contains("/"+at.prefix, "/.git/") {
		return entries
	}
	stores := []string{"objects", "refs", "logs", "lfs"}
	return slices.DeleteFunc(entries, func(e entry) bool { return slices.Contains(stores, e.name) })
}

// reportRemoved reports the files that were in a folder or below it, and are not now.
func (k *watchKeeper) reportRemoved(old, now *folder, at place) {
	for i := range old.files {
		was := &old.files[i]
		if is := now.file(was.name); is != nil && is.isFolder == was.isFolder {
			continue
		}
		if !at.ignores(was.name, was.isFolder) || k.follows(was, at) {
			k.report(was, at, lsp.Deleted)
		}
	}
	for _, sub := range old.folders {
		if now.folder(sub.name) != empty || sub.isWorktree {
			continue
		}
		gone := old.carryFolder(sub.name, at.ignores(sub.name, true))
		if below := at.below(gone, k.source.Stores); !below.isForeign {
			k.reportRemoved(gone, empty, below)
		}
	}
}

func (k *watchKeeper) checkFiles(d *draft, stamper workspace.Stamper, at place) {
	if k.isFirst {
		return
	}
	for i := range d.files {
		f := &d.files[i]
		if f.isSkipped {
			continue
		}
		stamp := stamper.Lstamp(f.name)
		isGone := stamp == workspace.Stamp{}
		// A secret folder is hidden whole, whatever happens inside it.
		isSame := f.unreported == 0 && (stamp == f.stamp || f.isFolder)
		if !isGone && !isSame {
			k.takeStamp(d.editFile(i), stamp, at)
		}
	}
}

// takeStamp reports a file whose stamp is new. One that is skipped keeps its old stamp, so that it is
// reported if the rules ever admit it or somebody follows it.
func (k *watchKeeper) takeStamp(f *file, stamp workspace.Stamp, at place) {
	isFirstStamp := f.unreported == 0 && f.stamp == workspace.Stamp{}
	switch {
	case isFirstStamp && !stamp.ChangedSince(k.listed):
		f.stamp = stamp
	case !f.isSecret && at.ignores(f.name, false) && !k.follows(f, at):
		f.isSkipped = true
	default:
		k.report(f, at, cmp.Or(f.unreported, lsp.Changed))
		f.stamp = stamp
		f.unreported = 0
		if !f.isSecret && !stamp.SettledAt(k.began) {
			f.unreported = lsp.Changed // a further change might not show
		}
	}
}

// follows reports whether a program reads an ignored file.
func (k *watchKeeper) follows(f *file, at place) bool {
	if at.isForeign || f.isSecret {
		return false
	}
	for _, reader := range k.readers {
		if reader.Reads(at.prefix + f.name) {
			return true
		}
	}
	return false
}

// maxPackageChanges bounds the changes of one kind to packages that one rescan reports. Their
// readers are stale anyway, and an install changes files by the thousand.
const maxPackageChanges = 64

func (k *watchKeeper) report(f *file, at place, kind lsp.FileEventType) {
	path := at.prefix + f.name
	abs := k.source.abs(path)
	if at.isInstalled && !f.isSecret {
		for _, each := range k.followers {
			each.noteInstalled(path, abs)
		}
		k.packageChanges[kind]++
		if k.packageChanges[kind] > maxPackageChanges {
			return
		}
	}
	k.changes = append(k.changes, Change{Abs: abs, Type: kind, Ignored: at.ignores(f.name, f.isFolder), Installed: at.isInstalled})
}
