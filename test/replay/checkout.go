package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// This file edits and restores the checkout. The replay works in the user's own, because a checker's
// caches are keyed by its path. HEAD and the index's contents never change: each state is HEAD with
// some edits on top.

// An edit writes, deletes or moves one file. Paths start at the root, and have slashes.
type edit struct {
	path string
	// text is what the file then holds, unless it is deleted or moved.
	text      []byte
	deleted   bool
	movedFrom string
}

func (e edit) String() string {
	switch {
	case e.deleted:
		return "-" + e.path
	case e.movedFrom != "":
		return e.movedFrom + " -> " + e.path
	}
	return e.path
}

func (e edit) needsShell() bool { return e.deleted || e.movedFrom != "" }

type checkout struct {
	root string
	// tracked has the files of HEAD.
	tracked map[string]bool
	// created has the paths that were written since the last restore, and that HEAD lacks.
	created []string
}

// openCheckout refuses a checkout with changes, since a restore would lose them.
func openCheckout(dir string) (*checkout, error) {
	top, err := (&checkout{root: dir}).git("rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	c := &checkout{root: filepath.Clean(strings.TrimSpace(top)), tracked: map[string]bool{}}
	changes, err := c.git("status", "--porcelain", "--untracked-files=normal")
	if err != nil {
		return nil, err
	}
	if changes != "" {
		return nil, fmt.Errorf("%s has changes; commit, ignore or remove them:\n%s", c.root, changes)
	}
	files, err := c.files(nil)
	for _, path := range files {
		c.tracked[path] = true
	}
	return c, err
}

func (c *checkout) git(args ...string) (string, error) {
	var complaints bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir = c.root
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaints.Bytes()))
	}
	return string(out), nil
}

// files lists the tracked files that match the pathspecs, or all of them.
func (c *checkout) files(pathspecs []string) ([]string, error) {
	out, err := c.git(append([]string{"ls-files", "-z", "--"}, pathspecs...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (c *checkout) abs(path string) string { return filepath.Join(c.root, filepath.FromSlash(path)) }

func (c *checkout) exists(path string) bool {
	_, err := os.Lstat(c.abs(path))
	return err == nil
}

func (c *checkout) apply(edits ...edit) error {
	for _, e := range edits {
		if err := c.applyOne(e); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkout) applyOne(e edit) error {
	if e.deleted {
		return c.remove(e.path)
	}
	if !c.tracked[e.path] {
		if c.exists(e.path) && !slices.Contains(c.created, e.path) {
			return fmt.Errorf("%s is in the way, and Git could not restore it", e.path)
		}
		c.created = append(c.created, e.path)
	}
	if err := os.MkdirAll(filepath.Dir(c.abs(e.path)), 0o755); err != nil {
		return err
	}
	if e.movedFrom != "" {
		return os.Rename(c.abs(e.movedFrom), c.abs(e.path))
	}
	return os.WriteFile(c.abs(e.path), e.text, 0o644)
}

// remove deletes a file and, as Git does, the folders that this leaves empty.
func (c *checkout) remove(path string) error {
	if !c.tracked[path] && !slices.Contains(c.created, path) {
		return nil
	}
	if err := os.Remove(c.abs(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(c.abs(path))
	for {
		if notEmpty := os.Remove(dir); notEmpty != nil {
			return nil
		}
		dir = filepath.Dir(dir)
	}
}

// restore brings back the state of HEAD.
func (c *checkout) restore() error {
	for _, path := range c.created {
		if err := c.remove(path); err != nil {
			return err
		}
	}
	c.created = nil
	_, err := c.git("checkout", "--quiet", "--", ".")
	return err
}

// reset makes the state of HEAD with some edits on top.
func (c *checkout) reset(edits []edit) error {
	if err := c.restore(); err != nil {
		return err
	}
	return c.apply(edits...)
}
