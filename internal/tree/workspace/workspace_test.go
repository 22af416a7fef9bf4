//go:build linux || darwin

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// fixture has files that read "public", and others that must never be read.
func fixture(t *testing.T) *Workspace {
	root := filepath.Join(t.TempDir(), "root")
	for _, path := range []string{"a", "dir/a"} {
		write(t, filepath.Join(root, path), "public")
	}
	for _, path := range []string{".env", "private/a", "../root2/a", "../root2/dir/a"} {
		write(t, filepath.Join(root, path), "hidden")
	}
	w, err := Open(root, Policy{Protected: []string{"private", "later"}, AllowHardlinks: []string{"store/**"}, MaxFileBytes: 16})
	must(t, err)
	return w
}

// outcome is the text of a file, or the code of its error.
func outcome(f *File, err error) string {
	if coded, ok := errors.AsType[*messages.Error](err); ok {
		return string(coded.Code)
	} else if err != nil {
		return err.Error()
	}
	return f.Text
}

func TestLoad(t *testing.T) {
	w := fixture(t)
	for name, target := range map[string]string{
		"in": "dir/a", "out": "../root2", "env": ".env", "priv": "private", ".env.link": "a", "broken": "nowhere", "loop": "loop",
	} {
		must(t, os.Symlink(target, w.Abs(name)))
	}
	for name, text := range map[string]string{
		"bom": "\ufeffpublic", "large": strings.Repeat("x", 17), "full": strings.Repeat("x", 16), "nul": "\x00", "private2": "public", "store/a": "public",
	} {
		write(t, w.Abs(name), text)
	}
	must(t, os.Link(w.Abs("../root2/a"), w.Abs("hard")))
	must(t, os.Link(w.Abs("store/a"), w.Abs("store/b")))
	must(t, syscall.Mkfifo(w.Abs("pipe"), 0o600))
	for want, paths := range map[string][]string{
		"public":                {"a", "./dir/../a", w.Abs("a"), "in", "bom", "private2", "store/b"},
		"denied":                {"../root2/a", "../missing", "out/a", "out/missing", ".env", "env", ".env.link", "private/a", "PRIVATE/a", "priv/a", "later/a", "broken", "hard"},
		"invalid_argument":      {"", "a\x00", strings.Repeat("a/", 3000), ".", "dir", "missing", "a/b", "loop", "nul", "pipe", "pipe/a"},
		"limit_exceeded":        {"large"},
		strings.Repeat("x", 16): {"full"},
	} {
		for _, path := range paths {
			if got := outcome(w.Load(path)); got != want {
				t.Errorf("%.40q: got %s, want %s", path, got, want)
			}
		}
	}
	if _, err := w.Load("dir/missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, ok := ReadSmall(w.Abs("pipe")); ok || w.Allows("pipe") || w.Allows("hard") || !w.Allows("a") {
		t.Error("only regular files with one name may be shown")
	}
}

func TestDeviceIsNotRead(t *testing.T) {
	w, err := Open(filepath.Dir(os.DevNull), Policy{MaxFileBytes: 16})
	must(t, err)
	if got := outcome(w.Load(os.DevNull)); got != "invalid_argument" {
		t.Errorf("got %q", got)
	}
	if _, ok := ReadSmall(os.DevNull); ok {
		t.Error("a device was read for its settings")
	}
}

func TestOpenRefuses(t *testing.T) {
	w := fixture(t)
	for _, c := range [][2]string{{"", "x"}, {"/", "x"}, {w.Abs("a"), "x"}, {w.Abs("missing"), "x"}, {w.Root, ""}, {w.Root, "*.go"}, {w.Root, ".."}} {
		if _, err := Open(c[0], Policy{Protected: c[1:]}); err == nil {
			t.Errorf("the root %q was opened, protecting %q", c[0], c[1])
		}
	}
}

// swaps replace a name on the way to dir/a with a link, or else with a pipe.
var swaps = []struct{ name, target string }{
	{"dir/a", "../.env"}, {"dir/a", "../private/a"}, {"dir/a", "../../root2/a"}, {"dir/a", ""},
	{"dir", "private"}, {"dir", "../root2"}, {"dir", ""},
	{".", "root2"}, {".", ""},
}

func decoy(t *testing.T, w *Workspace, target string) string {
	path := w.Abs("../decoy")
	if target == "" {
		must(t, syscall.Mkfifo(path, 0o600))
	} else {
		must(t, os.Symlink(target, path))
	}
	return path
}

