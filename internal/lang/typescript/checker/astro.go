package checker

// This file runs `astro check`, which first generates the types of the project's content. It has
// no output for machines: it prints each problem in colour, above its line of source.

import (
	"context"
	"path"
	"runtime"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func equipAstro(kit *toolchain.Kit) {
	kit.Setenv("ASTRO_TELEMETRY_DISABLED", "1")
	if runtime.GOOS == "linux" {
		kit.Read("/etc/hosts") // Vite looks up "localhost", though it serves nothing here
	}
}

func (t *task) astroArgs() []string {
	return []string{"check", "--tsconfig", "./" + path.Base(t.project.file), "--minimumSeverity", "error"}
}

func (t *task) runAstro(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	output, err := t.command.exec(ctx, r, t.project.dir, t.astroArgs()...)
	if err != nil {
		return verdict.Answer{}, err
	}
	problems, completed := readAstro(output.Stdout, t.state.Workspace.Root, t.project.dir)
	if !completed || output.ExitCode != 0 && problems == nil {
		return verdict.Answer{}, verdict.Unreadable(output)
	}
	return verdict.Answer{Problems: problems, Covers: func(file string) verdict.Coverage { return t.listedCoverage(file, "astro") }}, nil
}

var (
	colour       = lazy.Regexp("\x1b\\[[0-9;]*m")
	astroProblem = lazy.Regexp(`^(\S.*?):(\d{1,9}):(\d{1,9}) - (error|warning)(?: [\w-]*\(([^)]*)\))?[^:]*: (.*)$`)
	astroResult  = lazy.Regexp(`(?m)^Result \(\d+ files?\): *\n- (\d+) errors?`)
)

// readAstro reports too whether it has found as many errors as the last lines count.
func readAstro(output, root, dir string) (problems []messages.Diagnostic, completed bool) {
	errors, continues := 0, false
	for printed := range strings.SplitSeq(output, "\n") {
		line := colour.ReplaceAllString(printed, "")
		match := astroProblem.FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(printed, "\x1b[7m"): // a line of source, after its number
			continues = false
		case continues && strings.HasPrefix(line, " "):
			problems[len(problems)-1].Message += "\n" + line
		case match != nil:
			d := newProblem(match[4], match[5], match[6], match[2], match[3])
			d.Path = fromRoot(root, dir, match[1])
			problems = append(problems, d)
			continues = true
			if isError(d) {
				errors++
			}
		default:
			continues = false
		}
	}
	result := astroResult.FindStringSubmatch(colour.ReplaceAllString(output, ""))
	return problems, result != nil && result[1] == strconv.Itoa(errors)
}
