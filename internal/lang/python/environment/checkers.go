package environment

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file gives Python's checkers their programs and their packages. Each checker learns
// where packages lie by running an interpreter in the project's folder, which would run the
// .pth files of a virtualenv, and might import a json.py of the project's. So it is given
// a script that only answers the question.

// A Runtime is what a project is checked against.
type Runtime struct {
	// Virtualenv has no Dir if it stands for the operator's own Python.
	Virtualenv
	// Interpreter is empty if there is none, or if it cannot be read.
	Interpreter string
	// Added are the folders of PYTHONPATH.
	Added []string
}

// UseRuntime makes the packages of a virtualenv readable, as far as the operator allows.
// With no virtualenv, it takes those of the Python on PATH.
func UseRuntime(ctx context.Context, k *toolchain.Kit, v Virtualenv) (Runtime, error) {
	k.Setenv("PYTHONSAFEPATH", "1")
	k.Setenv("PYTHONUTF8", "1")
	own, err := useOwnPython(ctx, k)
	if err != nil {
		return Runtime{}, err
	}
	r := Runtime{Added: FoldersIn(k, "PYTHONPATH")}
	if v.Dir == "" {
		r.Virtualenv = own.packages(k)
		r.Interpreter = own.Executable
		return r, nil
	}
	r.Virtualenv = useVirtualenv(k, v, own)
	if interpreter := v.Program("python"); k.CanRead(interpreter) {
		r.Interpreter = interpreter
	}
	return r, nil
}

// ExportPath gives a real Python the folders that it would not find by itself. It runs what it finds there.
func (r Runtime) ExportPath(k *toolchain.Kit) {
	if dirs := readable(k, append(slices.Clone(r.Added), r.UserSite)); len(dirs) > 0 {
		k.Setenv("PYTHONPATH", strings.Join(dirs, string(filepath.ListSeparator)))
	}
}

// ImportsWorkspace reports whether a real Python would have the workspace's files on its search path, by
// [Runtime.ExportPath] or by a .pth file. It would then run their sitecustomize.py as it starts.
func (r Runtime) ImportsWorkspace(k *toolchain.Kit) bool {
	dirs := readable(k, slices.Concat(r.Added, r.Editable, []string{r.UserSite}))
	return slices.ContainsFunc(dirs, func(dir string) bool {
		// From the folder above it, the workspace is a package.
		return k.IsUntrusted(dir) || projects.Real(dir) == filepath.Dir(k.Place.Root)
	})
}

// Program is where a virtualenv would have a program.
func (v Virtualenv) Program(name string) string {
	if toolchain.OnWindows && v.isConda && name == "python" {
		return filepath.Join(v.Dir, "python.exe")
	}
	if toolchain.OnWindows {
		return filepath.Join(v.Dir, "Scripts", name+".exe")
	}
	return filepath.Join(v.Dir, "bin", name)
}

// pythonLauncher matches the line by which pip, uv and conda have a shell start a script's
// Python, where its path does not suit a first line.
var pythonLauncher = lazy.Regexp(`^#!/bin/sh\n'''exec' ["']?(/[^"'\n]+?)["']? "\$0"`)

// UseTool is [toolchain.Kit.Use] for a program that a Python or Node installer may have wrapped.
func UseTool(ctx context.Context, k *toolchain.Kit, command string) (string, error) {
	program, err := k.LookPath(command)
	if err != nil {
		return "", err
	}
	// A version manager's shim needs the user's home. It leads to the folder of their Python.
	if filepath.Base(filepath.Dir(program)) == "shims" {
		own, err := useOwnPython(ctx, k)
		if err != nil {
			return "", err
		}
		program = filepath.Join(filepath.Dir(own.Executable), filepath.Base(program))
	}
	program, err = k.Use(program)
	if err != nil {
		return "", err
	}
	k.Found.Program = program
	if toolchain.Interpreter(program) == "/bin/sh" {
		target, _ := filepath.EvalSymlinks(program)
		script, _ := workspace.ReadSmall(target)
		if match := pythonLauncher.FindSubmatch(script); match != nil {
			k.Allow(string(match[1]))
		}
	}
	return program, k.PreferRealNode(ctx)
}

// ToolBeside finds a checker that was installed with a server, or returns "".
func ToolBeside(k *toolchain.Kit, server, name string) string {
	program, err := k.LookPath(server)
	if err != nil {
		return ""
	}
	target, _ := filepath.EvalSymlinks(k.BehindShim(program))
	candidates := []string{filepath.Join(filepath.Dir(target), name), filepath.Join(filepath.Dir(program), name)}
	if filepath.Base(target) == "langserver.index.js" {
		candidates = slices.Insert(candidates, 0, filepath.Join(filepath.Dir(target), "index.js"))
	}
	for _, candidate := range candidates {
		if found, err := k.LookPath(candidate); err == nil {
			return found
		}
	}
	return ""
}

// answeringScript knows the questions of mypy, pyrefly and pyright. Its answers are in
// variables, because paths in those are rewritten for a view that is made of copies.
const answeringScript = `#!/bin/sh
path=$LSPFLEET_PYTHON_PATH version=$LSPFLEET_PYTHON_VERSION
case $version:$* in
*getsearchdirs) printf '(%s, [])' "$path" ;;
3*site_package_path*)
	printf '{"python_platform":"%s","python_version":"%s.0","site_package_path":%s,"stdlib_paths":[]}' \
		"$LSPFLEET_PYTHON_PLATFORM" "$version" "$path" ;;
3*version_info*) printf '[3,%s,0,"final",0]' "${version#3.}" ;;
*prefix*) printf '{"path":%s,"prefix":"/"}' "$path" ;;
*) exit 1 ;;
esac
`

// StandIn adds a script that answers for a Python, and runs nothing of it. It returns ""
// where no script can run.
func (r Runtime) StandIn(k *toolchain.Kit, platform string) string {
	if !canRunScripts(k.Scratch()) {
		return ""
	}
	dirs := slices.Concat(r.Added, r.Sites, r.Editable)
	// A list of strings reads the same in JSON and in Python.
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(append([]string{}, dirs...)) // strings always encode
	k.Setenv("LSPFLEET_PYTHON_PATH", strings.TrimSpace(list.String()))
	k.Setenv("LSPFLEET_PYTHON_VERSION", r.Version)
	k.Setenv("LSPFLEET_PYTHON_PLATFORM", platform)
	return k.StandIn("python", answeringScript)
}

// ShowToTy gives ty the environment through its variables, and returns the folders that it must search beside that.
func (r Runtime) ShowToTy(k *toolchain.Kit) []string {
	dir, more := r.forTy(k, !toolchain.OnWindows)
	if dir == r.Dir && r.isConda {
		k.Setenv("CONDA_PREFIX", dir)
	} else if dir != "" {
		k.Setenv("VIRTUAL_ENV", dir)
	}
	return readable(k, slices.Concat(r.Added, more))
}
