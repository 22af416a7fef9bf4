package tree

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file shares one watcher among all servers and sessions of a root, and keeps track of the ignored
// files that they read: generated code, and installed packages.

// Watchers has the watcher of each root that has a follower. The zero value is ready.
type Watchers struct {
	mu     sync.Mutex
	byRoot map[string]*Watcher
}

// A Reader says which files a build may read.
type Reader struct {
	// Kind is the same for readers that say the same.
	Kind  string
	Reads func(path string) bool
}

// A follower is a program that is to hear of those files.
type follower struct {
	Reader
	// stale is a file of an installed package that has changed. Servers read
	// packages once, or act on a change to them late.
	stale atomic.Pointer[string]
}

func (f *follower) noteInstalled(path, abs string) {
	if f.stale.Load() == nil && f.Reads(path) {
		f.stale.Store(&abs)
	}
}

func (f *follower) stalePath() string {
	if path := f.stale.Load(); path != nil {
		return *path
	}
	return ""
}

func readersOf(followers []*follower) map[string]Reader {
	readers := map[string]Reader{}
	for _, f := range followers {
		readers[f.Kind] = f.Reader
	}
	return readers
}

// Follow keeps a watcher until release is called. If its root has an older one it keeps that, because
// its followers have seen no later state. Rescans then also report the ignored files that the reader
// reads, and stale returns one of them that lies in an installed package and has changed, or else "".
func (all *Watchers) Follow(w *Watcher, reader Reader) (stale func() string, release func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRoot == nil {
		all.byRoot = map[string]*Watcher{}
	}
	if all.byRoot[w.root] == nil {
		all.byRoot[w.root] = w
	}
	w = all.byRoot[w.root]
	f := &follower{Reader: reader}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followers = append(w.followers, f)
	return f.stalePath, func() { all.release(w, f) }
}

func (all *Watchers) release(w *Watcher, f *follower) {
	all.mu.Lock()
	defer all.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followers = slices.DeleteFunc(w.followers, func(other *follower) bool { return other == f })
	if len(w.followers) == 0 {
		delete(all.byRoot, w.root)
	}
}

// Find returns the watcher of a root, or nil if nobody follows that.
func (all *Watchers) Find(root string) *Watcher {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byRoot[root]
}

// Note records a write that a host reported, so that no rescan need report it again, and says what
// kind of change it was.
func (all *Watchers) Note(abs string) Change {
	change := Change{Abs: abs, Type: lsp.Changed}
	info, err := os.Lstat(abs)
	if err != nil {
		change.Type = lsp.Deleted
	} else if info.IsDir() {
		return change
	}
	for _, w := range all.above(abs) {
		path := filepath.ToSlash(abs[len(w.root)+1:])
		isCreated := w.note(path, info)
		if isCreated {
			change.Type = lsp.Created
		}
	}
	return change
}

func (all *Watchers) above(abs string) (watchers []*Watcher) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for root, w := range all.byRoot {
		if abs != root && workspace.Within(root, abs) {
			watchers = append(watchers, w)
		}
	}
	return watchers
}
