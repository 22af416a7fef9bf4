package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These tests have every server for TypeScript, as init writes them, and leave the choice to the projects.

// everyServer opens an archive, in which OPTIONS keep a check short. It links some pinned packages into the root.
func everyServer(t *testing.T, archive string, packages ...string) *project {
	kit.Slow(t)
	frameworks := filepath.Join(kit.ToolsDir(), "frameworks", "node_modules")
	var configs []lspfleet.ServerConfig
	for _, name := range []string{"typescript", "typescript-language-server", "vue", "svelte", "astro", "svelte-typescript"} {
		keys, _ := preset.Named(name)
		if name == "svelte" || name == "astro" {
			keys.Command = filepath.Join(kit.ToolsDir(), "web", "node_modules", ".bin", keys.Command)
		}
		program := keys.Command
		if !filepath.IsAbs(program) {
			program = kit.Program(t, program)
		} else if _, err := os.Stat(program); err != nil {
			kit.Missing(t, program)
		}
		configs = append(configs, lspfleet.ServerConfig{
			Preset: name, Command: program, Checker: "server", RunWorkspaceCode: true, ReadPaths: []string{frameworks},
		})
	}
	const options = `"strict": true, "module": "preserve", "lib": ["es2020"], "types": [], "skipLibCheck": true, "jsx": "preserve"`
	p := checkout(t, "typescript", strings.ReplaceAll(archive, "OPTIONS", options), configs...)
	for _, name := range packages {
		kit.Check(t, os.MkdirAll(filepath.Join(p.root, "node_modules"), 0o755))
		kit.Check(t, os.Symlink(filepath.Join(frameworks, name), filepath.Join(p.root, "node_modules", name)))
	}
	return p
}

// wantStarted names all the servers that have ever started.
func (p *project) wantStarted(names string) {
	p.t.Helper()
	var started []string
	for _, s := range p.ask(messages.Query{Action: messages.Status}).Servers {
		if s.Starts > 0 {
			started = append(started, s.Name)
		}
	}
	kit.Equal(p.t, "the servers that have started", strings.Join(started, " "), names)
}

// wantAnswer has the places of an answer about a name, as PATH:LINE.
func (p *project) wantAnswer(action messages.Action, name, places string) {
	p.t.Helper()
	result := p.ask(messages.Query{Action: action, Symbol: name})
	var got []string
	for _, l := range result.Locations {
		got = append(got, fmt.Sprintf("%s:%d", l.Path, l.Line))
	}
	for _, s := range result.Symbols {
		got = append(got, fmt.Sprintf("%s:%d", s.Path, s.Line))
	}
	if strings.Join(got, " ") != places || result.Incomplete || result.Note != "" {
		p.t.Errorf("%s of %s: want %s, got:\n%s", action, name, places, result)
	}
}

// wantBreaks makes an edit whose own report must have errors at some places, as PATH:LINE, and then undoes it.
func (p *project) wantBreaks(file, old, replacement, places string) messages.Report {
	p.t.Helper()
	report := p.edit(file, old, replacement)
	rest, err := p.session.Flush(p.t.Context())
	kit.Check(p.t, err)
	var got []string
	for _, d := range append(report.Diagnostics, rest.Diagnostics...) {
		got = append(got, fmt.Sprintf("%s:%d", d.Path, d.Line))
	}
	if strings.Join(got, " ") != places || report.Status != messages.Checked || report.Unresolved != nil {
		p.t.Errorf("%q in %s: want errors at %s, got:\n%s\n%s", replacement, file, places, report, rest)
	}
	if undone := p.edit(file, replacement, old); len(undone.Diagnostics)+undone.Standing > 0 {
		p.t.Errorf("%q in %s was undone, but:\n%s", replacement, file, undone)
	}
	return report
}

