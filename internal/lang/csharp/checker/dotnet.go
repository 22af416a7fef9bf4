// Package checker knows the checker of C#, which is what dotnet build does.
//
// One run of MSBuild restores and builds the projects that can see a change. It restores from the
// packages that the user has already, so a new project or a new reference needs no step of theirs,
// and nothing is downloaded. The folder msbuild has the files that it is given.
package checker

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// Presets are the language's checkers.
var Presets = []verdict.Preset{{
	Name:              "dotnet",
	Extensions:        extensions,
	UsesWorkspaceCode: true,
	Plan:              plan,
}}

var extensions = []string{"cs", "csproj", "razor", "cshtml"}

// outputFolder, in the view's root, takes all that is built. Below the root, generated code is still under the
// root's .editorconfig. The dot keeps it out of the sources of a project there.
const outputFolder = ".lspfleet-dotnet"

// plan makes a job for each folder whose global.json chooses an SDK, and one for the other projects.
func plan(ctx context.Context, p verdict.Planning) ([]verdict.Job, error) {
	all := findProjects(p.State)
	// On the baseline only the errors of the suspects are wanted, and so no dependent need be built.
	wanted := all.seeing(slices.Concat(p.Changed, p.Suspects))
	if p.Suspects == nil {
		wanted = all.withDependents(wanted)
	}
	byFolder := map[string]projects{}
	for _, project := range all {
		if hasExtension(project.file, "csproj") {
			dir := path.Dir(nearest(p.State, project.dir, "global.json"))
			byFolder[dir] = append(byFolder[dir], project)
		}
	}

	var jobs []verdict.Job
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		members := byFolder[dir]
		c := check{state: p.State, all: all, dir: dir, suspects: p.Suspects}
		c.targets = members.where(wanted.has)
		if len(c.targets) > 0 {
			jobs = append(jobs, newJob(ctx, p, c, all.withReferences(members)))
		}
	}
	return jobs, nil
}

func newJob(ctx context.Context, p verdict.Planning, c check, inSight projects) verdict.Job {
	job := verdict.Job{Project: c.dir, Sees: inSight.sees}
	if !p.Checker.RunWorkspaceCode {
		return unavailable(job, verdict.WorkspaceCodeGap("MSBuild, which runs the project's targets and analyzers,"))
	}
	kit := p.NewKit()
	if err := c.equip(ctx, kit, p.Checker.Command); err != nil {
		return unavailable(job, messages.Gap{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: cureSDK})
	}
	readable := kit.Readable()
	c.isOutOfReach = func(file string) bool { return readable.Hidden(file) != "" }
	job.Install = c.install
	job.RunsWorkspaceCode = true
	job.Caches = []verdict.Cache{{Path: p.State.Abs(outputFolder)}}
	job.Run = c.run
	return job
}

// unavailable narrows a job's sight, since its gap is not worth telling after a change to an image or a script.
func unavailable(job verdict.Job, gap messages.Gap) verdict.Job {
	sees := job.Sees
	job.Sees = func(file string) bool { return sees(file) && (hasExtension(file, extensions...) || isSetting(file)) }
	job.Gaps = []messages.Gap{gap}
	return job
}
