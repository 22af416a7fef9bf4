package checker

// This file reads package.json.

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/verdict"
)

var lockFiles = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}

type manifest struct {
	Name, TSConfig   string
	Exports, Imports json.RawMessage
	requirements
}

// requirements are the parts of a manifest that decide what is installed.
type requirements struct {
	Dependencies, DevDependencies          map[string]string `json:",omitempty"`
	PeerDependencies, OptionalDependencies map[string]string `json:",omitempty"`
	Overrides, Resolutions                 json.RawMessage   `json:",omitempty"`
}

func (l *layout) manifest(dir string) *manifest {
	if l.manifests[dir] == nil {
		l.manifests[dir] = manifestMemo.read(l, path.Join(dir, "package.json"), decode[manifest])
	}
	return l.manifests[dir]
}

// configEntry is the file that "extends" means by a path within the package.
func (m *manifest) configEntry(subpath string) string {
	var exports map[string]string
	_ = json.Unmarshal(m.Exports, &exports) // an entry with conditions stays empty
	if subpath == "" {
		return cmp.Or(m.TSConfig, "tsconfig.json")
	}
	return cmp.Or(exports["./"+subpath], subpath)
}

func (l *layout) packageOf(place string) string { return l.nearest(place, "package.json") }

// nearest is the first folder, from a place upward, that has one of some files, or else the root.
func (l *layout) nearest(place string, names ...string) string {
	for dir := range upward(place) {
		for _, name := range names {
			if l.Lists(path.Join(dir, name)) {
				return dir
			}
		}
	}
	return "."
}

// splitPackage splits an import into a package's name and a path within it.
func splitPackage(name string) (pkg, subpath string) {
	pkg, subpath, _ = strings.Cut(name, "/")
	if strings.HasPrefix(pkg, "@") {
		second, rest, _ := strings.Cut(subpath, "/")
		return pkg + "/" + second, rest
	}
	return pkg, subpath
}

// packageFolders maps the names by which the workspace's own packages can be imported to their
// folders: each one's own name, and those that others give it.
func (l *layout) packageFolders() map[string][]string {
	if l.folders != nil {
		return l.folders
	}
	l.folders = map[string][]string{}
	files := l.Named("package.json")
	for _, file := range files {
		name := l.manifest(path.Dir(file)).Name
		l.folders[name] = append(l.folders[name], path.Dir(file))
	}
	delete(l.folders, "")
	for _, file := range files {
		m := l.manifest(path.Dir(file))
		for _, section := range []map[string]string{m.Dependencies, m.DevDependencies, m.OptionalDependencies} {
			for name, version := range section {
				l.addAlias(path.Dir(file), name, version)
			}
		}
	}
	return l.folders
}

// addAlias notes a dependency that is given as a folder, or as a package of another name.
func (l *layout) addAlias(dir, name, version string) {
	protocol, target, _ := strings.Cut(version, ":")
	at := strings.LastIndex(target, "@")
	switch {
	case protocol == "file" || protocol == "link" || protocol == "portal" || protocol == "workspace" && isRelative(target):
		l.folders[name] = append(l.folders[name], l.join(dir, target))
	case (protocol == "workspace" || protocol == "npm") && at > 0:
		l.folders[name] = append(l.folders[name], l.folders[target[:at]]...)
	}
}

// uninstalled names a package that a folder asks for and lacks, if nothing was installed in it.
func (l *layout) uninstalled(dir string) string {
	if l.Exists(path.Join(dir, "node_modules")) {
		return ""
	}
	m := l.manifest(dir)
	for _, section := range []map[string]string{m.Dependencies, m.DevDependencies} {
		for _, name := range slices.Sorted(maps.Keys(section)) {
			if l.installed(dir, name) == "" {
				return name
			}
		}
	}
	return ""
}

// dependencies lists the files that say what is installed in some folders, and above them.
func dependencies(dirs []string) (list []verdict.Dependency) {
	var all []string
	for _, dir := range dirs {
		all = slices.AppendSeq(all, upward(dir))
	}
	slices.Sort(all)
	for _, dir := range slices.Compact(all) {
		list = append(list, verdict.Dependency{Path: path.Join(dir, "package.json"), Part: requirementsOf})
		for _, name := range lockFiles {
			list = append(list, verdict.Dependency{Path: path.Join(dir, name)})
		}
	}
	return list
}

// requirementsOf spells a manifest's requirements in one way. It is empty if there are none.
func requirementsOf(text string) string {
	data, _ := json.Marshal(decode[manifest](text).requirements)
	return strings.Trim(string(data), "{}")
}
