// Package setup adds the tool and the hook to an agent's own settings, and takes
// them out again.
package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
)

// Options say what an agent is to run.
type Options struct {
	Agent hook.Agent
	// Program is the path of this command, and Flags are for both tool and hook.
	Program string
	Flags   []string
	// NoReview and Quiet are passed on to the hook.
	NoReview, Quiet bool
	Remove          bool
}

// A Change is a file's present text and its new one. nil is no file.
type Change struct {
	Path          string
	Before, After []byte
}

// A target is a file of an agent's, and the edit that it needs.
type target struct {
	path string
	edit func(text []byte) ([]byte, error)
}

// Plan reads an agent's settings, and returns what is to change. It writes nothing.
func Plan(o Options) (changes []Change, err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("there is no home folder (%w); set HOME", err)
	}
	o, err = o.unquoted()
	if err != nil {
		return nil, err
	}
	for _, t := range o.targets(home) {
		c, err := Edit(t.path, t.edit)
		if err != nil {
			return nil, err
		}
		if c.Differs() {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// Edit reads a file, and returns what an edit makes of it. It writes nothing.
func Edit(path string, edit func(text []byte) ([]byte, error)) (c Change, err error) {
	c.Path = path
	c.Before, err = read(path)
	if err == nil {
		c.After, err = keepingForm(c.Before, edit)
	}
	if err != nil {
		return c, fmt.Errorf("%s cannot be edited (%w), so nothing was changed; fix it, and run this again", path, err)
	}
	return c, nil
}

// Differs reports whether there is anything to write.
func (c Change) Differs() bool { return !bytes.Equal(c.Before, c.After) }

func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	return os.ReadFile(path)
}

// keepingForm hides a byte-order mark and CRLF line endings from an edit.
func keepingForm(text []byte, edit func([]byte) ([]byte, error)) ([]byte, error) {
	mark := []byte("\ufeff")
	crlf := []byte("\r\n")
	lf := []byte("\n")
	bare, marked := bytes.CutPrefix(text, mark)
	windows := bytes.Contains(bare, crlf) && bytes.Count(bare, crlf) == bytes.Count(bare, lf)
	if windows {
		bare = bytes.ReplaceAll(bare, crlf, lf)
	}
	edited, err := edit(bare)
	if err != nil || edited == nil {
		return nil, err
	}
	if windows {
		edited = bytes.ReplaceAll(edited, lf, crlf)
	}
	if marked {
		edited = append(mark, edited...)
	}
	return edited, nil
}

// Apply makes a change in one step. A file keeps its mode, and a link to it stays a link.
func (c Change) Apply() error {
	if err := c.apply(); err != nil {
		return fmt.Errorf("%s cannot be written (%w), and is left as it was", c.Path, err)
	}
	return nil
}

func (c Change) apply() error {
	path := project.Real(c.Path)
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	} else if bytes.HasPrefix(c.After, []byte("#!")) {
		mode = 0o700
	}
	_, notLink := os.Readlink(c.Path)
	if c.After == nil && notLink != nil {
		if err := c.overtaken(); err != nil {
			return err
		}
		return os.Remove(path)
	}
	// A link stays, so what it points at must still be valid.
	if c.After == nil && strings.HasPrefix(filepath.Ext(c.Path), ".json") {
		c.After = []byte("{}\n")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".lspfleet-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(c.After)
	err = cmp.Or(err, draft.Chmod(mode), draft.Sync(), draft.Close())
	if err != nil {
		return err
	}
	if err := c.overtaken(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// overtaken fails if the file has changed since it was read, as a running agent's may.
func (c Change) overtaken() error {
	now, err := read(c.Path)
	if err == nil && !bytes.Equal(now, c.Before) {
		err = errors.New("another program has just changed it; run this again")
	}
	return err
}
