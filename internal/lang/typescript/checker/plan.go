package checker

// This file decides which projects a change concerns, and which checker judges each.

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A planner plans for one checker.
type planner struct {
	verdict.Planning
	*layout
	checker checker
	// changed are those of the changed paths that can matter.
	changed []string
	// components are those of the state, and those that the session has changed. So the first
	// component of a project gives both states the same checker.
	components []string
}

func (c checker) plan(ctx context.Context, planning verdict.Planning) ([]verdict.Job, error) {
	changed := slices.DeleteFunc(slices.Clone(planning.Changed), func(file string) bool { return !isInput(file) })
	pl := &planner{Planning: planning, layout: newLayout(planning.State), checker: c, changed: changed}
	for _, files := range [][]string{pl.Files(), changed} {
		for _, file := range files {
			if isComponent(file) {
				pl.components = append(pl.components, file)
			}
		}
	}
	if len(changed) == 0 || c.framework != "" && !pl.mayBeChosen() {
		return nil, nil
	}

	var holders, dependents []verdict.Job
	var unready []*task
	all := pl.findProjects()
	for _, p := range all {
		t := &task{state: planning.State, project: p, all: all, reach: pl.reachOf(p)}
		if !slices.ContainsFunc(changed, t.reach.sees) || isDeno(planning.State, p.file) || pl.choose(t).name != c.name {
			continue
		}
		t.kit = pl.NewKit()
		t.packages = environment.UsePackages(t.kit)
		holds := slices.ContainsFunc(changed, func(file string) bool { return p.lists(file) || file == p.file })
		t.cure = pl.whyUnready(t, holds)
		switch {
		case t.cure != nil:
			unready = append(unready, t)
		case holds:
			holders = append(holders, pl.job(ctx, t))
		default:
			dependents = append(dependents, pl.job(ctx, t))
		}
	}
	return slices.Concat(holders, dependents, unreadyJobs(unready)), nil
}

// mayBeChosen tells, with no project read, whether a framework's checker may judge any.
func (pl *planner) mayBeChosen() bool {
	c := pl.checker
	if !slices.ContainsFunc(pl.components, c.judges) {
		return false
	}
	has := func(file string) bool { return pl.installed(path.Dir(file), c.pkg) != "" }
	return pl.whyNot(c, has(".") || slices.ContainsFunc(pl.Named("package.json"), has)) == nil
}

// judges reports whether a file is one of the checker's components.
func (c checker) judges(file string) bool { return filename.Extension(file) == c.framework }

// choose picks a project's checker, and notes the components that it leaves unjudged.
func (pl *planner) choose(t *task) checker {
	chosen := tsc
	home := pl.packageOf(t.project.dir)
	for _, c := range frameworks {
		reached := func(file string) bool { return c.judges(file) && t.reach.covers(file) }
		if !slices.ContainsFunc(pl.components, reached) {
			continue
		}
		owns := slices.ContainsFunc(pl.components, func(file string) bool {
			return c.judges(file) && t.project.lists(file) && pl.packageOf(file) == home
		})
		installed := pl.installed(t.project.dir, c.pkg) != ""
		if !owns && !installed || chosen.name != tsc.name {
			continue
		}
		if gap := pl.whyNot(c, installed); gap == nil {
			chosen, t.componentGaps = c, nil
		} else if owns {
			t.componentGaps = append(t.componentGaps, *gap)
		}
	}
	return chosen
}

// whyNot says what keeps a framework's checker from running. Each loads the project's compiler,
// its plugins or its executable configuration, whoever installed the checker itself.
func (pl *planner) whyNot(c checker, installed bool) *messages.Gap {
	keys, enabled := pl.Enabled(c.name)
	if c.name == pl.checker.name {
		keys, enabled = pl.Checker, true
	}
	unjudged := "tsc does not check ." + c.framework + " files, and " + c.name
	switch {
	case !enabled:
		cure := fmt.Sprintf("the operator can enable the checker %q, with run_workspace_code = true", c.name)
		return &messages.Gap{Code: messages.GapNotJudged, Text: unjudged + " is not enabled", Cure: cure}
	case !keys.RunWorkspaceCode:
		return new(verdict.WorkspaceCodeGap(unjudged))
	case !installed && keys.Command == "" && !pl.onPath(c.command):
		cure := "add the package " + c.pkg + " to the project's devDependencies, and install it"
		return &messages.Gap{Code: messages.GapCheckerMissing, Text: unjudged + " is not installed", Cure: cure}
	}
	return nil
}

