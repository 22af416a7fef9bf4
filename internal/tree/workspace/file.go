package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"weak"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// A File is the text of a file at one moment. It never changes.
type File struct {
	Path, Abs string
	// Text is UTF-8, and has no byte-order mark. BOM says whether the file has
	// that of UTF-8.
	Text string
	BOM  bool
	// Encoding is how the file is saved. It is empty for a text that was not
	// read from it.
	Encoding Encoding
	// stamp proves the text current for as long as it matches the file's. It
	// is zero if the file was too new for that.
	stamp Stamp
	// library is set for a file of a library, whose Path is absolute.
	library *Workspace
}

// WithText returns a file with a text other than its own.
func (w *Workspace) WithText(path, text string) *File {
	return &File{Path: path, Abs: w.Abs(path), Text: text}
}

// Load resolves a caller's path and reads the file.
func (w *Workspace) Load(path string) (*File, error) {
	if last := w.last.Load(); last != nil {
		if f := last.Value(); f != nil && f.Path == path && f.current() {
			return f, nil
		}
	}
	rel, err := w.Resolve(path)
	if err != nil {
		return nil, err
	}
	return w.Read(rel)
}

// Refresh returns f if it is known to be current, and otherwise reads it again.
func (w *Workspace) Refresh(f *File) (*File, error) {
	if f.current() {
		return f, nil
	} else if f.library != nil {
		return f.library.readAsLibrary(f.Abs)
	}
	return w.Read(f.Path)
}

// Changed reports whether the text of f is no longer that of its file.
func (w *Workspace) Changed(f *File) bool {
	now, err := w.Refresh(f)
	return err != nil || now.Text != f.Text
}

func (f *File) current() bool {
	if f.stamp == (Stamp{}) {
		return false
	}
	stamp, err := Lstamp(f.Abs)
	return err == nil && stamp == f.stamp
}

// Read reads a resolved path as text. For a file that does not exist, the
// error wraps [fs.ErrNotExist].
func (w *Workspace) Read(path string) (*File, error) {
	began := time.Now()
	data, info, err := w.read(path)
	if err != nil {
		return nil, err
	}
	f, err := w.Decode(path, data)
	if err != nil {
		return nil, err
	}
	// On Windows a stamp proves nothing: a program can set all of its times back.
	if stamp := StampOf(info); stamp.SettledAt(began) && !onWindows {
		f.stamp = stamp
		w.last.Store(new(weak.Make(f)))
	}
	return f, nil
}

// Bytes is [Workspace.Read] for a file that need not be text.
func (w *Workspace) Bytes(path string) (string, error) {
	data, _, err := w.read(path)
	return data, err
}

func (w *Workspace) read(path string) (string, fs.FileInfo, error) {
	file, info, err := w.open(path)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = file.Close() }()
	limit := int64(w.policy.MaxFileBytes)
	if info.Size() > limit {
		return "", nil, w.tooLarge(path)
	}
	var data strings.Builder
	data.Grow(int(info.Size()))
	if _, err := io.CopyBuffer(&data, io.LimitReader(file, limit+1), make([]byte, min(info.Size()+1, 64<<10))); err != nil {
		return "", nil, unreadable(path, err)
	}
	return data.String(), info, nil
}

