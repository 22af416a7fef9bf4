// Package checker knows the checker of C and C++, which is the project's own compiler.
//
// A compilation database has a command for each unit: a source, with all that it includes.
// Those units that can see a change are compiled again, with nothing written.
package checker

import (
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/c/environment"
	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	sourceExtensions = []string{"c", "cc", "cpp", "cxx", "c++", "m", "mm"}
	headerExtensions = []string{"h", "hh", "hpp", "hxx"}
)

// Presets are the language's checkers.
var Presets = []verdict.Preset{{
	Name:              "cc",
	Servers:           []string{"clangd"},
	Extensions:        append([]string{"c", "cc", "cpp", "cxx"}, headerExtensions...),
	UsesWorkspaceCode: true,
	Plan:              plan,
}}

func isSource(file string) bool { return slices.Contains(sourceExtensions, filename.Extension(file)) }

func isHeader(file string) bool { return slices.Contains(headerExtensions, filename.Extension(file)) }

func plan(ctx context.Context, p verdict.Planning) (jobs []verdict.Job, _ error) {
	if !slices.ContainsFunc(p.State.Files(), isSource) && !slices.ContainsFunc(p.Changed, isSource) {
		return nil, nil
	}
	var planned []string
	for _, found := range environment.CompilationDatabases(p.NewKit().View) {
		// The one in the root is often a link to the one in the build folder.
		file, err := p.State.Workspace.Resolve(found)
		if err != nil || slices.Contains(planned, file) || !p.State.Exists(file) {
			continue
		}
		planned = append(planned, file)
		if job, concerned := newJob(ctx, p, file); concerned {
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// newJob plans the work for one database, and reports whether there is any.
func newJob(ctx context.Context, p verdict.Planning, file string) (job verdict.Job, concerned bool) {
	job.Project = file
	db, err := readDatabase(p.State, file)
	if err != nil {
		job.Sees = func(changed string) bool { return changed == file || isSource(changed) || isHeader(changed) }
		job.Gaps = []messages.Gap{{Code: messages.GapCheckerFailed, Text: file + " cannot be read\n" + err.Error(), Cure: regenerate}}
		return job, true
	}
	if len(db.units) == 0 {
		return job, false
	}
	graph := followIncludes(db)
	job.Sees = func(changed string) bool {
		return changed == file || isSource(changed) || isHeader(changed) || graph.names(changed) || db.isBuildFile(changed)
	}
	if !slices.ContainsFunc(p.Changed, job.Sees) {
		return job, false
	}

	work := check{db: db, graph: graph, unaffected: map[string]bool{}}
	compilers := newCompilers(p)
	affected := affectedUnits(p, graph)
	job.Dependencies = db.settings(p.Changed)
	// What the build will never read cannot break it, whatever a server makes of it.
	awaited := db.awaitedSources(p.Changed)
	job.Trusts = func(d messages.Diagnostic) bool {
		return slices.Contains(awaited, d.Path) || awaited != nil && isHeader(d.Path)
	}
	for _, u := range db.units {
		switch {
		case !p.State.Exists(u.source):
			work.missing = append(work.missing, u.source)
		case !affected(u):
			work.unaffected[u.source] = true
		default:
			command, gap := compilers.command(ctx, u)
			if gap == nil {
				work.commands = append(work.commands, command)
			} else if !slices.Contains(job.Gaps, *gap) && len(job.Gaps) < maxGaps {
				job.Gaps = append(job.Gaps, *gap)
			}
		}
	}
	allRefused := work.commands == nil && job.Gaps != nil
	job.Gaps = append(job.Gaps, db.staleGaps(p.Changed, awaited)...)
	if allRefused {
		return job, true
	}
	if work.commands == nil {
		// What is left needs no process. An approver is still shown the project's compiler.
		if _, gap := compilers.find(ctx, db.units[0]); gap != nil {
			return job, job.Gaps != nil
		}
	}
	job.Install, err = compilers.install()
	if err != nil {
		job.Gaps = append(job.Gaps, messages.Gap{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: "correct the checker's keys"})
		return job, true
	}
	work.version = compilers.first.version
	work.operatorArgs = job.Install.Args[len(job.Install.Args)-len(p.Checker.Args):]
	work.readPaths = job.Install.ReadPaths
	job.RunsWorkspaceCode = compilers.usedLeave
	job.Run = work.run
	return job, true
}

// affectedUnits tells which units are to be compiled. In the baseline, an error of a file that has not
// changed can only have been in that file. Any other may have moved there from one that has.
func affectedUnits(p verdict.Planning, g *graph) func(*unit) bool {
	seesChange := g.reaching(p.Changed)
	hasChanged := func(file string) bool { return slices.Contains(p.Changed, file) }
	if p.Suspects == nil || slices.ContainsFunc(p.Suspects, hasChanged) {
		return seesChange
	}
	seesSuspect := g.reaching(p.Suspects)
	return func(u *unit) bool { return seesChange(u) && seesSuspect(u) }
}

// maxGaps bounds the reasons that are given for units that cannot be compiled.
const maxGaps = 3
