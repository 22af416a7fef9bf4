package scratch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// This file lays a server's writes over the user's own caches.
//
// Each cache appears at the user's path, since its entries may be keyed by paths within it. It has three
// layers: the server's writes, the template's part, and the user's folder. The writes lie beside the
// scratch, under the names that the caches would have in it. So either kind of folder makes a template
// that suits the other.

func (d *Dir) writesFolder() string { return filepath.Join(d.parent, "caches") }

// TakesLayers is false under a general template, whose entries are keyed by paths in the scratch.
// It comes after [Dir.Prepare].
func (d *Dir) TakesLayers() bool { return !d.hasGeneralTemplate }

// Layers returns the overlay for a cache.
func (d *Dir) Layers(cache toolchain.Cache) (confine.Overlay, error) {
	// A tool marks each entry that it uses by setting its time, and an overlay would copy it for that.
	overlay := confine.Overlay{Path: cache.Path, Upper: filepath.Join(d.writesFolder(), cache.Name), FixedTimes: true}
	empty := filepath.Join(d.parent, "empty")
	if err := cmp.Or(os.MkdirAll(overlay.Upper, 0o700), os.MkdirAll(empty, 0o700)); err != nil {
		return overlay, err
	}
	lower := []string{cache.Path, empty}
	if d.template != "" {
		lower = append([]string{filepath.Join(d.template, cache.Name)}, lower...)
	}
	for _, folder := range lower {
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			overlay.Lower = append(overlay.Lower, folder)
		}
	}
	if cache.TidyRecord == "" {
		return overlay, nil
	}
	return overlay, postponeTidying(overlay.Upper, cache.TidyRecord)
}

// postponeTidying keeps a tool from removing the entries that it could not mark.
func postponeTidying(upper, record string) error {
	// A server has written here, and may have left a link.
	root, err := os.OpenRoot(upper)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.RemoveAll(record); err != nil {
		return err
	}
	return root.WriteFile(record, fmt.Append(nil, time.Now().Unix()), 0o600)
}

// DropLayers is for a server that starts without them after all.
func (d *Dir) DropLayers() error { return removeAll(d.writesFolder()) }

// cachedFolder is where the server has written its caches.
func (d *Dir) cachedFolder() string {
	if isGone(d.writesFolder()) {
		return d.Path()
	}
	return d.writesFolder()
}
