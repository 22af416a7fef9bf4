package verdict

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
)

// This file makes a preset of a [[checkers]] table that names none.

// A reader finds the problems in a command's output, with paths as they were printed. It
// reports false if the output is not of its format.
type reader func(Output) (problems []messages.Diagnostic, ok bool)

// Custom checks the keys that say how a checker's output is read. isMarker reports whether
// a file is one of its markers.
func Custom(c config.Checker, isMarker func(file string) bool) (Preset, error) {
	var read reader
	switch {
	case c.Pattern != "" && c.Format != "":
		return Preset{}, errors.New("it has both pattern and format; keep one")
	case strings.EqualFold(c.Format, config.FormatSARIF):
		read = readSARIF
	case c.Format != "":
		return Preset{}, fmt.Errorf(`format is %q; give "sarif", or a pattern`, c.Format)
	default:
		pattern, err := compilePattern(c.Pattern)
		if err != nil {
			return Preset{}, err
		}
		read = pattern.read
	}
	plan := func(_ context.Context, p Planning) (jobs []Job, err error) {
		for _, dir := range markedFolders(p, isMarker) {
			jobs = append(jobs, customJob(p, dir, read))
		}
		return jobs, nil
	}
	return Preset{Name: c.Name, Extensions: c.Extensions, Plan: plan}, nil
}

func markedFolders(p Planning, isMarker func(string) bool) (dirs []string) {
	if len(p.Checker.Markers) == 0 {
		return []string{"."}
	}
	for _, file := range p.State.Files() {
		if isMarker(file) && !slices.Contains(dirs, path.Dir(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return dirs
}

func customJob(p Planning, dir string, read reader) Job {
	job := Job{Project: dir, Sees: func(file string) bool { return Within(dir, file) }}
	kit := p.NewKit()
	program, err := kit.Use(p.Checker.Command)
	if err == nil {
		job.Install, err = kit.Install(program)
	}
	if err != nil {
		cure := "the operator can install it, or give its absolute path as command"
		job.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: cure}}
		return job
	}
	job.RunsWorkspaceCode = p.Checker.RunWorkspaceCode
	job.Run = func(ctx context.Context, r Runner) (Answer, error) {
		output, err := r.Exec(ctx, Command{Program: job.Install.Program, Args: job.Install.Args, Dir: dir})
		if err != nil {
			return Answer{}, err
		}
		problems, ok := read(output)
		if !ok || output.ExitCode != 0 && len(problems) == 0 {
			return Answer{}, Unreadable(output)
		}
		for i := range problems {
			problems[i].Path = PathFrom(dir, problems[i].Path)
		}
		return Answer{Problems: problems, exit: exitOf(output, read), output: output}, nil
	}
	return job
}

// An exit is how an operator's own checker failed. The zero value is a success.
type exit struct {
	status int
	// complains says that it wrote to its standard error, though no finding.
	complains bool
}

func exitOf(output Output, read reader) exit {
	if output.ExitCode == 0 {
		return exit{}
	}
	findings, _ := read(Output{Stderr: output.Stderr})
	return exit{output.ExitCode, strings.TrimSpace(output.Stderr) != "" && findings == nil}
}

// A linePattern reads one problem from each line that it matches.
type linePattern struct{ *regexp.Regexp }

var patternGroups = []string{"path", "message", "line", "column", "severity", "code"}

func compilePattern(text string) (linePattern, error) {
	const example = `'^(?P<path>[^:]+):(?P<line>\d+): (?P<message>.*)'`
	if text == "" {
		return linePattern{}, fmt.Errorf(`it has no pattern; give a preset, or a pattern such as %s, or format = "sarif"`, example)
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return linePattern{}, fmt.Errorf("pattern is not a regular expression (%w); correct it", err)
	}
	for _, name := range pattern.SubexpNames() {
		if name != "" && !slices.Contains(patternGroups, name) {
			return linePattern{}, fmt.Errorf("pattern has the group %q; choose from %s", name, strings.Join(patternGroups, ", "))
		}
	}
	if pattern.SubexpIndex("path") < 0 || pattern.SubexpIndex("message") < 0 {
		return linePattern{}, fmt.Errorf("pattern needs the groups path and message, as in %s", example)
	}
	return linePattern{pattern}, nil
}

func (p linePattern) read(output Output) (problems []messages.Diagnostic, ok bool) {
	for line := range strings.SplitSeq(output.Stdout+"\n"+output.Stderr, "\n") {
		match := p.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		group := func(name string) string {
			if i := p.SubexpIndex(name); i >= 0 {
				return match[i]
			}
			return ""
		}
		d := messages.Diagnostic{Path: group("path"), Message: group("message"), Code: group("code")}
		d.Severity = severityOf(group("severity"))
		d.Line, _ = strconv.Atoi(group("line")) // with none, it goes on the first
		d.Column, _ = strconv.Atoi(group("column"))
		problems = append(problems, d)
	}
	return problems, true
}

// severityOf takes any word that it does not know for an error.
func severityOf(word string) messages.Severity {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "w", "warn", "warning":
		return messages.SeverityWarning
	case "i", "info", "information", "note", "notice", "hint", "help", "style", "none":
		return messages.SeverityInformation
	}
	return messages.SeverityError
}
