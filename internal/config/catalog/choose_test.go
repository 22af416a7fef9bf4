package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
)

// catalogIn has some presets, which may all run the workspace's code.
func catalogIn(d langtest.Disk, presets string) *Catalog {
	d.Helper()
	var cfg config.Config
	for name := range strings.FieldsSeq(presets) {
		cfg.Servers = append(cfg.Servers, config.Server{Preset: name, RunWorkspaceCode: true})
	}
	c, err := Build(cfg)
	if err != nil {
		d.Fatal(err)
	}
	return c.In(d.Root)
}

func wantServers(t *testing.T, c *Catalog, want map[string]string) {
	t.Helper()
	for file, name := range want {
		got := ""
		if s := c.Navigator(file); s != nil {
			got = s.Name
		}
		if got != name {
			t.Errorf("%s goes to %q, want %q", file, got, name)
		}
	}
}

const (
	native, older = "typescript", "typescript-language-server"
	allOfNode     = "typescript typescript-language-server vue svelte astro svelte-typescript"
)

func TestVersionOfTypeScriptPicksTheServer(t *testing.T) {
	d := langtest.NewDisk(t, `
-- web/package.json --
{"devDependencies": {"typescript": "^5.9"}}
-- api/package.json --
{"devDependencies": {"typescript": "^7.0.0"}}
-- installed/package.json --
{"devDependencies": {"typescript": "^7.0.0"}}
-- installed/node_modules/typescript/package.json --
{"version": "6.0.3"}
-- web/node_modules/new/package.json --
{"devDependencies": {"typescript": "7"}}
-- pnpm/pnpm-workspace.yaml --
catalog:
  typescript: ^5.8.0
-- pnpm/a/package.json --
{"devDependencies": {"typescript": "catalog:"}}
`)
	d.Add("-- saved/package.json --\n\ufeff{\r\n\"devDependencies\": {\"typescript\": \"5\"}}\r\n")
	want := map[string]string{
		"web/src/a.ts": older, "web/A.TSX": older, "api/a.ts": native, "installed/a.js": older, "pnpm/a/a.ts": older, "saved/a.ts": older,
		"web/node_modules/new/index.d.ts": older, "a.ts": native, "../outside.ts": native,
	}
	wantServers(t, catalogIn(d, allOfNode), want)
	want["a.ts"], want["../outside.ts"] = older, older
	wantServers(t, catalogIn(d, older+" "+native), want)
	wantServers(t, catalogIn(d, native), map[string]string{"web/a.ts": native})
}

const components = `
-- package.json --
{"devDependencies": {"vue": "3", "svelte": "5", "astro": "5"}}
-- vue/package.json --
-- vue/src/App.vue --
-- vue/test/tsconfig.json --
-- svelte/package.json --
-- svelte/App.svelte --
-- astro/package.json --
-- astro/Page.astro --
-- astro/Island.vue --
-- user/package.json --
{"devDependencies": {"vue-tsc": "3"}}
-- plain/package.json --
-- plain/fixtures/Odd.vue --
`

func TestScriptsGoWithTheirComponents(t *testing.T) {
	d := langtest.NewDisk(t, components)
	wantServers(t, catalogIn(d, allOfNode), map[string]string{
		"vue/src/a.ts": "vue", "vue/test/a.ts": "vue", "user/a.ts": "vue", "svelte/a.js": "svelte-typescript", "astro/a.ts": "astro",
		"svelte/App.svelte": "svelte", "astro/Island.vue": "vue", "plain/fixtures/Odd.vue": "vue", "plain/a.ts": native, "a.ts": native,
	})
	wantServers(t, catalogIn(d, "vue svelte-typescript"), map[string]string{"vue/a.ts": "vue", "plain/a.ts": ""})

	// A server that cannot start takes nothing from one that can.
	c := build(t, `lsp_servers = [{ preset = "astro" }, { preset = "svelte-typescript" }, { preset = "typescript" }]`).In(d.Root)
	wantServers(t, c, map[string]string{"astro/a.ts": native, "svelte/a.ts": native, "astro/Page.astro": "astro"})
}

