package cargo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

// A shadow shows Cargo one state of the workspace, in a folder that it may write.
//
// It repeats each absolute path below its own folder, so that a path such as
// ../sibling leads where it should. Folders with Rust code are real folders, and
// all else is a link, except for copies: of Cargo.lock, of overlays, and of sources
// that have changed since the shadow was made. Cargo takes a file for unchanged if
// it is older than the last build, which is wrong after a rename, or when an
// overlay gives way to the file itself. A copy is always as new as its text, so
// once a file is a copy it stays one.
type shadow struct {
	Request
	// name is its folder in the scratch.
	name string
	// folders has the absolute paths that must be real folders, each with the names
	// in it that must be there.
	folders map[string][]string
	// readable are the outermost folders that the sandbox shows.
	readable []string

	// scratch confines every write. The workspace's code has run there, and may
	// have left links that lead anywhere.
	scratch *os.Root
	// unused says that Cargo has not yet built from it.
	unused bool
	// rewritten says that the update has given some copy a new text.
	rewritten bool
	// updated is when that was, by the clock of the file system.
	updated time.Time
}

func newShadow(r Request, files []string) *shadow {
	s := &shadow{Request: r, name: "current", folders: map[string][]string{}}
	if r.Overlays != nil {
		s.name = "earlier"
	}
	for _, p := range slices.Sorted(slices.Values(append([]string{r.Workspace.Root}, r.Install.ReadPaths...))) {
		// Cargo would read its user's settings twice, if they were repeated too.
		if info, err := os.Stat(p); err == nil && info.IsDir() && !s.shows(p) {
			s.readable = append(s.readable, p)
			s.include(p)
		}
	}
	s.include(filepath.Join(r.Workspace.Root, manifestName))
	for _, file := range files {
		if _, overlaid := r.Overlays[file]; overlaid || path.Ext(file) == ".rs" || path.Base(file) == manifestName {
			s.include(r.Workspace.Abs(file))
		}
	}
	return s
}

func (s *shadow) shows(abs string) bool {
	return slices.ContainsFunc(s.readable, func(dir string) bool { return workspace.Within(dir, abs) })
}

func (s *shadow) include(abs string) {
	for dir := filepath.Dir(abs); dir != abs; abs, dir = dir, filepath.Dir(dir) {
		known := s.folders[dir] != nil
		if s.folders[dir] = append(s.folders[dir], filepath.Base(abs)); known {
			return
		}
	}
}

// twin is the place of an absolute path in the shadow, relative to the scratch.
func (s *shadow) twin(abs string) string { return filepath.Join(s.name, "tree", abs) }

// path is where Cargo finds a path of the workspace.
func (s *shadow) path(rel string) string {
	return filepath.Join(s.Scratch, s.twin(s.Workspace.Abs(rel)))
}

// target is its build folder.
func (s *shadow) target() string { return filepath.Join(s.Scratch, s.name, "target") }

// original turns each path of the shadow in a text back into the one that it repeats.
func (s *shadow) original(text string) string {
	return strings.NewReplacer(filepath.Join(s.Scratch, s.twin("")), "", s.target(), "target").Replace(text)
}

// update brings the shadow in line with the workspace and the overlays.
func (s *shadow) update(ctx context.Context) (err error) {
	if s.scratch, err = os.OpenRoot(s.Scratch); err != nil {
		return err
	}
	defer func() { _ = s.scratch.Close() }()
	_, err = s.scratch.Lstat(filepath.Join(s.name, "target"))
	s.unused = err != nil
	if err := cmp.Or(s.scratch.RemoveAll("tmp"), s.scratch.Mkdir("tmp", 0o700), s.scratch.MkdirAll(s.twin(""), 0o700)); err != nil {
		return err
	}
	tmp, err := s.scratch.Lstat("tmp")
	if err != nil {
		return err
	}
	s.updated = tmp.ModTime()
	return s.updateFolder(ctx, string(filepath.Separator))
}

