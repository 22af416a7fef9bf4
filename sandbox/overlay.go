//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file plans copy-on-write mounts. The program may write there, and the folders that it sees stay
// as they were.

// keepsAttributes reports whether a folder's file system has users' extended attributes.
// An overlay mounts without them, but then cannot remove the template's folders.
func keepsAttributes(dir string) bool {
	_, err := unix.Getxattr(dir, "user.overlay.opaque", nil)
	return !errors.Is(err, unix.ENOTSUP)
}

// An overlay is a [confine.Overlay] with its paths resolved.
type overlay struct {
	place
	mount confine.Mount
}

// planOverlay refuses an overlay that would mount, and then fail the program's writes.
func (p *process) planOverlay(v *view, wanted confine.Overlay) (overlay, error) {
	at, err := v.resolveOutside(wanted.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) {
		return overlay{}, fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	}
	at.isFolder = true
	upper, err := v.folder("upper layer", wanted.Upper)
	if err != nil {
		return overlay{}, err
	}
	if !keepsAttributes(upper.path) {
		return overlay{}, fmt.Errorf("%w: %s has no extended attributes", errors.ErrUnsupported, upper.path)
	}
	var lower []string
	for _, path := range wanted.Lower {
		layer, err := v.resolveOutside(path)
		if err != nil {
			return overlay{}, fmt.Errorf("cannot find %s: %w", path, err)
		}
		if !isOwn(layer.path) {
			return overlay{}, fmt.Errorf("%w: %s has another owner or group", errors.ErrUnsupported, layer.path)
		}
		lower = append(lower, layer.path)
	}
	mount, err := p.overlayMount(lower, upper.path)
	return overlay{at, mount}, err
}

// resolveOutside leaves a path in the workspace as it is. A link there is the repository's,
// and must not choose what an overlay shows or hides. The helper refuses one.
func (v *view) resolveOutside(path string) (place, error) {
	if within(path, v.workspace.path) {
		return place{path: path}, nil
	}
	return v.paths.resolve(path)
}

// isOwn reports whether a file has the only user and group that a sandbox knows. An
// overlay cannot copy up any other.
func isOwn(path string) bool {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return err == nil && int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid()
}

// overlayMount makes a new work folder: a volatile overlay refuses one that was used.
func (p *process) overlayMount(lower []string, upper string) (confine.Mount, error) {
	work, err := os.MkdirTemp(filepath.Dir(upper), filepath.Base(upper)+".work")
	if err != nil {
		return confine.Mount{}, fmt.Errorf("cannot create a work folder beside the scratch: %w", err)
	}
	p.overlayWork = append(p.overlayWork, work)
	return confine.Mount{Kind: confine.MountOverlay, Lower: lower, Upper: upper, Work: work}, nil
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
