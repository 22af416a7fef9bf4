package environment

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// This file decides which Pythons are the operator's, and so may be read.

// An ownPython is the one on the operator's PATH, as it describes itself.
type ownPython struct {
	Executable string
	// Version is as in 3.12.
	Version string
	// Library is the search path of its standard library, and Sites that of its packages.
	Library, Sites []string
}

const describePython = "import json, site, sys; print(json.dumps(dict(" +
	"executable=sys.executable, version='%d.%d' % sys.version_info[:2], library=sys.path, sites=site.getsitepackages())))"

// useOwnPython makes the Python on the operator's PATH runnable. There may be none.
func useOwnPython(ctx context.Context, k *toolchain.Kit) (ownPython, error) {
	name := "python3"
	if toolchain.OnWindows {
		name = "python" // the other is most often only a link to the Store
	}
	program, missing := k.LookPath(name)
	if missing != nil {
		return ownPython{}, nil
	}
	// The python3 on PATH may be a version manager's shim.
	answer, err := k.Ask(ctx, nil, program, "-I", "-S", "-c", describePython)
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

// allowVirtualenv makes a virtualenv and its Python readable, as far as they are the
// operator's. A repository must not choose what else becomes readable.
func allowVirtualenv(k *toolchain.Kit, v Virtualenv, own ownPython) {
	isOperators := !k.IsUntrusted(v.Dir)
	if isOperators {
		k.Read(v.Dir)
	}
	if v.Home == "" {
		return
	}
	if isOperators || isManagedPython(k, v.Home) || isPythonOnPath(k, v.Home, own) {
		k.Read(v.Home)
		k.Read(toolchain.Installation(filepath.Join(v.Home, "python3"))...)
	}
}

// isManagedPython reports whether dir is the bin folder of a Python that uv, pyenv
// or conda installed.
func isManagedPython(k *toolchain.Kit, dir string) bool {
	stores := []string{
		k.HomeDir("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
		filepath.Join(k.HomeDir("PYENV_ROOT", ".pyenv"), "versions"),
	}
	condas := []string{k.HomeDir("MAMBA_ROOT_PREFIX", "micromamba"), "/opt/conda"}
	for _, name := range []string{".conda", "anaconda3", "miniconda3", "miniforge3", ".local/share/mamba"} {
		condas = append(condas, k.HomeDir("", name))
	}
	for _, conda := range condas {
		stores = append(stores, filepath.Join(conda, "envs"))
	}
	prefix := filepath.Dir(dir)
	isManaged := slices.Contains(stores, filepath.Dir(prefix)) || slices.Contains(condas, prefix)
	return isManaged && filepath.Base(dir) == "bin"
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
