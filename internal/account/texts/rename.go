package texts

import (
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds renames. Nobody reports one as such: it comes as a file that is deleted,
// and then one that is created with most of its lines, in the same write or in a later one.

// A Rename is a file that has moved from one path to another.
type Rename struct {
	Old, New string
	// IsInBaseline says that the file is there, so that the two paths have swapped their places in it.
	IsInBaseline bool
}

// maxNamesakes passes over lines, such as a closing brace, that many files have.
const maxNamesakes = 8

// FollowRenames finds the renames that end in edits which have been written. Each such
// file takes its place in the baseline with it.
func (s *Store) FollowRenames(edits []imports.Edit) []Rename {
	created := slices.DeleteFunc(slices.Clone(edits), func(e imports.Edit) bool {
		return e.Before != imports.Absent() || !e.After.Exists()
	})
	if len(created) == 0 {
		return nil
	}
	deleted := s.deleted(edits)
	if len(deleted) == 0 {
		return nil
	}
	holders := holdersOfLines(created, deleted)
	var renames []Rename
	isTaken := map[string]bool{}
	for _, e := range created {
		old := bestMatch(distinctLines(e.After), holders, isTaken)
		// Else it takes the place of the file that began at its path, if that is gone.
		r := s.records[e.Path]
		if old == "" && r.Start.Exists() && r.to.Latest == imports.Absent() {
			old = r.to.Path
		}
		isTaken[old] = true
		if old != "" && old != e.Path {
			renames = append(renames, s.rename(s.records[old], r))
		}
	}
	return renames
}

// A deletion is a file that is gone, with a text that it had.
type deletion struct {
	path string
	text imports.Text
}

// deleted lists the files that some edits delete, and then the files of the baseline that
// were gone before those edits.
func (s *Store) deleted(edits []imports.Edit) []deletion {
	var recent, earlier []deletion
	before := map[string]imports.Text{}
	// An edit may have made a changed file the same as in the baseline.
	changed := maps.Clone(s.changed)
	for _, e := range edits {
		before[e.Path] = e.Before
		changed[e.Path] = s.records[e.Path]
		if e.Before.Exists() && e.After == imports.Absent() {
			recent = append(recent, deletion{e.Path, e.Before})
		}
	}
	for _, r := range changed {
		text, isEdited := before[r.to.Path]
		if !isEdited {
			text = r.to.Latest
		}
		if r.Start.Exists() && text == imports.Absent() {
			earlier = append(earlier, deletion{r.to.Path, r.to.beforeDeletion})
		}
	}
	slices.SortFunc(earlier, func(x, y deletion) int { return strings.Compare(x.path, y.path) })
	return append(recent, earlier...)
}

func (s *Store) rename(old, r *Record) Rename {
	rename := Rename{Old: old.Path, New: r.Path, IsInBaseline: old.From.Start.Exists()}
	if rename.IsInBaseline {
		swapPlaces(old, r)
	}
	return rename
}

// swapPlaces gives each of two files the other's path in the baseline.
func swapPlaces(x, y *Record) {
	x.From, y.From = y.From, x.From
	x.From.to = x
	y.From.to = y
}

// forgetRenames takes a record out of any rename. The file that had its path in the
// baseline loses its earlier text, and so counts as unchanged.
func (s *Store) forgetRenames(r *Record) {
	moved := r.to
	if moved == r {
		return
	}
	swapPlaces(r, moved)
	if r.Start.Exists() {
		s.Release(moved.Path)
	}
}

// holdersOfLines lists, for each line of the created files, the deleted files that had it.
func holdersOfLines(created []imports.Edit, deleted []deletion) map[string][]string {
	holders := map[string][]string{}
	for _, e := range created {
		for _, line := range distinctLines(e.After) {
			holders[line] = nil
		}
	}
	for _, d := range deleted {
		content, _ := d.text.Content()
		for line := range strings.Lines(content) {
			line = strings.TrimSpace(line)
			paths, isCreated := holders[line]
			if isCreated && len(paths) < maxNamesakes && !slices.Contains(paths, d.path) {
				holders[line] = append(paths, d.path)
			}
		}
	}
	return holders
}

// bestMatch returns the deleted file that had the most of some lines, or "" if none had over half.
func bestMatch(lines []string, holders map[string][]string, isTaken map[string]bool) string {
	shared := map[string]int{}
	best := ""
	for _, line := range lines {
		for _, path := range holders[line] {
			shared[path]++
			if !isTaken[path] && shared[path] > shared[best] {
				best = path
			}
		}
	}
	if 2*shared[best] <= len(lines) {
		return ""
	}
	return best
}

func distinctLines(text imports.Text) []string {
	content, _ := text.Content()
	var lines []string
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
