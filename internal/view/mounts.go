package view

// A mounted view is an overlay at the workspace's own path, and one at each cache's. The
// layer and the folders that take the writes lie beside the home, out of the program's reach.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lspfleet/lspfleet/internal/confine"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/sandbox"
)

// mountsFolder, in the store, has what lasts only as long as a mounted view.
const mountsFolder = "view"

type mounts struct {
	backend sandbox.Namespaces
	// dir is the store's mountsFolder.
	dir    string
	caches []confine.Overlay
}

// newMounts fails with [errors.ErrUnsupported] if the store cannot hold a layer.
func newMounts(v *View, backend sandbox.Namespaces) (*mounts, error) {
	m := &mounts{backend: backend, dir: filepath.Join(v.store.dir, mountsFolder)}
	empty := filepath.Join(m.dir, "empty")
	if err := errors.Join(renew(v.store.dir, mountsFolder), os.Mkdir(empty, 0o700), os.Mkdir(m.layerDir(), 0o700)); err != nil {
		return nil, err
	}
	for _, cache := range v.caches {
		overlay := confine.Overlay{
			Path:  cache.Path,
			Lower: []string{cache.Path},
			Upper: filepath.Join(v.store.dir, cache.folder(v.spec.State)),
		}
		if cache.Empty {
			overlay.Lower = []string{empty}
		}
		if cache.name == "" && workspace.Within(v.spec.Workspace.Root, cache.Path) {
			// A link above it leads out, and the sandbox follows none in the workspace.
			target, err := v.spec.Workspace.Target(cache.Path)
			if err != nil || workspace.Within(v.spec.Workspace.Root, target) {
				continue
			}
			overlay.Path = target
		}
		if err := os.MkdirAll(overlay.Upper, 0o700); err != nil {
			return nil, err
		}
		m.caches = append(m.caches, overlay)
	}
	return m, m.writeLayer(v.layer)
}

func (m *mounts) layerDir() string { return filepath.Join(m.dir, "layer") }

func (m *mounts) writeLayer(l *layer) error {
	root, err := os.OpenRoot(m.layerDir())
	if err != nil {
		return err
	}
	defer release(root)
	for name := range l.folders {
		if err := root.MkdirAll(name, 0o755); err != nil {
			return err
		}
	}
	for name := range l.files {
		// The program can find out for itself what is wrong with a file of the disk.
		if err := l.write(name, root, name); err != nil && !errors.Is(err, errUnreadable) {
			return err
		}
	}
	for name := range l.hidden {
		if err := makeWhiteout(filepath.Join(m.layerDir(), name)); err != nil {
			return fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
		}
	}
	return nil
}

// start fails with [errors.ErrUnsupported] if the view cannot be mounted.
func (m *mounts) start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	upper, err := os.MkdirTemp(m.dir, "writes")
	if err != nil {
		return nil, err
	}
	top := confine.Overlay{Path: spec.Workspace, Lower: []string{m.layerDir(), spec.Workspace}, Upper: upper}
	return m.backend.StartWithOverlays(ctx, spec, append([]confine.Overlay{top}, m.caches...))
}
