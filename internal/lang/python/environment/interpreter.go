package environment

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file decides which Pythons are the operator's, and so may be read.

// An ownPython is the one on the operator's PATH, as it describes itself.
type ownPython struct {
	Executable string
	// Version is as in 3.12.
	Version string
	// Library is the search path of its standard library, and Sites that of its packages.
	Library, Sites []string
	// UserSite is where pip install --user puts packages by default, below UserBase.
	UserBase, UserSite string
}

const describePython = "import json, site, sys; print(json.dumps(dict(" +
	"executable=sys.executable, version='%d.%d' % sys.version_info[:2], library=sys.path, sites=site.getsitepackages(), " +
	"userBase=site.getuserbase(), userSite=site.getusersitepackages())))"

// useOwnPython makes the Python on the operator's PATH runnable. There may be none.
func useOwnPython(ctx context.Context, k *toolchain.Kit) (ownPython, error) {
	program := pythonOnPath(k)
	if program == "" {
		return ownPython{}, nil
	}
	// The python3 on PATH may be a version manager's shim.
	answer, err := k.Ask(ctx, []string{"PYTHONUSERBASE="}, program, "-I", "-S", "-c", describePython)
	if err != nil {
		return ownPython{}, err
	}
	var own ownPython
	if err := json.Unmarshal(answer, &own); err != nil {
		return ownPython{}, fmt.Errorf("%s did not say where it is (%w); repair that toolchain", program, err)
	}
	k.Prefer(own.Executable)
	return own, nil
}

// pythonOnPath passes over the Python of an environment that the session does not have, which
// would bring that one's packages.
func pythonOnPath(k *toolchain.Kit) string {
	name := "python3"
	if toolchain.OnWindows {
		name = "python" // the other is most often only a link to the Store
	}
	for _, dir := range k.TrustedPath() {
		program, err := k.LookPath(filepath.Join(dir, name))
		if err == nil && !k.IsUntrusted(program) && !isOfAnotherSession(k, dir) {
			return program
		}
	}
	return ""
}

// packages are those that it has with no virtualenv. They have no Dir.
func (own ownPython) packages(k *toolchain.Kit) Virtualenv {
	v := Virtualenv{Version: own.Version, Sites: own.Sites, seesUserSite: true}
	for _, site := range own.Sites {
		v.Editable = append(v.Editable, editableIn(site)...)
	}
	return withUserSite(k, v, own)
}

// environmentParts are what a checker needs of an environment. Beside them may lie pip's or
// conda's settings, with credentials.
var environmentParts = []string{"pyvenv.cfg", "bin", "lib", "lib64", "Scripts", "Lib", "python.exe"}

// useVirtualenv makes a virtualenv and its Python readable, as far as they are the operator's.
// Neither a repository nor a session must choose what else becomes readable.
func useVirtualenv(k *toolchain.Kit, v Virtualenv, own ownPython) Virtualenv {
	isIt := func(dir string) bool { return filepath.Clean(dir) == v.Dir }
	isOutside := !k.IsUntrusted(v.Dir)
	isOperators := isOutside && (isIt(k.Keys.Env["VIRTUAL_ENV"]) || isIt(os.Getenv("VIRTUAL_ENV")))
	// A project's settings can name any environment, such as that of the user's other work.
	isActive := slices.ContainsFunc(Active(k.Place.Root, k.Place.Variables), isIt) || isIt(k.Getenv("CONDA_PREFIX"))
	if isOperators {
		k.Read(v.Dir)
	} else if isOutside && isActive && isManagedEnvironment(k, v.Dir) {
		for _, name := range environmentParts {
			k.Read(filepath.Join(v.Dir, name))
		}
	}
	// A conda environment is its own Python's installation.
	hasManagedPython := isManagedPython(k, v.Home) && (isActive || !v.isConda)
	if v.Home != "" && (isOperators || hasManagedPython || isPythonOnPath(k, v.Home, own)) {
		k.Read(v.Home)
		k.Read(toolchain.Installation(filepath.Join(v.Home, "python3"))...)
	}
	return withUserSite(k, v, own)
}

// condaRoots are the usual folders of conda and its kin. Each is an environment, and has others in envs.
func condaRoots(k *toolchain.Kit) []string {
	roots := []string{k.HomeDir("MAMBA_ROOT_PREFIX", "micromamba"), "/opt/conda"}
	for _, name := range []string{".conda", "anaconda3", "miniconda3", "miniforge3", ".local/share/mamba"} {
		roots = append(roots, k.HomeDir("", name))
	}
	return roots
}

// pythonStores are the folders in which uv, pyenv and conda install Pythons.
func pythonStores(k *toolchain.Kit) []string {
	stores := []string{
		k.HomeDir("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
		filepath.Join(k.HomeDir("PYENV_ROOT", ".pyenv"), "versions"),
	}
	for _, conda := range condaRoots(k) {
		stores = append(stores, filepath.Join(conda, "envs"))
	}
	return stores
}

// isManagedPython reports whether dir is the bin folder of a Python that uv, pyenv
// or conda installed.
func isManagedPython(k *toolchain.Kit, dir string) bool {
	prefix := filepath.Dir(dir)
	isManaged := slices.Contains(pythonStores(k), filepath.Dir(prefix)) || slices.Contains(condaRoots(k), prefix)
	return isManaged && filepath.Base(dir) == "bin"
}

// virtualenvStores are where Pipenv, Poetry, PDM and Hatch keep virtualenvs, below the home folder.
var virtualenvStores = []string{
	".local/share/virtualenvs", ".cache/pypoetry/virtualenvs", ".local/share/pdm/venvs", ".local/share/hatch/env/virtual",
	"Library/Caches/pypoetry/virtualenvs", "AppData/Local/pypoetry/Cache/virtualenvs",
}

// isManagedEnvironment reports whether an environment lies where one of the user's tools keeps them.
func isManagedEnvironment(k *toolchain.Kit, dir string) bool {
	stores := append(pythonStores(k), k.HomeDir("WORKON_HOME", ".virtualenvs"))
	for _, name := range virtualenvStores {
		stores = append(stores, k.HomeDir("", name))
	}
	holdsIt := func(store string) bool { return filepath.IsAbs(store) && workspace.Within(store, dir) }
	return slices.ContainsFunc(stores, holdsIt) || slices.Contains(condaRoots(k), dir)
}

// isPythonOnPath reports whether dir has a Python, and the operator's PATH leads there.
func isPythonOnPath(k *toolchain.Kit, dir string, own ownPython) bool {
	program, _ := filepath.EvalSymlinks(filepath.Join(dir, "python3"))
	if program == "" {
		return false
	}
	// The folder must be the operator's too: a repository can make a link to any program.
	target, _ := filepath.EvalSymlinks(own.Executable)
	return dir == filepath.Dir(target) || slices.Contains(k.TrustedPath(), dir)
}
