package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/preset"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// pythonToolchain gives a server the operator's Python and the packages of the
// project's virtualenv. That virtualenv is only read: its interpreter, and the
// code that its .pth files hold, may be the repository's.
func pythonToolchain(ctx context.Context, s *search) error {
	if err := s.bypassNodeShim(ctx); err != nil {
		return err
	}
	// A type checker runs Python in the workspace, to ask for its search path.
	s.env["PYTHONSAFEPATH"] = "1"
	if program, err := s.lookPath("python3"); err == nil {
		answer, err := s.ask(ctx, nil, program, "-I", "-S", "-c", "import json, sys; print(json.dumps(sys.executable))")
		if err != nil {
			return err
		}
		// The python3 on PATH may be a version manager's shim.
		if err := json.Unmarshal(answer, &program); err != nil {
			return fmt.Errorf("%s did not say where it is (%w); repair that toolchain", program, err)
		}
		s.allowFirst(program)
		s.Settings = object("python.pythonPath", program)
	}

	venv := s.virtualenv()
	if venv == "" {
		return nil
	}
	s.env["VIRTUAL_ENV"] = venv
	own := s.untrusted(venv)
	if !own {
		s.ReadPaths = append(s.ReadPaths, venv)
	}
	// A repository must not choose what else becomes readable.
	if home := baseInterpreterDir(venv); home != "" && (!own || s.isManagedPython(home)) {
		s.ReadPaths = append(append(s.ReadPaths, home), installation(filepath.Join(home, "python3"))...)
	}
	if paths := s.sitePackages(venv); paths != nil {
		s.Settings = preset.Merge(s.Settings, object("python.analysis.extraPaths", paths))
	}
	return nil
}

// virtualenv finds the one that the operator named for this server, else the
// workspace's, else the host's.
func (s *search) virtualenv() string {
	for _, dir := range []string{s.server.Env["VIRTUAL_ENV"], filepath.Join(s.Root, ".venv"), filepath.Join(s.Root, "venv"), os.Getenv("VIRTUAL_ENV")} {
		if filepath.IsAbs(dir) && exists(filepath.Join(dir, "pyvenv.cfg")) {
			return dir
		}
	}
	return ""
}

// baseInterpreterDir is the folder of the Python that a virtualenv was made from.
func baseInterpreterDir(venv string) string {
	data, _ := workspace.ReadSmall(filepath.Join(venv, "pyvenv.cfg"))
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(line, "=")
		if value = strings.TrimSpace(value); strings.TrimSpace(key) == "home" && filepath.IsAbs(value) {
			return filepath.Clean(value)
		}
	}
	return ""
}

// isManagedPython reports whether dir is the bin folder of a Python that uv or
// pyenv installed.
func (s *search) isManagedPython(dir string) bool {
	stores := []string{s.homeDir("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"), filepath.Join(s.homeDir("PYENV_ROOT", ".pyenv"), "versions")}
	return filepath.Base(dir) == "bin" && slices.Contains(stores, filepath.Dir(filepath.Dir(dir)))
}

// sitePackages lists a virtualenv's package folders, and the folders of the
// workspace that are installed there as editable.
func (s *search) sitePackages(venv string) (paths []string) {
	for _, site := range slices.Concat(glob(venv, "lib/python*/site-packages"), glob(venv, "Lib/site-packages")) {
		paths = append(paths, site)
		for _, file := range glob(site, "*.pth") {
			data, _ := workspace.ReadSmall(file)
			for line := range strings.Lines(string(data)) {
				if dir := filepath.Clean(strings.TrimSpace(line)); filepath.IsAbs(dir) && workspace.Within(s.Root, dir) {
					paths = append(paths, dir)
				}
			}
		}
	}
	return paths
}
