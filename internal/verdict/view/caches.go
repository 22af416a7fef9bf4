package view

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file settles what each cache may show. A repository decides what lies at a cache's
// path inside it, and must not widen the sandbox with a link there.

// A cache is a [Cache] that has been looked at. It is empty if it has nothing that may be shown.
type cache struct {
	Cache
	// name is set for one in the workspace. It is relative to the root, with no link above it.
	name string
}

// usableCaches leaves out any cache that lies in another.
func usableCaches(spec Spec) ([]cache, error) {
	var all []cache
	for _, given := range spec.Caches {
		given.Path = filepath.Clean(given.Path)
		if !filepath.IsAbs(given.Path) || workspace.Within(given.Path, spec.Workspace.Root) {
			return nil, fmt.Errorf("the cache %s must be an absolute path, and must not hold the workspace", given.Path)
		}
		all = append(all, examine(spec, given))
	}
	slices.SortStableFunc(all, func(a, b cache) int { return cmp.Compare(a.Path, b.Path) })
	var outermost []cache
	for _, c := range all {
		if !slices.ContainsFunc(outermost, func(outer cache) bool { return workspace.Within(outer.Path, c.Path) }) {
			outermost = append(outermost, c)
		}
	}
	return outermost, nil
}

func examine(spec Spec, given Cache) cache {
	c, w := cache{Cache: given}, spec.Workspace
	// shown is the folder whose contents would appear, or "" if none may.
	var shown string
	if workspace.Within(w.Root, c.Path) {
		parent, err := w.Target(filepath.Dir(c.Path))
		if err == nil && workspace.Within(w.Root, parent) {
			c.Path = filepath.Join(parent, filepath.Base(c.Path))
			c.name, _ = w.Rel(c.Path)
			shown = c.Path
		}
	} else {
		shown, _ = filepath.EvalSymlinks(c.Path)
	}
	info, err := os.Lstat(shown)
	if err != nil || !info.IsDir() || spec.hides(shown) || c.IsOutput {
		c.Empty = true
	}
	return c
}

// folder names the place of a cache's writes. They are of no use over another start, as
// when the user has removed their own cache since.
func (c cache) folder(state State) string {
	if c.Shared {
		state = "shared"
	}
	key := sha256.Sum256(fmt.Append(nil, c.Path, c.Empty))
	name := fmt.Sprintf("%s-%x", state, key[:6])
	if c.IsOutput {
		return filepath.Join(mountsFolder, name)
	}
	return filepath.Join("caches", name)
}

// hides reports whether an absolute path is a secret, or lies in one.
func (s Spec) hides(abs string) bool {
	for _, secret := range s.Secrets {
		if workspace.Within(secret.Path, abs) {
			return true
		}
	}
	return s.Workspace.Protects(abs)
}
