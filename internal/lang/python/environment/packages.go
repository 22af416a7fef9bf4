package environment

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file compares what a Python project asks for with what is installed.

// declared holds the normalised names of the distributions that a project asks for.
type declared struct {
	// required are needed on every system, and others only for an extra, for
	// development, or by another distribution.
	required, others []string
}

var (
	requirementName = lazy.Regexp(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#])`)
	separators      = lazy.Regexp(`[-_.]+`)
	lockedName      = lazy.Regexp(`(?m)^name = "([^"]+)"`)
	installRequires = lazy.Regexp(`(?s)install_requires\s*=\s*(?:\[(.*?["',\s])\]|((?:\r?\n[ \t]+[^\n]*)+))`)
)

func normalise(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "_") }

// add takes requirements such as "name[extra]>=1; marker".
func (d *declared) add(required bool, lines ...string) {
	for _, line := range lines {
		match := requirementName.FindStringSubmatch(line)
		switch {
		case match == nil || match[1] == "python":
		case required && !strings.Contains(line, ";"):
			d.required = append(d.required, normalise(match[1]))
		default:
			d.others = append(d.others, normalise(match[1]))
		}
	}
}

type dependencyTable map[string]toml.Primitive

func (t dependencyTable) names() []string { return slices.Collect(maps.Keys(t)) }

// A groupEntry is a requirement, or empty for a table that includes another group.
type groupEntry string

// UnmarshalTOML implements [toml.Unmarshaler].
func (e *groupEntry) UnmarshalTOML(value any) error {
	text, _ := value.(string)
	*e = groupEntry(text)
	return nil
}

func declaredIn(dir string) (d declared) {
	project := projects.ReadTOML[struct {
		Project struct {
			Dependencies []string
			Extras       map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]groupEntry `toml:"dependency-groups"`
		Tool   struct {
			Poetry struct {
				Dependencies dependencyTable
				Group        map[string]struct{ Dependencies dependencyTable }
			}
		}
	}](dir, "pyproject.toml")
	d.add(true, project.Project.Dependencies...)
	d.add(true, project.Tool.Poetry.Dependencies.names()...)
	for _, extra := range project.Project.Extras {
		d.add(false, extra...)
	}
	for _, group := range project.Groups {
		for _, entry := range group {
			d.add(false, string(entry))
		}
	}
	for _, group := range project.Tool.Poetry.Group {
		d.add(false, group.Dependencies.names()...)
	}
	pipfile := projects.ReadTOML[struct {
		Packages dependencyTable
		Dev      dependencyTable `toml:"dev-packages"`
	}](dir, "Pipfile")
	d.add(true, pipfile.Packages.names()...)
	d.add(false, pipfile.Dev.names()...)
	for _, file := range slices.Concat(projects.Glob(dir, "*requirements*.txt"), projects.Glob(dir, "requirements/*.txt")) {
		d.add(filepath.Base(file) == "requirements.txt", strings.Split(projects.Read(file), "\n")...)
	}
	for _, match := range installRequires.FindAllStringSubmatch(projects.Read(dir, "setup.cfg")+"\n"+projects.Read(dir, "setup.py"), -1) {
		d.add(false, strings.FieldsFunc(match[1]+match[2], func(r rune) bool { return strings.ContainsRune("\"'\n", r) })...)
	}
	for _, lock := range []string{"uv.lock", "poetry.lock", "pdm.lock"} {
		for _, match := range lockedName.FindAllStringSubmatch(projects.Read(dir, lock), -1) {
			d.add(false, match[1])
		}
	}
	return d
}

// unlikeTheirModules are common distributions whose names do not tell their modules'.
var unlikeTheirModules = map[string]string{
	"attrs": "attr", "beautifulsoup4": "bs4", "djangorestframework": "rest_framework", "grpcio": "grpc", "opencv_python": "cv2",
	"pillow": "pil", "protobuf": "google_protobuf", "psycopg2_binary": "psycopg2", "scikit_image": "skimage", "scikit_learn": "sklearn",
}

// provides reports whether a module, or a package above it, is named after a
// distribution. One that is not installed cannot be asked what it holds.
func provides(distribution, module string) bool {
	names := []string{distribution, unlikeTheirModules[distribution], strings.TrimSuffix(distribution, "_python")}
	for _, prefix := range []string{"py", "python_", "django_"} {
		names = append(names, strings.TrimPrefix(distribution, prefix))
	}
	for parts := strings.Split(module, "."); len(parts) > 0 && parts[0] != ""; parts = parts[:len(parts)-1] {
		if slices.Contains(names, normalise(strings.Join(parts, "."))) {
			return true
		}
	}
	return false
}

// installed is the set of a folder's distributions and top modules. Those that
// the server cannot read have their place as their value.
func (p *Python) installed(f *PythonFolder) map[string]string {
	names := map[string]string{}
	dirs := slices.Concat(p.SearchPath(f), p.sites(f))
	if f.Virtualenvs == nil {
		dirs = append(dirs, p.Machine.Editable...)
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		hidden := p.Hidden(dir)
		for _, e := range entries {
			name, _, _ := strings.Cut(strings.TrimSuffix(e.Name(), ".py"), "-")
			name = normalise(name)
			if names[name] == "" {
				names[name] = hidden
			}
		}
	}
	return names
}

// installers tells the command that installs a project's packages by its files.
var installers = []struct{ file, command string }{
	{"uv.lock", "uv sync"},
	{"poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"},
	{"pdm.lock", "pdm install"},
	{"Pipfile", "PIPENV_VENV_IN_PROJECT=1 pipenv install --dev"},
}

// lack returns the cure if a distribution that dir asks for is out of reach.
func (p *Python) lack(dir string, installed map[string]string, distribution string) string {
	if hidden, ok := installed[distribution]; hidden != "" {
		return projects.ReadPathsCure(hidden)
	} else if ok {
		return ""
	}
	const cure = "packages are not installed: run `"
	for at := range p.Upward(dir) {
		for _, installer := range installers {
			if projects.Has(at, installer.file) && (at == dir || strings.Contains(projects.Read(at, "pyproject.toml"), "[tool.uv.workspace]")) {
				return cure + installer.command + "` in " + p.Show(dir)
			}
		}
	}
	command := "python3 -m venv .venv && .venv/bin/pip install "
	if list := p.FolderOf(dir).Virtualenvs; list != nil {
		command = "pip install "
		if filepath.Dir(list[0].Dir) == dir {
			command = filepath.Base(list[0].Dir) + "/bin/" + command
		}
	}
	if projects.Has(dir, "requirements.txt") {
		return cure + command + "-r requirements.txt` in " + p.Show(dir)
	}
	return cure + command + "-e .` in " + p.Show(dir)
}

// Cure implements [projects.Environment].
func (p *Python) Cure(file, name string) string {
	top, _, _ := strings.Cut(name, ".")
	if top == "" {
		return ""
	}
	folder := p.FolderOf(file)
	installed := p.installed(folder)
	if hidden := installed[normalise(top)]; hidden != "" {
		return projects.ReadPathsCure(hidden)
	}
	// A lock file also names the project itself, whose modules are no dependency.
	for dir := range p.Upward(filepath.Dir(file)) {
		if projects.Has(dir, top+"/__init__.py", top+".py", "src/"+top) {
			return ""
		}
	}
	project := p.Nearest(filepath.Dir(file), pythonMarkers...)
	for dir := range p.Upward(project) {
		d := declaredIn(dir)
		for _, distribution := range slices.Concat(d.required, d.others) {
			if provides(distribution, name) {
				return p.lack(project, installed, distribution)
			}
		}
	}
	return ""
}
