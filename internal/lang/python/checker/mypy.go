package checker

// This file runs mypy.
//
// mypy is run with -v, whose log says which files it read. None of the other options is
// among those that key its cache, so it is as warm as in the user's terminal.

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var mypy = &checker{
	name:       "mypy",
	extensions: sources,
	configs:    mypyConfigs,
	imports: importRules(`^import[\w-]*: (?:Cannot find implementation .* named|Library stubs not installed for) "(.+?)"`,
		`^(?:no-any-return|no-any-unimported|untyped-decorator|unused-ignore): `, `^misc: (?:Class cannot subclass|Untyped decorator)`),
	prepare: prepareMypy,
	foresee: foreseeMypy,
}

var mypyOptions = []string{
	"-v", "--no-pretty", "--no-color-output", "--error-summary", "--show-error-codes", "--show-column-numbers", "--show-error-end",
	"--hide-error-context", "--no-install-types", "--interactive",
}

func prepareMypy(s *setup) (invocation, error) {
	settings, err := readMypySettings(s.config, s.State.Text(s.config))
	if err != nil {
		return invocation{}, err
	}
	// mypy cannot read such a file, though it could read the copy that it may be given. An INI file is in the locale's encoding.
	if path.Ext(s.config) == ".toml" && !s.State.IsPlainUTF8(s.config) {
		return invocation{}, refusal{messages.Gap{
			Code: messages.GapCheckerFailed,
			Text: "mypy cannot read the encoding of " + s.config,
			Cure: "save it as UTF-8, with no byte-order mark",
		}}
	}
	interpreter, err := s.interpreter()
	if err != nil {
		return invocation{}, err
	}
	if folders := s.kit.Getenv("MYPYPATH"); folders != "" {
		s.kit.Setenv("MYPYPATH", folders)
	}
	cache := s.mypyCache(settings)
	args := append(slices.Clone(mypyOptions), "--config-file="+s.mypyConfig(settings), "--cache-dir="+cache)
	if s.runsWorkspaceCode {
		s.python.ExportPath(s.kit) // a plugin may import the project's modules
	}
	if !settings.has("python_executable") || !s.Checker.RunWorkspaceCode {
		args = append(args, "--python-executable="+interpreter)
	}
	// Left alone, it assumes the version of the Python that runs it.
	if !settings.has("python_version") && !s.isOwn && s.env.Version != "" {
		args = append(args, "--python-version="+s.env.Version)
	}
	if s.inherits() || !settings.namesTargets() {
		args = append(args, "--exclude="+s.mypyExclusions(settings), ".")
	}
	run := func(ctx context.Context, r verdict.Runner, command verdict.Command) (verdict.Answer, error) {
		output, err := r.Exec(ctx, command)
		if err != nil {
			return verdict.Answer{}, err
		}
		report, err := readMypy(output)
		if err != nil {
			return verdict.Answer{}, err
		}
		return s.mypyAnswer(report, settings), nil
	}
	return invocation{args: args, caches: []verdict.Cache{{Path: cache}}, run: run}, nil
}

// mypyConfig is the file of settings that mypy is given. It is empty for none.
func (s *setup) mypyConfig(settings mypySettings) string {
	if s.config == "" {
		return ""
	}
	if s.Checker.RunWorkspaceCode {
		s.runsWorkspaceCode = settings.has("plugins") || settings.has("python_executable") || settings.has("num_workers")
		return s.State.Abs(s.config)
	}
	if settings.has("plugins") {
		s.gaps = append(s.gaps, verdict.WorkspaceCodeGap("a mypy plugin that "+s.config+" names"))
	}
	if settings.has("python_executable") {
		s.gaps = append(s.gaps, verdict.WorkspaceCodeGap("the Python that "+s.config+" names"))
	}
	// No option turns plugins off, so it gets a copy of the settings that has none.
	way := cmp.Or(strings.Repeat("../", len(upward(s.dir))-len(upward(path.Dir(s.config)))), "./")
	way = strings.TrimSuffix(way, "/")
	text := strings.NewReplacer("${MYPY_CONFIG_FILE_DIR}", way, "$MYPY_CONFIG_FILE_DIR", way).Replace(settings.harmless)
	return s.kit.StandIn(path.Base(s.config), text)
}

// mypyCache is the user's cache, unless the project puts it outside the workspace or among its files.
func (s *setup) mypyCache(settings mypySettings) string {
	if dir := s.kit.Getenv("MYPY_CACHE_DIR"); filepath.IsAbs(dir) && !strings.HasPrefix(dir, "/dev/") {
		return dir
	}
	dir := s.locate(settings.values["cache_dir"])
	holdsFiles := slices.ContainsFunc(s.sources, func(file string) bool { return verdict.Within(dir, file) })
	if !settings.has("cache_dir") || filepath.IsAbs(dir) || strings.ContainsAny(dir, "$~") || holdsFiles {
		dir = path.Join(s.dir, ".mypy_cache")
	}
	return s.State.Abs(dir)
}

