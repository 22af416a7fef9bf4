// Package render turns what servers say into results that a host may see:
// known fields only, without control characters or protected paths, and
// within the limits.
package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// Bounds on a name, a source or a code, and on a line of source text.
const (
	nameChars = 200
	lineChars = 400
)

// severities are in the protocol's order, which counts from 1.
var severities = []messages.Severity{messages.SeverityError, messages.SeverityWarning, messages.SeverityInformation, messages.SeverityHint}

// freshnesses are in order of certainty, the most certain first.
var freshnesses = []messages.Freshness{
	messages.FreshnessPull,
	messages.FreshnessPushVersioned,
	messages.FreshnessPushBeforeReply,
	messages.FreshnessPushUnversioned,
}

// Diagnostics converts a file's problems, in order. One with no severity is an
// error, and one with no source is the server's.
func Diagnostics(f *workspace.File, server string, list []lsp.Diagnostic, messageChars int) []messages.Diagnostic {
	out := make([]messages.Diagnostic, len(list))
	if len(list) == 0 {
		return out
	}
	lines := position.NewMapper(f.Text)
	for i, d := range list {
		severity := messages.SeverityError
		if d.Severity >= 1 && d.Severity <= len(severities) {
			severity = severities[d.Severity-1]
		}
		message, _ := plain.Cut(strings.TrimSpace(string(d.Message)), messageChars)
		out[i] = messages.Diagnostic{
			Path:     f.Path,
			Range:    lines.Clamp(position.Range(d.Range)),
			Severity: severity,
			Message:  plain.Text(message),
			Source:   cmp.Or(plain.Line(d.Source, nameChars), server),
			Code:     plain.Line(string(d.Code), nameChars),
		}
	}
	return Sorted(out)
}

// Sorted orders problems in place, errors first, and drops exact repeats.
func Sorted(list []messages.Diagnostic) []messages.Diagnostic {
	slices.SortFunc(list, CompareDiagnostics)
	return slices.Compact(list)
}

// CompareDiagnostics is the order of [Sorted].
func CompareDiagnostics(a, b messages.Diagnostic) int {
	return cmp.Or(
		slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
		strings.Compare(a.Path, b.Path),
		compareRanges(a.Range, b.Range),
		strings.Compare(a.Source, b.Source),
		strings.Compare(a.Code, b.Code),
		strings.Compare(a.Message, b.Message),
	)
}

// WithoutHints is the start of a sorted list, up to its hints.
func WithoutHints(list []messages.Diagnostic) []messages.Diagnostic {
	firstHint := slices.IndexFunc(list, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityHint })
	if firstHint < 0 {
		return list
	}
	return slices.Clone(list[:firstHint])
}

// LeastFresh is the less certain of two labels. An empty one does not count.
func LeastFresh(a, b messages.Freshness) messages.Freshness {
	if slices.Index(freshnesses, b) > slices.Index(freshnesses, a) {
		return b
	}
	return a
}

// Notes joins notes, each once.
func Notes(notes ...string) string {
	var kept []string
	for _, note := range notes {
		if note != "" && !slices.Contains(kept, note) {
			kept = append(kept, note)
		}
	}
	return strings.Join(kept, "; ")
}

func compareRanges(a, b messages.Range) int {
	return cmp.Or(a.Line-b.Line, a.Column-b.Column, a.EndLine-b.EndLine, a.EndColumn-b.EndColumn)
}
