package imports_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	c "github.com/lspfleet/lspfleet/internal/lang/c/source"
	golang "github.com/lspfleet/lspfleet/internal/lang/golang/source"
	python "github.com/lspfleet/lspfleet/internal/lang/python/source"
	rust "github.com/lspfleet/lspfleet/internal/lang/rust/source"
	typescript "github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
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
	w := importstest.New(t, typescript.Rules, chain)
	want := imports.Reach{Likely: []string{"b.ts"}, Rest: []string{"c/c.ts"}}
	if got := w.Reach(w.Replace("a.ts", "1", "''")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBuildDecidesWhatIsUnjudged(t *testing.T) {
	w := importstest.New(t, golang.Rules, "-- go.mod --\nmodule m\n-- a.go --\npackage a\nfunc F() {}\n"+
		"-- b_windows.go --\npackage a\nvar _ = F\n-- c.go --\n//go:build slow\n\npackage a\nvar _ = F\n")
	edit := w.Replace("a.go", "F", "G")
	want := []imports.Unjudged{
		{Path: "b_windows.go", Reason: "its name keeps it out of the build for linux/amd64"},
		{Path: "c.go", Reason: `"//go:build slow" keeps it out of the build for linux/amd64`},
	}
	if got := w.Reach(edit).Unjudged; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	w.Server.Build = imports.Build{Env: []string{"GOOS=windows"}, Tags: []string{"slow"}}
	w.Expect("b_windows.go c.go", edit)
}

func TestUnknownTextWidens(t *testing.T) {
	w := importstest.New(t, golang.Rules, "-- go.mod --\nmodule m\n-- a/a.go --\npackage a\n-- a/b.go --\npackage a\n"+
		"-- c/c.go --\npackage c\nimport _ \"m/a\"\n-- d/d.go --\npackage d\n")
	w.Expect("whole a/b.go c/c.go d/d.go", imports.Edit{Path: "a/a.go", Before: imports.Unknown(), After: w.Text("a/a.go")})
	w.Expect("whole a/b.go c/c.go d/d.go", imports.Edit{Path: "a/a.go", Before: w.Text("a/a.go"), After: imports.Unknown()})
}

func TestLanguagesWithNoRules(t *testing.T) {
	w := importstest.New(t, &imports.Rules{Sources: []string{".go"}}, "-- a.go --\n-- z/b.go --\n-- z.go --\n-- z/x.go --\nx()\n-- .gitignore --\nout\n-- out/c.go --\n")
	edit := w.Write("a.go", "x")
	if got := w.Reach(edit); !reflect.DeepEqual(got, imports.Reach{Likely: []string{"z/x.go"}, Rest: []string{"z.go", "z/b.go"}, IsWholeProject: true}) {
		t.Errorf("all: got %+v", got)
	}
	w.Server.Language = imports.None
	w.Expect("", edit)
}

func TestFilesOfAnUnknownKindAreCandidates(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain+"-- page.marko --\n")
	w.Server.Handles = func(file string) bool { return imports.Extension(file) != ".json" }
	w.Expect("page.marko", w.Replace("d.ts", "1", "''"))
}

func TestUnreadableFileSeesAll(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain)
	w.Write("binary.ts", "\x00")
	w.Expect("binary.ts", w.Replace("d.ts", "1", "''"))
}

func TestForeignFoldersAreLeftOut(t *testing.T) {
	w := importstest.Open(t, python.Rules, t.TempDir(), "private")
	w.Fill("-- a.py --\nx = 1\n-- user.py --\nfrom a import x\n-- env/pyvenv.cfg --\n-- tree/.git --\ngitdir: ../.git/worktrees/tree\n")
	for _, name := range []string{"before.py", "after.py"} {
		for _, dir := range []string{"private", ".ssh", "env", "tree", "node_modules"} {
			w.Graph.Changed(w.Write(dir+"/"+name, "from a import x").Path)
		}
		w.Expect("user.py", w.Write("a.py", "x = "+name))
	}
}

