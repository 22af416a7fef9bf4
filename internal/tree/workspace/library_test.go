package workspace_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestLibrariesShowOnlyTheirOwnPlainFiles(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"root/a", "lib/a", "lib/.env", "lib/private/a", "library/a", "other/a", ".ssh/lib/a"} {
		must(os.MkdirAll(filepath.Dir(in(name)), 0o755))
		must(os.WriteFile(in(name), []byte(name), 0o644))
	}
	for link, target := range map[string]string{"alias": "lib", "root/in": "lib/a", "root/.env": "lib/a", "lib/out": "other/a", "lib/secret": "lib/.env", "lib/home": "root/a"} {
		must(os.Symlink(in(target), in(link)))
	}
	must(os.Link(in("lib/private/a"), in("lib/hard")))
	w, err := workspace.Open(in("root"), workspace.Policy{MaxFileBytes: 100, MaxEntries: 100_000, Protected: []string{in("lib/private")}})
	must(err)
	sources := w.WithLibraries([]string{in("absent"), in("alias"), in(".ssh/lib")})
	for name, want := range map[string]string{
		"root/a": "a", "lib/home": "a", "lib/a": in("lib/a"), "alias/a": in("lib/a"), "root/in": in("lib/a"),
		"root/.env": "", "lib/.env": "", "lib/secret": "", "lib/private/a": "", "lib/out": "", "lib/hard": "", "lib/absent": "", "lib": "", "library/a": "", ".ssh/lib/a": "",
	} {
		f, err := sources.Load(in(name))
		if shown := sources.Shown(in(name)); shown != want || (err == nil) != (want != "") || err == nil && f.Path != want {
			t.Errorf("%s is shown as %q and read as %+v, %v; want %q", name, shown, f, err, want)
		}
	}

	f, err := sources.Load(in("lib/a"))
	must(err)
	must(os.WriteFile(in("lib/a"), []byte("new"), 0o644))
	if now, err := w.Refresh(f); err != nil || now.Text != "new" || now.Path != f.Path {
		t.Errorf("a library's file was refreshed to %+v, %v", now, err)
	}
}
