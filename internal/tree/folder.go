package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the form in which a view is kept. A folder never changes, and a new tree shares
// every untouched folder with the one before it. So a look takes no memory where nothing has
// changed, and comparing two trees visits only what differs.

// A folder's lists are sorted by name.
type folder struct {
	name string
	// stamp is zero if it cannot prove the lists current.
	stamp   workspace.Stamp
	rules   []file
	files   []file
	folders []*folder
}

func (d *folder) file(name string) *file {
	if i, ok := slices.BinarySearchFunc(d.files, name, func(f file, name string) int { return cmp.Compare(f.name, name) }); ok {
		return &d.files[i]
	}
	return nil
}

// empty stands for a folder that does not exist.
var empty = &folder{}

func (d *folder) folder(name string) *folder {
	if i, ok := slices.BinarySearchFunc(d.folders, name, func(f *folder, name string) int { return cmp.Compare(f.name, name) }); ok {
		return d.folders[i]
	}
	return empty
}

// each visits every file below a folder, whose path is prefix.
func (d *folder) each(prefix string, visit func(path string, f *file)) {
	for i := range d.files {
		visit(prefix+d.files[i].name, &d.files[i])
	}
	for _, sub := range d.folders {
		sub.each(prefix+sub.name+"/", visit)
	}
}

// kept counts the bytes of text below a folder.
func (d *folder) kept() (bytes int) {
	for i := range d.files {
		bytes += d.files[i].Bytes()
	}
	for _, sub := range d.folders {
		bytes += sub.kept()
	}
	return bytes
}

// compare visits the files that may differ between two trees.
func compare(before, after *folder, prefix string, visit func(path string, before, after *file)) {
	if before == after {
		return
	}
	for i := range after.files {
		if was, is := before.file(after.files[i].name), &after.files[i]; was == nil || was.recent || was.stamp != is.stamp {
			visit(prefix+is.name, was, is)
		}
	}
	for i := range before.files {
		if was := &before.files[i]; after.file(was.name) == nil {
			visit(prefix+was.name, was, nil)
		}
	}
	for _, sub := range after.folders {
		compare(before.folder(sub.name), sub, prefix+sub.name+"/", visit)
	}
	for _, sub := range before.folders {
		if after.folder(sub.name) == empty {
			compare(sub, empty, prefix+sub.name+"/", visit)
		}
	}
}

// find returns the file at a path below a folder, or nil.
func (d *folder) find(path string) *file {
	if name, rest, deeper := strings.Cut(path, "/"); deeper {
		return d.folder(name).find(rest)
	}
	return d.file(path)
}
