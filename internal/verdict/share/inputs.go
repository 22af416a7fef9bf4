package share

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file lists all that a job can read, and makes a digest of it.
//
// A file counts by its stamp, which is equal only for the very same file, unchanged. For a job that is
// the same in another checkout, the files of the workspace count by their contents.

// maxEntries keeps a list cheap beside a run.
const maxEntries = 30_000

// systemPaths change when most packages are installed. What lies below them is too much to list.
var systemPaths = []string{
	"/usr/bin", "/usr/lib", "/usr/include", "/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/include", "/etc/ld.so.cache",
}

// inputs are what lay on the disk at one moment.
type inputs struct {
	listedAt        time.Time
	inside, outside []tree.Stamped
}

func (in inputs) equal(other inputs) bool {
	return slices.Equal(in.inside, other.inside) && slices.Equal(in.outside, other.outside)
}

// areSettled reports whether any later change would show in a stamp.
func (in inputs) areSettled() bool {
	isRecent := func(f tree.Stamped) bool { return !f.Stamp.SettledAt(in.listedAt) }
	return !slices.ContainsFunc(in.inside, isRecent) && !slices.ContainsFunc(in.outside, isRecent)
}

func (q Question) listInputs(ctx context.Context) (in inputs, err error) {
	if len(q.State.Files()) > maxEntries {
		return in, tree.ErrTooMany
	}
	in.listedAt = time.Now()
	ws := q.State.Workspace
	// The recipe names the secrets, of which the program sees no more than that.
	isSkipped := map[string]bool{ws.Abs(".git"): q.isPortable(), ws.Abs(".git/objects"): true}
	for _, secret := range q.Hidden {
		isSkipped[secret.Path] = true
	}
	skips := func(abs string) bool { return isSkipped[abs] }
	in.inside, err = tree.AppendStamps(ctx, nil, ws.Root, maxEntries, skips)
	if err != nil {
		return in, err
	}
	for _, top := range q.foldersOutside() {
		in.outside, err = tree.AppendStamps(ctx, in.outside, top, maxEntries-len(in.inside), skips)
		if err != nil {
			return in, err
		}
	}
	for _, path := range append([]string{q.Job.Install.Program}, systemPaths...) {
		if info, err := os.Stat(path); err == nil && !workspace.Within(q.Scratch, path) {
			in.outside = append(in.outside, tree.Stamped{Abs: path, Stamp: workspace.StampOf(info)})
		}
	}
	return in, nil
}

// foldersOutside lists the read paths whose contents can change the answer, with no link in them.
func (q Question) foldersOutside() (tops []string) {
	known := []string{q.State.Workspace.Root, q.Scratch}
	for _, dir := range q.Job.Pinned {
		if target, err := filepath.EvalSymlinks(dir); err == nil && filepath.IsAbs(dir) {
			known = append(known, target)
		}
	}
	for _, path := range q.Job.Install.ReadPaths {
		top, err := filepath.EvalSymlinks(path)
		holds := func(dir string) bool { return workspace.Within(dir, top) }
		// The sandbox skips a path that leads nowhere. The scratch has stand-ins, which the recipe describes.
		if err == nil && !workspace.Within(q.Scratch, path) && !slices.ContainsFunc(known, holds) {
			known = append(known, top)
			tops = append(tops, top)
		}
	}
	return tops
}

// digestOf is that of the question's state, which is the disk with a layer over it.
func (q Question) digestOf(ctx context.Context, in inputs, known *contents) (digest, error) {
	ws := q.State.Workspace
	layer := q.State.Layer()
	files := map[string]mark{}
	reader := reader{contents: known, root: ws.Root, listedAt: in.listedAt, bytesLeft: maxReadBytes}
	for i, f := range in.inside {
		path := filepath.ToSlash(strings.TrimPrefix(f.Abs, ws.Root+string(filepath.Separator)))
		_, isLayered := layer[path]
		// A folder comes and goes with its files.
		hasEntries := i+1 < len(in.inside) && filepath.Dir(in.inside[i+1].Abs) == f.Abs
		if isLayered || hasEntries {
			continue
		}
		found := markOfStamp(f)
		if q.isPortable() {
			var err error
			found, err = reader.markOf(f)
			if err := errors.Join(err, ctx.Err()); err != nil {
				return digest{}, err
			}
		}
		files[path] = found
	}
	for path, text := range layer {
		if text != nil {
			files[path] = markOfText(ws.Root, fs.FileMode(0), []byte(*text))
		}
	}

	sum := sha256.New()
	namesRoot := false
	for _, path := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(sum, "%q %x\n", path, files[path].sum)
		namesRoot = namesRoot || files[path].namesRoot
	}
	if namesRoot {
		_, _ = fmt.Fprintf(sum, "only in %q\n", ws.Root)
	}
	for _, f := range in.outside {
		_, _ = fmt.Fprintf(sum, "outside %q %v\n", f.Abs, f.Stamp)
	}
	return digest(sum.Sum(nil)), nil
}
