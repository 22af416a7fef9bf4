package environment

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file says which server suits a project: one that can read its components, and else the one
// for its version of TypeScript. None suits a project of Deno's.

const (
	nativeServer = "typescript"
	olderServer  = "typescript-language-server"
)

var (
	presets    = []string{nativeServer, olderServer, "vue", "svelte", "svelte-typescript", "astro"}
	tscConfigs = []string{"tsconfig.json", "jsconfig.json"}
)

// Choice has the language's rules.
var Choice = &projects.Choice{
	Extensions: []string{"ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"},
	Presets:    presets,
	Hosts:      []string{"vue", "astro"},
	Markers:    slices.Concat([]string{"package.json"}, tscConfigs, DenoConfigs),
	Inputs:     []string{"node_modules", "node_modules/typescript/package.json", "pnpm-workspace.yaml", "deno.lock"},
	Prefer:     prefer,
}

// A framework keeps scripts in components.
type framework struct {
	// name is its package, its components' extension, and their server.
	name string
	// scripts is the server for the scripts that import those.
	scripts string
	// checker is the package that judges both.
	checker string
}

// frameworks are in order of precedence: Astro's pages may hold the others' components.
var frameworks = []framework{
	{name: "astro", scripts: "astro", checker: "@astrojs/check"},
	{name: "svelte", scripts: "svelte-typescript", checker: "svelte-check"},
	{name: "vue", scripts: "vue", checker: "vue-tsc"},
}

func prefer(v *projects.View, dir string) projects.Preference {
	if IsDeno(v.Upward(dir), projects.Has) {
		return projects.Preference{Unsuited: presets, Reason: "it is in a Deno project, which only deno check can judge"}
	}
	n := Node{View: v}
	var p projects.Preference
	for _, f := range frameworks {
		if n.uses(dir, f) {
			p.Ranks = append(p.Ranks, []string{f.scripts})
		} else {
			p.Unsuited = append(p.Unsuited, f.name, f.scripts)
		}
	}
	version, err := strconv.Atoi(major(n.wantedVersion(dir)))
	switch {
	case err != nil:
	case version >= firstNativeTypeScript:
		p.Ranks = append(p.Ranks, []string{nativeServer}, []string{olderServer})
	default:
		p.Ranks = append(p.Ranks, []string{olderServer}, []string{nativeServer})
	}
	return p
}

// IsDeno reports whether the first of some folders, which go upward, is in a project of Deno's. A
// package.json with a tsconfig.json beside it is Node's, and keeps its deno.json only to publish. So is
// one below a tsconfig.json, unless it has Deno's lock file.
func IsDeno(upward iter.Seq[string], has func(dir string, names ...string) bool) bool {
	mayBe := false
	for dir := range upward {
		hasConfig := has(dir, DenoConfigs...)
		switch {
		case hasConfig && !has(dir, "package.json"):
			return true
		case has(dir, tscConfigs...):
			return false
		case hasConfig && has(dir, "deno.lock"):
			return true
		}
		mayBe = mayBe || hasConfig
	}
	return mayBe
}

// uses reports whether the package around a folder has a framework's components, or imports another's.
func (n Node) uses(dir string, f framework) bool {
	if n.declarer(dir, f.name) == "" && installed(dir, f.name) == "" && n.declarer(dir, f.checker) == "" {
		return false
	}
	home := cmp.Or(n.Nearest(dir, "package.json"), n.Root)
	return manifest(home).declares(f.checker) || n.hasComponents(home, f)
}

// fixtureFolders hold a test's data.
var fixtureFolders = []string{"fixtures", "fixture", "__fixtures__", "__testfixtures__", "test-fixtures"}

// hasComponents looks through a package, less the packages inside it.
func (n Node) hasComponents(home string, f framework) bool {
	within := projects.View{Root: home, Foreign: n.Foreign}
	within.Foreign.Folders = slices.Concat(n.Foreign.Folders, fixtureFolders)
	within.Foreign.Markers = slices.Concat(n.Foreign.Markers, []string{"package.json"})
	for _, files := range within.Walk() {
		if slices.ContainsFunc(files, func(file string) bool { return filename.Extension(file) == f.name }) {
			return true
		}
	}
	return false
}

// catalogEntry matches the version of TypeScript in a pnpm workspace's catalog.
var catalogEntry = lazy.Regexp(`(?m)^\s+['"]?typescript['"]?:\s*['"]?[~^]?(\d+)`)

// wantedVersion is that of the tsc which a folder has, or else of the one that it asks for. It is ""
// if any will do.
func (n Node) wantedVersion(dir string) string {
	program, _ := InstalledProgram(dir, "tsc")
	if version := cmp.Or(program.Version, n.Pinned(dir)); version != "" {
		return version
	}
	home := n.Nearest(dir, "pnpm-workspace.yaml")
	if home == "" || n.declarer(dir, "typescript") == "" {
		return ""
	}
	if match := catalogEntry.FindStringSubmatch(projects.Read(home, "pnpm-workspace.yaml")); match != nil {
		return match[1]
	}
	return ""
}

// oldestOwnTSServer is the first version that the plugins for components work in.
const oldestOwnTSServer = 5

// ownTSServer finds the tsserver of the version that most of the workspace's packages have, since one
// process serves them all. It returns "" if they have none that can be read.
func (n Node) ownTSServer() (best string) {
	users := map[string]int{}
	bestUsers := 0
	for _, dir := range n.With("package.json") {
		place := projects.Real(installed(dir, "typescript"))
		tsserver := filepath.Join(place, "lib", "tsserver.js")
		if !filepath.IsAbs(place) || !toolchain.Exists(tsserver) || n.Hidden(tsserver) != "" {
			continue
		}
		version := versionIn(place)
		if number, _ := strconv.Atoi(major(version)); number < oldestOwnTSServer {
			continue
		}
		users[version]++
		if users[version] > bestUsers {
			best, bestUsers = tsserver, users[version]
		}
	}
	return best
}
