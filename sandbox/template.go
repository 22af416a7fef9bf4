package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// This file copies a template into a scratch, where no overlay can show it there.

// copiedSuffix names a marker beside the scratch, out of the program's reach.
const copiedSuffix = ".copied"

// templateCopied is false again for a scratch that was emptied since.
func templateCopied(scratch string) bool {
	if _, err := os.Lstat(scratch + copiedSuffix); err != nil {
		return false
	}
	folder, err := os.Open(scratch)
	if err != nil {
		return false
	}
	defer release(folder)
	_, err = folder.Readdirnames(1)
	return err == nil
}

// copyTemplate gives the scratch what an overlay would show: whatever is
// already there wins, and modes and times are kept, since caches rely on both.
func copyTemplate(ctx context.Context, template, scratch string) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot copy the template %s to the scratch: %w", template, err)
		}
	}()
	// Servers wrote both trees, so no link in either may lead out of it.
	from, err := os.OpenRoot(template)
	if err != nil {
		return err
	}
	defer release(from)
	to, err := os.OpenRoot(scratch)
	if err != nil {
		return err
	}
	defer release(to)
	if err := copyContents(ctx, from, to); err != nil {
		return err
	}
	return os.WriteFile(scratch+copiedSuffix, nil, 0o600)
}

func copyContents(ctx context.Context, from, to *os.Root) error {
	entries, err := fs.ReadDir(from.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		err = copyEntry(ctx, from, to, info)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// copyEntry passes over what is not a file, a folder or a link.
func copyEntry(ctx context.Context, from, to *os.Root, info fs.FileInfo) error {
	switch {
	case info.Mode().IsRegular():
		return copyFile(from, to, info)
	case info.Mode().Type() == fs.ModeDir:
		return copyFolder(ctx, from, to, info)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := from.Readlink(info.Name())
		if err != nil {
			return err
		}
		return to.Symlink(target, info.Name())
	}
	return nil
}

func copyFolder(ctx context.Context, from, to *os.Root, info fs.FileInfo) error {
	name := info.Name()
	if err := to.Mkdir(name, 0o700); err != nil {
		if present, statErr := to.Lstat(name); statErr != nil || !present.IsDir() {
			return err
		}
	}
	source, err := from.OpenRoot(name)
	if err != nil {
		return err
	}
	defer release(source)
	destination, err := to.OpenRoot(name)
	if err != nil {
		return err
	}
	defer release(destination)
	if err := copyContents(ctx, source, destination); err != nil {
		return err
	}
	modeErr := to.Chmod(name, info.Mode().Perm())
	timeErr := to.Chtimes(name, time.Time{}, info.ModTime())
	return errors.Join(modeErr, timeErr)
}

func copyFile(from, to *os.Root, info fs.FileInfo) error {
	name := info.Name()
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer release(source)
	destination, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, copyErr := io.Copy(destination, source)
	modeErr := destination.Chmod(info.Mode().Perm())
	closeErr := destination.Close()
	timeErr := to.Chtimes(name, time.Time{}, info.ModTime())
	if err := errors.Join(copyErr, modeErr, closeErr, timeErr); err != nil {
		// The next attempt would take a partial file for a whole one.
		return errors.Join(err, to.Remove(name))
	}
	return nil
}

// release closes what holds no unwritten data.
func release(c io.Closer) { _ = c.Close() }
