package view

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// This file works out the layer of a view.
//
// A layer is all that a view shows in place of the disk. It is worked out once, whether
// the view is then mounted or copied.

// A layer's paths are relative to the root, with forward slashes.
type layer struct {
	spec  Spec
	files map[string]layerFile
	// hidden are files and folders that the disk has and the view does not.
	hidden map[string]bool
	// folders must be real folders in the view. Each has the names in it that must be there.
	folders map[string][]string
}

// A layerFile is a text, or else the disk's own file under another time.
type layerFile struct {
	content  []byte
	fromDisk bool
	mode     fs.FileMode
	time     time.Time
}

func newLayer(spec Spec, caches []cache, clock *clock) (*layer, error) {
	l := &layer{spec: spec, files: map[string]layerFile{}, hidden: map[string]bool{}, folders: map[string][]string{}}
	for _, cache := range caches {
		if cache.name != "" {
			l.require(cache.name)
			l.folders[cache.name] = nil
		}
	}
	given := map[string]bool{}
	var absent []string
	for _, file := range spec.Layer {
		if !isLocal(file.Path) {
			return nil, fmt.Errorf("%q is not a path in the workspace", file.Path)
		}
		given[file.Path] = true
		when := clock.replace(file.Path)
		if file.Absent {
			absent = append(absent, file.Path)
		} else {
			l.addText(file, when)
		}
	}
	for _, name := range slices.Concat(spec.Changed, slices.Collect(maps.Keys(clock.shown))) {
		if !given[name] && isLocal(name) {
			given[name] = true
			l.retime(name, clock)
		}
	}
	l.hide(absent)
	for name := range l.files {
		if _, isFolder := l.folders[name]; isFolder {
			return nil, fmt.Errorf("%q cannot be both a file and a folder", name)
		}
	}
	return l, nil
}

func isLocal(name string) bool {
	return name != "." && path.Clean(name) == name && filepath.IsLocal(filepath.FromSlash(name))
}

// onDisk describes what the disk has at a path with no link above it, or returns nil.
func (l *layer) onDisk(name string) fs.FileInfo {
	abs := l.spec.Workspace.Abs(name)
	parent, err := filepath.EvalSymlinks(filepath.Dir(abs))
	if err != nil || parent != filepath.Dir(abs) {
		return nil
	}
	info, _ := os.Lstat(abs)
	return info
}

func (l *layer) addText(file File, when time.Time) {
	text := layerFile{content: file.Content, mode: 0o644, time: when}
	if info := l.onDisk(file.Path); info != nil && info.Mode().IsRegular() {
		text.mode = info.Mode().Perm()
	}
	if l.spec.hides(l.spec.Workspace.Abs(file.Path)) {
		text.content = nil
	}
	l.files[file.Path] = text
	l.require(file.Path)
}

// retime puts a file of the disk in the layer if its own time would mislead a cache.
func (l *layer) retime(name string, clock *clock) {
	info := l.onDisk(name)
	if info == nil || !info.Mode().IsRegular() || l.spec.hides(l.spec.Workspace.Abs(name)) {
		return
	}
	if _, isFolder := l.folders[name]; isFolder || l.covers(name) {
		return
	}
	moved := false
	for dir := path.Dir(name); dir != "." && !moved; dir = path.Dir(dir) {
		folder, err := os.Lstat(l.spec.Workspace.Abs(dir))
		moved = err == nil && wasMoved(folder)
	}
	when := clock.timeOf(name, info, moved)
	if !when.Equal(info.ModTime()) {
		l.files[name] = layerFile{fromDisk: true, mode: info.Mode().Perm(), time: when}
		l.require(name)
	}
}

// covers reports whether the layer has a file at a path or above it, or hides a folder above it.
func (l *layer) covers(name string) bool {
	if _, isFile := l.files[name]; isFile {
		return true
	}
	dir := path.Dir(name)
	return dir != "." && (l.hidden[dir] || l.covers(dir))
}

// require has the view show a path, and so the folders above it.
func (l *layer) require(name string) {
	for name != "." {
		dir := path.Dir(name)
		_, known := l.folders[dir]
		l.folders[dir] = append(l.folders[dir], path.Base(name))
		if known {
			return
		}
		name = dir
	}
}

// hide hides some paths, and then each folder that has nothing else in it.
func (l *layer) hide(names []string) {
	for len(names) > 0 {
		parents := map[string]bool{}
		for _, name := range names {
			_, needed := l.folders[name]
			if !needed && !l.covers(name) && l.onDisk(name) != nil {
				l.hidden[name] = true
				parents[path.Dir(name)] = true
			}
		}
		names = nil
		for dir := range parents {
			if dir != "." && l.isEmptied(dir) {
				names = append(names, dir)
			}
		}
	}
	maps.DeleteFunc(l.hidden, func(name string, _ bool) bool { return l.covers(name) })
	for name := range l.hidden {
		l.require(name)
	}
}

func (l *layer) isEmptied(dir string) bool {
	entries, err := os.ReadDir(l.spec.Workspace.Abs(dir))
	isShown := func(entry fs.DirEntry) bool { return !l.hidden[path.Join(dir, entry.Name())] }
	return err == nil && !slices.ContainsFunc(entries, isShown)
}

// write makes one of the layer's files under a name in a folder.
func (l *layer) write(name string, folder *os.Root, as string) error {
	file := l.files[name]
	if file.fromDisk {
		return copyFile(folder, as, l.spec.Workspace.Abs(name), file.time)
	}
	return writeFile(folder, as, file.content, file.mode, file.time)
}
