package repair_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/engine/repair"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A scene is material with the steps that make it.
type scene struct{ repair.Material }

func material(t *testing.T, files string) *scene {
	w, err := workspace.Open(kit.Workspace(t, files), workspace.Policy{Protected: []string{"private"}, MaxFileBytes: 1 << 20})
	kit.Check(t, err)
	evidence := map[string][]account.Evidence{}
	return &scene{repair.Material{Workspace: w, Evidence: evidence, Allowance: new(repair.Allowance), MaxJSONBytes: 1 << 20}}
}

// change has the session change a file, from a text to the one on disk.
func (m *scene) change(path, before string) {
	now, _ := os.ReadFile(m.Workspace.Abs(path))
	m.Changes = append(m.Changes, account.Change{Path: path, Start: imports.Known(before), Latest: imports.Known(string(now))})
}

// send has server 0 find an error at the start of a file.
func (m *scene) send(t *testing.T, path string, d lsp.Diagnostic) {
	f, err := m.Workspace.Load(path)
	kit.Check(t, err)
	m.Evidence[path] = []account.Evidence{{File: f, Sent: []lsp.Diagnostic{d}, IsNew: true}}
}

func (m *scene) report(t *testing.T, list ...messages.Diagnostic) messages.Report {
	r := messages.Report{Status: messages.Checked, Diagnostics: list}
	m.Add(t.Context(), &r, 0)
	return r
}

func errorAt(path string, line, column int, message string) messages.Diagnostic {
	at := messages.Range{Line: line, Column: column}
	return messages.Diagnostic{Path: path, Range: at, Severity: messages.SeverityError, Message: message}
}

func TestFiveLinesAndEachDeclarationOnce(t *testing.T) {
	m := material(t, "-- lib.go --\nfunc Total(a, b int) {}\nfunc Idle(x int) {}\nfunc Fresh() {}\n-- use.go --\n"+strings.Repeat("\tTotal(1)\n", 7))
	m.change("lib.go", "func Total(a int) {}\nfunc Idle() {}\nfunc Stale() {}\n")
	list := []messages.Diagnostic{errorAt("use.go", 1, 1, "undefined: Stale")}
	for line := range 7 {
		list = append(list, errorAt("use.go", line+1, 2, "too few"))
	}
	kit.Equal(t, "the text", m.report(t, list...).String(), `fix 8 new problems:
use.go:1:1: error: undefined: Stale
  | Total(1)
use.go:1:2: error: too few
  also at use.go:2:2
  | Total(1)
  also at use.go:3:2
  | Total(1)
  also at use.go:4:2
  | Total(1)
  also at use.go:5:2
  | Total(1)
  also at use.go:6:2, use.go:7:2
removed: lib.go: func Stale()
added: lib.go:3: func Fresh()
changed: lib.go:1: func Total(a, b int)`)

	m.MaxTextBytes = 200
	cut := m.report(t, list...)
	if len(cut.String()) > m.MaxTextBytes || len(cut.Diagnostics) != len(list) || cut.Changed != nil {
		t.Errorf("with little room:\n%s", cut)
	}
}

func TestAnErrorThatNamesNoChange(t *testing.T) {
	m := material(t, "-- lib.go --\nfunc Total() string {}\n-- use.go --\nx++\n")
	m.change("lib.go", "func Total() int {}\n")
	kit.Equal(t, "in another file", fmt.Sprint(m.report(t, errorAt("use.go", 1, 1, "no number")).Changed), "[changed: lib.go:1: func Total() string]")
	m.change("use.go", "")
	kit.Equal(t, "in a changed file", len(m.report(t, errorAt("use.go", 1, 1, "no number")).Changed), 0)
}

func TestAnotherFilesImportIsACauseOnlyIfTheErrorNamesIt(t *testing.T) {
	m := material(t, "-- lib.py --\n-- use.py --\nx: t.List[App]\n")
	m.change("lib.py", "import typing as t\nfrom base import Base\nclass App:\n    pass\n")
	causeOf := func(message string) string { return fmt.Sprint(m.report(t, errorAt("use.py", 1, 1, message)).Changed) }
	kit.Equal(t, "a name in its line", causeOf("unknown type"), "[removed: lib.py: class App]")
	kit.Equal(t, "a name in its message", causeOf("lib has no `Base`"), "[removed: lib.py: from base import Base]")
}

func TestALineIsCutAroundThePlaceAndStaysText(t *testing.T) {
	m := material(t, "")
	kit.Write(t, m.Workspace.Root, "a.go", "\ufeffa\x1b[2J\u202eb\r\n"+strings.Repeat("😀", 5000)+"HERE"+strings.Repeat("é", 5000))
	r := m.report(t, errorAt("a.go", 1, 1, "one"), errorAt("a.go", 2, 10001, "two"), errorAt("a.go", 99, 1, "gone"))
	kit.Equal(t, "the short line", r.Diagnostics[0].SourceLine, "a[2Jb")
	kit.Equal(t, "the long line", r.Diagnostics[1].SourceLine, "…"+strings.Repeat("😀", 53)+"HERE"+strings.Repeat("é", 101)+"…")
	kit.Equal(t, "a line past the end", r.Diagnostics[2].SourceLine, "")
}

