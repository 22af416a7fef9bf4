package account

import (
	"container/list"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file keeps the texts from which the origin is made.

// A Change is what the session has done to one file.
type Change struct {
	Path string
	// Start is its text in the origin, and Latest the one that the session last
	// knew it to have. Both are unknown for a file that was only checked.
	Start, Latest imports.Text
	// Expected is set between the notice of a write and its report.
	Expected bool
	// Spreads is set once an edit has been seen to affect other files, though it may
	// lie in a body.
	Spreads bool
}

// Origin is the file's text in the origin, given the one that it has now. Edits
// that others have made since stay in. Where those overlap the session's own, as
// a formatter's do, they count as the session's.
func (c Change) Origin(now imports.Text) imports.Text {
	if c.Expected {
		return c.Start
	}
	return c.undo(now, true)
}

// undo takes the session's edits out of a text. ours says whose the lines are
// that somebody else has edited too.
func (c Change) undo(now imports.Text, ours bool) imports.Text {
	start, _ := c.Start.Content()
	latest, _ := c.Latest.Content()
	text, _ := now.Content()
	switch whole := c.Start.Exists() && c.Latest.Exists() && now.Exists(); {
	case !c.Start.IsKnown() || c.Start == c.Latest:
		return now
	case now == c.Latest || !c.Latest.IsKnown() || !whole && ours && now.Exists():
		return c.Start
	case !whole:
		return now
	case ours:
		return imports.Known(delta.Merge(latest, start, text))
	}
	return imports.Known(delta.Merge(latest, text, start))
}

// A record is all that is known of one path.
type record struct {
	Change
	// from is the record under whose path the file lies in the origin. It is this
	// one, unless the session has renamed the file.
	from *record
	// isUnsure says that its last write may be somebody else's.
	isUnsure bool
	// files has an entry for each server, which is nil until it is needed.
	files []*file
	bytes int
	place *list.Element
}

func (a *Account) record(path string) *record {
	r := a.records[path]
	if r == nil {
		r = &record{Change: Change{Path: path}, files: make([]*file, len(a.books))}
		r.from, r.place, a.records[path] = r, a.recent.PushFront(r), r
	}
	return r
}

// overheadBytes is about the size of a record, a file or a problem, less its text.
const overheadBytes = 192

// update must follow each change to a record or to its files.
func (a *Account) update(r *record) {
	if delete(a.changed, r.Path); r.Expected || r.Start != r.Latest {
		a.changed[r.Path] = r
	}
	start, _ := r.Start.Content()
	latest, _ := r.Latest.Content()
	texts, size := []string{start, latest}, overheadBytes+len(r.Path)
	for _, f := range r.files {
		if f == nil {
			continue
		}
		texts, size = append(texts, f.text()), size+overheadBytes*(1+len(f.problems))
		for _, p := range f.problems {
			size += len(p.Message)
		}
		if f.origin != nil {
			texts, size = append(texts, f.origin.text), size+overheadBytes*len(f.origin.problems)
		}
	}
	for i, text := range texts {
		if !slices.Contains(texts[:i], text) {
			size += len(text)
		}
	}
	a.bytes, r.bytes = a.bytes+size-r.bytes, size
	a.recent.MoveToFront(r.place)
}

// trim forgets the least recently used texts until the rest fit. It spares what
// an owed check or report needs, and the session's own problems.
func (a *Account) trim() {
	for e, left := a.recent.Back(), a.recent.Len(); a.bytes > a.limit && left > 0; left-- {
		r := e.Value.(*record)
		e = e.Prev()
		if !slices.ContainsFunc(r.files, func(f *file) bool { return f != nil && (f.stage != settled || f.unreported) }) {
			a.forget(r)
		}
	}
}

func (a *Account) forget(r *record) {
	keep := false
	for i, f := range r.files {
		if f == nil || f.role == Unrelated {
			continue
		}
		if r.Start != r.Latest && f.role == Source {
			a.books[i].addGap("max_baseline_bytes", "some earlier texts were forgotten (max_baseline_bytes), so a problem that those writes cause from now on may pass for old")
		}
		f.problems = slices.DeleteFunc(f.problems, func(p problem) bool { return !p.own || p.hidden })
		f.origin, f.seen, f.judged = nil, nil, false
		if keep = keep || len(f.problems) > 0; len(f.problems) == 0 {
			delete(a.books[i].active, r.Path)
		}
	}
	r.Change = Change{Path: r.Path}
	if a.update(r); !keep {
		a.bytes -= r.bytes
		a.recent.Remove(r.place)
		delete(a.records, r.Path)
	}
}

// maxNamesakes passes over lines, such as a closing brace, that many files have.
const maxNamesakes = 8

// followRenames pairs each file that edits create with a deleted one that had
// most of its lines, so that the problems which moved with it are not new.
func (a *Account) followRenames(edits []imports.Edit) {
	holders := map[string][]string{}
	for _, e := range edits {
		if e.Before.Exists() && e.After == imports.Absent() {
			for _, line := range distinctLines(e.Before) {
				holders[line] = append(holders[line], e.Path)
			}
		}
	}
	taken := map[string]bool{}
	for _, e := range edits {
		if len(holders) == 0 || e.Before != imports.Absent() || a.records[e.Path].from.Start.Exists() {
			continue
		}
		lines := distinctLines(e.After)
		shared, best := map[string]int{}, ""
		for _, line := range lines {
			for _, path := range holders[line][:min(len(holders[line]), maxNamesakes)] {
				if shared[path]++; !taken[path] && shared[path] > shared[best] {
					best = path
				}
			}
		}
		if 2*shared[best] > len(lines) {
			taken[best] = true
			a.rename(a.records[best], a.records[e.Path])
		}
	}
}

func (a *Account) rename(old, r *record) {
	r.from, old.from = old.from, r.from
	for i, was := range old.files {
		if b := a.books[i]; was != nil && b.Role(r.Path) == Source {
			f := b.file(r.Path)
			f.problems, f.seen, f.judged, f.origin = was.problems, was.seen, was.judged, was.origin
			was.problems, was.origin = nil, nil
		}
	}
}

func distinctLines(text imports.Text) (lines []string) {
	content, _ := text.Content()
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
