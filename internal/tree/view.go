// Package tree knows the files of a root, for all of its sessions: which exist, what is ignored, what
// they hold, and what has changed. It has the only walk of a workspace (walk.go), and three uses of it:
//
//   - A [View] has the contents of the project's own files, so that a change can be undone. Of a file
//     that is as Git has it, it holds the ID, and of the others the text.
//   - A [Watcher] has the names of all files, for the secrets among them and the changes that running
//     programs must hear of.
//   - [Files], [Listed] and [Folders] list names once.
//
// A file that Git tracks is never ignored. A look costs a stat for each file, and reads only the
// folders that have changed.
package tree

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// A Source is a workspace, and the bounds on reading it.
type Source struct {
	// Root is absolute and free of symbolic links.
	Root                     string
	MaxEntries, MaxFileBytes int
	Stores                   Stores
}

func (s Source) abs(path string) string { return filepath.Join(s.Root, path) }

// read loads a file that no walk has come to. One behind a link, which may lead anywhere, is no file.
func (s Source) read(path string) (f file) {
	dir := filepath.Dir(s.abs(path))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == dir {
		f.load(s.abs(path), s.MaxFileBytes)
	}
	return f
}

const (
	// maxKeptBytes bounds the texts of one view's folders, and maxNotedBytes those of its notes.
	maxKeptBytes  = 64 << 20
	maxNotedBytes = 8 << 20
	// fewFiles are quicker to keep than to look up in Git's index.
	fewFiles = 32
)

// A View is not safe for concurrent use, with one exception that keeps a slow disk from holding
// up the rest: one [View.Scan] may run beside any other method but [View.Apply].
type View struct {
	// top is nil before the first look.
	top  *folder
	repo *git.Repository
	// notes are what sessions have said of single files. They stand in for the folders until the
	// next look, and for as long as those do not list the file.
	notes      map[string]*note
	notedBytes int
	// state and paths are nil until they have been asked for.
	state *State
	paths []string

	// These are for scans alone. trackedChanges counts the times that Git has come to track other files.
	tracked        git.Listing
	trackedChanges int
}

type note struct {
	file
	at time.Time
}

// A Scan is the workspace as it was found on disk.
type Scan struct {
	Source
	// Repository is nil outside a repository.
	Repository *git.Repository
	began      time.Time
	top        *folder
}

// Scan reads what has changed on disk. [View.Apply] must follow, if it succeeds.
func (v *View) Scan(ctx context.Context, source Source) (*Scan, error) {
	s := &Scan{Source: source, began: time.Now()}
	tracksOthers := v.tracked.Refresh(ctx, source.Root)
	if tracksOthers {
		v.trackedChanges++
	}
	s.Repository = v.tracked.Repository
	top, fresh, err := walkOwnFiles(ctx, source, cmp.Or(v.top, empty), &v.tracked, firstGeneration+v.trackedChanges)
	if err != nil {
		return nil, err
	}
	s.top = top
	if fresh != nil {
		s.fill(ctx, fresh, v.top == nil)
	}
	if ctx.Err() != nil {
		return nil, fail.Context(ctx)
	}
	return s, nil
}

// fill finds the contents of fresh files: in the index, or else on disk for as many as there
// is room, the small ones first.
func (s *Scan) fill(ctx context.Context, fresh []freshFile, isFirst bool) {
	room := maxKeptBytes - s.top.kept()
	var index git.Index
	if s.Repository != nil && (isFirst || len(fresh) > fewFiles || room < maxKeptBytes/2) {
		index, _ = s.Repository.Index(ctx) // with none, texts are kept
	}
	var unread []freshFile
	for _, f := range fresh {
		if info := f.observe(s.abs(f.path)); info != nil {
			f.ID = index.Unchanged(f.path, info)
		}
		if f.Exists && f.ID == "" {
			unread = append(unread, f)
		}
	}
	slices.SortFunc(unread, func(a, b freshFile) int { return cmp.Compare(a.Size, b.Size) })
	for _, f := range unread {
		tracked := index.Files[f.path].ID
		if ctx.Err() != nil || tracked == "" && f.Size > int64(room) {
			continue
		}
		f.load(s.abs(f.path), s.MaxFileBytes)
		if f.Text != nil && tracked.Names(*f.Text) {
			f.ID, f.Text = tracked, nil
		} else if f.Bytes() > room {
			f.Content = f.WithoutText()
		}
		room -= f.Bytes()
	}
}

