package checker

// This file reads what packages declare, and where pub has found that.

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

const (
	manifestName   = "pubspec.yaml"
	overridesName  = "pubspec_overrides.yaml"
	lockName       = "pubspec.lock"
	resolutionName = ".dart_tool/package_config.json"
)

type manifest struct {
	Name         string
	Dependencies map[string]dependency
	Dev          map[string]dependency `yaml:"dev_dependencies"`
	Overrides    map[string]dependency `yaml:"dependency_overrides"`
	Flutter      struct{ Assets []yaml.Node }
}

// A dependency is a version, or a table that says where the package is.
type dependency struct{ version, path, sdk string }

func (d *dependency) UnmarshalYAML(node *yaml.Node) error {
	var table struct{ Version, Path, SDK string }
	table.Version = node.Value
	_ = node.Decode(&table) // it may be no table
	*d = dependency{table.Version, table.Path, table.SDK}
	return nil
}

// decode gives as much of a file as can be read. It is for the analyzer to say what is wrong with it.
func decode[T manifest | optionsFile](text string) (value T) {
	_ = yaml.Unmarshal([]byte(text), &value)
	return value
}

// declared has every dependency, by name.
func (m manifest) declared() map[string]dependency {
	all := map[string]dependency{}
	for _, table := range []map[string]dependency{m.Dependencies, m.Dev, m.Overrides} {
		maps.Copy(all, table)
	}
	return all
}

func (m manifest) usesFlutter() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.declared())), func(d dependency) bool { return d.sdk == "flutter" })
}

// packages are those of a workspace, by folder.
type packages map[string]manifest

func findPackages(state *verdict.State) packages {
	all := packages{}
	for _, file := range state.Named(manifestName) {
		all[path.Dir(file)] = decode[manifest](state.Text(file))
	}
	return all
}

func (all packages) folders() []string { return slices.Sorted(maps.Keys(all)) }

func (all packages) inside(dir string) []string {
	return slices.DeleteFunc(all.folders(), func(folder string) bool { return !verdict.Within(dir, folder) })
}

func (all packages) outermost() []string {
	return slices.DeleteFunc(all.folders(), func(dir string) bool { return dir != "." && all.around(dir) != "" })
}

// around is the folder of the nearest package above a path, or "".
func (all packages) around(file string) string {
	for file != path.Dir(file) {
		file = path.Dir(file)
		if _, found := all[file]; found {
			return file
		}
	}
	return ""
}

func (all packages) haveAssetsIn(dir string) bool {
	return slices.ContainsFunc(all.inside(dir), func(folder string) bool { return len(all[folder].Flutter.Assets) > 0 })
}

// usedBy lists the folders of the packages in dir, and of those that they depend on by path, however indirectly.
func (all packages) usedBy(state *verdict.State, dir string) []string {
	used := all.inside(dir)
	add := func(abs string) {
		if folder, inside := state.Workspace.Rel(abs); inside && !slices.Contains(used, folder) {
			used = append(used, folder)
		}
	}
	for i := 0; i < len(used); i++ {
		declared := all[used[i]].declared()
		maps.Copy(declared, decode[manifest](state.Text(path.Join(used[i], overridesName))).Overrides)
		for _, d := range declared {
			if d.path != "" {
				add(projects.From(state.Abs(used[i]), d.path))
			}
		}
	}
	return used
}

func (all packages) dependenciesIn(dir string) (list []verdict.Dependency) {
	requirements := func(text string) string { return fmt.Sprint(decode[manifest](text).declared()) }
	for _, folder := range all.inside(dir) {
		list = append(list,
			verdict.Dependency{Path: path.Join(folder, manifestName), Part: requirements},
			verdict.Dependency{Path: path.Join(folder, lockName)})
	}
	return list
}

// filesOf lists the files of the workspace that a URI in a file may mean.
func (all packages) filesOf(from, uri string) (files []string) {
	inPackage, isPackage := strings.CutPrefix(uri, "package:")
	if !isPackage {
		return []string{path.Join(path.Dir(from), uri)}
	}
	name, rest, _ := strings.Cut(inPackage, "/")
	for dir, m := range all {
		if m.Name == name {
			files = append(files, path.Join(dir, "lib", rest))
		}
	}
	return files
}

// A resolution is what pub get has written for a package, or for the pub workspace around it.
type resolution struct {
	// file is absolute. It is "" if there is none.
	file     string
	Packages []struct{ Name, RootURI string }
}

// resolutionFor looks upward from an absolute folder, as the analyzer does.
func resolutionFor(dir string) resolution {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if projects.Has(dir, resolutionName) {
			r := projects.ReadJSON[resolution](dir, resolutionName)
			r.file = filepath.Join(dir, resolutionName)
			return r
		}
	}
	return resolution{}
}

// folderOf is the absolute folder of a package, or "".
func (r resolution) folderOf(name string) string {
	for _, entry := range r.Packages {
		if entry.Name != name {
			continue
		}
		if strings.HasPrefix(entry.RootURI, "file:") {
			dir, _ := lsp.Path(entry.RootURI)
			return dir
		}
		relative, _ := url.PathUnescape(entry.RootURI)
		return filepath.Join(filepath.Dir(r.file), relative)
	}
	return ""
}