func (pl *planner) onPath(command string) bool {
	_, err := pl.NewKit().Use(command)
	return err == nil
}

// whyUnready gives the cure for a project whose errors would say more of its environment than of
// the change. One that holds a changed file is worth a run even if it lacks packages.
func (pl *planner) whyUnready(t *task, holds bool) func() string {
	p := t.project
	known := func(cure string) func() string { return func() string { return cure } }
	if p.missingBase != "" {
		if cure := t.packages.Cure(pl.Abs(p.file), p.missingBase); cure != "" {
			return known(cure)
		}
		edited := slices.ContainsFunc(pl.changed, func(file string) bool { return slices.Contains(p.chain, file) })
		if !edited && pl.checker.framework != "astro" {
			return known(fmt.Sprintf("generate or restore %q, which %s extends", p.missingBase, p.file))
		}
	}
	for _, file := range p.chain {
		if !filepath.IsLocal(file) && !inFolder(file, "node_modules") && t.packages.Hidden(pl.Abs(file)) != "" {
			return known(p.file + " extends a file outside the workspace: the operator can add that to the checker's read_paths")
		}
	}
	if holds {
		return nil
	}
	missing := pl.uninstalled(pl.packageOf(p.dir))
	if missing == "" {
		return nil
	}
	return func() string { return cmp.Or(t.packages.Cure(pl.Abs(p.file), missing), "install its packages") }
}

// unreadyJobs makes one gap of all the projects that are not set up.
func unreadyJobs(tasks []*task) []verdict.Job {
	if tasks == nil {
		return nil
	}
	first := tasks[0]
	text := first.project.file + " may see the change, but is not set up"
	if len(tasks) > 1 {
		text = fmt.Sprintf("%s and %d more projects may see the change, but are not set up", first.project.file, len(tasks)-1)
	}
	return []verdict.Job{{
		Project: first.project.file,
		Trusts:  trusts,
		Sees: func(file string) bool {
			return slices.ContainsFunc(tasks, func(t *task) bool { return t.reach.sees(file) })
		},
		Gaps: []messages.Gap{{Code: messages.GapUnresolved, Text: text, Cure: first.cure()}},
	}}
}

func (pl *planner) job(ctx context.Context, t *task) verdict.Job {
	c := pl.checker
	job := verdict.Job{Project: t.project.file, Sees: t.reach.sees, Trusts: trusts}
	job.Dependencies = dependencies(append(t.reach.packages, t.project.dir))
	choice, err := pl.findProgram(ctx, t)
	if err != nil && choice.gaps != nil {
		job.Gaps = choice.gaps
		return job
	}
	if err == nil && c.framework == "vue" {
		t.node, err = environment.UseNode(ctx, t.kit)
	}
	if c.framework == "astro" {
		equipAstro(t.kit)
	}
	args := c.args(t)
	if err == nil {
		job.Install, err = choice.program.Install(ctx, t.kit, args...)
	}
	if err != nil {
		cure := "install the project's packages, with " + c.pkg + " among them; the checker also needs node on PATH"
		job.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: cmp.Or(pl.installCure(t), cure)}}
		return job
	}
	t.version = choice.program.Version
	t.command = newCommand(job.Install, len(args), len(pl.Checker.Args))
	t.packages.ReadPaths = job.Install.ReadPaths
	job.Gaps = slices.Concat(choice.gaps, t.componentGaps)
	job.RunsWorkspaceCode = choice.isOwn || c.framework != ""
	job.Run = func(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
		answer, err := c.run(t, ctx, r)
		if err != nil {
			return verdict.Answer{}, err
		}
		return t.excuse(c, withoutDeno(t.state, answer)), nil
	}
	return job
}
