// Package kit is what the test suites share: workspaces, engines that are
// closed with the test, and ways to wait for a condition.
package kit

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// Workspace writes a txtar archive to a new folder, and returns its real path.
func Workspace(t testing.TB, archive string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	for _, f := range txtar.Parse([]byte(archive)).Files {
		Write(t, dir, f.Name, string(f.Data))
	}
	return dir
}

// Write writes a file, and the folders above it.
func Write(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, []byte(text), 0o644))
}

// Engine makes an engine that is closed when the test ends.
func Engine(t testing.TB, cfg lspfleet.Config, opts ...lspfleet.Option) *lspfleet.Engine {
	t.Helper()
	engine, err := lspfleet.New(cfg, opts...)
	Check(t, err)
	t.Cleanup(func() { Check(t, engine.Close()) })
	return engine
}

// Session opens a session, which ends with its engine.
func Session(t testing.TB, engine *lspfleet.Engine, dir string, opts ...lspfleet.SessionOption) *lspfleet.Session {
	t.Helper()
	session, err := engine.NewSession(dir, opts...)
	Check(t, err)
	return session
}

// Code is the code of an error of the engine's, or "".
func Code(err error) messages.Code {
	if coded, ok := errors.AsType[*messages.Error](err); ok {
		return coded.Code
	}
	return ""
}
