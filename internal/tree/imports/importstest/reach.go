package importstest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file runs the cases that say which files an edit reaches.

// Reach runs the cases in testdata/*.txtar. A case is a paragraph before the files: a comment, edits, and the answer
// as [Workspace.Expect] takes it.
//
//	# What it shows
//	edit FILE | OLD | NEW
//	write FILE | TEXT
//	remove FILE
//	want FILE...
func Reach(t *testing.T, rules *imports.Rules) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		archive, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		cases := strings.TrimSpace(string(txtar.Parse(archive).Comment))
		for paragraph := range strings.SplitSeq(cases, "\n\n") {
			lines := strings.Split(paragraph, "\n")
			name := strings.TrimSuffix(filepath.Base(file), ".txtar") + "/" + strings.TrimPrefix(lines[0], "# ")
			t.Run(name, func(t *testing.T) { runColdAndWarm(t, rules, string(archive), lines[1:]) })
		}
	}
}

func runColdAndWarm(t *testing.T, rules *imports.Rules, archive string, script []string) {
	// The graph is built after the edits.
	New(t, rules, archive).run(script)

	// It is built before them, from files as Windows saves them.
	warm := Open(t, rules, t.TempDir())
	warm.isWindows = true
	warm.Fill(archive)
	warm.Reach(imports.Edit{Path: "nothing"})
	warm.run(script)
}

func (w *Workspace) run(script []string) {
	var edits []imports.Edit
	for _, line := range script {
		verb, rest, _ := strings.Cut(line, " ")
		unescaped := strings.ReplaceAll(strings.TrimSuffix(rest, " |"), `\n`, "\n")
		// The last argument may be left out if it is empty.
		args := append(strings.Split(unescaped, " | "), "")
		switch verb {
		case "edit":
			edits = append(edits, w.Replace(args[0], args[1], args[2]))
		case "write":
			edits = append(edits, w.Write(args[0], args[1]+"\n"))
		case "remove":
			edits = append(edits, w.Remove(args[0]))
		case "want":
			w.Expect(rest, edits...)
			edits = nil
		default:
			w.tb.Fatalf("bad line %q", line)
		}
	}
	if edits != nil {
		w.tb.Fatal("the case wants nothing")
	}
}
