package checker

// This file makes the job of one checker on one project: whose program runs, and what
// becomes of its answer.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A setup is a job in the making.
type setup struct {
	*site
	checker *checker
	kit     *toolchain.Kit
	python  environment.Runtime
	// config is the file with the checker's settings, or "".
	config string
	// inputs are further files that it reads its settings from.
	inputs []string
	// program is the checker. isOwn says that it is the virtualenv's.
	program string
	isOwn   bool

	gaps              []messages.Gap
	runsWorkspaceCode bool
}

// A refusal is an error that keeps a job from running, and has a gap of its own.
type refusal struct{ gap messages.Gap }

func (r refusal) Error() string { return r.gap.Text }

func (c *checker) plan(ctx context.Context, p verdict.Planning) ([]verdict.Job, error) {
	var first, rest []verdict.Job
	all := findProjects(p.State)
	for _, pr := range all {
		s := &setup{site: newSite(p, pr), checker: c}
		if !s.runs(c.name) {
			continue
		}
		s.config = s.nearestConfig(c.configs)
		if s.candidates() == nil {
			continue
		}
		job, err := s.job(ctx)
		if errors.Is(err, toolchain.ErrNotFound) && s.python.Hidden(s.kit) != "" {
			err = refusal{hiddenGap("the project's virtualenv", s.python.Hidden(s.kit))}
		}
		if errors.Is(err, toolchain.ErrNotFound) && s.anotherCanRun(ctx) {
			continue
		}
		if err != nil {
			job.Gaps = []messages.Gap{s.gapOf(err)}
		}
		job.Project = pr.dir
		job.Sees = s.sees()
		job.Dependencies = s.dependencies()
		job.Trusts = func(d messages.Diagnostic) bool { return failsAtRunTime(d) && mayFollowFrom(p.Changed, d) }
		if slices.ContainsFunc(p.Changed, s.holds) {
			first = append(first, job)
		} else {
			rest = append(rest, job)
		}
	}
	// A job keeps its project for as long as its result, and only a plan needs these.
	for _, pr := range all {
		pr.sources = nil
	}
	return append(first, rest...), nil
}

func (s *setup) holds(file string) bool {
	return verdict.Within(s.dir, file) && s.owner(file) == s.project
}

// anotherCanRun reports whether the project is judged though this checker is missing.
func (s *setup) anotherCanRun(ctx context.Context) bool {
	if !s.IsOptional() || s.Checker.Command != "" {
		return false
	}
	return slices.ContainsFunc(s.chosen(), func(name string) bool {
		keys, _ := s.Enabled(name)
		_, _, err := s.findProgram(ctx, s.NewKit(), name, keys)
		return err == nil
	})
}

func (s *setup) gapOf(err error) messages.Gap {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.gap
	}
	if errors.Is(err, toolchain.ErrNotFound) {
		cure := "install " + s.checker.name + " in the project's virtualenv, or on PATH"
		return messages.Gap{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: cure}
	}
	return messages.Gap{Code: messages.GapCheckerFailed, Text: err.Error(), Cure: "correct that, so that " + s.checker.name + " can run"}
}

// findProgram prefers the operator's command, then the virtualenv's checker if that may
// run, then the one that came with the server, and then the one on PATH.
func (s *site) findProgram(ctx context.Context, kit *toolchain.Kit, name string, keys config.Checker) (_ string, isOwn bool, _ error) {
	own := s.installed(name)
	if keys.Command == "" && own != "" && keys.RunWorkspaceCode {
		return own, true, nil
	}
	program, err := environment.UseTool(ctx, kit, cmp.Or(keys.Command, s.operatorsCopy(kit, name)))
	if errors.Is(err, toolchain.ErrNotFound) && keys.Command == "" && own != "" {
		err = refusal{verdict.WorkspaceCodeGap("the project's " + strings.TrimSpace(name+" "+s.packages[name]))}
	}
	return program, false, err
}

// operatorsCopy is the command for the checker that came with the server, or else its name.
func (s *site) operatorsCopy(kit *toolchain.Kit, name string) string {
	server := s.ServerWith(name)
	if server == nil {
		return name
	}
	return cmp.Or(environment.ToolBeside(kit, server.Command, name), name)
}

func (s *setup) job(ctx context.Context) (_ verdict.Job, err error) {
	s.kit = s.NewKit()
	s.python, err = environment.UseRuntime(ctx, s.kit, s.env)
	if err != nil {
		return verdict.Job{}, err
	}
	keys := s.Checker
	if s.python.Hidden(s.kit) != "" {
		keys.Command = cmp.Or(keys.Command, s.operatorsCopy(s.kit, s.checker.name))
	}
	s.program, s.isOwn, err = s.findProgram(ctx, s.kit, s.checker.name, keys)
	if err != nil {
		return verdict.Job{}, err
	}
	call, err := s.checker.prepare(s)
	if err != nil {
		return verdict.Job{}, err
	}
	install, err := s.install(call.args)
	if err != nil {
		return verdict.Job{}, err
	}
	run := func(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
		answer, err := call.run(ctx, r, verdict.Command{Program: install.Program, Args: install.Args, Dir: s.dir})
		if err != nil {
			return verdict.Answer{}, err
		}
		s.leaveOtherProjects(&answer)
		s.blameEnvironment(&answer, install.ReadPaths)
		s.compareVersions(&answer)
		return answer, nil
	}
	usesLeave := s.runsWorkspaceCode || s.isOwn
	return verdict.Job{Gaps: s.gaps, Install: install, RunsWorkspaceCode: usesLeave, Caches: call.caches, Run: run}, nil
}

