package sweep

import (
	"context"
	"path/filepath"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// Rescan publishes what has changed since the tree last looked. It leaves out
// ignored files and nested worktrees, but for the secrets that appear in them.
// A change is found only once, so it is published even after an error, and
// before another rescan can begin.
//
// A folder whose stamp is unchanged is not read again, so a quiet tree costs
// one stat for each folder and for each file that is not ignored.
func (t *Tree) Rescan(ctx context.Context, limit int, publish func([]Change)) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return fail.Context(ctx)
	}
	r := rescan{Tree: t, budget: budget{ctx: ctx, root: t.root, limit: limit}, began: time.Now()}
	err := r.visit(t.top, scope{})
	publish(r.changes)
	return err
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
	// replaced is set below a folder that another was moved in place of. The
	// times of its files say nothing.
	replaced bool
}

func (r *rescan) visit(f *folder, s scope) error {
	f.mu.Lock()
	children, s := r.refresh(f, s)
	size := len(f.entries)
	f.mu.Unlock()
	err := r.budget.spend(size)
	for i := 0; i < len(children) && err == nil; i++ {
		below := s
		below.prefix, below.quiet = s.prefix+children[i].name+"/", children[i].ignored
		err = r.visit(children[i].folder, below)
	}
	f.unmatched = s.rematch && err != nil
	return err
}

// refresh brings one folder up to date, and returns its subfolders.
func (r *rescan) refresh(f *folder, s scope) (children []entry, _ scope) {
	// The final separator would follow a link that replaced the folder.
	abs := r.abs(s.prefix)
	stamp, _ := workspace.Lstamp(abs[:len(abs)-1])
	s.replaced = s.replaced || f.inode != 0 && f.inode != stamp.Inode
	s.rematch = s.rematch || f.unmatched
	f.inode = stamp.Inode

	old, reread := f.entries, stamp != f.stamp || stamp == workspace.Stamp{}
	if reread {
		f.entries, f.stamp = r.list(s.prefix), workspace.Stamp{}
		if stamp.SettledAt(r.began) {
			f.stamp = stamp
		}
		_, hasGit := find(f.entries, ".git")
		worktree := hasGit && s.prefix != "" && workspace.IsWorktree(abs)
		s.rematch, f.worktree = s.rematch || worktree != f.worktree, worktree
	}
	if s.quiet = s.quiet || f.worktree; !s.quiet {
		s = r.loadRules(f, s)
	}
	if reread || s.rematch {
		for i := range f.entries {
			e := &f.entries[i]
			e.ignored = s.quiet || e.name == ".git" || s.rules.ignores(s.prefix+e.name, e.folder != nil)
		}
	}
	if reread {
		r.compare(old, f.entries, s)
	}
	for i := range f.entries {
		if e := &f.entries[i]; e.folder != nil {
			children = append(children, *e)
		} else if !e.ignored && !e.secret {
			r.check(e, abs, s)
		}
	}
	return children, s
}

// compare reports the names that came and went, and carries over what is known
// of the others.
func (r *rescan) compare(old, now []entry, s scope) {
	for _, was := range old {
		if i, ok := find(now, was.name); !ok || (now[i].folder == nil) != (was.folder == nil) {
			r.removed(was, s)
		}
	}
	for i := range now {
		e := &now[i]
		if j, ok := find(old, e.name); ok && (old[j].folder == nil) == (e.folder == nil) {
			e.folder, e.stamp = old[j].folder, old[j].stamp
		} else if e.folder == nil && (e.secret || !e.ignored) {
			abs := r.abs(s.prefix + e.name)
			e.stamp, _ = workspace.Lstamp(abs)
			r.changes = append(r.changes, Change{abs, lsp.Created})
		}
	}
}

func (r *rescan) removed(e entry, s scope) {
	path := s.prefix + e.name
	if s.quiet || e.name == ".git" || s.rules.ignores(path, e.folder != nil) {
		return
	}
	if e.folder == nil {
		r.changes = append(r.changes, Change{r.abs(path), lsp.Deleted})
		return
	}
	e.folder.mu.Lock()
	defer e.folder.mu.Unlock()
	s.prefix, s.quiet = path+"/", e.folder.worktree
	for _, child := range e.folder.entries {
		r.removed(child, s)
	}
}

// check reports a file whose stamp has changed.
func (r *rescan) check(e *entry, dir string, s scope) {
	abs := dir + e.name
	stamp, err := workspace.Lstamp(abs)
	if err != nil || stamp == e.stamp {
		return
	}
	if e.stamp != (workspace.Stamp{}) || s.replaced || stamp.ChangedSince(r.listed) {
		r.changes = append(r.changes, Change{abs, lsp.Changed})
		if !stamp.SettledAt(r.began) {
			// A further change might not show, so look again next time.
			stamp = workspace.Stamp{}
		}
	}
	e.stamp = stamp
}
