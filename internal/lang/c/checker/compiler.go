package checker

// This file turns a unit into a command that may run. The database is the repository's word,
// so neither its program nor its flags are taken on trust.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/c/environment"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	compilerName  = lazy.Regexp(`^([\w.]+-)*(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-[\d.]+)?(-posix|-win32)?$`)
	versionNumber = lazy.Regexp(` ((\d+)\.\d+\.\d+)`)
)

// firstGCCWithColumnUnits counts columns as a terminal shows them, unless a flag says otherwise.
const firstGCCWithColumnUnits = 11

type compiler struct {
	program, version string
	isClang          bool
	major            int
}

// compilers finds those of one job.
type compilers struct {
	verdict.Planning
	kit   *toolchain.Kit
	found map[string]compiler
	first compiler
	// usedLeave says that a command relies on run_workspace_code.
	usedLeave bool
}

func newCompilers(p verdict.Planning) *compilers {
	return &compilers{Planning: p, kit: p.NewKit(), found: map[string]compiler{}}
}

func (c *compilers) install() (toolchain.Install, error) {
	c.kit.Setenv("LC_ALL", "C") // GCC translates the word "error"
	return c.kit.Install(c.first.program)
}

func (c *compilers) find(ctx context.Context, u *unit) (compiler, *messages.Gap) {
	named := u.compiler
	if filepath.Base(named) != named {
		named = absolute(u.dir, named)
	}
	if found, ok := c.found[named]; ok {
		return found, nil
	}
	found, gap := c.look(ctx, named)
	if gap == nil {
		c.found[named] = found
		c.first = cmp.Or(c.first, found)
	}
	return found, gap
}

func (c *compilers) look(ctx context.Context, named string) (compiler, *messages.Gap) {
	own, isOwn := c.State.Workspace.Rel(named)
	var program string
	var err error
	switch {
	case c.Checker.Command != "":
		program, err = environment.UseCompiler(c.kit, c.Checker.Command)
	case !compilerName.MatchString(programName(named)):
		err = fmt.Errorf("the build's compiler %.200q is not known as GCC or Clang", filepath.Base(named))
	case isOwn && !c.Checker.RunWorkspaceCode:
		return compiler{}, new(verdict.WorkspaceCodeGap("the project's compiler " + own))
	case isOwn:
		// It may run only in the sandbox, so it is not asked what it is.
		c.usedLeave = true
		return compiler{program: named, isClang: strings.Contains(programName(named), "clang")}, nil
	default:
		program, err = environment.UseNamedCompiler(c.kit, named)
	}
	var answer []byte
	if err == nil {
		answer, err = c.kit.Ask(ctx, []string{"LC_ALL=C"}, program, "--version")
	}
	if err != nil {
		cure := "put the build's compiler on PATH, or have the operator name one as the checker's command"
		return compiler{}, &messages.Gap{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: cure}
	}
	banner, _, _ := strings.Cut(string(answer), "\n")
	found := compiler{program: program, isClang: strings.Contains(banner, "clang")}
	if match := versionNumber.FindStringSubmatch(banner); match != nil {
		found.version = programName(program) + " " + match[1]
		found.major, _ = strconv.Atoi(match[2])
	}
	return found, nil
}

// A command checks one unit.
type command struct {
	verdict.Command
	unit *unit
	// isStrict says that some warnings are errors.
	isStrict, isClang bool
}

func (c *compilers) command(ctx context.Context, u *unit) (command, *messages.Gap) {
	cc, gap := c.find(ctx, u)
	if gap != nil {
		return command{}, gap
	}
	forced, lacking := c.precompiledSource(u)
	lacking = cmp.Or(u.unread, lacking)
	if lacking != "" {
		text := fmt.Sprintf("the build's commands need %.200q, which cannot be read", lacking)
		return command{}, &messages.Gap{Code: messages.GapCheckerMissing, Text: text, Cure: regenerate}
	}
	var args []string
	for _, f := range slices.Concat(forced, u.flags) {
		if f.isNeedless() {
			continue
		}
		if gap := c.needLeave(!f.isHarmless(), "the flag "+strings.Join(f.words(), " ")); gap != nil {
			return command{}, gap
		}
		if f.name == "-include" && cc.isClang {
			// The driver would take a precompiled header in its place, however old.
			args = append(args, "-Xclang", f.name, "-Xclang", f.value)
		} else {
			args = append(args, f.words()...)
		}
	}
	// GCC hands the source's bare name to its next stage, which would read flags from it.
	if gap := c.needLeave(strings.HasPrefix(path.Base(u.source), "@"), "the name "+u.source); gap != nil {
		return command{}, gap
	}

	isStrict := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-Werror") })
	cmd := command{unit: u, isStrict: isStrict, isClang: cc.isClang}
	cmd.Program = cc.program
	cmd.Args = append(cc.checkArgs(args, isStrict), c.State.Abs(u.source))
	// A build outside the workspace, or one that was removed, mostly has absolute paths.
	cmd.Dir, _ = c.State.Workspace.Resolve(u.dir)
	if cmd.Dir == "" || !c.State.Exists(cmd.Dir) {
		cmd.Dir = "."
	}
	return cmd, nil
}

// needLeave gives the gap for something that needs run_workspace_code, and lacks it.
func (c *compilers) needLeave(needed bool, what string) *messages.Gap {
	if needed && !c.Checker.RunWorkspaceCode {
		return new(verdict.WorkspaceCodeGap(fmt.Sprintf("a command with %.200s, which could load a program,", what)))
	}
	c.usedLeave = c.usedLeave || needed
	return nil
}

// precompiledSource finds the header behind -include-pch, where the command does not name it too.
func (c *compilers) precompiledSource(u *unit) (forced []flag, lacking string) {
	precompiled := u.values("-include-pch")
	if precompiled == nil || u.values("-include") != nil {
		return nil, ""
	}
	headers := c.State.Named(strings.TrimSuffix(filepath.Base(precompiled[0]), filepath.Ext(precompiled[0])))
	if len(headers) != 1 {
		return nil, "the source of " + precompiled[0]
	}
	return []flag{{"-include", c.State.Abs(headers[0])}}, ""
}

// checkArgs has a compiler print every error on one line, and the files that it read on its standard output.
func (cc compiler) checkArgs(args []string, isStrict bool) []string {
	args = append(args, "-MD", "-MF", "-")
	if cc.isClang {
		return append(args, "-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-Qunused-arguments")
	}
	// GCC takes a precompiled header only in place of the first file that is included.
	args = append([]string{"-include", os.DevNull}, args...)
	args = append(args, "-fno-diagnostics-show-caret", "-fdiagnostics-color=never")
	if cc.major >= firstGCCWithColumnUnits {
		args = append(args, "-fdiagnostics-column-unit=byte")
	}
	if isStrict {
		// With -fsyntax-only it would miss even an unused function, or a missing return.
		return append(args, "-S", "-o", os.DevNull)
	}
	return append(args, "-fsyntax-only")
}
