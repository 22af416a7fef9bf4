package checker

// This file decides whose program runs a job.

import (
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
// operator's copy.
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
	if err != nil || wanted == "" || major(wanted) == major(program.Version) {
		return choice{program: program}, err
	}
	text := fmt.Sprintf("TypeScript %s judged it, as the project's version %s", program.Version, wanted)
	gap := verdict.WorkspaceCodeGap(text)
	if !installed {
		gap = messages.Gap{Code: messages.GapCheckerMissing, Text: text + " is not installed", Cure: "install the project's packages"}
	} else if pl.Checker.RunWorkspaceCode {
		cure := "the operator can add its folder to the checker's read_paths"
		gap = messages.Gap{Code: messages.GapCheckerMissing, Text: text + " lies outside the workspace", Cure: cure}
	}
	return choice{program: program, gaps: []messages.Gap{gap}}, nil
}

// operatorsTSC is the server's compiler, unless only the one on PATH has the wanted major version.
func (pl *planner) operatorsTSC(ctx context.Context, kit *toolchain.Kit, wanted string) (environment.Program, error) {
	var servers environment.Program
	if pl.Server != nil && pl.Server.Preset == "typescript" {
		servers, _ = environment.UseProgram(kit, pl.Server.Command)
	} else if pl.Server != nil {
		servers, _ = environment.UseTSCBeside(kit, pl.Server.Command)
	}
	servers = withVersion(ctx, kit, servers)
	if servers.Path != "" && (wanted == "" || major(wanted) == major(servers.Version)) {
		return servers, nil
	}
	onPath, err := environment.UseProgram(kit, "tsc")
	onPath = withVersion(ctx, kit, onPath)
	if servers.Path != "" && (err != nil || major(wanted) != major(onPath.Version)) {
		return servers, nil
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
