package catalog

import (
	"slices"
	"testing"
)

const optionalTables = `checkers = [
	{ preset = "mypy", optional = true, env = { A = "own" } },
	{ preset = "vue-tsc", optional = true },
]
`

func TestAnOptionalCheckerTakesWhatAServerWouldGiveIt(t *testing.T) {
	c := build(t, optionalTables+`lsp_servers = [
	{ preset = "ty", run_workspace_code = true, env = { A = "a", B = "b" }, read_paths = ["/lib"], memory_limit_mb = 999 },
]`)
	mypy := c.checkerNamed("mypy")
	hasKeys := mypy.Env["A"]+mypy.Env["B"] == "ownb" && slices.Contains(mypy.ReadPaths, "/lib") && mypy.Limits.MemoryLimitMB == 999
	if !hasKeys || !mypy.RunWorkspaceCode || mypy.Server.Preset != "ty" || c.LeavesTo(mypy, "a.py") {
		t.Errorf("%+v", mypy)
	}
	if err := build(t, optionalTables).Narrow(c); err != nil {
		t.Errorf("a child cannot leave the server out: %v", err)
	}
	if build(t, optionalTables+`lsp_servers = [{ preset = "ty", checker = "server" }]`).checkerNamed("mypy") != nil {
		t.Error("it judges in place of a server that is its own judge")
	}
}

func TestAnOptionalCheckerTakesTheWritesThatNoServerDoes(t *testing.T) {
	c := build(t, optionalTables+`lsp_servers = [{ preset = "typescript" }, { preset = "ruff" }]`)
	for _, row := range []struct {
		checker, path string
		want          bool
	}{{"mypy", "a.py", true}, {"mypy", "a.ts", false}, {"vue-tsc", "a.ts", false}, {"vue-tsc", "a.vue", true}, {"deno", "a.ts", false}} {
		if c.LeavesTo(c.checkerNamed(row.checker), row.path) != row.want {
			t.Errorf("want %+v", row)
		}
	}
}
