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

// ModuleIndex is where gopls keeps an index of the whole module cache, to suggest imports from modules
// that the project does not have. Making it takes many seconds and hundreds of megabytes, and no option
// turns that off. But gopls gives up if it cannot look into this folder of its scratch.
const ModuleIndex = ".cache/goimports"

func isGopls(k *toolchain.Kit) bool {
	return strings.HasPrefix(filepath.Base(k.Found.Program), "gopls")
}

// cachesOf returns nothing for another server, or if the operator has put a cache somewhere.
func cachesOf(k *toolchain.Kit, buildCache string) []toolchain.Cache {
	isSet := func(name string) bool { return k.Keys.Env[name] != "" }
	if !isGopls(k) || slices.ContainsFunc([]string{"GOCACHE", "GOPLSCACHE", "XDG_CACHE_HOME"}, isSet) {
		return nil
	}
	home, err := os.UserCacheDir()
	goplsHome := cmp.Or(k.Getenv("GOPLSCACHE"), home)
	if err != nil || !filepath.IsAbs(goplsHome) || !filepath.IsAbs(buildCache) {
		return nil
	}
	return []toolchain.Cache{
		// The files that cgo generates lie here, and the key of each package above them has their paths.
		{Name: ".cache/go-build", Path: buildCache, Variable: "GOCACHE", Value: buildCache, TidyRecord: "trim.txt"},
		{Name: ".cache/gopls", Path: filepath.Join(goplsHome, "gopls"), Variable: "GOPLSCACHE", Value: goplsHome},
	}
}
