package server

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file says which server suits a project: that of the checker which it configures, and else of one
// that it has installed.

const (
	ty           = "ty"
	pyright      = "pyright"
	basedpyright = "basedpyright"
)

var virtualenvs = []string{".venv", "venv"}

// Choice has the language's rules.
var Choice = &projects.Choice{
	Extensions: []string{"py", "pyi"},
	Presets:    []string{ty, pyright, basedpyright},
	Markers:    []string{"pyproject.toml", "pyrightconfig.json", "ty.toml", ".venv/pyvenv.cfg", "venv/pyvenv.cfg"},
	Inputs:     []string{".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"},
	Prefer:     prefer,
}

func prefer(v *projects.View, dir string) projects.Preference {
	configured, installed := nearest(v, dir, configuredIn), nearest(v, dir, installedIn)
	// Both read pyright's settings. They are basedpyright's if the project has that one.
	if i := slices.Index(configured, pyright); i >= 0 && slices.Contains(slices.Concat(configured, installed), basedpyright) {
		configured[i] = basedpyright
	}
	p := projects.Preference{Ranks: [][]string{configured, installed}}
	// Either of the two is nearer to the other than ty is.
	if pair := []string{pyright, basedpyright}; projects.ContainsAny(slices.Concat(configured, installed), pair) {
		p.Ranks = append(p.Ranks, pair)
	}
	return p
}

// nearest lists the checkers of the first folder, from dir upward, that has any.
func nearest(v *projects.View, dir string, checkersIn func(dir string) []string) []string {
	for at := range v.Upward(dir) {
		if names := checkersIn(at); names != nil {
			return names
		}
	}
	return nil
}

// toolTable matches the start of a checker's table in pyproject.toml. mypy and pyrefly have no server
// here, but their settings end the search as they do that for the project's checker.
var toolTable = lazy.Regexp(`(?m)^[ \t]*\[*[ \t]*tool\.(ty|pyright|basedpyright|mypy|pyrefly)[ \t]*[\].=]`)

func configuredIn(dir string) (names []string) {
	for _, match := range toolTable.FindAllStringSubmatch(projects.Read(dir, "pyproject.toml"), -1) {
		names = append(names, match[1])
	}
	if projects.Has(dir, "ty.toml") {
		names = append(names, ty)
	}
	if projects.Has(dir, "pyrightconfig.json") {
		names = append(names, pyright)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func installedIn(dir string) (names []string) {
	has := func(name string) bool {
		return slices.ContainsFunc(virtualenvs, func(v string) bool { return projects.Has(dir, v+"/bin/"+name, v+"/Scripts/"+name+".exe") })
	}
	if has(ty) {
		names = append(names, ty)
	}
	// basedpyright installs a program by pyright's name too.
	if has(basedpyright) {
		return append(names, basedpyright)
	}
	if has(pyright) {
		return append(names, pyright)
	}
	return names
}