func (s *shadow) updateFolder(ctx context.Context, dir string) error {
	sources := map[string]fs.DirEntry{}
	if s.shows(dir) {
		entries, _ := os.ReadDir(dir) // one that is gone is empty
		for _, e := range entries {
			sources[e.Name()] = e
		}
	}
	// With the slash, the open fails rather than waits if a pipe is in its place.
	folder, err := s.scratch.OpenRoot(s.twin(dir) + string(filepath.Separator))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	existing, err := fs.ReadDir(folder.FS(), ".")
	names := slices.Clone(s.folders[dir])
	for name := range sources {
		names = append(names, name)
	}
	for _, e := range existing {
		names = append(names, e.Name())
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		e := entry{folder: folder, name: name, abs: filepath.Join(dir, name), source: sources[name]}
		e.twin, _ = folder.Lstat(name)
		err = s.updateEntry(ctx, e)
	}
	return err
}

// An entry is one name in a folder of the shadow.
type entry struct {
	folder    *os.Root
	name, abs string
	// source is what has that name in the original, and twin in the shadow. Either
	// may be nil.
	source fs.DirEntry
	twin   fs.FileInfo
}

func (s *shadow) updateEntry(ctx context.Context, e entry) error {
	rel, inside := s.Workspace.Rel(e.abs)
	if text, overlaid := s.Overlays[rel]; inside && overlaid {
		if text == nil {
			return e.remove()
		}
		return s.write(e, *text)
	}
	isFolder := e.source != nil && e.source.IsDir()
	switch {
	case s.Workspace.Protects(e.abs) && e.source != nil:
		return e.link(e.abs) // to the sandbox's mask
	case s.folders[e.abs] != nil && (isFolder || e.source == nil), isFolder && e.twin != nil && e.twin.IsDir():
		return s.updateSubfolder(ctx, e)
	case slices.Contains(s.readable, e.abs):
		return e.link(e.abs)
	case e.source == nil && e.name == lockName && e.isCopy():
		return nil // Cargo made it
	case e.source == nil:
		return e.remove()
	case e.source.Type() == fs.ModeSymlink:
		// A relative link must lead to its target's twin.
		if target, err := os.Readlink(e.abs); err == nil {
			return e.link(target)
		}
	case inside && e.source.Type().IsRegular() && s.needsCopy(e):
		// A file that cannot be copied as it is, Cargo must judge for itself.
		if f, err := s.Workspace.Read(rel); err == nil && f.Encoding == workspace.UTF8 {
			return s.write(e, f.Text)
		}
	}
	return e.link(e.abs)
}

func (s *shadow) updateSubfolder(ctx context.Context, e entry) error {
	if e.twin == nil || !e.twin.IsDir() {
		if err := cmp.Or(e.remove(), e.folder.Mkdir(e.name, 0o700)); err != nil {
			return err
		}
	}
	err := s.updateFolder(ctx, e.abs)
	if !workspace.Within(e.abs, s.Workspace.Root) {
		// Cargo would take the empty folder of a crate that did not yet exist for a
		// broken member. This fails for any other.
		_ = e.folder.Remove(e.name)
	}
	return err
}

func (s *shadow) needsCopy(e entry) bool {
	switch {
	case e.name == lockName || e.isCopy():
		return true
	case filepath.Ext(e.name) != ".rs" || s.unused:
		return false
	case e.twin == nil:
		return true
	}
	stamp, _ := workspace.Lstamp(e.abs)
	return stamp.ChangedSince(e.twin.ModTime())
}

func (e entry) isCopy() bool { return e.twin != nil && e.twin.Mode().IsRegular() }

func (e entry) remove() error {
	if e.twin == nil {
		return nil
	}
	return e.folder.RemoveAll(e.name)
}

func (e entry) link(target string) error {
	if now, err := e.folder.Readlink(e.name); err == nil && now == target {
		return nil
	}
	return cmp.Or(e.remove(), e.folder.Symlink(target, e.name))
}

// write leaves a file that has the text alone, so that Cargo does not build it again.
func (s *shadow) write(e entry, text string) error {
	if e.isCopy() && e.twin.Size() == int64(len(text)) {
		if now, err := e.folder.ReadFile(e.name); err == nil && string(now) == text {
			return nil
		}
	}
	if err := e.remove(); err != nil {
		return err
	}
	s.rewritten = s.rewritten || e.name != lockName // Cargo rewrites that one itself
	// It may be a script that a build runs.
	file, err := e.folder.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return errors.Join(err, file.Close())
}
