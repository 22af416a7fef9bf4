// Package source reads the sources of Python, to find which files can see an edit.
package source

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &imports.Rules{
	Sources:       []string{".py", ".pyi"},
	Projects:      []string{"pyproject.toml", "pyrightconfig.json", "ty.toml", "py.typed"},
	SearchesAbove: true,
	Contained:     Results.contained,
	Problems:      problems,
	Settings:      settings,
	Parse:         parse,
	Layout:        newLayout,
	Review:        review,
}

// inertKeys are the settings of a pyproject.toml that no type checker reads.
var inertKeys = []string{
	"project.version", "project.description", "project.readme", "project.authors", "project.maintainers",
	"project.license", "project.keywords", "project.classifiers", "project.urls", "project.scripts",
	"tool.ruff", "tool.black", "tool.isort", "tool.pytest", "tool.coverage",
}

func problems(name, text string) ([]imports.Problem, bool) {
	switch name {
	case "pyproject.toml", "ty.toml":
		return projectfile.TOMLProblems(text), true
	case "pyrightconfig.json":
		return projectfile.CommentedJSONProblems(text), true
	}
	return nil, false
}

func settings(name, text string) (imports.Digest, bool) {
	switch name {
	case "pyproject.toml":
		return projectfile.TOMLSettings(text, inertKeys)
	case "ty.toml":
		return projectfile.TOMLSettings(text, nil)
	case "pyrightconfig.json":
		return projectfile.JSONSettings(text, nil)
	}
	return 0, false
}
