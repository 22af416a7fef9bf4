package json

import (
	"os"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOnlyKnownReadersAllowComments(t *testing.T) {
	preset, err := os.ReadFile("presets/71-json.toml")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"tsconfig.app.json":      true,
		"web/base.tsconfig.json": true,
		"global.json":            true,
		"apps/shop/project.json": true,
		"chartsConfig.json":      false,
		"messages/global.json":   false,
		"messages/project.json":  false,
	} {
		got := false
		for line := range strings.Lines(string(preset)) {
			glob, found := strings.CutSuffix(strings.TrimSpace(line), `" = "jsonc"`)
			if found && doublestar.MatchUnvalidated(glob[1:], strings.ToLower(path)) {
				got = true
			}
		}
		if got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
