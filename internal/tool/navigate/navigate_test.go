package navigate

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A model is a server for files whose lines are "func NAME", "call NAME" and
// "other NAME", which is something else of that name. Each folder is a project.
// Like a real server, it searches only the project of the file that it last opened.
type model struct {
	Setting
	t     *testing.T
	files map[string]string
	last  *workspace.File
	// states are what State says in turn. The last one stays.
	states   []State
	hurried  bool
	requests []string
}

func newModel(t *testing.T, files map[string]string) *model {
	root, c := t.TempDir(), build(t)
	for name, text := range files {
		for name, text := range map[string]string{name: text, path.Dir(name) + "/project": ""} {
			must(t, os.MkdirAll(filepath.Join(root, path.Dir(name)), 0o755))
			must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
		}
	}
	w, err := workspace.Open(root, workspace.Policy{MaxFileBytes: 1 << 20})
	must(t, err)
	yes := lsp.Provider{Offered: true}
	offered := &lsp.Capabilities{Definition: yes, References: yes, DocumentSymbol: yes, WorkspaceSymbol: yes}
	return &model{Setting: Setting{Catalog: c, Config: c.Servers[0], Capabilities: offered, Workspace: w}, t: t, files: files, states: []State{{}}}
}

func build(t *testing.T) *catalog.Catalog {
	c, err := catalog.Build(config.Config{
		Servers:      []config.Server{{Name: "x", Command: "x", Extensions: []string{"x"}, ProjectFiles: []string{"project"}}},
		ExtraActions: []messages.Action{messages.Search, messages.Implementation, messages.Callers, messages.Callees, messages.Read, messages.Tests},
	})
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *model) Open(files ...*workspace.File) (*workspace.File, []*workspace.File, error) {
	m.last = files[0]
	return m.last, files, nil
}

func (m *model) State() (State, error) {
	s := m.states[0]
	m.states = m.states[min(1, len(m.states)-1):]
	return s, nil
}

func (m *model) AwaitIndex(*workspace.File) (State, error) { return m.State() }

// HasTime, if it is hurried, lasts until the files are to be visited.
func (m *model) HasTime() bool { return !m.hurried || len(m.requests) == 0 }

func (m *model) Ask(r Request) (string, error) {
	m.requests = append(m.requests, path.Base(r.Method))
	verb, name := "", ""
	if p, ok := r.Params.(lsp.DocumentParams); ok && p.TextDocument.URI != lsp.URI(m.last.Abs) {
		m.t.Errorf("%s is asked of a file that is not held open", r.Method)
	} else if ok && p.Position != nil {
		verb, name, _ = strings.Cut(position.NewMapper(m.last.Text).Line(int(p.Position.Line)), " ")
	}
	var items []string
	add := func(pattern string, takes func(file string) bool) {
		for file, text := range m.files {
			for n, line := range strings.Split(text, "\n") {
				if verb, name, _ := strings.Cut(line, " "); takes(file) && regexp.MustCompile(pattern).MatchString(line) {
					where := fmt.Sprintf(`"uri":%q,"range":{"start":{"line":%d,"character":%d},"end":{"line":%[2]d,"character":%[4]d}}`, lsp.URI(m.Workspace.Abs(file)), n, len(verb)+1, len(line))
					if items = append(items, "{"+where+"}"); strings.HasSuffix(r.Method, "ymbol") {
						items[len(items)-1] = fmt.Sprintf(`{"name":%q,"kind":12,"location":{%s}}`, name, where)
					}
				}
			}
		}
	}
	inFile := func(file string) bool { return file == m.last.Path }
	inProject := func(file string) bool { return path.Dir(file) == path.Dir(m.last.Path) }
	switch method := path.Base(r.Method); {
	case method == "documentSymbol":
		add("^func ", inFile)
	case method == "symbol":
		add("^func .*"+r.Params.(lsp.SearchParams).Query, inProject)
	case verb == "other":
		add("^other "+name+"$", inFile)
	case verb != "func" && verb != "call":
	case method == "definition":
		add("^func "+name+"$", func(string) bool { return true })
	default:
		add("^(func|call) "+name+"$", inProject)
	}
	return "", r.Decode(json.RawMessage("[" + strings.Join(items, ",") + "]"))
}

func (m *model) answer(q messages.Query) (messages.Result, error) {
	f, err := m.Workspace.Load(q.Path)
	must(m.t, err)
	query := &job.Query{Query: q, File: f}
	if q.Line != 0 {
		query.At, err = position.NewMapper(f.Text).Locate(q.Line, q.Column, q.Symbol)
		must(m.t, err)
	}
	result, _, err := Answer(m.t.Context(), m, m.Setting, query)
	return result, err
}

func (m *model) text(q messages.Query) string {
	m.t.Helper()
	result, err := m.answer(q)
	must(m.t, err)
	if q.Action == messages.Search {
		result.Symbols = Ranked(result.Symbols, q.Symbol)
	}
	return result.String()
}

func (m *model) want(q messages.Query, text string) {
	m.t.Helper()
	if got := m.text(q); got != text {
		m.t.Errorf("%+v gave:\n%s\nwant:\n%s", q, got, text)
	}
}

var references = messages.Query{Action: messages.References, Path: "a/f.x", Line: 1, Symbol: "f"}

