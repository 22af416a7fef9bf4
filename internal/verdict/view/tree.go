package view

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file keeps a state's copy of the workspace.
//
// The workspace's copy is brought up to date for each view. That also undoes whatever
// programs did to it. Ordinary files are copied, never linked: with no sandbox a write
// through a link would reach the disk, go:embed refuses links, and Node follows them.

// A copyRecord lets a later view keep a copy, if neither it nor its source has changed.
type copyRecord struct {
	source, copy workspace.Stamp
}

// An update is one pass over a state's copy of the workspace.
type update struct {
	spec   Spec
	layer  *layer
	copies *copies
	clock  *clock
	bulk   *bulk
	// caches maps the real path of each cache to the folder that stands for it.
	caches map[string]string
	// secrets are absolute. The store is among them, as it may lie in the workspace.
	secrets map[string]bool
	// before are the records of the last pass, or nil, and after are those of this one.
	before, after map[string]copyRecord
}

// An entry is one name in a folder of the copy.
type entry struct {
	folder *os.Root
	// name is its own, path is relative to the root, and abs is the real one.
	name, path, abs string
	// source is what the disk has there. It may be nil.
	source fs.FileInfo
	// inBulk says that it lies in a folder that would be a link, but for the layer.
	inBulk bool
}

func updateTree(ctx context.Context, v *View, c *copies, top *os.Root, caches map[string]string) error {
	bulk, err := newBulk(ctx, v.spec)
	if err != nil {
		return err
	}
	u := &update{
		spec: v.spec, layer: v.layer, copies: c, clock: v.store.clocks[v.spec.State], bulk: bulk, caches: caches,
		secrets: map[string]bool{filepath.Dir(c.home): true},
		before:  v.store.copied[v.spec.State],
		after:   map[string]copyRecord{},
	}
	for _, secret := range v.spec.Secrets {
		u.secrets[secret.Path] = true
	}
	if err := u.fill(ctx, top, entry{path: ".", abs: v.spec.Workspace.Root}, true); err != nil {
		return err
	}
	v.store.copied[v.spec.State] = u.after
	return nil
}

// fill updates all in the copy of a folder. Without showDisk, only the layer appears in it.
func (u *update) fill(ctx context.Context, folder *os.Root, dir entry, showDisk bool) error {
	names, err := namesIn(folder)
	if err != nil {
		return err
	}
	names = append(names, u.layer.folders[dir.path]...)
	sources := map[string]fs.FileInfo{}
	if showDisk {
		found, _ := os.ReadDir(dir.abs) // One that is gone or closed is empty.
		for _, source := range found {
			names = append(names, source.Name())
			sources[source.Name()], _ = source.Info()
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := ctx.Err(); err != nil {
			return err
		}
		e := entry{folder, name, path.Join(dir.path, name), filepath.Join(dir.abs, name), sources[name], dir.inBulk}
		if err := u.updateEntry(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) updateEntry(ctx context.Context, e entry) error {
	file, inLayer := u.layer.files[e.path]
	_, neededAsFolder := u.layer.folders[e.path]
	place, isCache := u.caches[e.abs]
	switch {
	case isCache && slices.Contains(u.copies.outputs, e.abs):
		return errors.Join(remove(e.folder, e.name), makeFolder(e.folder, e.name))
	case isCache && place == u.copies.shown(e.abs):
		return makeFolder(e.folder, e.name)
	case isCache:
		return link(e.folder, e.name, place)
	case inLayer && !file.fromDisk:
		return errors.Join(remove(e.folder, e.name), u.layer.write(e.path, e.folder, e.name))
	case neededAsFolder && (e.source == nil || !e.source.IsDir()):
		return u.descend(ctx, e, false)
	case e.source == nil || u.layer.hidden[e.path]:
		return remove(e.folder, e.name)
	case u.secrets[e.abs] || u.spec.Workspace.Protects(e.abs) && !workspace.IsShown(e.abs):
		return u.mask(ctx, e)
	case e.source.IsDir():
		return u.updateFolder(ctx, e, neededAsFolder)
	case e.source.Mode().IsRegular():
		return u.updateFile(e)
	default:
		return u.updateLink(e)
	}
}

func (u *update) descend(ctx context.Context, e entry, showDisk bool) error {
	folder, err := enter(e.folder, e.name)
	if err != nil {
		return err
	}
	defer release(folder)
	return u.fill(ctx, folder, e, showDisk)
}

func (u *update) mask(ctx context.Context, e entry) error {
	if e.source.IsDir() {
		return u.descend(ctx, e, false)
	}
	return errors.Join(remove(e.folder, e.name), writeFile(e.folder, e.name, nil, 0o644, e.source.ModTime()))
}

func (u *update) updateFolder(ctx context.Context, e entry, neededAsFolder bool) error {
	switch u.bulk.treatmentOf(e) {
	case leaveEmpty:
		return u.descend(ctx, e, false)
	case linkWhole:
		// Windows may refuse a link, and the folder is then copied after all.
		if !neededAsFolder {
			if err := link(e.folder, e.name, e.abs); err == nil {
				return nil
			}
		}
		e.inBulk = true
	case copyEntries:
	}
	return u.descend(ctx, e, true)
}

func (u *update) updateFile(e entry) error {
	if u.bulk.isLargeAndIgnored(e) {
		if err := link(e.folder, e.name, e.abs); err == nil {
			return nil
		}
	}
	record := copyRecord{source: workspace.StampOf(e.source)}
	last := u.before[e.path]
	when := u.timeOf(e, last.source != record.source)
	now, err := e.folder.Lstat(e.name)
	isCurrent := err == nil && last == copyRecord{record.source, workspace.StampOf(now)} && now.ModTime().Equal(when)
	if !isCurrent {
		err = errors.Join(remove(e.folder, e.name), copyFile(e.folder, e.name, e.abs, when))
		if errors.Is(err, errUnreadable) {
			// The program must meet the same refusal, and not take the file for absent.
			return link(e.folder, e.name, e.abs)
		}
		if err != nil {
			return err
		}
		now, err = e.folder.Lstat(e.name)
	}
	// A file that was written a moment ago may change again and keep its stamp.
	if err == nil && record.source.SettledAt(u.clock.now) {
		record.copy = workspace.StampOf(now)
	}
	u.after[e.path] = record
	return err
}

// timeOf also catches a change that is not the session's. A kept cache may be later than
// such a change, and still have been built from the copy that was made before it.
func (u *update) timeOf(e entry, changed bool) time.Time {
	if file, inLayer := u.layer.files[e.path]; inLayer {
		return file.time
	}
	if changed && u.before != nil {
		return u.clock.timeOf(e.path, e.source, false)
	}
	return e.source.ModTime()
}

// updateLink has a link into the workspace lead into the view, as a monorepo's must.
func (u *update) updateLink(e entry) error {
	target, err := os.Readlink(e.abs)
	if err != nil {
		return remove(e.folder, e.name) // It is a pipe, a socket or a device.
	}
	abs := target
	if !filepath.IsAbs(target) {
		abs = filepath.Join(filepath.Dir(e.abs), target)
	}
	root := u.spec.Workspace.Root
	if resolved, err := filepath.EvalSymlinks(abs); err == nil && !workspace.Within(root, abs) && workspace.Within(root, resolved) {
		abs, target = resolved, resolved
	}
	switch {
	case !workspace.Within(root, abs):
		target = abs
	case filepath.IsAbs(target):
		target = u.copies.shown(abs)
	}
	return link(e.folder, e.name, target)
}
