package tree

import (
	"context"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file says what a view keeps of a walk: the files that are neither secret nor ignored.

type viewKeeper struct {
	mu sync.Mutex
	// fresh are the files that are new or changed. They have only their names.
	fresh []freshFile
}

type freshFile struct {
	path string
	*file
}

// walkOwnFiles makes a view's tree from an earlier one.
func walkOwnFiles(ctx context.Context, source Source, earlier *folder, tracked *git.Listing, generation int) (*folder, []freshFile, error) {
	k := new(viewKeeper)
	w := walk{ctx: ctx, source: source, keeper: k, tracked: tracked, generation: generation, now: time.Now, helpers: onAllCores()}
	top, err := w.run(earlier, place{})
	return top, k.fresh, err
}

func (*viewKeeper) keepsAll() bool { return false }

func (*viewKeeper) list(now, old *folder, entries []entry, at place) {
	for _, e := range entries {
		isDir := e.kind.IsDir()
		if workspace.IsSecretEntry(at.prefix, e.name) || at.ignores(e.name, isDir) {
			continue
		}
		if isDir {
			now.folders = append(now.folders, old.carryFolder(e.name, false))
		} else if isListed(e.kind) {
			now.files = append(now.files, old.carryFile(e.name))
		}
	}
}

func (k *viewKeeper) checkFiles(d *draft, stamper workspace.Stamper, at place) {
	for i := range d.files {
		if !d.files[i].differs(stamper) {
			continue
		}
		f := d.editFile(i)
		*f = file{name: f.name}
		k.mu.Lock()
		k.fresh = append(k.fresh, freshFile{at.prefix + f.name, f})
		k.mu.Unlock()
	}
}
