// Package suite knows the tests of Python, and how to run some of them.
package suite

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/python/source"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &affected.Rules{
	Imports:    source.Rules,
	Markers:    markers,
	Configures: isSettings,
	NewDescriber: func(w *affected.Workspace) affected.Describer {
		return (&describer{w, map[string]project{}}).describe
	},
}

var (
	settingsNames = []string{"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"}
	markers       = append([]string{"setup.py", "manage.py"}, settingsNames...)

	// loadsAnySource are the signs of code that imports a module whose name it computes.
	loadsAnySource = []string{
		"import_module", "__import__", "import_string", "spec_from_file_location", "SourceFileLoader", "runpy", "pkgutil",
		"entry_points(", "lazy_loader", " exec(", "\nexec(", "from django", "import django",
	}
	// seesAnyFile are those of code that runs a program, or reads sources that it does not name.
	seesAnyFile = []string{
		"create_subprocess", "os.system(", "os.popen(", "os.exec", "os.spawn", "pexpect", "pytester", "script_runner", "os.walk(", "glob(",
	}

	testName     = lazy.Regexp(`^(?:test_.*|.*_test)\.py$`)
	testFunction = lazy.Regexp(`(?m)^\s*(?:async\s+)?def test`)
	// moduleName matches a string such as "a.b.c" or "a.b:c".
	moduleName = lazy.Regexp(`^([\pL_][\pL\w.]*)(?::[\w.]+)?$`)
	// pluginFlag and pluginTable match the settings that have pytest load a module.
	pluginFlag  = lazy.Regexp(`(?:\B-p|DJANGO_SETTINGS_MODULE)[\s"',=]*([\w.]+)`)
	pluginTable = lazy.Regexp(`pytest11(?s:.*?)(?:\n\[|\z)`)
	dottedWord  = lazy.Regexp(`[\w.]+`)
	// importable matches a path that unittest can turn into the name of a module.
	importable = lazy.Regexp(`^\w[\w/]*\.py$`)
)

func isSettings(file string) bool { return slices.Contains(settingsNames, path.Base(file)) }

type describer struct {
	*affected.Workspace
	projects map[string]project
}

// A project is what the settings in and above a folder say of its tests.
type project struct {
	// python starts the project's interpreter.
	python                                 string
	usesPytest, hasOwnPattern, hasDoctests bool
}

func (d *describer) describe(f affected.File) affected.Traits {
	if isSettings(f.Path) {
		return describeSettings(f)
	}
	t := affected.Traits{Imports: namedModules(f.Text), LoadsAnySource: affected.ContainsAny(f.Text, loadsAnySource...)}
	// Importing a module runs each package above it.
	for dir := range imports.Ancestors(f.Path) {
		t.Loads = append(t.Loads, path.Join(dir, "__init__.py"))
	}
	dir, _ := d.Nearest(f.Path, markers...)
	p := d.project(dir)
	name := path.Base(f.Path)
	switch {
	case name == "conftest.py":
		t.Serves = path.Dir(f.Path)
	case imports.Extension(name) != ".py":
	case testName.MatchString(name), p.hasDoctests && strings.Contains(f.Text, ">>>"):
		t.IsTest = true
	case p.hasOwnPattern:
		t.IsTest = strings.Contains(f.Text, "TestCase") || testFunction.MatchString(f.Text)
	case strings.HasPrefix(name, "test"):
		t.IsTest = testFunction.MatchString(f.Text)
	}
	if t.IsTest || affected.IsForTests(f.Path) {
		t.SeesAnyFile = slices.Contains(f.Imports, "subprocess") || affected.ContainsAny(f.Text, seesAnyFile...)
	}
	if t.IsTest {
		t.Runner, t.Target = d.runner(f, dir, p)
	}
	return t
}

func describeSettings(f affected.File) affected.Traits {
	t := affected.Traits{Serves: path.Dir(f.Path), Imports: dottedWord.FindAllString(pluginTable.FindString(f.Text), -1)}
	for _, match := range pluginFlag.FindAllStringSubmatch(f.Text, -1) {
		t.Imports = append(t.Imports, match[1])
	}
	t.SeesAnyFile = strings.Contains(f.Text, "--doctest-glob")
	return t
}

// namedModules lists the modules that strings may name, as in mock.patch("a.b.c").
func namedModules(text string) (modules []string) {
	takesSingleWords := affected.ContainsAny(text, "pytest_plugins", "importorskip")
	for piece := range affected.Strings(text) {
		if !takesSingleWords && !strings.ContainsAny(piece, ".:") {
			continue
		}
		match := moduleName.FindStringSubmatch(piece)
		if match == nil {
			continue
		}
		for name := match[1]; name != ""; name = name[:max(strings.LastIndexByte(name, '.'), 0)] {
			modules = append(modules, name)
		}
	}
	return modules
}

func (d *describer) project(dir string) project {
	if p, isKnown := d.projects[dir]; isKnown {
		return p
	}
	p := project{python: d.python(dir)}
	_, p.usesPytest = d.Nearest(dir+"/", "conftest.py", "tests/conftest.py", "pytest.ini", "pytest.toml")
	for above := range imports.Ancestors(dir + "/") {
		for _, name := range append([]string{"setup.py", "requirements.txt", "requirements-dev.txt"}, settingsNames...) {
			text := d.Text(path.Join(above, name))
			p.usesPytest = p.usesPytest || strings.Contains(text, "pytest")
			p.hasOwnPattern = p.hasOwnPattern || strings.Contains(text, "python_files")
			p.hasDoctests = p.hasDoctests || strings.Contains(text, "--doctest-modules")
		}
	}
	d.projects[dir] = p
	return p
}

func (d *describer) python(dir string) string {
	for _, program := range []string{".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe"} {
		if above, isFound := d.Nearest(dir+"/", program); isFound {
			return affected.FromAbove(above, dir, program)
		}
	}
	for _, manager := range []string{"uv", "poetry", "pdm"} {
		if _, isFound := d.Nearest(dir+"/", manager+".lock"); isFound {
			return manager + " run python"
		}
	}
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

func (d *describer) runner(f affected.File, dir string, p project) (runner affected.Runner, target string) {
	needsPytest := p.usesPytest || affected.ContainsAny(f.Text, "pytest", "\ndef test", "\nasync def test")
	inProject, _ := imports.Below(dir, f.Path)
	switch {
	case needsPytest:
	case d.Has(path.Join(dir, "manage.py")):
		return affected.Runner{Dir: dir, All: p.python + " manage.py test"}, ""
	case strings.Contains(f.Text, "TestCase") && importable.MatchString(inProject):
		return affected.Runner{Dir: dir, Some: p.python + " -m unittest"}, inProject
	}
	// To pytest, these select a test within a file. So the folder above such a name is run.
	for affected.ContainsAny(inProject, "[", "::") {
		inProject = path.Dir(inProject)
	}
	command := p.python + " -m pytest"
	return affected.Runner{Dir: dir, All: command, Some: command}, affected.Relative(".", inProject)
}
