package toolchain

// This file gives Python's checkers their programs and their packages. Each checker learns
// where packages lie by running an interpreter in the project's folder, which would run the
// .pth files of a virtualenv, and might import a json.py of the project's. So it is given
// a script that only answers the question.

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Python is the environment that a project is checked against.
type Python struct {
	// Virtualenv has no Dir if it stands for the operator's own Python.
	projects.Virtualenv
	// Interpreter is empty if there is none, or if it cannot be read.
	Interpreter string
}

// UsePython makes the packages of a virtualenv readable, as far as the operator allows.
// With no virtualenv, it takes those of the Python on PATH.
func (k *Kit) UsePython(ctx context.Context, v projects.Virtualenv) (Python, error) {
	k.Setenv("PYTHONSAFEPATH", "1")
	k.Setenv("PYTHONUTF8", "1")
	own, err := k.s.useOwnPython(ctx)
	if err != nil {
		return Python{}, err
	}
	if v.Dir == "" {
		v = projects.Virtualenv{Version: own.Version, Sites: own.Sites}
		for _, site := range own.Sites {
			v.Editable = append(v.Editable, projects.EditableIn(site)...)
		}
		return Python{v, own.Executable}, nil
	}
	k.s.allowVirtualenv(v, own)
	interpreter := VirtualenvProgram(v, "python")
	if !k.s.canRead(interpreter) {
		interpreter = ""
	}
	return Python{v, interpreter}, nil
}

// VirtualenvProgram is where a virtualenv would have a program.
func VirtualenvProgram(v projects.Virtualenv, name string) string {
	if onWindows {
		return filepath.Join(v.Dir, "Scripts", name+".exe")
	}
	return filepath.Join(v.Dir, "bin", name)
}

// IsScript reports whether a program needs an interpreter.
func IsScript(program string) bool { return interpreter(program) != "" }

// pythonLauncher matches the line by which pip, uv and conda have a shell start a script's
// Python, where its path does not suit a first line.
var pythonLauncher = lazy.Regexp(`^#!/bin/sh\n'''exec' ["']?(/[^"'\n]+?)["']? "\$0"`)

// UsePythonTool is [Kit.Use] for a program that a Python or Node installer may have wrapped.
func (k *Kit) UsePythonTool(ctx context.Context, command string) (string, error) {
	s := k.s
	program, err := s.lookPath(command)
	if err != nil {
		return "", err
	}
	// A version manager's shim needs the user's home. It leads to the folder of their Python.
	if filepath.Base(filepath.Dir(program)) == "shims" {
		own, err := s.useOwnPython(ctx)
		if err != nil {
			return "", err
		}
		program = filepath.Join(filepath.Dir(own.Executable), filepath.Base(program))
	}
	s.Program, err = s.use(program)
	if err != nil {
		return "", err
	}
	if interpreter(s.Program) == "/bin/sh" {
		target, _ := filepath.EvalSymlinks(s.Program)
		script, _ := workspace.ReadSmall(target)
		if match := pythonLauncher.FindSubmatch(script); match != nil {
			s.allow(string(match[1]))
		}
	}
	return s.Program, s.bypassNodeShim(ctx)
}

// Beside finds a checker that was installed with a server, or returns "".
func (k *Kit) Beside(server, name string) string {
	program, err := k.s.lookPath(server)
	if err != nil {
		return ""
	}
	target, _ := filepath.EvalSymlinks(k.s.behindShim(program))
	candidates := []string{filepath.Join(filepath.Dir(target), name), filepath.Join(filepath.Dir(program), name)}
	if filepath.Base(target) == "langserver.index.js" {
		candidates = slices.Insert(candidates, 0, filepath.Join(filepath.Dir(target), "index.js"))
	}
	for _, candidate := range candidates {
		if found, err := k.s.lookPath(candidate); err == nil {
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

// AnswerFor adds a script that answers for a Python, and runs nothing of it. It returns ""
// where no script can run.
func (k *Kit) AnswerFor(p Python, platform string) string {
	if !canRunScripts(k.s.Scratch) {
		return ""
	}
	dirs := slices.Concat(filepath.SplitList(k.s.server.Env["PYTHONPATH"]), p.Sites, p.Editable)
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
	// A list of strings reads the same in JSON and in Python.
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(append([]string{}, dirs...)) // strings always encode
	k.Setenv("LSPFLEET_PYTHON_PATH", strings.TrimSpace(list.String()))
	k.Setenv("LSPFLEET_PYTHON_VERSION", p.Version)
	k.Setenv("LSPFLEET_PYTHON_PLATFORM", platform)
	return k.StandIn("python", answeringScript)
}

// StandIn adds a file that the checker is given in place of one of the project's, and
// returns its path. [StandIns.Write] makes it.
func (k *Kit) StandIn(name, text string) string {
	file := standIn{path: filepath.Join(k.s.StandIns.dir, name), text: text}
	k.s.StandIns.files = append(k.s.StandIns.files, file)
	return file.path
}

// VisibleVirtualenv is a virtualenv's folder or, if its Python cannot be read, that of a
// stand-in with the same packages. ty refuses one whose home it cannot see.
func (k *Kit) VisibleVirtualenv(v projects.Virtualenv) string {
	if onWindows || k.s.canRead(v.Home) {
		return v.Dir
	}
	return k.s.StandIns.virtualenv(v)
}
