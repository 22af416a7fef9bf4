//go:build unix

package environment_test

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/test/kit"
)

const sitePackages = "/lib/python3.12/site-packages"

// machineWithPython has a server, and a Python that is no virtualenv's.
func machineWithPython(t *testing.T) langtest.Machine {
	for _, name := range []string{"CONDA_PREFIX", "PYTHONPATH", "MYPYPATH", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "WORKON_HOME"} {
		t.Setenv(name, "")
	}
	m := langtest.NewMachine(t)
	m.Write("bin/checker", "")
	m.Prints("bin/python3", `{"executable":"~/bin/python3","version":"3.12","userBase":"~/.local","userSite":"~/.local`+sitePackages+`"}`)
	return m
}

func addVirtualenv(m langtest.Machine, dir string) {
	m.Write(dir+"/pyvenv.cfg", "home = /usr/bin\nversion = 3.12.1\n")
	m.Write(dir+sitePackages+"/dep.py", "")
}

// searchPath is the one that pyright is given.
func searchPath(m langtest.Machine, install toolchain.Install) string {
	return strings.Join(toolchain.Option[[]string](askPython(m, install, "sys.prefix"), "path"), " ")
}

func TestASessionChoosesOnlyAmongEnvironmentsThatMayBeRead(t *testing.T) {
	m := machineWithPython(t)
	for dir, isReadable := range map[string]bool{
		".virtualenvs/a": true, ".cache/pypoetry/virtualenvs/b-py3.12": true, "other/.venv": false, ".virtualenvs/../private": false,
	} {
		addVirtualenv(m, dir)
		m.Write(dir+"/pip.conf", "")
		install := m.WithSession("VIRTUAL_ENV=~/"+dir).Find("checker", "python")
		m.Readable(install, isReadable, dir+sitePackages)
		m.Readable(install, false, dir+"/pip.conf")
		cure := install.Environment.Cure(m.Abs("work/a.py"), "dep")
		kit.Equal(t, "the import from "+dir+" has a cure", strings.Contains(cure, "read_paths"), !isReadable)
	}

	for dir, isReadable := range map[string]bool{"miniforge3/envs/c": true, "elsewhere": false} {
		m.Write(dir+"/conda-meta/history", "")
		m.Write(dir+"/lib/python3.1/site-packages/dep.py", "")
		m.Write(dir+sitePackages+"/dep.py", "")
		install := m.WithSession("CONDA_PREFIX=~/"+dir, "PYTHONNOUSERSITE=1").Find("checker", "python")
		m.Readable(install, isReadable, dir+sitePackages)
		m.Equal("the search path", searchPath(m, install), "~/"+dir+sitePackages)
	}
}

func TestASessionDoesNotGetTheHostsVirtualenvInPlaceOfItsOwn(t *testing.T) {
	m := machineWithPython(t)
	addVirtualenv(m, "first")
	m.Prints("first/bin/python3", `{"executable":"~/first/bin/python3"}`)
	m.Path("first/bin", "bin")
	t.Setenv("VIRTUAL_ENV", m.Abs("first"))

	m.Readable(m.WithSession("VIRTUAL_ENV=~/first").Find("checker", "python"), true, "first"+sitePackages)
	install := m.WithSession("VIRTUAL_ENV=").Find("checker", "python")
	m.Readable(install, false, "first"+sitePackages)
	m.Equal("the Python", toolchain.Option[string](install.Settings, "python.pythonPath"), "~/bin/python3")
}

func TestPythonPathAndTheUsersPackages(t *testing.T) {
	m := machineWithPython(t)
	for _, file := range []string{
		"work/tools/own.py", "shared/far.py", ".local" + sitePackages + "/mine.py", "base" + sitePackages + "/moved.py",
	} {
		m.Write(file, "")
	}
	source := m.Abs("work/a.py")
	install := m.WithSession("PYTHONPATH=tools::~/shared").Find("checker", "python")
	m.Equal("the search path", searchPath(m, install), "~/work/tools ~/shared ~/.local"+sitePackages)
	m.Equal("what a real Python gets", langtest.Variable(install, "PYTHONPATH"), "")
	m.Readable(install, true, ".local"+sitePackages)
	m.Readable(install, false, "shared", ".local/share")
	kit.Contains(t, install.Environment.Cure(source, "far"), "shared lies outside", "read_paths")
	m.Equal("the cure for a wrong import", install.Environment.Cure(source, "invented"), "")

	install = m.WithSession("PYTHONUSERBASE=~/base").Find("checker", "python")
	m.Readable(install, false, "base"+sitePackages, ".local"+sitePackages)
	kit.Contains(t, install.Environment.Cure(source, "moved"), "read_paths")

	addVirtualenv(m, "work/.venv")
	m.Readable(m.Find("checker", "python"), false, ".local"+sitePackages)
}