func TestProjectUsesOnlyItsOwnServers(t *testing.T) {
	c := catalogIn(langtest.NewDisk(t, components), allOfNode)
	for dir, want := range map[string][]string{".": {native}, "plain": {native}, "vue": {"vue"}, "svelte": {"svelte", "svelte-typescript"}} {
		var used []string
		for _, s := range c.Servers {
			if c.IsUsedIn(s, dir) {
				used = append(used, s.Name)
			}
		}
		if !slices.Equal(used, want) {
			t.Errorf("%s uses %q, want %q", dir, used, want)
		}
	}
}

func TestNoPresetSuitsDeno(t *testing.T) {
	d := langtest.NewDisk(t, `
-- tsconfig.json --
-- edge/deno.jsonc --
-- edge/member/package.json --
-- edge/site/tsconfig.json --
-- both/deno.json --
-- both/package.json --
-- both/tsconfig.json --
`)
	c := catalogIn(d, allOfNode)
	wantServers(t, c, map[string]string{"edge/src/a.ts": "", "edge/member/a.ts": "", "edge/site/a.ts": native, "both/a.ts": native})
	d.Says("the reason", c.WhyNoServer("edge/a.ts"), "deno check")
	if !c.LeavesTo(c.checkerNamed("deno"), "edge/a.ts") {
		t.Error("nothing checks its writes")
	}
	c = build(t, "lsp_servers = [{ preset = 'typescript' }]\ncheckers = [{ preset = 'deno' }]").In(d.Root)
	if deno := c.checkerNamed("deno"); !c.LeavesTo(deno, "edge/a.ts") || c.LeavesTo(deno, "a.ts") {
		t.Error("a table of its own changes which writes it checks")
	}

	c = build(t, `lsp_servers = [{ preset = "typescript" }, { name = "own", command = "deno", extensions = ["ts"] }]`).In(d.Root)
	wantServers(t, c, map[string]string{"edge/a.ts": "own", "a.ts": native})
	c = build(t, `lsp_servers = [{ preset = "typescript", files = ["edge/**"] }]`).In(d.Root)
	wantServers(t, c, map[string]string{"edge/a.ts": native})
}

func TestPythonsServerIsThatOfTheProjectsChecker(t *testing.T) {
	d := langtest.NewDisk(t, `
-- json/pyrightconfig.json --
-- json/member/pyproject.toml --
-- json/mypy/pyproject.toml --
[tool.mypy]
-- table/pyproject.toml --
[tool.basedpyright]
-- ty/ty.toml --
-- ty/.venv/pyvenv.cfg --
-- ty/.venv/bin/pyright --
-- installed/venv/pyvenv.cfg --
-- installed/venv/bin/pyright --
-- based/pyproject.toml --
[tool.pyright]
-- based/.venv/bin/pyright --
-- based/.venv/bin/basedpyright --
`)
	wantServers(t, catalogIn(d, "ty pyright basedpyright"), map[string]string{
		"a.py": "ty", "json/a.py": "pyright", "json/member/a.pyi": "pyright", "json/mypy/a.py": "ty", "table/a.py": "basedpyright",
		"ty/a.py": "ty", "installed/a.py": "pyright", "based/a.py": "basedpyright",
	})
	wantServers(t, catalogIn(d, "ty basedpyright"), map[string]string{"json/a.py": "basedpyright"})
	wantServers(t, catalogIn(d, "pyright ty"), map[string]string{"a.py": "pyright", "ty/a.py": "ty"})
}

