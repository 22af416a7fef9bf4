package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/git"
)

// Changes are the files that differ from an earlier state.
type Changes struct {
	// Written are the changes to answer for, sorted by path.
	Written []Change
	// Moved are the files that now hold other committed code.
	Moved []string
}

// A Change is a file that was written, created or deleted.
type Change struct {
	Path string
	// Before is the earlier content, if Known. It is nil for a file that was created.
	Before []byte
	Known  bool
}

// An edit is two states of a file, of which one may be nil for no file.
type edit struct {
	path          string
	before, after *file
}

// judge sets aside the edits that only brought committed code, and finds the
// earlier contents of the others.
func judge(ctx context.Context, source Source, before, now *snapshot, edits []edit, matters func(string) bool) (c Changes, err error) {
	own := edits
	if now.repo != nil && edits != nil {
		own = withoutMoves(ctx, source, before, now, slices.Clone(edits), matters)
	}
	c.Written, err = earlier(ctx, source, now.repo, own)
	for _, e := range edits {
		if _, written := slices.BinarySearchFunc(c.Written, e.path, func(c Change, path string) int { return strings.Compare(c.Path, path) }); !written {
			c.Moved = append(c.Moved, e.path)
		}
	}
	return c, err
}

// withoutMoves leaves out what checkout, pull, stash and the like did. The log of
// HEAD tells those from a command that edits and then commits. A file that was
// edited after such a move is compared with the commit that it moved to.
func withoutMoves(ctx context.Context, source Source, before, now *snapshot, edits []edit, matters func(string) bool) []edit {
	trees := map[git.ID]map[string]git.ID{}
	tree := func(commit git.ID) map[string]git.ID {
		if trees[commit] == nil && commit != "" {
			trees[commit], _ = now.repo.Tree(ctx, commit) // with no tree, nothing is excused
		}
		return trees[commit]
	}
	position, steps := now.repo.Since(ctx, before.position)
	var commits []git.Step
	var landing git.ID
	var reset bool
	for _, step := range steps {
		if step.Action == "commit" {
			commits = append(commits, step)
		} else {
			landing, reset = step.To, reset || step.Action == "reset"
		}
	}
	merging := position.Merging != before.position.Merging
	if landing == "" && !merging {
		// git restore leaves no step. Only one that restores everything is a move.
		if position.Head == before.position.Head && now.committed(ctx, source, matters) {
			return slices.DeleteFunc(edits, func(e edit) bool { return e.after.is(tree(position.Head)[e.path]) })
		}
		return edits
	}
	if merging {
		landing = cmp.Or(position.Merging, position.Head)
	}
	var own []edit
	for _, e := range edits {
		landed := tree(landing)[e.path]
		moved := landed != tree(before.position.Head)[e.path]
		switch {
		case slices.ContainsFunc(commits, func(c git.Step) bool { return tree(c.From)[e.path] != tree(c.To)[e.path] }):
			if moved && commits[0].From == landing {
				e.before = stored(landed)
			}
		case (moved || reset || merging) && e.after.is(landed):
			continue
		case moved && !merging:
			e.before = stored(landed)
		}
		own = append(own, e)
	}
	return own
}

// stored is the state that Git calls id. Its size in the workspace is not known.
func stored(id git.ID) *file {
	if id == "" {
		return nil
	}
	return &file{id: id, size: -1}
}

// committed reports whether each file that matters is as the commit at HEAD has it.
func (s *snapshot) committed(ctx context.Context, source Source, matters func(string) bool) bool {
	var tree map[string]git.ID
	if s.position.Head != "" {
		tree, _ = s.repo.Tree(ctx, s.position.Head) // with no tree, every file differs
	}
	same := true
	s.top.each("", func(path string, f *file) {
		same = same && (f.is(tree[path]) || !matters(path))
		delete(tree, path)
	})
	for path := range tree {
		// One that exists is ignored.
		same = same && (!matters(path) || new(file).observe(source.abs(path)) != nil)
	}
	return same
}

// earlier finds what the files held before the edits.
func earlier(ctx context.Context, source Source, repo *git.Repository, edits []edit) (changes []Change, err error) {
	var ids []git.ID
	for _, e := range edits {
		if e.before != nil && e.before.id != "" {
			ids = append(ids, e.before.id)
		}
	}
	contents, err := repo.Read(ctx, ids, source.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		c := Change{Path: e.path, Known: true}
		switch f := e.before; {
		case f == nil:
		case f.id == "":
			c.Before, c.Known = f.text, f.text != nil
		case f.size < 0:
			c.Before, c.Known = contents[f.id]
		default:
			c.Before, c.Known = git.CheckedOut(contents[f.id], f.size)
		}
		changes = append(changes, c)
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// Since lists the files that differ from a commit, be they committed since,
// staged, changed or untracked. It does not look into submodules.
func Since(ctx context.Context, source Source, revision string) ([]Change, error) {
	repo, err := git.Open(ctx, source.Root)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	base, treeErr := repo.Tree(ctx, commit)
	index, indexErr := repo.Index(ctx)
	paths, err := repo.Untracked(ctx)
	if err := cmp.Or(treeErr, indexErr, err); err != nil {
		return nil, err
	}
	paths = slices.AppendSeq(slices.AppendSeq(paths, maps.Keys(base)), maps.Keys(index.Files))
	slices.Sort(paths)
	var edits []edit
	for _, path := range slices.Compact(paths) {
		if ctx.Err() != nil {
			return nil, fail.Context(ctx)
		}
		now := new(file)
		if info := now.observe(source.abs(path)); info == nil && index.Files[path].Sparse {
			continue
		} else if info == nil {
			now = nil
		} else if now.id = index.Unchanged(path, info); now.id == "" && base[path] != "" {
			now.text = read(source.abs(path), info, source.MaxFileBytes)
		}
		if !now.is(base[path]) {
			edits = append(edits, edit{path: path, before: stored(base[path])})
		}
	}
	return earlier(ctx, source, repo, edits)
}