// SHA256 hashes the bytes at a resolved path. It fails as [Workspace.Read] does.
func (w *Workspace) SHA256(path string) (string, error) {
	file, info, err := w.open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if info.Size() > int64(w.policy.MaxFileBytes) {
		return "", w.tooLarge(path)
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", unreadable(path, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Allows reports whether a resolved path is a file that may be shown.
func (w *Workspace) Allows(path string) bool {
	file, _, err := w.open(path)
	if err == nil {
		_ = file.Close()
	}
	return err == nil
}

// errSwapped reports a name that became a symbolic link after it was resolved.
var errSwapped = errors.New("it was swapped for a link")

func (w *Workspace) open(path string) (*os.File, fs.FileInfo, error) {
	root, err := w.openRoot()
	if err != nil {
		return nil, nil, fail.New(messages.CodeUnavailable, "the workspace root %s cannot be opened (%s); restore it, or open a session on another root", w.Root, cause(err).Error())
	}
	file, info, err := openBeneath(root, path)
	switch {
	case isMissing(err):
		return nil, nil, fail.New(messages.CodeInvalidArgument, "%q: %w; give a path relative to the workspace root", path, fs.ErrNotExist)
	case errors.Is(err, errSwapped):
		return nil, nil, fail.New(messages.CodeDenied, "%q is a broken symbolic link, or was swapped for a link during the call; give the path of a real file", path)
	case err != nil:
		return nil, nil, unreadable(path, err)
	case info.IsDir():
		return nil, nil, fail.New(messages.CodeInvalidArgument, "%q is a folder; give a file in it", path)
	case file == nil:
		return nil, nil, fail.New(messages.CodeInvalidArgument, "%q is a pipe, socket or device; give a regular file", path)
	case HasOtherNames(file, info) && !slices.ContainsFunc(w.policy.AllowHardlinks, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }):
		_ = file.Close()
		return nil, nil, fail.New(messages.CodeDenied, "%q has other hard links, which may be outside the workspace; copy it, or have the operator list it in allow_hardlinks", path)
	}
	return file, info, nil
}

// openRoot refuses a root that has become a link, which [os.OpenRoot] follows.
func (w *Workspace) openRoot() (*os.Root, error) {
	seen, err := os.Lstat(w.Root)
	if err != nil {
		return nil, err
	}
	return openFolder(os.OpenRoot, w.Root, seen)
}

// openFolder opens the very folder that was seen.
func openFolder(open func(string) (*os.Root, error), name string, seen fs.FileInfo) (*os.Root, error) {
	// The trailing dot makes the kernel refuse a pipe, whose opening blocks.
	dir, err := open(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
		_ = dir.Close()
		return nil, errSwapped
	}
	return dir, nil
}

// openBeneath opens a regular file through no symbolic link, and closes dir.
// For another kind of file it returns only the description. A root alone would
// follow a link that stays inside it, and such a link can lead to a secret.
func openBeneath(dir *os.Root, path string) (*os.File, fs.FileInfo, error) {
	defer func() { _ = dir.Close() }()
	name, rest, deeper := strings.Cut(path, "/")
	seen, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, nil, errSwapped
	case deeper && !seen.IsDir():
		return nil, nil, fs.ErrNotExist
	case deeper:
		sub, err := openFolder(dir.OpenRoot, name, seen)
		if err != nil {
			return nil, nil, err
		}
		return openBeneath(sub, rest)
	case !seen.Mode().IsRegular():
		return nil, seen, nil
	}
	return openRegular(dir, name, seen)
}

// replaceAttempts is how often a file may be replaced while it is opened, as
// editors that save by renaming do, before the open is refused.
const replaceAttempts = 4

func openRegular(dir *os.Root, name string, seen fs.FileInfo) (*os.File, fs.FileInfo, error) {
	for range replaceAttempts {
		file, err := dir.OpenFile(name, os.O_RDONLY|openFlags, 0)
		if err != nil {
			return nil, nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && os.SameFile(seen, info) {
			return file, info, nil
		}
		_ = file.Close()
		if seen, err = dir.Lstat(name); err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, errSwapped
}

func unreadable(path string, err error) error {
	return fail.New(messages.CodeDenied, "%q cannot be read (%w); check its permissions", path, cause(err))
}

// smallFileBytes bounds the files that are read for their settings.
const smallFileBytes = 1 << 20

// ReadSmall reads a regular file of settings, such as an ignore file. It
// reports false for anything else.
func ReadSmall(abs string) ([]byte, bool) {
	if info, err := os.Lstat(abs); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := os.OpenFile(abs, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > smallFileBytes {
		return nil, false
	}
	data, err := io.ReadAll(io.LimitReader(file, smallFileBytes))
	return data, err == nil
}

// HasOtherNames reports whether an open file has hard links.
func HasOtherNames(file *os.File, info fs.FileInfo) bool { return links(file, info) > 1 }
