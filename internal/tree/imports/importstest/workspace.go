// Package importstest runs a language's [imports.Rules] through cases, a fuzzer and benchmarks. It is for tests alone.
package importstest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Workspace is one on disk, with its graph.
type Workspace struct {
	*workspace.Workspace
	Graph  *imports.Graph
	Server imports.Server

	tb testing.TB
	// isWindows has files saved with a byte-order mark and CRLF.
	isWindows bool
}

// New makes a workspace of the files of a txtar archive.
func New(tb testing.TB, rules *imports.Rules, archive string) *Workspace {
	w := Open(tb, rules, tb.TempDir())
	w.Fill(archive)
	return w
}

// Open gives a folder a new graph.
func Open(tb testing.TB, rules *imports.Rules, root string, protected ...string) *Workspace {
	ws, err := workspace.Open(root, workspace.Policy{Protected: protected, MaxFileBytes: 1 << 20})
	if err != nil {
		tb.Fatal(err)
	}
	build := imports.Build{Env: []string{"GOOS=linux", "GOARCH=amd64"}}
	server := imports.Server{Language: imports.LanguageOf(rules), Handles: rules.IsSource, Build: build}
	stores := tree.Stores{Names: []string{"node_modules", "site-packages"}, Markers: []string{"pyvenv.cfg"}}
	stores.BuildMarkers = []string{"compile_commands.json"}
	return &Workspace{Workspace: ws, Graph: imports.New(ws, 100_000, stores), Server: server, tb: tb}
}

// Fill writes the files of a txtar archive, in which $ROOT stands for the root.
func (w *Workspace) Fill(archive string) {
	for _, f := range txtar.Parse([]byte(archive)).Files {
		w.Write(f.Name, strings.ReplaceAll(string(f.Data), "$ROOT", filepath.ToSlash(w.Root)))
	}
}

// Must ends the test at an error.
func (w *Workspace) Must(err error) {
	w.tb.Helper()
	if err != nil {
		w.tb.Fatal(err)
	}
}

// Text reads a file.
func (w *Workspace) Text(file string) imports.Text {
	data, err := os.ReadFile(w.Abs(file))
	if err != nil {
		return imports.Absent()
	}
	return imports.Known(string(data))
}

// Write creates or replaces a file. Like the other changes, it says nothing to the graph.
func (w *Workspace) Write(file, text string) imports.Edit {
	before := w.Text(file)
	if w.isWindows {
		text = savedOnWindows(text)
	}
	w.Must(os.MkdirAll(filepath.Dir(w.Abs(file)), 0o755))
	w.Must(os.WriteFile(w.Abs(file), []byte(text), 0o644))
	return imports.Edit{Path: file, Before: before, After: w.Text(file)}
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func savedOnWindows(text string) string {
	return "\ufeff" + strings.ReplaceAll(unixLines(text), "\n", "\r\n")
}

// Remove deletes a file.
func (w *Workspace) Remove(file string) imports.Edit {
	before := w.Text(file)
	w.Must(os.Remove(w.Abs(file)))
	return imports.Edit{Path: file, Before: before, After: imports.Absent()}
}

// Replace changes the first place at which a file has some text.
func (w *Workspace) Replace(file, old, now string) imports.Edit {
	w.tb.Helper()
	text, _ := w.Text(file).Content()
	text = unixLines(text)
	if !strings.Contains(text, old) {
		w.tb.Fatalf("%s lacks %q", file, old)
	}
	return w.Write(file, strings.Replace(text, old, now, 1))
}

// Reach asks the graph.
func (w *Workspace) Reach(edits ...imports.Edit) imports.Reach {
	w.tb.Helper()
	reach, err := w.Graph.Reach(w.tb.Context(), w.Server, edits)
	w.Must(err)
	return reach
}

// Entrance asks the graph.
func (w *Workspace) Entrance(file string) imports.Entrance {
	w.tb.Helper()
	entrance, err := w.Graph.Entrance(w.tb.Context(), w.Server.Language, file)
	w.Must(err)
	return entrance
}

// Expect compares the files that some edits reach, in any order. A question mark comes before an unjudged file, and
// the words "whole" and "rebuild" stand for those flags.
func (w *Workspace) Expect(want string, edits ...imports.Edit) {
	w.tb.Helper()
	reach := w.Reach(edits...)
	got := slices.Concat(reach.Likely, reach.Rest)
	for _, u := range reach.Unjudged {
		got = append(got, "?"+u.Path)
	}
	if reach.IsWholeProject {
		got = append(got, "whole")
	}
	if reach.Rebuild {
		got = append(got, "rebuild")
	}
	slices.Sort(got)
	if wanted := imports.SortedSet(strings.Fields(want)); !slices.Equal(got, wanted) {
		w.tb.Errorf("got  %s\nwant %s", got, wanted)
	}
}