func (s *setup) install(args []string) (toolchain.Install, error) {
	if !s.isOwn || toolchain.Interpreter(s.program) == "" {
		return s.kit.Install(s.program, args...)
	}
	// A script's first line has the path that the virtualenv had when it was made.
	if s.python.Interpreter == "" {
		return toolchain.Install{}, s.hiddenPython()
	}
	return s.kit.Install(s.python.Interpreter, append([]string{s.program}, args...)...)
}

// hiddenGap is for something that a checker needs, at a path that the sandbox hides.
func hiddenGap(what, hidden string) messages.Gap {
	return messages.Gap{Code: messages.GapCheckerMissing, Text: what + " may not be read", Cure: projects.ReadPathsCure(hidden)}
}

func (s *setup) hiddenPython() error {
	return refusal{messages.Gap{
		Code: messages.GapCheckerMissing,
		Text: "the Python of the project's virtualenv is missing, or may not be read\n" + s.env.Home,
		Cure: "make the virtualenv again, or have the operator put its Python on PATH or in read_paths",
	}}
}

// interpreter is the program that the checker is to ask where packages lie.
func (s *setup) interpreter() (string, error) {
	if script := s.python.StandIn(s.kit, runtime.GOOS); script != "" {
		return script, nil
	}
	// Before 3.11 nothing keeps a Python from importing out of its working folder.
	var minor int
	_, _ = fmt.Sscanf(s.python.Version, "3.%d", &minor)
	if s.env.Dir != "" || minor < 11 || s.python.ImportsWorkspace(s.kit) {
		if !s.Checker.RunWorkspaceCode {
			return "", refusal{verdict.WorkspaceCodeGap("the project's Python")}
		}
		s.runsWorkspaceCode = true
	}
	if s.python.Interpreter == "" {
		return "", s.hiddenPython()
	}
	s.python.ExportPath(s.kit)
	return s.python.Interpreter, nil
}

// inherits reports whether the checker's settings lie above the project's folder. The files
// that they name are then not the project's, and it is given its own folder to check.
func (s *setup) inherits() bool { return s.config != "" && path.Dir(s.config) != s.dir }

// foreign lists the inner projects that this job must not judge. One with a virtualenv has
// other packages. Any other is judged here too if the project has settings that take it in.
func (s *setup) foreign() (dirs []string) {
	var visit func(*project)
	visit = func(outer *project) {
		for _, inner := range outer.inner {
			if inner.virtualenv != "" || s.config == "" || s.inherits() {
				dirs = append(dirs, inner.dir)
			} else {
				visit(inner)
			}
		}
	}
	visit(s.project)
	return dirs
}

// candidates are the files that the job may judge, whatever the settings leave out.
func (s *setup) candidates() (files []string) {
	foreign := s.foreign()
	for _, file := range s.allSources() {
		if hasExtension(file, s.checker.extensions) && !verdict.WithinAny(foreign, file) {
			files = append(files, file)
		}
	}
	return files
}

// leaveOtherProjects takes out of an answer what other jobs judge.
func (s *setup) leaveOtherProjects(answer *verdict.Answer) {
	foreign := s.foreign()
	isOthers := func(file string) bool {
		// With no settings to go by, a checker may start from a folder further up.
		isOutside := s.config == "" && !verdict.Within(s.dir, file) && filepath.IsLocal(file)
		return isOutside || verdict.WithinAny(foreign, file)
	}
	covers := answer.Covers
	answer.Covers = func(file string) verdict.Coverage {
		if isOthers(file) {
			return verdict.LeftOut
		}
		return covers(file)
	}
	// An error that stopped the checker is this job's, wherever it lies.
	if !answer.Hides {
		answer.Problems = slices.DeleteFunc(answer.Problems, func(d messages.Diagnostic) bool { return isOthers(d.Path) })
	}
}

// compareVersions adds a gap if the operator's checker ran in place of quite another.
func (s *setup) compareVersions(answer *verdict.Answer) {
	own := s.packages[s.checker.name]
	ownMajor, _, _ := strings.Cut(own, ".")
	major, _, _ := strings.Cut(answer.Version, ".")
	if own != "" && !s.Checker.RunWorkspaceCode && s.Checker.Command == "" && major != ownMajor {
		answer.Gaps = append(answer.Gaps, verdict.WorkspaceCodeGap("the project's "+s.checker.name+" "+own))
	}
}

// version finds that of a checker whose output does not give it.
func (s *setup) version(ctx context.Context) string {
	if s.isOwn {
		return s.packages[s.checker.name]
	}
	if _, inside := relative(s.State, s.program); inside {
		return "" // It may run only in the sandbox.
	}
	printed, _ := s.kit.Ask(ctx, nil, s.program, "--version")
	words := strings.Fields(string(printed))
	if len(words) < 2 {
		return ""
	}
	return words[1]
}
