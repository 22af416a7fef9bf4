package view

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// This file writes in the store, safely.
//
// The workspace's code has run in the store, and may have left links that lead anywhere,
// pipes, and folders that it has closed. So every write goes through an os.Root, and makes
// a new file.

// errUnreadable is the failure of a copy for want of its source.
var errUnreadable = errors.New("the file cannot be read")

// copyFile copies a regular file, and its mode, to a name that is free.
func copyFile(folder *os.Root, name, source string, when time.Time) error {
	seen, err := os.Lstat(source)
	if err != nil || !seen.Mode().IsRegular() {
		return fmt.Errorf("%w: %s", errUnreadable, source)
	}
	file, err := os.OpenFile(source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	defer release(file)
	// A link may have been swapped in since.
	opened, err := file.Stat()
	if err != nil || !os.SameFile(seen, opened) {
		return fmt.Errorf("%w: %s", errUnreadable, source)
	}
	return create(folder, name, file, opened.Mode().Perm(), when)
}

func writeFile(folder *os.Root, name string, content []byte, mode fs.FileMode, when time.Time) error {
	return create(folder, name, bytes.NewReader(content), mode, when)
}

func create(folder *os.Root, name string, content io.Reader, mode fs.FileMode, when time.Time) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	err = errors.Join(err, file.Chmod(mode), file.Close(), folder.Chtimes(name, time.Time{}, when))
	if err != nil {
		// A later view must not take part of a file for the whole.
		return errors.Join(err, folder.Remove(name))
	}
	return nil
}

// link makes a name a symbolic link, whatever it was.
func link(folder *os.Root, name, target string) error {
	if now, err := folder.Readlink(name); err == nil && now == target {
		return nil
	}
	return cmp.Or(remove(folder, name), folder.Symlink(target, name))
}

// enter makes each element of a relative path a real folder, whatever it was, and opens the last.
func enter(folder *os.Root, path string) (*os.Root, error) {
	name, rest, _ := strings.Cut(path, string(filepath.Separator))
	info, err := folder.Lstat(name)
	switch {
	case err != nil || !info.IsDir():
		err = cmp.Or(remove(folder, name), folder.Mkdir(name, 0o700))
	case info.Mode().Perm()&0o700 != 0o700:
		err = folder.Chmod(name, 0o700)
	}
	if err != nil {
		return nil, err
	}
	inner, err := folder.OpenRoot(name)
	if err != nil || rest == "" {
		return inner, err
	}
	defer release(inner)
	return enter(inner, rest)
}

// makeFolder is enter for a folder that need not stay open.
func makeFolder(folder *os.Root, path string) error {
	inner, err := enter(folder, path)
	if err != nil {
		return err
	}
	return inner.Close()
}

func namesIn(folder *os.Root) ([]string, error) {
	dir, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer release(dir)
	return dir.Readdirnames(0)
}

// remove removes a name and all below it, even closed folders.
func remove(folder *os.Root, name string) error {
	if folder.RemoveAll(name) == nil {
		return nil
	}
	if info, err := folder.Lstat(name); err == nil && info.IsDir() {
		inner, err := enter(folder, name)
		if err != nil {
			return err
		}
		err = removeOthers(inner, "")
		release(inner)
		if err != nil {
			return err
		}
	}
	return folder.RemoveAll(name)
}

// removeOthers empties a folder of all but one name.
func removeOthers(folder *os.Root, keep string) error {
	names, err := namesIn(folder)
	for _, name := range names {
		if name != keep {
			err = errors.Join(err, remove(folder, name))
		}
	}
	return err
}

// removeIn is remove in a folder that is not open, and need not exist.
func removeIn(dir, name string) error {
	folder, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer release(folder)
	return remove(folder, name)
}

// renew makes a name in dir an empty folder.
func renew(dir, name string) error {
	return cmp.Or(removeIn(dir, name), os.Mkdir(filepath.Join(dir, name), 0o700))
}

// release closes what holds no unwritten data.
func release(c io.Closer) { _ = c.Close() }
