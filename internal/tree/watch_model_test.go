package tree

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspfleet/lspfleet/internal/lsp"
)

// A snapshot maps each file's path to its text, which no two writes share.
type snapshot map[string]string

func snap(t failer, root string) snapshot {
	s := snapshot{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			var text []byte
			text, err = os.ReadFile(filepath.Join(root, name))
			s[name] = string(text)
		}
		return err
	}))
	return s
}

// ignored knows only the patterns that the test writes: a name, with an
// optional ! before it and / after it.
func (s snapshot) ignored(file string) bool {
	names := strings.Split(file, "/")
	for i, name := range names {
		ignored := false
		for above := 0; above <= i; above++ {
			dir := path.Join(names[:above]...)
			if above > 0 && s[path.Join(dir, ".git")] == worktreeLink {
				return true
			}
			for _, pattern := range strings.Fields(s[path.Join(dir, ".gitignore")]) {
				if bare, admits := strings.CutPrefix(pattern, "!"); bare == name || bare == name+"/" && i < len(names)-1 {
					ignored = !admits
				}
			}
		}
		if ignored || name == ".git" {
			return true
		}
	}
	return false
}

// act makes a random change. One that the file system refuses is no change.
func act(t *rapid.T, root string, serial *int) {
	folder := func() string {
		return filepath.Join(root, filepath.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 2).Draw(t, "folder")...))
	}
	place := func() string {
		return filepath.Join(folder(), rapid.SampledFrom([]string{"x", "y", "a", "b", ".env", ".gitignore"}).Draw(t, "name"))
	}
	put := func(file, text string) {
		_ = os.MkdirAll(filepath.Dir(file), 0o755)
		_ = os.WriteFile(file, []byte(text), 0o644)
	}
	*serial++
	switch rapid.SampledFrom([]string{"write", "write", "write", "remove", "move", "swap", "ignore", "worktree", "adopt"}).Draw(t, "act") {
	case "write":
		put(place(), strconv.Itoa(1000+*serial))
	case "remove":
		_ = os.RemoveAll(place())
	case "move":
		// The model knows no secret folder, and no other text of an ignore file.
		if from, to := place(), place(); filepath.Base(from) == filepath.Base(to) || filepath.Base(to)[0] != '.' {
			_ = os.Rename(from, to)
		}
	case "swap":
		dir := folder()
		for _, move := range [][2]string{{"a", "c"}, {"b", "a"}, {"c", "b"}} {
			_ = os.Rename(filepath.Join(dir, move[0]), filepath.Join(dir, move[1]))
		}
	case "ignore":
		patterns := rapid.SliceOfN(rapid.SampledFrom([]string{"x", "!x", "a/", "!a/", "b", ".env"}), 0, 2).Draw(t, "patterns")
		put(filepath.Join(folder(), ".gitignore"), strings.Join(patterns, "\n"))
	case "worktree":
		put(filepath.Join(folder(), ".git"), worktreeLink)
	case "adopt":
		_ = os.Remove(filepath.Join(folder(), ".git"))
	}
}

// A listener reads the files that it is told of. Whatever happens, it must end
// up with the text of every secret and of every file that is not ignored.
func TestRescanAgreesWithModel(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "60")
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		root, serial := filepath.Join(base, "root"), 0
		must(t, os.RemoveAll(root))
		write(t, root, "a/x=1", "a/a/x=2", "a/b/y=3", "b/x=4", "b/a/x=5")
		for range 3 {
			act(t, root, &serial)
		}
		tree, _, err := scan(context.Background(), root, plenty)
		must(t, err)
		before, known := snap(t, root), snap(t, root)
		tick(t, root)
		for range 5 {
			for range rapid.IntRange(1, 4).Draw(t, "acts") {
				act(t, root, &serial)
			}
			now := snap(t, root)
			var told []string
			for _, c := range later(t, tree) {
				file := c.Abs[len(root)+1:]
				text, exists := now[file]
				if exists == (c.Type == lsp.Deleted) || slices.Contains(told, file) || exists && now.ignored(file) && path.Base(file) != ".env" {
					t.Fatalf("wrongly told of %v, in %q", c, now)
				}
				known[file], told = text, append(told, file)
			}
			for file, text := range now {
				if was, ok := known[file]; (!ok || was != text) && (!now.ignored(file) || path.Base(file) == ".env") {
					t.Fatalf("not told of %s, in %q", file, now)
				}
			}
			for file := range before {
				if _, exists := now[file]; !exists && !before.ignored(file) && !now.ignored(file) && !slices.Contains(told, file) {
					t.Fatalf("not told that %s is gone, in %q", file, now)
				}
			}
			before = now
		}
		if again := later(t, tree); len(again) > 0 {
			t.Fatalf("told again of %v", again)
		}
	})
}
