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
	ws := spec.Workspace
	files, err := tree.Files(ctx, ws.Root, spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	state := verdict.NewState(ws, files)
	place := toolchain.Place{Root: ws.Root, Untrusted: []string{ws.Root}, Workspace: ws, Scratch: f.host.Store.NewDir().Path()}
	for _, checker := range spec.Catalog.Checkers {
		trial := f.newTrial(spec, checker, place, &survey{Case: verdict.Untouched(state)})
		trial.Asked = slices.DeleteFunc(slices.Clone(state.Files()), func(file string) bool { return !checker.Handles(file) })
		jobs, err := trial.Plan(ctx)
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

// programName is the script, where the program is only its interpreter.
func programName(install toolchain.Install) string {
	if len(install.Args) > 0 && filepath.IsAbs(install.Args[0]) {
		return install.Args[0]
	}
	return install.Program
}
