package checker

// This file plans deno check, and keeps tsc's word out of Deno's projects. A tsconfig.json above one
// may take its files in, but knows neither their global names nor their imports.

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func planDeno(ctx context.Context, planning verdict.Planning) ([]verdict.Job, error) {
	if !slices.ContainsFunc(planning.Changed, isDenoInput) {
		return nil, nil
	}
	var jobs []verdict.Job
	for _, p := range newLayout(planning.State).findDenoProjects() {
		job := verdict.Job{Project: p.file, Sees: p.sight(), Trusts: trusts}
		if slices.ContainsFunc(planning.Changed, job.Sees) {
			jobs = append(jobs, p.equip(ctx, planning, job))
		}
	}
	return jobs, nil
}

// equip gives a job its command, or else the gap that keeps it from running.
func (p *denoProject) equip(ctx context.Context, planning verdict.Planning, job verdict.Job) verdict.Job {
	kit := planning.NewKit()
	deno, err := environment.UseDeno(ctx, kit, cmp.Or(planning.Checker.Command, "deno"))
	// It can fetch nothing, so the hosts that it may import from need no bound.
	args := append([]string{"check", "--quiet", "--allow-import"}, p.packageFlags()...)
	if err == nil {
		job.Install, err = kit.Install(deno.Program, args...)
	}
	if err != nil {
		job.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: "install Deno 2 or later, and put it on PATH"}}
		return job
	}
	readable := kit.Readable()
	if outer := p.workspaceOutside(); outer != "" && readable.Hidden(outer) != "" {
		job.Gaps = []messages.Gap{{Code: messages.GapUnresolved, Text: "it is a member of a Deno workspace", Cure: outsideCure(outer)}}
		return job
	}
	job.Dependencies = append(dependencies([]string{p.dir}), verdict.Dependency{Path: path.Join(p.top().dir, "deno.lock")})
	check := denoCheck{denoProject: p, planning: planning, deno: deno, install: job.Install, readable: readable}
	job.Run = check.run
	return job
}

// packageFlags keep Deno from filling node_modules. That could run packages' scripts, and write through
// the links of a view.
func (p *denoProject) packageFlags() []string {
	top := p.top()
	switch mode := string(top.NodeModulesDir); {
	case mode != `"auto"` && mode != "true" && (mode != "" || !top.Vendor):
		return nil
	case p.Exists(path.Join(top.dir, "node_modules")):
		return []string{"--node-modules-dir=manual"}
	}
	return []string{"--node-modules-dir=none"}
}

func outsideCure(place string) string {
	return place + " lies outside the workspace: the operator can add it to the checker's read_paths"
}

func isDeno(state *verdict.State, file string) bool {
	has := func(dir string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return state.Lists(path.Join(dir, name)) })
	}
	return filepath.IsLocal(file) && environment.IsDeno(upward(path.Dir(file)), has)
}

func withoutDeno(state *verdict.State, answer verdict.Answer) verdict.Answer {
	if state.Named("deno.json") == nil && state.Named("deno.jsonc") == nil {
		return answer
	}
	answer.Problems = slices.DeleteFunc(answer.Problems, func(d messages.Diagnostic) bool { return isDeno(state, d.Path) })
	covers := answer.Covers
	answer.Covers = func(file string) verdict.Coverage {
		if isDeno(state, file) {
			return verdict.LeftOut
		}
		return covers(file)
	}
	return answer
}
