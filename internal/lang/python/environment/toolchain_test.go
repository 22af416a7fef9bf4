//go:build unix

package environment_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

func TestPythonToolchain(t *testing.T) {
	m := langtest.NewMachine(t)
	m.Write("bin/checker", "")
	m.Prints("bin/python3", `{"executable":"~/.pyenv/versions/3/bin/python3","library":["~/.pyenv/versions/3/lib"]}`)
	m.Write(".pyenv/versions/3/bin/python3", "")
	m.Write("envs/e/pyvenv.cfg", "home = ~/opt/python/bin\n")
	m.Write("work/src/a.py", "")
	m.Write("opt/python/bin/python3", "")
	m.Write("private/a.py", "")
	m.Write("envs/e/lib/python3.12/site-packages/p.pth", "~/work/src\n~/private\nimport os\n")
	t.Setenv("VIRTUAL_ENV", m.Abs("envs/e"))
	install := m.Find("checker", "python")
	m.Readable(install, true, ".pyenv/versions/3/lib/os.py", "envs/e/lib", "opt/python/lib")
	m.Readable(install, false, "private")
	m.Equal("ty's Python", toolchain.Option[string](install.Settings, "ty.configuration.environment.python"), "~/envs/e")
	for question, want := range map[string]string{
		"sys.version_info": `[3,12,0,"final",0]` + "\n",
		"sys.prefix":       `{"path":["~/.pyenv/versions/3/lib","~/envs/e/lib/python3.12/site-packages","~/work/src","~/private"],"prefix":"~/envs/e"}`,
	} {
		m.Equal("the answer to "+question, string(askPython(m, install, question)), want)
	}

	// The workspace's own comes first, and opens only a Python that a manager installed.
	const managed = ".local/share/uv/python/3.13/bin"
	for home, want := range map[string]bool{managed: true, "private/bin": false, managed + "/../../../../../../private/bin": false} {
		m.Write("work/.venv/pyvenv.cfg", "home = ~/"+home+"\n")
		install = m.Find("checker", "python")
		m.Equal("VIRTUAL_ENV", langtest.Variable(install, "VIRTUAL_ENV"), "~/work/.venv")
		m.Readable(install, want, home, home+"/../lib")
	}

	if err := os.RemoveAll(m.Abs("work/.venv")); err != nil {
		t.Fatal(err)
	}
	m.Write("private/pyvenv.cfg", "")
	m.Link("work/.venv", "private")
	m.Readable(m.Find("checker", "python"), false, "private", "work/.venv")
}

func TestNamesStayTextInTheStandIn(t *testing.T) {
	m := langtest.NewMachine(t)
	const dir = "work/it's $(echo x) `echo y` %s"
	m.Write("bin/checker", "")
	m.Write(dir+"/a.py", "")
	m.Write(dir+"/.venv/pyvenv.cfg", "version = 3.12'; echo z\n")
	install := m.Find("checker", "python")
	m.Equal("the prefix", toolchain.Option[string](askPython(m, install, "sys.prefix"), "prefix"), "~/"+dir+"/.venv")
	m.Equal("the version", string(askPython(m, install, "sys.version_info")), `[3,12,0,"final",0]`+"\n")
}

// askPython runs the interpreter that pyright is told of.
func askPython(m langtest.Machine, install toolchain.Install, question string) []byte {
	if err := install.StandIns.Write(); err != nil {
		m.Fatal(err)
	}
	answer, _ := exec.Command("/bin/sh", toolchain.Option[string](install.Settings, "python.pythonPath"), "-c", question).Output()
	return answer
}
