package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

func build(t *testing.T, text string) *Catalog {
	t.Helper()
	cfg, err := config.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	c, err := Build(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRoutesAndLanguages(t *testing.T) {
	c := build(t, `lsp_servers = [
	{ name = "lint", command = "x", extensions = ["ts"], diagnostics_only = true },
	{ name = "off", command = "x", extensions = ["ts"], enabled = false },
	{ name = "ts", command = "x", extensions = ["TS", "tsx", "mts"], language_id = "typescript", language_ids = { ".MTS" = "m", "Vite.*.ts" = "v" } },
	{ name = "long", command = "x", extensions = ["d.ts", "blade.php"] },
	{ name = "glob", command = "x", files = ["Dockerfile*", "src/**/*.lua", "gen/*.ts", "go.mod"] },
]`)
	for path, want := range map[string]string{
		"a/B.Ts": "typescript ts lint", "a.tsx": "typescriptreact ts", "a.mts": "m ts", "a/vite.config.ts": "v ts lint",
		"a.d.ts": "typescript long lint", "welcome.blade.php": "php long", "gen/a.ts": "typescript glob lint",
		"a/Dockerfile": "dockerfile glob", "Dockerfile.dev": "dockerfile glob", "src/a/main.lua": "lua glob",
		"main.lua": "", "ts": "", "a.cts": "", "a.ts/b": "",
	} {
		var got []string
		if s := c.Navigator(path); s != nil {
			got = append(got, s.Language(path))
		}
		for _, s := range c.ServersFor(path) {
			got = append(got, s.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestPresetsFillInWhatIsLeftOut(t *testing.T) {
	c := build(t, `extra_actions = ["Callers", "search"]
lsp_servers = [
	{ preset = "GoPls", timeout_seconds = 7, env = { A = "b" }, initialization_options = { own = 1 } },
	{ name = "c", command = "/usr/bin/clangd-19", args = ["--log=verbose"], extensions = ["c"] },
	{ name = "bare", preset = "none", command = "clangd", extensions = ["h"] },
]`)
	gopls, clangd, bare := c.Named("gopls"), c.Named("c"), c.Named("bare")
	if options := string(gopls.InitializationOptions); !strings.Contains(options, `"own":1`) || !strings.Contains(options, "pullDiagnostics") || gopls.Env["A"] != "b" || gopls.Env["GOPROXY"] != "off" {
		t.Errorf("not merged: %s, %v", options, gopls.Env)
	}
	if l := gopls.Limits; l.SlotWaitSeconds != 7 || l.StartTimeoutSeconds != 7 || l.QueryTimeoutSeconds != 7 || clangd.Limits.QueryTimeoutSeconds != 30 {
		t.Errorf("limits: %+v", l)
	}
	if !slices.Contains(clangd.Args, "--enable-config=false") || slices.Contains(clangd.Args, "--log=error") || clangd.Handles("a.cpp") || len(bare.Args) > 0 {
		t.Errorf("arguments: %q, %q", clangd.Args, bare.Args)
	}
	if got := c.Actions[len(basicActions):]; !slices.Equal(got, []messages.Action{messages.Search, messages.Callers}) {
		t.Errorf("actions: %v", got)
	}
	if c.Patient().Servers[0].Limits.QueryTimeoutSeconds != config.MaxTimeoutSeconds || gopls.Limits.QueryTimeoutSeconds != 7 {
		t.Error("Patient does not raise the time-outs of a copy")
	}
}

func TestOptionsMustBeAnObject(t *testing.T) {
	for _, options := range []string{"null", "[]", "{", ""} {
		if _, err := Build(config.Config{Servers: []config.Server{{Preset: "gopls", InitializationOptions: []byte(options)}}}); err == nil {
			t.Errorf("%q is accepted", options)
		}
	}
}

func TestCatalogIsFixedOnceBuilt(t *testing.T) {
	s := config.Server{Name: "x", Command: "x", Args: []string{"a"}, Extensions: []string{"a"}, Env: map[string]string{"A": "a"}, Settings: []byte(`{"a":1}`)}
	c, err := Build(config.Config{Servers: []config.Server{s}})
	s.Args[0], s.Extensions[0], s.Env["A"], s.Settings[2] = "b", "b", "b", 'b'
	if got := c.Servers[0]; err != nil || got.Args[0]+got.Extensions[0]+got.Env["A"]+string(got.Settings[2]) != "aaaa" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestNarrow(t *testing.T) {
	parent := build(t, `safety = "strict"
extra_actions = ["search"]
allow_hardlinks = ["a/**"]
limits = { max_results = 10, query_timeout_seconds = 100 }
lsp_servers = [{ preset = "gopls" }, { preset = "clangd" }]`)
	child := build(t, `library_locations = true
extra_actions = ["callers"]
allow_hardlinks = ["a/**", "**"]
limits = { max_results = 20, max_symbols = 1, timeout_seconds = 5, query_timeout_seconds = 50 }
lsp_servers = [{ preset = "clangd", timeout_seconds = 300, memory_limit_mb = 100000 }]`)
	if err := child.Narrow(parent); err != nil || !child.Strict || child.LibraryLocations || !slices.Equal(child.Actions, basicActions) || !slices.Equal(child.AllowHardlinks, []string{"a/**"}) {
		t.Errorf("%+v, %v", child, err)
	}
	l := child.Servers[0].Limits
	if got := []int{l.MaxResults, l.MaxSymbols, l.QueryTimeoutSeconds, l.MemoryLimitMB, child.Limits.QueryTimeoutSeconds}; !slices.Equal(got, []int{10, 1, 100, 4096, 50}) {
		t.Error(got)
	}
	for _, wider := range []string{`name = "other"`, `command = "/bin/gopls"`, `args = ["-x"]`, `env.A = "b"`, `read_paths = ["/a"]`, `settings.a = 1`, `run_workspace_code = true`} {
		if err := build(t, "[[lsp_servers]]\npreset = 'gopls'\n"+wider).Narrow(parent); err == nil {
			t.Errorf("a child may set %s", wider)
		}
	}
}

func TestMachineTables(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	f, err := Fleet(config.Fleet{MaxMemoryMB: 10 * smallServerMB, CacheDir: "~/c/"})
	if err != nil || f.MaxServers != 10 || f.MaxStarting < 2 || f.CacheDir != "/home/u/c" {
		t.Errorf("%+v, %v", f, err)
	}
	backend, err := Backend(config.Config{Sandbox: config.Sandbox{Backend: "Landlock", AcceptGaps: sandbox.Gaps()}})
	if landlock, ok := backend.(sandbox.Landlock); err != nil || !ok || !slices.Equal(landlock.AcceptGaps, sandbox.Gaps()) {
		t.Errorf("%+v, %v", backend, err)
	}
	if _, err := Backend(config.Config{Sandbox: config.Sandbox{AcceptGaps: sandbox.Gaps()}}); err == nil {
		t.Error("gaps are accepted for a backend that has none")
	}
}

func TestCargosSettingsAreAProjectFile(t *testing.T) {
	server := build(t, `lsp_servers = [{ preset = "rust-analyzer" }]`).Servers[0]
	for file, want := range map[string]bool{".cargo/config.toml": true, "app/.cargo/config": true, "app/config.toml": false} {
		if server.IsProjectFile(file) != want {
			t.Errorf("%s: want %t", file, want)
		}
	}
}
