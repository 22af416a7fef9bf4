// Package checker knows the checkers of TypeScript: tsc, and those that add the components
// of Vue, Svelte and Astro to it.
//
// A project is a tsconfig.json or a jsconfig.json, or a file that one of them references. One
// checker judges it: its framework's if that can run, and otherwise tsc. Deno's projects are
// apart from all that (deno.go).
package checker

import (
	"context"
	"path"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/codes"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A checker is what differs among the presets.
type checker struct {
	name string
	// framework is the extension of its components, and the name of their server. tsc has none.
	framework string
	// command is its program, and pkg the package that provides it.
	command, pkg string
	// args are those of its main command.
	args func(*task) []string
	run  func(*task, context.Context, verdict.Runner) (verdict.Answer, error)
}

var tsc = checker{name: "tsc", command: "tsc", pkg: "typescript", args: (*task).tscArgs, run: (*task).runTSC}

// frameworks are in order of precedence: Astro's pages may hold the others' components.
var frameworks = []checker{
	{name: "astro-check", framework: "astro", command: "astro", pkg: "@astrojs/check", args: (*task).astroArgs, run: (*task).runAstro},
	{
		name: "svelte-check", framework: "svelte", command: "svelte-check", pkg: "svelte-check",
		args: (*task).svelteArgs, run: (*task).runSvelte,
	},
	{name: "vue-tsc", framework: "vue", command: "vue-tsc", pkg: "vue-tsc", args: (*task).tscArgs, run: (*task).runVue},
}

// Presets are the language's checkers.
var Presets = presets()

func presets() (list []verdict.Preset) {
	for _, c := range slices.Concat([]checker{tsc}, frameworks) {
		preset := verdict.Preset{
			Name:              c.name,
			Servers:           slices.Clone(scriptServers),
			Extensions:        slices.Clone(scriptExtensions),
			UsesWorkspaceCode: true,
			Plan:              c.plan,
		}
		if c.framework != "" {
			preset.Servers = append(preset.Servers, c.framework)
			preset.Extensions = append(preset.Extensions, c.framework)
		}
		list = append(list, preset)
	}
	deno := verdict.Preset{Name: "deno", Servers: scriptServers, Extensions: scriptExtensions, HasServerlessProjects: true, Plan: planDeno}
	return append(list, deno)
}

var (
	scriptServers       = []string{"typescript", "typescript-language-server", "svelte-typescript"}
	scriptExtensions    = []string{"ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"}
	componentExtensions = []string{"vue", "svelte", "astro"}
)

func isComponent(file string) bool {
	return slices.Contains(componentExtensions, filename.Extension(file))
}

func isSource(file string) bool {
	return slices.Contains(scriptExtensions, filename.Extension(file)) || isComponent(file)
}

// isInput reports whether a checker's answer can depend on a file of that name. One with no
// extension may be a folder, or a link to one.
func isInput(file string) bool {
	extension := filename.Extension(file)
	return isSource(file) || extension == "json" || extension == "" || slices.Contains(lockFiles, path.Base(file))
}

// trusts reports whether a server's error holds whatever the settings are.
func trusts(d messages.Diagnostic) bool { return !codes.DependsOnSettings(d.Code) }
