package langtest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file makes a workspace from an archive.

// A Disk is a folder, written ~, with a workspace in ~/work.
type Disk struct {
	*testing.T
	*projects.View
	home string
}

func NewDisk(t *testing.T, archive string) Disk {
	home := projects.Real(t.TempDir())
	d := Disk{t, &projects.View{Root: filepath.Join(home, "work"), Foreign: lang.Foreign()}, home}
	d.Add(archive)
	return d
}

// Add writes an archive below the root. A name such as "a -> b" is a link.
func (d Disk) Add(archive string) {
	for _, f := range txtar.Parse([]byte(strings.ReplaceAll(archive, "~", d.home))).Files {
		name, target, isLink := strings.Cut(f.Name, " -> ")
		path := d.Abs(name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(d.Abs(target), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, f.Data, 0o644))
		}
		if err != nil {
			d.Fatal(err)
		}
	}
}

func (d Disk) Abs(name string) string { return filepath.Join(d.Root, name) }

// Says checks that a text has a part, or that both are empty.
func (d Disk) Says(what, got, want string) {
	d.Helper()
	got = strings.ReplaceAll(got, d.home, "~")
	if !strings.Contains(got, want) || want == "" && got != "" {
		d.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (d Disk) Cures(e projects.Environment, file string, want map[string]string) {
	d.Helper()
	for name, cure := range want {
		d.Says(name, e.Cure(d.Abs(file), name), cure)
	}
}

// Notices checks that an environment's inputs show the arrival of some files.
func (d Disk) Notices(e projects.Environment, archive string) {
	d.Helper()
	watch := workspace.NewWatch(e.Inputs())
	d.Add(archive)
	if watch.Changed() == "" {
		d.Errorf("none of %q shows %q", e.Inputs(), archive)
	}
}
