package imports

import (
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file lets the sessions of one root share a graph.

// A Registry has the graphs that are held. The zero value is ready, and is safe for concurrent use.
type Registry struct {
	// Stores are left out of every graph.
	Stores tree.Stores

	mu     sync.Mutex
	graphs map[graphKey]*heldGraph
}

// A graphKey is all that a graph's answers depend on. A session must not learn of a file that it protects.
type graphKey struct {
	root, protected string
	maxEntries      int
}

type heldGraph struct {
	*Graph
	holders int
}

// Hold returns the graph of a workspace, and the function that gives it up, which may be called more than once. The
// graph is forgotten when its last holder does so.
//
// Others rely on a holder. It must pass each change that it hears of to [Graph.Changed], and "." if it may have
// missed one. It must let go when it stops watching the disk.
func (r *Registry) Hold(ws *workspace.Workspace, maxEntries int) (graph *Graph, release func()) {
	protected := strings.Join(slices.Sorted(slices.Values(ws.Protected)), "\x00")
	key := graphKey{root: ws.Root, protected: protected, maxEntries: maxEntries}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.graphs == nil {
		r.graphs = map[graphKey]*heldGraph{}
	}
	held := r.graphs[key]
	if held == nil {
		held = &heldGraph{Graph: New(ws, maxEntries, r.Stores)}
		r.graphs[key] = held
	}
	held.holders++
	return held.Graph, sync.OnceFunc(func() { r.release(key) })
}

func (r *Registry) release(key graphKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	held := r.graphs[key]
	held.holders--
	if held.holders == 0 {
		delete(r.graphs, key)
	}
}
