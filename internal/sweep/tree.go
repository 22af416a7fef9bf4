// Package sweep walks a workspace: before a server starts, for the secrets to
// hide from it, and on demand, for what has changed since. Nothing watches.
package sweep

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A Change is something that happened to the file at an absolute path.
type Change struct {
	Abs  string
	Type lsp.FileEventType
}

// A Tree is what is known of a root's files. It is safe for concurrent use.
type Tree struct {
	root string
	// listed is when the tree was first read. A file that has no stamp yet has
	// changed if it did so since then, which spares that first walk the stats.
	listed time.Time
	top    *folder
	// turn admits one rescan at a time.
	turn chan struct{}
}

type folder struct {
	mu      sync.Mutex
	entries []entry // by name
	// stamp proves entries current while it matches the folder's. It is zero
	// until a rescan has read them, and while the folder is too new.
	stamp workspace.Stamp
	inode uint64
	// Only a rescan uses the rest.
	rules    *rules
	worktree bool
	// unmatched is set when new rules have not reached every folder below.
	unmatched bool
}

type entry struct {
	name    string
	folder  *folder // nil for a file, and for a folder that is not entered
	stamp   workspace.Stamp
	ignored bool
	secret  bool
}

// A budget bounds a walk.
type budget struct {
	ctx         context.Context
	root        string
	limit, used int
}

func (b *budget) spend(entries int) error {
	if b.used += entries; b.used > b.limit {
		return fail.New(messages.CodeLimitExceeded, "%s has more than %d files and folders; choose a smaller root, or raise max_workspace_entries", b.root, b.limit)
	}
	if b.ctx.Err() != nil {
		return fail.Context(b.ctx)
	}
	return nil
}

func newTree(root string) *Tree {
	return &Tree{root: root, listed: time.Now(), top: new(folder), turn: make(chan struct{}, 1)}
}

// Scan reads the names under root, and returns the secrets among them as
// absolute paths. Ignore files hide nothing from it.
func Scan(ctx context.Context, root string, limit int) (*Tree, []string, error) {
	t := newTree(root)
	b := budget{ctx: ctx, root: root, limit: limit}
	var secrets []string
	var walk func(f *folder, prefix string) error
	walk = func(f *folder, prefix string) error {
		stamp, _ := workspace.Lstamp(t.abs(prefix))
		f.entries, f.inode = t.list(prefix), stamp.Inode
		if err := b.spend(len(f.entries)); err != nil {
			return err
		}
		for _, e := range f.entries {
			if e.secret {
				secrets = append(secrets, t.abs(prefix+e.name))
			} else if e.folder != nil {
				if err := walk(e.folder, prefix+e.name+"/"); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := walk(t.top, "")
	return t, secrets, err
}

func (t *Tree) abs(path string) string {
	return t.root + string(filepath.Separator) + filepath.FromSlash(path)
}

// list reads one folder. One that cannot be read is empty.
func (t *Tree) list(prefix string) []entry {
	names, _ := os.ReadDir(t.abs(prefix))
	entries := make([]entry, len(names))
	for i, name := range names {
		entries[i] = entry{name: name.Name(), secret: workspace.IsSecretEntry(prefix, name.Name())}
		if name.IsDir() && !entries[i].secret {
			entries[i].folder = new(folder)
		}
	}
	if _, isRepository := find(entries, "HEAD"); isRepository && strings.Contains("/"+prefix, "/.git/") {
		// Git's own stores are large, and hold no settings.
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			return e.name == "objects" || e.name == "refs" || e.name == "logs" || e.name == "lfs"
		})
	}
	return entries
}

func find(entries []entry, name string) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

// note records the state of a file below the root, which is nil if it is gone,
// and reports whether its name is new.
func (t *Tree) note(abs string, info fs.FileInfo) (created bool) {
	path := filepath.ToSlash(abs[len(t.root)+1:])
	if workspace.IsSecret(path) {
		return false
	}
	names := strings.Split(path, "/")
	f := t.top
	for _, name := range names[:len(names)-1] {
		if f = f.child(name, info != nil); f == nil {
			return false
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stamp = workspace.Stamp{}
	name := names[len(names)-1]
	i, known := find(f.entries, name)
	switch {
	case info == nil && known && f.entries[i].folder == nil:
		f.entries = slices.Delete(f.entries, i, i+1)
	case info != nil && known:
		f.entries[i].stamp = workspace.StampOf(info)
	case info != nil:
		f.entries = slices.Insert(f.entries, i, entry{name: name, stamp: workspace.StampOf(info)})
	}
	return info != nil && !known
}

func (f *folder) child(name string, create bool) *folder {
	f.mu.Lock()
	defer f.mu.Unlock()
	i, known := find(f.entries, name)
	if !known && !create {
		return nil
	} else if !known {
		f.entries, f.stamp = slices.Insert(f.entries, i, entry{name: name, folder: new(folder)}), workspace.Stamp{}
	}
	return f.entries[i].folder
}
