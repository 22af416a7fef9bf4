package supervisor

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file says what the checkers would run, and runs nothing.

// PlanVerdicts lists the jobs that the checkers would have if every source had changed.
func (f *Fleet) PlanVerdicts(ctx context.Context, spec job.Session) (list []messages.PlannedVerdict, err error) {
	files, err := tree.Files(ctx, spec.Workspace.Root, spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	state := verdict.NewState(spec.Workspace, files)
	for _, checker := range spec.Catalog.Checkers {
		jobs, err := f.planFor(ctx, spec, checker, state, filesOf(state, checker.Handles))
		if err != nil {
			return nil, err
		}
		for _, next := range jobs {
			planned := messages.PlannedVerdict{Checker: checker.Name, Project: next.Project, Gaps: next.Gaps}
			if next.Run != nil {
				planned.Program = programName(next.Install)
			}
			list = append(list, planned)
		}
	}
	return list, nil
}

// InOptionalProjects picks those of a workspace's files that have no server, and are in a project of an optional checker.
func (f *Fleet) InOptionalProjects(ctx context.Context, spec job.Session, files []string) (map[string]bool, error) {
	state := verdict.NewState(spec.Workspace, files)
	picked := map[string]bool{}
	for _, checker := range spec.Catalog.Checkers {
		if !checker.Optional {
			continue
		}
		sources := filesOf(state, func(file string) bool { return spec.Catalog.LeavesTo(checker, file) })
		jobs, err := f.planFor(ctx, spec, checker, state, sources)
		if err != nil {
			return nil, err
		}
		for _, file := range sources {
			if slices.ContainsFunc(jobs, func(j verdict.Job) bool { return j.Sees(file) }) {
				picked[file] = true
			}
		}
	}
	return picked, nil
}

func filesOf(state *verdict.State, isKept func(file string) bool) []string {
	return slices.DeleteFunc(slices.Clone(state.Files()), func(file string) bool { return !isKept(file) })
}

// planFor lists the jobs of a checker that see some files.
func (f *Fleet) planFor(
	ctx context.Context, spec job.Session, checker *verdict.Checker, state *verdict.State, files []string,
) ([]verdict.Job, error) {
	ws := spec.Workspace
	place := toolchain.Place{Root: ws.Root, Untrusted: []string{ws.Root}, Workspace: ws, Scratch: f.host.Store.NewDir().Path()}
	trial := f.newTrial(spec, checker, place, &survey{Case: verdict.Untouched(state)})
	trial.Asked = files
	return trial.Plan(ctx)
}

// programName is the script, where the program is only its interpreter.
func programName(install toolchain.Install) string {
	if len(install.Args) > 0 && filepath.IsAbs(install.Args[0]) {
		return install.Args[0]
	}
	return install.Program
}
