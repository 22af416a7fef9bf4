package imports

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/fail"
)

// A key is a name under which files are seen. Keys ignore letter case, as some
// file systems do.
type key string

const (
	// globalKey is needed by every file.
	globalKey key = "global"
	// anyKey is provided by every file, though no node lists it.
	anyKey key = "any"
)

func keyOf(kind, name string) key { return key(kind + ":" + strings.ToLower(name)) }

// A need is a key that a file sees.
type need struct {
	key key
	passage
}

// A node is a file in an index.
type node struct {
	path string
	// src is nil while the file waits to be imported.
	src *source
	// previous spares the parsing of an edit's earlier text.
	previous *source
	provides []key
	needs    []need
}

// An index is the graph of one language.
type index struct {
	*rules
	listing *listing
	nodes   map[string]*node
	// needers and providers find the nodes of a key.
	needers, providers map[key]map[*node]struct{}
	// borrowers counts the files that borrow or alias each word.
	borrowers map[word]int

	// layout is nil when it must be made again. It comes from projectFiles,
	// and the other files that it consulted.
	layout                  layout
	projectFiles, consulted map[string]bool

	// stale are the files that have changed, and unread the nodes to be read.
	stale  map[string]bool
	unread map[*node]bool
}

func newIndex(r *rules, l *listing) *index {
	x := &index{rules: r, listing: l, nodes: map[string]*node{}, projectFiles: map[string]bool{}, stale: map[string]bool{}, unread: map[*node]bool{}, borrowers: map[word]int{}}
	for file := range l.files {
		x.stale[file] = true
	}
	return x
}

// refresh reads what has changed. wanted are read even if nothing imports them.
func (x *index) refresh(ctx context.Context, wanted []string) error {
	var added []*node
	for file := range x.stale {
		if n := x.note(file); n != nil {
			added = append(added, n)
		}
	}
	// A cleared map would keep its size, and each later loop would pay for it.
	x.stale = map[string]bool{}
	if x.layout == nil {
		x.consulted = map[string]bool{}
		x.layout = x.rules.layout(slices.Sorted(maps.Keys(x.projectFiles)), func(file string) string {
			x.consulted[file] = true
			return x.readText(file)
		})
		x.needers, x.providers = map[key]map[*node]struct{}{}, map[key]map[*node]struct{}{}
		added = slices.Collect(maps.Values(x.nodes))
	}
	for _, n := range added {
		n.provides, n.needs = nil, nil
		if n.src != nil || !x.unread[n] {
			x.link(n)
		}
	}
	for _, file := range wanted {
		if n := x.nodes[file]; n != nil && n.src == nil {
			x.unread[n] = true
		}
	}
	for len(x.unread) > 0 {
		if x.readUnread(ctx); ctx.Err() != nil {
			return fail.Context(ctx)
		}
	}
	return nil
}

// note takes in that a file has changed, and returns its node if that is new.
func (x *index) note(file string) (added *node) {
	ignored, exists := x.listing.files[file]
	if x.consulted[file] {
		x.layout = nil
	}
	if x.isProject(file) {
		if x.layout, x.projectFiles[file] = nil, true; !exists {
			delete(x.projectFiles, file)
		}
		return nil
	}
	n := x.nodes[file]
	switch {
	case !exists && n != nil:
		x.unlink(n)
		x.countBorrowed(n.src, -1)
		delete(x.nodes, file)
		delete(x.unread, n)
		return nil
	case !exists || !x.isSource(file) && !x.includesAnyFile:
		return nil
	case n == nil:
		n = &node{path: file}
		x.nodes[file], added = n, n
	}
	waits := ignored || !x.isSource(file)
	if x.waits != nil {
		waits = x.waits(file, ignored)
	}
	if n.src != nil || !waits {
		x.unread[n] = true
	}
	return added
}

func (x *index) readText(file string) string {
	if _, listed := x.listing.files[file]; !listed {
		return ""
	}
	f, err := x.listing.ws.Read(file)
	if err != nil {
		return ""
	}
	return f.Text
}

