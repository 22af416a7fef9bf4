package checker

// This file has the steps that the readers of the checkers' output share.

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// locate turns a path that the checker printed into one that is relative to the root, or
// else absolute.
func (s *setup) locate(printed string) string {
	if !filepath.IsAbs(printed) {
		printed = filepath.Join(s.State.Abs(s.dir), printed)
	}
	if file, inside := relative(s.State, printed); inside {
		return file
	}
	return printed
}

// locateAll locates some problems. One with no file goes on the settings.
func (s *setup) locateAll(problems []messages.Diagnostic) {
	for i, d := range problems {
		if d.Path == "" {
			problems[i].Path = cmp.Or(s.config, s.dir)
		} else {
			problems[i].Path = s.locate(d.Path)
		}
	}
}

func (s *setup) readCells(printed string) []cell { return readCells(s.State.Text(s.locate(printed))) }

// judges makes the coverage of a checker that has printed the list of its files.
func (s *setup) judges(printed []string) func(string) verdict.Coverage {
	files := make([]string, len(printed))
	for i, file := range printed {
		files[i] = s.locate(file)
	}
	isJudged := s.State.SetOf(slices.Values(files))
	return func(file string) verdict.Coverage {
		if isJudged(file) {
			return verdict.Judged
		}
		return verdict.LeftOut
	}
}

// decodeReport reads the first JSON object that starts a line. Notices may come before and after it.
func decodeReport[T pyrightReport | pyreflyReport](text string, report *T) bool {
	start := strings.Index("\n"+text, "\n{")
	return start >= 0 && json.NewDecoder(strings.NewReader(text[start:])).Decode(report) == nil
}

// settleWarnings makes errors of the warnings if they fail the checker: by its settings, or
// because nothing else can have. It refuses a status that the problems do not explain.
func settleWarnings(problems []messages.Diagnostic, warningsFail bool, output verdict.Output) error {
	isError := func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }
	if warningsFail || output.ExitCode == 1 && !slices.ContainsFunc(problems, isError) {
		for i := range problems {
			problems[i].Severity = messages.SeverityError
		}
	}
	if output.ExitCode == 0 || output.ExitCode == 1 && len(problems) > 0 {
		return nil
	}
	return verdict.Unreadable(output)
}

// number reads digits that a pattern has matched. With none it is 0.
func number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 31)
	return int(n)
}
