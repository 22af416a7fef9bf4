package imports

import (
	"path"
	"slices"
	"strings"
)

// This file says what a language gives the graph, and answers the questions that need nothing more.

// Rules are all that is particular to a language. Any of the functions may be nil, but Parse and Layout go together.
// Without those two, every file of a server sees every other. A function that panics only widens an answer.
type Rules struct {
	// Sources are the extensions of the files that are parsed, in lower case and with the dot.
	Sources []string
	// Importable are those of the Sources that a file may import though another server checks them.
	Importable []string
	// Inputs are the extensions of other files that the build reads.
	Inputs []string
	// Projects are the names of project files, in lower case. Each may have one star.
	Projects []string
	// IncludesAnyFile is set if a file of any name may be included as source.
	IncludesAnyFile bool
	// SearchesAbove is set if an import may start with the name of the root.
	SearchesAbove bool

	// Contained reports whether an edit to a source leaves all that other files can see of it as it was.
	Contained func(file, before, after string) bool
	// Problems finds the syntax errors of a project file, whose name is in lower case. It reports false for a file
	// that it does not check.
	Problems func(name, text string) (problems []Problem, checked bool)
	// Settings is the digest of what a checker reads in a project file that has no problems. It reports false if
	// any change may matter.
	Settings func(name, text string) (Digest, bool)

	Parse func(file, text string) *Source
	// Layout is given the absolute root, and the project files in order. It may read other files too.
	Layout func(root string, projects []string, read func(file string) string) Layout

	// Waits says which sources are read only once they are imported. By default they are the ignored ones.
	Waits func(file string, isIgnored bool) bool
	// IsLeaf is true of a file that nothing can import, so that creating or deleting it is only an edit.
	IsLeaf func(file string) bool
	// Omits is true of a file that the language's checker leaves out.
	Omits func(x *Index, f *File) bool
	// Enters finds the way by which a file comes into a build.
	Enters func(x *Index, f *File) Entrance
	// Excludes says why a file is not in a build, or returns "".
	Excludes func(build Build, f *File) string
	// Review finds what an edit does beyond changing declarations.
	Review func(b *Batch, r *Revision) Effect
}

// A Layout knows a workspace's projects, and so where an import leads.
type Layout interface {
	// Provides is also asked about files that were not parsed, whose src is nil.
	Provides(file string, src *Source) []Key
	Needs(file string, src *Source) []Need
	// Governs is the folder whose files depend on a project file.
	Governs(project string) string
}

// An Effect is what an edit does beyond changing declarations.
type Effect struct {
	// IsWide makes the edit reach its whole project.
	IsWide bool
	// Keys are further ones under which a file that comes or goes, or that is no source, is seen.
	Keys []Key
	// Rebuild becomes that of the [Reach].
	Rebuild bool
}

// A Problem is a syntax error in a project file. Line and Column count from 1, and Column counts characters.
type Problem struct {
	Line, Column int
	Message      string
}

// IsSource reports whether a file has the extension of a source.
func (r *Rules) IsSource(file string) bool { return slices.Contains(r.Sources, Extension(file)) }

func (r *Rules) isProject(file string) bool {
	name := lowerName(file)
	return slices.ContainsFunc(r.Projects, func(pattern string) bool {
		_, matches := MatchStar(pattern, name)
		return matches
	})
}

func (r *Rules) waits(file string, isIgnored bool) bool {
	if r.Waits != nil {
		return r.Waits(file, isIgnored)
	}
	return isIgnored || !r.IsSource(file)
}

func lowerName(file string) string { return strings.ToLower(path.Base(file)) }

// A Language says how the files of a server see each other. The zero value is [All].
type Language struct {
	rules    *Rules
	isLinter bool
}

var (
	// All is for a language whose imports are not understood: every file of the server sees every other.
	All = Language{}
	// None is for a linter, which judges each file alone.
	None = Language{isLinter: true}
)

// LanguageOf returns the language that follows some rules, or [All] if they are nil.
func LanguageOf(rules *Rules) Language { return Language{rules: rules} }

// HasRules reports whether the imports of a language are read.
func (l Language) HasRules() bool { return l.rules != nil && l.rules.Parse != nil }

// DependsOnBuild reports whether a [Build] can leave some of the language's files out.
func (l Language) DependsOnBuild() bool { return l.rules != nil && l.rules.Excludes != nil }

// IsImportable reports whether the language's files may import a file though another server checks it.
func (l Language) IsImportable(file string) bool {
	return l.rules != nil && slices.Contains(l.rules.Importable, Extension(file))
}

// IsInput reports whether a file's name shows that the build of a language reads it, though it is not source that a
// server checks. A file of any other name may be embedded or included too: only [Graph.Reach] knows.
func IsInput(language Language, file string) bool {
	rules := language.rules
	return rules != nil && (rules.isProject(file) || slices.Contains(rules.Inputs, Extension(file)))
}

// Problems finds the syntax errors of a project file, which servers often pass over in silence. It reports false
// for a file that the language does not check.
func (l Language) Problems(file, text string) (problems []Problem, checked bool) {
	if l.rules == nil || l.rules.Problems == nil {
		return nil, false
	}
	survive(func() { problems, checked = l.rules.Problems(lowerName(file), strings.TrimPrefix(text, "\ufeff")) })
	return problems, checked
}

// Contained reports whether an edit provably leaves the errors of every other file as they were. It reads nothing,
// and is quick enough for every write.
//
// It cannot see one thing: a function's body may close or break an initialization cycle through other files. The
// edited file then gains or loses an error that says so, and the caller should ask for the [Graph.Reach] of the edit
// with an empty earlier text.
func Contained(language Language, edit Edit) (isContained bool) {
	switch {
	case language.isLinter:
		return true
	case !edit.Before.known || !edit.After.known || edit.Before.exists != edit.After.exists:
		return false
	case edit.Before.content == edit.After.content:
		return true
	}
	before := unixLines(edit.Before.content)
	after := unixLines(edit.After.content)
	if before == after {
		return true
	}
	if language.rules != nil {
		survive(func() { isContained = language.rules.contains(edit.Path, before, after) })
	}
	return isContained
}

func (r *Rules) contains(file, before, after string) bool {
	if r.isProject(file) {
		return r.Settings != nil && SameSurface(lowerName(file), before, after, r.validSettings)
	}
	return r.Contained != nil && r.IsSource(file) && r.Contained(file, before, after)
}

func (r *Rules) validSettings(name, text string) (Digest, bool) {
	if problems, _ := LanguageOf(r).Problems(name, text); len(problems) > 0 {
		return 0, false
	}
	return r.Settings(name, text)
}

// SameSurface compares two texts of a file by a function that reports false for a syntax error.
func SameSurface(file, before, after string, surface func(file, text string) (Digest, bool)) bool {
	old, isValid := surface(file, before)
	if !isValid {
		return false
	}
	now, isValid := surface(file, after)
	return isValid && old == now
}

// survive runs a language's code, and reports false if that panicked. Its lexer is given any text at all, and a
// fault there must cost no more than a wide answer.
func survive(run func()) (hasReturned bool) {
	defer func() { _ = recover() }()
	run()
	return true
}
