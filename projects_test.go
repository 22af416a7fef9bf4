package lspfleet_test

import (
	"fmt"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestFilesByServerFollowsEachProjectsChoice(t *testing.T) {
	dir := kit.Workspace(t, "-- a.ts --\n-- a.py --\n-- old/a.ts --\n-- old/package.json --\n"+`{"dependencies": {"typescript": "5"}}`)
	var cfg lspfleet.Config
	for _, preset := range []string{"typescript", "typescript-language-server", "vue", "ruff"} {
		cfg.Servers = append(cfg.Servers, lspfleet.ServerConfig{Preset: preset})
	}
	files, err := kit.Engine(t, cfg).FilesByServer(t.Context(), dir)
	kit.Check(t, err)
	const want = "map[:[a.py old/package.json] ruff:[a.py] typescript:[a.ts] typescript-language-server:[old/a.ts]]"
	kit.Equal(t, "the files", fmt.Sprint(files), want)
}
