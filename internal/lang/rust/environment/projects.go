package environment

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds the Cargo projects, and says which of their crates are out of reach.

// Rust is the Cargo projects of a workspace.
type Rust struct {
	*projects.View
	// Home is Cargo's, and Dirs are the folders of the outermost manifests.
	Home string
	Dirs []string
}

// maxCargoProjects bounds the projects that one server loads.
const maxCargoProjects = 16

// NewRust finds the outermost manifests, nearest first. Cargo finds their members.
func NewRust(view *projects.View, home string) Rust {
	r := Rust{View: view, Home: home}
	for dir, files := range view.Walk() {
		inner := slices.ContainsFunc(r.Dirs, func(outer string) bool { return workspace.Within(outer, dir) })
		if !inner && slices.Contains(files, "Cargo.toml") {
			r.Dirs = append(r.Dirs, dir)
			if dir == view.Root || len(r.Dirs) == maxCargoProjects {
				break
			}
		}
	}
	return r
}

// A cratePath is the folder of a dependency, or empty for one that is downloaded.
type cratePath string

// UnmarshalTOML implements [toml.Unmarshaler].
func (p *cratePath) UnmarshalTOML(value any) error {
	table, _ := value.(map[string]any)
	path, _ := table["path"].(string)
	*p = cratePath(path)
	return nil
}

type crateTables struct {
	Dependencies map[string]cratePath
	Dev          map[string]cratePath `toml:"dev-dependencies"`
	Build        map[string]cratePath `toml:"build-dependencies"`
}

// dependencies maps the crates that a manifest asks for, as code names them, to
// their folders.
func dependencies(dir string) map[string]string {
	manifest := projects.ReadTOML[struct {
		crateTables
		Workspace crateTables
		Target    map[string]crateTables
	}](dir, "Cargo.toml")
	crates := map[string]string{}
	for _, tables := range append(slices.Collect(maps.Values(manifest.Target)), manifest.Workspace, manifest.crateTables) {
		for _, table := range []map[string]cratePath{tables.Dependencies, tables.Dev, tables.Build} {
			for name, path := range table {
				name = strings.ReplaceAll(name, "-", "_")
				crates[name] = ""
				if path != "" {
					crates[name] = projects.From(dir, string(path))
				}
			}
		}
	}
	return crates
}

// outside lists the crates that the manifests from dir upward take from a hidden folder.
func (r Rust) outside(dir string) []projects.Gap {
	crates := map[string]string{}
	for at := range r.Upward(dir) {
		maps.Copy(crates, dependencies(at))
	}
	return projects.Gaps(slices.Collect(maps.Keys(crates)), func(name string) string {
		if path := crates[name]; path != "" && r.Hidden(path) != "" {
			return projects.ReadPathsCure(r.Hidden(path))
		}
		return ""
	})
}

// Cure implements [projects.Environment]. Only Cargo can tell whether it has all that it
// needs, so this is for when the server has said that it has not.
func (r Rust) Cure(file, name string) string {
	dir := r.Nearest(filepath.Dir(file), "Cargo.toml")
	if dir == "" {
		return ""
	}
	if _, ok := dependencies(dir)[name]; !ok {
		return ""
	}
	if hidden := r.outside(dir); hidden != nil {
		return hidden[0].Cure
	}
	return "crates are not downloaded: run `cargo fetch` in " + r.Show(cmp.Or(r.Nearest(dir, "Cargo.lock"), dir))
}

// Caveats implements [projects.Environment].
func (Rust) Caveats(string) []string { return nil }

// Inputs implements [projects.Environment].
func (r Rust) Inputs() (paths []string) {
	registries := projects.Glob(r.Home, "registry/cache/*")
	for _, dir := range r.Dirs {
		lock := projects.ReadTOML[struct {
			Package []struct{ Name, Version, Source string }
		}](dir, "Cargo.lock")
		for _, p := range lock.Package {
			archive := p.Name + "-" + p.Version + ".crate"
			hasArchive := func(registry string) bool { return projects.Has(registry, archive) }
			if !strings.HasPrefix(p.Source, "registry+") || slices.ContainsFunc(registries, hasArchive) {
				continue
			}
			for _, registry := range registries {
				paths = append(paths, filepath.Join(registry, archive))
			}
		}
	}
	paths = paths[:min(len(paths), projects.MaxAwaited)]
	for _, dir := range r.Dirs {
		paths = append(paths, filepath.Join(dir, "Cargo.lock"), filepath.Join(dir, ".cargo", "config.toml"))
	}
	if r.Home != "" {
		paths = append(paths, filepath.Join(r.Home, "registry", "cache"), filepath.Join(r.Home, "git", "checkouts"))
	}
	return paths
}

// Projects implements [projects.Environment].
func (r Rust) Projects() (list []projects.Project) {
	for _, dir := range r.Dirs {
		list = append(list, projects.Project{Dir: dir, Summary: "Cargo, with its home in " + r.Show(r.Home), Missing: r.outside(dir)})
	}
	return list
}
