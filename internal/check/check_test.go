package check

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func files(paths ...string) []*workspace.File {
	var list []*workspace.File
	for _, p := range paths {
		list = append(list, &workspace.File{Path: p})
	}
	return list
}

func TestBatchesKeepTheOrderAndTheLimit(t *testing.T) {
	goesAlone := func(f *workspace.File) bool { return f.Path == "alone" }
	var got []string
	for _, batch := range batches(files("a", "b", "c", "alone", "d", "e"), 2, goesAlone) {
		names := ""
		for _, f := range batch {
			names += f.Path
		}
		got = append(got, names)
	}
	if want := []string{"ab", "c", "alone", "de"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesInNoPackageStayApart(t *testing.T) {
	diagnoses := []diagnosis{{Reading: Reading{Path: "gone", Err: fs.ErrNotExist}}}
	for _, f := range files("p/a", "x", "q/b", "y", "p/c") {
		diagnoses = append(diagnoses, diagnosis{Reading: Reading{Path: f.Path, File: f}})
	}
	groups, unread := groupByPackage(diagnoses, func(f *workspace.File) string {
		dir, _ := path.Split(f.Path)
		return dir
	})
	got := fmt.Sprint(pathsOf(unread))
	for _, g := range groups {
		got += fmt.Sprint(" ", pathsOf(g.members), g.isPackage)
	}
	if want := "[gone] [p/a p/c] true [x] false [q/b] true [y] false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachProviderOfAFileIsAskedOnce(t *testing.T) {
	provider := func(identifier, language string) lsp.Registration {
		return lsp.Registration{Options: lsp.Provider{Identifier: identifier, Selector: lsp.Selector{{Language: language}}}}
	}
	registered := []lsp.Registration{provider("one", "x"), provider("other", "y"), provider("one", "*")}
	for _, c := range []struct {
		announced  lsp.Provider
		registered []lsp.Registration
		want       []string
	}{
		{lsp.Provider{}, nil, []string{""}},
		{lsp.Provider{}, registered, []string{"one"}},
		{lsp.Provider{}, registered[1:2], nil},
		{lsp.Provider{Offered: true, Identifier: "first"}, registered, []string{"first", "one"}},
	} {
		if got := providersFor("/a.x", "x", c.announced, c.registered); !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOnlyAFewEditedSourcesNeedNoReload(t *testing.T) {
	isSource := func(file string) bool { return file == "source" }
	edit := Event{Path: "source", Kind: lsp.Changed}
	for _, c := range []struct {
		backlog []Event
		want    bool
	}{
		{slices.Repeat([]Event{edit}, maxOpened), false},
		{slices.Repeat([]Event{edit}, maxOpened+1), true},
		{[]Event{edit, {Path: "source", Kind: lsp.Created}}, true},
		{[]Event{edit, {Path: "other", Kind: lsp.Changed}}, true},
	} {
		if got := needsReload(c.backlog, isSource); got != c.want {
			t.Errorf("%v: got %t", c.backlog, got)
		}
	}
}

func TestImportNames(t *testing.T) {
	for file, want := range map[string]string{"a/b.x": "b", "a/b.d.x": "b", "a/main.x": "a", "main.x": "main"} {
		if got := importName(file, []string{"main"}); got != want {
			t.Errorf("%s is imported as %s, want %s", file, got, want)
		}
	}
}

func TestOnlyTheImportOfADeletedFileIsLeftOut(t *testing.T) {
	d := diagnosis{Reading: Reading{File: &workspace.File{Text: "import lib\nimport other\nlib.f()\n"}}}
	for i, message := range []string{"cannot import lib", "cannot import other", "lib has no f"} {
		d.list = append(d.list, messages.Diagnostic{Range: messages.Range{Line: i + 1}, Message: message})
	}
	got := withoutFailedImports(d, []string{"lib"})
	if len(got) != 2 || got[0].Line != 2 || got[1].Line != 3 {
		t.Errorf("kept %v", got)
	}
}

func TestWhatAChangeRemoves(t *testing.T) {
	edit := account.Change{Path: "lib.x", Start: imports.Known("fn a\nfn b\n"), Latest: imports.Known("  fn b\n")}
	deletion := account.Change{Path: "lib.x", Start: imports.Known(""), Latest: imports.Absent()}
	if !removes(edit, "a", nil) || !removes(deletion, "lib", nil) {
		t.Error("a removed name was missed")
	}
	if removes(edit, "b", nil) || removes(edit, "lib", nil) {
		t.Error("a name that is still there counts as removed")
	}
}

func TestAProofHoldsWhileTheHeaderStays(t *testing.T) {
	var p proofs
	p.add(&workspace.File{Path: "a", Text: "// one\n\nbody\n"})
	for text, want := range map[string]bool{
		"// one\nanother body\n// two\n": true,
		"// one\n# off\nbody\n":          false,
		"body\n":                         false,
	} {
		if got := p.has(&workspace.File{Path: "a", Text: text}); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
	if p.has(&workspace.File{Path: "b"}) {
		t.Error("another file counts as proven")
	}
}

func TestStrategiesGoByTheirKeysAndNotByTheLanguage(t *testing.T) {
	for _, language := range []string{"go", "c", "typescript"} {
		if q := lang.Quirks(config.Server{Imports: language}); q.Pull != nil || q.Packages != nil || q.Includes != nil {
			t.Errorf("%s has a strategy that no key chose: %+v", language, q)
		}
	}
	q := lang.Quirks(config.Server{Imports: "all", Diagnostics: "tsserver", OtherFiles: "package", Reopen: "includes"})
	if q.Pull == nil || q.Packages == nil || q.Includes == nil || q.Paths == nil || q.JudgeProjectFile == nil {
		t.Errorf("a server of no language lacks a strategy: %+v", q)
	}
	if q.EmptyFile != nil || q.NewReviewer != nil {
		t.Errorf("a server of no language has the quirks of one: %+v", q)
	}
}