func TestTableHasEveryActionOfTheCatalog(t *testing.T) {
	c := build(t)
	for _, name := range c.Actions {
		if _, ok := actions[name]; !ok {
			t.Errorf("%s has no row", name)
		}
	}
	for name := range actions {
		isStep := name == Lookup || name == declared
		if err := Check(c, messages.Query{Action: name, Path: "a.x", Symbol: "f"}); (err != nil) != isStep {
			t.Errorf("a caller who asks for %s gets %v", name, err)
		}
	}
}

func TestReferencesCoverEveryProject(t *testing.T) {
	m := newModel(t, map[string]string{
		"a/f.x": "func f", "b/1.x": "other f\ncall f", "b/2.x": "call f", "c/namesake.x": "other f", "d/comment.x": "// f", "node_modules/p/1.x": "call f",
	})
	m.want(references, "a/f.x:1:6: func f\nb/1.x:2:6: call f\nb/2.x:1:6: call f")
	if n := len(slices.DeleteFunc(m.requests, func(method string) bool { return method != "references" })); n != 2 {
		t.Errorf("references were asked for %d times, want once for each project that has any", n)
	}
}

func TestLocalsAreNotLookedForElsewhere(t *testing.T) {
	m := newModel(t, map[string]string{"a/f.x": "other f", "b/1.x": "other f"})
	if m.want(references, "a/f.x:1:7: other f"); m.last.Path != "a/f.x" {
		t.Errorf("%s was opened", m.last.Path)
	}
}

func TestAnswersSayWhatTheyMayLack(t *testing.T) {
	m := newModel(t, map[string]string{"a/f.x": "func f", "b/1.x": "unknown f"})
	m.want(references, "a/f.x:1:6: func f\nnote: this may be incomplete: the name is also in b/1.x, where x cannot tell what it stands for")
	m.hurried, m.requests = true, nil
	m.want(references, "a/f.x:1:6: func f\nnote: there was no time to look through every file, so this may be incomplete")

	files := map[string]string{"a/f.x": "func f"}
	for i := range 40 {
		files[fmt.Sprintf("p%02d/1.x", i)] = "other f\nother g"
	}
	m = newModel(t, files)
	m.want(references, "a/f.x:1:6: func f\nnote: this may be incomplete: the name is also in p32/1.x, p33/1.x, p34/1.x, 5 more, which there was no room to check; ask again from a use there")
	for i := range 40 {
		files[fmt.Sprintf("r%02d/1.x", i)] = "other g"
	}
	if got := newModel(t, files).text(messages.Query{Action: messages.Search, Path: "a/f.x", Symbol: "g"}); !strings.HasPrefix(got, "no results\nnote: this may be incomplete: ") {
		t.Errorf("an empty search that was cut short reads:\n%s", got)
	}
}

func TestBusyServerIsAskedAgain(t *testing.T) {
	for _, c := range []struct {
		states []State
		asked  int
		note   string
	}{
		{[]State{{}}, 1, ""},
		{[]State{{}, {}, {BusyCount: 1}}, 2, ""},
		{[]State{{Busy: true}}, 1, "had not finished"},
		{[]State{{NoIndex: true}}, 1, "no index"},
		{[]State{{StaleIndex: true}}, 1, "has not indexed all"},
	} {
		m := newModel(t, map[string]string{"a/f.x": "func f"})
		m.states = c.states
		result, err := m.answer(references)
		must(t, err)
		asked := len(slices.DeleteFunc(m.requests, func(method string) bool { return method != "references" }))
		if asked != c.asked || !strings.Contains(result.Note, c.note) || (c.note == "") != (result.Note == "") {
			t.Errorf("%v: asked %d times, with the note %q", c.states, asked, result.Note)
		}
	}
}

func TestSearchPutsExactNamesFirst(t *testing.T) {
	m := newModel(t, map[string]string{"a/f.x": "func resend\nfunc Send", "b/1.x": "func send"})
	m.want(messages.Query{Action: messages.Search, Path: "a/f.x", Symbol: "send"}, "b/1.x:1: func send\na/f.x\n 2: function Send\n 1: function resend")
	m.Capabilities.WorkspaceSymbol.Offered = false
	m.want(messages.Query{Action: messages.Search, Path: "a/f.x", Symbol: "b.send"}, "b/1.x:1: func send")
}

func TestLookupListsWhatItCannotChoose(t *testing.T) {
	m := newModel(t, map[string]string{"a/f.x": "func f\nfunc g", "b/1.x": "func f"})
	m.Capabilities.Definition.Offered = false
	for symbol, want := range map[string]string{
		"g": "a/f.x:2:6", "b.f": "b/1.x:1:6", "f": "names 2 declarations; qualify it, or give the path and line of one: f (a/f.x:1), f (b/1.x:1)",
		"h": "names no declaration", "b.g": "names no declaration", "?": "names no declaration",
	} {
		found, err := m.answer(messages.Query{Action: Lookup, Path: "a/f.x", Symbol: symbol})
		must(t, err)
		q, err := Choose(messages.Query{Action: messages.Hover, Symbol: symbol}, found)
		if got := fmt.Sprintf("%s:%d:%d %v", q.Path, q.Line, q.Column, err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", symbol, got, want)
		}
	}
}

func TestQualifiers(t *testing.T) {
	scope := []string{"shop", "cart", "items", "go"}
	for wanted, fits := range map[string]bool{"": true, "Cart": true, "Outer Cart": true, "cart Outer Cart": true, "shop items Outer Cart": true, "Outer": false, "cart": false, "cart Cart": false, "items cart Outer Cart": false} {
		if qualifies(strings.Fields(wanted), []string{"Outer", "Cart"}, scope) != fits {
			t.Errorf("%q: want %t", wanted, fits)
		}
	}
}
