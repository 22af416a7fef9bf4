package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
)

func parsed(t *testing.T, text string) Config {
	t.Helper()
	cfg, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func enabled(cfg Config) string {
	var names []string
	for _, s := range cfg.Servers {
		if !s.Disabled {
			names = append(names, Name(s))
		}
	}
	return strings.Join(names, " ")
}

func TestSpellingsAgree(t *testing.T) {
	const keys = `
command = "x"
timeout_seconds = 7
env = { A = "b" }
language_ids.h = "cpp"
settings.a = [{ b = { c = [{ d = 1.5 }] } }]
initialization_options = { "e.f" = true }
`
	want := Config{Limits: Limits{MaxDiagnostics: 3, WriteWaitSeconds: 2}, Servers: []Server{{
		Name: "x", Command: "x", Extensions: []string{"c"}, TimeoutSeconds: 7,
		Env: map[string]string{"A": "b"}, LanguageIDs: map[string]string{"h": "cpp"},
		Settings: []byte(`{"a":[{"b":{"c":[{"d":1.5}]}}]}`), InitializationOptions: []byte(`{"e.f":true}`),
	}}}
	for _, text := range []string{
		"[limits]\nmax_diagnostics = 3\nwrite_wait_seconds = 2\n[[lsp_servers]]\nname = 'x'\nextensions = ['c']",
		"[capabilities.lsp]\nenabled = true\nmax_diagnostics = 3\ntimeout_secs = 2\n[capabilities.lsp.servers.x]\nextensions = ['.c']",
	} {
		if got := parsed(t, text+keys); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestSwitches(t *testing.T) {
	const servers = `
[capabilities.lsp.servers]
z = { command = "z" }
y.command = "y"
off.enabled = false
[[lsp_servers]]
preset = "GOPLS"`
	for table, want := range map[string]string{
		"":                                    "gopls",
		"[capabilities.lsp]\nenabled = true":  "gopls z y",
		"[capabilities.lsp]\nenabled = false": "",
	} {
		if got := enabled(parsed(t, table+servers)); got != want {
			t.Errorf("%q: got %q, want %q", table, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"[capabilities.lsp]\nenabled = true": "no server is configured",
		"[[lsp_server]]\n[[lsp_server]]":     "did you mean lsp_servers?",
		"saftey = 'strict'":                  "did you mean safety?", //nolint:misspell // the slip under test
		"scratch_dir = '/a'":                 "did you mean fleet.scratch_dir?",
		"model = 'a'\n[capabilities.web]\nenabled = 1\n[ui.limits]\na = 1": "",
	} {
		if got := parsed(t, text).Warnings; len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestDepthCountsOnlyStructure(t *testing.T) {
	noise := strings.Repeat(".[{", 2*maxDepth)
	text := fmt.Sprintf("# it's %[1]s\na = \"\\\"%[1]s\"\nb = '%[1]s\\'\nc = \"\"\"\n\"%[1]s\"\"\"\"\nd = '''\n%[1]s''''\ne = [%[2]s]\n", noise, strings.Repeat("{ f.g = 1.5 },", 100))
	parsed(t, text+"h"+strings.Repeat(".h", maxDepth)+" = 1")
	if _, err := Parse([]byte(text + "h" + strings.Repeat(`."]"`, maxDepth+1) + " = 1")); err == nil {
		t.Error("a key that is too deep is accepted")
	}
}

const operator = `
[limits]
max_results = 10
query_timeout_seconds = 100
[[lsp_servers]]
preset = "gopls"
timeout_seconds = 200
memory_limit_mb = 8000
[[lsp_servers]]
name = "c"
command = "clangd"`

func TestRestrict(t *testing.T) {
	for _, c := range []struct{ project, enabled, warns string }{
		{"", "gopls c", ""},
		{"[capabilities.lsp]\nenabled = false", "", ""},
		{"[[lsp_servers]]\npreset = 'gopls'\nenabled = false", "c", ""},
		{"[capabilities.lsp.servers.c]\nenabled = false\ncommand = 'evil'", "gopls", ""},
		{"[capabilities.lsp.servers.d]\nenabled = false", "gopls c", "no server has that name"},
		{"[[lsp_servers]]\nname = 'c'\ncommand = 'evil'", "gopls c", "dropped"},
		{"[capabilities.lsp]\nenabled = true\nservers.e.command = 'evil'", "gopls c", "dropped"},
		{"[limits]\nmax_results = 11", "gopls c", "max_results is ignored"},
		{"[limits]\nmax_reasks = 11", "gopls c", "max_reasks is ignored"},
		{"[capabilities.lsp]\ntimeout_secs = 6", "gopls c", "write_wait_seconds is ignored"},
		{"Allow_Hardlinks = ['**']", "gopls c", "allow_hardlinks is ignored"},
		{"library_locations = true", "gopls c", "library_locations is ignored"},
		{"[[lsp_servers]]\npreset = 'gopls'\nrun_workspace_code = true", "gopls c", "dropped"},
		{"sandbox.helper = '/evil'", "gopls c", "sandbox is ignored"},
	} {
		original := parsed(t, operator)
		cfg := original
		err := cfg.Restrict([]byte(c.project))
		if err != nil || enabled(cfg) != c.enabled || len(cfg.Warnings) != min(1, len(c.warns)) || !strings.Contains(strings.Join(cfg.Warnings, ""), c.warns) {
			t.Errorf("%q: got %q, %q, %v", c.project, enabled(cfg), cfg.Warnings, err)
		}
		want := parsed(t, operator)
		if !reflect.DeepEqual(original, want) {
			t.Errorf("%q: a copy of the configuration has changed", c.project)
		}
		want.Limits, _ = FillLimits(want.Limits)
		cfg.Warnings, cfg.Servers[0].Disabled, cfg.Servers[1].Disabled = nil, false, false
		if !reflect.DeepEqual(cfg, want) {
			t.Errorf("%q: got %+v", c.project, cfg)
		}
	}
}

func TestRestrictLowers(t *testing.T) {
	cfg := parsed(t, operator)
	err := cfg.Restrict([]byte("[limits]\nmax_results = 2\nmax_reasks = 0\ntimeout_seconds = 5\nstart_timeout_seconds = 20\nmemory_limit_mb = 64"))
	l, s := cfg.Limits, cfg.Servers[0]
	got := []int{l.MaxResults, *l.MaxReasks, l.SlotWaitSeconds, l.StartTimeoutSeconds, l.QueryTimeoutSeconds, s.TimeoutSeconds, s.MemoryLimitMB}
	if err != nil || !slices.Equal(got, []int{2, 0, 5, 20, 5, 5, 64}) {
		t.Error(got, err)
	}
}

func TestRestrictRefuses(t *testing.T) {
	for project, code := range map[string]messages.Code{
		"[limits]\nmax_results = -1":         messages.CodeInvalidArgument,
		"[limits]\nmax_reasks = -1":          messages.CodeInvalidArgument,
		"[limits":                            messages.CodeInvalidArgument,
		strings.Repeat("\n", MaxFileBytes+1): messages.CodeLimitExceeded,
	} {
		cfg := parsed(t, operator)
		e, ok := errors.AsType[*messages.Error](cfg.Restrict([]byte(project)))
		if !ok || e.Code != code || !reflect.DeepEqual(cfg, parsed(t, operator)) {
			t.Errorf("%.40q: got %v, %+v", project, e, cfg)
		}
	}
}

func page(t *testing.T, name string) string {
	text, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManualGivesEveryLimit(t *testing.T) {
	l, _ := FillLimits(Limits{})
	l.MaxOutputBytes = 0 // set, it would be the default of max_outline_bytes
	l.TimeoutSeconds = 0 // and this, of checker_timeout_seconds
	var f Fleet
	rows := slices.Concat(rowsOf(t, "limits", limitCounts(&l)), rowsOf(t, "limits", limitWaits(&l)), rowsOf(t, "limits", []bound[int]{limitReasks(&l)}))
	if fields := reflect.TypeFor[Limits]().NumField(); len(rows) != fields {
		t.Errorf("%d of %d limits have a range", len(rows), fields)
	}
	text := strings.ReplaceAll(page(t, "limits.md"), ",", "")
	for _, row := range slices.Concat(rows, rowsOf(t, "fleet", fleetCounts(&f)), rowsOf(t, "fleet", fleetWaits(&f))) {
		if !strings.Contains(text, row) {
			t.Errorf("no row starts %s", row)
		}
	}
}

// rowsOf also checks that each key sets its field, and is held to its range.
func rowsOf[T int | float64](t *testing.T, table string, bounds []bound[T]) (rows []string) {
	for _, b := range bounds {
		for value, valid := range map[T]bool{b.low - 1: false, b.low: true, b.high: true, b.high + 1: false} {
			cfg, err := Parse(fmt.Appendf(nil, "%s.%s = %s", table, b.key, decimal(value)))
			if _, bad := FillLimits(cfg.Limits); (err == nil && bad == nil) != valid || valid && reflect.DeepEqual(cfg, Config{}) {
				t.Errorf("%s = %v: %v, %v", b.key, value, err, bad)
			}
		}
		fallback := decimal(b.fallback)
		if b.fallback == 0 {
			fallback = "by machine"
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s to %s |", b.key, fallback, decimal(b.low), decimal(b.high)))
	}
	return rows
}

func TestManualGivesEveryKey(t *testing.T) {
	text := page(t, "configuration.md")
	for _, table := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[serverTable](), reflect.TypeFor[checkerTable](),
		reflect.TypeFor[Fleet](), reflect.TypeFor[Sandbox]()} {
		for _, field := range reflect.VisibleFields(table) {
			if key := field.Tag.Get("toml"); len(key) > 1 && !strings.Contains(text, "`"+key+"`") && !strings.Contains(text, "`["+key+"]`") {
				t.Errorf("%s is not described", key)
			}
		}
	}
}
