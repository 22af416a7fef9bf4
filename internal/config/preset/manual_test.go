package preset_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config/preset"
)

var update = flag.Bool("update", false, "write the manual's table of presets")

const manual, header = "../../../docs/servers.md", "| Preset | Files | Install |\n|---|---|---|\n"

func TestManualListsThePresets(t *testing.T) {
	want := header
	for _, p := range preset.All() {
		name := "`" + p.Name + "`"
		if p.DiagnosticsOnly != nil {
			name += " (linter)"
		}
		if p.NeedsWorkspaceCode != nil {
			name += " †"
		}
		files := slices.Clone(p.Files)
		for _, extension := range p.Extensions {
			files = append(files, "."+extension)
		}
		want += fmt.Sprintf("| %s | `%s` | `%s` |\n", name, strings.Join(files, " "), p.Install)
	}
	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	got := regexp.MustCompile(regexp.QuoteMeta(header) + `(?:\|.*\n)*`).FindString(string(page))
	if *update && got != "" {
		err = os.WriteFile(manual, []byte(strings.Replace(string(page), got, want, 1)), 0o644)
	} else if got != want {
		t.Errorf("the table in %s is out of date; run go test ./internal/config/preset -update. It should be:\n%s", manual, want)
	}
	if err != nil {
		t.Fatal(err)
	}
}
