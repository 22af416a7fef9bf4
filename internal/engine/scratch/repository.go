package scratch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file says which workspaces may share a repository's template. A template is derived from
// code, so it goes only where that code could be read anyway.

// A Repository is a Git repository, as a session with certain protections sees it.
type Repository struct {
	// id is the same in all of its worktrees.
	id   string
	root string
	// commit is set if a template is to be made from it.
	commit git.ID
}

// RepositoryOf returns nil unless the root is a checkout or a linked worktree.
func RepositoryOf(w *workspace.Workspace) *Repository {
	shared := sharedGitFolder(w.Root)
	if shared == "" {
		return nil
	}
	var protected []string
	for _, path := range w.Protected {
		if inside, ok := w.Rel(path); ok {
			path = inside
		}
		protected = append(protected, path)
	}
	slices.Sort(protected)
	return &Repository{id: fmt.Sprintf("%q %q", shared, protected), root: w.Root}
}

// At is for the scratch that is to become the repository's template.
func (r Repository) At(commit git.ID) *Repository {
	r.commit = commit
	return &r
}

// sharedGitFolder is the folder that all worktrees of a repository have in common, or "".
func sharedGitFolder(root string) string {
	marker := filepath.Join(root, ".git")
	if info, err := os.Lstat(marker); err == nil && info.IsDir() {
		return marker
	}
	if !workspace.IsWorktree(root) {
		return ""
	}
	// Any folder can claim to be a worktree. The repository must say so too.
	own := pathIn(marker)
	if own == "" || pathIn(filepath.Join(own, "gitdir")) != marker {
		return ""
	}
	return filepath.Dir(filepath.Dir(own))
}

// pathIn resolves the path that Git has written into a file. It is "" if that leads nowhere.
func pathIn(file string) string {
	text, _ := workspace.ReadSmall(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// has tells the repository from another that was once at the same path.
func (r *Repository) has(commit git.ID) bool {
	ctx, cancel := context.WithTimeout(context.Background(), gitWait)
	defer cancel()
	repo, err := git.Open(ctx, r.root)
	if err != nil || !commit.IsValid() {
		return false
	}
	_, err = repo.Commit(ctx, string(commit))
	return err == nil
}

// A series is the start of the names of one server's templates for one repository. Each name
// ends in its commit. No server's name has the separator.
type series string

const separator = "@"

// seriesOf changes with the general template, which the repository's is made over.
func (s *Store) seriesOf(key Key, r *Repository) series {
	sum := sha256.Sum256(fmt.Append(nil, key.label, r.id, s.stamp(key)))
	return series(fmt.Sprintf("%s%s%x%[2]s", key.name, separator, sum[:16]))
}

func (s series) at(commit git.ID) Key {
	name := string(s) + string(commit)
	return Key{name: name, label: label(name, ""), firstLabel: label(name, "")}
}
