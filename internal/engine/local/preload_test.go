package local

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/supervisor"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestGuessOfWhereTheAgentWillWrite(t *testing.T) {
	cfg, err := config.Parse([]byte(`lsp_servers = [
		{name = "main", command = "m", extensions = ["m"], project_files = ["project"]},
		{name = "rare", command = "r", extensions = ["r"]},
		{name = "unused", command = "u", extensions = ["u"]},
	]`))
	if err != nil {
		t.Fatal(err)
	}
	c, err := catalog.Build(cfg)
	if err != nil {
		t.Fatal(err)
	}
	files := strings.Fields(`a/project a/1.m a/x/1.m a/x/2.m a/x/3.m  b/project b/1.m b/2.m  c/project c/1.m  d/project d/1.m
		e/project e/1/1.m e/2/1.m e/3/1.m e/4/1.m e/5/1.m e/6/1.m e/7/1.m  tools/1.r
		testdata/1.m testdata/2.m testdata/3.m testdata/4.m testdata/1.u testdata/2.u testdata/3.u`)
	for _, row := range []struct{ name, folder, uncommitted, recent, want string }{
		{"with no clue, one project", ".", "", "", "main [a/x/1.m a/1.m]"},
		{"uncommitted before recent", ".", "c/1.m", "b/2.m", "main [c/1.m b/2.m]"},
		{"the busiest folders first, one file of each", ".", "", "c/1.m b/2.m b/1.m", "main [b/2.m c/1.m]"},
		{"the busiest file of a folder", ".", "", "b/2.m b/1.m b/1.m", "main [b/1.m]"},
		{"few projects", ".", "", "a/1.m b/1.m c/1.m d/1.m a/x/2.m", "main [a/1.m b/1.m c/1.m a/x/2.m]"},
		{"few folders", "e", "", "", "main [e/1/1.m e/2/1.m e/3/1.m e/4/1.m e/5/1.m e/6/1.m]"},
		{"no deleted file or fixture", ".", "", "b/gone.m testdata/1.m b/1.m", "main [b/1.m]"},
		{"the agent's folder first", "b", "c/1.m", "", "main [b/1.m]"},
		{"a rare language in the agent's folder", "tools", "", "c/1.m", "main [c/1.m] rare [tools/1.r]"},
		{"a rare language with uncommitted changes", ".", "tools/1.r", "c/1.m", "main [c/1.m] rare [tools/1.r]"},
		{"no rare language for a commit", ".", "", "tools/1.r c/1.m", "main [c/1.m]"},
	} {
		clues := supervisor.Clues{Files: files, Uncommitted: strings.Fields(row.uncommitted), Recent: strings.Fields(row.recent)}
		var got []string
		for _, load := range guess(c, clues, row.folder) {
			got = append(got, fmt.Sprint(load.Server.Name, " ", load.Files))
		}
		if strings.Join(got, " ") != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}