// readUnread reads and links the unread nodes, which may make others unread.
func (x *index) readUnread(ctx context.Context) {
	batch := slices.Collect(maps.Keys(x.unread))
	sources := make([]*source, len(batch))
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(batch)) && ctx.Err() == nil; i = next.Add(1) - 1 {
			if f, err := x.listing.ws.Read(batch[i].path); err == nil {
				sources[i] = x.sourceOf(f.Path, f.Text)
			} else {
				sources[i] = unreadable()
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batch), 8) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()

	x.unread = map[*node]bool{}
	var changed []*node
	for i, n := range batch {
		if sources[i] == nil {
			x.unread[n] = true
		} else if sources[i] != n.src {
			x.countBorrowed(n.src, -1)
			x.countBorrowed(sources[i], +1)
			n.previous, n.src, changed = n.src, sources[i], append(changed, n)
		}
	}
	for _, n := range changed {
		x.unlink(n)
		x.link(n)
	}
}

func (x *index) countBorrowed(src *source, change int) {
	if src == nil {
		return
	}
	for _, w := range slices.Concat(src.borrowed, src.aliased) {
		if x.borrowers[w] += change; x.borrowers[w] == 0 {
			delete(x.borrowers, w)
		}
	}
}

// sourceOf parses a text, unless the file's node has it already.
func (x *index) sourceOf(file, text string) *source {
	text = unixLines(text)
	sum := digestOf(text)
	if n := x.nodes[file]; n != nil {
		for _, src := range []*source{n.src, n.previous} {
			if src != nil && src.text == sum {
				return src
			}
		}
	}
	src := x.parse(file, text)
	src.text = sum
	for i := range src.imports {
		// A part of the text would keep all of it in memory.
		src.imports[i].name = strings.Clone(src.imports[i].name)
	}
	return src
}

// resolve gives a node its keys under a layout.
func (x *index) resolve(n *node, l layout) *node {
	for _, name := range x.listing.names(n.path) {
		n.provides = append(n.provides, l.provides(name, n.src)...)
		if n.src != nil {
			n.needs = append(n.needs, l.needs(name, n.src)...)
		}
	}
	if x.searchesAbove {
		n.provides = append(n.provides, l.provides(filepath.Base(x.listing.ws.Root)+"/"+n.path, n.src)...)
	}
	n.provides = sortedSet(n.provides)
	if n.src != nil {
		n.needs = append(n.needs, need{key: globalKey})
		if n.src.seesAll {
			n.needs = append(n.needs, need{anyKey, passage{bound, []binding{{everything, everything}}}})
		}
	}
	return n
}

// offers are the keys under which a node is found.
func (n *node) offers() []key {
	if n.src.isGlobal() {
		return append(slices.Clip(n.provides), globalKey)
	}
	return n.provides
}

func (x *index) link(n *node) {
	x.resolve(n, x.layout)
	for _, k := range n.offers() {
		insert(x.providers, k, n)
		if n.src == nil && k != globalKey && len(x.needers[k]) > 0 {
			x.unread[n] = true
		}
	}
	for _, need := range n.needs {
		if len(x.needers[need.key]) == 0 && need.key != globalKey {
			for provider := range x.providers[need.key] {
				if provider.src == nil {
					x.unread[provider] = true
				}
			}
		}
		insert(x.needers, need.key, n)
	}
}

func (x *index) unlink(n *node) {
	for _, k := range append(n.provides, globalKey) {
		remove(x.providers, k, n)
	}
	for _, need := range n.needs {
		remove(x.needers, need.key, n)
	}
	n.provides, n.needs = nil, nil
}

func insert(nodes map[key]map[*node]struct{}, k key, n *node) {
	if nodes[k] == nil {
		nodes[k] = map[*node]struct{}{}
	}
	nodes[k][n] = struct{}{}
}

func remove(nodes map[key]map[*node]struct{}, k key, n *node) {
	if delete(nodes[k], n); len(nodes[k]) == 0 {
		delete(nodes, k)
	}
}

// A view is the keys that some files see, directly or not.
type view map[key]bool

// look adds to a view all that is seen through some needs.
func (x *index) look(v view, needs []need) {
	needs = slices.Clone(needs)
	visited := map[*node]bool{}
	for len(needs) > 0 {
		k := needs[len(needs)-1].key
		if needs = needs[:len(needs)-1]; v[k] {
			continue
		}
		v[k] = true
		for n := range x.providers[k] {
			if !visited[n] {
				visited[n], needs = true, append(needs, n.needs...)
			}
		}
	}
}

func (v view) hasAny(keys []key) bool {
	return slices.ContainsFunc(keys, func(k key) bool { return v[k] })
}