func (s *setup) mypyAnswer(report mypyReport, settings mypySettings) verdict.Answer {
	answer := verdict.Answer{Version: report.version, Columns: verdict.Bytes, Hides: report.blocked}
	for _, d := range report.problems {
		switch {
		case strings.HasPrefix(d.Message, "Error importing plugin"):
			cure := "install the project's packages in its virtualenv"
			answer.Gaps = append(answer.Gaps, messages.Gap{Code: messages.GapCheckerMissing, Text: d.Message, Cure: cure})
		case strings.Contains(d.Message, "you likely need to run mypy using Python") && !s.isOwn:
			answer.Gaps = append(answer.Gaps, messages.Gap{
				Code: messages.GapCheckerFailed,
				Text: "mypy runs on an older Python than the project's, and cannot parse " + s.locate(d.Path),
				Cure: "install mypy in the project's virtualenv, with run_workspace_code = true, or on a newer Python",
			})
		default:
			answer.Problems = append(answer.Problems, d)
		}
	}
	s.locateAll(answer.Problems)

	// It reports on a file that is only imported too, unless that is installed or the settings say no.
	imported := slices.DeleteFunc(report.read, func(file string) bool {
		holdsFile := func(dir string) bool { return verdict.Within(s.locate(dir), s.locate(file)) }
		return settings.silencesImports || slices.ContainsFunc(slices.Concat(s.python.Editable, s.python.Added), holdsFile)
	})
	answer.Covers = s.judges(slices.Concat(report.sources, imported))
	if report.blocked {
		// It may have stopped before it came to the imports that lead to any file.
		answer.Covers = func(file string) verdict.Coverage {
			if verdict.Within(s.dir, file) {
				return verdict.Hidden
			}
			return verdict.LeftOut
		}
	}
	return answer
}

// A mypyReport is what one run printed, with paths as it gave them.
type mypyReport struct {
	version  string
	problems []messages.Diagnostic
	// sources are the files that it was asked about, and read are all that it came to.
	sources, read []string
	// blocked says that an error ended the run.
	blocked bool
}

var (
	mypyError   = lazy.Regexp(`^(.+?)(?::(\d+)(?::(\d+)(?::(\d+):(\d+))?)?)?: error: (.*?)(?:  \[([\w-]+)\])?$`)
	mypySummary = lazy.Regexp(`(?m)^(?:Success: no issues found|Found (\d+) errors? in \d+ files? \((errors prevented)?)`)
	mypySource  = lazy.Regexp(`^Found source: +BuildSource\(path=['"](.+?)['"], module=`)
	mypyRead    = lazy.Regexp(`^(?:Parsing (.+) \(\S+\)|Metadata fresh for \S+ file (.+))$`)
)

func readMypy(output verdict.Output) (report mypyReport, _ error) {
	var others strings.Builder
	for line := range strings.Lines(output.Stderr) {
		if entry, isLog := strings.CutPrefix(line, "LOG:"); isLog {
			report.readLog(strings.TrimSpace(entry))
		} else {
			others.WriteString(line)
		}
	}
	output.Stderr = others.String()

	for line := range strings.Lines(output.Stdout + "\n" + output.Stderr) {
		match := mypyError.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		if match == nil || strings.Contains(match[1], ": note: ") {
			continue
		}
		d := messages.Diagnostic{Path: match[1], Severity: messages.SeverityError, Message: match[6], Code: match[7]}
		if d.Path == "mypy" {
			d.Path = ""
		}
		d.Line = max(number(match[2]), 1)
		d.Column = max(number(match[3]), 1)
		if match[4] != "" {
			d.EndLine = number(match[4])
			d.EndColumn = number(match[5]) + 1
		}
		report.problems = append(report.problems, d)
	}

	summary := mypySummary.FindStringSubmatch(output.Stdout)
	if summary == nil || number(summary[1]) != len(report.problems) {
		return mypyReport{}, verdict.Unreadable(output)
	}
	report.blocked = summary[2] != ""
	isStopped := report.blocked && report.problems != nil
	if !isStopped && output.ExitCode != min(len(report.problems), 1) {
		return mypyReport{}, verdict.Unreadable(output)
	}
	return report, nil
}

func (r *mypyReport) readLog(entry string) {
	if version, ok := strings.CutPrefix(entry, "Mypy Version:"); ok {
		r.version = strings.TrimSpace(version)
	} else if match := mypySource.FindStringSubmatch(entry); match != nil {
		r.sources = append(r.sources, strings.ReplaceAll(match[1], `\\`, `\`))
	} else if match := mypyRead.FindStringSubmatch(entry); match != nil {
		r.read = append(r.read, match[1]+match[2])
	}
}
