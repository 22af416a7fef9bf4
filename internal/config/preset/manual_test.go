package preset_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config/preset"
)

const manual, header = "../../../docs/servers.md", "| Preset | Files | Install |\n|---|---|---|\n"

// A preset needs no row, so that a new language touches only its own folder. A row that
// is there must be right.
func TestManualsRowsAreThoseOfThePresets(t *testing.T) {
	var rows []string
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
		rows = append(rows, fmt.Sprintf("| %s | `%s` | `%s` |\n", name, strings.Join(files, " "), p.Install))
	}
	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	table := regexp.MustCompile(regexp.QuoteMeta(header) + `((?:\|.*\n)+)`).FindStringSubmatch(string(page))
	if table == nil {
		t.Fatalf("%s has no table of presets", manual)
	}
	left := rows
	for row := range strings.Lines(table[1]) {
		i := slices.Index(left, row)
		if i < 0 {
			t.Fatalf("%s has the row\n%swhich is wrong or out of order. The presets are:\n%s", manual, row, strings.Join(rows, ""))
		}
		left = left[i+1:]
	}
}
