package checker

// This file reads what dart analyze prints for people. Its formats for machines leave out the
// errors of analysis_options.yaml and pubspec.yaml, and have no total to check a reading against.

import (
	"slices"
	"strconv"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	finding = lazy.Regexp(`(?m)^ *(error|warning|info) - (.+?):(\d+):(\d+) - ((?s).*?) - (\w+)$`)
	total   = lazy.Regexp(`(?m)^(?:No issues found!|(\d+) issues? found\.)$`)
)

// lastFindingStatus is the exit status for errors. A higher one is a crash, or wrong arguments.
const lastFindingStatus = 3

// severityOf takes for an error whatever fails a run with those arguments, as warnings do by default.
func severityOf(level string, args []string) messages.Severity {
	if level == "warning" && slices.Contains(args, "--no-fatal-warnings") || level == "info" && !slices.Contains(args, "--fatal-infos") {
		return messages.SeverityWarning
	}
	return messages.SeverityError
}

func readOutput(output verdict.Output, dir string, args []string) (problems []messages.Diagnostic, err error) {
	fails := false
	for _, match := range finding.FindAllStringSubmatch(output.Stdout, -1) {
		d := messages.Diagnostic{Path: verdict.PathFrom(dir, match[2]), Severity: severityOf(match[1], args), Message: match[5], Code: match[6]}
		d.Line, _ = strconv.Atoi(match[3])
		d.Column, _ = strconv.Atoi(match[4])
		fails = fails || d.Severity == messages.SeverityError
		problems = append(problems, d)
	}

	totals := total.FindAllStringSubmatch(output.Stdout, -1)
	count := 0
	for _, match := range totals {
		part, _ := strconv.Atoi(match[1])
		count += part
	}
	if totals == nil || count != len(problems) || output.ExitCode > lastFindingStatus || output.ExitCode != 0 && !fails {
		return nil, verdict.Unreadable(output)
	}
	return problems, nil
}
