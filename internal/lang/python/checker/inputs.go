package checker

// This file says which changes can alter a job's answer.

import (
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

var (
	lockFiles = []string{"uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock", "pylock.toml"}
	// quietInputs are neither sources nor settings. They say what is typed, ignored or excused.
	quietInputs = lazy.Regexp(`^(?:py\.typed|VERSIONS|\.gitignore|\.ignore|\.python-version|.*baseline.*\.json)$`)
)

func (s *setup) sees() func(string) bool {
	dirs := []string{s.dir}
	for _, abs := range slices.Concat(s.python.Editable, s.python.Added, environment.FoldersIn(s.kit, "MYPYPATH")) {
		if dir, inside := relative(s.State, abs); inside {
			dirs = append(dirs, dir)
		}
	}
	// Settings that lead upward, or that the operator gives, may name any folder.
	leadsOut := func(file string) bool { return strings.Contains(s.State.Text(file), "..") }
	settings := append([]string{s.config}, s.inputs...)
	if s.inherits() || len(s.Checker.Args)+len(s.Checker.Env) > 0 || slices.ContainsFunc(settings, leadsOut) {
		dirs = []string{"."}
	}
	virtualenv, hasVirtualenv := relative(s.State, s.env.Dir)
	above := upward(s.dir)

	return func(file string) bool {
		name := path.Base(file)
		isSetting := isSettingsFile(name) || quietInputs.MatchString(name) || isRequirements(file) || slices.Contains(lockFiles, name)
		switch {
		case hasVirtualenv && verdict.Within(virtualenv, file):
			return !strings.Contains(file, "__pycache__")
		case slices.Contains(s.inputs, file), isSetting && slices.Contains(above, path.Dir(file)):
			return true
		}
		return (isSetting || hasExtension(name, s.checker.extensions)) && verdict.WithinAny(dirs, file)
	}
}

func isRequirements(file string) bool {
	return path.Ext(file) == ".txt" && (strings.Contains(path.Base(file), "requirements") || path.Base(path.Dir(file)) == "requirements")
}

// dependencies are those of the project's folder, and of the folders up to its virtualenv's.
func (s *setup) dependencies() (list []verdict.Dependency) {
	dirs := upward(s.dir)
	if s.virtualenv != "" {
		dirs = dirs[:1]
	}
	for _, dir := range dirs {
		list = append(list, verdict.Dependency{Path: path.Join(dir, "pyproject.toml"), Part: declaredPackages})
		for _, name := range lockFiles {
			list = append(list, verdict.Dependency{Path: path.Join(dir, name)})
		}
	}
	for _, file := range s.State.Files() {
		if isRequirements(file) && slices.Contains(dirs, path.Dir(strings.Replace(file, "requirements/", "", 1))) {
			list = append(list, verdict.Dependency{Path: file})
		}
	}
	return list
}

// A tomlValue is a part of a TOML file that is passed on or compared, and never looked into.
type tomlValue = any

// declaredPackages picks the lists of dependencies out of a pyproject.toml.
func declaredPackages(text string) string {
	var manifest struct {
		Project struct {
			Dependencies tomlValue
			Extras       tomlValue `toml:"optional-dependencies"`
		}
		Groups tomlValue `toml:"dependency-groups"`
		Tool   struct {
			Poetry struct{ Dependencies, Group tomlValue }
			UV     struct {
				Sources tomlValue
				Dev     tomlValue `toml:"dev-dependencies"`
			}
		}
	}
	empty, _ := toml.Marshal(manifest)
	if _, err := toml.Decode(text, &manifest); err != nil {
		return text
	}
	lists, err := toml.Marshal(manifest)
	if err != nil {
		return text
	}
	if string(lists) == string(empty) {
		return "" // as for a file that is not there
	}
	return string(lists)
}
