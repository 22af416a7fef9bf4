package view

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file makes a view of copies, and starts programs in it.
//
// Where nothing can be mounted, a view is a tree in the home. Each state has a mirror: a
// folder below which absolute paths are repeated, so that ../sibling leads where it should.
// In it the workspace is copied (tree.go), and other readable folders are links.

type copies struct {
	spec Spec
	// home is the store's, free of links, as programs will print it.
	home  string
	paths translation
	// linked are the user's caches to which links lead.
	linked []string
	// outputs are the real paths of the caches that start empty.
	outputs []string
}

func newCopies(ctx context.Context, v *View) (*copies, error) {
	dir, err := filepath.EvalSymlinks(v.store.Home())
	if err != nil {
		return nil, err
	}
	home, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer release(home)
	c := &copies{spec: v.spec, home: dir}
	root := v.spec.Workspace.Root
	c.paths.add(v.store.dir, v.store.dir) // It may lie in the workspace.
	c.paths.add(root, c.shown(root))
	c.paths.add(filepath.VolumeName(root), c.shown(filepath.VolumeName(root)))

	places := map[string]string{}
	for _, cache := range v.caches {
		places[cache.Path], err = c.placeCache(ctx, home, cache, v.store.seeded)
		if err != nil {
			return nil, err
		}
	}
	top, err := c.clearWay(home)
	if err != nil {
		return nil, err
	}
	defer release(top)
	return c, updateTree(ctx, v, c, top, places)
}

// mirrored is the place of an absolute path in the mirror, relative to the home.
func (c *copies) mirrored(abs string) string {
	volume := filepath.VolumeName(abs)
	return filepath.Join(string(c.spec.State), strings.ReplaceAll(volume, ":", ""), abs[len(volume):])
}

// shown is where a program finds an absolute path of the mirror.
func (c *copies) shown(abs string) string { return filepath.Join(c.home, c.mirrored(abs)) }

// placeCache returns the folder that stands for a cache. Only one that is keyed by content
// starts from the user's: any other may record paths, and so vouch for the wrong files.
func (c *copies) placeCache(ctx context.Context, home *os.Root, cache cache, seeded map[string]seedRecord) (string, error) {
	if cache.IsOutput {
		c.outputs = append(c.outputs, cache.Path)
	}
	if !cache.Shared && cache.name != "" {
		return c.shown(cache.Path), nil
	}
	cache.Empty = cache.Empty || !cache.Shared
	folder, err := enter(home, cache.folder(c.spec.State))
	if err != nil {
		return "", err
	}
	defer release(folder)
	place := filepath.Join(c.home, cache.folder(c.spec.State))
	c.paths.add(cache.Path, place)
	if cache.Empty {
		return place, nil
	}
	c.linked = append(c.linked, cache.Path)
	err = seeder{c.spec, seeded}.seed(ctx, folder, cache.Path)
	if record := cache.tidyRecord(); err == nil && record != "" {
		err = postponeTidying(folder, record) // A sandbox refuses the marks on linked entries.
	}
	return place, err
}

// clearWay opens the workspace's copy, and removes all else from the mirror.
func (c *copies) clearWay(home *os.Root) (*os.Root, error) {
	way := strings.Split(c.mirrored(c.spec.Workspace.Root), string(filepath.Separator))
	folder, err := enter(home, way[0])
	for _, name := range way[1:] {
		if err != nil {
			break
		}
		outer := folder
		err = removeOthers(outer, name)
		if err == nil {
			folder, err = enter(outer, name)
		}
		release(outer)
	}
	return folder, err
}

func (c *copies) start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	if err := c.linkNeighbours(spec.ReadPaths); err != nil {
		return nil, err
	}
	spec.Program = c.paths.toShown(spec.Program)
	spec.Dir = c.paths.toShown(spec.Dir)
	spec.Args = c.paths.allToShown(spec.Args)
	// These stop the writes that tools make unasked to folders that are only linked.
	sparing := append(lang.SparingEnv(), "GIT_OPTIONAL_LOCKS=0")
	spec.Env = slices.Concat(sparing, c.paths.allToShown(spec.Env))
	spec.ReadPaths = slices.Concat(spec.ReadPaths, c.linked)
	if !knowsDir(c.spec.Backend) {
		spec = c.enterDirFirst(spec)
	}
	return c.spec.Backend.Start(ctx, spec)
}

// linkNeighbours repeats the readable folders outside the workspace in the mirror. Single
// files are left out: Cargo would read its user's settings twice.
func (c *copies) linkNeighbours(readPaths []string) error {
	home, err := os.OpenRoot(c.home)
	if err != nil {
		return err
	}
	defer release(home)
	root := c.spec.Workspace.Root
	var neighbours []string
	for _, dir := range readPaths {
		dir = filepath.Clean(dir)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || workspace.Within(root, dir) {
			continue
		}
		neighbours = append(neighbours, dir)
		// A folder above the workspace is a real one in the mirror, so its entries are linked.
		for above := root; above != dir && workspace.Within(dir, above); {
			above = filepath.Dir(above)
			entries, _ := os.ReadDir(above)
			for _, entry := range entries {
				neighbours = append(neighbours, filepath.Join(above, entry.Name()))
			}
		}
	}
	for _, abs := range neighbours {
		// This fails where the name is taken or lies below a link, and the path is then there already.
		if home.MkdirAll(filepath.Dir(c.mirrored(abs)), 0o700) == nil {
			_ = home.Symlink(abs, c.mirrored(abs))
		}
	}
	return nil
}

// knowsDir reports whether a backend is sure to start a program in [sandbox.Spec.Dir]. One
// that did not would have it judge the real workspace.
func knowsDir(backend sandbox.Backend) bool {
	switch backend := backend.(type) {
	case sandbox.Namespaces, sandbox.Landlock:
		return true
	case sandbox.Unconfined:
		return len(backend.Wrapper) == 0
	}
	return false
}

// enterDirFirst has a program start in its folder with no help from the backend.
func (c *copies) enterDirFirst(spec sandbox.Spec) sandbox.Spec {
	if runtime.GOOS == "windows" {
		spec.ReadPaths = append(spec.ReadPaths, spec.Workspace)
		spec.Workspace = spec.Dir
		return spec
	}
	if !workspace.Within(c.home, spec.Program) {
		spec.ReadPaths = append(spec.ReadPaths, spec.Program)
	}
	spec.Args = slices.Concat([]string{"-c", `cd "$0" && exec "$@"`, spec.Dir, spec.Program}, spec.Args)
	spec.Program = systemShell()
	return spec
}

// systemShell avoids /bin where that is a link, on which a wrapper may refuse to mount.
func systemShell() string {
	bin, _ := filepath.EvalSymlinks("/bin")
	return filepath.Join(cmp.Or(bin, "/bin"), "sh")
}
