package tree

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has what a folder inherits from those above it, and the kinds of folder that a walk
// treats apart.

// Stores says which folders hold other people's packages. The languages know that.
type Stores struct {
	// Names are those of folders that packages are installed in.
	Names []string
	// Markers are the files that make their folder an environment.
	Markers []string
	// Caches are the first letters of the names of folders that tools keep for themselves.
	Caches []string
	// BuildMarkers are the files that show a folder to hold what a build reads, though it is tagged as a cache.
	BuildMarkers []string
}

// IsTaggedCache reports whether a folder says that it is a cache, and is no more than that. has looks for a file in it.
func (s Stores) IsTaggedCache(has func(name string) bool) bool {
	return has("CACHEDIR.TAG") && !slices.ContainsFunc(s.BuildMarkers, has)
}

func (s Stores) isStore(name string) bool { return slices.Contains(s.Names, name) }

// isCache reports whether an ignored folder holds only what a tool keeps for itself.
func (s Stores) isCache(name string) bool {
	if strings.HasPrefix(name, ".") && strings.Contains(name, "cache") {
		return true
	}
	return slices.ContainsFunc(s.Caches, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// A place is where a walk is.
type place struct {
	// prefix is the folder's path with a final slash, or "" for the root.
	prefix  string
	rules   *ignores
	tracked *git.Listing
	// hasNewRules is set if what is ignored here may have changed since the folder was listed.
	hasNewRules bool
	// isIgnored is set in an ignored folder, and below it.
	isIgnored bool
	// isForeign is set in Git's own folder, in a cache and in another checkout. No build reads those.
	isForeign bool
	// isInstalled is set in an ignored store of packages, and below it.
	isInstalled bool
}

// inside adds what a folder's own entries say.
func (at place) inside(d *folder) place {
	if d.isWorktree {
		at.isIgnored = true
		at.isForeign = true
	}
	if d.rules != nil {
		at.rules = &ignores{files: d.rules, prefix: at.prefix, outer: at.rules}
	}
	return at
}

// below is the place of a subfolder.
func (at place) below(sub *folder, stores Stores) place {
	at.prefix += sub.name + "/"
	at.isIgnored = sub.isIgnored
	at.isForeign = at.isForeign || sub.name == ".git" || sub.isIgnored && stores.isCache(sub.name)
	at.isInstalled = at.isInstalled || sub.isIgnored && stores.isStore(sub.name)
	return at
}

// ignores reports whether an entry here is ignored. One that Git tracks never is.
func (at place) ignores(name string, isDir bool) bool {
	if at.isIgnored || name == ".git" {
		return true
	}
	path := at.prefix + name
	return !at.tracked.Tracks(path, isDir) && at.rules.match(path, isDir)
}

// maxStoreEntries is the size up to which a store of packages is looked through each time. A larger
// one is looked through only when its top has changed, where packages come and go.
const maxStoreEntries = 512

func (w *walk) isUnchangedStore(old, now *folder, at place) bool {
	isLargeStore := at.isInstalled && old.size > maxStoreEntries && w.source.Stores.isStore(path.Base(at.prefix))
	hasSameTop := now.stamp == old.stamp && now.stamp != workspace.Stamp{}
	return isLargeStore && hasSameTop && !old.isUnfinished
}

// isGenerated reports whether a folder in a large store is a small one that a tool writes code to,
// as Prisma does to .prisma.
func isGenerated(d *folder) bool {
	return strings.HasPrefix(d.name, ".") && d.size <= maxStoreEntries
}
