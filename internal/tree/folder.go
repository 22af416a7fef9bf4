package tree

import (
	"cmp"
	"io/fs"
	"slices"
	"sort"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the form in which a walk keeps a workspace. A folder never changes, and a new tree shares
// every untouched folder with the one before it. So a look takes no memory where nothing has
// changed, and comparing two trees visits only what differs.

// A folder's lists are sorted by name.
type folder struct {
	name string
	// stamp is zero if it cannot prove the lists current.
	stamp workspace.Stamp
	inode uint64
	// gitFile is the stamp of the file that says whether it is a worktree or a submodule, or is zero.
	gitFile workspace.Stamp
	// generation is that of the walk which last matched its entries against the rules.
	generation int
	rules      ruleFiles
	files      []file
	folders    []*folder
	// size counts the entries in it and below it.
	size                  int
	isIgnored, isWorktree bool
	// isLeftOut is set if a listing takes it for no part of the project.
	isLeftOut bool
	// isUnfinished is set if a walk stopped somewhere below it.
	isUnfinished bool
}

// firstGeneration is above that of a folder which has never been matched.
const firstGeneration = 1

// empty stands for a folder that does not exist.
var empty = &folder{}

func (d *folder) fileIndex(name string) (int, bool) {
	i := sort.Search(len(d.files), func(i int) bool { return d.files[i].name >= name })
	return i, i < len(d.files) && d.files[i].name == name
}

func (d *folder) folderIndex(name string) (int, bool) {
	return slices.BinarySearchFunc(d.folders, name, func(sub *folder, name string) int { return cmp.Compare(sub.name, name) })
}

// file returns nil if there is none of that name.
func (d *folder) file(name string) *file {
	if i, found := d.fileIndex(name); found {
		return &d.files[i]
	}
	return nil
}

// folder returns [empty] if there is none of that name.
func (d *folder) folder(name string) *folder {
	if i, found := d.folderIndex(name); found {
		return d.folders[i]
	}
	return empty
}

// carryFile is what a new form of the folder starts from, for one of its files.
func (d *folder) carryFile(name string) file {
	if known := d.file(name); known != nil {
		return *known
	}
	return file{name: name}
}

// carryFolder is the same for one of its folders.
func (d *folder) carryFolder(name string, isIgnored bool) *folder {
	sub := d.folder(name)
	if sub != empty && sub.isIgnored == isIgnored {
		return sub
	}
	carried := *sub
	carried.name = name
	carried.isIgnored = isIgnored
	return &carried
}

// passedOver is a folder that a walk does not visit. The next visit must apply the rules that it misses.
func (d *folder) passedOver(at place) *folder {
	if !at.hasNewRules || d.generation < firstGeneration {
		return d
	}
	unmatched := *d
	unmatched.generation = 0
	return &unmatched
}

func (d *folder) clone() *folder {
	clone := *d
	clone.files = slices.Clone(d.files)
	clone.folders = slices.Clone(d.folders)
	return &clone
}

func (d *folder) fileNames() []string {
	names := make([]string, len(d.files))
	for i := range d.files {
		names[i] = d.files[i].name
	}
	return names
}

// entries are those that it lists, in order.
func (d *folder) entries() []entry {
	entries := make([]entry, 0, len(d.files)+len(d.folders))
	for i := range d.files {
		e := entry{name: d.files[i].name}
		if d.files[i].isFolder {
			e.kind = fs.ModeDir
		}
		entries = append(entries, e)
	}
	for _, sub := range d.folders {
		entries = append(entries, entry{sub.name, fs.ModeDir})
	}
	slices.SortFunc(entries, compareEntries)
	return entries
}

func compareEntries(a, b entry) int { return strings.Compare(a.name, b.name) }

// A draft is a folder that a walk is bringing up to date. It is copied before its first edit.
type draft struct {
	*folder
	isCopy bool
}

func (d *draft) edit() *folder {
	if !d.isCopy {
		d.folder = d.clone()
		d.isCopy = true
	}
	return d.folder
}

func (d *draft) editFile(i int) *file { return &d.edit().files[i] }

func (d *draft) setFolders(folders []*folder) {
	size := len(d.files) + len(folders)
	for _, sub := range folders {
		size += sub.size
	}
	if size != d.size || !slices.Equal(folders, d.folders) {
		d.edit().folders = folders
		d.size = size
	}
}

func (d *draft) setUnfinished(isUnfinished bool) {
	if d.isUnfinished != isUnfinished {
		d.edit().isUnfinished = isUnfinished
	}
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
		is := &after.files[i]
		was := before.file(is.name)
		if was == nil || was.recent || was.stamp != is.stamp {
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
