package imports

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const chain = `
-- a.ts --
export const a = 1
-- b.ts --
import { a } from './a'
export const b = a
-- c/c.ts --
import { b } from '../b'
-- d.ts --
export const d = 1
`

func TestLikelyComeFirst(t *testing.T) {
	w := newFixture(t, TypeScript, chain)
	want := Reach{Likely: []string{"b.ts"}, Rest: []string{"c/c.ts"}}
	if got := w.reach(w.replace("a.ts", "1", "''")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBuildDecidesWhatIsUnjudged(t *testing.T) {
	w := newFixture(t, Go, "-- go.mod --\nmodule m\n-- a.go --\npackage a\nfunc F() {}\n"+
		"-- b_windows.go --\npackage a\nvar _ = F\n-- c.go --\n//go:build slow\n\npackage a\nvar _ = F\n")
	edit := w.replace("a.go", "F", "G")
	want := []Unjudged{
		{"b_windows.go", "its name keeps it out of the build for linux/amd64"},
		{"c.go", `"//go:build slow" keeps it out of the build for linux/amd64`},
	}
	if got := w.reach(edit).Unjudged; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	w.server.Build = Build{GOOS: "windows", Tags: []string{"slow"}}
	w.expect("b_windows.go c.go", edit)
}

func TestUnknownTextWidens(t *testing.T) {
	w := newFixture(t, Go, "-- go.mod --\nmodule m\n-- a/a.go --\npackage a\n-- a/b.go --\npackage a\n"+
		"-- c/c.go --\npackage c\nimport _ \"m/a\"\n-- d/d.go --\npackage d\n")
	w.expect("a/b.go c/c.go", Edit{"a/a.go", Unknown(), w.read("a/a.go")})
	w.expect("a/b.go c/c.go", Edit{"a/a.go", w.read("a/a.go"), Unknown()})
}

func TestLanguagesWithNoRules(t *testing.T) {
	w := newFixture(t, All, "-- a.go --\n-- z/b.go --\n-- z.go --\n-- z/x.go --\nx()\n-- .gitignore --\nout\n-- out/c.go --\n")
	edit := w.write("a.go", "x")
	if got := w.reach(edit); !reflect.DeepEqual(got, Reach{Likely: []string{"z/x.go"}, Rest: []string{"z.go", "z/b.go"}}) {
		t.Errorf("all: got %+v", got)
	}
	w.server.Language = None
	w.expect("", edit)
}

func TestFilesOfAnUnknownKindAreCandidates(t *testing.T) {
	w := newFixture(t, TypeScript, chain+"-- page.marko --\n")
	w.server.Handles = func(file string) bool { return extension(file) != ".json" }
	w.expect("page.marko", w.replace("d.ts", "1", "''"))
}

func TestUnreadableFileSeesAll(t *testing.T) {
	w := newFixture(t, TypeScript, chain)
	w.write("binary.ts", "\x00")
	w.expect("binary.ts", w.replace("d.ts", "1", "''"))
}

func TestForeignFoldersAreLeftOut(t *testing.T) {
	w := openFixture(t, Python, t.TempDir(), "private")
	w.fill("-- a.py --\nx = 1\n-- user.py --\nfrom a import x\n-- env/pyvenv.cfg --\n-- tree/.git --\ngitdir: ../.git/worktrees/tree\n")
	for _, name := range []string{"before.py", "after.py"} {
		for _, dir := range []string{"private", ".ssh", "env", "tree", "node_modules"} {
			w.Changed(w.write(dir+"/"+name, "from a import x").Path)
		}
		w.expect("user.py", w.write("a.py", "x = "+name))
	}
}

func TestImportThroughLink(t *testing.T) {
	w := newFixture(t, TypeScript, chain+"-- e.ts --\nimport * as c from './link/c'\n")
	w.expect("", w.write("c/c.ts", "export const c = 1"))
	if err := os.Symlink("c", w.ws.Abs("link")); err != nil {
		t.Skip(err)
	}
	w.Changed("link")
	w.expect("e.ts", w.write("c/c.ts", "export const c = ''"))
}

func TestFolderIsMoved(t *testing.T) {
	w := newFixture(t, TypeScript, chain)
	w.expect("b.ts c/c.ts", w.replace("a.ts", "1", "2"))
	w.must(os.Rename(w.ws.Abs("c"), w.ws.Abs("moved")))
	w.Changed("c", "moved")
	w.expect("b.ts moved/c.ts", w.replace("a.ts", "2", "3"))
}

func TestSees(t *testing.T) {
	w := newFixture(t, TypeScript, chain)
	a, d := w.replace("a.ts", "1", "2"), w.replace("d.ts", "1", "2")
	expect := func(file, want string, among ...Edit) {
		t.Helper()
		w.Changed(pathsOf(among)...)
		seen, err := w.Sees(t.Context(), TypeScript, []string{file}, among)
		if got := strings.Join(pathsOf(seen), " "); got != want || err != nil {
			t.Errorf("%s sees %q (%v), want %q", file, got, err, want)
		}
	}
	expect("c/c.ts", "a.ts", a, d)
	expect("d.ts", "d.ts", a, d)
	// It saw a.ts only through a file that is gone.
	expect("c/c.ts", "a.ts b.ts", a, d, w.remove("b.ts"))
	expect("d.ts", "global.ts", a, w.write("global.ts", "declare const g: 1"))
}

// A countdown is a context that ends after it has been asked some times.
type countdown struct {
	context.Context
	mu   sync.Mutex
	left int
}

func (c *countdown) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelledBuildKeepsItsProgress(t *testing.T) {
	w := newFixture(t, TypeScript, chain)
	for i := range 100 {
		w.write(fmt.Sprint(i, ".ts"), "export {}")
	}
	edit, attempts := w.replace("a.ts", "1", "''"), 1
	for ; attempts < 50; attempts++ {
		if _, err := w.Reach(&countdown{Context: t.Context(), left: 20}, w.server, []Edit{edit}); err == nil {
			break
		}
	}
	if attempts < 5 || attempts == 50 {
		t.Errorf("100 files took %d attempts of 20 steps", attempts)
	}
	w.expect("b.ts c/c.ts", edit)
}

func TestConcurrentUse(t *testing.T) {
	w := newFixture(t, TypeScript, chain)
	edit := w.replace("a.ts", "1", "''")
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			for range 10 {
				w.Changed("b.ts", "c", "tsconfig.json")
				w.expect("b.ts c/c.ts", edit)
			}
		})
	}
	users.Wait()
}

