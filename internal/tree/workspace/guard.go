package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/sandbox"
)

// This file notices when what was hidden from a running server is no longer hidden.

// A Guard knows what was hidden from one server when it started. A mask covers
// one inode, so it stops covering a secret that is replaced, and the server's
// view of a root that is replaced is of the old one. It also notices a change to
// the server's environment, which servers read once.
type Guard struct {
	// Secrets are what the sandbox must hide.
	Secrets []sandbox.Secret
	watched []watched
	folders []string
	// environment holds functions that return a path that has changed, or "".
	environment []func() string
}

type watched struct {
	path string
	// stamp is zero for a path that did not exist.
	stamp Stamp
	// folder is held open so that a new one cannot be given its inode number.
	// Its contents may change.
	folder *os.File
}

func (w watched) hasChanged() bool {
	now, err := Lstamp(w.path)
	if w.folder == nil {
		return now != w.stamp
	}
	return err != nil || now.Inode != w.stamp.Inode
}

// Guard records the root, its protected paths and the given secrets, which are
// absolute. The caller must close it.
func (w *Workspace) Guard(secrets []string) *Guard {
	g := new(Guard)
	g.watch(w.Root)
	for _, path := range slices.Concat(secrets, w.Protected) {
		info := g.watch(path)
		if info != nil && info.Mode()&fs.ModeSymlink != 0 {
			// What is to be hidden is the file behind the link. One outside
			// the root is not in the server's view.
			path, _ = filepath.EvalSymlinks(path)
			if path == w.Root || !Within(w.Root, path) {
				continue
			}
			info = g.watch(path)
		}
		isProtected := slices.Contains(w.Protected, path)
		if info == nil || !isProtected && IsShown(path) {
			continue
		}
		if info.IsDir() {
			g.folders = append(g.folders, path)
		}
		g.Secrets = append(g.Secrets, sandbox.Secret{Path: path, Harmless: !isProtected && IsHarmless(path)})
	}
	return g
}

func (g *Guard) watch(path string) fs.FileInfo {
	entry := watched{path: path}
	info, err := os.Lstat(path)
	if err == nil {
		entry.stamp = StampOf(info)
		if info.IsDir() {
			entry.folder, _ = os.OpenFile(path, os.O_RDONLY|openFlags, 0)
		}
	}
	g.watched = append(g.watched, entry)
	return info
}

// Breach returns a path that has changed since the server started, or "".
func (g *Guard) Breach() string {
	for _, w := range g.watched {
		if w.hasChanged() {
			return w.path
		}
	}
	for _, changed := range g.environment {
		if path := changed(); path != "" {
			return path
		}
	}
	return ""
}

// WatchEnvironment has [Guard.Breach] also return the path that changed does. It
// must be called before the guard is shared.
func (g *Guard) WatchEnvironment(changed func() string) {
	g.environment = append(g.environment, changed)
}

// IsEnvironment reports whether a breach is of the environment, and no secret.
func (g *Guard) IsEnvironment(breach string) bool {
	return !slices.ContainsFunc(g.watched, func(w watched) bool { return w.path == breach })
}

// Covers reports whether an absolute path lies in a folder that is hidden, so
// that writing it reveals nothing.
func (g *Guard) Covers(abs string) bool {
	return slices.ContainsFunc(g.folders, func(folder string) bool { return abs != folder && Within(folder, abs) })
}

// Close releases the guard's descriptors.
func (g *Guard) Close() {
	for _, w := range g.watched {
		if w.folder != nil {
			_ = w.folder.Close()
		}
	}
}
