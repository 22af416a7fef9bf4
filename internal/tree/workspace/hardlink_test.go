//go:build linux || darwin

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// installed makes a root with a package folder, a library and a home. link gives a new file a second name.
func installed(t *testing.T, maxEntries int) (sources Sources, in func(string) string, link func(first, second string)) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	in = func(name string) string { return filepath.Join(dir, name) }
	t.Setenv("HOME", in("home"))
	for _, folder := range []string{"root/packages", "library"} {
		must(t, os.MkdirAll(in(folder), 0o755))
		must(t, os.Chmod(in(folder), 0o755))
	}
	w, err := Open(in("root"), Policy{
		Protected: []string{"private", in("vault")}, MaxFileBytes: 100, MaxEntries: maxEntries,
		IsInstalled: func(_, path string) bool { return strings.HasPrefix(path, "packages/") },
	})
	must(t, err)
	return w.WithLibraries([]string{in("library")}), in, func(first, second string) {
		write(t, in(first), "text")
		must(t, os.Chmod(in(first), 0o644))
		must(t, os.Link(in(first), in(second)))
	}
}

func TestInstalledHardLinksAreReadUnlessTheyAreSecrets(t *testing.T) {
	sources, in, link := installed(t, 1000)
	want := func(name, text string) {
		t.Helper()
		if got := outcome(sources.Load(in(name))); got != text || (sources.Shown(in(name)) == "") != (text == "denied") {
			t.Errorf("%s: got %s, shown as %q; want %s", name, got, sources.Shown(in(name)), text)
		}
	}
	link("store/own", "root/own")
	want("root/own", "denied")
	must(t, os.Symlink("../elsewhere/settings", in("root/.env.link")))
	for _, folder := range []string{"root/packages/", "library/"} {
		name := filepath.Base(folder)
		link("store/"+name, folder+"a")
		want(folder+"a", "text")
		must(t, os.Chmod(in(folder+"a"), 0o600))
		want(folder+"a", "denied")

		for _, secret := range []string{
			"root/.env", "root/deep/er/.aws/sub/a", "root/.git/config", "root/private/sub/a", "vault/a", "elsewhere/settings",
			"home/.ssh/a", "home/.netrc", "home/.cargo/credentials.toml", folder + "tls/a.key",
		} {
			link(secret, folder+"b")
			want(folder+"b", "denied")
			must(t, os.Remove(in(folder+"b")))
		}
	}
}

func TestAFileThatBecomesASecretIsRefusedAtOnce(t *testing.T) {
	sources, in, link := installed(t, 1000)
	link("store/a", "root/packages/a")
	for stamp, _ := Lstamp(in("store/a")); !stamp.SettledAt(time.Now()); {
		<-time.After(SettlingTime)
	}
	if got := outcome(sources.Load("packages/a")); got != "text" {
		t.Fatalf("got %s", got)
	}
	must(t, os.Link(in("store/a"), in("root/.env")))
	if got := outcome(sources.Load("packages/a")); got != "denied" {
		t.Errorf("got %s", got)
	}
}

func TestAHardLinkIsRefusedIfTheSearchIsCutShort(t *testing.T) {
	sources, _, link := installed(t, 2)
	link("store/a", "root/packages/a")
	if _, err := sources.Load("packages/a"); err == nil || !strings.Contains(err.Error(), "max_workspace_entries") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedSearchIsKeptForAWhile(t *testing.T) {
	info, err := os.Stat(t.TempDir())
	must(t, err)
	var l linkedSecrets
	searches := 0
	ask := func(want int) {
		t.Helper()
		_, err := l.has("root", info, func(*secretSearch) error {
			searches++
			return errTooManyEntries
		})
		if !errors.Is(err, errTooManyEntries) || searches != want {
			t.Errorf("got %v after %d searches, want %d", err, searches, want)
		}
	}
	ask(1)
	ask(1)
	l.byFolder["root"].failedAt = time.Now().Add(-2 * searchLife)
	ask(2)
}
