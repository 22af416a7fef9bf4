package projects

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file looks at a workspace as one server can see it.

// A View is what a server can read.
type View struct {
	Root      string
	ReadPaths []string
	Foreign   Foreign
}

// Foreign describes the folders that hold what others wrote, or tools did.
type Foreign struct {
	// Folders are their names, and Markers are names of files that only they have.
	Folders, Markers []string
}

// systemLibraries are the system paths that packages and interpreters are installed in.
var systemLibraries = []string{"/usr/bin", "/usr/lib", "/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/share"}

// Hidden returns where a path leads if that is out of the server's sight, and
// otherwise "".
func (v *View) Hidden(path string) string {
	path = Real(path)
	for _, dir := range slices.Concat([]string{v.Root}, v.ReadPaths, systemLibraries) {
		if workspace.Within(Real(dir), path) {
			return ""
		}
	}
	return path
}

// Real is where a path leads, or the path itself if that is nowhere.
func Real(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// ReadPathsCure is the cure for a dependency in a folder that is hidden.
func ReadPathsCure(dir string) string {
	return fmt.Sprintf("%s lies outside the workspace: the operator can add it to the server's read_paths", plain.Path(dir))
}

// Show is a path as people and models are shown it.
func (v *View) Show(path string) string {
	if path == v.Root {
		return "the workspace's root"
	}
	if rel, err := filepath.Rel(v.Root, path); err == nil && filepath.IsLocal(rel) {
		path = filepath.ToSlash(rel)
	}
	return plain.Path(path)
}

// Upward yields dir and the folders above it, as far as the root.
func (v *View) Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; workspace.Within(v.Root, at); at = filepath.Dir(at) {
			if !yield(at) || at == v.Root {
				return
			}
		}
	}
}

// Nearest returns the first folder, from dir up to the root, that has one of some
// files, or "".
func (v *View) Nearest(dir string, names ...string) string {
	for at := range v.Upward(dir) {
		if Has(at, names...) {
			return at
		}
	}
	return ""
}

// maxFolders bounds a search for projects.
const maxFolders = 20_000

// Walk yields the workspace's own folders, nearest first, with the names of the files in each.
func (v *View) Walk() iter.Seq2[string, []string] {
	foreign := tree.Stores{Names: v.Foreign.Folders, Markers: v.Foreign.Markers}
	return tree.Folders(v.Root, foreign, maxFolders)
}

// With lists the folders that have a file of some name.
func (v *View) With(names ...string) (dirs []string) {
	for dir, files := range v.Walk() {
		if ContainsAny(files, names) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
