package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// ownEdits are edits of this repository's history. Each commit costs a start of
// gopls, so they come from one.
const ownEdits = `
	71db85e:actors/dependents.go 71db85e:actors/users.go 71db85e:test/servers/member_test.go
`

func TestOwnHistoryAgreesWithTheTypeChecker(t *testing.T) {
	root, err := filepath.Abs("../..")
	kit.Check(t, err)
	if _, err := output(t.Context(), root, "git", "cat-file", "-e", "8bf81dd^{commit}"); err != nil {
		kit.Missing(t, "this repository's Git history")
	}
	outcomes, err := replay(t.Context(), options{
		checkout: root, from: "8bf81dd", only: ownEdits, preset: "gopls", server: kit.Program(t, "gopls"),
		// Today's modules are in the cache, as this test was built with them.
		prepare: fmt.Sprintf("cp %q/go.mod %[1]q/go.sum .", root),
	}, t.Output())
	kit.Check(t, err)
	sum := summarize(outcomes)
	if !sum.agrees() || sum.beyond > 0 || sum.elsewhere == 0 {
		t.Errorf("want errors in other files, and all of them reported, with no other:%s", sum)
	}
}
