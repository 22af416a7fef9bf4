package checker_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

// options keep a run short.
const options = `"strict": true, "module": "preserve", "lib": ["es5"], "types": [], "skipLibCheck": true`

// A trial is a workspace, and a session that has checkers and no server.
type trial struct {
	*testing.T
	root    string
	session *lspfleet.Session
}

func newTrial(t *testing.T, archive string) *trial {
	return &trial{T: t, root: kit.Workspace(t, strings.ReplaceAll(archive, "OPTIONS", options))}
}

// tool is a path in the folder that .ci/install fills.
func tool(t *testing.T, name string) string {
	t.Helper()
	kit.Slow(t)
	path := filepath.Join(kit.ToolsDir(), name)
	if _, err := os.Stat(path); err != nil {
		kit.Missing(t, name)
	}
	return path
}

func (t *trial) start(backend string, checkers ...lspfleet.CheckerConfig) {
	cfg := lspfleet.Config{Checkers: checkers, Limits: lspfleet.Limits{TimeoutSeconds: 300}}
	cfg.Sandbox.Backend = backend
	if backend == "unconfined" {
		cfg.Sandbox.AcceptGaps = []sandbox.Gap{"workspace-code"}
	}
	t.session = kit.Session(t, kit.Engine(t, cfg), t.root)
}

// ownChecker links the pinned frameworks into the project, and lets their checker run.
func (t *trial) ownChecker(preset string) lspfleet.CheckerConfig {
	packages := tool(t.T, "frameworks/node_modules")
	entries, err := os.ReadDir(packages)
	kit.Check(t, err)
	kit.Check(t, os.MkdirAll(filepath.Join(t.root, "node_modules"), 0o755))
	for _, entry := range entries {
		kit.Check(t, os.Symlink(filepath.Join(packages, entry.Name()), filepath.Join(t.root, "node_modules", entry.Name())))
	}
	return lspfleet.CheckerConfig{Preset: preset, RunWorkspaceCode: true, ReadPaths: []string{packages}}
}

// operatorsTSC is a checker whose PATH has one of the pinned versions.
func (t *trial) operatorsTSC(folder string) lspfleet.CheckerConfig {
	path := []string{tool(t.T, folder+"/node_modules/.bin"), filepath.Dir(kit.Program(t, "node"))}
	return lspfleet.CheckerConfig{Preset: "tsc", Env: map[string]string{"PATH": strings.Join(path, string(os.PathListSeparator))}}
}

func (t *trial) edit(file, old, text string) {
	t.Helper()
	kit.Check(t, t.session.BeforeWrite(t.Context(), file))
	before := read(t.T, t.root, file)
	kit.Contains(t, before, old)
	kit.Write(t, t.root, file, strings.Replace(before, old, text, 1))
	_, err := t.session.AfterWrite(t.Context(), file)
	kit.Check(t, err)
}

// want ends a turn, which must have just these errors, as "PATH:LINE CODE", and then these gaps.
func (t *trial) want(want ...string) messages.Report {
	t.Helper()
	report, err := t.session.Review(t.Context())
	kit.Check(t, err)
	var got []string
	for _, d := range report.Diagnostics {
		if d.Severity == messages.SeverityError {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d %s", d.Path, d.Line, d.Code)))
		}
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q:\n%s\n%+v", got, want, report, report.Gaps)
	}
	return report
}

const shop = `
-- .gitignore --
node_modules
-- tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- price.ts --
export function price(item: string) { return item.length; }
-- main.ts --
import { price } from "./price";
price("tea");
export const old: string = 1;
`

var defaultBackend = kit.Backends()[0]

func TestTSCFindsOnlyNewErrors(t *testing.T) {
	for _, c := range []struct{ folder, backend, version string }{
		{"frameworks", defaultBackend, "5.9.3"},
		{"ts7", kit.Backends()[len(kit.Backends())-1], "7.1.2"},
		{"ts7", "unconfined", "7.1.2"},
	} {
		t.Run(c.version+" "+c.backend, func(t *testing.T) {
			t.Parallel()
			s := newTrial(t, shop)
			kit.Write(t, s.root, "tsconfig.json", "\ufeff{\r\n// Settings\r\n\"compilerOptions\": {"+options+"}}\r\n")
			s.start(c.backend, s.operatorsTSC(c.folder))
			s.edit("price.ts", "item: string", "item: string, count: number")
			kit.Equal(t, "the version", s.want("main.ts:2 2554").Verdicts[0].Version, c.version)
			s.edit("main.ts", `"tea"`, `"tea", 1`)
			s.want()
		})
	}
}

