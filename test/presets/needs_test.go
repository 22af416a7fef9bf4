package presets_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These tests are about a preset that lacks something: it must say so, with the cure.

func unavailable(t *testing.T, server lspfleet.ServerConfig, wants ...string) {
	t.Helper()
	s := readSample(t, server.Preset)
	s.Packages, server.TimeoutSeconds = nil, *patience
	cfg := lspfleet.Config{Servers: []lspfleet.ServerConfig{server}, Limits: lspfleet.Limits{WriteWaitSeconds: float64(*patience)}}
	report, err := kit.Session(t, kit.Engine(t, cfg), s.write(t, state{fault: 1})).AfterWrite(t.Context(), s.File)
	kit.Check(t, err)
	kit.Equal(t, "the status of "+report.String(), report.Status, messages.Unavailable)
	kit.Contains(t, report.String(), wants...)
}

func TestMissingHelperGivesTheCure(t *testing.T) {
	kit.Slow(t)
	for _, p := range preset.All() {
		if p.Helpers != nil {
			// A PATH with the server and Node, and nothing else.
			path := t.TempDir()
			for _, name := range []string{p.Command, "node"} {
				kit.Check(t, os.Symlink(kit.Program(t, name), filepath.Join(path, name)))
			}
			unavailable(t, lspfleet.ServerConfig{Preset: p.Name, Env: map[string]string{"PATH": path}}, p.Helpers[0], p.Install)
		}
	}
}

func TestWorkspaceCodeIsTheOperatorsChoice(t *testing.T) {
	kit.Slow(t)
	for _, p := range preset.All() {
		if p.NeedsWorkspaceCode != nil {
			kit.Program(t, p.Command)
			unavailable(t, lspfleet.ServerConfig{Preset: p.Name}, "run_workspace_code = true")
		}
	}
}

func TestProjectWithoutESLintIsNotClean(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	kit.Program(t, "vscode-eslint-language-server")
	unavailable(t, lspfleet.ServerConfig{Preset: "eslint", RunWorkspaceCode: true}, "npx eslint")
}
