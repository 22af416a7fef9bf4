package checker_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/checker"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/test/kit"
)

// plan gives the jobs of tsc for a change, in a workspace that ignores only node_modules.
func plan(t *testing.T, root string, changed ...string) []verdict.Job {
	t.Helper()
	return planFor(t, config.Checker{Preset: "tsc", Command: kit.Program(t, "tsc")}, root, changed...)
}

func planFor(t *testing.T, keys config.Checker, root string, changed ...string) []verdict.Job {
	t.Helper()
	var files []string
	kit.Check(t, fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(file, "node_modules/") {
			files = append(files, file)
		}
		return err
	}))
	w, err := workspace.Open(root, workspace.Policy{MaxFileBytes: 1 << 20})
	kit.Check(t, err)
	i := slices.IndexFunc(checker.Presets, func(p verdict.Preset) bool { return p.Name == keys.Preset })
	place := toolchain.Place{Root: root, Untrusted: []string{root}, Scratch: t.TempDir()}
	jobs, err := checker.Presets[i].Plan(t.Context(), verdict.Planning{
		Checker: keys,
		State:   verdict.NewState(w, files),
		Changed: changed,
		Enabled: func(string) (config.Checker, bool) { return config.Checker{}, false },
		NewKit:  func() *toolchain.Kit { return lang.NewFinder().NewKit(keys, place) },
	})
	kit.Check(t, err)
	return jobs
}

func folders(jobs []verdict.Job) string {
	var names []string
	for _, job := range jobs {
		names = append(names, strings.TrimSuffix(job.Project, "/tsconfig.json"))
	}
	return strings.Join(names, " ")
}

const monorepo = `
-- tsconfig.json --
// With no sources of its own, it is only a base.
{"exclude": ["shared"], "compilerOptions": {"paths": {"~core/*": ["./core/src/*"], "~leaf/*": ["./leaf/*"]},},}
-- package.json --
{}
-- core/tsconfig.json --
{"extends": "../tsconfig", "include": ["src"]}
-- core/package.json --
{"name": "@shop/core"}
-- core/src/price.ts --
/// <reference path="../../types/env.d.ts" />
export * from "../../shared/round.js";
-- core/src/tax.ts --
-- shared/round.ts --
import digits from "./digits.json";
-- shared/unused.ts --
-- aliased/tsconfig.json --
{"extends": "../tsconfig.json"}
-- aliased/main.ts --
await import(/* lazy */ "~core/price");
-- named/tsconfig.json --
{"extends": "@shop/settings", "compilerOptions": {"typeRoots": ["../typings"]}}
-- named/package.json --
{"dependencies": {"engine": "workspace:@shop/core@*"}}
-- named/node_modules/engine/index.d.ts --
-- named/main.ts --
-- settings/package.json --
{"name": "@shop/settings", "tsconfig": "strict.json"}
-- settings/strict.json --
{"include": ["${configDir}/*.ts"]}
-- site/tsconfig.json --
{}
-- site/yarn.lock --
-- site/package.json --
{"dependencies": {"@shop/core": "1.0.0"}}
-- site/node_modules/@shop/core/index.d.ts --
-- referring/tsconfig.json --
{"references": [{"path": "../core"}]}
-- leaf/tsconfig.json --
{"extends": "../tsconfig.json"}
-- leaf/main.ts --
-- leaf/test/fixtures/wrong/tsconfig.json --
{}
-- hints/jsconfig.json --
{}
-- hints/a.js --
-- checked/jsconfig.json --
{}
-- checked/a.js --
// @ts-check
`