func TestNothingIsShownThatMayNotBeRead(t *testing.T) {
	const secret = "func hunter2() {}\n"
	m := material(t, "-- a.go --\nuse\n-- b.go --\nfine\n-- .env.go --\n"+secret+"-- private/p.go --\n"+secret+"-- x.key --\n"+secret)
	outside := filepath.Join(kit.Workspace(t, "-- o.go --\n"+secret), "o.go")
	kit.Check(t, os.Symlink(m.Workspace.Abs(".env.go"), m.Workspace.Abs("link.go")))
	kit.Check(t, os.Symlink(outside, m.Workspace.Abs("out.go")))
	kit.Check(t, os.Link(m.Workspace.Abs("x.key"), m.Workspace.Abs("hard.go")))
	related := func(path, message string) (r lsp.Related) {
		r.Location.URI = lsp.URI(m.Workspace.Abs(path))
		r.Message = message
		return r
	}
	for _, path := range []string{".env.go", "private/p.go", "link.go", "out.go", "hard.go", outside} {
		m.Changes = nil
		m.change(path, "func hunter2(old int) {}\n")
		m.change("a.go", "")
		places, _ := json.Marshal([]lsp.Related{related(path, "hunter2"), related("b.go", "here")})
		m.send(t, "a.go", lsp.Diagnostic{Related: places})
		edit := []lsp.TextEdit{{NewText: "hunter2"}}
		m.Servers = map[int]repair.Server{0: &server{fixes: []lsp.Fix{{Title: "t", Edits: map[string][]lsp.TextEdit{related(path, "").Location.URI: edit}}}}}

		r := m.report(t, errorAt("a.go", 1, 1, "wrong"), errorAt(path, 1, 1, "wrong too"), errorAt("b.go", 1, 1, "wrong there"))
		data, err := json.Marshal(r)
		kit.Check(t, err)
		kit.Contains(t, string(data), `"related":[{"path":"b.go","line":1,"column":1,"end_line":1,"end_column":1,"message":"here","source_line":"fine"}]`)
		if strings.Contains(string(data)+r.String(), "hunter2") {
			t.Errorf("%s shows in %s", path, data)
		}
		var back messages.Report
		kit.Check(t, json.Unmarshal(data, &back))
		kit.Equal(t, "the error after JSON", back.Diagnostics[0], r.Diagnostics[0])
	}
}

// A server offers the same fixes for any error, or is silent.
type server struct {
	fixes    []lsp.Fix
	isSilent bool
	asked    int
}

func (s *server) AskFixes([]check.Fixable, time.Time) <-chan [][]lsp.Fix {
	s.asked++
	answer := make(chan [][]lsp.Fix, 1)
	if !s.isSilent {
		answer <- [][]lsp.Fix{s.fixes}
	}
	return answer
}

func TestWhichFixIsGiven(t *testing.T) {
	m := material(t, "")
	kit.Write(t, m.Workspace.Root, "a.go", "one\r\ntwo\r\nthree\r\n")
	m.change("a.go", "")
	m.send(t, "a.go", lsp.Diagnostic{})
	action := func(title, more string, from, to int, text string) string {
		const form = `{"title":%q%s,"edit":{"changes":{%q:[{"range":{"start":{"line":%d},"end":{"line":%d}},"newText":%q}]}}}`
		return fmt.Sprintf(form, title, more, lsp.URI(m.Workspace.Abs("a.go")), from, to, text)
	}
	const yes, no = `,"isPreferred":true`, `,"isPreferred":false`
	for actions, want := range map[string]string{
		action("Add", "", 1, 1, "new\n"):                                   "Add\ninsert before line 2:\n| new",
		action("A", "", 0, 1, "") + "," + action("B", yes, 0, 2, "\tx\n"):  "B\nreplace lines 1-2 with:\n| \tx",
		action("Drop", yes, 2, 3, "") + `,{"title":"Run","command":"run"}`: "Drop\ndelete line 3",
		action("Much", yes, 0, 0, strings.Repeat("x\n", 50)):               "Much",
		action("A", yes, 0, 1, "") + "," + action("B", yes, 1, 2, ""):      "",
		action("A", no, 0, 1, ""):                                          "",
		action("Ignore this line", "", 0, 1, ""):                           "",
		action("Tidy", `,"kind":"refactor"`, 0, 1, ""):                     "",
		action("Backwards", yes, 2, 1, ""):                                 "",
		"7":                                                                "",
	} {
		m.Allowance = new(repair.Allowance)
		m.Servers = map[int]repair.Server{0: &server{fixes: lsp.DecodeFixes([]byte("[" + actions + "]"))}}
		kit.Equal(t, actions, m.report(t, errorAt("a.go", 1, 1, "wrong")).Diagnostics[0].Fix, want)
	}
}

func TestASilentServerCostsAboutATenth(t *testing.T) {
	m := material(t, "-- a.go --\none\n")
	m.change("a.go", "")
	m.send(t, "a.go", lsp.Diagnostic{})
	silent := &server{isSilent: true}
	m.Servers = map[int]repair.Server{0: silent}
	synctest.Test(t, func(t *testing.T) {
		const writes, each = 101, 100 * time.Millisecond
		began := time.Now()
		for range writes {
			r := messages.Report{Diagnostics: []messages.Diagnostic{errorAt("a.go", 1, 1, "wrong")}}
			m.Add(t.Context(), &r, each)
			kit.Equal(t, "the line", r.Diagnostics[0].SourceLine, "one")
		}
		kit.Equal(t, "the wait", time.Since(began), 9*120*time.Millisecond)
		kit.Equal(t, "the questions", silent.asked, 9)
	})
}
