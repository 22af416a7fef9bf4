// Package source reads the sources of C and C++, to find which files can see an edit.
package source

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &imports.Rules{
	Sources:         slices.Concat(unitExtensions, headerExtensions),
	Inputs:          []string{".inl", ".ipp", ".tpp", ".tcc", ".inc", ".def"},
	Projects:        []string{"compile_commands.json", "compile_flags.txt", ".clangd"},
	IncludesAnyFile: true,
	SearchesAbove:   true,
	Contained:       contained,
	Problems:        problems,
	Parse:           parse,
	Layout:          newLayout,
	Enters:          enters,
}

var (
	unitExtensions   = []string{".c", ".cc", ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".m", ".mm", ".cu"}
	headerExtensions = []string{".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh"}
)

// IsHeader goes by a file's extension.
func IsHeader(file string) bool { return slices.Contains(headerExtensions, imports.Extension(file)) }

func problems(name, text string) ([]imports.Problem, bool) {
	if name != "compile_commands.json" {
		return nil, false
	}
	return projectfile.JSONProblems(text), true
}
