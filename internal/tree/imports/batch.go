package imports

import "slices"

// This file parses the edits of one question. The index has each file as it is now, and a batch adds how it was.

// A Revision is an edit, parsed.
type Revision struct {
	Edit
	// Old and New are nil if the file is absent, or is not source.
	Old, New *Source

	// before and after have the keys of each version. They are in no index.
	before, after *File
	effect        Effect
}

// IsSource reports whether either version was parsed.
func (r *Revision) IsSource() bool { return r.Old != nil || r.New != nil }

// IsInDoubt reports whether either text is unknown.
func (r *Revision) IsInDoubt() bool { return !r.Before.known || !r.After.known }

// ComesOrGoes reports whether the file may have been created or deleted.
func (r *Revision) ComesOrGoes() bool { return !r.Before.exists || !r.After.exists }

// ChangedImports lists the imports that only one of the versions has. In doubt, it lists them all.
func (r *Revision) ChangedImports() (names []string) {
	old := importNames(r.Old)
	now := importNames(r.New)
	for _, name := range SortedSet(slices.Concat(old, now)) {
		if r.IsInDoubt() || slices.Contains(old, name) != slices.Contains(now, name) {
			names = append(names, name)
		}
	}
	return names
}

func importNames(src *Source) (names []string) {
	if src == nil {
		return nil
	}
	for _, imported := range src.Imports {
		names = append(names, imported.Name)
	}
	return names
}

// offers are the keys under which the edit is seen.
func (r *Revision) offers() []Key {
	return slices.Concat(r.before.offers(), r.after.offers(), r.effect.Keys)
}

func (r *Revision) hasPanicked() bool {
	return r.Old != nil && r.Old.hasPanicked || r.New != nil && r.New.hasPanicked
}

// A Batch is an index together with the edits of one question.
type Batch struct {
	*Index
	revisions []*Revision
	edited    map[string]bool
	// versions has the versions of the edited files, by the keys that they offer.
	versions map[Key][]*File

	// views and outsiders keep answers by key, since the edits of a codemod all ask about the same few.
	views     map[Key]View
	outsiders map[Key][]string
}

// newBatch parses and reviews some edits. edited has their paths, and those of the edits that were contained.
func newBatch(x *Index, edits []Edit, edited map[string]bool) *Batch {
	b := &Batch{Index: x, edited: edited, views: map[Key]View{}, outsiders: map[Key][]string{}}
	b.revisions = x.revise(edits)
	b.versions = x.lastVersions.byKey
	if x.rules.Review != nil {
		for _, r := range b.revisions {
			r.effect = x.rules.Review(b, r)
		}
	}
	return b
}

// IsEdited reports whether the question has an edit of a file.
func (b *Batch) IsEdited(file string) bool { return b.edited[file] }

// UneditedNeeders lists the files that need a key, and that the question has no edit of. The list must not be changed.
func (b *Batch) UneditedNeeders(key Key) []string {
	paths, isKnown := b.outsiders[key]
	if isKnown {
		return paths
	}
	for f := range b.needers[key] {
		if !b.edited[f.Path] {
			paths = append(paths, f.Path)
		}
	}
	b.outsiders[key] = paths
	return paths
}

// A View is the keys that some files see, directly or not.
type View map[Key]bool

// HasAny reports whether one of some keys is seen.
func (v View) HasAny(keys []Key) bool {
	return slices.ContainsFunc(keys, func(key Key) bool { return v[key] })
}

// maxViews bounds those that a batch keeps, since each may have every key.
const maxViews = 32

// ViewThrough is all that is seen through a key, but for what lies behind [GlobalKey]. It must not be changed.
func (b *Batch) ViewThrough(key Key) View {
	if v := b.views[key]; v != nil {
		return v
	}
	if len(b.views) == maxViews {
		clear(b.views)
	}
	v := View{GlobalKey: true}
	b.look(v, []Need{{Key: key}})
	b.views[key] = v
	return v
}

// look adds to a view all that is seen through some needs, now or with any of the edits undone. It does not look
// behind a key that the view has already.
func (b *Batch) look(v View, needs []Need) {
	pending := slices.Clone(needs)
	visited := map[*File]bool{}
	visit := func(f *File) {
		if !visited[f] {
			visited[f] = true
			pending = append(pending, f.Needs...)
		}
	}
	for len(pending) > 0 {
		key := pending[len(pending)-1].Key
		pending = pending[:len(pending)-1]
		if v[key] {
			continue
		}
		v[key] = true
		for f := range b.providers[key] {
			visit(f)
		}
		for _, f := range b.versions[key] {
			visit(f)
		}
	}
}
