package suite

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/shell"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds the program that runs a test, and how to give it one file.

// A tool is a program that runs tests. The zero value is one that is not known.
type tool struct {
	// program is also the start of the name of its settings, and of its package unless it is a runtime.
	program string
	// mode follows the program, and selects comes before files.
	mode, selects string
	isRuntime     bool
	// takesAnyName is set if it reads no argument as a glob or a regular expression.
	takesAnyName bool
	// prefersScript is set if projects often give it their settings as flags.
	prefersScript bool
	// module is imported by its tests alone.
	module string
	// folders are the names of those in which it takes every file for a test.
	folders []string
}

var tools = []tool{
	{program: "vitest", mode: " run", takesAnyName: true},
	{program: "jest", selects: " --runTestsByPath", takesAnyName: true, prefersScript: true, folders: []string{"__tests__"}},
	{program: "mocha", prefersScript: true, folders: []string{"test"}},
	{program: "ava", prefersScript: true, module: "ava"},
	{program: "playwright", mode: " test", module: "@playwright/test"},
	{program: "node", mode: " --test", isRuntime: true, prefersScript: true, module: "node:test", folders: []string{"test"}},
	{program: "bun", mode: " test", isRuntime: true, module: "bun:test"},
}

// isIn reports whether a script runs a tool.
func (t tool) isIn(script string) bool {
	words := strings.Fields(script)
	isForTests := !t.isRuntime || slices.Contains(words, strings.TrimSpace(t.mode))
	return slices.Contains(words, t.program) && isForTests
}

// toolOf finds a test's tool, and the folder to run it in. A package's test script counts most, then a tool's own
// settings, and then a dependency.
func (d *describer) toolOf(f affected.File) (string, tool) {
	candidates := tools
	own := slices.IndexFunc(tools, func(t tool) bool { return t.module != "" && slices.Contains(f.Imports, t.module) })
	if own >= 0 {
		candidates = tools[own : own+1]
	}
	for dir := range imports.Ancestors(f.Path) {
		m := d.manifests[dir]
		isScripted := func(t tool) bool { return t.isIn(m.Scripts["test"]) }
		isConfigured := func(t tool) bool {
			return slices.ContainsFunc(d.settings[dir], func(name string) bool {
				return !t.isRuntime && strings.HasPrefix(strings.TrimPrefix(name, "."), t.program) && !strings.Contains(name, ".setup.")
			})
		}
		isInstalled := func(t tool) bool { return !t.isRuntime && t.module == "" && m.dependsOn(t.program) }
		for _, fits := range []func(tool) bool{isScripted, isConfigured, isInstalled} {
			if i := slices.IndexFunc(candidates, fits); i >= 0 {
				return dir, candidates[i]
			}
		}
	}
	dir, _ := d.Nearest(f.Path, manifestName)
	if own >= 0 {
		return dir, tools[own]
	}
	return dir, tool{folders: []string{"test"}}
}

func (d *describer) addRunner(t *affected.Traits, f affected.File, dir string, with tool) {
	script := d.manifests[dir].Scripts["test"]
	_, isPlugAndPlay := d.Nearest(f.Path, ".pnp.cjs")
	all, some := "npm test", "npm test --"
	if isPlugAndPlay {
		all, some = "yarn test", "yarn test"
	}
	switch {
	case strings.Contains(f.Path, ".cy."):
		t.NotRun = "it is for Cypress"
		return
	case with.program == "" && script != "":
		t.Runner = affected.Runner{Dir: dir, All: all}
		return
	case with.program == "" && strings.Contains(f.Text, "Deno.test"):
		dir, _ = d.Nearest(f.Path, "deno.json", "deno.jsonc")
		with = tool{program: "deno", mode: " test", isRuntime: true}
	case with.program == "":
		t.NotRun = "its runner is not known"
		return
	}
	// A package manager passes arguments through another shell.
	isDirect := false
	takesFiles := with.prefersScript && with.isIn(script) && !strings.ContainsAny(script, "&|;") && !strings.Contains(script, "--watch")
	if !takesFiles {
		all, isDirect = d.launcher(dir, with, isPlugAndPlay)
		all += with.mode
		some = all
	}
	t.Runner = affected.Runner{Dir: dir, All: all, Some: some + with.selects}
	target := affected.Relative(dir, f.Path)
	if shell.IsPlain(target) || with.takesAnyName && isDirect {
		t.Target = target
	}
}

// launcher starts the project's own copy of a tool, and never downloads one.
func (d *describer) launcher(dir string, with tool, isPlugAndPlay bool) (command string, isDirect bool) {
	installed := "node_modules/.bin/" + with.program
	above, isInstalled := d.Nearest(dir+"/", installed)
	switch {
	case with.isRuntime:
		return with.program, true
	case isInstalled:
		return affected.FromAbove(above, dir, installed), true
	case isPlugAndPlay:
		return "yarn run " + with.program, false
	}
	return "npx --no-install " + with.program, false
}
