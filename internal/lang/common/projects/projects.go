// Package projects finds the projects of a workspace, and what each of them has
// and lacks: its packages, its virtualenv, its compiler's flags.
//
// It only reads their files, and never runs one. Nothing that it finds makes a
// path readable: what lies out of a server's sight is named to the operator.
package projects

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// An Environment is the projects of one language, as one server sees them. Its
// methods take absolute paths, and are safe for concurrent use.
type Environment interface {
	// Projects describes each project, outer ones first.
	Projects() []Project
	// Inputs are the paths whose change calls for a new server.
	Inputs() []string
	// Cure is asked about an import of a file that the server cannot resolve. If
	// the environment is to blame it says how to mend that, and otherwise "".
	Cure(file, name string) string
	// Caveats say why a file's diagnostics may differ from its own checker's.
	Caveats(file string) []string
}

// An ImportReader is an environment whose server may say nothing of an import that
// it cannot resolve.
type ImportReader interface {
	// Lacking lists the imports in a file's text that are out of reach.
	Lacking(file, text string) []string
}

// A Project is a folder that a manifest makes a whole.
type Project struct {
	// Dir is absolute.
	Dir string
	// Summary says which environment it gets.
	Summary string
	Missing []Gap
	Caveats []string
	// Unsuited says why another server would check it more as its own checker does.
	Unsuited string
}

// A Gap is some dependencies that are out of reach for one reason.
type Gap struct {
	Names []string
	Cure  string
}

// gaps groups the names that have a cure by it.
func gaps(names []string, cure func(name string) string) (list []Gap) {
	byCure := map[string][]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if text := cure(name); text != "" {
			byCure[text] = append(byCure[text], name)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byCure)) {
		list = append(list, Gap{byCure[text], text})
	}
	return list
}

// A View is what a server can read.
type View struct {
	Root      string
	ReadPaths []string
}

// systemLibraries are the system paths that packages and interpreters are installed in.
var systemLibraries = []string{"/usr/bin", "/usr/lib", "/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/share"}

// Hidden returns where a path leads if that is out of the server's sight, and
// otherwise "".
func (v *View) Hidden(path string) string {
	path = real(path)
	if slices.ContainsFunc(slices.Concat([]string{v.Root}, v.ReadPaths, systemLibraries), func(dir string) bool { return workspace.Within(real(dir), path) }) {
		return ""
	}
	return path
}

func real(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// readPathsCure is the cure for a dependency in a folder that is hidden.
func readPathsCure(dir string) string {
	return fmt.Sprintf("%s lies outside the workspace: the operator can add it to the server's read_paths", plain.Path(dir))
}

// name is a path as people and models are shown it.
func (v *View) name(path string) string {
	if path == v.Root {
		return "the workspace's root"
	}
	if rel, err := filepath.Rel(v.Root, path); err == nil && filepath.IsLocal(rel) {
		path = filepath.ToSlash(rel)
	}
	return plain.Path(path)
}

// upward yields dir and the folders above it, as far as the root.
func (v *View) upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; workspace.Within(v.Root, at) && yield(at) && at != v.Root; {
			at = filepath.Dir(at)
		}
	}
}

// nearest returns the first folder, from dir up to the root, that has one of some
// files, or "".
func (v *View) nearest(dir string, names ...string) string {
	for at := range v.upward(dir) {
		if has(at, names...) {
			return at
		}
	}
	return ""
}

// maxFolders bounds a search for projects.
const maxFolders = 20_000

// foreign are the names of folders that hold what others wrote, or tools did.
var foreign = []string{"node_modules", "site-packages", "__pycache__", "target", "vendor", "testdata"}

// folders yields the workspace's own folders, nearest first, with the names of
// the files in each.
func (v *View) folders() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		dirs := []string{v.Root}
		for i := 0; i < min(len(dirs), maxFolders); i++ {
			entries, _ := os.ReadDir(dirs[i])
			var files, below []string
			for _, e := range entries {
				if name := e.Name(); !e.IsDir() {
					files = append(files, name)
				} else if name[0] != '.' && !slices.Contains(foreign, name) {
					below = append(below, filepath.Join(dirs[i], name))
				}
			}
			if i > 0 && (slices.Contains(files, "pyvenv.cfg") || slices.Contains(files, ".git") && workspace.IsWorktree(dirs[i])) {
				continue
			}
			if dirs = append(dirs, below...); !yield(dirs[i], files) {
				return
			}
		}
	}
}

// with lists the folders that have a file of some name.
func (v *View) with(names ...string) (dirs []string) {
	for dir, files := range v.folders() {
		if containsAny(files, names) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func containsAny(list, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(list, name) })
}

// has reports whether any of some paths below dir exists.
func has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// glob matches a pattern below dir, whose own name is no pattern.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

// from resolves a path that a file in dir holds.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// read returns the text of a file of settings, or "".
func read(path ...string) string {
	data, _ := workspace.ReadSmall(filepath.Join(path...))
	return strings.TrimPrefix(string(data), "\ufeff")
}

// readJSON and readTOML give as much of a manifest as can be decoded. It is for
// the server to say what is wrong with it.
func readJSON[T any](path ...string) (value T) {
	if data, err := hujson.Standardize([]byte(read(path...))); err == nil {
		_ = json.Unmarshal(data, &value)
	}
	return value
}

func readTOML[T any](path ...string) (value T) {
	_, _ = toml.Decode(read(path...), &value)
	return value
}

// maxAwaited bounds the missing downloads among an environment's inputs. They
// arrive together, so a few tell of all.
const maxAwaited = 32
