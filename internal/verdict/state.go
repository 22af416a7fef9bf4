package verdict

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file lets a preset read the workspace as it is, or as it was.

// A State is the workspace as a checker is to see it: as it is, or with earlier texts in
// place of some files. Its paths are relative to the root, and have forward slashes.
type State struct {
	Workspace *workspace.Workspace
	// files are those of the present state. Other sessions may have the same list.
	files []string
	// layered lists those of an earlier state, which most verdicts never ask for. It is nil for the present.
	layered func() []string
	// layer has the bytes of the files that differ from the disk's. Nil hides a file.
	layer map[string]*string
}

// NewState makes the present state, of which files are those that are not ignored. It may keep
// the list, which names no file twice.
func NewState(w *workspace.Workspace, files []string) *State {
	isProtected := func(file string) bool { return w.Protects(w.Abs(file)) }
	if !slices.IsSorted(files) || slices.ContainsFunc(files, isProtected) {
		files = slices.DeleteFunc(slices.Sorted(slices.Values(files)), isProtected)
	}
	return &State{Workspace: w, files: files}
}

// With lays texts over the present state. A nil one is a file that does not exist.
func (s *State) With(layer map[string]*string) *State {
	list := func() []string {
		files := slices.AppendSeq(slices.Clone(s.Files()), maps.Keys(layer))
		files = slices.DeleteFunc(files, func(file string) bool {
			text, layered := layer[file]
			return layered && text == nil
		})
		slices.Sort(files)
		files = slices.Compact(files)
		if slices.Equal(files, s.files) {
			return s.files
		}
		return files
	}
	return &State{Workspace: s.Workspace, files: s.files, layered: sync.OnceValue(list), layer: layer}
}

// looksLike reports whether two states are the same in the files that a job sees.
func (s *State) looksLike(other *State, sees func(path string) bool) bool {
	for path, text := range s.layer {
		theirs, isLayered := other.layer[path]
		isSame := isLayered && (text == theirs || text != nil && theirs != nil && *text == *theirs)
		if !isSame && sees(path) {
			return false
		}
	}
	for path := range other.layer {
		if _, isLayered := s.layer[path]; !isLayered && sees(path) {
			return false
		}
	}
	return true
}

// Files lists, in order, the files that are neither ignored nor protected. The list must
// not be changed.
func (s *State) Files() []string {
	if s.layered != nil {
		return s.layered()
	}
	return s.files
}

// Lists reports whether a path is among the files.
func (s *State) Lists(file string) bool {
	_, found := slices.BinarySearch(s.Files(), file)
	return found
}

// SetOf returns the test for some paths. A result keeps it, so it takes only a byte for each of the files.
func (s *State) SetOf(paths iter.Seq[string]) func(file string) bool {
	files := s.files
	listed, unlisted := make([]bool, len(files)), map[string]bool{}
	for file := range paths {
		if i, found := slices.BinarySearch(files, file); found {
			listed[i] = true
		} else {
			unlisted[strings.Clone(file)] = true // it may be a part of a checker's output
		}
	}
	return func(file string) bool {
		i, found := slices.BinarySearch(files, file)
		return found && listed[i] || unlisted[file]
	}
}

// Named lists those of the files that have some name, in any folder.
func (s *State) Named(name string) (files []string) {
	for _, file := range s.Files() {
		if path.Base(file) == name {
			files = append(files, file)
		}
	}
	return files
}

// Exists reports whether a file or folder is there, be it ignored or not.
func (s *State) Exists(file string) bool {
	if text, layered := s.layer[file]; layered {
		return text != nil
	}
	_, err := os.Stat(s.Workspace.Abs(file))
	return !errors.Is(err, fs.ErrNotExist)
}

// Text is the text of a file, be it ignored or not, with no byte-order mark. It is empty
// for one that is missing, protected or outside the workspace.
func (s *State) Text(file string) string { return s.load(file).Text }

// IsPlainUTF8 is false of a file whose bytes are not its [State.Text]. Some checkers refuse those.
func (s *State) IsPlainUTF8(file string) bool {
	f := s.load(file)
	return f.Text == "" || f.Encoding == workspace.UTF8 && !f.BOM
}

// load gives an empty file for one that cannot be read.
func (s *State) load(file string) *workspace.File {
	text, isLayered := s.layer[file]
	if isLayered && text == nil {
		return new(workspace.File)
	}
	read := s.Workspace.Load
	if isLayered {
		read = func(file string) (*workspace.File, error) { return s.Workspace.Decode(file, *text) }
	}
	f, err := read(file)
	if err != nil {
		return new(workspace.File)
	}
	return f
}

// Abs makes a path absolute.
func (s *State) Abs(file string) string { return s.Workspace.Abs(file) }

// Within reports whether a path is a folder, or lies below it. The root is ".".
func Within(dir, file string) bool {
	return dir == "." || dir == file || strings.HasPrefix(file, dir+"/")
}

// PathFrom takes a path that a program printed in a folder. One that is not absolute
// becomes relative to the root.
func PathFrom(dir, printed string) string {
	if filepath.IsAbs(printed) {
		return printed
	}
	return path.Join(dir, filepath.ToSlash(printed))
}
