package imports

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestReach runs the cases in testdata/LANGUAGE-*.txtar. A case is a paragraph
// before the files: a comment, edits, and the answer as [tree.expect] takes it.
//
//	# What it shows
//	edit FILE | OLD | NEW
//	write FILE | TEXT
//	remove FILE
//	want FILE...
func TestReach(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no cases")
	}
	for _, archive := range archives {
		data, err := os.ReadFile(archive)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(archive), ".txtar")
		lang, _, _ := strings.Cut(name, "-")
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(txtar.Parse(data).Comment)), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			t.Run(name+"/"+lines[0][2:], func(t *testing.T) {
				// The graph is built after the edits.
				cold := newFixture(t, Language(lang), string(data))
				runCase(cold, lines[1:])

				// It is built before them, from files as Windows saves them.
				warm := openFixture(t, Language(lang), t.TempDir())
				warm.encode = func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
				warm.fill(string(data))
				warm.reach(Edit{Path: "nothing"})
				runCase(warm, lines[1:])
			})
		}
	}
}

func runCase(t *fixture, lines []string) {
	var edits []Edit
	for i, line := range lines {
		verb, rest, _ := strings.Cut(line, " ")
		args := append(strings.Split(strings.ReplaceAll(strings.TrimSuffix(rest, " |"), `\n`, "\n"), " | "), "")
		switch verb {
		case "edit":
			edits = append(edits, t.replace(args[0], args[1], args[2]))
		case "write":
			edits = append(edits, t.write(args[0], args[1]+"\n"))
		case "remove":
			edits = append(edits, t.remove(args[0]))
		case "want":
			t.expect(rest, edits...)
			edits = nil
		default:
			t.Fatalf("bad line %q", line)
		}
		if i == len(lines)-1 && verb != "want" {
			t.Fatal("the case wants nothing")
		}
	}
}
