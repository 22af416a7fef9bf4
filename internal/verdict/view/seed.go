package view

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file starts a shared cache from the user's.
//
// A cache that is keyed by content never rewrites a large file, so in a view of copies a
// link to the user's will do. Small files are its index, are rewritten in place, and are copied.

const largestIndexFile = 4 << 10

// A seedRecord says that a folder of the user's cache has been taken in.
type seedRecord struct {
	// source is the user's folder as it was then.
	source     workspace.Stamp
	subfolders []string
	// hasEntries is false if an empty folder is all that there should be.
	hasEntries bool
}

type seeder struct {
	spec Spec
	// done is keyed by the user's folders.
	done map[string]seedRecord
}

// seed adds what is new in a folder of the user's cache. What programs have written stays.
func (s seeder) seed(ctx context.Context, folder *os.Root, source string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var stamp workspace.Stamp
	if info, err := os.Stat(source); err == nil {
		stamp = workspace.StampOf(info)
	}
	record, known := s.done[source]
	if !known || record.source != stamp || record.hasEntries && isEmpty(folder) {
		settled := stamp.SettledAt(time.Now())
		var err error
		record, err = s.takeIn(folder, source)
		if err != nil {
			return err
		}
		if settled {
			record.source = stamp
		}
		s.done[source] = record
	}
	for _, name := range record.subfolders {
		inner, err := enter(folder, name)
		if err != nil {
			return err
		}
		err = s.seed(ctx, inner, filepath.Join(source, name))
		release(inner)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s seeder) takeIn(folder *os.Root, source string) (seedRecord, error) {
	present, err := fs.ReadDir(folder.FS(), ".")
	if err != nil {
		return seedRecord{}, err
	}
	// stale starts with every link, and ends with those whose file the user has removed.
	// A write to one of these would make the file again, in the user's cache.
	stale := map[string]bool{}
	for _, entry := range present {
		stale[entry.Name()] = entry.Type() == fs.ModeSymlink
	}
	entries, _ := os.ReadDir(source) // One that is gone is empty.
	record := seedRecord{hasEntries: len(entries) > 0}
	for _, entry := range entries {
		abs := filepath.Join(source, entry.Name())
		_, isPresent := stale[entry.Name()]
		delete(stale, entry.Name())
		switch {
		case !entry.IsDir() && isPresent, s.spec.hides(abs):
		case entry.IsDir():
			record.subfolders = append(record.subfolders, entry.Name())
		default:
			err = cmp.Or(err, seedFile(folder, entry, abs))
		}
	}
	for name, isLink := range stale {
		if isLink {
			err = cmp.Or(err, folder.Remove(name))
		}
	}
	return record, err
}

func seedFile(folder *os.Root, entry fs.DirEntry, abs string) error {
	info, _ := entry.Info()
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	if info.Size() > largestIndexFile {
		_ = folder.Symlink(abs, entry.Name()) // Where links are refused, the entry is built again.
		return nil
	}
	if err := copyFile(folder, entry.Name(), abs, info.ModTime()); !errors.Is(err, errUnreadable) {
		return err
	}
	return nil
}

func isEmpty(folder *os.Root) bool {
	dir, err := folder.Open(".")
	if err != nil {
		return true
	}
	defer release(dir)
	names, _ := dir.Readdirnames(1)
	return len(names) == 0
}
