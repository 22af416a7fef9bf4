package checker

// This file reads what deno check prints: all the type errors, or the one error that stopped it before those.

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	denoTypeError = lazy.Regexp(`(?m)^(?:error: )?TS(\d+) \[(ERROR|WARN)\]: ((?s).*)`)
	denoStop      = lazy.Regexp(`(?m)^error: ((?s).*)`)
	// denoPlace has a line of its own, or in older versions ends that of a syntax error.
	denoPlace = lazy.Regexp(`(?m)(?:\n +| )at (\w+://\S+):(\d+):(\d+)$`)
	// denoExcerpt matches the source line of a type error with the marks below it, or the lines round a syntax error.
	denoExcerpt = lazy.Regexp(`\n.*\n\s*[~^]+\s*$|(?m:\n *\d* \|.*$)`)
)

// A denoReport is the output of one run. A path is absolute, or "" for no place in a local file.
type denoReport struct {
	problems []messages.Diagnostic
	// stop is set if it checked no types.
	stop *messages.Diagnostic
}

func readDenoOutput(output verdict.Output) (report denoReport, err error) {
	hasErrors := false
	for block := range strings.SplitSeq(output.Stderr, "\n\n") {
		match := denoTypeError.FindStringSubmatch(block)
		if match == nil {
			continue
		}
		d := readDenoProblem(match[3])
		d.Code = match[1]
		if match[2] == "WARN" {
			d.Severity = messages.SeverityWarning
		}
		hasErrors = hasErrors || d.Severity == messages.SeverityError
		report.problems = append(report.problems, d)
	}
	stop := denoStop.FindStringSubmatch(output.Stderr)
	switch {
	case output.ExitCode == 0 && stop == nil:
	case output.ExitCode != 1 || stop == nil:
		return report, verdict.Unreadable(output)
	case !strings.HasPrefix(stop[1], "Type checking failed") && !strings.HasPrefix(stop[1], "TS"):
		report.stop = new(readDenoProblem(stop[1]))
	case !hasErrors:
		return report, verdict.Unreadable(output)
	}
	return report, nil
}

func readDenoProblem(text string) messages.Diagnostic {
	place := denoPlace.FindStringSubmatch(text)
	if place == nil {
		return newProblem("error", "", strings.TrimSpace(text), "", "")
	}
	message, _, _ := strings.Cut(text, place[0])
	message = denoExcerpt.ReplaceAllString(message, "")
	file, isLocal := lsp.Path(place[1])
	if !isLocal {
		return newProblem("error", "", message+"\nat "+place[1], "", "")
	}
	d := newProblem("error", "", message, place[2], place[3])
	d.Path = file
	return d
}
