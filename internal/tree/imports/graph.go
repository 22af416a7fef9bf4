package imports

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file keeps a graph in step with the disk. Changes are only noted as they come, and the next question reads them.

// maxFileBytes is above what a server is given, because a file that cannot be read is affected by every change.
const maxFileBytes = 32 << 20

// A Graph knows which files of a root see which. It is safe for concurrent use, and has no goroutine or descriptor
// between calls.
//
// Its answers rest only on the disk and the question, whoever has asked before. So sessions can share it: a change
// that one notes serves all, and a question that is cancelled leaves its unread changes to the next.
type Graph struct {
	source    tree.Source
	protected []string

	// mu guards changed, which is nil until the first question.
	mu      sync.Mutex
	changed map[string]bool

	// turn admits one question at a time, and guards the rest.
	turn    chan struct{}
	listing *listing
	indexes map[*Rules]*Index
}

// New returns the graph of a workspace, which is built when first asked. A [Registry] shares one among sessions.
func New(ws *workspace.Workspace, maxEntries int, stores tree.Stores) *Graph {
	return &Graph{
		source:    tree.Source{Root: ws.Root, MaxEntries: maxEntries, Stores: stores},
		protected: ws.Protected,
		turn:      make(chan struct{}, 1),
		indexes:   map[*Rules]*Index{},
	}
}

// Changed notes that files or folders were written, created or deleted. The folder "." stands for anything at all.
// It never waits for a question. The graph learns of changes in no other way, but for the edits it is asked about.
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

func (g *Graph) takeChanged() map[string]bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	changed := g.changed
	g.changed = map[string]bool{}
	return changed
}

// inTurn brings the listing up to date, and runs a question while no other runs.
func (g *Graph) inTurn(ctx context.Context, question func() error) error {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return fail.Context(ctx)
	}
	if err := g.updateListing(ctx); err != nil {
		return err
	}
	return question()
}

// ask calls answer with a language's index, in which the wanted files have been read. It reports false, with no
// error, if the language has no rules or they panicked. If ctx ends, the files read so far stay.
func (g *Graph) ask(ctx context.Context, language Language, wanted []string, answer func(*Index)) (isAnswered bool, err error) {
	if !language.HasRules() {
		return false, nil
	}
	err = g.inTurn(ctx, func() (failure error) {
		x := g.indexOf(language.rules)
		isAnswered = survive(func() {
			failure = x.refresh(ctx, wanted)
			if failure == nil {
				answer(x)
			}
		})
		if !isAnswered {
			// The panic may have left it half changed.
			delete(g.indexes, language.rules)
		}
		return failure
	})
	return isAnswered && err == nil, err
}

func (g *Graph) indexOf(rules *Rules) *Index {
	if g.indexes[rules] == nil {
		g.indexes[rules] = newIndex(rules, g.listing)
	}
	return g.indexes[rules]
}

func (g *Graph) updateListing(ctx context.Context) error {
	changed := g.takeChanged()
	if g.listing == nil {
		return g.listFirst(ctx)
	}
	unsettled := map[string]bool{}
	for name := range changed {
		g.markStale(name)
		isEnough := g.listing.update(name)
		mayDecideItsFolder := slices.Contains(g.source.Stores.BuildMarkers, path.Base(name))
		if !isEnough || mayDecideItsFolder {
			unsettled[name] = true
		}
	}
	if len(unsettled) == 0 {
		return nil
	}
	return g.listAgain(ctx, unsettled)
}

func (g *Graph) listFirst(ctx context.Context) error {
	// No text leaves the graph, so a hard link reveals nothing.
	policy := workspace.Policy{Protected: g.protected, AllowHardlinks: []string{"**"}, MaxFileBytes: maxFileBytes}
	ws, err := workspace.Open(g.source.Root, policy)
	if err != nil {
		return err
	}
	g.listing, err = list(ctx, ws, g.source)
	return err
}

func (g *Graph) listAgain(ctx context.Context, changed map[string]bool) error {
	earlier := g.listing
	now, err := list(ctx, earlier.ws, g.source)
	if err != nil {
		for name := range changed {
			g.Changed(name)
		}
		return err
	}
	g.listing = now
	for _, x := range g.indexes {
		x.listing = now
		if !maps.Equal(earlier.links, now.links) {
			x.layout = nil
		}
	}
	for _, file := range now.since(earlier, changed) {
		g.markStale(file)
	}
	return nil
}

func (g *Graph) markStale(file string) {
	for _, x := range g.indexes {
		x.stale[file] = true
	}
}
