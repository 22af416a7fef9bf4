package actors

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestAServerThatRunsWorkspaceCodeHasNoRepositoryTemplate(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, runsCode := range []bool{false, true} {
		s := &shared{Launch: job.Launch{
			Workspace: &workspace.Workspace{Root: root},
			Server:    &catalog.Server{Server: config.Server{RunWorkspaceCode: runsCode}},
			Install:   toolchain.Install{Caches: []toolchain.Cache{{Name: "cache"}}},
		}}
		if hasOne := s.repository() != nil; hasOne == runsCode {
			t.Errorf("with run_workspace_code = %t, has a template = %t", runsCode, hasOne)
		}
	}
}
