package checker

// This file finds the Cargo workspaces, and what each can see, without asking Cargo.

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

const manifestName = "Cargo.toml"

// crates has the manifests of a state, by their folders.
type crates struct {
	state     *verdict.State
	manifests map[string]manifest
}

type manifest struct {
	isWorkspace       bool
	members, excluded []string
	// workspace is the root that it names for itself, and paths are those of its dependencies
	// and targets. Like the lists above, they are relative to the root of the state.
	workspace string
	paths     []string
}

// These read even a manifest that does not parse. A match too many costs only a run.
var (
	workspaceTable = lazy.Regexp(`(?m)^\s*(\[\s*workspace\s*[].]|workspace\s*(\.|=\s*\{))`)
	workspaceKey   = lazy.Regexp(`(?m)^\s*workspace\s*=\s*["']([^"'\n]+)`)
	pathKey        = lazy.Regexp(`\bpath\s*=\s*["']([^"'\n]+)`)
)

func findCrates(state *verdict.State) crates {
	c := crates{state: state, manifests: map[string]manifest{}}
	for _, file := range state.Named(manifestName) {
		dir := path.Dir(file)
		isVendored := state.Exists(path.Join(dir, ".cargo-checksum.json"))
		if !isVendored {
			c.manifests[dir] = readManifest(dir, state.Text(file))
		}
	}
	return c
}

func readManifest(dir, text string) manifest {
	m := manifest{isWorkspace: workspaceTable.MatchString(text)}
	for _, match := range pathKey.FindAllStringSubmatch(text, -1) {
		m.paths = append(m.paths, path.Join(dir, match[1]))
	}
	if match := workspaceKey.FindStringSubmatch(text); match != nil {
		m.workspace = path.Join(dir, match[1])
	}
	if m.isWorkspace {
		lists := decode[struct {
			Workspace struct{ Members, Exclude []string }
		}](text).Workspace
		for _, name := range lists.Members {
			m.members = append(m.members, path.Join(dir, name))
		}
		for _, name := range lists.Exclude {
			m.excluded = append(m.excluded, path.Join(dir, name))
		}
	}
	return m
}

// decode gives as much of a TOML text as it can. It is for Cargo to say what is wrong with it.
func decode[T any](text string) (value T) {
	_, _ = toml.Decode(text, &value)
	return value
}

// upward yields a relative path and the folders above it, as far as the root.
func upward(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(file) && file != path.Dir(file) {
			file = path.Dir(file)
		}
	}
}

// crateOf is the folder of the nearest manifest at or above a path, or "".
func (c crates) crateOf(file string) string {
	for dir := range upward(file) {
		if _, found := c.manifests[dir]; found {
			return dir
		}
	}
	return ""
}

// rootOf is the folder of the Cargo workspace that a path lies in, or "".
func (c crates) rootOf(file string) string {
	crate := c.crateOf(file)
	if named := c.manifests[crate].workspace; c.manifests[named].isWorkspace {
		return named
	}
	holdsCrate := func(dir string) bool { return verdict.Within(dir, crate) }
	for dir := range upward(crate) {
		m := c.manifests[dir]
		isExcluded := slices.ContainsFunc(m.excluded, holdsCrate) && !slices.ContainsFunc(m.members, holdsCrate)
		if crate != "" && m.isWorkspace && !isExcluded {
			return dir
		}
	}
	return crate
}

func (c crates) roots() []string {
	roots := map[string]bool{}
	for dir := range c.manifests {
		roots[c.rootOf(dir)] = true
	}
	return slices.Sorted(maps.Keys(roots))
}

// isProjectFile reports whether Cargo or rustup reads a file for the crates below it.
func isProjectFile(file string) bool {
	names := []string{manifestName, "Cargo.lock", "rust-toolchain", "rust-toolchain.toml"}
	return slices.Contains(names, path.Base(file)) || path.Base(path.Dir(file)) == ".cargo"
}

// sight says which paths a Cargo workspace can see: its own, those of the workspaces that it
// depends on by path, the settings above it, and the changed files that its sources name.
func (c crates) sight(root string, changed []string) func(string) bool {
	roots, paths := c.dependencies(root)
	near := func(file string) bool {
		home := strings.TrimSuffix(path.Dir(file), ".cargo")
		if roots[c.rootOf(file)] || isProjectFile(file) && verdict.Within(path.Clean(home), root) {
			return true
		}
		// A dependency may have lost its manifest.
		return slices.ContainsFunc(paths, func(named string) bool { return file == named || file == path.Join(named, manifestName) })
	}
	named := c.namedInSources(roots, slices.DeleteFunc(slices.Clone(changed), near))
	return func(file string) bool { return near(file) || named[file] }
}

// dependencies follows the path keys of a Cargo workspace's manifests, to any depth.
func (c crates) dependencies(root string) (roots map[string]bool, paths []string) {
	roots = map[string]bool{root: true}
	for pending := []string{root}; len(pending) > 0; pending = pending[1:] {
		for dir, m := range c.manifests {
			if c.rootOf(dir) != pending[0] {
				continue
			}
			paths = append(paths, m.paths...)
			for _, named := range m.paths {
				if other := c.rootOf(named); other != "" && !roots[other] {
					roots[other] = true
					pending = append(pending, other)
				}
			}
		}
	}
	return roots, paths
}

// outwardPath matches a string that climbs out of a folder, as in include_str!, #[path] or a build script.
var outwardPath = lazy.Regexp(`\.\./([^"\n]*)"`)

// namedInSources picks the files that a source of some Cargo workspaces names, by themselves or by a folder.
func (c crates) namedInSources(roots map[string]bool, files []string) map[string]bool {
	if len(files) == 0 {
		return nil
	}
	names := map[string]bool{}
	for _, source := range c.state.Files() {
		if path.Ext(source) == ".rs" && roots[c.rootOf(source)] {
			for _, match := range outwardPath.FindAllStringSubmatch(c.state.Text(source), -1) {
				// A module's own modules lie beside it.
				if path.Ext(match[1]) == ".rs" {
					names[path.Base(path.Dir(match[1]))] = true
				}
				names[path.Base(match[1])] = true
			}
		}
	}
	named := map[string]bool{}
	for _, file := range files {
		named[file] = slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return names[name] })
	}
	return named
}
