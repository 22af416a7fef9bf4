//go:build unix

package toolchain

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A machine is a home folder, with a workspace in work and programs in bin.
type machine struct {
	*testing.T
	home string
}

func newMachine(t *testing.T) machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"VIRTUAL_ENV", "CARGO_HOME", "RUST_SRC_PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	m := machine{t, home}
	m.path("bin")
	m.write("work/keep", "")
	return m
}

func (m machine) abs(name string) string { return filepath.Join(m.home, name) }

func (m machine) path(dirs ...string) {
	for i := range dirs {
		dirs[i] = m.abs(dirs[i])
	}
	m.Setenv("PATH", strings.Join(dirs, ":"))
}

// write makes an executable file, in which ~ stands for the home folder.
func (m machine) write(name, text string) {
	text = strings.ReplaceAll(text, "~", m.home)
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.abs(name)), 0o755), os.WriteFile(m.abs(name), []byte(text), 0o755)); err != nil {
		m.Fatal(err)
	}
}

// prints makes a program that prints some text.
func (m machine) prints(name, text string) { m.write(name, "#!/bin/sh\necho '"+text+"'\n") }

func (m machine) link(name, target string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.abs(name)), 0o755), os.Symlink(m.abs(target), m.abs(name))); err != nil {
		m.Fatal(err)
	}
}

func (m machine) try(command, toolchain string) (Install, error) {
	place := Place{Root: m.abs("work"), Untrusted: []string{m.abs("work")}, Scratch: m.abs("state/scratch")}
	return new(Finder).Find(m.Context(), config.Server{Command: command, Toolchain: toolchain}, place)
}

func (m machine) find(command, toolchain string) Install {
	m.Helper()
	install, err := m.try(command, toolchain)
	if err != nil {
		m.Fatal(err)
	}
	return install
}

func (m machine) refuses(command, toolchain string, words ...string) {
	m.Helper()
	_, err := m.try(command, toolchain)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			m.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func covers(paths []string, file string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return workspace.Within(path, file) })
}

func (m machine) readable(install Install, want bool, names ...string) {
	m.Helper()
	for _, name := range names {
		if covers(install.ReadPaths, m.abs(name)) != want {
			m.Errorf("%s is readable: %t, through %v", name, !want, install.ReadPaths)
		}
	}
}

func (m machine) equal(what, got, want string) {
	m.Helper()
	if want = strings.ReplaceAll(want, "~", m.home); got != want {
		m.Errorf("%s is %s, want %s", what, got, want)
	}
}

