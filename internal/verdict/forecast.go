package verdict

import (
	"path"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has what a write's report may know of a checker that has not run: what its settings
// let a language foresee, and how far an earlier result can stand for later ones.

// A Forecast says of each of a server's problems in one file whether the project's checkers would
// share it. It runs nothing. It is used for one check, and so may keep what it has read.
type Forecast func(file, text string, problems []messages.Diagnostic) []reported.Agreement

// MayHaveMissed reports whether the checker's silence on a line of a file proves nothing: it has a
// new error there that may be the same at another place, or it did not see the project as it is.
func (r *Result) MayHaveMissed(file string) bool {
	if !r.IsAbout(file) {
		return false
	}
	isInFile := func(f Finding) bool { return f.Path == file && f.isError() }
	blinds := func(gap messages.Gap) bool {
		return gap.Code == messages.GapUnresolved || gap.Code == messages.GapWorkspaceCode
	}
	return !r.Answered() || r.Coverage(file) == Hidden || slices.ContainsFunc(r.New, isInFile) || slices.ContainsFunc(r.Gaps, blinds)
}

// Owns reports whether a file is the project's, though it may have been made since the result.
func (r *Result) Owns(file string) bool {
	holds := func(dir string) bool { return Within(dir, file) }
	return r.Coverage(file) == Judged || r.IsAbout(file) && holds(r.folder) && !slices.ContainsFunc(r.innerFolders, holds)
}

// locate notes where a result's project lies, and the projects inside it.
func (t *Trial) locate(r *Result) {
	folderOf := func(project string) string {
		if t.Present.Lists(project) {
			return path.Dir(project)
		}
		return project
	}
	r.folder = folderOf(r.job.Project)
	for _, project := range t.projects {
		if dir := folderOf(project); dir != r.folder && Within(r.folder, dir) {
			r.innerFolders = append(r.innerFolders, dir)
		}
	}
}
