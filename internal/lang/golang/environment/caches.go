package environment

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// This file names the caches of gopls. What it keeps of a project's dependencies serves any checkout,
// while the project's own packages are keyed by their paths.

// cachesOf returns nothing for another server, or if the operator has put a cache somewhere.
func cachesOf(k *toolchain.Kit, buildCache, moduleCache string) []toolchain.Cache {
	isGopls := strings.HasPrefix(filepath.Base(k.Found.Program), "gopls")
	isSet := func(name string) bool { return k.Keys.Env[name] != "" }
	if !isGopls || slices.ContainsFunc([]string{"GOCACHE", "GOPLSCACHE", "XDG_CACHE_HOME"}, isSet) {
		return nil
	}
	home, err := os.UserCacheDir()
	goplsHome := cmp.Or(k.Getenv("GOPLSCACHE"), home)
	if err != nil || !filepath.IsAbs(goplsHome) || !filepath.IsAbs(buildCache) {
		return nil
	}
	// Without this index, each start parses the whole module cache.
	index := toolchain.Cache{Name: ".cache/goimports", Path: filepath.Join(home, "goimports"), Variable: "XDG_CACHE_HOME", Value: home}
	if toolchain.Exists(moduleCache) {
		index.LastFile = "index-name-*"
	}
	return []toolchain.Cache{
		// The files that cgo generates lie here, and the key of each package above them has their paths.
		{Name: ".cache/go-build", Path: buildCache, Variable: "GOCACHE", Value: buildCache, TidyRecord: "trim.txt"},
		{Name: ".cache/gopls", Path: filepath.Join(goplsHome, "gopls"), Variable: "GOPLSCACHE", Value: goplsHome},
		index,
	}
}