func TestEachProjectGetsTheServerOfItsTypeScript(t *testing.T) {
	t.Parallel()
	p := everyServer(t, `-- api/package.json --
{"devDependencies": {"typescript": "7"}}
-- api/tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- api/price.ts --
export function price(amount: number) { return amount; }
export function alone() { return 1; }
-- web/package.json --
{"devDependencies": {"typescript": "5"}}
-- web/tsconfig.json --
{"compilerOptions": {OPTIONS, "baseUrl": "src"}}
-- web/src/label.ts --
export function label(text: string) { return text; }
-- web/src/main.ts --
import { price } from "../../api/price";
import { label } from "label";
label("tea");
price(1);
export const old: string = 1;
-- edge/deno.json --
{}
-- edge/main.ts --
export const args = [];`)
	deno := p.edit("edge/main.ts", "[]", "Deno.args")
	kit.Equal(t, "the status of "+deno.String(), deno.Status, messages.Skipped)
	kit.Contains(t, deno.Note, "edge/main.ts was not checked", "deno check")
	p.wantStarted("")

	p.wantBreaks("web/src/label.ts", "text: string", "text: number", "web/src/main.ts:3")
	across := p.wantBreaks("api/price.ts", "amount: number", "amount: string", "web/src/main.ts:4")
	kit.Equal(t, "the completeness of "+across.String(), across.Complete(), true)
	p.wantAnswer(messages.References, "price", "api/price.ts:1 web/src/main.ts:1 web/src/main.ts:4")
	p.wantAnswer(messages.Callers, "price", "web/src/main.ts:4")
	p.wantAnswer(messages.Search, "price", "api/price.ts:1")
	p.wantStarted("typescript typescript-language-server")

	// An error goes with its file to the project's next server.
	p.edit("api/price.ts", "return 1", "return missing")
	p.edit("api/package.json", `"7"`, `"5"`)
	p.wantCaused(p.at("api/price.ts", "missing"))
	fixed := p.edit("api/price.ts", "return missing", "return 1")
	kit.Equal(t, "the server of "+fixed.String(), fixed.Files[0].Server, "typescript-language-server")
	p.wantCaused()
}

func TestLibraryIsAskedOfTheServerThatLedThere(t *testing.T) {
	t.Parallel()
	root := kit.Workspace(t, `-- web/package.json --
{"devDependencies": {"typescript": "5"}}
-- web/tsconfig.json --
{"compilerOptions": {"lib": ["es5"], "types": []}}
-- web/a.ts --
parseInt("1");`)
	cfg := lspfleet.Config{LibraryLocations: true, Limits: lspfleet.Limits{TimeoutSeconds: 240}}
	for _, name := range typeScriptCheckers {
		cfg.Servers = append(cfg.Servers, named(name).config(t))
	}
	p := &project{t: t, root: root, session: kit.Session(t, kit.Engine(t, cfg), root)}
	declared := p.ask(messages.Query{Action: messages.Definition, Path: "web/a.ts", Line: 1, Symbol: "parseInt"}).Locations[0]
	hover := p.ask(messages.Query{Action: messages.Hover, Path: declared.Path, Line: declared.Line, Symbol: "parseInt"}).Hover
	kit.Contains(t, hover, "radix")
	p.wantStarted("typescript-language-server")
}

func TestProjectFileStartsOnlyItsProjectsServer(t *testing.T) {
	t.Parallel()
	p := everyServer(t, `-- package.json --
{"devDependencies": {"typescript": "7"}}
-- tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- a.ts --
export const alone = 1;`)
	p.wantBreaks("package.json", `{"dev`, `{"type": "module", "dev`, "")
	p.wantBreaks("a.ts", "alone = 1", "alone: string = 1", "a.ts:1")
	p.wantAnswer(messages.Search, "alone", "a.ts:1")
	p.wantAnswer(messages.References, "alone", "a.ts:1")
	p.wantCaused()
	p.wantStarted("typescript")
	found, err := p.session.Projects(t.Context())
	kit.Check(t, err)
	if len(found) != 1 || found[0].Server != "typescript" {
		t.Errorf("the projects are %+v", found)
	}
}

// scripts go with a component that calls label in its script, and in its markup.
const scripts = `-- package.json --
{}
-- tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- label.ts --
export function label(amount: number) { return String(amount); }
`

