package environment

import (
	"path"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

// This file knows the layout of node_modules.

// StorePart says what a folder is to node_modules. Its path has forward slashes.
func StorePart(dir string) language.StorePart {
	name, parent := path.Base(dir), path.Dir(dir)
	if name == "node_modules" {
		return language.StoreIndex
	}
	isScoped := strings.HasPrefix(path.Base(parent), "@") && path.Base(path.Dir(parent)) == "node_modules"
	switch {
	case isScoped:
		return language.StorePackage
	case path.Base(parent) != "node_modules":
		return language.OutsideStore
	case name == ".bin" || strings.HasPrefix(name, "@"):
		return language.StoreIndex
	case name == ".pnpm" || !strings.HasPrefix(name, "."):
		return language.StorePackage
	}
	return language.StoreOther
}
