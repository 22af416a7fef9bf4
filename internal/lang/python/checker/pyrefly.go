package checker

// This file runs pyrefly.
//
// pyrefly prints JSON. A second command, dump-config, lists its files.

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var pyreflyConfigs = []configFile{{name: "pyrefly.toml"}, {name: ".pyrefly.toml"}, toolTable("pyrefly")}

var pyrefly = &checker{
	name:       "pyrefly",
	extensions: sourcesAndNotebooks,
	configs:    pyreflyConfigs,
	imports:    importRules("^(?:missing-import|missing-source|import-error): (?:Cannot|Could not) find (?:module|import of) `(.+?)`"),
	prepare:    preparePyrefly,
	foresee:    foreseePyrefly,
}

func preparePyrefly(s *setup) (invocation, error) {
	if err := s.allowBuildSystem(); err != nil {
		return invocation{}, err
	}
	interpreter, err := s.interpreter()
	if err != nil {
		return invocation{}, err
	}
	// This option wins over every setting that names a Python or a conda environment.
	shared := []string{"--python-interpreter-path=" + interpreter}
	// Given files and no settings, it would obey whichever settings lie nearest to each file.
	if s.config != "" {
		shared = append(shared, "--config="+s.State.Abs(s.config))
	}
	if s.inherits() {
		shared = append(shared, ".")
	}
	args := slices.Concat([]string{"check", "--output-format=json"}, shared)

	run := func(ctx context.Context, r verdict.Runner, command verdict.Command) (verdict.Answer, error) {
		output, err := r.Exec(ctx, command)
		if err != nil {
			return verdict.Answer{}, err
		}
		problems, err := readPyrefly(output, s.readCells)
		if err != nil {
			return verdict.Answer{}, err
		}
		s.locateAll(problems)

		launcher := command.Args[:len(command.Args)-len(args)-len(s.Checker.Args)]
		command.Args = slices.Concat(launcher, []string{"dump-config", "--max-files=all"}, shared)
		listing, err := r.Exec(ctx, command)
		if err != nil {
			return verdict.Answer{}, err
		}
		// A version that cannot list them all leaves the other files to the server as well.
		var checked []string
		for _, match := range pyreflyCovered.FindAllStringSubmatch(listing.Stdout, -1) {
			checked = append(checked, match[1])
		}
		return verdict.Answer{Version: s.version(ctx), Problems: problems, Columns: verdict.Characters, Covers: s.judges(checked)}, nil
	}
	return invocation{args: args, run: run}, nil
}

func foreseePyrefly(s *setup) stance {
	type files struct {
		Include []string `toml:"project-includes"`
		Exclude []string `toml:"project-excludes"`
	}
	var own files
	var manifest struct{ Tool struct{ Pyrefly files } }
	text := s.State.Text(s.config)
	if path.Base(s.config) == "pyproject.toml" {
		_, _ = toml.Decode(text, &manifest) // It is for pyrefly to say what is wrong with it.
		own = manifest.Tool.Pyrefly
	} else {
		_, _ = toml.Decode(text, &own)
	}
	ignores := func(f fault) bool { return f.isIgnored("pyrefly") || f.isIgnored("type") }
	return s.ruleStance(s.scopeOf(own.Include, own.Exclude), text, nil, ignores)
}

var pyreflyCovered = lazy.Regexp(`(?m)^    (\S.*\.(?:pyi?|ipynb))$`)

// allowBuildSystem refuses settings that have pyrefly run a command to learn of the files,
// unless the project's code may run. It tries every file that pyrefly might find.
func (s *setup) allowBuildSystem() error {
	for _, dir := range upward(s.dir) {
		for _, config := range pyreflyConfigs {
			file := path.Join(dir, config.name)
			var ignored struct{}
			parsed, err := toml.Decode(s.State.Text(file), &ignored)
			if err != nil {
				return fmt.Errorf("%s cannot be read: %w", file, err)
			}
			if !slices.ContainsFunc(parsed.Keys(), func(key toml.Key) bool { return namesBuildSystem(key, config) }) {
				continue
			}
			if !s.Checker.RunWorkspaceCode {
				return refusal{verdict.WorkspaceCodeGap("the build system that " + file + " names")}
			}
			s.runsWorkspaceCode = true
		}
	}
	return nil
}

func namesBuildSystem(key toml.Key, config configFile) bool {
	isPyreflys := config.section == nil || slices.Contains(key, "pyrefly")
	return isPyreflys && (slices.Contains(key, "build-system") || slices.Contains(key, "build_system"))
}

type pyreflyReport struct {
	Errors []struct {
		Path, Name, Severity string
		Line, Column         int
		EndLine              int `json:"stop_line"`
		EndColumn            int `json:"stop_column"`
		// Message leaves out the details, which may list the folders that it searched.
		Message string `json:"concise_description"`
		// Cell counts from 1, and is 0 outside a notebook.
		Cell int
	}
}

func readPyrefly(output verdict.Output, cellsOf func(string) []cell) (problems []messages.Diagnostic, _ error) {
	var report pyreflyReport
	if !decodeReport(output.Stdout, &report) || report.Errors == nil {
		return nil, verdict.Unreadable(output)
	}
	for _, found := range report.Errors {
		d := messages.Diagnostic{Path: found.Path, Severity: messages.SeverityError, Code: found.Name, Message: found.Message}
		d.Range = messages.Range{Line: found.Line, Column: found.Column, EndLine: found.EndLine, EndColumn: found.EndColumn}
		if found.Cell > 0 {
			d.Range = placeInCell(cellsOf(d.Path), found.Cell-1, d.Line)
		}
		if found.Severity == "warn" {
			d.Severity = messages.SeverityWarning
		}
		if found.Severity != "info" && found.Severity != "ignore" {
			problems = append(problems, d)
		}
	}
	return problems, settleWarnings(problems, false, output)
}
