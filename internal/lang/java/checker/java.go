// Package checker knows the checkers of Java: Maven, Gradle, and javac for sources that have neither.
//
// A build is judged by its own tool, offline and from empty output folders. Where that may not run or
// cannot, javac compiles what the build's files describe. That is only an estimate, so it always comes
// with a gap, and keeps to the errors that the build is sure to have too.
package checker

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/java/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// Presets are the language's checkers.
var Presets = []verdict.Preset{preset("javac", nil), preset(maven.name, maven), preset(gradle.name, gradle)}

func preset(name string, t *tool) verdict.Preset {
	return verdict.Preset{
		Name: name, Servers: []string{"jdtls"}, Extensions: []string{"java"}, UsesWorkspaceCode: true,
		Plan: func(_ context.Context, p verdict.Planning) ([]verdict.Job, error) { return plan(p, t), nil },
	}
}

// A tool runs a build.
type tool struct {
	// name is its preset's, and title is how people write it.
	name, title string
	// command is what a person would run, to the same end.
	command string
	// needsSocket says that it cannot start without one.
	needsSocket bool
	// use makes the tool runnable, and returns it with its arguments.
	use func(p verdict.Planning, kit *toolchain.Kit, b *build) (program string, args []string, err error)
	// read takes in what it printed.
	read func(b *build, output verdict.Output) outcome
}

// plan makes the jobs of one tool, or with nil those of javac.
func plan(p verdict.Planning, t *tool) (jobs []verdict.Job) {
	if !slices.ContainsFunc(p.State.Files(), isSource) && !slices.ContainsFunc(p.Changed, isSource) {
		return nil
	}
	isEnabled := func(t *tool) bool {
		_, enabled := p.Enabled(t.name)
		return enabled
	}
	for _, b := range findBuilds(p.State, isEnabled(gradle) && !isEnabled(maven)) {
		judge := b.tool
		if judge != nil && !isEnabled(judge) {
			judge = nil
		}
		if judge == t && slices.ContainsFunc(p.Changed, b.sees) {
			jobs = append(jobs, newJob(p, t, b))
		}
	}
	return jobs
}

func newJob(p verdict.Planning, t *tool, b *build) verdict.Job {
	// Only the tool itself reads other files, and a gap is not worth telling after a change to one of those.
	job := verdict.Job{Project: b.file, Sees: func(file string) bool { return b.sees(file) && isInputOfJavac(file) }}
	if usesLombok(p.State, b.files...) {
		job.Trusts = func(d messages.Diagnostic) bool { return !mayBeLomboks(d) }
	}
	kit := p.NewKit()
	java, err := useJDK(p, t, kit)
	if err != nil {
		job.Gaps = []messages.Gap{missing(err.Error(), "install a JDK, of version 11 or later, and put it on PATH or in JAVA_HOME")}
		return job
	}
	direct := newCompilation(p, kit, java, b)
	job.RunsWorkspaceCode = p.Checker.RunWorkspaceCode
	job.Run = direct.run

	program, args, gap := chooseProgram(p, t, kit, b)
	if gap != nil {
		job.Gaps = []messages.Gap{*gap}
	}
	if program == "" && t != nil {
		kit.Keys.Args = nil // they are meant for the tool
	}
	if program == "" {
		job.Install, err = kit.Install(java, direct.command.Args...)
		direct.command.Args = job.Install.Args
	} else {
		job.Install, err = kit.Install(program, args...)
		job.Sees = b.sees
		job.Run = toolRun{build: b, install: job.Install, estimate: direct, suspects: p.Suspects}.run
		for _, dir := range b.outputs {
			job.Caches = append(job.Caches, verdict.Cache{Path: p.State.Abs(dir), IsOutput: true})
		}
	}
	if err != nil {
		job.Run = nil
		job.Gaps = []messages.Gap{missing(err.Error(), "correct the checker's table")}
	}
	return job
}

func useJDK(p verdict.Planning, t *tool, kit *toolchain.Kit) (java string, err error) {
	var javac, server string
	if t == nil {
		javac = p.Checker.Command
	}
	if p.Server != nil {
		server = p.Server.Command
	}
	return environment.UseJDK(kit, javac, server)
}

// chooseProgram returns no program where javac is to be run directly, and then a gap if that is only an estimate.
func chooseProgram(p verdict.Planning, t *tool, kit *toolchain.Kit, b *build) (program string, args []string, gap *messages.Gap) {
	switch {
	case b.tool == nil:
		return "", nil, nil
	case t == nil:
		return "", nil, new(estimateGap("the checker "+b.tool.name+" is not enabled", "the operator can enable it"))
	case t.needsSocket && p.RefusesSockets:
		return "", nil, new(socketGap(t))
	case !p.Checker.RunWorkspaceCode:
		return "", nil, new(verdict.WorkspaceCodeGap(t.title + ", which runs the build's plugins and processors,"))
	case p.FirstStepOnly:
		// The present state was estimated, and errors compare only with those that were found in the same way.
		return "", nil, nil
	}
	program, args, err := t.use(p, kit, b)
	if err != nil {
		return "", nil, new(missing(err.Error(), "install "+t.title+", or run the project's wrapper once in a terminal"))
	}
	return program, args, nil
}

func missing(text, cure string) messages.Gap {
	return messages.Gap{Code: messages.GapCheckerMissing, Text: text, Cure: cure}
}

// estimateGap is for a cause that lasts as long as the session, so its code has no review run the job again.
func estimateGap(cause, cure string) messages.Gap {
	return messages.Gap{Code: messages.GapNotJudged, Text: cause + ", so javac only estimates the build from its files", Cure: cure}
}

func socketGap(t *tool) messages.Gap {
	return estimateGap(t.title+" needs a socket, which the sandbox refuses", "run `"+t.command+"` yourself")
}

// A toolRun is a build tool's work on one state.
type toolRun struct {
	*build
	install toolchain.Install
	// estimate stands in if the tool compiles nothing.
	estimate *compilation
	// suspects are nil for the present state.
	suspects []string
}

func (t toolRun) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	output, err := r.Exec(ctx, verdict.Command{Program: t.install.Program, Args: t.install.Args, Dir: path.Dir(t.file)})
	if err != nil {
		return verdict.Answer{}, err
	}
	found := t.tool.read(t.build, output)
	answer := found.answer()
	isLeftOut := func(file string) bool { return t.state.Exists(file) && answer.Covers(file) == verdict.LeftOut }
	switch {
	case found.gaps == nil:
		return answer, nil
	case slices.ContainsFunc(t.suspects, isLeftOut):
		// Its silence would make every old error look new.
		return verdict.Answer{}, errors.New(found.gaps[0].Text)
	case len(found.steps) > 0 || t.suspects != nil:
		return answer, nil
	}
	estimate, err := t.estimate.run(ctx, r)
	if err != nil {
		return answer, nil //nolint:nilerr // the tool's gap has the cure, and a command that was cut short still fails the run
	}
	estimate.Gaps = answer.Gaps
	return estimate, nil
}
