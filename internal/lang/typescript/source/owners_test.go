package source

import (
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestOwnersAndEntrances(t *testing.T) {
	w := importstest.New(t, Rules, `
-- tsconfig.base.json --
{}
-- app/tsconfig.json --
{ "files": [], "references": [{ "path": "tsconfig.web.json" }, { "path": "tsconfig.node.json" }] }
-- app/tsconfig.web.json --
{ "extends": "../tsconfig.base.json", "include": ["src", "../listed"] }
-- app/tsconfig.node.json --
{ "files": ["build.ts"] }
-- app/src/main.ts --
import "../../shared/outer"
import "../beside"
-- app/build.ts --
-- app/beside.ts --
-- site/jsconfig.json --
{}
-- site/a.js --
import "../shared/inner"
-- shared/outer.ts --
import "./inner"
-- shared/inner.ts --
-- shared/unused.ts --
-- listed/a.ts --
`)
	var configs Configs
	for file, want := range map[string]struct{ owner, through string }{
		"app/src/main.ts":  {owner: "app/tsconfig.web.json"},
		"app/build.ts":     {owner: "app/tsconfig.node.json"},
		"site/a.js":        {owner: "site/jsconfig.json"},
		"app/beside.ts":    {},
		"shared/inner.ts":  {through: "app/src/main.ts"},
		"listed/a.ts":      {through: "app/src/main.ts"},
		"shared/unused.ts": {},
		"shared/absent.ts": {},
	} {
		owner, entrance := configs.Owner(w.Workspace, file), w.Entrance(file)
		if owner != want.owner || entrance.Through != want.through || !entrance.HasProjects {
			t.Errorf("%s has the owner %q and the entrance %+v, want %+v", file, owner, entrance, want)
		}
	}
	if importstest.New(t, Rules, "-- tsconfig.base.json --\n{}\n-- a.ts --\n").Entrance("a.ts").HasProjects {
		t.Error("a file that is only there to be extended passes for a project")
	}
}
