package environment

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads what a session's variables say of its Python. They choose among the folders
// that the operator's machine lets be read, and add none. None is passed on to a Python, which
// would run the sitecustomize.py that it found there.

// Active lists the environments that may be the active one, in order, given the variables in
// which a session differs from the host.
func Active(root string, variables map[string]string) []string {
	conda := activeConda(root, variables)
	virtualenv, isSessions := variables["VIRTUAL_ENV"]
	if isSessions && virtualenv == "" {
		return []string{conda}
	}
	// A worker of a cluster may not have the client's folder.
	return []string{virtualenv, os.Getenv("VIRTUAL_ENV"), conda}
}

// activeConda is the session's conda environment, or "". The host's counts only in the workspace,
// whose programs are kept off PATH. Anywhere else it is that of the Python on PATH.
func activeConda(root string, variables map[string]string) string {
	if dir, isSessions := variables["CONDA_PREFIX"]; isSessions {
		return dir
	}
	dir := projects.Real(os.Getenv("CONDA_PREFIX"))
	if !filepath.IsAbs(dir) || !workspace.Within(root, dir) {
		return ""
	}
	return dir
}

// isOfAnotherSession reports whether a folder is in an environment that is active for the host,
// and not for the session.
func isOfAnotherSession(k *toolchain.Kit, dir string) bool {
	return slices.ContainsFunc([]string{"VIRTUAL_ENV", "CONDA_PREFIX"}, func(name string) bool {
		_, differs := k.Place.Variables[name]
		active := os.Getenv(name)
		return differs && filepath.IsAbs(active) && workspace.Within(filepath.Clean(active), dir)
	})
}

// FoldersIn lists the folders of a variable such as PYTHONPATH. They need not exist yet. A
// relative one starts at the root, where an agent works.
func FoldersIn(k *toolchain.Kit, variable string) (dirs []string) {
	for _, entry := range filepath.SplitList(k.Getenv(variable)) {
		dir := projects.From(k.Place.Root, entry)
		info, err := os.Stat(dir)
		if entry != "" && (err != nil || info.IsDir()) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// withUserSite adds the packages of pip install --user to an environment that sees them. They
// are readable in their usual place, which no session chooses.
func withUserSite(k *toolchain.Kit, v Virtualenv, own ownPython) Virtualenv {
	below, isBelow := strings.CutPrefix(own.UserSite, own.UserBase)
	if !v.seesUserSite || own.UserBase == "" || !isBelow || k.Getenv("PYTHONNOUSERSITE") != "" {
		return v
	}
	below = strings.Replace(below, own.Version, cmp.Or(v.Version, own.Version), 1)
	usual := filepath.Join(own.UserBase, below)
	v.UserSite = projects.From(k.Place.Root, filepath.Join(cmp.Or(k.Getenv("PYTHONUSERBASE"), own.UserBase), below))
	if v.UserSite == usual && !k.IsUntrusted(usual) {
		k.Read(usual)
	}
	v.Sites = slices.Concat([]string{v.UserSite}, v.Sites)
	v.Editable = slices.Concat(editableIn(v.UserSite), v.Editable)
	return v
}