func TestOldSyntaxErrorHidesTheRest(t *testing.T) {
	t.Parallel()
	s := newTrial(t, shop+"-- broken.ts --\nexport const a = (;\n")
	s.start(defaultBackend, s.operatorsTSC("ts7"))
	s.edit("price.ts", "item.length", "item.length + 1")
	s.want("not_judged")
}

// The checker, and not the parser, finds a "break" with no loop, though the code is like the parser's.
func TestOldErrorOfGrammarHidesNothing(t *testing.T) {
	t.Parallel()
	s := newTrial(t, strings.Replace(shop, "export const old: string = 1;", "break;", 1))
	s.start(defaultBackend, s.operatorsTSC("ts7"))
	s.edit("price.ts", "item: string", "item: string, count: number")
	s.want("main.ts:2 2554")
}

func TestReferencesAreBuiltFromTheJudgedState(t *testing.T) {
	for _, folder := range []string{"frameworks", "ts7"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			s := newTrial(t, `
-- .gitignore --
dist
*.tsbuildinfo
-- lib/tsconfig.json --
{"compilerOptions": {OPTIONS, "composite": true, "outDir": "dist"}}
-- lib/price.ts --
export function price(item: string) { return item.length; }
-- app/tsconfig.json --
{"compilerOptions": {OPTIONS, "noEmit": true}, "references": [{"path": "../lib"}]}
-- app/main.ts --
import { price } from "../lib/price";
import { tax } from "../tax";
price("tea") + tax;
-- tax.ts --
export const tax = 1;
`)
			kit.Check(t, exec.Command(tool(t, folder+"/node_modules/.bin/tsc"), "--build", filepath.Join(s.root, "app")).Run())
			built := read(t, s.root, "lib/dist/price.d.ts")
			s.start(defaultBackend, s.operatorsTSC(folder))
			// To --build, app is still up to date.
			s.edit("tax.ts", "tax", "duty")
			s.want("app/main.ts:2 2305")
			s.edit("tax.ts", "duty", "tax")
			s.edit("lib/price.ts", "item: string", "item: string, count: number")
			s.want("app/main.ts:3 2554")
			kit.Equal(t, "the user's declarations", read(t, s.root, "lib/dist/price.d.ts"), built)
		})
	}
}

// The user's build info has an error whose text is altered, which only a run that starts from it can repeat.
func TestStartsFromTheUsersBuildInfo(t *testing.T) {
	if kit.Unconfined() {
		t.Skip("a tree of copies has other paths than the user's build info")
	}
	t.Parallel()
	s := newTrial(t, strings.Replace(shop, "export const old: string = 1;", "", 1)+"-- other.ts --\nexport const a: string = '';\n")
	s.start(defaultBackend, s.operatorsTSC("frameworks"))
	kit.Check(t, s.session.BeforeWrite(t.Context(), "other.ts"))
	kit.Write(t, s.root, "other.ts", "export const a: string = 1;\n")
	err := exec.Command(tool(t, "frameworks/node_modules/.bin/tsc"), "--project", s.root, "--noEmit", "--incremental").Run()
	if err == nil {
		t.Fatal("tsc found no error")
	}
	info := read(t, s.root, "tsconfig.tsbuildinfo")
	kit.Write(t, s.root, "tsconfig.tsbuildinfo", strings.Replace(info, "not assignable", "remembered", 1))
	_, err = s.session.AfterWrite(t.Context(), "other.ts")
	kit.Check(t, err)
	kit.Contains(t, s.want("other.ts:1 2322").Diagnostics[0].Message, "remembered")
}

func TestOwnTSCNeedsLeave(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		t.Run(fmt.Sprint(allowed), func(t *testing.T) {
			t.Parallel()
			s := newTrial(t, shop+`
-- node_modules/.bin/tsc --
#!/bin/sh
exec node  "$basedir/../typescript/bin/tsc" "$@"
-- node_modules/typescript/package.json --
{"version": "6.0.1"}
-- node_modules/typescript/bin/tsc --
#!/usr/bin/env node
console.log("the project's own ran");
process.exit(1);
`)
			checker := s.operatorsTSC("ts7")
			checker.RunWorkspaceCode = allowed
			s.start(defaultBackend, checker)
			s.edit("price.ts", "item: string", "item: string, count: number")
			if allowed {
				kit.Contains(t, s.want("checker_failed").Gaps[0].Text, "the project's own ran")
			} else {
				kit.Contains(t, s.want("main.ts:2 2554", "workspace_code").Gaps[0].Text, "7.1.2", "6.0.1")
			}
		})
	}
}

