// Package checker knows the checkers of TypeScript: tsc, and those that add the components
// of Vue, Svelte and Astro to it.
//
// A project is a tsconfig.json or a jsconfig.json, or a file that one of them references. One
// checker judges it: its framework's if that can run, and otherwise tsc.
package checker

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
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
			Servers:           []string{"typescript", "typescript-language-server", "svelte-typescript"},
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
	return list
}

var (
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

// guessedCodes are the errors that other settings, or other ambient types, would not give.
var guessedCodes = strings.Fields(`
	2304 2503 2552 2580 2581 2582 2584 2591 2592 2593 2686 2688 2867 2868
	2307 2664 2732 2792 2834 2835 2882 5097 7016
	2318 2339 2468 2550 2551 2583 2585 2705 2711 2712 2737 2791 2802 1501 1503 18028
	2874 2875 6142 7026 17004
	1192 1202 1203 1208 1259 1286 1287 1295 1309 1323 1343 1375 1378 1431 1432 1470 1471 1479 1484 1543 2497 2821 2823 2856
	1206 1219 1238 1239 1240 1241 1270 1271
	2300 2393 2451
	2683 7005 7006 7008 7009 7010 7015 7017 7019 7031 7034 7053
	2531 2532 2533 2564 2571 18046 18047 18048 18049
	2578`)

// trusts reports whether a server's error holds whatever the settings are. The lines of
// guessedCodes are for missing names, missing modules, lib and target, JSX, the format of
// modules, decorators, globals of unrelated scripts, implicit any, strictness, and a
// directive that expects one of these.
func trusts(d messages.Diagnostic) bool { return !slices.Contains(guessedCodes, d.Code) }
