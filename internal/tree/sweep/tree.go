// Package sweep walks a workspace: before a server starts, for the secrets to
// hide from it, and on demand, for what has changed since. Nothing watches.
package sweep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A Change is something that happened to the file at an absolute path.
type Change struct {
	Abs  string
	Type lsp.FileEventType
	// Ignored is set for an ignored file that a rescan has found changed, and Installed if
	// that is one of an installed package.
	Ignored, Installed bool
}

// A Tree is what is known of a root's files. It is safe for concurrent use.
type Tree struct {
	root string
	// listed is when the tree was first read. A file that has no stamp yet has
	// changed if it did so since then, which spares that first walk the stats.
	listed time.Time
	top    *folder
	// tracked is for rescans alone.
	tracked git.Listing
	// turn admits one rescan at a time.
	turn chan struct{}
	// followers is replaced whole, under the lock of the registry.
	followers atomic.Pointer[[]*follower]
	// readers are their kinds, as of the last rescan.
	readers map[string]Reader
}

type folder struct {
	mu      sync.Mutex
	entries []entry // by name
	// stamp proves entries current while it matches the folder's. It is zero
	// while the folder is too new for that.
	stamp workspace.Stamp
	inode uint64
	// Only a rescan uses the rest.
	rules    *rules
	worktree bool
	// size counts the entries in it and below it, when they were last looked at.
	size       int
	unfinished bool
	// unmatched is set when new rules have not reached every folder below.
	unmatched bool
}

type entry struct {
	name   string
	folder *folder // nil for a file, and for a secret folder
	stamp  workspace.Stamp
	// owed is a change to report whatever the stamp says.
	owed lsp.FileEventType
	// ignored is always known of a folder. A file is matched against the rules
	// only once it has changed, since that costs more than a stat.
	ignored bool
	// followed is set for an ignored file that a server reads.
	followed      bool
	secret, isDir bool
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
	return &Tree{root: root, listed: time.Now(), top: &folder{unmatched: true}, turn: make(chan struct{}, 1)}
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
		f.inode = stamp.Inode
		if err := t.read(f, prefix, stamp, t.listed); err != nil {
			return err
		}
		if err := b.spend(len(f.entries)); err != nil {
			return err
		}
		before := b.used - len(f.entries)
		defer func() { f.size = b.used - before }()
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

// Secrets is as for [Scan], as of the last rescan.
func (t *Tree) Secrets() (secrets []string) {
	var walk func(f *folder, prefix string)
	walk = func(f *folder, prefix string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, e := range f.entries {
			if e.secret {
				secrets = append(secrets, t.abs(prefix+e.name))
			} else if e.folder != nil {
				walk(e.folder, prefix+e.name+"/")
			}
		}
	}
	walk(t.top, "")
	return secrets
}

func (t *Tree) abs(path string) string {
	return t.root + string(filepath.Separator) + filepath.FromSlash(path)
}

// read lists a folder whose stamp was taken after began.
func (t *Tree) read(f *folder, prefix string, stamp workspace.Stamp, began time.Time) error {
	abs := t.abs(prefix)
	names, err := os.ReadDir(abs)
	if err != nil && !isOutOfReach(abs, err) {
		// Taken for empty, it would leave its secrets unhidden.
		return fail.New(messages.CodeUnavailable, "a folder cannot be searched for secrets (%.300w); make it readable, or choose another root", err)
	}
	if f.entries, f.stamp = entriesOf(prefix, names), stamp; !stamp.SettledAt(began) {
		f.stamp = workspace.Stamp{}
	}
	return nil
}

// isOutOfReach reports whether a folder that cannot be listed is gone, or is
// closed even to a server that guesses the names in it.
func isOutOfReach(abs string, err error) bool {
	if errors.Is(err, fs.ErrPermission) {
		_, err = os.Lstat(abs + ".")
		return err != nil
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func entriesOf(prefix string, names []fs.DirEntry) []entry {
	entries := make([]entry, len(names))
	for i, name := range names {
		entries[i] = entry{name: name.Name(), secret: workspace.IsSecretEntry(prefix, name.Name()), isDir: name.IsDir()}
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
		f.entries[i].stamp, f.entries[i].owed = workspace.StampOf(info), 0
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
		f.entries, f.stamp = slices.Insert(f.entries, i, entry{name: name, folder: new(folder), isDir: true}), workspace.Stamp{}
	}
	return f.entries[i].folder
}
