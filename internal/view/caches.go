package view

// A repository decides what lies at a cache's path inside it, and must not widen the
// sandbox with a link there. This file settles what each cache may show.

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

// usableCaches returns the caches to keep. None lies in another, one in the workspace
// has no link above it, and one that has nothing to show is marked as empty.
func usableCaches(spec Spec) ([]Cache, error) {
	var all []Cache
	for _, cache := range spec.Caches {
		cache.Path = filepath.Clean(cache.Path)
		if !filepath.IsAbs(cache.Path) || workspace.Within(cache.Path, spec.Workspace.Root) {
			return nil, fmt.Errorf("the cache %s must be an absolute path, and must not hold the workspace", cache.Path)
		}
		describe := os.Stat
		if workspace.Within(spec.Workspace.Root, cache.Path) {
			parent, err := spec.Workspace.Target(filepath.Dir(cache.Path))
			if err != nil || !workspace.Within(spec.Workspace.Root, parent) {
				continue
			}
			cache.Path = filepath.Join(parent, filepath.Base(cache.Path))
			describe = os.Lstat
		}
		if spec.hides(cache.Path) {
			continue
		}
		info, err := describe(cache.Path)
		cache.Empty = cache.Empty || err != nil || !info.IsDir()
		all = append(all, cache)
	}
	slices.SortStableFunc(all, func(a, b Cache) int { return cmp.Compare(a.Path, b.Path) })
	var outermost []Cache
	for _, cache := range all {
		if !slices.ContainsFunc(outermost, func(outer Cache) bool { return workspace.Within(outer.Path, cache.Path) }) {
			outermost = append(outermost, cache)
		}
	}
	return outermost, nil
}

// folder names the place of a cache's writes. They are of no use over another start, as
// when the user has removed their own cache since.
func (c Cache) folder(state State) string {
	if c.Shared {
		state = "shared"
	}
	key := sha256.Sum256(fmt.Append(nil, c.Path, c.Empty))
	return filepath.Join("caches", fmt.Sprintf("%s-%x", state, key[:6]))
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
