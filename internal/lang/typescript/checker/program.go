package checker

// This file decides whose program runs a job.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A choice is the program that runs a job.
type choice struct {
	program environment.Program
	isOwn   bool
	gaps    []messages.Gap
}

// findProgram prefers the command that the operator names, then the project's own, and then the
// operator's copy. Gaps that come with an error say it better.
func (pl *planner) findProgram(ctx context.Context, t *task) (choice, error) {
	if pl.Checker.Command != "" {
		program, err := environment.UseProgram(t.kit, pl.Checker.Command)
		return choice{program: withVersion(ctx, t.kit, program)}, err
	}
	dir := pl.Abs(t.project.dir)
	own, installed := environment.InstalledProgram(dir, pl.checker.command)
	if installed && pl.Checker.RunWorkspaceCode && t.packages.Hidden(own.Path) == "" {
		return choice{program: own, isOwn: true}, nil
	}
	if pl.checker.framework != "" {
		program, err := environment.UseProgram(t.kit, pl.checker.command)
		return choice{program: program}, err
	}
	wanted := own.Version
	if wanted == "" {
		wanted = t.packages.Pinned(dir)
	}
	program, err := pl.operatorsTSC(ctx, t.kit, wanted)
	if err != nil && installed && !pl.Checker.RunWorkspaceCode {
		return choice{gaps: []messages.Gap{verdict.WorkspaceCodeGap("the project's TypeScript " + wanted)}}, err
	}
	if err != nil || wanted == "" || major(wanted) == major(program.Version) {
		return choice{program: program}, err
	}
	text := fmt.Sprintf("TypeScript %s judged it, as the project's version %s", program.Version, wanted)
	gap := verdict.WorkspaceCodeGap(text)
	if !installed {
		cure := cmp.Or(pl.installCure(t), "install the project's packages")
		gap = messages.Gap{Code: messages.GapCheckerMissing, Text: text + " is not installed", Cure: cure}
	} else if pl.Checker.RunWorkspaceCode {
		cure := "the operator can add its folder to the checker's read_paths"
		gap = messages.Gap{Code: messages.GapCheckerMissing, Text: text + " lies outside the workspace", Cure: cure}
	}
	return choice{program: program, gaps: []messages.Gap{gap}}, nil
}

// installCure names the command that installs the checker. It is "" unless the project declares it and lacks it.
func (pl *planner) installCure(t *task) string {
	return t.packages.Cure(pl.Abs(t.project.file), pl.checker.pkg)
}

// operatorsTSC is the first of the servers' compilers, and then the one on PATH, to have the wanted
// major version. If none has, it is the first of them.
func (pl *planner) operatorsTSC(ctx context.Context, kit *toolchain.Kit, wanted string) (environment.Program, error) {
	var first environment.Program
	for _, server := range pl.Servers {
		use := environment.UseTSCBeside
		if server.Preset == "typescript" {
			use = environment.UseProgram
		}
		program, _ := use(kit, server.Command)
		program = withVersion(ctx, kit, program)
		if program.Path != "" && (wanted == "" || major(wanted) == major(program.Version)) {
			return program, nil
		}
		first = cmp.Or(first, program)
	}
	onPath, err := environment.UseProgram(kit, "tsc")
	onPath = withVersion(ctx, kit, onPath)
	if first.Path != "" && (err != nil || major(wanted) != major(onPath.Version)) {
		return first, nil
	}
	return onPath, err
}

// withVersion asks one of the operator's programs for its version, if no package gives it.
func withVersion(ctx context.Context, kit *toolchain.Kit, program environment.Program) environment.Program {
	if program.Path != "" && program.Version == "" {
		answer, _ := kit.Ask(ctx, nil, program.Path, "--version")
		program.Version = strings.TrimPrefix(strings.TrimSpace(string(answer)), "Version ")
	}
	return program
}

func major(version string) string {
	number, _, _ := strings.Cut(version, ".")
	return number
}
