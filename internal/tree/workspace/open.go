package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file opens the very file that a resolved path names, though another process may swap a part of
// that path for a link or a pipe at any moment.

// errSwapped reports a name that became a symbolic link after it was resolved.
var errSwapped = errors.New("it was swapped for a link")

func (w *Workspace) open(path string) (*os.File, fs.FileInfo, error) {
	root, err := w.openRoot()
	if err != nil {
		const text = "the workspace root %s cannot be opened (%s); restore it, or open a session on another root"
		return nil, nil, fail.New(messages.CodeUnavailable, text, w.Root, cause(err).Error())
	}
	file, info, err := openBeneath(root, path)
	switch {
	case isMissing(err):
		return nil, nil, fail.New(messages.CodeInvalidArgument, "%q: %w; give a path relative to the workspace root", path, fs.ErrNotExist)
	case errors.Is(err, errSwapped):
		const text = "%q is a broken symbolic link, or was swapped for a link during the call; give the path of a real file"
		return nil, nil, fail.New(messages.CodeDenied, text, path)
	case err != nil:
		return nil, nil, unreadable(path, err)
	case info.IsDir():
		return nil, nil, fail.New(messages.CodeInvalidArgument, "%q is a folder; give a file in it", path)
	case file == nil:
		return nil, nil, fail.New(messages.CodeInvalidArgument, "%q is a pipe, socket or device; give a regular file", path)
	case !HasOtherNames(file, info):
		return file, info, nil
	}
	if err := w.checkHardLink(path, info); err != nil {
		_ = file.Close()
		return nil, nil, err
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
		seen, err = dir.Lstat(name)
		if err != nil {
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