func TestImportThroughLink(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain+"-- e.ts --\nimport * as c from './link/c'\n")
	w.Expect("", w.Write("c/c.ts", "export const c = 1"))
	if err := os.Symlink("c", w.Abs("link")); err != nil {
		t.Skip(err)
	}
	w.Graph.Changed("link")
	w.Expect("e.ts", w.Write("c/c.ts", "export const c = ''"))
}

func TestFolderIsMoved(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain)
	w.Expect("b.ts c/c.ts", w.Replace("a.ts", "1", "2"))
	w.Must(os.Rename(w.Abs("c"), w.Abs("moved")))
	w.Graph.Changed("c", "moved")
	w.Expect("b.ts moved/c.ts", w.Replace("a.ts", "2", "3"))
}

func TestAnythingMayHaveChanged(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain)
	w.Expect("b.ts c/c.ts", w.Replace("a.ts", "1", "2"))
	w.Write("d.ts", "import { a } from './a'")
	w.Write("e.ts", "import { a } from './a'")
	w.Remove("c/c.ts")
	w.Graph.Changed(".")
	w.Expect("b.ts d.ts e.ts", w.Replace("a.ts", "2", "3"))
}

func TestWholeProjectHasItsDependentsAndLikelyFilesFirst(t *testing.T) {
	w := importstest.New(t, typescript.Rules, `
-- lib/package.json --
{"name": "lib"}
-- lib/gone.ts --
export const gone = 1
-- lib/index.ts --
export const stays = 1
-- lib/user.ts --
import { gone } from './gone'
-- app/package.json --
{"name": "app"}
-- app/index.ts --
import { stays } from 'lib'
-- app/other.ts --
export {}
-- far/package.json --
{}
-- far/main.ts --
import {} from 'app'
-- apart/package.json --
{}
-- apart/main.ts --
export {}
`)
	rest := []string{"app/index.ts", "app/other.ts", "far/main.ts", "lib/index.ts"}
	want := imports.Reach{Likely: []string{"lib/user.ts"}, Rest: rest, IsWholeProject: true}
	if got := w.Reach(w.Remove("lib/gone.ts")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	w.Expect("", w.Write("lib/fresh.ts", "export const fresh = 1"))
	w.Expect("whole lib/fresh.ts lib/user.ts "+strings.Join(rest, " "), w.Write("lib/gone.ts", "export const gone = 1"))
}

func TestNothingUnknownIsContained(t *testing.T) {
	language, empty := imports.LanguageOf(python.Rules), imports.Known("")
	for _, other := range []imports.Text{imports.Unknown(), imports.Absent()} {
		comes, goes := imports.Edit{Path: "a.py", Before: other, After: empty}, imports.Edit{Path: "a.py", Before: empty, After: other}
		if imports.Contained(language, comes) || imports.Contained(language, goes) {
			t.Errorf("%+v is taken for an empty file", other)
		}
	}
}

func TestContainedWithNoRules(t *testing.T) {
	importstest.Contained(t, imports.All, []importstest.Edits{
		{File: "a.lua", Contained: []string{"x = 1«\n|\r\n»"}, Spreading: []string{"-- «a|b»"}},
	})
	importstest.Contained(t, imports.None, []importstest.Edits{
		{File: "a.py", Contained: []string{"«a|b» = 1"}},
	})
}

func pathsOf(edits []imports.Edit) (paths []string) {
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return paths
}

func TestSees(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain)
	a, d := w.Replace("a.ts", "1", "2"), w.Replace("d.ts", "1", "2")
	expect := func(file, want string, among ...imports.Edit) {
		t.Helper()
		w.Graph.Changed(pathsOf(among)...)
		seen, err := w.Graph.Sees(t.Context(), w.Server.Language, []string{file}, among)
		if got := strings.Join(pathsOf(seen), " "); got != want || err != nil {
			t.Errorf("%s sees %q (%v), want %q", file, got, err, want)
		}
	}
	expect("c/c.ts", "a.ts", a, d)
	expect("d.ts", "d.ts", a, d)
	// It saw a.ts only through a file that is gone.
	expect("c/c.ts", "a.ts b.ts", a, d, w.Remove("b.ts"))
	expect("d.ts", "global.ts", a, w.Write("global.ts", "declare const g: 1"))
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
	w := importstest.New(t, typescript.Rules, chain)
	for i := range 100 {
		w.Write(fmt.Sprint(i, ".ts"), "export {}")
	}
	edit, attempts := w.Replace("a.ts", "1", "''"), 1
	for ; attempts < 50; attempts++ {
		if _, err := w.Graph.Reach(&countdown{Context: t.Context(), left: 20}, w.Server, []imports.Edit{edit}); err == nil {
			break
		}
	}
	if attempts < 5 || attempts == 50 {
		t.Errorf("100 files took %d attempts of 20 steps", attempts)
	}
	w.Expect("b.ts c/c.ts", edit)
}

