package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
)

// This file chooses the path by which an agent's settings name this program. It must still be right after an
// upgrade, and after a tool has cleared its cache.

// A Program is this command as the settings name it.
type Program struct {
	Path string
	// Original is set if Path is for a copy, which [Program.Install] makes.
	Original string
}

const (
	// fleetingFolder matches where npx, pnpm dlx, yarn dlx, bunx and go run keep a program, and fnm one shell's links.
	fleetingFolder = `/(_npx|dlx(-\w+)?|bunx-[^/]+|go-build\d+|[0-9a-f]{64}-d|fnm_multishells)/`
	// pnpmFolder has the version in its name. The path without it leads through a link to the same file.
	pnpmFolder = `[/\\]\.pnpm[/\\][^/\\]+[/\\]node_modules`
)

// OwnProgram finds the program that is running. It writes nothing.
func OwnProgram() (Program, error) {
	self, err := os.Executable()
	if err != nil {
		return Program{}, fmt.Errorf("this program's path cannot be found (%w); install it, and run it from there", err)
	}
	return programOf(self, os.Args[0])
}

// programOf prefers the names by which the user reaches a program: they may be links that an upgrade points elsewhere.
func programOf(self, typed string) (Program, error) {
	file := project.Real(self)
	if isFleeting(file) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Program{}, fmt.Errorf("there is no home folder (%w); set HOME", err)
		}
		data := os.Getenv("XDG_DATA_HOME")
		if !filepath.IsAbs(data) {
			data = filepath.Join(home, ".local", "share")
		}
		return Program{filepath.Join(data, "lspfleet", "bin", filepath.Base(self)), self}, nil
	}
	for _, name := range []string{"lspfleet", typed, self} {
		found, missing := exec.LookPath(name)
		found, err := filepath.Abs(found)
		if missing != nil || err != nil || isFleeting(found) {
			continue
		}
		for _, path := range []string{regexp.MustCompile(pnpmFolder).ReplaceAllString(found, ""), found} {
			if project.Real(path) == file {
				return Program{Path: path}, nil
			}
		}
	}
	return Program{Path: file}, nil
}

func isFleeting(path string) bool {
	return regexp.MustCompile(fleetingFolder).MatchString(filepath.ToSlash(path))
}

// Install makes the copy, unless none is needed or it is up to date.
func (p Program) Install() (wasCopied bool, err error) {
	if p.Original == "" {
		return false, nil
	}
	content, err := os.ReadFile(p.Original)
	if present, _ := os.ReadFile(p.Path); err == nil && bytes.Equal(present, content) {
		return false, nil
	}
	if err == nil {
		err = replaceProgram(p.Path, content)
	}
	if err != nil {
		return false, fmt.Errorf("this program cannot be copied from its cache to %s (%w); install it, and run it from there", p.Path, err)
	}
	return true, nil
}

func replaceProgram(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(content)
	if err := cmp.Or(err, draft.Chmod(0o700), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if onWindows {
		// A program that runs can be renamed there, but neither replaced nor removed.
		_ = os.Rename(path, draft.Name()+".old") // there may be none
		earlier, _ := os.ReadDir(dir)
		for _, entry := range earlier {
			if filepath.Ext(entry.Name()) == ".old" {
				_ = os.Remove(filepath.Join(dir, entry.Name())) // one that still runs goes at a later upgrade
			}
		}
	}
	return os.Rename(draft.Name(), path)
}