func TestMissingPackageIsAGapAndAnInventedOneAnError(t *testing.T) {
	t.Parallel()
	s := newTrial(t, shop+"-- package.json --\n"+`{"dependencies": {"zod": "4"}}`)
	s.start(defaultBackend, s.operatorsTSC("ts7"))
	s.edit("price.ts", "export", "import { z } from 'zod';\nimport { y } from 'invented';\nz.refine((value) => y);\nexport")
	kit.Contains(t, s.want("price.ts:2 2307", "unresolved").Gaps[0].Cure, "npm install")
}

func TestUninstalledExampleIsAGapOnlyWhenReached(t *testing.T) {
	t.Parallel()
	s := newTrial(t, shop+`
-- example/tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- example/package.json --
{"dependencies": {"zod": "4"}}
-- example/a.ts --
export { z } from "zod";
export { price } from "../price";
`)
	s.start(defaultBackend, s.operatorsTSC("ts7"))
	s.edit("main.ts", "tea", "coffee")
	s.want()
	s.edit("price.ts", "item.length", "item.length + 1")
	s.want("unresolved")
}

func TestBaseDoesNotJudgeTheProjectsBelowIt(t *testing.T) {
	t.Parallel()
	s := newTrial(t, shop+`
-- loose/tsconfig.json --
{"extends": "../tsconfig.json", "compilerOptions": {"strict": false}}
-- loose/a.ts --
export function f(x: number) { return x; }
`)
	s.start(defaultBackend, s.operatorsTSC("ts7"))
	s.edit("loose/a.ts", "x: number", "x")
	s.edit("price.ts", "item: string", "item")
	s.want("price.ts:1 7006")
}

// Each component has an old error, and calls price on its third line.
var components = map[string]struct{ preset, file, text string }{
	"vue":    {"vue-tsc", "A.vue", "<script setup lang=\"ts\">\nCALL\n</script>\n<template><p></p></template>\n"},
	"svelte": {"svelte-check", "A.svelte", "<script lang=\"ts\">\nCALL\n</script>\n<p></p>\n"},
	"astro":  {"astro-check", "A.astro", "---\nCALL\n---\n<p></p>\n"},
}

func componentTrial(t *testing.T, framework string) *trial {
	c := components[framework]
	s := newTrial(t, strings.Replace(shop, `price("tea");`, "", 1)+"-- package.json --\n"+`{"type": "module"}`)
	kit.Write(t, s.root, "tsconfig.json", `{"compilerOptions": {`+strings.Replace(options, "es5", "es2020", 1)+`}}`)
	const script = "import { price } from './price';\nprice('tea');\nconst old: string = 1;"
	kit.Write(t, s.root, c.file, strings.Replace(c.text, "CALL", script, 1))
	return s
}

func TestFrameworksFindOnlyNewErrors(t *testing.T) {
	backends := map[string]string{"vue": kit.Backends()[len(kit.Backends())-1], "svelte": "unconfined", "astro": defaultBackend}
	for framework, c := range components {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			s := componentTrial(t, framework)
			s.start(backends[framework], s.ownChecker(c.preset), s.operatorsTSC("ts7"))
			s.edit("price.ts", "item: string", "item: string, count: number")
			verdicts := s.want(c.file + ":3 2554").Verdicts
			if len(verdicts) != 1 || verdicts[0].Checker != c.preset {
				t.Errorf("the verdicts are %+v", verdicts)
			}
		})
	}
}

func TestFrameworksNeedLeave(t *testing.T) {
	for framework, c := range components {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			s := componentTrial(t, framework)
			checker := s.ownChecker(c.preset)
			checker.RunWorkspaceCode = false
			s.start(defaultBackend, checker, lspfleet.CheckerConfig{Preset: "tsc", Command: kit.Program(t, "tsc")})
			s.edit("price.ts", "export", "export { default as A } from './"+c.file+"';\nexport")
			report := s.want("workspace_code")
			kit.Contains(t, report.Gaps[0].Text, c.preset)
			if len(report.Verdicts) != 1 || report.Verdicts[0].Checker != "tsc" {
				t.Errorf("the verdicts are %+v", report.Verdicts)
			}
		})
	}
}

func read(t *testing.T, root, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, file))
	kit.Check(t, err)
	return string(data)
}
