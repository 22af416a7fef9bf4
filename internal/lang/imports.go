package lang

import "github.com/lspfleet/lspfleet/internal/tree/imports"

// Imports returns the rules that a server's imports key names.
func Imports(name string) imports.Language { return imports.Language(name) }

// ProjectProblems finds the syntax errors of a project file. It reports false for any other file.
func ProjectProblems(file, text string) (problems []imports.Problem, checked bool) {
	return imports.ProjectProblems(file, text)
}