// TestUpdatedGraphEqualsFreshOne deletes, restores, cuts and swaps the files of
// each case's workspace.
func TestUpdatedGraphEqualsFreshOne(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for seed, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		// A graph cannot tell whether a new file is ignored, and keeps one that
		// was once imported. Both only widen its answers.
		files := slices.DeleteFunc(archive.Files, func(f txtar.File) bool {
			return f.Name == ".gitignore" || goWaits(f.Name, false) && extension(f.Name) == ".go" || f.Name == "src/rows.txt"
		})
		lang, _, _ := strings.Cut(filepath.Base(name), "-")
		w := newFixture(t, Language(lang), string(txtar.Format(&txtar.Archive{Files: files})))
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for step := range 40 {
			f, other := files[random.IntN(len(files))], files[random.IntN(len(files))]
			var edit Edit
			switch choice := random.IntN(5); {
			case choice == 0 && w.read(f.Name).exists:
				edit = w.remove(f.Name)
			case choice == 1 && extension(f.Name) == extension(other.Name):
				edit = w.write(f.Name, string(other.Data))
			case choice == 2:
				edit = w.write(f.Name, string(f.Data[:random.IntN(len(f.Data)+1)]))
			default:
				edit = w.write(f.Name, string(f.Data))
			}
			if w.Changed(edit.Path); random.IntN(3) == 0 {
				continue
			}
			fresh := openFixture(t, Language(lang), w.ws.Root)
			if got, want := w.reach(edit), fresh.reach(edit); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, step %d, %+v:\ngot  %+v\nwant %+v", name, step, edit, got, want)
			}
			if got, want := w.edges(), fresh.edges(); !slices.Equal(got, want) {
				t.Fatalf("%s, step %d:\ngot  %q\nwant %q", name, step, got, want)
			}
		}
	}
}

// edges lists all that an index holds.
func (t *fixture) edges() (edges []string) {
	t.must(t.ask(t.Context(), t.server.Language, nil, func(_ *listing, x *index) {
		for verb, nodes := range map[string]map[key]map[*node]struct{}{"needs": x.needers, "provides": x.providers} {
			for k := range nodes {
				for n := range maps.Keys(nodes[k]) {
					edges = append(edges, fmt.Sprint(n.path, " ", verb, " ", k))
				}
			}
		}
	}))
	slices.Sort(edges)
	return edges
}
