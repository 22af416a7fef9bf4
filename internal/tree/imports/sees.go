package imports

import (
	"context"
	"slices"
)

// This file answers the reverse of a reach: which of some edits certain files can see.

// Sees returns those of the edits, in their order, that any of the files can see, now or with the edits undone. A
// file sees its own edit.
func (g *Graph) Sees(ctx context.Context, language Language, files []string, among []Edit) ([]Edit, error) {
	seen := setOf(files)
	if !language.isLinter {
		isAnswered, err := g.ask(ctx, language, files, func(x *Index) {
			newBatch(x, among, setOf(pathsOf(among))).markSeen(seen)
		})
		if err != nil {
			return nil, err
		}
		if !isAnswered {
			return slices.Clone(among), nil
		}
	}
	return slices.DeleteFunc(slices.Clone(among), func(e Edit) bool { return !seen[e.Path] }), nil
}

// markSeen adds to seen the edited files that those in it can see.
func (b *Batch) markSeen(seen map[string]bool) {
	v := View{AnyKey: b.reconfigures()}
	for file := range seen {
		f := b.files[file]
		if f != nil {
			b.look(v, f.Needs)
		} else if !b.edited[file] {
			// Nothing is known of its imports.
			v[AnyKey] = true
		}
	}
	for _, r := range b.revisions {
		if seen[r.Path] || r.effect.IsWide || r.hasPanicked() {
			seen[r.Path] = true
			b.look(v, slices.Concat(r.before.Needs, r.after.Needs))
		}
	}
	for _, r := range b.revisions {
		if v[AnyKey] || v.HasAny(r.offers()) {
			seen[r.Path] = true
		}
	}
}
