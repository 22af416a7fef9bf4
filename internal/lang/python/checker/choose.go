package checker

// This file chooses a project's checkers.
//
// A server brings every checker, and each project picks among them: those that it
// configures or has installed, and else the server's own. Optional tables offer them in the
// same way. With no server, a project that uses no checker then has none.

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A site is a project with its environment.
type site struct {
	verdict.Planning
	*project
	// env has no Dir if there is no virtualenv.
	env environment.Virtualenv
	// packages has the version of each distribution in env.
	packages map[string]string
}

// newSite finds a project's virtualenv as its server does: the one that the operator has
// chosen, or else the nearest, or else the one that is active.
func newSite(p verdict.Planning, pr *project) *site {
	candidates := []string{p.Checker.Env["VIRTUAL_ENV"]}
	if p.Server != nil {
		candidates = append(candidates, p.Server.Env["VIRTUAL_ENV"])
	}
	for _, dir := range upward(pr.dir) {
		abs := p.State.Abs(dir)
		candidates = append(candidates, environment.NamedVirtualenv(abs), environment.OwnVirtualenv(abs))
	}
	candidates = append(candidates, environment.Active(p.State.Abs("."), p.Variables)...)

	s := &site{Planning: p, project: pr, env: environment.FirstVirtualenv(candidates), packages: map[string]string{}}
	for _, dir := range s.env.Sites {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if distribution, ok := strings.CutSuffix(entry.Name(), ".dist-info"); ok {
				name, version, _ := strings.Cut(distribution, "-")
				s.packages[name] = cmp.Or(s.packages[name], version)
			}
		}
	}
	return s
}

func exists(abs string) bool {
	_, err := os.Stat(abs)
	return err == nil
}

// installed is the virtualenv's copy of a checker, or "".
func (s *site) installed(name string) string {
	program := s.env.Program(name)
	// basedpyright installs a program by pyright's name too.
	isAlias := name == "pyright" && s.packages["pyright"] == "" && s.packages["basedpyright"] != ""
	if s.env.Dir == "" || isAlias || !exists(program) {
		return ""
	}
	return program
}

// nearestConfig finds a checker's settings in the project's folder or above, as the
// checkers do. It returns "" if there are none.
func (s *site) nearestConfig(configs []configFile) string {
	for _, dir := range upward(s.dir) {
		if file := configIn(s.State, dir, configs); file != "" {
			return file
		}
	}
	return ""
}

// configures reports whether the nearest folder with any checker's settings has some of these.
func (s *site) configures(configs []configFile) bool {
	for _, dir := range upward(s.dir) {
		if configIn(s.State, dir, settingFiles) != "" {
			return configIn(s.State, dir, configs) != ""
		}
	}
	return false
}

// chosen names the checkers that judge the project, of those that are optional.
func (s *site) chosen() (names []string) {
	// Both read pyright's settings. They are basedpyright's if that is the one at hand.
	isBased := s.configures([]configFile{basedpyrightTable}) || s.installed("basedpyright") != "" ||
		s.ServerWith("basedpyright") != nil && s.ServerWith("pyright") == nil && s.installed("pyright") == ""
	for _, option := range []struct {
		name       string
		configured bool
	}{
		{"mypy", s.configures(mypyConfigs)},
		{"pyright", !isBased && s.configures(pyrightConfigs)},
		{"basedpyright", isBased && s.configures(basedpyrightConfigs)},
		{"ty", s.configures(tyConfigs)},
		{"pyrefly", s.configures(pyreflyConfigs)},
	} {
		_, enabled := s.Enabled(option.name)
		if enabled && (option.configured || s.installed(option.name) != "") {
			names = append(names, option.name)
		}
	}
	if names == nil && s.Server != nil {
		return []string{s.Server.Preset}
	}
	return names
}

// runs reports whether a checker is to judge the project.
func (s *site) runs(name string) bool { return !s.IsOptional() || slices.Contains(s.chosen(), name) }