func TestChoiceFollowsTheDisk(t *testing.T) {
	d := langtest.NewDisk(t, "-- package.json --\n"+`{"dependencies": {"vue": "3", "typescript": "*"}}`)
	c := catalogIn(d, allOfNode)
	const file = "app/src/a.ts"
	was := native
	for _, step := range []struct{ added, named, want string }{
		{"-- app/b.ts --", file, native},
		{"-- node_modules/typescript/package.json --\n" + `{"version": "5.9.3"}`, file, older},
		{"-- app/new/App.vue --", "app/new/App.vue", "vue"},
		{"-- app/deno.json --", "app/deno.json", ""},
		{"-- app/src/tsconfig.json --", file, "vue"},
	} {
		wantServers(t, c, map[string]string{file: was})
		d.Add(step.added)
		wantServers(t, c, map[string]string{file: was})
		if hasChanged := c.Reconsider(step.named); hasChanged != (step.want != was) {
			t.Errorf("after %q, a change is reported: %t", step.added, hasChanged)
		}
		was = step.want
	}
	wantServers(t, c, map[string]string{file: was})
}

func TestServersThatNothingTellsApartAreRefused(t *testing.T) {
	for _, servers := range [][]config.Server{
		{{Preset: "ty"}, {Name: "again", Preset: "ty"}},
		{{Preset: "gopls"}, {Name: "own", Command: "own", Extensions: []string{"go"}}},
	} {
		if _, err := Build(config.Config{Servers: servers}); err == nil || !strings.Contains(err.Error(), "also handles") {
			t.Errorf("%s beside %s: %v", servers[1].Name, servers[0].Preset, err)
		}
	}
}

func TestOperatorsRoutesHold(t *testing.T) {
	d := langtest.NewDisk(t, components)
	c := build(t, `lsp_servers = [{ preset = "vue", extensions = ["vue", "TS"] }]`).In(d.Root)
	wantServers(t, c, map[string]string{"plain/a.ts": "vue", "vue/a.ts": "vue", "plain/a.js": ""})
	if !c.IsUsedIn(c.Servers[0], "plain") {
		t.Error("the server of a project's scripts is not used there")
	}

	c = build(t, `lsp_servers = [{ preset = "vue" }, { name = "own", command = "own", extensions = ["ts"] }]`).In(d.Root)
	wantServers(t, c, map[string]string{"vue/a.ts": "own", "vue/App.vue": "vue"})

	c = build(t, `lsp_servers = [{ preset = "vue" }, { preset = "typescript", except_files = ["**/made/**"] }]`).In(d.Root)
	wantServers(t, c, map[string]string{"vue/made/a.ts": "", "vue/a.ts": "vue", "vue/made/App.vue": "vue"})
}

func TestComponentThatStaysRuledOutAsksOnlyItsProject(t *testing.T) {
	d := langtest.NewDisk(t, components)
	c := catalogIn(d, allOfNode)
	wantServers(t, c, map[string]string{"plain/a.ts": native, "vue/a.ts": "vue"})
	d.Add("-- vue/deno.json --")
	if c.Reconsider("plain/fixtures/Odd.vue") {
		t.Error("another project was asked again")
	}
	if !c.ReconsiderAll() {
		t.Error("that project has not changed")
	}
}

func TestCheckerTakesTheKeysOfItsOwnServer(t *testing.T) {
	c := build(t, `lsp_servers = [
		{ preset = "ty" },
		{ preset = "pyright", read_paths = ["~/env"], env = { VIRTUAL_ENV = "env" }, run_workspace_code = true },
	]`)
	for name, want := range map[string]bool{"pyright": true, "ty": false, "mypy": false} {
		k := c.checkerOfPreset(name)
		if k.RunWorkspaceCode != want || (len(k.ReadPaths) == 1) != want || (k.Env["VIRTUAL_ENV"] == "env") != want {
			t.Errorf("%s has %+v", name, k.Checker)
		}
		if k.Server.Preset != "ty" {
			t.Errorf("the first server of %s is %s", name, k.Server.Preset)
		}
	}
}
