package blame

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lists the states that a verdict holds the workspace against.

// A Layer turns the workspace as it is into another state: it has what each file that differs holds
// there.
type Layer map[string]tree.Content

// States are what a session has done, and what it was handed.
type States struct {
	// Files are those of the workspace, in order. Other sessions have the same list, so it must not be changed.
	Files []string
	// Baseline undoes the session's changes, and leaves everybody else's in.
	Baseline Layer
	// Changed are the files that the session has changed, or may have.
	Changed []string
	// Handovers are in order. The first is the workspace before the session's first change.
	Handovers []Handover
}

// A Handover is a state that the session was handed.
type Handover struct {
	State Layer
	// Before is nil if all of the state was handed. Else only what came since Before was.
	Before Layer
	// IsUnsure says that it may be the session's own work after all.
	IsUnsure bool
	// IsSubagents says that it is the work of subagents that have not ended. It passes to the
	// session when they do.
	IsSubagents bool
	// IsReworked says that some of its files were changed again later.
	IsReworked bool

	number int
}

// HasChanges reports whether a verdict could find anything, as far as is known with no look.
func (s *Session) HasChanges() (has bool) {
	if s.hasJoined() {
		s.locked(func() { has = len(s.history)+len(s.expected) > 0 || s.resumed != nil })
	}
	return has
}

// States looks at the workspace, and returns its states with their texts loaded.
func (s *Session) States(ctx context.Context) (c States, err error) {
	if !s.join() {
		return c, fail.Closed()
	}
	var load loader
	lookErr := s.look(ctx, s.root.claim, func(failed bool) {
		if !failed {
			load = s.loader(ctx)
			c, err = s.listStates(ctx, load)
		}
	})
	if err := cmp.Or(lookErr, err); err != nil {
		return States{}, err
	}
	layers := []Layer{c.Baseline}
	for _, h := range c.Handovers {
		layers = append(layers, h.State, h.Before)
	}
	loadLayers(load, layers)
	return c, nil
}

func (s *Session) listStates(ctx context.Context, load loader) (States, error) {
	c := States{Files: s.root.view.Paths()}
	c.Baseline = s.layerOf(steps{s.history.folded(load)})
	c.Handovers = []Handover{{State: s.layerOf(s.history)}}
	changed := map[string]bool{}
	for i, st := range s.history {
		if !st.author.isOwn() {
			before, after := s.layerOf(s.history[i:]), s.layerOf(s.history[i+1:])
			c.Handovers = append(c.Handovers, Handover{
				State: after, Before: before, IsUnsure: st.author == Unsure, IsReworked: s.history[i+1:].touch(st), number: st.number,
			})
		}
		for path := range st.edits {
			changed[path] = changed[path] || st.author != Others
		}
	}
	maps.DeleteFunc(changed, func(_ string, isOwn bool) bool { return !isOwn })
	c.Changed = slices.Sorted(maps.Keys(changed))
	if len(c.Changed) == 0 {
		return c, nil
	}

	for _, commit := range s.handed {
		layer, err := s.layerOfCommit(ctx, commit, changed)
		if ctx.Err() != nil {
			return c, fail.Context(ctx)
		} else if err == nil { // one that has been pruned excuses nothing
			c.Handovers = append(c.Handovers, Handover{State: layer, IsUnsure: commit.IsUnsure, number: commit.Number})
		}
	}
	slices.SortStableFunc(c.Handovers, func(a, b Handover) int { return a.number - b.number })
	if without := s.withoutSubagents(load); len(without) > 0 {
		c.Handovers = append(c.Handovers, Handover{State: Layer{}, Before: without, IsSubagents: true})
	}
	return c, nil
}

// layerOf undoes some steps, of which the last led to the present.
func (s *Session) layerOf(later steps) Layer {
	layer := Layer(later.undone())
	maps.DeleteFunc(layer, func(path string, content tree.Content) bool {
		now, isSeen := s.root.view.Content(path)
		return (isSeen || !s.IsDetached) && now.Same(content)
	})
	return layer
}

// layerOfCommit leaves in the files that Git does not track, unless the session has changed them. They
// are as they were when the commit was handed, since others may have moved the session's code there later.
func (s *Session) layerOfCommit(ctx context.Context, commit Handed, changed map[string]bool) (Layer, error) {
	repo := s.root.view.Repository()
	if repo == nil {
		return nil, fail.New(messages.CodeUnavailable, "the workspace is no longer in a Git repository")
	}
	list := repo.Tree
	if commit.IsStash {
		list = repo.Stashed
	}
	files, err := list(ctx, commit.ID)
	if err != nil {
		return nil, err
	}
	index, err := repo.Index(ctx)
	layer := s.layerOf(s.history.after(commit.Number))
	maps.DeleteFunc(layer, func(path string, _ tree.Content) bool {
		_, isInCommit := files[path]
		return isInCommit || changed[path]
	})
	for _, e := range s.visible(s.root.view.Against(tree.AsStored(files))) {
		tracked, isTracked := index.Files[e.Path]
		if !tracked.Sparse && (e.Before.Exists || isTracked || changed[e.Path]) {
			layer[e.Path] = e.Before
		}
	}
	return layer, err
}

// withoutSubagents undoes the changes of the subagents that are still at work.
func (s *Session) withoutSubagents(load loader) Layer {
	layer := Layer{}
	for _, child := range s.root.sessions {
		if child.parent != s {
			continue
		}
		for path, content := range child.layerOf(steps{child.history.folded(load)}) {
			if earlier, isShared := layer[path]; isShared {
				content = s.undoBoth(path, earlier, content, load)
			}
			layer[path] = content
		}
	}
	return layer
}

// undoBoth joins two contents that each undo some of a file's changes.
func (s *Session) undoBoth(path string, a, b tree.Content, load loader) tree.Content {
	now, _ := s.root.view.Content(path)
	load(&a, &b, &now)
	if a.Text == nil || b.Text == nil || now.Text == nil {
		return a
	}
	return tree.Holding(delta.Merge(*now.Text, *a.Text, *b.Text))
}

func loadLayers(load loader, layers []Layer) {
	type place struct {
		layer   Layer
		path    string
		content tree.Content
	}
	var places []*place
	var contents []*tree.Content
	for _, layer := range layers {
		for path, content := range layer {
			p := &place{layer, path, content}
			places = append(places, p)
			contents = append(contents, &p.content)
		}
	}
	load(contents...)
	for _, p := range places {
		p.layer[p.path] = p.content
	}
}
