package checker

// This file runs ty.
//
// ty prints a line for each problem, and its log says which files it checked.

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var tyConfigs = []configFile{{name: "ty.toml"}, toolTable("ty")}

var ty = &checker{
	name:       "ty",
	extensions: sourcesAndNotebooks,
	configs:    tyConfigs,
	imports:    importRules("^unresolved-import: Cannot resolve imported module `(.+?)`"),
	prepare:    prepareTy,
	foresee:    foreseeTy,
}

func prepareTy(s *setup) (invocation, error) {
	s.kit.Setenv("TY_LOG", "warn,ty_project=debug,ty_python_semantic::types=debug")
	// It only reads a virtualenv. Given by this variable, one that the settings name still wins.
	more := s.python.ShowToTy(s.kit)
	args := []string{"check", "--output-format=concise", "--color=never"}
	for _, dir := range more {
		args = append(args, "--extra-search-path="+dir)
	}
	// A .pth file leads to the real workspace, which is not the state in a view made of copies.
	for _, abs := range s.python.Editable {
		dir, inside := relative(s.State, abs)
		if inside && dir != s.dir && dir != path.Join(s.dir, "src") && s.State.Exists(dir) {
			args = append(args, "--extra-search-path="+abs)
		}
	}
	if s.config == "" || s.inherits() {
		args = append(args, ".")
	}
	warningsFail := slices.Contains(s.Checker.Args, "--error-on-warning") || s.tySettings().Terminal.ErrorOnWarning

	run := func(ctx context.Context, r verdict.Runner, command verdict.Command) (verdict.Answer, error) {
		output, err := r.Exec(ctx, command)
		if err != nil {
			return verdict.Answer{}, err
		}
		problems, checked, err := readTy(output, warningsFail, s.readCells)
		if err != nil {
			return verdict.Answer{}, err
		}
		s.locateAll(problems)
		return verdict.Answer{Version: s.version(ctx), Problems: problems, Columns: verdict.Characters, Covers: s.judges(checked)}, nil
	}
	return invocation{args: args, run: run}, nil
}

type tySettings struct {
	Src      struct{ Include, Exclude []string }
	Terminal struct {
		ErrorOnWarning bool `toml:"error-on-warning"`
	}
}

func (s *setup) tySettings() (own tySettings) {
	text := s.State.Text(s.config)
	if path.Base(s.config) == "ty.toml" {
		_, _ = toml.Decode(text, &own) // It is for ty to say what is wrong with it.
		return own
	}
	var manifest struct{ Tool struct{ Ty tySettings } }
	_, _ = toml.Decode(text, &manifest)
	return manifest.Tool.Ty
}

func foreseeTy(s *setup) stance {
	src := s.tySettings().Src
	ignores := func(f fault) bool { return f.isIgnored("ty") || f.isIgnored("type") }
	return s.ruleStance(s.scopeOf(src.Include, src.Exclude), s.State.Text(s.config), nil, ignores)
}

var (
	tyProblem = lazy.Regexp(`(?m)^(?:(.+?)(?::cell (\d+))?(?::(\d+):(\d+))?: )??(error|fatal|warning|info)\[([\w-]+)\]:? (.*)$`)
	tySummary = lazy.Regexp(`(?m)^(?:All checks passed!|Found (\d+) diagnostics?)$`)
	tyChecked = lazy.Regexp(`(?m)^DEBUG Checking file '(.+)'$`)
	tyLog     = lazy.Regexp(`(?m)^(?:DEBUG|INFO) .*\n`)
)

func readTy(output verdict.Output, warningsFail bool, cellsOf func(string) []cell) (_ []messages.Diagnostic, checked []string, _ error) {
	for _, match := range tyChecked.FindAllStringSubmatch(output.Stderr, -1) {
		checked = append(checked, match[1])
	}
	output.Stderr = tyLog.ReplaceAllString(output.Stderr, "")
	matches := tyProblem.FindAllStringSubmatch(output.Stdout, -1)
	summary := tySummary.FindStringSubmatch(output.Stdout)
	if summary == nil || number(summary[1]) != len(matches) {
		return nil, nil, verdict.Unreadable(output)
	}
	var problems []messages.Diagnostic
	for _, match := range matches {
		d := messages.Diagnostic{Path: match[1], Severity: messages.SeverityError, Code: match[6], Message: strings.TrimSpace(match[7])}
		d.Line = max(number(match[3]), 1)
		d.Column = max(number(match[4]), 1)
		if match[2] != "" {
			d.Range = placeInCell(cellsOf(d.Path), number(match[2])-1, d.Line)
		}
		if match[5] == "warning" {
			d.Severity = messages.SeverityWarning
		}
		if match[5] != "info" {
			problems = append(problems, d)
		}
	}
	return problems, checked, settleWarnings(problems, warningsFail, output)
}
