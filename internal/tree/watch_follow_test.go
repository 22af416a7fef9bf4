package tree

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"
)

func follow(t *testing.T, tree *Watcher) (stale func() string) {
	stale, release := new(Watchers).Follow(tree, Reader{Kind: "ts", Reads: func(file string) bool { return path.Ext(file) == ".ts" }})
	t.Cleanup(release)
	return stale
}

func TestIgnoredFilesThatAServerReads(t *testing.T) {
	root, tree, _ := scanned(t, ".gitignore=gen/\n*.g.*\n.cache\nnode_modules", "gen/old.ts", "gen/deep/gone.ts", "a.g.ts", "node_modules/p/a.ts", "w/.git="+worktreeLink)
	write(t, root, "gen/old.ts=1", "a.g.ts=1")
	expect(t, tree, "")

	stale := follow(t, tree)
	expect(t, tree, "~a.g.ts ~gen/old.ts")
	write(t, root, "gen/new.ts", "gen/log.txt", "a.g.txt", ".cache/a.ts", ".git/a.ts", "w/a.ts")
	must(t, os.RemoveAll(root+"/gen/deep"))
	expect(t, tree, "+gen/new.ts -gen/deep/gone.ts")
	if stale() != "" {
		t.Errorf("%s is taken for a package", stale())
	}
	write(t, root, "node_modules/p/a.ts=1")
	if expect(t, tree, "~node_modules/p/a.ts"); stale() != root+"/node_modules/p/a.ts" {
		t.Errorf("the stale package is %q", stale())
	}
}

func TestLargeStoreIsWalkedOnlyWhenItsTopChanges(t *testing.T) {
	files := []string{".gitignore=node_modules", "node_modules/.prisma/a.ts"}
	for i := range maxStoreEntries {
		files = append(files, fmt.Sprintf("node_modules/p%d/lib/%d.ts", i%8, i))
	}
	root, tree, _ := scanned(t, files...)
	stale := follow(t, tree)
	// The limit counts the entries that a rescan looks at.
	if changes, err := tree.changes(context.Background(), 16, time.Now()); err != nil || changes != nil {
		t.Fatal(changes, err)
	}
	write(t, root, "node_modules/.prisma/a.ts=1")
	expect(t, tree, "~node_modules/.prisma/a.ts")

	write(t, root, "node_modules/new/a.ts", "node_modules/p1/lib/1.ts=1", "node_modules/p2/test.key")
	expect(t, tree, "+node_modules/new/a.ts +node_modules/p2/test.key ~node_modules/p1/lib/1.ts")
	if !strings.Contains(stale(), "node_modules") {
		t.Error("the server is not stale")
	}
	must(t, os.RemoveAll(root+"/node_modules"))
	if changes := later(t, tree); len(changes) != maxPackageChanges {
		t.Errorf("%d changes", len(changes))
	}
}