// Apply makes a scan the view, and returns what has changed, by path. At the first look that
// is only what was noted.
func (v *View) Apply(s *Scan) (edits []Edit) {
	if v.top != nil {
		compare(v.top, s.top, "", func(path string, before, after *file) {
			isOnlyIgnored := after == nil && new(file).observe(s.abs(path)) != nil
			if v.notes[path] == nil && !isOnlyIgnored {
				edits = append(edits, Edit{path, before.content(), after.content()})
			}
		})
	}
	v.top = s.top
	v.repo = s.Repository
	v.notedBytes = 0
	for path, n := range v.notes {
		// The scan may have passed the file before a later write.
		if n.at.Before(s.began) {
			edits = append(edits, v.checkNote(s.Source, path, n))
		}
		if v.notes[path] != nil {
			v.notedBytes += n.Bytes()
		}
	}
	edits = slices.DeleteFunc(edits, func(e Edit) bool { return e.Before.Same(e.After) })
	for _, e := range edits {
		v.state.set(e.Path, e.After)
	}
	return sorted(edits)
}

func sorted(edits []Edit) []Edit {
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits
}

// checkNote holds a note against the disk, and drops it if the folders can take its place.
func (v *View) checkNote(source Source, path string, n *note) Edit {
	e := Edit{Path: path, Before: n.Content}
	if listed := v.top.find(path); listed != nil {
		e.After = listed.Content
		delete(v.notes, path)
		return e
	}
	var now file
	if now.observe(source.abs(path)) == nil {
		delete(v.notes, path)
		return e
	}
	if n.recent || n.stamp != now.stamp {
		n.file = source.read(path)
	}
	e.After = n.Content
	return e
}

// Note takes a session's word on what a file holds. The view follows it from now on, even if it
// is ignored.
func (v *View) Note(path string, content Content) {
	if v.notes == nil {
		v.notes = map[string]*note{}
	}
	if earlier := v.notes[path]; earlier != nil {
		v.notedBytes = max(0, v.notedBytes-earlier.Bytes())
	}
	if v.notedBytes+content.Bytes() > maxNotedBytes {
		content = content.WithoutText()
	}
	v.notedBytes += content.Bytes()
	v.notes[path] = &note{file{Content: content}, time.Now()}
	v.state.set(path, content)
}

// Content is what a file held when it was last seen. It reports false for a file that was never
// seen: that may not exist, or be ignored.
func (v *View) Content(path string) (Content, bool) {
	if n := v.notes[path]; n != nil {
		return n.Content, true
	}
	f := cmp.Or(v.top, empty).find(path)
	return f.content(), f != nil
}

// WouldList reports whether the last look would have found a file at a path, had one been there.
func (v *View) WouldList(path string) bool {
	if v.top == nil {
		return false
	}
	var rules *ignores
	at, prefix := v.top, ""
	for name := range strings.SplitSeq(path, "/") {
		if at.rules != nil {
			rules = &ignores{files: at.rules, prefix: prefix, outer: rules}
		}
		if name == ".git" {
			return false
		}
		at = at.folder(name)
		prefix += name + "/"
	}
	return !rules.match(path, false)
}

// Repository is nil outside a repository, and before the first look.
func (v *View) Repository() *git.Repository { return v.repo }

// Each visits every file, in no order.
func (v *View) Each(visit func(path string, content Content)) {
	cmp.Or(v.top, empty).each("", func(path string, f *file) {
		if v.notes[path] == nil && f.Exists {
			visit(path, f.Content)
		}
	})
	for path, n := range v.notes {
		if n.Exists {
			visit(path, n.Content)
		}
	}
}