func variable(install Install, name string) string {
	for _, entry := range install.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func TestNoProgramComesFromTheWorkspace(t *testing.T) {
	m := newMachine(t)
	m.write("work/bin/server", "")
	m.link("linked/server", "work/bin/server")
	m.link("alias", "work/bin")
	m.path("work/bin", "linked", "alias", "bin")
	m.refuses("server", "none", "was not found", "inside the workspace")
	m.write("bin/server", "")
	m.equal("the program", m.find("server", "none").Program, "~/bin/server")
	m.equal("an absolute command", m.find(m.abs("work/bin/server"), "none").Program, "~/work/bin/server")

	m.write("bin/script", "#!/usr/bin/env -S node --flag\n")
	m.write("work/bin/node", "")
	m.refuses("script", "none", "interpreter is missing")
}

func TestOnlyTheInstallationIsReadable(t *testing.T) {
	m := newMachine(t)
	t.Setenv("API_TOKEN", "secret")
	m.write(".local/share/tools/server/bin/server", "")
	m.link(".local/bin/server", ".local/share/tools/server/bin/server")
	m.path(".local/bin")
	install := m.find("server", "none")
	m.readable(install, true, ".local/bin/server", ".local/share/tools/server/lib/x")
	m.readable(install, false, ".local/share/keyrings", ".ssh", "lib")
	m.equal("API_TOKEN", variable(install, "API_TOKEN"), "")
	m.equal("HOME", variable(install, "HOME"), "~/state/scratch")
}

func TestGo(t *testing.T) {
	m := newMachine(t)
	m.write("bin/gopls", "")
	m.refuses("gopls", "go", "install Go")
	m.prints("bin/go", `{"GOROOT":"~/sdk/go","GOMODCACHE":"~/go/pkg/mod"}`)
	install := m.find("gopls", "go")
	m.readable(install, true, "sdk/go/src", "go/pkg/mod/x")
	m.readable(install, false, "go/src", ".config/go/env")
	m.equal("the start of PATH", filepath.SplitList(variable(install, "PATH"))[0], "~/sdk/go/bin")
}

func TestPython(t *testing.T) {
	m := newMachine(t)
	m.write("bin/checker", "")
	m.prints("bin/python3", `{"executable":"~/.pyenv/versions/3/bin/python3","library":["~/.pyenv/versions/3/lib"]}`)
	m.write(".pyenv/versions/3/bin/python3", "")
	m.write("envs/e/pyvenv.cfg", "home = ~/opt/python/bin\n")
	m.write("work/src/a.py", "")
	m.write("opt/python/bin/python3", "")
	m.write("private/a.py", "")
	m.write("envs/e/lib/python3.12/site-packages/p.pth", "~/work/src\n~/private\nimport os\n")
	t.Setenv("VIRTUAL_ENV", m.abs("envs/e"))
	install := m.find("checker", "python")
	m.readable(install, true, ".pyenv/versions/3/lib/os.py", "envs/e/lib", "opt/python/lib")
	m.readable(install, false, "private")
	m.equal("ty's Python", option[string](install.Settings, "ty.configuration.environment.python"), "~/envs/e")
	for question, want := range map[string]string{
		"sys.version_info": `[3,12,0,"final",0]` + "\n",
		"sys.prefix":       `{"path":["~/.pyenv/versions/3/lib","~/envs/e/lib/python3.12/site-packages","~/work/src","~/private"],"prefix":"~/envs/e"}`,
	} {
		m.equal("the answer to "+question, string(m.askPython(install, question)), want)
	}

	// The workspace's own comes first, and opens only a Python that a manager installed.
	const managed = ".local/share/uv/python/3.13/bin"
	for home, want := range map[string]bool{managed: true, "private/bin": false, managed + "/../../../../../../private/bin": false} {
		m.write("work/.venv/pyvenv.cfg", "home = ~/"+home+"\n")
		install = m.find("checker", "python")
		m.equal("VIRTUAL_ENV", variable(install, "VIRTUAL_ENV"), "~/work/.venv")
		m.readable(install, want, home, home+"/../lib")
	}

	if err := os.RemoveAll(m.abs("work/.venv")); err != nil {
		t.Fatal(err)
	}
	m.write("private/pyvenv.cfg", "")
	m.link("work/.venv", "private")
	m.readable(m.find("checker", "python"), false, "private", "work/.venv")
}

func TestTSServer(t *testing.T) {
	m := newMachine(t)
	m.prints("bin/node", "~/volta/node/bin/node")
	m.write("volta/node/bin/node", "")
	m.write("lib/node_modules/server/cli.js", "#!/usr/bin/env node\n")
	m.link("bin/server", "lib/node_modules/server/cli.js")
	m.write("work/node_modules/typescript/lib/tsserver.js", "")
	m.refuses("server", "tsserver", "never run", "npm install")

	m.write("lib/node_modules/typescript/lib/tsserver.js", "")
	m.write("node_modules/dep/index.js", "")
	install := m.find("server", "tsserver")
	m.equal("the options", string(install.Options), `{"tsserver":{"path":"~/lib/node_modules/typescript/lib/tsserver.js"}}`)
	m.equal("the start of PATH", filepath.SplitList(variable(install, "PATH"))[0], "~/volta/node/bin")
	m.readable(install, true, "node_modules/dep", "volta/node/bin/node")
}

func TestTSC(t *testing.T) {
	m := newMachine(t)
	m.prints("lib/node_modules/typescript/bin/tsc", "Version 6.0.1")
	m.link("bin/tsc", "lib/node_modules/typescript/bin/tsc")
	m.refuses("tsc", "tsc", "TypeScript 6.0.1", "typescript@7", "typescript-language-server")

	native := "lib/node_modules/typescript/node_modules/@typescript/typescript-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/lib/tsc"
	m.prints(native, "Version 7.1.2")
	m.equal("the program", m.find("tsc", "tsc").Program, "~/"+native)
}

func TestRust(t *testing.T) {
	m := newMachine(t)
	const toolchain = ".rustup/toolchains/stable/"
	m.write(".cargo/bin/rustup", "#!/bin/sh\n[ -e ~/"+toolchain+"bin/$2 ] && echo ~/"+toolchain+"bin/$2\n")
	m.link(".cargo/bin/rust-analyzer", ".cargo/bin/rustup")
	m.path(".cargo/bin", "bin")
	m.refuses("rust-analyzer", "rust", "rustup shim with nothing behind it", "rustup component add rust-analyzer")

	m.write("bin/rust-analyzer", "")
	m.refuses("rust-analyzer", "rust", "rustc is not on PATH")
	m.write(toolchain+"bin/rust-analyzer", "")
	m.write(toolchain+"bin/cargo", "")
	m.prints(toolchain+"bin/rustc", "~/"+toolchain)
	m.refuses("rust-analyzer", "rust", "rustup component add rust-src")

	const library = toolchain + "lib/rustlib/src/rust/library/"
	for _, name := range []string{library + "core/src/lib.rs", library + "Cargo.toml", toolchain + "lib/driver.so", ".cargo/registry/x", ".cargo/config.toml"} {
		m.write(name, "")
	}
	m.refuses("rust-analyzer", "rust", "no Cargo.toml")

	for _, dir := range []string{"a/deep/er", "b", "b/member", "node_modules/x", ".hidden"} {
		m.write("work/"+dir+"/Cargo.toml", "")
	}
	install := m.find("rust-analyzer", "rust")
	m.equal("the program", install.Program, "~/"+toolchain+"bin/rust-analyzer")
	m.equal("RUSTC", variable(install, "RUSTC"), "~/"+toolchain+"bin/rustc")
	m.equal("the projects", strings.Join(option[[]string](install.Options, "linkedProjects"), " "), "~/work/b/Cargo.toml ~/work/a/deep/er/Cargo.toml")
	m.equal("Cargo's home", option[string](install.Options, "cargo.extraEnv.CARGO_HOME"), "~/.cargo")
	m.readable(install, true, library+"core/src/lib.rs", toolchain+"lib/driver.so", ".cargo/registry/x", ".cargo/config.toml")
	m.readable(install, false, ".cargo/credentials.toml", ".cargo/credentials", ".cargo/bin/rustup")

	for _, secret := range []string{"[registry]\ntoken = \"x\"", "[source.m]\nregistry = \"https://me:x@example.com\""} {
		m.write(".cargo/config.toml", secret)
		m.readable(m.find("rust-analyzer", "rust"), false, ".cargo/config.toml")
	}
}

// However links and folders are chained, a program that is found lies outside the
// workspace, and one that lies outside is found.
func TestRandomChainsOfLinks(t *testing.T) {
	for seed := range uint64(100) {
		m, r := newMachine(t), rand.New(rand.NewPCG(seed, 0))
		home := []string{"work/tools", "tools"}[r.IntN(2)]
		m.write(home+"/server", "")
		dir := home
		for i := range r.IntN(4) {
			next := fmt.Sprint("link", i)
			if r.IntN(2) == 0 {
				m.link(next, dir)
			} else {
				m.link(next+"/server", dir+"/server")
			}
			dir = next
		}
		m.path(dir)
		if _, err := m.try("server", "none"); errors.Is(err, ErrNotFound) != (home != "tools") {
			t.Errorf("seed %d: a program in %s gave the error %v", seed, home, err)
		}
	}
}

func TestProgramsThatPnpmInstalled(t *testing.T) {
	m := newMachine(t)
	const store = "global/5/.pnpm/"
	shim := func(name, target string) {
		m.write("bin/"+name, "#!/bin/sh\nbasedir=$(dirname \"$0\")\nif [ -x \"$basedir/node\" ]; then\n  exec \"$basedir/node\"  \"$basedir/"+target+
			"\" \"$@\"\nelse\n  exec node  \"$basedir/"+target+"\" \"$@\"\nfi\n")
		m.write("bin/"+target, "#!/usr/bin/env node\n")
	}
	m.write("bin/node", "")
	shim("server", store+"server@1/node_modules/server/cli.js")
	shim("tsserver", store+"typescript@5/node_modules/typescript/bin/tsserver")
	m.write("bin/"+store+"typescript@5/node_modules/typescript/lib/tsserver.js", "")
	install := m.find("server", "tsserver")
	m.equal("the program", install.Program, "~/bin/"+store+"server@1/node_modules/server/cli.js")
	m.equal("tsserver", option[string](install.Options, "tsserver.path"), "~/bin/"+store+"typescript@5/node_modules/typescript/lib/tsserver.js")
	m.readable(install, true, "bin/"+store+"dependency@1/node_modules/dependency")
	m.readable(install, false, "bin/store")

	shim("planted", "../work/node_modules/server/cli.js")
	m.readable(m.find("planted", "none"), false, "work/node_modules")
}

func TestNamesStayTextInTheStandIn(t *testing.T) {
	m := newMachine(t)
	const dir = "work/it's $(echo x) `echo y` %s"
	m.write("bin/checker", "")
	m.write(dir+"/.venv/pyvenv.cfg", "version = 3.12'; echo z\n")
	install := m.find("checker", "python")
	m.equal("the prefix", option[string](m.askPython(install, "sys.prefix"), "prefix"), "~/"+dir+"/.venv")
	m.equal("the version", string(m.askPython(install, "sys.version_info")), `[3,12,0,"final",0]`+"\n")
}

// askPython runs the interpreter that pyright is told of.
func (m machine) askPython(install Install, question string) []byte {
	if err := install.StandIns.Write(); err != nil {
		m.Fatal(err)
	}
	answer, _ := exec.Command("/bin/sh", option[string](install.Settings, "python.pythonPath"), "-c", question).Output()
	return answer
}
