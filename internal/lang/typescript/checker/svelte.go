package checker

// This file runs svelte-check, which prints a line of JSON for each problem, and then their count.

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func (t *task) svelteArgs() []string {
	return []string{"--tsconfig", "./" + path.Base(t.project.file), "--output", "machine-verbose"}
}

func (t *task) runSvelte(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	output, err := t.command.exec(ctx, r, t.project.dir, t.svelteArgs()...)
	if err != nil {
		return verdict.Answer{}, err
	}
	found := readSvelte(output.Stdout, t.state.Workspace.Root, t.project.dir)
	if !found.completed || output.ExitCode != 0 && found.problems == nil {
		return verdict.Answer{}, verdict.Unreadable(output)
	}
	covers := func(file string) verdict.Coverage {
		coverage := t.listedCoverage(file, "svelte")
		if coverage == verdict.Judged && (found.onlySettings || slices.Contains(found.unparsed, file)) {
			return verdict.Hidden
		}
		return coverage
	}
	return verdict.Answer{Problems: found.problems, Covers: covers, Hides: found.onlySettings || found.unparsed != nil}, nil
}

// listedCoverage is the coverage of a checker that does not say which files it has read.
func (t *task) listedCoverage(file, framework string) verdict.Coverage {
	p := t.project
	isScript := isTypeScript(file) || !isComponent(file) && (p.allowsJS || p.checksJS)
	if p.lists(file) && (isScript || filename.Extension(file) == framework) {
		return verdict.Judged
	}
	return verdict.LeftOut
}

type svelteReport struct {
	problems []messages.Diagnostic
	// unparsed are the components whose types are not checked, as they do not compile.
	unparsed []string
	// onlySettings says that it gave up at an error in the configuration.
	onlySettings bool
	completed    bool
}

type svelteProblem struct {
	Type, Filename, Message string
	Start, End              struct{ Line, Character int }
	// Code is a number of TypeScript's, or a name of Svelte's.
	Code json.RawMessage
}

// unparsedCode marks the error of a component that could not be turned into TypeScript.
const unparsedCode = "-1"

var svelteCompleted = lazy.Regexp(`^COMPLETED (\d+) FILES \d+ ERRORS \d+ WARNINGS (\d+) FILES_WITH_PROBLEMS`)

func readSvelte(output, root, dir string) (found svelteReport) {
	for line := range strings.Lines(output) {
		_, record, _ := strings.Cut(line, " ") // after the time
		if counts := svelteCompleted.FindStringSubmatch(record); counts != nil {
			inSource := slices.ContainsFunc(found.problems, func(d messages.Diagnostic) bool { return isSource(d.Path) })
			found.completed = true
			found.onlySettings = found.problems != nil && !inSource && counts[1] == counts[2]
		}
		var p svelteProblem
		if json.Unmarshal([]byte(record), &p) != nil || p.Type != "ERROR" && p.Type != "WARNING" {
			continue
		}
		d := messages.Diagnostic{Path: fromRoot(root, dir, p.Filename), Severity: messages.Severity(strings.ToLower(p.Type))}
		d.Message, _, _ = strings.Cut(p.Message, "\nhttps://svelte.dev/")
		d.Code = strings.Trim(string(p.Code), `"`)
		d.Line = max(p.Start.Line+1, 1)
		d.Column = max(p.Start.Character+1, 1)
		d.EndLine, d.EndColumn = p.End.Line+1, p.End.Character+1
		if d.Code == unparsedCode {
			found.unparsed = append(found.unparsed, d.Path)
			// The compiler has most likely said the same.
			if slices.ContainsFunc(found.problems, func(e messages.Diagnostic) bool { return e.Path == d.Path && e.Message == d.Message }) {
				continue
			}
		}
		found.problems = append(found.problems, d)
	}
	return found
}
