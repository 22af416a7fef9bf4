package texts

import (
	"iter"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file bounds the size of a store.

// OverheadBytes is about the size of a record or a problem, less its text.
const OverheadBytes = 192

// An Extra is what the other parts of the account keep for a path. It counts towards the limit.
type Extra struct {
	Texts []string
	Bytes int
}

// Bytes is about the size of all that is kept.
func (s *Store) Bytes() int { return s.bytes }

// sizeOf counts equal texts once, since they share their memory.
func (s *Store) sizeOf(r *Record) int {
	extra := s.extra(r.Path)
	start, _ := r.Start.Content()
	latest, _ := r.Latest.Content()
	deleted, _ := r.beforeDeletion.Content()
	all := append(extra.Texts, start, latest, deleted)
	size := OverheadBytes + len(r.Path) + extra.Bytes
	for i, text := range all {
		if !slices.Contains(all[:i], text) {
			size += len(text)
		}
	}
	return size
}

// Excess yields records, the least recently used first, for as long as the store is over its limit.
func (s *Store) Excess() iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		next := s.recent.Back()
		for range s.recent.Len() {
			if next == nil || s.bytes <= s.limit {
				return
			}
			r := next.Value.(*Record)
			next = next.Prev()
			if !yield(r) {
				return
			}
		}
	}
}

// Forget drops the texts of a record.
func (s *Store) Forget(r *Record) {
	s.forgetRenames(r)
	r.Change = Change{Path: r.Path}
	r.beforeDeletion = imports.Unknown()
	s.Update(r)
}

// Remove drops a record whose texts have been forgotten.
func (s *Store) Remove(r *Record) {
	s.bytes -= r.bytes
	s.recent.Remove(r.place)
	delete(s.records, r.Path)
}
