// Package source reads the sources of Rust, to find which files can see an edit.
package source

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &imports.Rules{
	Sources:   []string{".rs"},
	Projects:  []string{manifestName, "cargo.lock"},
	Contained: contained,
	Problems:  problems,
	Settings:  settings,
	Parse:     parse,
	Layout:    newLayout,
	Review:    review,
}

const manifestName = "cargo.toml"

// inertKeys are the settings of a manifest that no checker reads.
var inertKeys = []string{
	"package.description", "package.authors", "package.keywords", "package.categories", "package.homepage",
	"package.repository", "package.documentation", "badges",
}

func problems(name, text string) ([]imports.Problem, bool) {
	if name != manifestName {
		return nil, false
	}
	return projectfile.TOMLProblems(text), true
}

func settings(name, text string) (imports.Digest, bool) {
	if name != manifestName {
		return 0, false
	}
	return projectfile.TOMLSettings(text, inertKeys)
}