func TestSwapAfterResolving(t *testing.T) {
	for _, c := range swaps {
		w := fixture(t)
		f, err := w.Load("dir/a")
		must(t, err)
		name := w.Abs(c.name)
		seen, err := os.Lstat(name)
		must(t, err)
		must(t, os.Rename(name, w.Abs("../aside")))
		must(t, os.Rename(decoy(t, w, c.target), name))
		if got, err := w.Read(f.Path); err == nil || w.Allows(f.Path) || !w.Changed(f) {
			t.Errorf("%v: got %+v", c, got)
		}

		// The same swap, between looking at the name and opening it.
		parent, err := os.OpenRoot(filepath.Dir(name))
		must(t, err)
		if seen.IsDir() {
			_, err = openFolder(parent.OpenRoot, filepath.Base(name), seen)
		} else {
			_, _, err = openRegular(parent, filepath.Base(name), seen)
		}
		if err == nil {
			t.Errorf("%v: the decoy was opened", c)
		}
		must(t, parent.Close())
	}
}

func TestSwapsDuringReads(t *testing.T) {
	for _, c := range swaps {
		w := fixture(t)
		name, aside, other := w.Abs(c.name), w.Abs("../aside"), decoy(t, w, c.target)
		var done atomic.Bool
		var swapper sync.WaitGroup
		swapper.Go(func() {
			for !done.Load() {
				if err := errors.Join(os.Rename(name, aside), os.Rename(other, name), os.Rename(name, other), os.Rename(aside, name)); err != nil {
					t.Error(err)
					return
				}
				runtime.Gosched()
			}
		})
		for range 500 {
			if outcome(w.Load("dir/a")) == "hidden" || outcome(w.Read("dir/a")) == "hidden" {
				t.Errorf("%v: hidden text was read", c)
				break
			}
		}
		done.Store(true)
		swapper.Wait()
		if got := outcome(w.Load("dir/a")); got != "public" {
			t.Errorf("%v: afterwards, got %s", c, got)
		}
	}
}

func TestChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	w := fixture(t)
	info, err := os.Stat(w.Abs("a"))
	must(t, err)
	f, err := w.Load("a")
	must(t, err)
	if w.Changed(f) {
		t.Error("an untouched file has changed")
	}
	write(t, f.Abs, "PUBLIC")
	must(t, os.Chtimes(f.Abs, info.ModTime(), info.ModTime()))
	if got := outcome(w.Load("a")); got != "PUBLIC" || !w.Changed(f) {
		t.Errorf("got %s", got)
	}
}

func TestGuardListsWhatToHide(t *testing.T) {
	w := fixture(t)
	write(t, w.Abs(".npmrc"), "save-exact=true")
	for name, target := range map[string]string{".env.in": "a", ".env.out": "../root2/a", ".env.root": ".", ".env.broken": "nowhere"} {
		must(t, os.Symlink(target, w.Abs(name)))
	}
	secrets, err := filepath.Glob(w.Abs(".*"))
	must(t, err)
	g := w.Guard(secrets)
	defer g.Close()
	want := []sandbox.Secret{{Path: w.Abs(".env")}, {Path: w.Abs("a")}, {Path: w.Abs(".npmrc"), Harmless: true}, {Path: w.Abs("private")}}
	if !slices.Equal(g.Secrets, want) {
		t.Errorf("got %v, want %v", g.Secrets, want)
	}
	if !g.Covers(w.Abs("private/new")) || g.Covers(w.Abs("private")) || g.Covers(w.Abs("private2/a")) {
		t.Error("a hidden folder must cover its contents and nothing else")
	}
}

func TestGuardSeesBreaches(t *testing.T) {
	for _, c := range []struct {
		breach string
		change func(w *Workspace) error
	}{
		{"", func(w *Workspace) error {
			return errors.Join(os.Mkdir(w.Abs("new"), 0o700), os.Remove(w.Abs("private/a")))
		}},
		{".env", func(w *Workspace) error { return os.Rename(w.Abs("a"), w.Abs(".env")) }},
		{".env", func(w *Workspace) error { return os.WriteFile(w.Abs(".env"), []byte("a longer secret"), 0o600) }},
		{"later", func(w *Workspace) error { return os.Mkdir(w.Abs("later"), 0o700) }},
		{"private", func(w *Workspace) error {
			return errors.Join(os.RemoveAll(w.Abs("private")), os.Mkdir(w.Abs("private"), 0o700))
		}},
		{".", func(w *Workspace) error {
			return errors.Join(os.Rename(w.Root, w.Abs("../aside")), os.Symlink("aside", w.Root))
		}},
	} {
		w := fixture(t)
		g := w.Guard([]string{w.Abs(".env")})
		must(t, c.change(w))
		if got, _ := w.Rel(g.Breach()); got != c.breach {
			t.Errorf("got %q, want %q", got, c.breach)
		}
		g.Close()
	}
}
