package environment

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/python/pyrightconfig"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file divides a workspace into the folders that a server checks apart, each with its virtualenvs.

// Python is the Python projects of a workspace.
//
// A type checker keeps one search path and one set of settings for each of its
// workspace folders, and one folder does not hear of edits in another. So a
// project is a folder of its own only if it needs to be, and neither imports
// another of the workspace nor is imported by one.
type Python struct {
	*projects.View
	// Folders has the root first.
	Folders []*PythonFolder
	// Machine has the packages of the operator's own Python.
	Machine Virtualenv
	// Added are the folders that variables put first on every search path.
	Added []string
	// IgnoresPyright is set for a server that does not read pyright's settings.
	IgnoresPyright bool
	// MisplacesFiles is set for a server that gives a file to the last folder that
	// sorts before it, even if the file lies elsewhere.
	MisplacesFiles bool
	dirs           []string
	// pyright has the settings of each of dirs.
	pyright map[string]pyrightconfig.Settings
}

// A PythonFolder is a part of the workspace with one environment.
type PythonFolder struct {
	Dir string
	// Virtualenvs has its own first, if any, then those of the projects that are
	// checked with it.
	Virtualenvs []Virtualenv
	// Sources are the folders that those projects' own modules are imported from.
	Sources []string
}

// A Virtualenv is what its files say of it. It may be a conda environment.
type Virtualenv struct {
	Dir string
	// Home is the folder of the Python that it was made from.
	Home string
	// Version is as in 3.12, or empty.
	Version string
	// Sites hold its packages, and Editable the projects that are installed in place.
	Sites, Editable []string
	// UserSite is the first of Sites, if it sees what pip install --user provides. It need not exist.
	UserSite string

	isConda, seesUserSite bool
}

var (
	virtualenvNames = []string{".venv", "venv"}
	packageMarkers  = []string{"pyproject.toml", "setup.py", "setup.cfg"}
	pythonMarkers   = append([]string{"requirements.txt", "Pipfile", "pyrightconfig.json", "ty.toml"}, packageMarkers...)
	checkerTable    = lazy.Regexp(`(?m)^\[+tool\.(pyright|basedpyright|ty)\b`)
	packageTable    = lazy.Regexp(`(?m)^\[(project|tool\.poetry)\]`)
	pythonVersion   = lazy.Regexp(`3\.\d{1,2}`)
)

// maxPythonFolders bounds the analyses that one server keeps.
const maxPythonFolders = 64

// NewPython finds the projects. A virtualenv that the operator has chosen wins
// over theirs, and the first active one serves those that have none. Any may be empty.
func NewPython(view *projects.View, chosen string, active ...string) *Python {
	p := &Python{View: view, Folders: []*PythonFolder{{Dir: view.Root}}, pyright: map[string]pyrightconfig.Settings{}}
	for dir, files := range view.Walk() {
		if projects.ContainsAny(files, pythonMarkers) || OwnVirtualenv(dir) != "" {
			p.dirs = append(p.dirs, dir)
			p.pyright[dir] = pyrightIn(dir)
		}
	}
	for _, dir := range p.dirs {
		enclosed := slices.ContainsFunc(p.dirs, func(outer string) bool { return outer != dir && workspace.Within(outer, dir) })
		apart := OwnVirtualenv(dir) != "" || configuresChecker(dir) || !enclosed && projects.Has(dir, packageMarkers...)
		if dir != p.Root && apart && len(p.Folders) < maxPythonFolders {
			p.Folders = append(p.Folders, &PythonFolder{Dir: dir})
		} else if f := p.FolderOf(dir); f.Dir != dir {
			f.Sources = append(f.Sources, sourceLayout(dir)...)
		}
	}
	for _, f := range p.Folders {
		candidates := []string{chosen}
		for dir := range view.Upward(f.Dir) {
			candidates = append(candidates, p.pyright[dir].Virtualenv(), OwnVirtualenv(dir))
		}
		if v := FirstVirtualenv(append(candidates, active...)); v.Dir != "" {
			f.Virtualenvs = []Virtualenv{v}
		}
	}
	p.joinImporters()
	root := p.Folders[0]
	if !slices.Contains(p.dirs, p.Root) {
		// The root gets the files that a project's settings leave out, often its tests.
		for _, f := range p.Folders[1:] {
			root.adopt(f.Virtualenvs, sourceLayout(f.Dir))
		}
	}
	return p
}

