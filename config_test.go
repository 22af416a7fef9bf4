package lspfleet_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

const (
	first  = "[[lsp_servers]]\nname = 'x'\ncommand = 'x'\nextensions = ['x']\n"
	second = "[capabilities.lsp.servers.y]\ncommand = 'y'\nextensions = ['.y']\n"
	on     = "[capabilities.lsp]\nenabled = true\n"
)

func TestConfigErrorsNameTheFix(t *testing.T) {
	server := func(keys string) string { return "[[lsp_servers]]\nname = 'x'\ncommand = 'x'\n" + keys }
	for text, says := range map[string]string{
		"safety = ":                    "line 1",
		"# \xe9\n":                     "UTF-8",
		"safety = 'lax'":               "choose from standard, strict",
		"extra_actions = ['rename']":   "choose from [search",
		"allow_hardlinks = ['./a/**']": "relative to the root",
		"a" + strings.Repeat(".a", 100_000) + " = 1":           "flatten",
		"a = " + strings.Repeat("{a=", 100_000):                "flatten",
		first + "comand = 'x'":                                 "unknown key lsp_servers.comand",
		first + "safety = 'strict'":                            "unknown key lsp_servers.safety",
		second + "arg = []":                                    "unknown key capabilities.lsp.servers.y.arg",
		on + "timeout = 1":                                     "unknown key capabilities.lsp.timeout",
		"[limits]\nmax = 1":                                    "unknown key limits.max",
		"[fleet]\nmax = 1":                                     "unknown key fleet.max",
		"[sandbox]\noff = true":                                "unknown key sandbox.off",
		on + "servers = ['go']":                                "[capabilities.lsp.servers.NAME]",
		"[[capabilities.lsp.servers]]\nname = 'x'":             "[capabilities.lsp.servers.NAME]",
		second + "name = 'z'":                                  "remove it",
		first + "env = ['A=b']":                                "a table of strings",
		first + "env = { A = 1 }":                              "a table of strings",
		first + "env = { 'A=' = 'b' }":                         `NAME = "value"`,
		first + "settings = 'a'":                               "give a table",
		first + "timeout_seconds = 0":                          "from 1 to 300",
		first + "timeout_seconds = 301":                        "from 1 to 300",
		first + "lifetime = 'day'":                             "choose from session, query",
		first + "preset = 'vim'":                               "choose from none, gopls",
		first + "read_paths = ['lib']":                         "give an absolute one",
		first + "empty_errors = ['']":                          "remove it",
		first + "unchecked_errors = ['']":                      "remove it",
		first + "checker = 'cargo'\nrun_workspace_code = true": `needs toolchain = "rust"`,
		first + "imports = 'cobol'":                            "choose from all, none, go",
		"[[lsp_servers]]\npreset = 'rust-analyzer'\nsettings.rust-analyzer = 1":  "settings.rust-analyzer is not a JSON object",
		first + "diagnostics = 'barrier'":                                        "give its method",
		first + "barrier = 'a/b'":                                                `need diagnostics = "barrier"`,
		first + "diagnostics = 'barrier'\nbarrier = 'a/b'\nbarrier_params = '{'": "barrier_params is not JSON",
		first + "quiet_ms = 5":                                                   `needs diagnostics = "quiet"`,
		first + "diagnostics = 'quiet'\nquiet_ms = -1":                           "give 1 to 60000",
		first + "ready_after = '('":                                              "ready_after is",
		first + "helpers = ['bin/lint']":                                         "helpers has the relative path",
		first + "language_ids = { '../*.x' = 'y' }":                              "language_ids has",
		first + first: "rename one",
		first + on + strings.ReplaceAll(second, ".y'", ".X'"): "diagnostics_only = true",
		server(""):                                                "give extensions",
		server("extensions = ['.c']"):                             `without the leading dot, as "c"`,
		server("extensions = ['c,h']"):                            "one extension an entry",
		server("files = ['[']"):                                   "give a glob",
		"[[lsp_servers]]\nname = 'x'":                             "give command",
		"[[lsp_servers]]\ncommand = 'x'":                          "give name",
		"[[lsp_servers]]\nname = 'a/b'":                           "rename it",
		"[[lsp_servers]]\npreset = 'gopls'\ncommand = './gopls'":  "give an absolute one",
		"[Limits]\nMax_Results = 0":                               "limits.max_results is 0; give a value from 1",
		"[limits]\nmax_reasks = -1":                               "from 0 to 100",
		"[limits]\nwrite_wait_seconds = nan":                      "from 0.001 to 300",
		on + "timeout_secs = 0":                                   "capabilities.lsp.timeout_secs is 0",
		on + "timeout_secs = 1\n[LIMITS]\nwrite_wait_seconds = 1": "keep one",
		on + "max_diagnostics = 1\n[limits]\nmax_diagnostics = 1": "keep one",
		"[fleet]\nidle_timeout_seconds = 0":                       "to 10000000",
		"[fleet]\nscratch_dir = 'tmp'":                            "give an absolute one",
		"[sandbox]\nbackend = 'none'":                             "choose from namespaces, landlock",
		"[sandbox]\naccept_gaps = ['all']":                        "choose from",
	} {
		_, err := lspfleet.ParseConfig([]byte(text))
		if kit.Code(err) != messages.CodeInvalidArgument || !strings.Contains(err.Error(), says) {
			t.Errorf("%.100q: got %v, want %q", text, err, says)
		}
	}
}

