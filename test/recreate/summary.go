package main

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file counts the outcomes of one preset, and lists those that a reader must judge.

type summary struct {
	preset   string
	projects map[string]bool
	// Each file is counted in one of these. Those with errors are among the checked.
	checked, skipped, unchecked int
	withErrors                  int
	lines                       []string
}

func summarize(preset string, outcomes []outcome, verbose bool) summary {
	s := summary{preset: preset, projects: map[string]bool{}}
	for _, o := range outcomes {
		s.projects[o.checkout] = true
		s.addStatus(o, verbose)
		s.addProblems(o, verbose)
	}
	return s
}

func (s *summary) addStatus(o outcome, verbose bool) {
	switch o.Status {
	case messages.Checked:
		s.checked++
		return
	case messages.Skipped:
		s.skipped++
		if !verbose {
			return
		}
	default:
		s.unchecked++
	}
	s.add(o, o.String())
}

// addProblems also takes those in other files. Problems that a report cut come with the next.
func (s *summary) addProblems(o outcome, verbose bool) {
	hasError := false
	for _, d := range o.Diagnostics {
		isError := d.Severity == messages.SeverityError
		hasError = hasError || isError && d.Path == o.path
		if isError || verbose {
			s.add(o, d.String())
		}
	}
	if hasError {
		s.withErrors++
	}
}

const maxLineChars = 400

func (s *summary) add(o outcome, text string) {
	s.lines = append(s.lines, fmt.Sprintf("  %s: %s\n", plain.Path(o.checkout), plain.Line(text, maxLineChars)))
}

func (s summary) String() string {
	const format = "%s: %d files of %d projects: %d checked, %d skipped, %d not checked; %d with errors\n"
	files := s.checked + s.skipped + s.unchecked
	head := fmt.Sprintf(format, s.preset, files, len(s.projects), s.checked, s.skipped, s.unchecked, s.withErrors)
	return head + strings.Join(s.lines, "")
}
