package tree

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file compares a workspace with a commit, and with a state that was written down earlier.

// A State describes all of a workspace's files in little room: by how they differ from a commit.
type State struct {
	// Commit is empty outside a repository. All files then differ.
	Commit    git.ID
	Differing map[string]Content
}

// set does nothing to a nil state.
func (s *State) set(path string, content Content) {
	if s != nil {
		s.Differing[path] = content
	}
}

// State describes the view, as it differs from a commit. Only the first call for each commit
// reads that.
func (v *View) State(ctx context.Context, commit git.ID) (State, error) {
	if v.state == nil || v.state.Commit != commit {
		stored, err := v.committed(ctx, commit)
		if err != nil {
			return State{}, err
		}
		v.state = &State{commit, map[string]Content{}}
		for _, e := range v.Against(stored) {
			v.state.set(e.Path, e.After)
		}
	}
	return State{commit, maps.Clone(v.state.Differing)}, nil
}

// committed lists the files of a commit, less those that a sparse checkout leaves out. Nobody has deleted those.
func (v *View) committed(ctx context.Context, commit git.ID) (map[string]Content, error) {
	if commit == "" {
		return map[string]Content{}, nil
	}
	if v.repo == nil {
		return nil, fail.New(messages.CodeUnavailable, "the workspace is no longer in a Git repository")
	}
	files, err := v.repo.Tree(ctx, commit)
	if err != nil || !v.repo.MayBeSparse() {
		return AsStored(files), err
	}
	index, err := v.repo.Index(ctx)
	maps.DeleteFunc(files, func(path string, _ git.ID) bool {
		now, _ := v.Content(path)
		return index.Files[path].Sparse && !now.Exists
	})
	return AsStored(files), err
}

// AsStored makes contents of the files of a commit.
func AsStored(files map[string]git.ID) map[string]Content {
	contents := make(map[string]Content, len(files))
	for path, id := range files {
		if !workspace.IsSecret(path) {
			contents[path] = Stored(id)
		}
	}
	return contents
}

// Against lists the edits that lead from some files to those of the view, by path.
func (v *View) Against(files map[string]Content) (edits []Edit) {
	v.Each(func(path string, now Content) {
		if !files[path].Same(now) {
			edits = append(edits, Edit{path, files[path], now})
		}
	})
	for path, before := range files {
		if now, _ := v.Content(path); before.Exists && !now.Exists {
			edits = append(edits, Edit{Path: path, Before: before})
		}
	}
	return sorted(edits)
}

// Since lists the edits that lead from an earlier state to the view, by path.
func (v *View) Since(ctx context.Context, source Source, earlier State) ([]Edit, error) {
	files, err := v.committed(ctx, earlier.Commit)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, earlier.Differing)
	for path, before := range earlier.Differing {
		if _, isSeen := v.Content(path); before.Exists && !isSeen {
			v.Note(path, source.read(path).Content)
		}
	}
	return v.Against(files), nil
}

// SinceCommit lists the files that differ from a revision, be they committed since, staged,
// changed or untracked. It does not look into submodules. Git's own rules say what is ignored.
func SinceCommit(ctx context.Context, source Source, revision string) ([]Edit, error) {
	repo, err := git.Open(ctx, source.Root)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	base, treeErr := repo.Tree(ctx, commit)
	links, linksErr := repo.Links(ctx, commit)
	index, indexErr := repo.Index(ctx)
	paths, err := repo.Untracked(ctx)
	if err := cmp.Or(treeErr, linksErr, indexErr, err); err != nil {
		return nil, err
	}
	paths = slices.AppendSeq(slices.AppendSeq(paths, maps.Keys(base)), maps.Keys(links))
	paths = slices.AppendSeq(slices.AppendSeq(paths, maps.Keys(index.Files)), maps.Keys(index.Links))
	slices.Sort(paths)
	var edits []Edit
	for _, path := range slices.Compact(paths) {
		if ctx.Err() != nil {
			return nil, fail.Context(ctx)
		}
		var now file
		info := now.observe(source.abs(path))
		isLeftOut := info == nil && (index.Files[path].Sparse || index.Links[path].Sparse)
		// A link to a folder that Git never had brings in what is kept elsewhere, such as installed packages.
		isOwnLink := base[path] != "" || links[path] != "" || index.Links[path].ID != ""
		if isLeftOut || workspace.IsSecret(path) || now.IsLink && !isOwnLink && !leadsToFile(source.abs(path)) {
			continue
		}
		if info != nil {
			now.ID = index.Unchanged(path, info)
		}
		if now.ID == "" {
			now.load(source.abs(path), source.MaxFileBytes)
		}
		before := Stored(base[path])
		isSame := before.Same(now.Content)
		if link := links[path]; link != "" {
			before = Content{Exists: true, IsLink: true, Size: -1}
			isSame = link.Names(linkText(source.abs(path), now.Content))
		}
		if !isSame {
			edits = append(edits, Edit{path, before, now.Content})
		}
	}
	return edits, LoadEdits(ctx, repo, source.MaxFileBytes, edits)
}

func leadsToFile(abs string) bool {
	info, err := os.Stat(abs)
	return err == nil && info.Mode().IsRegular()
}

// linkText is what Git would store for a link. Where it cannot make one, it writes that into a plain file.
func linkText(abs string, content Content) string {
	if content.Text != nil {
		return *content.Text
	}
	target, _ := os.Readlink(abs) // no link leads to ""
	return filepath.ToSlash(target)
}

// LoadEdits is [Load] for both contents of each edit.
func LoadEdits(ctx context.Context, repo *git.Repository, maxBytes int, edits []Edit) error {
	var contents []*Content
	for i := range edits {
		contents = append(contents, &edits[i].Before, &edits[i].After)
	}
	return Load(ctx, repo, maxBytes, contents...)
}
