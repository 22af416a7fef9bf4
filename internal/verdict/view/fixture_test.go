//go:build linux && (amd64 || arm64)

package view_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

const maxEntries = 10_000

// A setting is a backend, and what is to be expected of it.
type setting struct {
	name    string
	backend sandbox.Backend
	// mounts says that programs see the real paths, and confines that they cannot get out.
	mounts, confines bool
}

var (
	namespaces = setting{"namespaces", sandbox.Namespaces{}, true, true}
	landlock   = setting{"landlock", sandbox.Landlock{AcceptGaps: []sandbox.Gap{sandbox.GapSecretNames}}, false, true}
	unconfined = setting{"unconfined", sandbox.Unconfined{}, false, false}
	hosts      = setting{"host's own", olderBackend{}, false, true}
)

// An olderBackend knows nothing of a spec's working folder.
type olderBackend struct{}

func (olderBackend) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	spec.Dir = ""
	return sandbox.Namespaces{}.Start(ctx, spec)
}

// A fixture is a folder that holds a workspace, "work", and whatever a test puts beside it.
type fixture struct {
	setting
	t   *testing.T
	dir string
	// spec and process are what the next run starts from.
	spec     view.Spec
	process  sandbox.Spec
	store    *view.Store
	storeDir string
}

func newFixture(t *testing.T, s setting) *fixture {
	if kit.Unconfined() && s.confines {
		t.Skip("this run is without a sandbox")
	}
	f := &fixture{setting: s, t: t, dir: kit.Workspace(t, "-- work/main.txt --\ndisk\n")}
	w, err := workspace.Open(f.path("work"), workspace.Policy{})
	kit.Check(t, err)
	f.spec = view.Spec{Workspace: w, Backend: s.backend, MaxEntries: maxEntries, State: view.Present}
	f.process.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}
	f.useStore(filepath.Join(kit.Workspace(t, ""), "store"))
	return f
}

func (f *fixture) useStore(dir string) { f.storeDir, f.store = dir, view.NewStore(dir) }

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) string {
	kit.Write(f.t, f.dir, name, text)
	return f.path(name)
}

func (f *fixture) link(name, target string) {
	kit.Check(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	kit.Check(f.t, os.Symlink(target, f.path(name)))
}

func text(path, content string) view.File { return view.File{Path: path, Content: []byte(content)} }

func absent(path string) view.File { return view.File{Path: path, Absent: true} }

// open finds the secrets as the engine does.
func (f *fixture) open() *view.View {
	f.t.Helper()
	files, err := tree.Watch(f.t.Context(), tree.Source{Root: f.spec.Workspace.Root, MaxEntries: maxEntries})
	kit.Check(f.t, err)
	guard := f.spec.Workspace.Guard(files.Secrets())
	defer guard.Close()
	f.spec.Secrets = guard.Secrets
	v, err := f.store.Open(f.t.Context(), f.spec)
	kit.Check(f.t, err)
	return v
}

// runIn returns all that a program prints, as it prints it.
func (f *fixture) runIn(v *view.View, program string, args ...string) (string, error) {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return "", err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return "", errors.Join(err, input.Close())
	}
	spec := f.process
	spec.Program, spec.Args = program, args
	spec.Stdin, spec.Stdout, spec.Stderr = input, write, write
	process, err := v.Start(f.t.Context(), spec)
	closed := errors.Join(input.Close(), write.Close())
	if err != nil {
		return "", errors.Join(err, read.Close())
	}
	if _, ok := process.(interface {
		Hurry() bool
		OutOfProcesses() bool
	}); !ok {
		f.t.Error("the process has lost its optional methods")
	}
	output, err := io.ReadAll(read)
	return string(output), errors.Join(process.Wait(), err, closed, read.Close())
}

// run runs a program in a view of its own, and checks that nothing reached the disk.
func (f *fixture) run(program string, args ...string) (string, error) {
	f.t.Helper()
	before := f.disk()
	v := f.open()
	output, err := f.runIn(v, program, args...)
	kit.Check(f.t, v.Close())
	kit.Equal(f.t, "the disk after a run", f.disk(), before)
	return v.Original(output), err
}

// shell runs a script, which must succeed.
func (f *fixture) shell(script string, args ...string) string {
	f.t.Helper()
	output, err := f.run("/usr/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// want compares the words that a script prints.
func (f *fixture) want(words, script string, args ...string) {
	f.t.Helper()
	kit.Equal(f.t, script, strings.Join(strings.Fields(f.shell(script, args...)), " "), words)
}

// disk describes all in the fixture's folder, but for a store that lies there.
func (f *fixture) disk() string {
	var all strings.Builder
	kit.Check(f.t, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if path == f.storeDir {
			return fs.SkipDir
		}
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(&all, path, info.Mode(), workspace.StampOf(info))
		}
		return err
	}))
	return all.String()
}

// wantMounted checks which kind of view a program gets.
func (f *fixture) wantMounted(want bool) {
	f.t.Helper()
	v := f.open()
	output, err := f.runIn(v, "/usr/bin/pwd")
	kit.Check(f.t, errors.Join(err, v.Close()))
	kit.Equal(f.t, "whether the view is at the real path", output == f.path("work")+"\n", want)
	kit.Equal(f.t, "the working folder", v.Original(output), f.path("work")+"\n")
}