// joinImporters has a project that imports another of the workspace checked with
// it, from a folder that holds both.
func (p *Python) joinImporters() {
	var imported []string
	for _, f := range p.Folders {
		// A root that only gathers its members, as uv's may, has no code to import them.
		if f.Dir == p.Root && !projects.Has(f.Dir, "setup.py") && !packageTable.MatchString(projects.Read(f.Dir, "pyproject.toml")) {
			continue
		}
		for _, v := range f.Virtualenvs {
			for _, dir := range v.Editable {
				if workspace.Within(p.Root, dir) && !workspace.Within(v.Dir, dir) && p.FolderOf(dir) != f {
					imported = append(imported, f.Dir, dir)
				}
			}
		}
	}
	for i := len(p.Folders) - 1; i > 0; i-- {
		f, inside := p.Folders[i], 0
		for _, dir := range imported {
			if workspace.Within(f.Dir, dir) {
				inside++
			}
		}
		if inside > 0 && inside < len(imported) {
			p.Folders = slices.Delete(p.Folders, i, i+1)
			p.FolderOf(f.Dir).adopt(f.Virtualenvs, append(sourceLayout(f.Dir), f.Sources...))
		}
	}
}

func (f *PythonFolder) adopt(virtualenvs []Virtualenv, sources []string) {
	for _, v := range virtualenvs {
		if !slices.ContainsFunc(f.Virtualenvs, func(own Virtualenv) bool { return own.Dir == v.Dir }) {
			f.Virtualenvs = append(f.Virtualenvs, v)
		}
	}
	f.Sources = append(f.Sources, sources...)
}

// FolderOf returns the innermost folder that holds a path.
func (p *Python) FolderOf(path string) *PythonFolder {
	for _, f := range slices.Backward(p.Folders) {
		if workspace.Within(f.Dir, path) {
			return f
		}
	}
	return p.Folders[0]
}

// SearchPath lists where a folder's imports are looked for, beside the folder
// itself and the standard library.
func (p *Python) SearchPath(f *PythonFolder) []string {
	paths := slices.Clone(p.Added)
	for _, v := range p.environments(f) {
		paths = slices.Concat(paths, v.Sites, v.Editable)
	}
	for _, dir := range f.Sources {
		if !slices.Contains(paths, dir) {
			paths = append(paths, dir)
		}
	}
	return paths
}

// environments are a folder's virtualenvs. With none, a server finds the machine's packages by
// itself, unless the session has more than those.
func (p *Python) environments(f *PythonFolder) []Virtualenv {
	if f.Virtualenvs == nil && (p.Added != nil || toolchain.Exists(p.Machine.UserSite)) {
		return []Virtualenv{p.Machine}
	}
	return f.Virtualenvs
}

// pyrightIn reads the settings that a folder has for pyright, if any.
func pyrightIn(dir string) pyrightconfig.Settings {
	file := filepath.Join(dir, "pyrightconfig.json")
	if !toolchain.Exists(file) {
		file = filepath.Join(dir, "pyproject.toml")
	}
	return pyrightconfig.Reader{Read: func(file string) string { return projects.Read(file) }, IsBased: true}.Load(file)
}

// NamedVirtualenv is the one that a folder's settings for pyright name, or "".
func NamedVirtualenv(dir string) string { return pyrightIn(dir).Virtualenv() }

