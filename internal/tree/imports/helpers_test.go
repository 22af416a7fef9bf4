package imports

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A fixture is a workspace on disk, with its graph.
type fixture struct {
	testing.TB
	*Graph
	ws     *workspace.Workspace
	server Server
	// encode is how files are saved.
	encode func(string) string
}

func newFixture(tb testing.TB, lang Language, archive string) *fixture {
	t := openFixture(tb, lang, tb.TempDir())
	t.fill(archive)
	return t
}

func openFixture(tb testing.TB, lang Language, root string, protected ...string) *fixture {
	ws, err := workspace.Open(root, workspace.Policy{Protected: protected, MaxFileBytes: 1 << 20})
	if err != nil {
		tb.Fatal(err)
	}
	server := Server{Language: lang, Handles: cmp.Or(languages[lang], languages[Go]).isSource, Build: Build{GOOS: "linux", GOARCH: "amd64"}}
	return &fixture{TB: tb, Graph: New(ws, 100_000), ws: ws, server: server, encode: func(text string) string { return text }}
}

func (t *fixture) fill(archive string) {
	for _, f := range txtar.Parse([]byte(archive)).Files {
		t.write(f.Name, string(f.Data))
	}
}

func (t *fixture) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *fixture) read(file string) Text {
	data, err := os.ReadFile(t.ws.Abs(file))
	if err != nil {
		return Absent()
	}
	return Known(string(data))
}

func (t *fixture) write(file, text string) Edit {
	before := t.read(file)
	t.must(os.MkdirAll(filepath.Dir(t.ws.Abs(file)), 0o755))
	t.must(os.WriteFile(t.ws.Abs(file), []byte(t.encode(text)), 0o644))
	return Edit{file, before, t.read(file)}
}

func (t *fixture) remove(file string) Edit {
	before := t.read(file)
	t.must(os.Remove(t.ws.Abs(file)))
	return Edit{file, before, Absent()}
}

func (t *fixture) replace(file, old, now string) Edit {
	t.Helper()
	text := unixLines(t.read(file).content)
	if !strings.Contains(text, old) {
		t.Fatalf("%s lacks %q", file, old)
	}
	return t.write(file, strings.Replace(text, old, now, 1))
}

func (t *fixture) reach(edits ...Edit) Reach {
	t.Helper()
	reach, err := t.Reach(t.Context(), t.server, edits)
	t.must(err)
	return reach
}

// expect compares the candidates, in any order. A question mark comes before
// an unjudged file, and "rebuild" stands for itself.
func (t *fixture) expect(want string, edits ...Edit) {
	t.Helper()
	reach := t.reach(edits...)
	got := slices.Concat(reach.Likely, reach.Rest)
	for _, u := range reach.Unjudged {
		got = append(got, "?"+u.Path)
	}
	if reach.Rebuild {
		got = append(got, "rebuild")
	}
	if slices.Sort(got); !slices.Equal(got, sortedSet(strings.Fields(want))) {
		t.Errorf("got  %s\nwant %s", got, sortedSet(strings.Fields(want)))
	}
}
