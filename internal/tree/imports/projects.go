package imports

import (
	"maps"
	"path"
	"slices"
)

// This file gives the wide answer: a whole project, and the projects that depend on it. A project is a folder with a
// project file, or else the root. It depends on another if one of its files sees one of the other's.

// wholeProjects returns the files of the projects that the edits reach as a whole. It reports false if following
// their names is enough.
func (b *Batch) wholeProjects() (files []*File, isWide bool) {
	earlier := b.earlierLayout()
	folders := b.wideFolders(earlier)
	if len(folders) == 0 {
		return nil, false
	}
	unreached := b.filesByProject(earlier)
	offered := View{AnyKey: true}
	isReached := func(f *File) bool {
		return isInAny(folders, f.Path) || slices.ContainsFunc(f.Needs, func(need Need) bool { return offered[need.Key] })
	}
	for isGrowing := true; isGrowing; {
		isGrowing = false
		for project, members := range unreached {
			if !slices.ContainsFunc(members, isReached) {
				continue
			}
			// A global declaration makes no project depend on this one. If one changes, the spread takes it to all.
			for _, f := range members {
				for _, key := range f.Provides {
					offered[key] = true
				}
			}
			files = append(files, members...)
			delete(unreached, project)
			isGrowing = true
		}
	}
	return files, true
}

// wideFolders returns the folders in which the edits may change the errors of any file.
func (b *Batch) wideFolders(earlier Layout) map[string]bool {
	folders := map[string]bool{}
	var projects projectFolders
	for _, r := range b.revisions {
		configures := b.configures(r.Path)
		switch {
		case r.hasPanicked():
			folders["."] = true
		case configures && !r.Before.known:
			// Other projects may have known this one by any name.
			folders["."] = true
		case configures:
			folders[b.layout.Governs(r.Path)] = true
			folders[earlier.Governs(r.Path)] = true
		case b.isWide(r):
			if projects == nil {
				projects = b.projectFolders()
			}
			folders[projects.owner(r.Path)] = true
		}
	}
	return folders
}

// isWide reports whether an edit of a file that is no project file reaches its whole project.
func (b *Batch) isWide(r *Revision) bool {
	isCreated := r.Before == Absent() && r.After.exists
	isLeaf := b.rules.IsLeaf != nil && b.rules.IsLeaf(r.Path)
	switch {
	case r.effect.IsWide:
		return true
	case !r.IsSource():
		return b.isSeenByOthers(r)
	case !r.ComesOrGoes(), isLeaf && !r.IsInDoubt():
		return false
	case isCreated, b.rules.waits(r.Path, b.IsIgnored(r.Path)):
		return b.isSeenByOthers(r)
	}
	return true
}

// isSeenByOthers reports whether a file that was not edited needs a key of an edited one.
func (b *Batch) isSeenByOthers(r *Revision) bool {
	return slices.ContainsFunc(r.offers(), func(key Key) bool { return b.UneditedNeeders(key) != nil })
}

// earlierLayout returns the layout before the edits, or nil if none of them is of a project file.
func (b *Batch) earlierLayout() Layout {
	if !b.reconfigures() {
		return nil
	}
	texts := map[string]Text{}
	for _, r := range slices.Backward(b.revisions) {
		texts[r.Path] = r.Before
	}
	projects := maps.Clone(b.projectFiles)
	for file, text := range texts {
		if text.exists && b.rules.isProject(file) {
			projects[file] = true
		} else if text.known {
			delete(projects, file)
		}
	}
	return b.rules.Layout(b.listing.ws.Root, slices.Sorted(maps.Keys(projects)), func(file string) string {
		if texts[file].known {
			return texts[file].content
		}
		return b.readText(file)
	})
}

func (b *Batch) reconfigures() bool {
	return slices.ContainsFunc(b.revisions, func(r *Revision) bool { return b.configures(r.Path) })
}

// filesByProject groups the files that have been read, and both versions of the edited ones. With an earlier layout,
// each file is there a second time with the keys that it had, since a renamed project has left its dependents behind.
func (b *Batch) filesByProject(earlier Layout) map[string][]*File {
	projects := b.projectFolders()
	members := map[string][]*File{}
	add := func(f *File) {
		project := projects.owner(f.Path)
		members[project] = append(members[project], f)
	}
	for _, f := range b.files {
		if f.Source == nil {
			continue
		}
		add(f)
		if earlier != nil {
			add(b.resolve(&File{Path: f.Path, Source: f.Source}, earlier))
		}
	}
	for _, r := range b.revisions {
		add(r.before)
		add(&File{Path: r.Path, Provides: r.offers(), Needs: r.after.Needs})
	}
	return members
}

// projectFolders are those that have a project file.
type projectFolders map[string]bool

func (x *Index) projectFolders() projectFolders {
	folders := projectFolders{}
	for file := range x.projectFiles {
		folders[path.Dir(file)] = true
	}
	return folders
}

// owner is the folder of a file's project.
func (p projectFolders) owner(file string) string {
	for dir := range Ancestors(file) {
		if p[dir] {
			return dir
		}
	}
	return "."
}
