package sweep

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// Rescan publishes what has changed since the tree last looked. It leaves out
// ignored files and nested worktrees, but for the secrets written in them.
// A change is found only once, so it is published even after an error, and
// before another rescan can begin.
//
// A folder whose stamp is unchanged is not read again, so a quiet tree costs
// one stat for each folder and for each file outside ignored folders.
func (t *Tree) Rescan(ctx context.Context, limit int, publish func([]Change)) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return fail.Context(ctx)
	}
	changes, err := t.changes(ctx, limit, time.Now())
	publish(changes)
	return err
}

func (t *Tree) changes(ctx context.Context, limit int, now time.Time) ([]Change, error) {
	r := rescan{Tree: t, budget: budget{ctx: ctx, root: t.root, limit: limit}, began: now}
	err := r.visit(t.top, scope{})
	return r.changes, err
}

// Files lists the files under root that are neither ignored nor secret.
func Files(ctx context.Context, root string, limit int) (files []string, err error) {
	err = newTree(root).Rescan(ctx, limit, func(changes []Change) {
		for _, change := range changes {
			if path := filepath.ToSlash(change.Abs[len(root)+1:]); !workspace.IsSecret(path) {
				files = append(files, path)
			}
		}
	})
	return files, err
}

type rescan struct {
	*Tree
	budget  budget
	began   time.Time
	changes []Change
}

// A scope is what a folder inherits from those above it.
type scope struct {
	prefix string // the folder's path, with a final slash
	rules  *ruleChain
	// quiet is set below an ignored folder.
	quiet bool
	// rematch is set when the rules or quiet have changed.
	rematch bool
}

func (r *rescan) visit(f *folder, s scope) error {
	f.mu.Lock()
	children, s, err := r.refresh(f, s)
	size := len(f.entries)
	f.mu.Unlock()
	if err == nil {
		err = r.budget.spend(size)
	}
	for i := 0; i < len(children) && err == nil; i++ {
		below := s
		below.prefix, below.quiet = s.prefix+children[i].name+"/", children[i].ignored
		err = r.visit(children[i].folder, below)
	}
	f.unmatched = s.rematch && err != nil
	return err
}

// refresh brings one folder up to date, and returns its subfolders.
func (r *rescan) refresh(f *folder, s scope) (children []entry, _ scope, _ error) {
	// The final separator would follow a link that replaced the folder.
	abs := r.abs(s.prefix)
	stamp, _ := workspace.Lstamp(abs[:len(abs)-1])
	s.rematch = s.rematch || f.unmatched
	old, reread := f.entries, stamp != f.stamp || stamp == workspace.Stamp{}
	if reread {
		if err := r.read(f, s.prefix, stamp, r.began); err != nil {
			return nil, s, err
		}
	}
	// The times of the files in a folder that was moved here say nothing.
	replaced := f.inode != 0 && f.inode != stamp.Inode
	f.inode = stamp.Inode

	git, hasGit := find(f.entries, ".git")
	worktree := hasGit && !f.entries[git].isDir && s.prefix != "" && workspace.IsWorktree(abs)
	s.rematch, f.worktree = s.rematch || worktree != f.worktree, worktree
	if s.quiet = s.quiet || worktree; !s.quiet {
		s = r.loadRules(f, s)
	}
	if reread {
		r.compare(old, f.entries, s, replaced)
	}
	for i := range f.entries {
		e := &f.entries[i]
		if reread || s.rematch {
			e.ignored = s.quiet || e.folder != nil && s.ignores(e)
		}
		if e.folder != nil {
			children = append(children, *e)
		} else if !e.ignored || e.secret {
			r.check(e, abs, s)
		}
	}
	return children, s, nil
}

func (s scope) ignores(e *entry) bool {
	return s.quiet || e.name == ".git" || s.rules.ignores(s.prefix+e.name, e.isDir)
}

// compare reports the names that went, marks those that came, and carries over
// what is known of the others.
func (r *rescan) compare(old, now []entry, s scope, replaced bool) {
	for i, was := range old {
		if j, ok := find(now, was.name); !ok || now[j].isDir != was.isDir {
			r.removed(&old[i], s)
		}
	}
	for i := range now {
		e := &now[i]
		j, ok := find(old, e.name)
		if !ok || old[j].isDir != e.isDir {
			e.owed = lsp.Created
		} else if *e = old[j]; replaced {
			e.owed = cmp.Or(e.owed, lsp.Changed)
		}
	}
}

func (r *rescan) removed(e *entry, s scope) {
	if s.ignores(e) {
		return
	}
	path := s.prefix + e.name
	if e.folder == nil {
		r.changes = append(r.changes, Change{r.abs(path), lsp.Deleted})
		return
	}
	e.folder.mu.Lock()
	defer e.folder.mu.Unlock()
	s.prefix, s.quiet = path+"/", e.folder.worktree
	for i := range e.folder.entries {
		r.removed(&e.folder.entries[i], s)
	}
}

// check reports a file that has changed. An ignored one keeps its old stamp, so
// that it is reported if the rules ever admit it.
func (r *rescan) check(e *entry, dir string, s scope) {
	abs := dir + e.name
	stamp, err := workspace.Lstamp(abs)
	switch {
	case err != nil:
	case e.owed == 0 && (stamp == e.stamp || e.isDir):
		// A secret folder is hidden whole, whatever happens inside it.
	case e.owed == 0 && e.stamp == workspace.Stamp{} && !stamp.ChangedSince(r.listed):
		e.stamp = stamp
	case !e.secret && s.ignores(e):
		e.ignored = true
	default:
		r.changes = append(r.changes, Change{abs, cmp.Or(e.owed, lsp.Changed)})
		if e.stamp, e.owed = stamp, 0; !e.secret && !stamp.SettledAt(r.began) {
			// A further change might not show, so report it again next time.
			e.owed = lsp.Changed
		}
	}
}
