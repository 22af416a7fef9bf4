package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

const (
	plenty       = 1 << 20
	worktreeLink = "gitdir: /elsewhere/.git/worktrees/w\n"
)

type failer interface{ Fatal(...any) }

func must(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// write takes files as "path" or "path=text".
func write(t failer, root string, files ...string) {
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
}

// awaitClock writes beside root until the file system's clock satisfies done.
func awaitClock(t failer, root string, done func(workspace.Stamp) bool) {
	for {
		must(t, os.WriteFile(root+".clock", []byte("x"), 0o644))
		if stamp, _ := workspace.Lstamp(root + ".clock"); done(stamp) {
			return
		}
	}
}

// tick waits until a write is sure to get a later time than any so far.
func tick(t failer, root string) {
	now := time.Now()
	awaitClock(t, root, func(s workspace.Stamp) bool { return s.ChangedSince(now) })
}

// settle waits until no write so far is too new to be trusted.
func settle(t failer, root string) {
	var last *workspace.Stamp
	awaitClock(t, root, func(s workspace.Stamp) bool {
		if last == nil {
			last = &s
		}
		return last.SettledAt(time.Now())
	})
}

func scan(ctx context.Context, root string, maxEntries int) (*Watcher, []string, error) {
	stores := Stores{Names: []string{"node_modules"}}
	w, err := Watch(ctx, Source{Root: root, MaxEntries: maxEntries, Stores: stores})
	return w, w.Secrets(), err
}

func scanned(t *testing.T, files ...string) (string, *Watcher, []string) {
	root := filepath.Join(t.TempDir(), "root")
	write(t, root, files...)
	settle(t, root)
	tree, secrets, err := scan(t.Context(), root, plenty)
	must(t, err)
	tick(t, root)
	return root, tree, secrets
}

// later rescans as if every write had settled.
func later(t failer, tree *Watcher) []Change {
	changes, err := tree.changes(context.Background(), plenty, time.Now().Add(time.Hour))
	must(t, err)
	tick(t, tree.root)
	return changes
}

func expect(t *testing.T, tree *Watcher, want string) {
	t.Helper()
	var got []string
	for _, c := range later(t, tree) {
		got = append(got, fmt.Sprintf("%c%s", " +~-"[c.Type], c.Abs[len(tree.root)+1:]))
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScanFindsSecretsWhereverTheyAre(t *testing.T) {
	root, _, secrets := scanned(t, ".gitignore=out/", "a.go", "out/deep/.ENV", ".ssh/known", ".git/HEAD", ".git/config",
		".git/objects/x.key", ".git/modules/logs/config", "w/.git="+worktreeLink, "w/tls.pem")
	want := []string{".git/config", ".git/modules/logs/config", ".ssh", "out/deep/.ENV", "w/tls.pem"}
	for i := range want {
		want[i] = filepath.Join(root, want[i])
	}
	if !slices.Equal(secrets, want) {
		t.Errorf("got %q", secrets)
	}
}

func TestScanDoesNotOverlookAFolderThatItCannotList(t *testing.T) {
	root, _, _ := scanned(t, "blind/.env")
	blind := filepath.Join(root, "blind")
	t.Cleanup(func() { must(t, os.Chmod(blind, 0o700)) })
	must(t, os.Chmod(blind, 0o100))
	if _, secrets, err := scan(t.Context(), root, plenty); err == nil && len(secrets) == 0 {
		t.Error("a secret that can be opened by its name is not hidden")
	}
	must(t, os.Chmod(blind, 0))
	if _, _, err := scan(t.Context(), root, plenty); err != nil {
		t.Errorf("a folder that no server can enter: %v", err)
	}
	if isOutOfReach(blind, syscall.EMFILE) {
		t.Error("a want of descriptors passes for an empty folder")
	}
}

func TestIgnoreFiles(t *testing.T) {
	root, tree, _ := scanned(t, ".gitignore=\ufeff*.log\r\nbuild/\r\n/top\r\n", "a/.gitignore=!build/\n!keep.log\n/own", ".ignore=skip",
		".git/info/exclude=local", "sub/.git=gitdir: ../.git/modules/sub", "w/.git="+worktreeLink)
	write(t, root, "x.log", "build/x", "top", "skip", "local", "own", ".git/index", "w/x", "sub/x",
		"a/top", "a/own", "a/keep.log", "a/build/x", "a/build/x.log", "build/.env")
	expect(t, tree, "+a/build/x +a/keep.log +a/top +build/.env +own +sub/x")
	write(t, root, ".gitignore=*.log\n/top", "build/.env=A")
	expect(t, tree, "+build/x ~.gitignore ~build/.env")
	expect(t, tree, "")
}

func TestChangeThatKeepsSizeAndTime(t *testing.T) {
	root, tree, _ := scanned(t, "d/a=1", "d/b=1")
	for range 2 {
		info, err := os.Stat(root + "/d/a")
		must(t, err)
		write(t, root, "d/a=2")
		must(t, os.Chtimes(root+"/d/a", info.ModTime(), info.ModTime()))
		expect(t, tree, "~d/a")
	}
}

func TestFileTooNewToTrustIsReportedAgain(t *testing.T) {
	root, tree, _ := scanned(t, "a")
	before := time.Now()
	write(t, root, "b")
	changes, err := tree.changes(t.Context(), plenty, before)
	if err != nil || !slices.Equal(changes, []Change{{Abs: root + "/b", Type: lsp.Created}}) {
		t.Fatal(changes, err)
	}
	expect(t, tree, "~b")
	expect(t, tree, "")
}

func TestWalkThatIsCutShortLosesNothing(t *testing.T) {
	root, tree, _ := scanned(t, "a/1", "b/1")
	write(t, root, "a/2", "b/2")
	var published []Change
	err := tree.Rescan(t.Context(), 3, func(changes []Change) { published = changes })
	if e, ok := errors.AsType[*messages.Error](err); !ok || e.Code != messages.CodeLimitExceeded || len(published) != 1 {
		t.Fatal(published, err)
	}
	if rest := later(t, tree); !slices.Contains(rest, Change{Abs: root + "/b/2", Type: lsp.Created}) {
		t.Error(rest)
	}
	if _, _, err := scan(t.Context(), root, 6); err != nil {
		t.Error(err)
	}
	if _, _, err := scan(t.Context(), root, 5); err == nil || !strings.Contains(err.Error(), "max_workspace_entries") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := tree.Rescan(ctx, plenty, func([]Change) {}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestRegistry(t *testing.T) {
	root, tree, _ := scanned(t, "old", "gone")
	var r Watchers
	nothing := Reader{Reads: func(string) bool { return false }}
	_, first := r.Follow(tree, nothing)
	_, second := r.Follow(&Watcher{root: root}, nothing)
	write(t, root, "old=1", "d/new", "d/unreported")
	must(t, os.Remove(root+"/gone"))
	for name, want := range map[string]lsp.FileEventType{"old": lsp.Changed, "d/new": lsp.Created, "gone": lsp.Deleted} {
		if got := r.Note(root + "/" + name); got.Type != want {
			t.Errorf("%s: %v", name, got)
		}
	}
	expect(t, tree, "+d/unreported")
	if first(); r.Find(root) != tree {
		t.Error("the older tree is not kept while it has a user")
	}
	if second(); r.Find(root) != nil {
		t.Error("a tree outlives its users")
	}
}

func TestAWorktreeThatBecomesASubmoduleIsWatched(t *testing.T) {
	root, tree, _ := scanned(t, "sub/.git="+worktreeLink, "sub/x")
	expect(t, tree, "")
	write(t, root, "sub/.git=gitdir: ../.git/modules/sub", "sub/x=1")
	expect(t, tree, "~sub/x")
}
