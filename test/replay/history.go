package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// This file reads history, as Git's raw list of changed files. Texts are fetched only for the few
// changes that become turns.

type commit struct {
	id      string
	changes []change
}

// A change is what a commit did to one file.
type change struct {
	commit string
	// status is Git's letter for it: one of the constants below.
	status           byte
	oldPath, path    string
	oldBlob, newBlob string
}

const (
	added    = 'A'
	deleted  = 'D'
	modified = 'M'
	renamed  = 'R'
)

// log lists the commits that git log chooses with these arguments, newest first.
// A file counts as renamed only if its text is the same.
func (c *checkout) log(args ...string) ([]commit, error) {
	format := []string{"log", "--raw", "-z", "--no-abbrev", "--find-renames=100%", "--format=%H"}
	out, err := c.git(append(format, args...)...)
	return parseLog(out), err
}

// parseLog leaves out links and submodules.
func parseLog(out string) (commits []commit) {
	fields := strings.Split(out, "\x00")
	for i := 0; i < len(fields)-1; i++ {
		header := strings.Fields(fields[i])
		if len(header) == 1 {
			commits = append(commits, commit{id: header[0][:10]})
			continue
		}
		// The header is ":oldMode newMode oldBlob newBlob status". One path follows, or two.
		last := &commits[len(commits)-1]
		ch := change{commit: last.id, status: header[4][0], oldBlob: header[2], newBlob: header[3]}
		i++
		ch.oldPath = fields[i]
		if ch.status == renamed {
			i++
		}
		ch.path = fields[i]
		if isFileOrAbsent(header[0][1:]) && isFileOrAbsent(header[1]) {
			last.changes = append(last.changes, ch)
		}
	}
	return commits
}

func isFileOrAbsent(mode string) bool { return strings.HasPrefix(mode, "100") || mode == "000000" }

func (ch change) reversed() change {
	ch.oldPath, ch.path = ch.path, ch.oldPath
	ch.oldBlob, ch.newBlob = ch.newBlob, ch.oldBlob
	switch ch.status {
	case added:
		ch.status = deleted
	case deleted:
		ch.status = added
	}
	return ch
}

// editFor is the edit that makes a change, whatever the file holds now.
func (c *checkout) editFor(ch change) (edit, error) {
	switch ch.status {
	case deleted:
		return edit{path: ch.path, deleted: true}, nil
	case renamed:
		return edit{path: ch.path, movedFrom: ch.oldPath}, nil
	}
	text, err := c.git("cat-file", "blob", ch.newBlob)
	return edit{path: ch.path, text: []byte(text)}, err
}

// putBack takes a modification out of the file as it is now, and keeps what later
// commits did. It fails if they changed the same lines.
func (c *checkout) putBack(ch change) (edit, error) {
	dir, err := os.MkdirTemp("", "merge")
	if err != nil {
		return edit{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{"merge-file", "--stdout", c.abs(ch.path)}
	for _, blob := range []string{ch.newBlob, ch.oldBlob} {
		text, err := c.git("cat-file", "blob", blob)
		if err != nil {
			return edit{}, err
		}
		file := filepath.Join(dir, blob)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return edit{}, err
		}
		args = append(args, file)
	}
	merged, err := c.git(args...)
	if err == nil && merged == c.read(ch.path) {
		err = fmt.Errorf("a later commit has already undone %s in %s", ch.commit, ch.path)
	}
	return edit{path: ch.path, text: []byte(merged)}, err
}

// read returns a file's text, which is empty if there is no such file.
func (c *checkout) read(path string) string {
	text, _ := os.ReadFile(c.abs(path))
	return string(text)
}
