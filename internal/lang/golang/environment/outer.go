package environment

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds a go.work above the root. Like any other folder, its own is readable only if the operator says so.

// OuterWork gives the folder of the go.work that the module in dir is built with, and the paths of the other modules
// in it. It gives nothing unless that file lies above the root, and lists the module.
func OuterWork(root, dir string) (home string, others []string) {
	home = dir
	for !projects.Has(home, "go.work") && home != filepath.Dir(home) {
		home = filepath.Dir(home)
	}
	if workspace.Within(root, home) {
		return "", nil
	}
	work, err := modfile.ParseWork("go.work", []byte(projects.Read(home, "go.work")), nil)
	if err != nil {
		return "", nil
	}
	isListed := false
	for _, use := range work.Use {
		used := projects.From(home, use.Path)
		if used == dir {
			isListed = true
		} else if name := modfile.ModulePath([]byte(projects.Read(used, "go.mod"))); name != "" {
			others = append(others, name)
		}
	}
	if !isListed {
		return "", nil
	}
	return home, others
}

// outerCure is the cure for an import that only a hidden go.work provides, or "".
func (m goModule) outerCure(name string, owner requirement) string {
	// The longest path wins, and a module of the go.work wins over the same one in go.mod.
	provides := func(other string) bool {
		return strings.HasPrefix(name+"/", other+"/") && len(other) >= len(owner.path)
	}
	if !slices.ContainsFunc(m.hiddenModules, provides) {
		return ""
	}
	return projects.ReadPathsCure(m.hiddenWork)
}
