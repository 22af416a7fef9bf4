//go:build linux

package checker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// programs are the checkers' places among the pinned tools.
var programs = map[string]string{
	"mypy":         "python/bin/mypy",
	"pyrefly":      "python/bin/pyrefly",
	"ty":           "conda/bin/ty",
	"pyright":      "node/node_modules/.bin/pyright",
	"basedpyright": "web/node_modules/.bin/basedpyright",
}

func pinned(t *testing.T, name string) string {
	t.Helper()
	kit.Slow(t)
	program := filepath.Join(kit.ToolsDir(), programs[name])
	if _, err := os.Stat(program); err != nil {
		kit.Missing(t, name)
	}
	return program
}

// A turn is an agent's, in a workspace with one checker and no server.
type turn struct {
	*testing.T
	dir     string
	session *lspfleet.Session
}

// begin takes further keys of the checker. The pinned copy is the first on its PATH.
func begin(t *testing.T, dir, checker, backend, keys string) turn {
	t.Helper()
	path := filepath.Dir(pinned(t, checker)) + ":" + os.Getenv("PATH")
	text := fmt.Sprintf("[sandbox]\nbackend = %q\n[[checkers]]\npreset = %q\nenv = {PATH = %q}\n%s", backend, checker, path, keys)
	cfg, err := lspfleet.ParseConfig([]byte(text))
	kit.Check(t, err)
	return turn{t, dir, kit.Session(t, kit.Engine(t, cfg), dir)}
}

func (u turn) write(name, text string) {
	u.Helper()
	kit.Check(u, u.session.BeforeWrite(u.Context(), name))
	kit.Write(u, u.dir, name, text)
	_, err := u.session.AfterWrite(u.Context(), name)
	kit.Check(u, err)
}

// expect ends the turn. It takes the places of its errors, and then the codes of its gaps.
func (u turn) expect(want ...string) (report messages.Report) {
	u.Helper()
	kit.Eventually(u, "a verdict", func() bool {
		var err error
		report, err = u.session.Review(u.Context())
		kit.Check(u, err)
		return !slices.ContainsFunc(report.Gaps, func(gap messages.Gap) bool { return gap.Code == messages.GapPending })
	})
	var got []string
	for _, d := range report.Diagnostics {
		if d.Severity == messages.SeverityError {
			got = append(got, fmt.Sprintf("%s:%d", d.Path, d.Line))
		}
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
	}
	if !slices.Equal(slices.Compact(got), want) {
		u.Fatalf("got %v, want %v:\n%s\n%+v", got, want, report, report.Gaps)
	}
	return report
}

const site = ".venv/lib/python3.11/site-packages/"

// addVirtualenv gives a project one that has the package dep, and is made from the pinned Python.
func addVirtualenv(t *testing.T, dir string) {
	t.Helper()
	home := filepath.Dir(pinned(t, "mypy"))
	kit.Write(t, dir, ".venv/pyvenv.cfg", "home = "+home+"\nversion = 3.11.0\n")
	kit.Write(t, dir, ".venv/.gitignore", "*\n")
	kit.Write(t, dir, site+"dep/__init__.py", "def count() -> int:\n    return 1\n")
	kit.Write(t, dir, site+"dep/py.typed", "")
	kit.Check(t, os.Mkdir(filepath.Join(dir, ".venv/bin"), 0o755))
}

func addProgram(t *testing.T, dir, name, text string) {
	t.Helper()
	kit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
}

// The library is another project, installed in place. Its change breaks the application
// only if the virtualenv's packages are found, and is new only if the baseline has its earlier text.
func TestANewErrorIsFoundAndAnOldOneIsNot(t *testing.T) {
	for checker := range programs {
		backend := kit.Backends()[len(kit.Backends())-1]
		t.Run(checker, func(t *testing.T) {
			t.Parallel()
			dir := kit.Workspace(t, `
-- app/pyproject.toml --
-- app/main.py --
import dep
import lib

old: int = ""
lib.show(dep.count())
-- lib/pyproject.toml --
-- lib/lib/py.typed --
-- lib/lib/__init__.py --
def show(n: int) -> None:
    print(n)
`)
			addVirtualenv(t, dir+"/app")
			kit.Write(t, dir, "app/"+site+"lib.pth", dir+"/lib\n")
			u := begin(t, dir, checker, backend, "")
			u.write("lib/lib/__init__.py", "def show(n: str) -> None:\n    print(n)\n")
			report := u.expect("app/main.py:5")
			kit.Equal(t, "the first project", report.Verdicts[0].Checker, checker)
			kit.Contains(t, report.Verdicts[0].Version, ".")
		})
	}
}

