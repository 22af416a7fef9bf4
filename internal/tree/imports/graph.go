package imports

import (
	"context"
	"maps"
	"path"
	"sync"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// maxFileBytes is above what a server is given, because a file that cannot be
// read is a candidate for every change.
const maxFileBytes = 32 << 20

// A Graph knows which files of a root see which. It is safe for concurrent
// use, and has no goroutine or descriptor between calls.
type Graph struct {
	root       string
	protected  []string
	maxEntries int

	// mu guards changed, which is nil until the first question.
	mu      sync.Mutex
	changed map[string]bool

	// turn admits one question at a time, and guards the rest.
	turn    chan struct{}
	listing *listing
	indexes map[Language]*index
}

// New returns the graph of a workspace, which is built when first asked. The
// sessions of one root can share it if they protect the same paths.
func New(ws *workspace.Workspace, maxEntries int) *Graph {
	return &Graph{root: ws.Root, protected: ws.Protected, maxEntries: maxEntries, turn: make(chan struct{}, 1), indexes: map[Language]*index{}}
}

// Changed notes that files or folders were written, created or deleted. The
// graph learns of changes in no other way, but for the edits it is asked about.
func (g *Graph) Changed(paths ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.changed == nil {
		return
	}
	for _, name := range paths {
		g.changed[path.Clean(name)] = true
	}
}

// ask brings a language's index up to date, and calls answer with it. The index
// is nil for a language with no rules. If ctx ends, the files read so far stay.
func (g *Graph) ask(ctx context.Context, lang Language, files []string, answer func(*listing, *index)) error {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return fail.Context(ctx)
	}
	if err := g.relist(ctx); err != nil {
		return err
	}
	x := g.indexes[lang]
	if rules := languages[lang]; x == nil && rules != nil {
		x = newIndex(rules, g.listing)
		g.indexes[lang] = x
	}
	if x != nil {
		if err := x.refresh(ctx, files); err != nil {
			return err
		}
	}
	answer(g.listing, x)
	return nil
}

func (g *Graph) relist(ctx context.Context) error {
	g.mu.Lock()
	changed := g.changed
	g.changed = map[string]bool{}
	g.mu.Unlock()

	if g.listing == nil {
		// No text leaves the graph, so a hard link reveals nothing.
		ws, err := workspace.Open(g.root, workspace.Policy{Protected: g.protected, AllowHardlinks: []string{"**"}, MaxFileBytes: maxFileBytes})
		if err != nil {
			return err
		}
		listed, err := list(ctx, ws, g.maxEntries)
		if err == nil {
			g.listing = listed
		}
		return err
	}
	links := maps.Clone(g.listing.links)
	var failure error
	for name := range changed {
		err := g.listing.update(ctx, name, func(file string) {
			for _, x := range g.indexes {
				x.stale[file] = true
			}
		})
		if err != nil {
			failure = err
			g.Changed(name)
		}
	}
	if !maps.Equal(links, g.listing.links) {
		for _, x := range g.indexes {
			x.layout = nil
		}
	}
	return failure
}
