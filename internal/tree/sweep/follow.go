package sweep

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file is about the ignored files that a build reads: generated code, and
// installed packages.

// A Reader says which files a server's build may read.
type Reader struct {
	// Kind is the same for readers that say the same.
	Kind  string
	Reads func(path string) bool
}

// A follower is a server that is to hear of them.
type follower struct {
	Reader
	// stale is a file of an installed package that has changed. Servers read
	// packages once, or act on a change to them late.
	stale atomic.Pointer[string]
}

// Follow is [Registry.Use] for a server. Until release is called, rescans also
// report the ignored files that it reads, and stale returns one of them that lies
// in an installed package and has changed, or else "".
func (r *Registry) Follow(t *Tree, reader Reader) (stale func() string, release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	unuse, f := r.use(t), &follower{Reader: reader}
	t = r.trees[t.root].tree
	t.followers.Store(new(append(t.followersBut(f), f)))
	stale = func() string {
		if path := f.stale.Load(); path != nil {
			return *path
		}
		return ""
	}
	return stale, func() {
		defer unuse()
		r.mu.Lock()
		defer r.mu.Unlock()
		t.followers.Store(new(t.followersBut(f)))
	}
}

func (t *Tree) followersBut(f *follower) []*follower {
	all := t.followers.Load()
	if all == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(*all), func(other *follower) bool { return other == f })
}

// loadFollowers reports whether a kind of reader has come or gone since the last
// rescan.
func (r *rescan) loadFollowers() (changed bool) {
	r.following = r.followersBut(nil)
	readers := map[string]Reader{}
	for _, f := range r.following {
		readers[f.Kind] = f.Reader
	}
	changed = !maps.EqualFunc(readers, r.readers, func(Reader, Reader) bool { return true })
	r.readers = readers
	return changed
}

func (r *rescan) follows(e *entry, s scope) bool {
	if s.foreign || e.isDir || e.secret {
		return false
	}
	for _, reader := range r.readers {
		if reader.Reads(s.prefix + e.name) {
			return true
		}
	}
	return false
}

// maxPackageChanges bounds the changes of one kind to packages that one rescan reports. Their
// readers are stale anyway, and an install changes files by the thousand.
const maxPackageChanges = 64

func (r *rescan) report(e *entry, s scope, kind lsp.FileEventType) {
	path := s.prefix + e.name
	abs := r.abs(path)
	if s.packages && !e.secret {
		for _, f := range r.following {
			if f.stale.Load() == nil && f.Reads(path) {
				f.stale.Store(&abs)
			}
		}
		r.packageChanges[kind]++
		if r.packageChanges[kind] > maxPackageChanges {
			return
		}
	}
	r.changes = append(r.changes, Change{Abs: abs, Type: kind, Ignored: s.ignores(e), Installed: s.packages})
}

// maxStoreEntries is the size up to which a store of packages is looked through
// each time. A larger one is looked through only when its top has changed, where
// packages come and go.
const maxStoreEntries = 512

func isStore(name string) bool { return name == "node_modules" || name == "site-packages" }

// isCache reports whether an ignored folder holds only what a tool keeps for itself.
func isCache(name string) bool {
	return strings.HasPrefix(name, ".") && strings.Contains(name, "cache") || strings.HasPrefix(name, ".vite")
}

// isGenerated reports whether a folder in a large store is a small one that a tool
// writes code to, as Prisma does to .prisma.
func isGenerated(e entry) bool {
	return strings.HasPrefix(e.name, ".") && e.folder.size <= maxStoreEntries
}
