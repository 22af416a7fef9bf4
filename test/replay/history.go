package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An edit puts one file of a commit back to its text in the commit's parent.
type edit struct {
	commit, path string
	// earlier is nil if the commit created the file, and later if it deleted it.
	earlier, later []byte
	// linked says that the file is no test, and that a name came into it, or left it,
	// as it did in another file. Such an edit is likely to break the other file.
	linked bool
}

func (e edit) String() string { return e.commit + ":" + e.path }

// maxCommitFiles leaves out sweeping commits, such as a change of licence.
const maxCommitFiles = 40

// commits lists those up to from, newest first, that have exactly one parent.
// The oldest of a shallow history has none.
func commits(ctx context.Context, checkout, from string) ([]string, error) {
	list, err := output(ctx, checkout, "git", "rev-list", "--abbrev-commit", "--min-parents=1", "--max-parents=1", from, "--")
	return strings.Fields(string(list)), err
}

// editsOf lists a commit's edits, the linked ones first. There are none unless it
// changed several files with those extensions.
func editsOf(ctx context.Context, checkout, commit string, extensions []string) ([]edit, error) {
	list, err := output(ctx, checkout, "git", "diff-tree", "-r", "-z", "--no-renames", "--name-status", commit+"^", commit)
	if err != nil {
		return nil, err
	}
	var changes [][]string
	for change := range slices.Chunk(split(list), 2) {
		if slices.Contains(extensions, strings.TrimPrefix(path.Ext(change[1]), ".")) {
			changes = append(changes, change)
		}
	}
	if len(changes) < 2 || len(changes) > maxCommitFiles {
		return nil, nil
	}
	var edits []edit
	for _, change := range changes {
		e := edit{commit: commit, path: change[1]}
		var badEarlier, badLater error
		if change[0] != "A" {
			e.earlier, badEarlier = output(ctx, checkout, "git", "cat-file", "blob", commit+"^:"+e.path)
		}
		if change[0] != "D" {
			e.later, badLater = output(ctx, checkout, "git", "cat-file", "blob", e.String())
		}
		if err := errors.Join(badEarlier, badLater); err != nil {
			return nil, err
		}
		if !bytes.Equal(e.earlier, e.later) {
			edits = append(edits, e)
		}
	}
	return linkedFirst(edits), nil
}

// name matches a word that looks like a declaration's name rather than prose.
var name = regexp.MustCompile(`\b\w+[A-Z_]\w+\b`)

func linkedFirst(edits []edit) []edit {
	changed, files := make([][]string, len(edits)), map[string]int{}
	for i, e := range edits {
		sides := map[string]int{}
		for _, text := range [][]byte{e.earlier, e.later} {
			for _, word := range slices.Compact(slices.Sorted(slices.Values(name.FindAllString(string(text), -1)))) {
				sides[word]++
			}
		}
		for word, n := range sides {
			if n == 1 {
				changed[i] = append(changed[i], word)
				files[word]++
			}
		}
	}
	var linked, rest []edit
	for i, e := range edits {
		shared := slices.ContainsFunc(changed[i], func(word string) bool { return files[word] > 1 })
		if e.linked = shared && !strings.Contains(e.path, "test"); e.linked {
			linked = append(linked, e)
		} else {
			rest = append(rest, e)
		}
	}
	return append(linked, rest...)
}

// A tree is the folder of a private copy of the checkout.
type tree string

// copyCheckout clones a checkout, and adds what Git ignores there: its
// installed packages.
func copyCheckout(ctx context.Context, checkout, dir string) (tree, error) {
	if _, err := output(ctx, checkout, "git", "clone", "--quiet", "--shared", ".", dir); err != nil {
		return "", err
	}
	ignored, err := output(ctx, checkout, "git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err == nil && len(ignored) > 0 {
		_, err = output(ctx, checkout, "cp", slices.Concat([]string{"-a", "--parents", "--"}, split(ignored), []string{dir})...)
	}
	return tree(dir), err
}

// moveTo checks out a commit, and runs the command that readies it.
func (t tree) moveTo(ctx context.Context, commit, prepare string) error {
	_, err := output(ctx, string(t), "git", "checkout", "--quiet", "--force", "--detach", commit)
	if err == nil && prepare != "" {
		_, err = output(ctx, string(t), "sh", "-c", prepare)
	}
	return err
}

// holds reports whether a file has that text, or for nil that there is none.
func (t tree) holds(file string, text []byte) bool {
	found, err := os.ReadFile(t.abs(file))
	if text == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(found, text)
}

// put writes a file, or for nil deletes it.
func (t tree) put(file string, text []byte) error {
	if text == nil {
		return os.Remove(t.abs(file))
	}
	if err := os.MkdirAll(filepath.Dir(t.abs(file)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(t.abs(file), text, 0o644)
}

func (t tree) abs(file string) string { return filepath.Join(string(t), file) }

// rel names a file as reports do. A relative one is taken from the folder dir.
func (t tree) rel(dir, file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	return filepath.ToSlash(strings.TrimPrefix(filepath.Clean(file), string(t)+string(filepath.Separator)))
}

// output runs a program, and returns what it printed, never nil, even if it fails.
func output(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %.2000s%.2000s", cmd, err, exit.Stderr, printed)
	}
	return append([]byte{}, printed...), err
}

// split parts a list whose entries each end in a zero byte.
func split(list []byte) []string {
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
}
