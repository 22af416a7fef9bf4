package lang

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

// Each archive is a workspace. Its comment has cases of three lines: a changed file, which is a deleted one if the
// archive lacks it; the tests in order; and the command. A question mark comes before a test that is unsure, and an
// exclamation mark after one that is not run. The word "gap" stands for one, and a dash for nothing.
func TestAffectedTests(t *testing.T) {
	files, err := filepath.Glob("testdata/tests/*.txtar")
	if err != nil || files == nil {
		t.Fatalf("no archives: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, savedAs := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n")} {
				w := importstest.Open(t, nil, t.TempDir())
				for _, f := range archive.Files {
					w.Write(f.Name, savedAs.Replace(string(f.Data)))
				}
				for c := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
					changed, want, _ := strings.Cut(c, "\n")
					if got := testsOf(t, w, changed); got != want {
						t.Errorf("%s\ngot:\n%s\nwant:\n%s", changed, got, want)
					}
				}
			}
		})
	}
}

func testsOf(t *testing.T, w *importstest.Workspace, changed string) string {
	paths, err := tree.Files(t.Context(), w.Root, 1000)
	w.Must(err)
	slices.Sort(paths)
	tests, err := affected.Find(t.Context(), affected.Question{
		Workspace: w.Workspace, Graph: w.Graph, Languages: Tests(), Unread: UnreadTests(),
		Paths: paths, Changed: []string{changed}, MaxCommandBytes: 1000,
	})
	w.Must(err)
	var words []string
	for _, f := range tests.Files {
		word := f.Path
		if f.Unsure != "" {
			word = "?" + word
		}
		if f.NotRun != "" {
			word += "!"
		}
		words = append(words, word)
	}
	for range tests.Gaps {
		words = append(words, "gap")
	}
	lines := []string{strings.Join(words, " "), tests.Command}
	for i, line := range lines {
		if line == "" {
			lines[i] = "-"
		}
	}
	return strings.Join(lines, "\n")
}
