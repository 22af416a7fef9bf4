package checker

// This file has what the runs of all four checkers share: their command, and the sorting of
// the environment's faults from the agent's.

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A task is one checker's work on one project.
type task struct {
	state    *verdict.State
	project  *project
	all      []*project
	reach    *reach
	kit      *toolchain.Kit
	packages environment.Node
	// cure is set if the project is not set up, and so is not run. Only one project's is asked for.
	cure func() string
	// componentGaps are about the project's components that its checker cannot read.
	componentGaps []messages.Gap

	command       command
	node, version string
}

// A command is a program, with the arguments that go around those of each run: its script
// before them, and the operator's after.
type command struct {
	program       string
	before, after []string
}

func newCommand(install toolchain.Install, own, operators int) command {
	end := len(install.Args) - operators
	return command{install.Program, install.Args[:end-own], install.Args[end:]}
}

func (c command) exec(ctx context.Context, r verdict.Runner, dir string, args ...string) (verdict.Output, error) {
	return r.Exec(ctx, verdict.Command{Program: c.program, Args: slices.Concat(c.before, args, c.after), Dir: dir})
}

// unresolved matches an error that says what cannot be found, with its name in the last group
// that matched.
var unresolved = lazy.Regexp(`^(?:` +
	`(?:2307|2792|2882): Cannot find module .*?'(.+?)'|` +
	`7016: Could not find a declaration file for module '(.+?)'|` +
	`2688: Cannot find type definition file for '(.+?)'|` +
	`2664: Invalid module name in augmentation, module '(.+?)'|` +
	`2875: This JSX tag requires the module path '(.+?)'|` +
	`(?:258[0-2]|259[1-3]): Cannot find name .*? --save-dev (@types/\w+))`)

// effects are the errors that follow, in a file, from an import that is not resolved.
var effects = []string{"7006", "7026", "7031", "7053", "2503", "2578"}

// excuse turns the errors that the environment causes into gaps.
func (t *task) excuse(c checker, answer verdict.Answer) verdict.Answer {
	answer.Version = t.version
	lacks := map[messages.Gap][]string{}
	affected := map[string]bool{}
	answer.Problems = slices.DeleteFunc(answer.Problems, func(d messages.Diagnostic) bool {
		if t.project.ceded(d.Path) {
			return true
		}
		match := unresolved.FindStringSubmatch(d.Code + ": " + d.Message)
		if match == nil {
			return false
		}
		name := strings.Join(match[1:], "")
		gap, excused := t.lack(c, d.Path, name)
		if excused {
			affected[d.Path] = true
		}
		if excused && !t.belongsBelow(d.Path) {
			lacks[gap] = append(lacks[gap], name)
		}
		return excused
	})
	answer.Problems = slices.DeleteFunc(answer.Problems, func(d messages.Diagnostic) bool {
		return affected[d.Path] && slices.Contains(effects, d.Code)
	})
	if t.componentGaps != nil {
		maps.DeleteFunc(lacks, func(gap messages.Gap, _ []string) bool { return gap.Code == messages.GapNotJudged })
	}
	// Many packages lack for one reason, and after that is cured the next reason shows.
	gaps := slices.SortedFunc(maps.Keys(lacks), func(a, b messages.Gap) int { return strings.Compare(a.Cure, b.Cure) })
	for _, gap := range gaps[:min(len(gaps), maxLacks)] {
		gap.Text = "it cannot resolve " + someOf(lacks[gap])
		answer.Gaps = append(answer.Gaps, gap)
	}
	if t.project.cedes != nil {
		covers := answer.Covers
		answer.Covers = func(file string) verdict.Coverage {
			if t.project.ceded(file) {
				return verdict.LeftOut
			}
			return covers(file)
		}
	}
	return answer
}

const maxLacks = 2

// belongsBelow reports whether a project in a folder below this one has a file too. What the file
// lacks is then a gap of that project's, and so only when a change reaches it.
func (t *task) belongsBelow(file string) bool {
	return slices.ContainsFunc(t.all, func(p *project) bool {
		return p.dir != t.project.dir && verdict.Within(t.project.dir, p.dir) && p.lists(file)
	})
}

// lack gives the gap, less its text, if the environment is why a file cannot import a name.
func (t *task) lack(c checker, file, name string) (messages.Gap, bool) {
	for _, framework := range frameworks {
		if c.framework == "" && framework.judges(name) {
			cure := "install " + framework.pkg + " in the project, and have the operator set run_workspace_code = true"
			return messages.Gap{Code: messages.GapNotJudged, Cure: cure}, true
		}
	}
	if path.Base(name) == "$types" || path.Base(name) == "$types.js" {
		return messages.Gap{Code: messages.GapUnresolved, Cure: "run `svelte-kit sync`, which generates the types of routes"}, true
	}
	cure := t.packages.Cure(t.state.Abs(file), name)
	return messages.Gap{Code: messages.GapUnresolved, Cure: cure}, cure != ""
}

func someOf(names []string) string {
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) == 1 {
		return fmt.Sprintf("%q", names[0])
	}
	return fmt.Sprintf("%q and %d more", names[0], len(names)-1)
}