func TestPyrightsSettingsNameAVirtualenv(t *testing.T) {
	m := machineWithPython(t)
	addVirtualenv(m, "work/envs/dev")
	addVirtualenv(m, "private/dev")
	m.Write("work/pyrightconfig.json", `{"extends": "conf/base.json", "venv": "dev"}`)
	m.Write("work/conf/base.json", "\ufeff{\"extends\": \"../pyrightconfig.json\", \"venvPath\": \"../envs\", // a note\r\n}")
	install := m.Find("checker", "python")
	m.Equal("the search path", searchPath(m, install), "~/work/envs/dev"+sitePackages)

	m.Write("work/conf/base.json", `{"venvPath": "~/private"}`)
	m.Equal("what calls for a new server", install.Inputs.Changed(), "~/work/conf/base.json")
	install = m.Find("checker", "python")
	m.Readable(install, false, "private/dev"+sitePackages)
	kit.Contains(t, install.Environment.Cure(m.Abs("work/a.py"), "dep"), "read_paths")
}

func TestSettingsOpenNoEnvironmentThatIsNotActive(t *testing.T) {
	m := machineWithPython(t)
	addVirtualenv(m, ".virtualenvs/other")
	m.Write("miniforge3/envs/other/conda-meta/history", "")
	m.Write("miniforge3/envs/other/bin/python3", "")
	m.Write("miniforge3/envs/other"+sitePackages+"/dep.py", "")
	for store, variable := range map[string]string{".virtualenvs": "VIRTUAL_ENV", "miniforge3/envs": "CONDA_PREFIX"} {
		dir := store + "/other"
		m.Write("work/pyrightconfig.json", `{"venvPath": "~/`+store+`", "venv": "other"}`)
		install := m.Find("checker", "python")
		m.Readable(install, false, dir+sitePackages, dir+"/bin")
		kit.Contains(t, install.Environment.Cure(m.Abs("work/a.py"), "dep"), "read_paths")
		m.Readable(m.WithSession(variable+"=~/"+dir).Find("checker", "python"), true, dir+sitePackages)
	}
}

func TestTheHostsCondaEnvironmentInTheWorkspace(t *testing.T) {
	m := machineWithPython(t)
	m.Write("work/env/conda-meta/history", "")
	m.Write("work/env"+sitePackages+"/dep.py", "")
	t.Setenv("CONDA_PREFIX", m.Abs("work/env"))
	t.Setenv("PYTHONNOUSERSITE", "1")
	m.Equal("the search path", searchPath(m, m.Find("checker", "python")), "~/work/env"+sitePackages)
	install := m.WithSession("CONDA_PREFIX=").Find("checker", "python")
	m.Equal("the Python of a session without it", toolchain.Option[string](install.Settings, "python.pythonPath"), "~/bin/python3")

	t.Setenv("CONDA_PREFIX", m.Abs("miniforge3"))
	kit.Equal(t, "what is active with one outside", strings.Join(environment.Active(m.Abs("work"), nil), ""), "")
}

func TestARealPythonThatWouldImportTheWorkspace(t *testing.T) {
	m := machineWithPython(t)
	m.Write("work/.x"+sitePackages+"/sitecustomize.py", "")
	m.Write(".local"+sitePackages+"/mine.py", "")
	importsWorkspace := func(variables map[string]string) bool {
		place := toolchain.Place{Root: m.Abs("work"), Untrusted: []string{m.Abs("work")}, Variables: variables}
		k := lang.NewFinder().NewKit(config.Checker{}, place)
		python, err := environment.UseRuntime(t.Context(), k, environment.Virtualenv{})
		kit.Check(t, err)
		return python.ImportsWorkspace(k)
	}
	kit.Equal(t, "with the user's packages", importsWorkspace(nil), false)
	kit.Equal(t, "with PYTHONUSERBASE", importsWorkspace(map[string]string{"PYTHONUSERBASE": ".x"}), true)
	kit.Equal(t, "with PYTHONPATH", importsWorkspace(map[string]string{"PYTHONPATH": "."}), true)
	m.Write(".local"+sitePackages+"/work.pth", "~/work\n")
	kit.Equal(t, "with the project installed in place", importsWorkspace(nil), true)
}
