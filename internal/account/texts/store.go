package texts

import (
	"container/list"
	"iter"
	"maps"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file keeps a record for each file, and has the events that move its texts.

// A Record is what is known of the texts at one path.
type Record struct {
	Change
	// From is the record under whose path the file lies in the baseline. It is this
	// one, unless the session has renamed the file.
	From *Record
	// to is the record whose From this one is.
	to *Record
	// beforeDeletion is the text that the session last deleted there, by which a later file is recognised.
	beforeDeletion imports.Text
	// IsUnsure says that its last write may be somebody else's.
	IsUnsure bool

	bytes int
	place *list.Element
}

// A Store has the records of one session.
type Store struct {
	records map[string]*Record
	// changed are the records of the files that are changed or expected.
	changed map[string]*Record
	// recent orders the records by use, the latest first.
	recent       list.List
	bytes, limit int
	extra        func(path string) Extra
}

// New returns an empty store of about limit bytes. extra says what else is kept for a path.
func New(limit int, extra func(path string) Extra) *Store {
	return &Store{limit: limit, extra: extra, records: map[string]*Record{}, changed: map[string]*Record{}}
}

// Get returns the record of a path, which it makes if there is none.
func (s *Store) Get(path string) *Record {
	r := s.records[path]
	if r == nil {
		r = &Record{Change: Change{Path: path}}
		r.From = r
		r.to = r
		r.place = s.recent.PushFront(r)
		s.records[path] = r
	}
	return r
}

// Len counts the records.
func (s *Store) Len() int { return len(s.records) }

// Changed yields the records of the files that are changed or expected, in no order.
func (s *Store) Changed() iter.Seq[*Record] { return maps.Values(s.changed) }

// HasChanges reports whether any file is changed or expected.
func (s *Store) HasChanges() bool { return len(s.changed) > 0 }

// CountChanged counts the files that are changed or expected.
func (s *Store) CountChanged() int { return len(s.changed) }

// IsChanged reports whether a file is changed or expected.
func (s *Store) IsChanged(path string) bool { return s.changed[path] != nil }

// IsExpected reports whether the session has given notice of a write, and has yet to report it.
func (s *Store) IsExpected(path string) bool {
	r := s.changed[path]
	return r != nil && r.Expected
}

// Expect takes the text of a file that the session is about to write. It reports whether
// somebody else has changed the file since it was last seen.
func (s *Store) Expect(path string, now imports.Text) (hasDrifted bool) {
	r := s.Get(path)
	if r.Expected {
		return false
	}
	hasDrifted = r.Latest.IsKnown() && r.Latest != now
	r.Expected = true
	s.set(r, r.undo(now, ToSession), now)
	return hasDrifted
}

// CancelNotices is for the end of a turn, when the writes that are still expected will not come.
func (s *Store) CancelNotices() {
	for _, r := range s.changed {
		r.Expected = false
		s.Update(r)
	}
}

// Write takes the text that the session has left a file with.
func (s *Store) Write(path string, text imports.Text, isUnsure bool) {
	r := s.Get(path)
	r.Expected = false
	r.IsUnsure = isUnsure
	if r.Latest.Exists() && text == imports.Absent() {
		r.beforeDeletion = r.Latest
	}
	if r.Start.IsKnown() {
		s.set(r, r.Start, text)
	} else {
		s.set(r, text, text)
	}
}

// WriteByOthers takes the text that another session has left a file with.
func (s *Store) WriteByOthers(path string, text imports.Text, overlap Overlap) {
	r := s.records[path]
	if r != nil && r.Latest.IsKnown() && text.IsKnown() && r.Latest != text {
		s.set(r, r.undo(text, overlap), text)
	}
}

// Rework takes the text that a person has left a file with. Lines that both have edited
// stay the session's, as they must after a formatter. A change that was taken back is gone.
func (s *Store) Rework(path string, text imports.Text) {
	r := s.records[path]
	if r != nil && !r.Expected && r.Latest.IsKnown() && text.IsKnown() {
		s.set(r, r.Baseline(text), text)
	}
}

// Release makes a changed file's latest text that of the baseline, and reports whether it did.
func (s *Store) Release(path string) bool {
	r := s.changed[path]
	if r == nil || r.Expected {
		return false
	}
	s.set(r, r.Latest, r.Latest)
	return true
}

// Observe takes the text of an unchanged file.
func (s *Store) Observe(path string, text imports.Text) { s.set(s.Get(path), text, text) }

func (s *Store) set(r *Record, start, latest imports.Text) {
	r.Start = start
	r.Latest = latest
	s.Update(r)
}

// Update must follow each change to what is kept for a record's path.
func (s *Store) Update(r *Record) {
	if r.Expected || r.Differs() {
		s.changed[r.Path] = r
	} else {
		delete(s.changed, r.Path)
	}
	size := s.sizeOf(r)
	s.bytes += size - r.bytes
	r.bytes = size
	s.recent.MoveToFront(r.place)
}
