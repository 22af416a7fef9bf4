// Package snapshot finds what a shell command changed in a workspace, and what
// those files held before it.
//
// A snapshot is a tree of the files that are not ignored. It never changes, and
// shares every untouched folder with the one before it, so that taking one costs
// a stat for each file and no memory, and comparing two visits only what differs.
// Of a file that Git has, it holds the ID. Of the others it keeps the text.
package snapshot

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/internal/git"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// A folder's lists are sorted by name.
type folder struct {
	name string
	// stamp is zero if it cannot prove the lists current.
	stamp   workspace.Stamp
	rules   []file
	files   []file
	folders []*folder
}

// A file is one state of a regular file.
type file struct {
	name  string
	stamp workspace.Stamp
	// recent is set if the file was so new that a change might leave its stamp alone.
	recent bool
	size   int64
	// With neither id nor text, the content is not known.
	id   git.ID
	text []byte
}

// sameAs reports whether two states are known to be equal. nil is no file.
func (f *file) sameAs(g *file) bool {
	switch {
	case f == nil || g == nil:
		return f == g
	case f.text != nil && g.text != nil:
		return bytes.Equal(f.text, g.text)
	case f.text != nil && g.id != "":
		return g.id.Names(f.text)
	case g.text != nil && f.id != "":
		return f.id.Names(g.text)
	case f.id != "" && g.id != "":
		return f.id == g.id
	}
	return f.stamp == g.stamp
}

// is reports whether a state is known to be what Git calls id. "" is no file.
func (f *file) is(id git.ID) bool {
	if f == nil || id == "" {
		return f == nil && id == ""
	}
	return f.id == id || f.text != nil && id.Names(f.text)
}

// observe sets a file's stamp and size, and returns nil for any but a regular file.
func (f *file) observe(abs string) fs.FileInfo {
	began := time.Now()
	info, err := os.Lstat(abs)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f.stamp, f.size = workspace.StampOf(info), info.Size()
	f.recent = !f.stamp.SettledAt(began)
	return info
}

// read returns the content of the file that was seen, or nil.
func read(abs string, seen fs.FileInfo, maxBytes int) []byte {
	if seen.Size() > int64(maxBytes) {
		return nil
	}
	// A pipe that was swapped in must not block the open.
	f, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err != nil || !os.SameFile(info, seen) {
		return nil
	}
	text := make([]byte, seen.Size())
	if _, err := io.ReadFull(f, text); err != nil {
		return nil
	}
	return text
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
		bytes += len(d.files[i].text)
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
