package environment

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file finds the version of Python that mypy assumes. ty assumes the oldest that a project
// supports, and would call newer syntax and newer parts of the standard library errors.

var (
	mypySection = lazy.Regexp(`(?m)^\[(?:tool\.)?mypy\]`)
	mypyVersion = lazy.Regexp(`(?m)^python_version\s*[=:]\s*["']?(3\.(?:[7-9]|\d\d))\b`)
	tyTable     = lazy.Regexp(`(?m)^\[+tool\.ty\b`)
)

// versionForMypy is "" unless a folder has settings for mypy, and none for ty.
func (p *Python) versionForMypy(f *PythonFolder) string {
	if projects.Has(f.Dir, "ty.toml") || tyTable.MatchString(projects.Read(f.Dir, "pyproject.toml")) {
		return ""
	}
	for _, name := range []string{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"} {
		text := projects.Read(f.Dir, name)
		if !mypySection.MatchString(text) {
			continue
		}
		if match := mypyVersion.FindStringSubmatch(text); match != nil {
			return match[1]
		}
		if f.Virtualenvs != nil {
			return f.Virtualenvs[0].Version
		}
		return p.Machine.Version
	}
	return ""
}
