package environment

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file compares what each package.json asks for with what is installed.

// Node is the packages of a workspace, in JavaScript and TypeScript.
type Node struct {
	*projects.View
	// TypeScript is the version that the server checks with, if it does.
	TypeScript string
}

type packageJSON struct {
	Version, TSConfig                                                     string
	PackageManager                                                        string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
	Exports                                                               json.RawMessage
}

func manifest(dir string) packageJSON { return projects.ReadJSON[packageJSON](dir, "package.json") }

func (p packageJSON) declares(name string) bool {
	return cmp.Or(p.Dependencies[name], p.DevDependencies[name], p.PeerDependencies[name], p.OptionalDependencies[name]) != ""
}

func (p packageJSON) required() []string {
	return append(slices.Sorted(maps.Keys(p.Dependencies)), slices.Sorted(maps.Keys(p.DevDependencies))...)
}

// declarer returns the nearest folder whose package.json asks for a package.
func (n Node) declarer(dir, name string) string {
	for at := range n.Upward(dir) {
		if manifest(at).declares(name) {
			return at
		}
	}
	return ""
}

// installed finds a package as Node would, or returns "".
func installed(dir, name string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if projects.Has(dir, "node_modules/"+name) {
			return filepath.Join(dir, "node_modules", name)
		}
	}
	return ""
}

// managers tells a package manager by its files.
var managers = []struct {
	name  string
	files []string
}{
	{"pnpm", []string{"pnpm-lock.yaml", "pnpm-workspace.yaml"}},
	{"yarn", []string{"yarn.lock"}},
	{"bun", []string{"bun.lock", "bun.lockb"}},
	{"npm", []string{"package-lock.json"}},
}

// manager returns the package manager of dir, and the folder to run it in.
func (n Node) manager(dir string) (name, home string) {
	for at := range n.Upward(dir) {
		for _, m := range managers {
			if projects.Has(at, m.files...) || strings.HasPrefix(manifest(at).PackageManager, m.name+"@") {
				return m.name, at
			}
		}
	}
	return "npm", dir
}

// lack returns the cure if dir asks for a package that is out of reach.
func (n Node) lack(dir, name string) string {
	place := installed(dir, name)
	switch {
	case place != "" && n.Hidden(place) != "":
		return projects.ReadPathsCure(n.Hidden(place))
	case place != "":
		return ""
	}
	declarer := n.declarer(dir, name)
	if declarer == "" {
		return ""
	}
	if home := n.Nearest(dir, ".pnp.cjs", ".pnp.js"); home != "" {
		return "Yarn Plug'n'Play keeps packages where the server cannot find them: " +
			"run `yarn config set nodeLinker node-modules && yarn install` in " + n.Show(home)
	}
	manager, home := n.manager(declarer)
	read := func(file string) string { return projects.Read(home, file) }
	below, _ := filepath.Rel(home, declarer) // one is within the other
	if !IsMember(read, filepath.ToSlash(below)) {
		manager, home = "npm", declarer
	}
	return fmt.Sprintf("packages are not installed: run `%s install` in %s", manager, n.Show(home))
}

var (
	packageName = lazy.Regexp(`^(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*`)
	builtins    = strings.Fields(`assert async_hooks buffer child_process cluster crypto dgram dns events fs http http2 https
		module net os path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm worker_threads zlib node`)
)

// Cure implements [projects.Environment].
func (n Node) Cure(file, name string) string {
	dir := filepath.Dir(file)
	pkg := packageName.FindString(name)
	if pkg == "" {
		return ""
	}
	resolutions := n.resolutionsAt(dir)
	if slices.ContainsFunc(resolutions, func(r *resolution) bool { return r.maps(name) || r.aliases(name) && r.maps(pkg) }) {
		return ""
	}
	types := "@types/" + strings.Replace(strings.TrimPrefix(pkg, "@"), "/", "__", 1)
	if slices.Contains(builtins, pkg) {
		types = "@types/node"
	}
	if cure := cmp.Or(n.lack(dir, pkg), n.lack(dir, types)); cure != "" {
		return cure
	}
	// A package of the workspace's own may offer only what its build makes.
	place := n.ownPackage(dir, pkg)
	if place == "" || slices.ContainsFunc(resolutions, func(r *resolution) bool { return r.builds(place) }) {
		return ""
	}
	if unbuilt(place, "."+name[len(pkg):], resolutions) {
		manager, _ := n.manager(dir)
		return fmt.Sprintf("a package of the workspace is not built: run `%s run build` in %s", manager, n.Show(place))
	}
	return ""
}

// ownPackage is the folder of an installed package if that is one of the workspace's own, and else "".
func (n Node) ownPackage(dir, name string) string {
	place := projects.Real(installed(dir, name))
	if !workspace.Within(n.Root, place) || slices.Contains(strings.Split(filepath.ToSlash(place[len(n.Root):]), "/"), "node_modules") {
		return ""
	}
	return place
}

// builtFile matches, in a package.json, the top folder of a file that a build makes.
var builtFile = lazy.Regexp(`"(?:\./)?([\w-]+)/[^"]*\.(?:[cm]?js|d\.[cm]?ts)"`)

// unbuilt reports whether a package offers an entry from a folder that it lacks.
func unbuilt(dir, entry string, resolutions []*resolution) bool {
	p := projects.ReadJSON[struct{ Types, Main, Exports json.RawMessage }](dir, "package.json")
	var entries map[string]json.RawMessage
	_ = json.Unmarshal(p.Exports, &entries) // it may as well be a string
	target := entries[entry]
	if target == nil && entry == "." {
		target = slices.Concat([]byte(`"types":`), p.Types, []byte(","), p.Exports, p.Main)
	}
	match := builtFile.FindSubmatch(target)
	return match != nil && !projects.Has(dir, string(match[1])) && !hasTypes(dir, target, resolutions)
}

