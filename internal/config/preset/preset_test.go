package preset_test

import (
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/config/preset"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachNameIsAWholeConfiguration(t *testing.T) {
	var names []string
	imports := map[string]string{}
	for _, p := range preset.All() {
		names = append(names, p.Name)
		c, err := catalog.Build(config.Config{Servers: []config.Server{{Preset: p.Name}}})
		if err != nil {
			t.Errorf("%s: %v", p.Name, err)
			continue
		}
		if got := c.Servers[0].PresetName; got != p.Name {
			t.Errorf("once resolved, %s has the preset %q", p.Name, got)
		}
		if canTell := p.UncheckedErrors != nil || p.UncheckedCodes != nil || p.PlantedFault != nil; canTell != (p.UncheckedReason != "") || p.Install == "" {
			t.Errorf("%s cannot say what to do about an unchecked file, or a missing program", p.Name)
		}
		if p.RunWorkspaceCode || p.Disabled || p.Preset != "" || p.TimeoutSeconds != 0 || p.MemoryLimitMB != 0 {
			t.Errorf("%s has a key that is the operator's alone", p.Name)
		}
		imports[p.Name] = c.Servers[0].Imports
	}
	want := map[string]string{
		"gopls": "go", "clangd": "c", "pyright": "python", "ty": "python", "ruff": "none",
		"typescript-language-server": "typescript", "typescript": "typescript", "rust-analyzer": "rust",
	}
	for name, rules := range want {
		if imports[name] != rules {
			t.Errorf("%s has imports = %q, want %q", name, imports[name], rules)
		}
	}
	if !slices.Equal(names, preset.Names()) {
		t.Errorf("the presets are %v, but their files are named %v", names, preset.Names())
	}
	for faster, other := range map[string]string{"ty": "pyright", "typescript": "typescript-language-server"} {
		if slices.Index(names, faster) > slices.Index(names, other) {
			t.Errorf("%s comes after %s", faster, other)
		}
	}
}

func TestPresetOfAServer(t *testing.T) {
	for _, c := range []struct{ preset, command, want string }{
		{"", "/usr/bin/clangd-19", "clangd"}, {"", "gopls.exe", "gopls"}, {"", "pyright-langserver", "pyright"}, {"", "tsc", "typescript"},
		{"", "pyright", ""}, {"", "my-gopls", ""}, {"TY", "", "ty"}, {"ty", "gopls", "ty"}, {config.NoPreset, "gopls", ""},
	} {
		built, err := catalog.Build(config.Config{Servers: []config.Server{{Name: "s", Preset: c.preset, Command: c.command, Extensions: []string{"x"}}}})
		if err != nil {
			t.Fatal(err)
		}
		if got := built.Servers[0].PresetName; got != c.want {
			t.Errorf("preset %q with command %q is %q, want %q", c.preset, c.command, got, c.want)
		}
	}
}
