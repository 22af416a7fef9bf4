package sweep

import (
	"cmp"
	"context"
	"path"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// Rescan publishes what has changed since the tree last looked. It leaves out
// nested worktrees and the ignored files that no server follows, but for the
// secrets written in them.
// A change is found only once, so it is published even after an error, and
// before another rescan can begin.
//
// A folder whose stamp is unchanged is not read again, so a quiet tree costs
// one stat for each folder, and for each file that is followed or not ignored.
// Of a large store of packages, only the top counts.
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
	hasNewFollowers := r.loadFollowers()
	tracksOthers := t.tracked.Refresh(ctx, t.root)
	err := r.visit(t.top, scope{tracked: &t.tracked, rematch: hasNewFollowers || tracksOthers})
	return r.changes, err
}

type rescan struct {
	*Tree
	budget  budget
	began   time.Time
	changes []Change
	// following are the followers when it began.
	following      []*follower
	packageChanges [lsp.Deleted + 1]int
}

// A scope is what a folder inherits from those above it.
type scope struct {
	prefix string // the folder's path, with a final slash
	rules  *ruleChain
	// tracked files are never ignored.
	tracked *git.Listing
	// quiet is set below an ignored folder.
	quiet bool
	// foreign is set in Git's own folder, in a cache and in another checkout,
	// where nothing is followed.
	foreign bool
	// packages is set in an ignored store of packages, and below it.
	packages bool
	// rematch is set when the rules, the followers or quiet have changed.
	rematch bool
}

func (r *rescan) visit(f *folder, s scope) error {
	f.mu.Lock()
	was := f.stamp
	children, s, err := r.refresh(f, s)
	// A walk that was cut short must be finished.
	shallow := s.packages && f.size > maxStoreEntries && f.stamp == was && was != workspace.Stamp{} && !f.unfinished && isStore(path.Base(s.prefix))
	size := len(f.entries)
	f.mu.Unlock()
	if err == nil {
		err = r.budget.spend(size)
	}
	for i := 0; i < len(children) && err == nil; i++ {
		child := children[i]
		if shallow && !isGenerated(child) {
			child.folder.unmatched = child.folder.unmatched || s.rematch
		} else {
			err = r.visit(child.folder, s.below(&child))
		}
		size += child.folder.size
	}
	f.size, f.unfinished = size, err != nil && !shallow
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
	if s.quiet, s.foreign = s.quiet || worktree, s.foreign || worktree; !s.quiet {
		s = r.loadRules(f, s)
	}
	if reread {
		r.compare(old, f.entries, s, replaced)
	}
	for i := range f.entries {
		e := &f.entries[i]
		if reread || s.rematch {
			e.ignored = s.quiet || e.folder != nil && s.ignores(e)
			e.followed = s.quiet && r.follows(e, s)
		}
		if e.folder != nil {
			children = append(children, *e)
		} else if !e.ignored || e.secret || e.followed {
			r.check(e, abs, s)
		}
	}
	return children, s, nil
}

// below is the scope of a subfolder.
func (s scope) below(e *entry) scope {
	s.prefix, s.quiet = s.prefix+e.name+"/", e.ignored
	s.foreign = s.foreign || e.name == ".git" || e.ignored && isCache(e.name)
	s.packages = s.packages || e.ignored && isStore(e.name)
	return s
}

func (s scope) ignores(e *entry) bool {
	if s.quiet || e.name == ".git" {
		return true
	}
	path := s.prefix + e.name
	return !s.tracked.Tracks(path, e.isDir) && s.rules.ignores(path, e.isDir)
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
	ignored := s.ignores(e)
	if e.folder == nil {
		if !ignored || r.follows(e, s) {
			r.report(e, s, lsp.Deleted)
		}
		return
	}
	e.folder.mu.Lock()
	defer e.folder.mu.Unlock()
	e.ignored = ignored || e.folder.worktree
	s = s.below(e)
	if s.foreign = s.foreign || e.folder.worktree; s.foreign {
		return
	}
	for i := range e.folder.entries {
		r.removed(&e.folder.entries[i], s)
	}
}

// check reports a file that has changed. One that is passed over keeps its old
// stamp, so that it is reported if the rules ever admit it or a server follows it.
func (r *rescan) check(e *entry, dir string, s scope) {
	stamp, err := workspace.Lstamp(dir + e.name)
	switch {
	case err != nil:
	case e.owed == 0 && (stamp == e.stamp || e.isDir):
		// A secret folder is hidden whole, whatever happens inside it.
	case e.owed == 0 && e.stamp == workspace.Stamp{} && !stamp.ChangedSince(r.listed):
		e.stamp = stamp
	case !e.secret && s.ignores(e) && !r.follows(e, s):
		e.ignored = true
	default:
		r.report(e, s, cmp.Or(e.owed, lsp.Changed))
		if e.stamp, e.owed = stamp, 0; !e.secret && !stamp.SettledAt(r.began) {
			// A further change might not show, so report it again next time.
			e.owed = lsp.Changed
		}
	}
}
