//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// keepsAttributes reports whether a folder's file system has users' extended attributes.
// An overlay mounts without them, but then cannot remove the template's folders.
func keepsAttributes(dir string) bool {
	_, err := unix.Getxattr(dir, "user.overlay.opaque", nil)
	return !errors.Is(err, unix.ENOTSUP)
}

// newOverlayWork returns a new folder: a volatile overlay refuses one that was used.
func newOverlayWork(scratch string) (string, error) {
	work, err := os.MkdirTemp(filepath.Dir(scratch), filepath.Base(scratch)+".work")
	if err != nil {
		return "", fmt.Errorf("cannot create a work folder beside the scratch: %w", err)
	}
	return work, nil
}

// removeOverlayWork copes with an init that was killed before it could open up
// the folders that the kernel makes with mode 0.
func removeOverlayWork(work string) error {
	_ = filepath.WalkDir(work, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports whatever still stands in its way.
		}
		return nil
	})
	return os.RemoveAll(work)
}
