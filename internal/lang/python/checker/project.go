package checker

// A project is a folder in which a user would run a checker: one with a virtualenv, with a
// checker's settings, or with a manifest that no other project encloses. So a package of a
// uv workspace, or an example inside a library, belongs to the project around it. Files
// that no project holds make one at the root.

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file finds a workspace's Python projects.

// A project's paths are relative to the root.
type project struct {
	dir string
	// sources are its own files, and not those of the projects inside it.
	sources []string
	inner   []*project
	// virtualenv is absolute, and is set only if it lies in the project's folder.
	virtualenv string
}

// A configFile is a name under which a checker looks for its settings.
type configFile struct {
	name string
	// section finds them in a file that other tools share. It is nil for a checker's own.
	section *lazy.Pattern
}

// lineStart takes a lone carriage return for the end of a line too. Whether that is allowed is the checker's to say.
const lineStart = `(?:^|[\r\n])`

// toolTable stands for a checker's table in pyproject.toml.
func toolTable(name string) configFile {
	return configFile{"pyproject.toml", lazy.Regexp(lineStart + `[ \t]*\[*[ \t]*tool\.` + name + `[ \t]*[\].=]`)}
}

var (
	manifests = []string{"pyproject.toml", "setup.py", "setup.cfg"}
	// settingFiles are those of all checkers.
	settingFiles = slices.Concat(mypyConfigs, basedpyrightConfigs, tyConfigs, pyreflyConfigs)
)

func isSettingsFile(name string) bool {
	return slices.ContainsFunc(settingFiles, func(f configFile) bool { return f.name == name })
}

// configIn finds the first of some files that a folder has, or returns "".
func configIn(state *verdict.State, dir string, configs []configFile) string {
	for _, config := range configs {
		file := path.Join(dir, config.name)
		if state.Exists(file) && (config.section == nil || config.section.MatchString(state.Text(file))) {
			return file
		}
	}
	return ""
}

// upward lists a folder and those above it, as far as the root.
func upward(dir string) []string {
	if dir == "." {
		return []string{"."}
	}
	return append([]string{dir}, upward(path.Dir(dir))...)
}

func hasExtension(file string, extensions []string) bool {
	return slices.Contains(extensions, strings.TrimPrefix(path.Ext(file), "."))
}

// findProjects lists the projects, outer ones first. The root is always one, if there is any source.
func findProjects(state *verdict.State) (found []*project) {
	var files []string
	// candidates says of each folder that may be a project whether it has a manifest.
	candidates := map[string]bool{".": false}
	for _, file := range state.Files() {
		name := path.Base(file)
		isSource := hasExtension(name, sourcesAndNotebooks)
		isMarker := slices.Contains(manifests, name) || isSettingsFile(name) || name == "requirements.txt" || name == "Pipfile"
		if !isSource && !isMarker || isInstalled(file) {
			continue
		}
		if isSource {
			files = append(files, file)
		}
		if isMarker {
			dir := path.Dir(file)
			candidates[dir] = candidates[dir] || slices.Contains(manifests, name)
		}
	}
	if files == nil {
		return nil
	}

	root := &project{dir: ".", virtualenv: environment.OwnVirtualenv(state.Abs("."))}
	rootIsDeclared := candidates["."] || root.virtualenv != "" || configIn(state, ".", settingFiles) != ""
	delete(candidates, ".")
	found = []*project{root}
	for _, dir := range slices.Sorted(maps.Keys(candidates)) {
		p := &project{dir: dir, virtualenv: environment.OwnVirtualenv(state.Abs(dir))}
		outer := root.owner(dir)
		isEnclosed := outer != root || rootIsDeclared
		if p.virtualenv != "" || candidates[dir] && !isEnclosed || configIn(state, dir, settingFiles) != "" {
			outer.inner = append(outer.inner, p)
			found = append(found, p)
		}
	}
	for _, file := range files {
		owner := root.owner(file)
		if !owner.inVirtualenv(file) {
			owner.sources = append(owner.sources, file)
		}
	}
	return found
}

// isInstalled reports whether a file is a part of a package that someone else wrote.
func isInstalled(file string) bool {
	return strings.Contains(file, "site-packages/") || strings.Contains(file, "node_modules/")
}

func (p *project) inVirtualenv(file string) bool {
	return p.virtualenv != "" && verdict.Within(path.Join(p.dir, filepath.Base(p.virtualenv)), file)
}

// owner is the innermost project that holds a path of p's folder.
func (p *project) owner(file string) *project {
	for _, inner := range p.inner {
		if verdict.Within(inner.dir, file) {
			return inner.owner(file)
		}
	}
	return p
}

// allSources has those of the inner projects too.
func (p *project) allSources() []string {
	files := slices.Clone(p.sources)
	for _, inner := range p.inner {
		files = append(files, inner.allSources()...)
	}
	return files
}

// below makes a path of a folder relative to that folder.
func below(dir, file string) string {
	if dir == "." {
		return file
	}
	return strings.TrimPrefix(file, dir+"/")
}

// relative makes a path relative to the root. It fails for one outside the workspace.
func relative(state *verdict.State, abs string) (file string, inside bool) {
	file, err := filepath.Rel(state.Abs("."), abs)
	return filepath.ToSlash(file), err == nil && filepath.IsLocal(file)
}
