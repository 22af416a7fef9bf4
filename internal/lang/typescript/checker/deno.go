package checker

// This file plans deno check, and keeps tsc's word out of Deno's projects. A tsconfig.json above one
// may take its files in, but knows neither their global names nor their imports.

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
	args := []string{"check", "--quiet", "--allow-import", "--node-modules-dir=" + p.packageMode()}
	if err == nil {
		job.Install, err = kit.Install(deno.Program, args...)
	}
	if err != nil {
		job.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: "install Deno 2 or later, and put it on PATH"}}
		return job
	}
	readable := kit.Readable()
	if outer := p.workspaceOutside(); outer != "" && readable.Hidden(outer) != "" {
		cure := verdict.ReadPathsCure(outer)
		job.Gaps = []messages.Gap{{Code: messages.GapUnresolved, Text: "it is a member of a Deno workspace", Cure: cure}}
		return job
	}
	job.Dependencies = append(dependencies([]string{p.dir}), verdict.Dependency{Path: path.Join(p.top().dir, "deno.lock")})
	check := denoCheck{denoProject: p, planning: planning, deno: deno, install: job.Install, readable: readable}
	job.Run = check.run
	return job
}

// packageMode is "manual" if npm's packages come from node_modules, and "none" if from the user's store.
//
// In its third mode Deno fills node_modules, which could run packages' scripts, and write through the links of
// a view. So it is always told one of these two: it accepts spellings of its settings that are not read here.
func (p *denoProject) packageMode() string {
	top := p.top()
	has := func(name string) bool { return p.Exists(path.Join(top.dir, name)) }
	mode := strings.Trim(string(top.NodeModulesDir), `"`)
	isUnset := mode == ""
	wouldFill := mode == "auto" || mode == "true" || isUnset && top.Vendor
	if mode == "manual" || isUnset && has("package.json") || wouldFill && has("node_modules") {
		return "manual"
	}
	return "none"
}

func isDeno(state *verdict.State, file string) bool {
	has := func(dir string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			// Many projects ignore the lock file. It counts all the same, as in the choice of a server.
			return state.Lists(path.Join(dir, name)) || name == "deno.lock" && state.Exists(path.Join(dir, name))
		})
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
