package lspfleet_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func open(t *testing.T, text string) (*lspfleet.Engine, *lspfleet.Session) {
	t.Helper()
	cfg, err := lspfleet.ParseConfig([]byte(text))
	kit.Check(t, err)
	cfg.Fleet.ScratchDir = t.TempDir()
	engine := kit.Engine(t, cfg)
	root := kit.Workspace(t, "-- a.x --\nf(f)\n-- a.txt --\n-- .env --\n-- private/a.x --\n")
	return engine, kit.Session(t, engine, root, lspfleet.WithProtectedPaths("private"))
}

func TestNoEnabledServerMeansNoTool(t *testing.T) {
	for _, text := range []string{"", second, first + "enabled = false", first + "[capabilities.lsp]\nenabled = false"} {
		_, session := open(t, text)
		report, err := session.AfterWrite(t.Context(), "a.x")
		if session.Tool() != nil || err != nil || report.String() != "" {
			t.Errorf("%q: a tool, or the report %q, %v", text, report, err)
		}
	}
}

func TestBadCallsStartNoServer(t *testing.T) {
	engine, session := open(t, first)
	for arguments, want := range map[string]string{
		`{}`:                   "invalid_argument: action",
		`{"action":"rename"}`:  "invalid_argument: action",
		`{"action":"callers"}`: "unsupported: action",
		`{"action":"symbols"}`: "invalid_argument: symbols needs path",
		`{"action":"hover"}`:   "invalid_argument: hover needs path and line",
		`{"action":"hover","line":1,"symbol":"f"}`:                         "invalid_argument: hover needs path",
		`{"action":"hover","symbol":"absent"}`:                             `invalid_argument: symbol "absent" names no declaration in the workspace`,
		`{"action":"hover","symbol":"f","path":"private"}`:                 "denied: ",
		`{"action":"symbols","path":"a.x","offset":-1}`:                    "invalid_argument: offset is -1",
		`{"action":"read","symbol":"f"}`:                                   "unsupported: action",
		`{"action":"symbols","file":"a.x"}`:                                `invalid_argument: there is no argument "file"`,
		`{"action":"hover","path":"a.x"}`:                                  "invalid_argument: hover needs line",
		`{"action":"hover","path":"a.x","line":1}`:                         "invalid_argument: hover needs symbol or column",
		`{"action":"hover","path":"a.x","line":9,"column":1}`:              "invalid_argument: line 9",
		`{"action":"Hover","path":"./a.x","line":"1","symbol":"f"}`:        "columns 1, 3",
		`{"action":"symbols","path":"b.x"}`:                                "invalid_argument: \"b.x\": file does not exist",
		`{"action":"symbols","path":"a.txt"}`:                              "no_server: ",
		`{"action":"symbols","path":"../a.x"}`:                             "denied: ",
		`{"action":"symbols","path":".env"}`:                               "denied: ",
		`{"action":"symbols","path":"private/a.x"}`:                        "denied: ",
		`{"action":"status","path":"` + strings.Repeat("a", 16<<10) + `"}`: "limit_exceeded: ",
	} {
		if _, err := session.Tool().Call(t.Context(), []byte(arguments)); kit.Code(err) == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", arguments, err, want)
		}
	}
	status, err := session.Tool().Call(t.Context(), []byte(`{"action":"status","path":null,"line":""}`))
	if err != nil || status.String() != "x: not_started (0 starts)" || engine.Stats().Starts != 0 {
		t.Errorf("got %q, %v", status, err)
	}
}

func TestManualNamesEveryActionAndCode(t *testing.T) {
	page, err := os.ReadFile("docs/tool.md")
	kit.Check(t, err)
	_, session := open(t, "extra_actions = ['search', 'implementation', 'callers', 'callees', 'read', 'tests']\n"+first)
	_, actions, _ := strings.Cut(string(session.Tool().Schema()), `"enum":[`)
	actions, _, _ = strings.Cut(actions, "]")
	names := strings.Split(strings.ReplaceAll(actions, `"`, ""), ",")
	for _, code := range []messages.Code{
		messages.CodeInvalidArgument, messages.CodeNoServer, messages.CodeUnsupported, messages.CodeDenied, messages.CodeUnavailable, messages.CodeTimeout,
		messages.CodeCancelled, messages.CodeDiscarded, messages.CodeServerFailed, messages.CodeLimitExceeded, messages.CodeOverloaded, messages.CodeClosed,
	} {
		names = append(names, string(code))
	}
	for _, name := range names {
		if !strings.Contains(string(page), "| `"+name+"` |") {
			t.Errorf("%q has no row", name)
		}
	}
}
