package checker

// This file runs pyright.
//
// pyright, and basedpyright which is made from it, print JSON. They do not list their files,
// so those are worked out from the settings.

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/python/pyrightconfig"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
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
		name: "pyright", extensions: sources, configs: pyrightConfigs,
		imports: pyrightImports, prepare: preparePyright, foresee: foreseePyright,
	}
	basedpyright = &checker{
		name: "basedpyright", extensions: sourcesAndNotebooks, configs: basedpyrightConfigs,
		imports: pyrightImports, prepare: preparePyright, foresee: foreseePyright,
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
	own := s.pyrightSettings()
	for _, file := range own.Extended() {
		if hidden := s.kit.Readable().Hidden(file); hidden != "" {
			return invocation{}, refusal{hiddenGap("a file that "+s.config+" extends", hidden)}
		}
	}
	args := []string{"--outputjson", "--pythonpath", interpreter}
	if files := s.pyrightSuspects(own); files != nil {
		args = append(args, files...)
	} else if s.config == "" || s.inherits() {
		args = append(args, ".")
	}
	isStrict := slices.Contains([]string{"", "recommended", "all"}, own.TypeCheckingMode)
	warningsFail := slices.Contains(s.Checker.Args, "--warnings") ||
		s.checker.name == "basedpyright" && *cmp.Or(own.FailOnWarnings, &isStrict)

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
		answer.Covers = s.pyrightScope(own).covers
		return answer, nil
	}
	return invocation{args: args, run: run}, nil
}

// maxSuspects keeps a command line within what every system takes.
const maxSuspects = 64

// pyrightSuspects lists the files that will do for an earlier state, or nil for the whole project.
// pyright keeps no cache, so the others would cost a whole run.
func (s *setup) pyrightSuspects(own pyrightconfig.Settings) (files []string) {
	if s.Suspects == nil {
		return nil
	}
	// Which cycles it finds depends on the files that it starts from. basedpyright looks for them by default.
	namesCycles := func(file string) bool { return strings.Contains(s.State.Text(file), "reportImportCycles") }
	findsCycles := s.checker.name == "basedpyright" || slices.ContainsFunc(s.inputs, namesCycles)
	// The operator's arguments may ask for anything. So may an extended file, which can lie outside the workspace.
	hasOtherSettings := len(s.Checker.Args) > 0 || len(own.Extended()) > 0
	if findsCycles || hasOtherSettings {
		return nil
	}
	scope := s.pyrightScope(own)
	for _, file := range slices.Concat(s.Suspects, s.Changed) {
		isTakenIn := hasExtension(file, sources) && scope.covers(file) == verdict.Judged
		switch {
		case !isTakenIn && slices.Contains(s.Suspects, file):
			return nil // the settings have changed, or the error is in them
		case isTakenIn && s.State.Exists(file):
			files = append(files, s.State.Abs(file))
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	if len(files) > maxSuspects {
		return nil
	}
	return files
}

func foreseePyright(s *setup) stance {
	own := s.pyrightSettings()
	var texts []string
	for _, file := range s.inputs {
		texts = append(texts, s.State.Text(file))
	}
	searched := append(own.ExtraPaths, cmp.Or(own.StubPath, path.Join(path.Dir(s.config), "typings")))
	ignores := func(f fault) bool {
		isOffInFile := f.isTurnedOffBy(strings.Join(pyrightComment.FindAllString(f.text, -1), "\n"))
		// It does not read the codes of a comment that is meant for mypy.
		return isOffInFile || f.isIgnored("pyright") || typeIgnore.MatchString(f.statement)
	}
	found := s.ruleStance(s.pyrightScope(own), strings.Join(texts, "\n"), searched, ignores)
	if own.TypeCheckingMode == "off" {
		found.allows = func(fault) reported.Agreement { return reported.Unshared }
	}
	return found
}

var (
	typeIgnore     = lazy.Regexp(`#\s*type:\s*ignore`)
	pyrightComment = lazy.Regexp(`(?m)^# pyright: .*`)
)

// pyrightSettings reads the project's settings, with absolute paths, and notes the files that hold them.
func (s *setup) pyrightSettings() pyrightconfig.Settings {
	if s.config == "" {
		return pyrightconfig.Settings{}
	}
	read := func(abs string) string {
		file, inside := relative(s.State, abs)
		if !inside {
			return projects.Read(abs)
		}
		s.inputs = append(s.inputs, file)
		return s.State.Text(file)
	}
	return pyrightconfig.Reader{Read: read, IsBased: s.checker.name == "basedpyright"}.Load(s.State.Abs(s.config))
}

func (s *setup) pyrightScope(own pyrightconfig.Settings) scope {
	// What is a wildcard to doublestar may be none to pyright.
	literally := strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	patterns := func(paths []string) (list []string) {
		for _, abs := range paths {
			list = append(list, literally.Replace(s.locate(abs)))
		}
		return list
	}
	if len(own.Include) == 0 || s.inherits() {
		own.Include = []string{s.State.Abs(s.dir)}
	}
	excluded := slices.Concat(patterns(own.Exclude), patterns(own.Ignore), []string{"**/node_modules", "**/__pycache__", "**/.*"})
	return scope{include: patterns(own.Include), exclude: excluded}
}

// A scope is the files that a checker's settings take in. Its patterns are relative to the root, and hold all below them.
type scope struct{ include, exclude []string }

func (c scope) covers(file string) verdict.Coverage {
	holds := func(pattern string) bool {
		matched, _ := doublestar.Match(path.Join(pattern, "**"), file)
		return matched
	}
	if slices.ContainsFunc(c.include, holds) && !slices.ContainsFunc(c.exclude, holds) {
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
