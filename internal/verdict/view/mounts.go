package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file makes a view of mounts, and starts programs in it.
//
// A mounted view is an overlay at the workspace's own path, and one at each cache's. The
// layer and the folders that take the writes lie beside the home, out of the program's reach.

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
	store, err := os.OpenRoot(v.store.dir)
	if err != nil {
		return nil, err
	}
	defer release(store)
	if err := cmp.Or(renew(v.store.dir, mountsFolder), os.Mkdir(m.emptyDir(), 0o700), os.Mkdir(m.layerDir(), 0o700)); err != nil {
		return nil, err
	}
	for _, c := range v.caches {
		if err := m.addCache(store, v.spec, c); err != nil {
			return nil, err
		}
	}
	return m, m.writeLayer(v.layer)
}

func (m *mounts) layerDir() string { return filepath.Join(m.dir, "layer") }

func (m *mounts) emptyDir() string { return filepath.Join(m.dir, "empty") }

func (m *mounts) addCache(store *os.Root, spec Spec, c cache) error {
	upper, err := enter(store, c.folder(spec.State))
	if err != nil {
		return err
	}
	defer release(upper)
	tidyRecord := c.tidyRecord()
	overlay := confine.Overlay{
		Path:       c.Path,
		Lower:      []string{c.Path},
		Upper:      filepath.Join(store.Name(), c.folder(spec.State)),
		FixedTimes: tidyRecord != "",
	}
	if c.Empty {
		overlay.Lower = []string{m.emptyDir()}
	}
	if c.name == "" && workspace.Within(spec.Workspace.Root, c.Path) {
		// A link above it leads out, and the sandbox follows none in the workspace.
		overlay.Path, _ = spec.Workspace.Target(c.Path)
		if overlay.Path == "" || workspace.Within(spec.Workspace.Root, overlay.Path) {
			return nil // The path leads nowhere, or to a place that is writable already.
		}
	}
	m.caches = append(m.caches, overlay)
	if overlay.FixedTimes {
		return postponeTidying(upper, tidyRecord)
	}
	return nil
}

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
