package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A python is the operator's own, as it describes itself.
type python struct {
	Executable string
	// Version is as in 3.12.
	Version string
	// Library is the search path of its standard library, and Sites that of its packages.
	Library, Sites []string
}

const describePython = "import json, site, sys; print(json.dumps(dict(" +
	"executable=sys.executable, version='%d.%d' % sys.version_info[:2], library=sys.path, sites=site.getsitepackages())))"

// earlyTy matches the versions before 0.0.33.
var earlyTy = lazy.Regexp(`^ty 0\.0\.(?:[12]?\d|3[0-2])\b`)

// pythonToolchain gives a server the operator's Python and the packages of each
// project's virtualenv. A virtualenv is only read: its interpreter, and the code
// that its .pth files hold, may be the repository's.
func pythonToolchain(ctx context.Context, s *search) error {
	if err := s.bypassNodeShim(ctx); err != nil {
		return err
	}
	// A type checker runs Python in the workspace, to ask for its search path.
	s.env["PYTHONSAFEPATH"] = "1"
	own, err := s.useOwnPython(ctx)
	if err != nil {
		return err
	}

	found := projects.NewPython(s.view, s.server.Env["VIRTUAL_ENV"], os.Getenv("VIRTUAL_ENV"))
	found.Machine, s.Environment = own.Sites, found
	found.IgnoresPyright = !slices.Contains(s.server.ProjectFiles, "pyrightconfig.json")
	if len(found.Folders) > 1 && filepath.Base(s.Program) == "ty" {
		answer, err := s.ask(ctx, nil, s.Program, "--version")
		if err != nil {
			return err
		}
		found.MisplacesFiles = earlyTy.Match(answer)
	}
	for i, folder := range found.Folders {
		for _, v := range folder.Virtualenvs {
			s.allowVirtualenv(v, own)
		}
		settings := s.pythonSettings(own, folder, found.SearchPath(folder))
		if i > 0 {
			s.Folders = append(s.Folders, lsp.FolderSettings{Dir: folder.Dir, Settings: settings})
			continue
		}
		if s.Settings = settings; folder.Virtualenvs != nil && len(found.Folders) == 1 {
			s.env["VIRTUAL_ENV"] = folder.Virtualenvs[0].Dir
		}
	}
	return nil
}

// useOwnPython makes the Python on the operator's PATH runnable. There may be none.
func (s *search) useOwnPython(ctx context.Context) (own python, _ error) {
	name := "python3"
	if onWindows {
		name = "python" // the other is most often only a link to the Store
	}
	if program, err := s.lookPath(name); err == nil {
		answer, err := s.ask(ctx, nil, program, "-I", "-S", "-c", describePython)
		if err != nil {
			return own, err
		}
		// The python3 on PATH may be a version manager's shim.
		if err := json.Unmarshal(answer, &own); err != nil {
			return own, fmt.Errorf("%s did not say where it is (%w); repair that toolchain", program, err)
		}
		s.allowFirst(own.Executable)
	}
	return own, nil
}

func (s *search) allowVirtualenv(v projects.Virtualenv, own python) {
	// A repository must not choose what else becomes readable.
	operators := !s.untrusted(v.Dir)
	if operators {
		s.ReadPaths = append(s.ReadPaths, v.Dir)
	}
	if v.Home != "" && (operators || s.isManagedPython(v.Home) || s.isPythonOnPath(v.Home, own)) {
		s.ReadPaths = append(append(s.ReadPaths, v.Home), installation(filepath.Join(v.Home, "python3"))...)
	}
}

// pythonSettings tells pyright and ty of a folder's environment.
func (s *search) pythonSettings(own python, folder *projects.PythonFolder, paths []string) (settings json.RawMessage) {
	set := func(more json.RawMessage) { settings = preset.Merge(settings, more) }
	// ty refuses a folder that it cannot read.
	readable := slices.DeleteFunc(slices.Clone(paths), func(dir string) bool { return !s.canRead(dir) })
	// A scratch in the workspace is hidden from servers, with all that lies beside it.
	canStandIn := !workspace.Within(s.Root, s.Scratch)
	extra := readable
	if folder.Virtualenvs != nil {
		first := folder.Virtualenvs[0]
		dir := first.Dir
		if canStandIn && !s.canRead(first.Home) {
			dir = s.StandIns.virtualenv(first)
		}
		set(object("ty.configuration.environment.python", dir))
		extra = slices.DeleteFunc(slices.Clone(readable), func(dir string) bool {
			return slices.Contains(first.Sites, dir) || slices.Contains(first.Editable, dir)
		})
	}
	if len(extra) > 0 {
		set(object("ty.configuration.environment.extra-paths", extra))
	}
	if folder.Virtualenvs != nil && canStandIn && canRunScripts(s.Scratch) {
		set(object("python.pythonPath", s.StandIns.interpreter(folder.Virtualenvs[0], slices.Concat(own.Library, paths))))
		// pyright never checks a file that it first met on the interpreter's search
		// path, so the workspace's own code must be found before that.
		readable = slices.DeleteFunc(readable, func(dir string) bool {
			return !workspace.Within(s.Root, dir) || slices.ContainsFunc(folder.Virtualenvs, func(v projects.Virtualenv) bool { return workspace.Within(v.Dir, dir) })
		})
	} else if own.Executable != "" {
		set(object("python.pythonPath", own.Executable))
	}
	if len(readable) > 0 {
		set(object("python.analysis.extraPaths", readable))
	}
	return settings
}

// canRead reports whether a folder exists, and the server can see it.
func (s *search) canRead(dir string) bool {
	view := projects.View{Root: s.Root, ReadPaths: slices.Concat(s.ReadPaths, s.server.ReadPaths)}
	return exists(dir) && view.Hidden(dir) == ""
}

// isManagedPython reports whether dir is the bin folder of a Python that uv, pyenv
// or conda installed.
func (s *search) isManagedPython(dir string) bool {
	stores := []string{
		s.homeDir("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
		filepath.Join(s.homeDir("PYENV_ROOT", ".pyenv"), "versions"),
	}
	condas := []string{s.homeDir("MAMBA_ROOT_PREFIX", "micromamba"), "/opt/conda"}
	for _, name := range []string{".conda", "anaconda3", "miniconda3", "miniforge3", ".local/share/mamba"} {
		condas = append(condas, s.homeDir("", name))
	}
	for _, conda := range condas {
		stores = append(stores, filepath.Join(conda, "envs"))
	}
	prefix := filepath.Dir(dir)
	return filepath.Base(dir) == "bin" && (slices.Contains(stores, filepath.Dir(prefix)) || slices.Contains(condas, prefix))
}

// isPythonOnPath reports whether dir has a Python, and the operator's PATH leads there.
func (s *search) isPythonOnPath(dir string, own python) bool {
	program, _ := filepath.EvalSymlinks(filepath.Join(dir, "python3"))
	if program == "" {
		return false
	}
	// The folder must be the operator's too: a repository can make a link to any program.
	target, _ := filepath.EvalSymlinks(own.Executable)
	return dir == filepath.Dir(target) || slices.Contains(s.trustedPath(), dir)
}