var versionNumber = lazy.Regexp(`\d{1,4}(?:\.\d{1,4})?`)

// Pinned is the version of TypeScript that a folder has or asks for, or "".
func (n Node) Pinned(dir string) string {
	declarer := n.declarer(dir, "typescript")
	if declarer == "" {
		return ""
	}
	if place := installed(dir, "typescript"); place != "" {
		return versionNumber.FindString(manifest(place).Version)
	}
	p := manifest(declarer)
	if wanted := cmp.Or(p.DevDependencies["typescript"], p.Dependencies["typescript"]); !strings.ContainsAny(wanted, ">:|") {
		return versionNumber.FindString(wanted)
	}
	return ""
}

func major(version string) string {
	number, _, _ := strings.Cut(version, ".")
	return number
}

func (n Node) versionCaveats(dir string) []string {
	pinned := n.Pinned(dir)
	if n.TypeScript == "" || pinned == "" || major(pinned) == major(n.TypeScript) {
		return nil
	}
	return []string{fmt.Sprintf("the project has TypeScript %s, but is checked with %s, whose options and defaults differ: "+
		"confirm a doubtful error with the project's own tsc; "+
		`the preset "typescript" is for version 7, and "typescript-language-server" for earlier ones`,
		pinned, versionNumber.FindString(n.TypeScript))}
}

var declarationFile = lazy.Regexp(`(?i)\.d(\.\w+)?\.[cm]?ts$`)

// Caveats implements [projects.Environment].
func (n Node) Caveats(file string) []string {
	dir := filepath.Dir(file)
	caveats := n.versionCaveats(dir)
	// A file that imports nothing may still need the global names that packages declare.
	for at := range n.Upward(dir) {
		if names := manifest(at).required(); names != nil && n.Nearest(dir, "node_modules") == "" && n.lack(at, names[0]) != "" {
			caveats = append(caveats, n.lack(at, names[0]))
			break
		}
	}
	if !declarationFile.MatchString(file) {
		return caveats
	}
	if home := n.Nearest(dir, "tsconfig.json"); home != "" {
		if skips := skipsDeclarations(filepath.Join(home, "tsconfig.json"), map[string]bool{}); skips != nil && *skips {
			caveats = append(caveats, "the project sets skipLibCheck, so only the syntax of its .d.ts files is checked, as by tsc")
		}
	}
	return caveats
}

// skipsDeclarations returns the skipLibCheck of a tsconfig: its own, else that of
// one that it extends, else that of one that it refers to. It is nil if none says.
func skipsDeclarations(path string, seen map[string]bool) *bool {
	if seen[projects.Real(path)] {
		return nil
	}
	seen[projects.Real(path)] = true
	config := projects.ReadJSON[struct {
		CompilerOptions struct{ SkipLibCheck *bool }
		Extends         json.RawMessage
		References      []struct{ Path string }
	}](projects.Real(path))
	bases := []string{""}
	if json.Unmarshal(config.Extends, &bases[0]) != nil {
		_ = json.Unmarshal(config.Extends, &bases)
	}
	slices.Reverse(bases)
	for _, reference := range config.References {
		bases = append(bases, "./"+reference.Path)
	}
	skips := config.CompilerOptions.SkipLibCheck
	for _, base := range bases {
		base = resolveBase(filepath.Dir(path), base)
		if base == "" {
			continue
		}
		for _, suffix := range []string{"", ".json", "/tsconfig.json"} {
			if skips == nil && projects.Has(base+suffix, ".") {
				skips = skipsDeclarations(base+suffix, seen)
			}
		}
	}
	return skips
}

// resolveBase finds what a tsconfig in dir extends, which is a relative path or lies in a
// package. It returns "" if there is none.
func resolveBase(dir, base string) string {
	switch {
	case base == "":
		return ""
	case strings.HasPrefix(base, "."):
		return filepath.Join(dir, base)
	}
	place := cmp.Or(installed(dir, base+".json"), installed(dir, base))
	if place == "" {
		return ""
	}
	return filepath.Join(place, manifest(place).TSConfig)
}

// installRecords are the files that each package manager rewrites when it installs.
var installRecords = []string{".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity"}

// Inputs implements [projects.Environment].
func (n Node) Inputs() (paths []string) {
	for _, dir := range slices.Concat([]string{n.Root}, n.With("package.json")) {
		paths = append(paths, filepath.Join(dir, "node_modules"))
	}
	for _, path := range n.ReadPaths {
		if filepath.Base(path) == "node_modules" && workspace.Within(filepath.Dir(path), n.Root) {
			paths = append(paths, path)
		}
	}
	for _, store := range slices.Clone(paths) {
		for _, record := range installRecords {
			if projects.Has(store, record) {
				paths = append(paths, filepath.Join(store, record))
			}
		}
	}
	return paths
}

// Projects implements [projects.Environment].
func (n Node) Projects() (list []projects.Project) {
	for _, dir := range n.With("package.json", "tsconfig.json", "jsconfig.json") {
		project := projects.Project{Dir: dir, Summary: "no packages", Unsuited: strings.Join(n.versionCaveats(dir), "")}
		if home := n.Nearest(dir, "node_modules"); home != "" {
			project.Summary = "packages from " + n.Show(filepath.Join(home, "node_modules"))
		}
		if n.TypeScript != "" {
			project.Summary = "TypeScript " + versionNumber.FindString(n.TypeScript) + ", " + project.Summary
		}
		project.Missing = n.missing(dir)
		list = append(list, project)
	}
	return list
}
