package lang

import (
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// noImports is the imports key of a linter, whose files do not see each other.
const noImports = "none"

// Imports returns the rules that a server's imports key names. For a name with no rules, every file sees every other.
func Imports(name string) imports.Language {
	if name == noImports {
		return imports.None
	}
	for i := range languages {
		if languages[i].Name == name {
			return imports.LanguageOf(languages[i].Imports)
		}
	}
	return imports.All
}

// NoticesBodyEdits is that of the language that a server's imports key names. It may return nil.
func NoticesBodyEdits(name string, checkers []verdict.Planning, edits []imports.Edit) func(file string) bool {
	for i := range languages {
		if l := &languages[i]; l.Name == name && l.NoticesBodyEdits != nil {
			return l.NoticesBodyEdits(checkers, edits)
		}
	}
	return nil
}

// ProjectProblems finds the syntax errors of a project file. It reports false for any other file.
func ProjectProblems(file, text string) ([]imports.Problem, bool) {
	for i := range languages {
		if problems, checked := imports.LanguageOf(languages[i].Imports).Problems(file, text); checked {
			return problems, true
		}
	}
	return nil, false
}
