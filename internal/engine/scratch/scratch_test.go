//go:build unix

package scratch

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func open(t *testing.T, base, cache string) *Store {
	s, err := Open(base, cache)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func prepared(t *testing.T, s *Store, key Key, flat bool) (*Dir, string) {
	d := s.NewDir()
	template, err := d.Prepare(key, flat)
	must(t, err)
	return d, template
}

// contents maps each entry of dir to its text, or else to its type.
func contents(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		text := []byte(e.Type().String()[:1])
		if e.Type().IsRegular() {
			text, err = os.ReadFile(path)
		}
		found[path[len(dir)+1:]] = string(text)
		return err
	}))
	return found
}

func TestOpenRemovesOnlyOrphans(t *testing.T) {
	base := t.TempDir()
	live, dead := open(t, base, ""), open(t, base, "")
	write(t, dead.path+"/closed/a", "")
	must(t, os.Chmod(dead.path+"/closed", 0))
	must(t, dead.claim.Close()) // as the kernel does for a killed host
	named, link := filepath.Join(base, workspace.ScratchPrefix+"mine"), filepath.Join(base, workspace.ScratchPrefix+"1")
	write(t, named+"/a", "")
	must(t, os.Symlink(named, link))
	open(t, base, "")
	for path, want := range map[string]bool{live.path: true, dead.path: false, named + "/a": true, link: true} {
		if exists(path) != want {
			t.Errorf("%s: want it to exist: %t", path, want)
		}
	}
}

func TestEnginesThatOpenTogetherKeepTheirFolders(t *testing.T) {
	base := t.TempDir()
	var engines sync.WaitGroup
	for range 4 {
		engines.Go(func() {
			for range 25 {
				s, err := Open(base, "")
				if err != nil {
					t.Error(err)
					return
				}
				if kept, err := exists(s.path), s.Close(); !kept || err != nil {
					t.Errorf("kept: %t; closing: %v", kept, err)
				}
			}
		})
	}
	engines.Wait()
	if left := contents(t, base); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestScratchOutlivesAStartButItsTmpDoesNot(t *testing.T) {
	d, _ := prepared(t, open(t, t.TempDir(), ""), Key{}, false)
	write(t, d.Path()+"/cache", "")
	write(t, d.Path()+"/tmp/a", "")
	_, err := d.Prepare(Key{}, false)
	must(t, err)
	if got := contents(t, d.Path()); !maps.Equal(got, map[string]string{"cache": "", "tmp": "d"}) {
		t.Errorf("got %v", got)
	}
	if d.Exceeds(1<<20) || !d.Exceeds(2*EntryBytes) {
		t.Error("empty files must count towards the size")
	}
	if must(t, d.Remove()); exists(d.Path()) {
		t.Error("it is still there")
	}
}

var warmed = map[string]string{"dir": "d", "dir/a": "warm"}

// warm freezes a template from a scratch as untidy as a server may leave it.
func warm(t *testing.T, s *Store, key Key) {
	d, _ := prepared(t, s, key, true)
	write(t, d.Path()+"/dir/a", "warm")
	write(t, d.Path()+"/tmp/a", "")
	write(t, d.Path()+"/target/a", "")
	must(t, os.Symlink("dir/a", d.Path()+"/link"))
	must(t, syscall.Mkfifo(d.Path()+"/pipe", 0o600))
	must(t, os.Chmod(d.Path()+"/dir/a", 0))
	must(t, os.Chmod(d.Path()+"/dir", 0))
	must(t, d.Freeze())
}

func TestTemplateServesOnlyTheSameProgramAndSettings(t *testing.T) {
	base, cache, program := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "server")
	write(t, program, "1")
	key := keyFor(t, plainServer, program)
	first := open(t, base, cache)
	early, _ := prepared(t, first, key, false)
	warm(t, first, key)
	if template, err := early.Prepare(key, false); template != "" || err != nil {
		t.Errorf("a scratch in use got the template %q, %v", template, err)
	}
	for _, s := range []*Store{first, open(t, base, cache)} {
		flat, _ := prepared(t, s, key, true)
		if got := contents(t, flat.Path()); got["dir/a"] != "warm" {
			t.Errorf("the copy holds %v", got)
		}
		write(t, flat.Path()+"/dir/a", "changed")
		if _, template := prepared(t, s, key, false); !maps.Equal(contents(t, template), warmed) {
			t.Errorf("the template holds %v", contents(t, template))
		}
	}
	otherArgs := keyFor(t, plainServer+", args = ['-x']", program)
	write(t, program, "upgraded")
	for _, outdated := range []Key{otherArgs, keyFor(t, plainServer, program)} {
		if _, template := prepared(t, open(t, base, cache), outdated, false); template != "" {
			t.Errorf("%v got a template", outdated)
		}
	}
}

func TestRunningEngineSeesAnotherEnginesTemplate(t *testing.T) {
	cache, key := t.TempDir(), keyFor(t, plainServer, "")
	running := open(t, t.TempDir(), cache)
	if template := running.template(key); template != "" {
		t.Fatalf("an empty cache gave %s", template)
	}
	warm(t, open(t, t.TempDir(), cache), key)
	template := running.template(key)
	if template == "" || !maps.Equal(contents(t, template), warmed) || running.template(key) != template {
		t.Fatalf("want one copy of the new template, got %q", template)
	}
	if must(t, os.Remove(running.archive(key))); running.template(key) != template {
		t.Error("the template went with its archive")
	}
}

func TestDamagedArchiveIsWholeOrIgnored(t *testing.T) {
	s, key := open(t, t.TempDir(), t.TempDir()), Key{"s", "label", "first"}
	warm(t, s, key)
	whole, err := os.ReadFile(s.archive(key))
	must(t, err)
	before := contents(t, s.path)
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		for damage, data := range map[string][]byte{"flipped": flipped, "cut": whole[:i]} {
			write(t, s.archive(key), string(data))
			if template := s.unpack(key); template != "" {
				if got := contents(t, template); !maps.Equal(got, warmed) {
					t.Errorf("%s at byte %d: got %q", damage, i, got)
				}
				must(t, removeAll(template))
			}
		}
	}
	if after := contents(t, s.path); !maps.Equal(before, after) {
		t.Errorf("left behind: %v", after)
	}
}