func TestABadCheckerNamesItsKey(t *testing.T) {
	const start, pattern = "[[checkers]]\nname = 'x'\ncommand = 'x'\n", "pattern = '(?P<path>.*): (?P<message>.*)'\n"
	const routed = start + "extensions = ['x']\n"
	for text, says := range map[string]string{
		routed + pattern + "marker = 'a'":         "unknown key checkers.marker",
		routed + pattern + "markers = ['../a']":   "markers has",
		routed + pattern + "timeout_seconds = 0":  "timeout_seconds is 0",
		routed + pattern + "memory_limit_mb = 1":  "memory_limit_mb is 1",
		routed + pattern + "read_paths = ['a']":   "read_paths has the relative path",
		routed + pattern + "env = ['A=1']":        "give a table of strings",
		routed + pattern + "format = 'sarif'":     "both pattern and format",
		routed + pattern + routed + pattern:       "two checkers have this name",
		routed:                                    "it has no pattern",
		routed + "format = 'json'":                `format is "json"`,
		routed + "pattern = '('":                  "pattern is not a regular expression",
		routed + "pattern = '(?P<path>.*)'":       "pattern needs the groups path and message",
		routed + "pattern = '(?P<file>.*)'":       `pattern has the group "file"`,
		start + pattern:                           "give extensions",
		"[[checkers]]\nname = 'x'\n" + pattern:    "give command",
		"[[checkers]]\npreset = 'gcc'":            `preset is "gcc"; choose from go`,
		"[[checkers]]\npreset = 'go'\n" + pattern: "remove those keys, or the preset",
	} {
		_, err := lspfleet.ParseConfig([]byte(text))
		if kit.Code(err) != messages.CodeInvalidArgument || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", text, err, says)
		}
	}
}

func TestLoadConfig(t *testing.T) {
	dir := t.TempDir()
	load := func(text string) (lspfleet.Config, error) {
		kit.Write(t, dir, "c.toml", text)
		return lspfleet.LoadConfig(filepath.Join(dir, "c.toml"))
	}
	const text = first + on + second
	want, err := load(text)
	kit.Check(t, err)
	for name, saved := range map[string]string{
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + text,
		"letter case":     strings.NewReplacer("capabilities.lsp", "Capabilities.LSP", "command", "Command").Replace(text),
		"largest":         text + strings.Repeat("\n", 1<<20-len(text)),
	} {
		if got, err := load(saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := load(strings.Repeat("\n", 1<<20+1)); kit.Code(err) != messages.CodeLimitExceeded || !strings.Contains(err.Error(), "c.toml") {
		t.Errorf("too large: %v", err)
	}
	for _, path := range []string{dir, filepath.Join(dir, "missing")} {
		if _, err := lspfleet.LoadConfig(path); kit.Code(err) != messages.CodeInvalidArgument || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestEveryPresetIsEnoughAlone(t *testing.T) {
	for _, p := range lspfleet.Presets() {
		if _, err := lspfleet.ParseConfig([]byte("[[lsp_servers]]\npreset = '" + p.Name + "'")); err != nil || p.Install == "" || len(p.Extensions) == 0 ||
			p.Name == "rust-analyzer" && !p.NeedsWorkspaceCode || p.Name == "gopls" && p.NeedsWorkspaceCode {
			t.Errorf("%+v: %v", p, err)
		}
	}
}
