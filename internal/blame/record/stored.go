package record

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is the JSON of a record. Paths and texts are bytes, since they need not be UTF-8. Each
// text is stored once.

type stored struct {
	Root []byte `json:"root"`
	blame.Saved
	Differing []storedFile   `json:"differing,omitempty"`
	Expected  []storedNotice `json:"expected,omitempty"`
	Steps     []storedStep   `json:"steps,omitempty"`
	Texts     [][]byte       `json:"texts,omitempty"`
	Verdicts  Verdicts       `json:"verdicts,omitzero"`
}

type storedContent struct {
	tree.Content
	// Text counts from 1 in the record's texts. With 0, it has none.
	Text int `json:"text,omitempty"`
}

type storedFile struct {
	Path    []byte        `json:"path"`
	Content storedContent `json:"content"`
}

type storedNotice struct {
	storedFile
	Number int `json:"number"`
}

type storedStep struct {
	Author    blame.Author `json:"author"`
	Number    int          `json:"number"`
	Edits     []storedEdit `json:"edits"`
	HasCommit bool         `json:"has_commit,omitempty"`
}

type storedEdit struct {
	Path   []byte        `json:"path"`
	Before storedContent `json:"before"`
	After  storedContent `json:"after"`
}

// Bounds on the texts. Those of files that the session has not changed serve only if it changes
// them while no engine runs, and in a repository there are few.
const (
	maxTextBytes      = 8 << 20
	maxUnchangedBytes = 1 << 20
)

// A writer fills the texts of a record.
type writer struct {
	texts   [][]byte
	numbers map[string]int
	room    int
}

func (w *writer) content(c tree.Content) storedContent {
	switch {
	case c.Text == nil || c.ID != "":
		return storedContent{Content: c}
	case c.IsShared:
		return storedContent{Content: c} // not even its hash, since it may be a secret's
	case w.numbers[*c.Text] == 0 && c.Bytes() <= w.room:
		w.texts = append(w.texts, []byte(*c.Text))
		w.numbers[*c.Text] = len(w.texts)
		w.room -= c.Bytes()
	case w.numbers[*c.Text] == 0 && c.Modified == 0:
		return storedContent{Content: c.WithoutText()}
	}
	return storedContent{c, w.numbers[*c.Text]}
}

// files stores the small ones first.
func (w *writer) files(files map[string]tree.Content) (list []storedFile) {
	bySize := func(a, b string) int { return cmp.Or(files[a].Bytes()-files[b].Bytes(), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(files), bySize) {
		list = append(list, storedFile{[]byte(name), w.content(files[name])})
	}
	return list
}

// store gives the room to what a verdict needs most: the earlier texts of changed files.
func store(r Record) stored {
	s := stored{Root: []byte(r.Root), Saved: r.Session, Verdicts: r.Verdicts}
	w := &writer{numbers: map[string]int{}, room: maxTextBytes}
	for _, step := range r.Session.Steps {
		next := storedStep{Author: step.Author, Number: step.Number, HasCommit: step.HasCommit}
		for _, e := range step.Edits {
			next.Edits = append(next.Edits, storedEdit{Path: []byte(e.Path), Before: w.content(e.Before)})
		}
		s.Steps = append(s.Steps, next)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Session.Expected)) {
		n := r.Session.Expected[name]
		s.Expected = append(s.Expected, storedNotice{storedFile{[]byte(name), w.content(n.Before)}, n.Number})
	}
	for i, step := range r.Session.Steps {
		for j, e := range step.Edits {
			s.Steps[i].Edits[j].After = w.content(e.After)
		}
	}
	w.room = min(w.room, maxUnchangedBytes)
	s.Differing = w.files(r.Session.Differing)
	s.Texts = w.texts
	return s
}

// A reader takes a record apart, and notes anything that no release would have written.
type reader struct {
	texts     []string
	isDamaged bool
}

func (r *reader) require(holds bool) { r.isDamaged = r.isDamaged || !holds }

func (r *reader) ids(ids ...git.ID) {
	for _, id := range ids {
		r.require(id == "" || id.IsValid())
	}
}

func (r *reader) path(data []byte) string {
	name := string(data)
	r.require(filepath.IsLocal(name) && path.Clean(name) == name && !workspace.IsSecret(name))
	return name
}

func (r *reader) content(c storedContent) tree.Content {
	r.ids(c.ID)
	r.require(c.Text >= 0 && c.Text <= len(r.texts))
	if c.Text > 0 && !r.isDamaged {
		c.Content.Text = &r.texts[c.Text-1]
	}
	return c.Content
}

func (s stored) load() (Record, error) {
	var r reader
	for _, text := range s.Texts {
		r.texts = append(r.texts, string(text))
	}
	saved := s.Saved
	saved.Differing, saved.Expected = map[string]tree.Content{}, map[string]blame.Notice{}
	for _, f := range s.Differing {
		saved.Differing[r.path(f.Path)] = r.content(f.Content)
	}
	for _, n := range s.Expected {
		saved.Expected[r.path(n.Path)] = blame.Notice{Before: r.content(n.Content), Number: n.Number}
	}
	for _, step := range s.Steps {
		r.require(step.Author.IsValid())
		next := blame.SavedStep{Author: step.Author, Number: step.Number, HasCommit: step.HasCommit}
		for _, e := range step.Edits {
			next.Edits = append(next.Edits, tree.Edit{Path: r.path(e.Path), Before: r.content(e.Before), After: r.content(e.After)})
		}
		saved.Steps = append(saved.Steps, next)
	}
	r.ids(saved.Commit, saved.Refs.Merging)
	r.ids(slices.Concat(saved.Bases, saved.Refs.Tips())...)
	for _, c := range saved.Made {
		r.ids(c.ID)
		r.ids(c.Parents...)
	}
	for _, c := range saved.Handed {
		r.ids(c.ID)
	}
	for _, p := range s.Verdicts.Projects {
		r.require(p.IgnoredChanges >= 0)
	}
	if r.isDamaged {
		return Record{}, errDamaged
	}
	return Record{Root: string(s.Root), Session: saved, Verdicts: s.Verdicts}, nil
}
