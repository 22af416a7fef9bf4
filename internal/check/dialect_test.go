package check

import (
	"testing"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestAQueryKnowsTheEarlierTextOfAChangedFile(t *testing.T) {
	const before, now = "{}\n", "// net\n{}\n"
	d := diagnosis{}
	d.Path, d.File = "prices.json", &workspace.File{Text: now}
	changes := []account.Change{{Path: d.Path, Start: imports.Known(before), Latest: imports.Known(now)}}
	if got := textBeforeChanges(d, changes); got != before {
		t.Errorf("changed: got %q", got)
	}
	if got := textBeforeChanges(d, nil); got != "" {
		t.Errorf("unchanged: got %q", got)
	}
}