func TestPlanSees(t *testing.T) {
	root := kit.Workspace(t, strings.ReplaceAll(monorepo, "-- shared/round.ts --\n", "-- shared/round.ts --\n\ufeff"))
	kit.Check(t, os.MkdirAll(filepath.Join(root, "node_modules/@shop"), 0o755))
	kit.Check(t, os.Symlink("../../settings", filepath.Join(root, "node_modules/@shop/settings")))
	kit.Check(t, os.Symlink("../linked", filepath.Join(root, "leaf/link")))
	kit.Write(t, root, "linked/data.json", "{}")
	for changed, want := range map[string]string{
		"leaf/main.ts":                  "leaf",
		"leaf/test/fixtures/wrong/a.ts": "leaf",
		"linked/data.json":              "leaf",
		"leaf/README.md":                "",
		"core/src/tax.ts":               "core named referring",
		"core/src/price.ts":             "core aliased named referring",
		"shared/digits.json":            "aliased core named referring",
		"types/env.d.ts":                "aliased core named referring",
		"shared/unused.ts":              "",
		"typings/new/index.d.ts":        "named",
		"settings/strict.json":          "named",
		"named/node_modules/x/a.d.ts":   "named",
		"tsconfig.json":                 "aliased core leaf referring",
		"yarn.lock":                     "aliased core leaf named referring site checked/jsconfig.json",
		"hints/a.js":                    "",
		"checked/a.js":                  "checked/jsconfig.json",
	} {
		jobs := plan(t, root, changed)
		kit.Equal(t, "the projects that see "+changed, folders(jobs), want)
		if slices.ContainsFunc(jobs, func(job verdict.Job) bool { return job.Run == nil || !job.Sees(changed) }) {
			t.Errorf("%s: got %+v", changed, jobs)
		}
	}

	kit.Write(t, root, "leaf/main.ts", `import "../shared/unused";`)
	kit.Equal(t, "the projects after a new import", folders(plan(t, root, "shared/unused.ts")), "leaf")
}

func TestProjectsThatAreNotSetUpMakeOneGap(t *testing.T) {
	root := kit.Workspace(t, `
-- package.json --
{"workspaces": {"packages": ["*", "!example"]}}
-- example/tsconfig.json --
{}
-- example/package.json --
{"dependencies": {"lib": "^1.0.0"}}
-- lib/tsconfig.json --
{}
-- lib/package.json --
{"name": "lib", "devDependencies": {"vitest": "1"}}
-- lib/a.ts --
-- one/tsconfig.json --
{}
-- one/package.json --
{"dependencies": {"lib": "*"}}
-- two/tsconfig.json --
{"extends": "./.generated/tsconfig.json"}
-- two/a.ts --
import "../lib/a";
`)
	jobs := plan(t, root, "lib/a.ts")
	kit.Equal(t, "the jobs", folders(jobs), "lib one")
	if jobs[0].Run == nil || jobs[1].Run != nil || len(jobs[1].Gaps) != 1 {
		t.Fatalf("got %+v", jobs)
	}
	kit.Contains(t, jobs[1].Gaps[0].Text+jobs[1].Gaps[0].Cure, "one/tsconfig.json and 1 more", "npm install")
}

func TestALinkedPackageIsSeenWithNoLockFile(t *testing.T) {
	root := kit.Workspace(t, `
-- web/package.json --
{"workspaces": ["*"]}
-- web/app/tsconfig.json --
{}
-- web/app/package.json --
{"dependencies": {"lib": "*"}}
-- web/lib/package.json --
{"name": "lib"}
-- web/lib/a.ts --
-- web/node_modules/other/index.d.ts --
`)
	kit.Check(t, os.Symlink("../lib", filepath.Join(root, "web/node_modules/lib")))
	kit.Equal(t, "the jobs", folders(plan(t, root, "web/lib/a.ts")), "web/app")
}

func TestOnlyRequirementsAreDependencies(t *testing.T) {
	jobs := plan(t, kit.Workspace(t, "-- tsconfig.json --\n{}\n"), "a.ts")
	part := jobs[0].Dependencies[0].Part
	kit.Equal(t, "no requirements", part(`{"name": "a", "dependencies": {}}`), part(""))
	kit.Equal(t, "another order", part(`{"dependencies": {"a": "1", "b": "1"}}`), part("\ufeff"+`{"dependencies":{"b":"1","a":"1"}}`))
	if part(`{"devDependencies": {"a": "1"}}`) == part(`{"devDependencies": {"a": "2"}}`) {
		t.Error("an upgrade changes nothing")
	}
}
