// Package langtest makes home folders and workspaces for the tests of each language's
// toolchain and projects.
package langtest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Machine is a home folder, with a workspace in work and programs in bin.
type Machine struct {
	*testing.T
	home string
	// session has the entries of a session's environment.
	session []string
}

func NewMachine(t *testing.T) Machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"VIRTUAL_ENV", "CARGO_HOME", "RUST_SRC_PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	m := Machine{T: t, home: home}
	m.Path("bin")
	m.Write("work/keep", "")
	return m
}

func (m Machine) Abs(name string) string { return filepath.Join(m.home, name) }

func (m Machine) Path(dirs ...string) {
	for i := range dirs {
		dirs[i] = m.Abs(dirs[i])
	}
	m.Setenv("PATH", strings.Join(dirs, ":"))
}

// Write makes an executable file, in which ~ stands for the home folder.
func (m Machine) Write(name, text string) {
	text = strings.ReplaceAll(text, "~", m.home)
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.Abs(name)), 0o755), os.WriteFile(m.Abs(name), []byte(text), 0o755)); err != nil {
		m.Fatal(err)
	}
}

// Prints makes a program that prints some text.
func (m Machine) Prints(name, text string) { m.Write(name, "#!/bin/sh\necho '"+text+"'\n") }

func (m Machine) Link(name, target string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.Abs(name)), 0o755), os.Symlink(m.Abs(target), m.Abs(name))); err != nil {
		m.Fatal(err)
	}
}

// WithSession is the same machine, for a session with some NAME=value entries. In them ~ stands for the home folder.
func (m Machine) WithSession(environ ...string) Machine {
	m.session = nil
	for _, entry := range environ {
		m.session = append(m.session, strings.ReplaceAll(entry, "~", m.home))
	}
	return m
}

func (m Machine) Try(command, rule string) (toolchain.Install, error) {
	place := toolchain.Place{Root: m.Abs("work"), Untrusted: []string{m.Abs("work")}, Scratch: m.Abs("state/scratch")}
	place.Variables = lang.SessionVariables(m.session)
	return lang.NewFinder().Find(m.Context(), config.Server{Command: command, Toolchain: rule}, place)
}

func (m Machine) Find(command, rule string) toolchain.Install {
	m.Helper()
	install, err := m.Try(command, rule)
	if err != nil {
		m.Fatal(err)
	}
	return install
}

func (m Machine) Refuses(command, rule string, words ...string) {
	m.Helper()
	_, err := m.Try(command, rule)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			m.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func covers(paths []string, file string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return workspace.Within(path, file) })
}

func (m Machine) Readable(install toolchain.Install, want bool, names ...string) {
	m.Helper()
	for _, name := range names {
		if covers(install.ReadPaths, m.Abs(name)) != want {
			m.Errorf("%s is readable: %t, through %v", name, !want, install.ReadPaths)
		}
	}
}

func (m Machine) Equal(what, got, want string) {
	m.Helper()
	want = strings.ReplaceAll(want, "~", m.home)
	if got != want {
		m.Errorf("%s is %s, want %s", what, got, want)
	}
}

func Variable(install toolchain.Install, name string) string {
	for _, entry := range install.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
