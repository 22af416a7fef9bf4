package workspace

import (
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lets the tool show the files of libraries that lie outside the root.

// Sources are the files that the tool may show: those of a workspace, and those
// of some libraries outside it. A library is read by the rules of a root, so its
// secrets, its links that lead out and the session's protected paths are denied.
// A path in a library is absolute.
type Sources struct {
	workspace *Workspace
	libraries []string
}

// WithLibraries adds some absolute folders to w. They need not exist.
func (w *Workspace) WithLibraries(folders []string) Sources { return Sources{w, folders} }

// Load resolves a caller's path and reads the file.
func (s Sources) Load(path string) (*File, error) {
	library, abs, err := s.library(path)
	switch {
	case err != nil:
		return nil, err
	case library == nil:
		return s.workspace.Load(path)
	}
	return library.readAsLibrary(abs)
}

// Shown returns the resolved path of a file that may be shown, or "".
func (s Sources) Shown(path string) string {
	if resolved, err := s.workspace.Resolve(path); err == nil && s.workspace.Allows(resolved) {
		return resolved
	}
	if library, abs, _ := s.library(path); library != nil {
		if rel, _ := library.Rel(abs); library.Allows(rel) {
			return abs
		}
	}
	return ""
}

// MayBeInLibrary reports whether a caller's path leads out of the root, and
// would be shown if a library held it.
func (w *Workspace) MayBeInLibrary(path string) bool {
	target, err := w.Target(path)
	return err == nil && !Within(w.Root, target) && !slices.ContainsFunc([]string{target, w.Abs(path)}, func(abs string) bool {
		// Outside the root, any folder on the way can make a path a secret.
		return w.Protects(abs) || !Within(w.Root, abs) && IsSecret(filepath.ToSlash(abs))
	})
}

// library finds the library that a path leads into. It returns none for a path
// that the workspace is to judge.
func (s Sources) library(path string) (_ *Workspace, abs string, err error) {
	w := s.workspace
	if len(s.libraries) == 0 || !w.MayBeInLibrary(path) {
		return nil, "", nil
	}
	abs, err = w.Target(path)
	if err != nil {
		return nil, "", err
	}
	for _, folder := range s.libraries {
		if root, err := filepath.EvalSymlinks(folder); err == nil && root != abs && Within(root, abs) {
			return &Workspace{Root: root, policy: w.policy, user: w}, abs, nil
		}
	}
	const text = "path %q is outside the workspace and its libraries; give a file under %s, or a path from a result"
	return nil, "", fail.New(messages.CodeDenied, text, path, w.Root)
}

// readAsLibrary reads a file under the root of w, and names it by its absolute
// path.
func (w *Workspace) readAsLibrary(abs string) (*File, error) {
	rel, _ := w.Rel(abs)
	f, err := w.Read(rel)
	if err != nil {
		return nil, err
	}
	named := *f
	named.Path = abs
	named.library = w
	return &named, nil
}