// FirstVirtualenv reads the first of some folders that is one. With none, it has no Dir.
func FirstVirtualenv(dirs []string) Virtualenv {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) || !projects.Has(dir, "pyvenv.cfg", "conda-meta") {
			continue
		}
		// A conda environment need not have a Python.
		if v := readVirtualenv(filepath.Clean(dir)); !v.isConda || v.Sites != nil {
			return v
		}
	}
	return Virtualenv{}
}

// OwnVirtualenv finds the virtualenv that lies in a folder, or returns "".
func OwnVirtualenv(dir string) string {
	for _, name := range virtualenvNames {
		if projects.Has(dir, name+"/pyvenv.cfg") {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func configuresChecker(dir string) bool {
	return projects.Has(dir, "pyrightconfig.json", "ty.toml") || checkerTable.MatchString(projects.Read(dir, "pyproject.toml"))
}

func configuresOnlyPyright(dir string) bool {
	settings := projects.Read(dir, "pyproject.toml")
	forPyright := projects.Has(dir, "pyrightconfig.json") || strings.Contains(settings, "[tool.pyright")
	forTy := projects.Has(dir, "ty.toml") || strings.Contains(settings, "[tool.ty.") || strings.Contains(settings, "[tool.ty]")
	return forPyright && !forTy
}

// sourceLayout returns a project's src folder, if its modules are in one.
func sourceLayout(dir string) []string {
	if projects.Has(dir, "src") && !projects.Has(dir, "src/__init__.py") {
		return []string{filepath.Join(dir, "src")}
	}
	return nil
}

// readVirtualenv reads the files of a virtualenv, and runs none of them.
func readVirtualenv(dir string) Virtualenv {
	v := Virtualenv{Dir: dir, isConda: !projects.Has(dir, "pyvenv.cfg")}
	v.Sites = slices.Concat(projects.Glob(dir, "lib/python*/site-packages"), projects.Glob(dir, "Lib/site-packages"))
	keys := map[string]string{}
	for line := range strings.Lines(projects.Read(dir, "pyvenv.cfg")) {
		key, value, _ := strings.Cut(line, "=")
		keys[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	if filepath.IsAbs(keys["home"]) {
		v.Home = filepath.Clean(keys["home"])
	}
	if v.isConda {
		v.Home = filepath.Dir(v.Program("python"))
		// Conda has a link python3.1 beside python3.12.
		v.Sites = slices.DeleteFunc(v.Sites, func(site string) bool { return filepath.Base(filepath.Dir(site)) == "python3.1" })
	}
	v.Version = pythonVersion.FindString(cmp.Or(keys["version_info"], keys["version"]))
	for _, site := range v.Sites {
		v.Version = cmp.Or(v.Version, pythonVersion.FindString(filepath.Base(filepath.Dir(site))))
		v.Editable = append(v.Editable, editableIn(site)...)
	}
	seesMachine := v.Home != "" && strings.EqualFold(keys["include-system-site-packages"], "true")
	if seesMachine {
		lib := "lib/python" + v.Version
		for _, pattern := range []string{lib + "/site-packages", "local/" + lib + "/dist-packages", "lib/python3/dist-packages"} {
			v.Sites = append(v.Sites, projects.Glob(filepath.Dir(v.Home), pattern)...)
		}
	}
	v.seesUserSite = seesMachine || v.isConda
	return v
}

// editableIn lists the folders that the .pth files among some packages add to the search path.
func editableIn(site string) (dirs []string) {
	for _, file := range projects.Glob(site, "*.pth") {
		for line := range strings.Lines(projects.Read(file)) {
			// Python would run a line that starts with "import". It names no folder.
			line = strings.TrimSpace(line)
			if line != "" && projects.Has(projects.From(site, line), ".") {
				dirs = append(dirs, projects.From(site, line))
			}
		}
	}
	return dirs
}

// Caveats implements [projects.Environment].
func (p *Python) Caveats(file string) (caveats []string) {
	for _, base := range p.pyright[p.FolderOf(file).Dir].Extended() {
		if hidden := p.Hidden(base); hidden != "" && !p.IgnoresPyright {
			caveats = append(caveats, "the project's settings extend others, which were not read: "+projects.ReadPathsCure(hidden))
		}
	}
	return caveats
}

// Inputs implements [projects.Environment].
func (p *Python) Inputs() (paths []string) {
	for _, dir := range append([]string{p.Root}, p.dirs...) {
		for _, name := range virtualenvNames {
			paths = append(paths, filepath.Join(dir, name, "pyvenv.cfg"))
		}
		paths = append(paths, p.pyright[dir].Extended()...)
		if named := p.pyright[dir].Virtualenv(); named != "" {
			paths = append(paths, filepath.Join(named, "pyvenv.cfg"))
		}
	}
	// A server hears of the changes in the workspace.
	for _, dir := range p.Added {
		if !workspace.Within(p.Root, dir) || !toolchain.Exists(dir) {
			paths = append(paths, dir)
		}
	}
	for _, f := range p.Folders {
		paths = append(paths, p.sites(f)...)
	}
	return paths
}

// sites lists the folders that hold the packages of a folder.
func (p *Python) sites(f *PythonFolder) (dirs []string) {
	if f.Virtualenvs == nil {
		return p.Machine.Sites
	}
	for _, v := range f.Virtualenvs {
		dirs = append(dirs, v.Sites...)
	}
	return dirs
}

// Projects implements [projects.Environment].
func (p *Python) Projects() (list []projects.Project) {
	misplaced := p.misplaced()
	for _, dir := range p.dirs {
		f := p.FolderOf(dir)
		if f.Dir != dir && OwnVirtualenv(dir) == "" && !projects.Has(dir, packageMarkers...) {
			continue // a list of requirements, as for the docs
		}
		project := projects.Project{Dir: dir, Summary: "no virtualenv, so the packages of the python3 on PATH"}
		var names []string
		for _, v := range f.Virtualenvs {
			names = append(names, p.Show(v.Dir))
		}
		if names != nil {
			python := strings.TrimSpace("Python " + f.Virtualenvs[0].Version)
			project.Summary = fmt.Sprintf("%s, packages from %s", python, strings.Join(names, " and "))
		}
		if f.Dir != dir && configuresChecker(dir) {
			project.Caveats = []string{"it shares imports with other projects of the workspace, " +
				"so it is checked with them, under the settings in " + p.Show(f.Dir)}
		}
		if p.IgnoresPyright && configuresOnlyPyright(dir) {
			project.Unsuited = `it has settings for pyright, which this server does not read; the preset "pyright" does`
		}
		if file := misplaced[dir]; file != "" && project.Unsuited == "" {
			project.Unsuited = "ty before 0.0.33 takes files such as " + p.Show(file) +
				` for a part of this project, and cannot check them; upgrade it, or use the preset "pyright"`
		}
		installed := p.installed(f)
		project.Missing = projects.Gaps(declaredIn(dir).required, func(name string) string { return p.lack(dir, installed, name) })
		list = append(list, project)
	}
	return list
}

// misplaced gives, for each folder that the server hands files of another, one such file.
func (p *Python) misplaced() map[string]string {
	if !p.MisplacesFiles {
		return nil
	}
	before := func(a, b string) bool {
		return slices.Compare(strings.Split(filepath.ToSlash(a), "/"), strings.Split(filepath.ToSlash(b), "/")) < 0
	}
	examples := map[string]string{}
	for dir, files := range p.Walk() {
		for _, name := range files {
			if filepath.Ext(name) != ".py" {
				continue
			}
			file := filepath.Join(dir, name)
			last := p.Root
			for _, f := range p.Folders {
				if before(last, f.Dir) && before(f.Dir, file) {
					last = f.Dir
				}
			}
			if !workspace.Within(last, file) {
				examples[last] = cmp.Or(examples[last], file)
			}
		}
	}
	return examples
}
