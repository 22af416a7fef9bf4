package sweep

import (
	"os"
	"sync"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Registry shares one tree among the live servers of a root, whichever
// sessions they belong to. The zero value is ready.
type Registry struct {
	mu    sync.Mutex
	trees map[string]*shared
}

type shared struct {
	tree  *Tree
	users int
}

// Use keeps t, or an older tree of its root, until release is called. The older
// one is kept because the servers that use it have seen no later state.
func (r *Registry) Use(t *Tree) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.use(t)
}

func (r *Registry) use(t *Tree) (release func()) {
	root := t.root
	if r.trees == nil {
		r.trees = map[string]*shared{}
	}
	if r.trees[root] == nil {
		r.trees[root] = &shared{tree: t}
	}
	s := r.trees[root]
	s.users++
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if s.users--; s.users == 0 {
			delete(r.trees, root)
		}
	}
}

// Find returns the tree of a root, or nil if no server runs there.
func (r *Registry) Find(root string) *Tree {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.trees[root]; s != nil {
		return s.tree
	}
	return nil
}

// Note records a write that a host reported, so that no rescan need report it
// again, and says what kind of change it was.
func (r *Registry) Note(abs string) Change {
	change := Change{Abs: abs, Type: lsp.Changed}
	info, err := os.Lstat(abs)
	if err != nil {
		change.Type = lsp.Deleted
	} else if info.IsDir() {
		return change
	}
	for _, t := range r.above(abs) {
		if t.note(abs, info) {
			change.Type = lsp.Created
		}
	}
	return change
}

func (r *Registry) above(abs string) (trees []*Tree) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for root, s := range r.trees {
		if abs != root && workspace.Within(root, abs) {
			trees = append(trees, s.tree)
		}
	}
	return trees
}
