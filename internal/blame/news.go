package blame

import (
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// This file keeps the changes that looks have found, until the session's servers hear of them.

// News is the changes that a session has not reported as writes of its own.
type News struct {
	// Batches are in order.
	Batches []Batch
	// IsReassigned says that changes have passed to another author, so that no verdict holds.
	IsReassigned bool
}

// A Batch is edits of one kind, by path. Their texts are loaded.
type Batch struct {
	Kind  Kind
	Edits []tree.Edit
}

// A Kind is the kind of a [Batch].
type Kind int

// The kinds.
const (
	// Made are the session's own edits.
	Made Kind = iota
	// Inherited are its own too, but no news to anybody else: a subagent's, or those of a record.
	Inherited
	// Doubted may be its own.
	Doubted
	// Reworked are a person's edits of files that it has changed.
	Reworked
	// Brought are those of a commit that it was handed.
	Brought
)

type newsList struct {
	old   []tree.Edit
	steps steps
	// brought has what a handed commit holds, for files that it has changed.
	brought      map[string]tree.Content
	isReassigned bool
	// resumed are the steps of a record.
	resumed steps
}

func (n *newsList) addOld(edits []tree.Edit) {
	n.old = append(n.old, edits...)
	n.isReassigned = true
}

func (n *newsList) bring(e tree.Edit, content tree.Content) {
	if n.brought == nil {
		n.brought = map[string]tree.Content{}
	}
	n.brought[e.Path] = content
	if content.Same(e.After) {
		n.brought[e.Path] = e.After // which has the line endings of the checkout
	}
}

// News takes the news off the list, up to the first change that may not be the session's after all.
func (s *Session) News(ctx context.Context) (news News) {
	if !s.hasJoined() {
		return news
	}
	var load loader
	s.locked(func() {
		load = s.loader(ctx)
		news = s.takeNews(ctx)
	})
	var contents []*tree.Content
	for _, batch := range news.Batches {
		for i := range batch.Edits {
			contents = append(contents, &batch.Edits[i].Before, &batch.Edits[i].After)
		}
	}
	if contents != nil {
		load(contents...)
	}
	return news
}

func (s *Session) takeNews(ctx context.Context) News {
	n := &s.news
	news := News{IsReassigned: n.isReassigned}
	add := func(kind Kind, edits []tree.Edit) {
		// A server reads through a link, and hears of the file behind it.
		edits = slices.DeleteFunc(edits, func(e tree.Edit) bool { return e.Before.IsLink || e.After.IsLink })
		if len(edits) > 0 {
			news.Batches = append(news.Batches, Batch{kind, edits})
		}
	}
	if s.resumed != nil {
		return news // its texts may be in Git, which the first look finds
	}
	add(Inherited, s.resumedEdits(ctx))
	add(Inherited, n.old)
	n.resumed = nil
	n.old = nil
	n.isReassigned = false
	for len(n.steps) > 0 && n.steps[0].author != unconfirmed {
		author, edits := n.steps[0].author, n.steps[0].sorted()
		n.steps = n.steps[1:]
		if author == Others {
			add(Reworked, slices.DeleteFunc(edits, func(e tree.Edit) bool { return !s.hasChanged(e.Path) }))
			continue
		}
		brought, made := n.split(edits)
		add(Brought, brought)
		if author == Unsure {
			add(Doubted, made)
		} else {
			add(Made, made)
		}
	}
	if len(n.steps) == 0 {
		n.brought = nil
	}
	return news
}

// resumedEdits are a record's changes. If the session had moved to another commit, they start from that.
func (s *Session) resumedEdits(ctx context.Context) []tree.Edit {
	if s.news.resumed == nil {
		return nil
	}
	edits := s.news.resumed.folded(s.loader(ctx)).sorted()
	for _, commit := range slices.Backward(s.handed) {
		if repo := s.root.view.Repository(); commit.IsMove && slices.Contains(s.bases, commit.ID) && repo != nil {
			found := &blobs{ctx: ctx, repo: repo, edits: edits}
			found.read([]git.ID{commit.ID})
			for i := range edits {
				edits[i].Before = found.at(commit.ID, i)
			}
			break
		}
	}
	return slices.DeleteFunc(edits, func(e tree.Edit) bool { return e.Before.Same(e.After) })
}

func (s *Session) hasChanged(path string) bool {
	_, isInHistory := s.history.latest(path)
	return isInHistory
}

// split parts the edits into what a commit brought, and what was made of that.
func (n *newsList) split(edits []tree.Edit) (brought, made []tree.Edit) {
	for _, e := range edits {
		if content, isBrought := n.brought[e.Path]; isBrought {
			brought = append(brought, tree.Edit{Path: e.Path, Before: e.Before, After: content})
			e.Before = content
		}
		if !e.Before.Same(e.After) {
			made = append(made, e)
		}
	}
	return brought, made
}