// Of an earlier state, pyright is asked only about the files that matter.
func TestPyrightKnowsAnOldErrorThatHasMovedAndOneThatNewSettingsShow(t *testing.T) {
	for _, backend := range kit.Backends() {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			dir := kit.Workspace(t, `
-- pyrightconfig.json --
{"include": ["src"]}
-- src/first.py --
moved: int = ""
-- src/[id] second.py --
stays: int = ""
-- tools/tool.py --
shown: int = ""
`)
			u := begin(t, dir, "pyright", backend, "")
			u.write("src/first.py", "")
			u.write("src/third.py", "moved: int = \"\"\nfresh: int = \"\"\n")
			u.expect("src/third.py:2")
			u.write("pyrightconfig.json", `{"include": ["src", "tools"]}`)
			u.expect("tools/tool.py:1", "src/third.py:2")
		})
	}
}

// With no sandbox, whatever ran would leave its mark.
func TestNothingOfTheProjectsRunsWithoutLeave(t *testing.T) {
	for checker, gaps := range map[string][]string{"mypy": {"workspace_code"}, "pyright": nil, "ty": nil, "pyrefly": nil} {
		t.Run(checker, func(t *testing.T) {
			t.Parallel()
			dir := kit.Workspace(t, `
-- pyproject.toml --
[tool.mypy]
plugins = ["plugin.py"]
python_executable = ".venv/bin/python"
num_workers = 2
[[tool.mypy.overrides]]
module = "main"
disallow_untyped_defs = true
[tool.pyrefly]
python-interpreter-path = ".venv/bin/python"
-- main.py --
`)
			mark := filepath.Join(t.TempDir(), "mark")
			addVirtualenv(t, dir)
			for _, name := range []string{"plugin.py", "json.py", "sitecustomize.py", site + "hook.pth"} {
				kit.Write(t, dir, name, fmt.Sprintf("import os; os.mkdir(%q)\n", mark))
			}
			for _, name := range []string{"python", "python3", checker} {
				addProgram(t, dir, ".venv/bin/"+name, "#!/bin/sh\nmkdir "+mark+"\n")
			}
			u := begin(t, dir, checker, "unconfined", "")
			u.write("main.py", "import dep\nname: str = dep.count()\n")
			u.expect(append([]string{"main.py:2"}, gaps...)...)
			if _, err := os.Stat(mark); err == nil {
				t.Fatal("the project's code ran")
			}
		})
	}
}

func TestPyreflysBuildSystemNeedsLeave(t *testing.T) {
	t.Parallel()
	dir := kit.Workspace(t, "-- pyrefly.toml --\nbuild-system = {type = 'custom', command = ['./query']}\n")
	u := begin(t, dir, "pyrefly", kit.Backends()[0], "")
	u.write("main.py", "")
	kit.Contains(t, u.expect("workspace_code").Gaps[0].Text, "build system")
}

