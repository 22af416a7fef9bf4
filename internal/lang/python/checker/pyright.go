package checker

// This file runs pyright.
//
// pyright, and basedpyright which is made from it, print JSON. They do not list their files,
// so those are worked out from the settings.

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	basedpyrightTable   = toolTable("basedpyright")
	pyrightConfigs      = []configFile{{name: "pyrightconfig.json"}, toolTable("pyright")}
	basedpyrightConfigs = append(slices.Clone(pyrightConfigs), basedpyrightTable)

	pyrightImports = importRules(`^reportMissing(?:Imports|ModuleSource): Import "(.+?)" could not be resolved`,
		`^report(?:Unknown\w+Type|UntypedBaseClass|UntypedFunctionDecorator): `)

	pyright = &checker{
		name: "pyright", extensions: sources, configs: pyrightConfigs, imports: pyrightImports, prepare: preparePyright,
	}
	basedpyright = &checker{
		name: "basedpyright", extensions: sourcesAndNotebooks, configs: basedpyrightConfigs,
		imports: pyrightImports, prepare: preparePyright,
	}
)

func preparePyright(s *setup) (invocation, error) {
	interpreter, err := s.interpreter()
	if err != nil {
		return invocation{}, err
	}
	if s.isOwn {
		// The Python package only starts Node. It must use the operator's, and not look for news.
		s.kit.Setenv("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1")
		_, _ = s.kit.Use("node") // basedpyright brings its own
	}
	settings := s.readPyrightSettings(s.config)
	args := []string{"--outputjson", "--pythonpath", interpreter}
	if s.config == "" || s.inherits() {
		args = append(args, ".")
		settings.Include = []string{s.dir}
	} else if len(settings.Include) == 0 {
		settings.Include = []string{s.dir}
	}
	isStrict := slices.Contains([]string{"", "recommended", "all"}, settings.TypeCheckingMode)
	warningsFail := slices.Contains(s.Checker.Args, "--warnings") ||
		s.checker.name == "basedpyright" && *cmp.Or(settings.FailOnWarnings, &isStrict)

	run := func(ctx context.Context, r verdict.Runner, command verdict.Command) (verdict.Answer, error) {
		output, err := r.Exec(ctx, command)
		if err != nil {
			return verdict.Answer{}, err
		}
		answer, err := readPyright(output, warningsFail, s.readCells)
		if err != nil {
			return verdict.Answer{}, err
		}
		s.locateAll(answer.Problems)
		answer.Covers = settings.covers
		return answer, nil
	}
	return invocation{args: args, run: run}, nil
}

// pyrightSettings has its patterns relative to the root.
type pyrightSettings struct {
	Extends                  string
	Include, Exclude, Ignore []string
	TypeCheckingMode         string
	FailOnWarnings           *bool
}

// readPyrightSettings reads as much as it can of a file, over the one that it extends.
func (s *setup) readPyrightSettings(file string) (settings pyrightSettings) {
	if file == "" || slices.Contains(s.inputs, file) {
		return settings
	}
	s.inputs = append(s.inputs, file)
	text := s.State.Text(file)
	if path.Ext(file) == ".toml" {
		var manifest struct {
			Tool struct{ Pyright, Basedpyright *pyrightSettings }
		}
		_, _ = toml.Decode(text, &manifest)
		if s.checker.name != "basedpyright" {
			manifest.Tool.Basedpyright = nil
		}
		settings = *cmp.Or(manifest.Tool.Basedpyright, manifest.Tool.Pyright, &settings)
	} else if data, err := hujson.Standardize([]byte(text)); err == nil {
		_ = json.Unmarshal(data, &settings)
	}

	fromFile := func(name string) string { return path.Join(path.Dir(file), strings.ReplaceAll(name, `\`, "/")) }
	var base pyrightSettings
	if settings.Extends != "" {
		base = s.readPyrightSettings(fromFile(settings.Extends))
	}
	merge := func(own, inherited []string) []string {
		if own == nil {
			return inherited
		}
		for i, pattern := range own {
			own[i] = fromFile(pattern)
		}
		return own
	}
	settings.Include = merge(settings.Include, base.Include)
	settings.Exclude = merge(settings.Exclude, base.Exclude)
	settings.Ignore = merge(settings.Ignore, base.Ignore)
	settings.TypeCheckingMode = cmp.Or(settings.TypeCheckingMode, base.TypeCheckingMode)
	settings.FailOnWarnings = cmp.Or(settings.FailOnWarnings, base.FailOnWarnings)
	return settings
}

// literally escapes what is a wildcard to doublestar and not to pyright.
var literally = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func (p pyrightSettings) covers(file string) verdict.Coverage {
	holds := func(pattern string) bool {
		matched, _ := doublestar.Match(path.Join(literally.Replace(pattern), "**"), file)
		return matched
	}
	excluded := slices.Concat(p.Exclude, p.Ignore, []string{"**/node_modules", "**/__pycache__", "**/.*"})
	if slices.ContainsFunc(p.Include, holds) && !slices.ContainsFunc(excluded, holds) {
		return verdict.Judged
	}
	return verdict.LeftOut
}

type pyrightReport struct {
	Version            string
	GeneralDiagnostics []struct {
		File, Message, Rule string
		Severity            messages.Severity
		Range               struct{ Start, End struct{ Line, Character int } }
		// Cell counts a notebook's cells of code, from 0.
		Cell *int
	}
	Summary *struct{}
}

func readPyright(output verdict.Output, warningsFail bool, cellsOf func(file string) []cell) (verdict.Answer, error) {
	var report pyrightReport
	if !decodeReport(output.Stdout, &report) || report.Summary == nil {
		return verdict.Answer{}, verdict.Unreadable(output)
	}
	answer := verdict.Answer{Version: report.Version, Columns: verdict.UTF16Units}
	for _, found := range report.GeneralDiagnostics {
		if found.Severity != messages.SeverityError && found.Severity != messages.SeverityWarning {
			continue
		}
		start, end := found.Range.Start, found.Range.End
		d := messages.Diagnostic{Path: found.File, Severity: found.Severity, Message: found.Message, Code: found.Rule}
		d.Range = messages.Range{Line: start.Line + 1, Column: start.Character + 1, EndLine: end.Line + 1, EndColumn: end.Character + 1}
		if found.Cell != nil {
			code := slices.DeleteFunc(cellsOf(found.File), func(c cell) bool { return !c.isCode })
			d.Range = placeInCell(code, *found.Cell, d.Line)
		}
		answer.Problems = append(answer.Problems, d)
	}
	return answer, settleWarnings(answer.Problems, warningsFail, output)
}