func TestVueSharesAViewWithTypeScript(t *testing.T) {
	t.Parallel()
	p := everyServer(t, scripts+`-- Price.vue --
<script setup lang="ts">
import { label } from "./label";
defineProps<{ amount: number }>();
const free = label(0);
</script>
<template>{{ free }} {{ label(1) }}</template>
-- main.ts --
import { h } from "vue";
export const old: string = 1;`, "vue")
	p.wantNew(p.edit("main.ts", "export", "import Price from \"./Price.vue\";\nh(Price, { amount: 1 });\nexport"))
	for _, report := range []messages.Report{
		p.wantBreaks("Price.vue", "amount: number", "amount: string", "main.ts:3"),
		p.wantBreaks("label.ts", "amount: number", "amount: string", "Price.vue:4 Price.vue:6"),
	} {
		kit.Equal(t, "the completeness of "+report.String(), report.Complete(), true)
	}
	p.wantAnswer(messages.References, "label", "Price.vue:2 Price.vue:4 Price.vue:6 label.ts:1")
	p.wantAnswer(messages.Callers, "label", "Price.vue:4 Price.vue:6")
	p.wantAnswer(messages.Search, "label", "label.ts:1")
	p.wantAnswer(messages.Search, "free", "Price.vue:4")
	p.wantStarted("vue")
}

func TestSvelteSharesAViewWithTypeScript(t *testing.T) {
	t.Parallel()
	p := everyServer(t, scripts+`-- Price.svelte --
<script lang="ts" module>
  import { label } from "./label";
  export const stock: number = 1;
  const free = label(0);
</script>
<p>{free} {label(1)}</p>
-- main.ts --
import { stock } from "./Price.svelte";
export const count: number = stock;`, "svelte", "typescript")
	p.wantErrors("main.ts")
	p.wantNew(p.edit("label.ts", "amount: number", "amount: string"), p.at("Price.svelte", "label(0)"), p.at("Price.svelte", "label(1)"))
	p.wantNew(p.edit("Price.svelte", "stock: number = 1", "stock: string = ''"), p.at("main.ts", "count"))
	p.wantAnswer(messages.References, "label", "Price.svelte:2 Price.svelte:4 Price.svelte:6 label.ts:1")
	p.wantAnswer(messages.References, "stock", "Price.svelte:3 main.ts:1 main.ts:2")
	p.wantAnswer(messages.Callers, "label", "Price.svelte:4 Price.svelte:6")
	p.wantAnswer(messages.Search, "label", "label.ts:1")
	p.wantAnswer(messages.Search, "stock", "Price.svelte:3")
	p.wantStarted("svelte svelte-typescript")
}

func TestAstroSharesAViewWithTypeScript(t *testing.T) {
	t.Parallel()
	p := everyServer(t, scripts+`-- Price.astro --
---
import { label } from "./label";
export const stock: number = 1;
const free = label(0);
---
<p>{free} {label(1)}</p>
-- main.ts --
import { stock } from "./Price.astro";
export const count: number = stock;`, "astro")
	p.wantErrors("main.ts")
	p.wantNew(p.edit("Price.astro", "stock: number = 1", "stock: string = ''"), p.at("main.ts", "count"))
	p.wantAnswer(messages.Callers, "label", "Price.astro:4 Price.astro:6")
	p.wantStarted("astro")
}

// Before 5.6, tsserver does not answer the request to read its projects again.
func TestADeletedFileIsNoticedByAnOlderTypeScript(t *testing.T) {
	t.Parallel()
	p := everyServer(t, `-- package.json --
{"devDependencies": {"typescript": "5.5"}}
-- tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- label.ts --
export function label(text: string) { return text; }
-- main.ts --
import { label } from "./label";
label("tea");`)
	older := filepath.Join(kit.ToolsDir(), "ts5.5", "node_modules")
	if _, err := os.Stat(older); err != nil {
		kit.Missing(t, "TypeScript 5.5")
	}
	kit.Check(t, os.CopyFS(filepath.Join(p.root, "node_modules", "typescript"), os.DirFS(filepath.Join(older, "typescript"))))

	p.wantErrors("main.ts")
	report := p.change(func() { p.remove("label.ts") }, "label.ts")
	kit.Contains(t, report.String(), "main.ts:1:", "Cannot find module './label'")
	p.wantStarted("typescript-language-server")
}