func TestConcurrentUse(t *testing.T) {
	w := importstest.New(t, typescript.Rules, chain)
	edit := w.Replace("a.ts", "1", "''")
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			for range 10 {
				w.Graph.Changed("b.ts", "c", "tsconfig.json")
				w.Expect("b.ts c/c.ts", edit)
			}
		})
	}
	users.Wait()
}

// TestUpdatedGraphEqualsFreshOne deletes, restores, cuts and swaps the files of
// each case's workspace.
func TestUpdatedGraphEqualsFreshOne(t *testing.T) {
	languages := map[string]*imports.Rules{"c": c.Rules, "golang": golang.Rules, "python": python.Rules, "rust": rust.Rules, "typescript": typescript.Rules}
	archives, _ := filepath.Glob("../../lang/*/source/testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no workspaces")
	}
	for seed, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		// A graph cannot tell whether a new file is ignored, and keeps one that
		// was once imported. Both only widen its answers.
		files := slices.DeleteFunc(archive.Files, func(f txtar.File) bool {
			return f.Name == ".gitignore" || golang.Rules.Waits(f.Name, false) && imports.Extension(f.Name) == ".go" || f.Name == "src/rows.txt"
		})
		rules := languages[strings.Split(filepath.ToSlash(name), "/")[3]]
		if rules == nil {
			continue
		}
		w := importstest.New(t, rules, string(txtar.Format(&txtar.Archive{Files: files})))
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for step := range 40 {
			f, other := files[random.IntN(len(files))], files[random.IntN(len(files))]
			var edit imports.Edit
			switch choice := random.IntN(5); {
			case choice == 0 && w.Text(f.Name).Exists():
				edit = w.Remove(f.Name)
			case choice == 1 && imports.Extension(f.Name) == imports.Extension(other.Name):
				edit = w.Write(f.Name, string(other.Data))
			case choice == 2:
				edit = w.Write(f.Name, string(f.Data[:random.IntN(len(f.Data)+1)]))
			default:
				edit = w.Write(f.Name, string(f.Data))
			}
			if w.Graph.Changed(edit.Path); random.IntN(3) == 0 {
				continue
			}
			fresh := importstest.Open(t, rules, w.Root)
			if got, want := w.Reach(edit), fresh.Reach(edit); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, step %d, %+v:\ngot  %+v\nwant %+v", name, step, edit, got, want)
			}
			if got, want := edges(t, w), edges(t, fresh); !slices.Equal(got, want) {
				t.Fatalf("%s, step %d:\ngot  %q\nwant %q", name, step, got, want)
			}
		}
	}
}

func edges(t *testing.T, w *importstest.Workspace) []string {
	list, err := w.Graph.Edges(t.Context(), w.Server.Language)
	w.Must(err)
	return list
}