func TestTheProjectsOwnMypyRunsWithItsPlugin(t *testing.T) {
	t.Parallel()
	dir := kit.Workspace(t, `
-- mypy.ini --
[mypy]
plugins = tools/plugin.py
files = main.py
-- tools/plugin.py --
from mypy.plugin import Plugin

def refuse(call):
    call.api.fail("the plugin refuses this", call.context)
    return call.default_return_type

class Refuser(Plugin):
    def get_function_hook(self, name):
        return refuse if name == "dep.count" else None

def plugin(version):
    return Refuser
-- main.py --
`)
	addVirtualenv(t, dir)
	prefix := filepath.Dir(filepath.Dir(pinned(t, "mypy")))
	kit.Check(t, os.Symlink(prefix+"/bin/python3.11", dir+"/.venv/bin/python"))
	kit.Write(t, dir, site+"mypy.pth", prefix+"/lib/python3.11/site-packages\n")
	addProgram(t, dir, ".venv/bin/mypy", "#!/moved/python\nfrom mypy.__main__ import console_entry\nconsole_entry()\n")

	u := begin(t, dir, "mypy", kit.Backends()[0], "run_workspace_code = true")
	u.write("main.py", "import dep\ndep.count()\n")
	kit.Contains(t, u.expect("main.py:2").String(), "the plugin refuses this")

	u = begin(t, dir, "mypy", kit.Backends()[0], "")
	u.write("main.py", "import dep\ndep.count()\ndep.count()\n")
	u.expect("workspace_code")

	// A repository cannot make a Python readable by naming it.
	elsewhere := t.TempDir()
	addProgram(t, elsewhere, "python3", "")
	kit.Write(t, dir, ".venv/pyvenv.cfg", "home = "+elsewhere+"\n")
	kit.Check(t, os.Remove(dir+"/.venv/bin/python"))
	kit.Check(t, os.Symlink(elsewhere+"/python3", dir+"/.venv/bin/python"))
	u = begin(t, dir, "mypy", kit.Backends()[0], "run_workspace_code = true")
	u.write("main.py", "")
	u.expect("checker_missing")
}

func TestMypyStepsRoundWhatWouldStopIt(t *testing.T) {
	t.Parallel()
	dir := kit.Workspace(t, `
-- .gitignore --
out
-- shop/__init__.py --
-- build/lib/shop/__init__.py --
-- out/broken.py --
(
-- tests/one/conftest.py --
-- tests/two/conftest.py --
`)
	u := begin(t, dir, "mypy", kit.Backends()[0], "")
	u.write("shop/__init__.py", "count: int = ''\n")
	u.expect("shop/__init__.py:1")
}

func TestAnOldSyntaxErrorHidesAllFromMypy(t *testing.T) {
	t.Parallel()
	dir := kit.Workspace(t, "-- broken.py --\n(\n-- main.py --\nold: int = ''\n-- other.py --\n")
	u := begin(t, dir, "mypy", kit.Backends()[0], "")
	u.write("other.py", "count = 1\n")
	u.expect("not_judged")
}

func TestAMissingPackageIsAGapAndAMadeUpOneAnError(t *testing.T) {
	for _, checker := range []string{"mypy", "pyright", "ty", "pyrefly"} {
		t.Run(checker, func(t *testing.T) {
			t.Parallel()
			dir := kit.Workspace(t, "-- requirements.txt --\ndeclared\n")
			addVirtualenv(t, dir)
			u := begin(t, dir, checker, kit.Backends()[0], "")
			u.write("main.py", "import declared\nimport invented\n")
			kit.Contains(t, u.expect("main.py:2", "unresolved").Gaps[0].Cure, "pip install -r requirements.txt")
		})
	}
}

func TestAFileThatTheSettingsLeaveOutIsNotCalledClean(t *testing.T) {
	for checker, settings := range map[string]string{
		"pyright": "-- pyrightconfig.json --\n{\"extends\": \"conf/base.json\"} // note\n-- conf/base.json --\n{\"include\": [\"../s*\"]}",
		"ty":      "-- ty.toml --\nsrc.include = ['src']",
		"pyrefly": "-- pyrefly.toml --\nproject-includes = ['src']",
	} {
		t.Run(checker, func(t *testing.T) {
			t.Parallel()
			u := begin(t, kit.Workspace(t, settings+"\n-- src/main.py --\n"), checker, kit.Backends()[0], "")
			u.write("src/main.py", "count = 1\n")
			u.write("tests/test_main.py", "count: int = ''\n")
			gap := u.expect("not_judged").Gaps[0].Text
			if !strings.Contains(gap, "test_main.py") || strings.Contains(gap, "src/main.py") {
				t.Fatalf("the wrong files are left out: %s", gap)
			}
		})
	}
}

func TestAReadmeRunsNothing(t *testing.T) {
	t.Parallel()
	u := begin(t, kit.Workspace(t, "-- main.py --\n"), "ty", kit.Backends()[0], "")
	u.write("README.md", "Words.\n")
	kit.Equal(t, "the verdicts", len(u.expect().Verdicts), 0)
}
