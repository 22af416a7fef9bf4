// Package checker knows the checker of Dart, which is dart analyze.
//
// A project is a package that lies in no other. One run covers the packages inside it too, be they
// the members of a pub workspace or examples.
package checker

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/dart/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// Presets are the language's checkers.
var Presets = []verdict.Preset{{
	Name:       "dart",
	Servers:    []string{"dart"},
	Extensions: []string{"dart"},
	// An SDK before 3.12 loads a project's plugins, whatever it is told.
	UsesWorkspaceCode: true,
	Plan:              plan,
}}

// A project is the folder of an outermost package, in one state.
type project struct {
	verdict.Planning
	dir string
	// packages are all those of the workspace.
	packages packages
	options  []options
	// readable is what the analyzer can see.
	readable *projects.View
}

func plan(_ context.Context, planning verdict.Planning) ([]verdict.Job, error) {
	var jobs []verdict.Job
	all := findPackages(planning.State)
	for _, dir := range all.outermost() {
		p := &project{Planning: planning, dir: dir, packages: all}
		p.options = p.readOptions()
		job := verdict.Job{Project: path.Join(dir, manifestName), Sees: p.sight(), Dependencies: all.dependenciesIn(dir)}
		if slices.ContainsFunc(p.Changed, job.Sees) {
			jobs = append(jobs, p.equip(job))
		}
	}
	return jobs, nil
}

var projectFiles = []string{manifestName, overridesName, lockName, optionsName, path.Base(resolutionName)}

func isSource(file string) bool { return filename.Extension(file) == "dart" }

// sight gives the test for the files that can change the project's answer.
func (p *project) sight() func(string) bool {
	dir, all := p.dir, p.packages
	used := all.usedBy(p.State, dir)
	var settings []string
	for _, o := range p.options {
		settings = append(settings, o.files...)
	}
	hasAssets := all.haveAssetsIn(dir)
	return func(file string) bool {
		isUsed := verdict.WithinAny(used, file)
		switch {
		case slices.Contains(settings, file), hasAssets && verdict.Within(dir, file):
			return true
		case isSource(file):
			return isUsed || all.around(file) == "" // a file of no package can still be imported by its path
		}
		return isUsed && slices.Contains(projectFiles, path.Base(file))
	}
}

// equip gives a job its command, or else the gap that keeps it from running.
func (p *project) equip(job verdict.Job) verdict.Job {
	missing := func(text, cure string) verdict.Job {
		job.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: text, Cure: cure}}
		return job
	}
	kit := p.NewKit()
	sdk, err := environment.UseSDK(kit, p.command())
	if err != nil {
		return missing(err.Error(), "install the Dart SDK or Flutter, and put its bin folder on PATH")
	}
	if sdk.Version == "" {
		return missing(sdk.Program+" lies in no SDK with a file named version, which the analyzer needs",
			"set the checker's command to bin/dart of the SDK itself; if that lacks the file, write the SDK's version into it, beside bin")
	}

	job.RunsWorkspaceCode = !sdk.CanRefusePlugins()
	if job.RunsWorkspaceCode && !p.Checker.RunWorkspaceCode {
		gap := verdict.WorkspaceCodeGap("Dart " + sdk.Version + ", which loads any plugin that a project names,")
		gap.Cure = "use Dart 3.12 or later; or " + gap.Cure
		job.Gaps = []messages.Gap{gap}
		return job
	}
	install, err := kit.Install(sdk.Program, sdk.AnalyzerArgs("analyze")...)
	if err != nil {
		return missing(err.Error(), "correct the checker's table in the configuration")
	}
	p.readable = kit.Readable()
	job.Install = install
	job.Gaps = p.pluginGaps()
	job.Run = func(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
		problems, err := p.analyze(ctx, r, sdk, install.Args)
		if err != nil {
			return verdict.Answer{}, err
		}
		answer := verdict.Answer{Version: sdk.Version, Problems: problems, Covers: coverage(p.dir, p.options)}
		// What the baseline has is old, whatever its cause.
		if p.Suspects == nil {
			answer.Problems, answer.Gaps = p.excuse(problems)
		}
		return answer, nil
	}
	return job
}

func (p *project) analyze(ctx context.Context, r verdict.Runner, sdk environment.SDK, args []string) ([]messages.Diagnostic, error) {
	output, err := r.Exec(ctx, verdict.Command{Program: sdk.Program, Args: args, Dir: p.dir})
	if err != nil {
		return nil, err
	}
	if output.ExitCode <= lastFindingStatus || !strings.Contains(output.Stderr, childCannotStart) {
		return readOutput(output, p.dir, args)
	}
	output, err = r.Exec(ctx, p.directCommand(sdk))
	if err != nil {
		return nil, err
	}
	problems, err := readEvents(output, args)
	for i, d := range problems {
		if file, inside := p.State.Workspace.Rel(d.Path); inside {
			problems[i].Path = file
		}
	}
	return problems, err
}

// command is the operator's choice, or else the program that is also the server.
func (p *project) command() string {
	if p.Server != nil {
		return cmp.Or(p.Checker.Command, p.Server.Command)
	}
	return cmp.Or(p.Checker.Command, "dart")
}
