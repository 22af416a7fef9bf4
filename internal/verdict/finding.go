package verdict

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file makes what a checker printed fit to be compared, and to be shown.

// A Finding is one problem that a checker found.
type Finding struct {
	messages.Diagnostic
	// WasHidden says that old errors hid its file in the baseline, so that it may have been
	// there all along. A server can often tell.
	WasHidden bool

	// withheld says that it lies outside the workspace, or is about a secret.
	withheld bool
}

func (f Finding) isError() bool { return f.Severity == messages.SeverityError }

// nameChars bounds a source or a code.
const nameChars = 200

// findings reads an answer against the state that it is about, in the order of a report.
func (t *Trial) findings(job Job, state *State, answer Answer) []Finding {
	lines := map[string]*position.Mapper{}
	root := state.Workspace.Root + string(filepath.Separator)
	var list []Finding
	for _, d := range answer.Problems {
		f := Finding{Diagnostic: d}
		f.Confirmed = true
		f.Source = cmp.Or(plain.Line(d.Source, nameChars), t.Checker.Name)
		f.Code = plain.Line(d.Code, nameChars)
		f.Message = plain.Text(strings.ReplaceAll(strings.TrimSpace(d.Message), root, ""))
		f.Message, _ = plain.Cut(f.Message, t.Checker.Limits.MaxMessageChars)

		file, err := state.Workspace.Resolve(cmp.Or(d.Path, job.Project))
		if err != nil || t.namesSecret(f.Message) {
			f.withheld = true
			f.ID = delta.Identity(f.Diagnostic, "")
			list = append(list, f)
			continue
		}
		if lines[file] == nil {
			lines[file] = position.NewMapper(state.Text(file))
		}
		f.Path = file
		f.Range = inReportUnits(d.Range, answer.Columns, lines[file])
		f.ID = delta.Identity(f.Diagnostic, lines[file].Line(f.Line-1))
		list = append(list, f)
	}
	slices.SortFunc(list, func(a, b Finding) int { return render.CompareDiagnostics(a.Diagnostic, b.Diagnostic) })
	// A file that is built twice, as for tests, has its errors twice.
	return slices.Compact(list)
}

func inReportUnits(r messages.Range, unit ColumnUnit, lines *position.Mapper) messages.Range {
	column := func(line, n int) int {
		text := lines.Line(line - 1)
		before := max(n-1, 0)
		switch unit {
		case Bytes:
			return len(utf16.Encode([]rune(text[:min(before, len(text))]))) + 1
		case Characters:
			characters := []rune(text)
			return len(utf16.Encode(characters[:min(before, len(characters))])) + 1
		}
		return before + 1
	}
	out := messages.Range{Line: max(r.Line, 1)}
	out.Column = column(out.Line, r.Column)
	out.EndLine = max(r.EndLine, out.Line)
	out.EndColumn = column(out.EndLine, r.EndColumn)
	if out.EndLine == out.Line {
		out.EndColumn = max(out.EndColumn, out.Column)
	}
	return out
}

// fileName matches a stretch of a message that could be a path.
var fileName = lazy.Regexp(`[\w.@+/-]+`)

// namesSecret reports whether a text names one of the files that a checker sees empty.
func (t *Trial) namesSecret(text string) bool {
	for _, word := range fileName.FindAllString(filepath.ToSlash(text), -1) {
		word = strings.TrimRight(word, ".")
		for _, secret := range t.Secrets {
			// A bare word, such as "config", is more often a name in the code.
			isNamed := strings.HasSuffix(word, "/"+secret) || word == secret && strings.ContainsAny(word, "./")
			name := path.Base(secret)
			isPathToName := strings.Contains(name, ".") && path.Base(word) == name && strings.Contains(word, "/")
			if isNamed || isPathToName {
				return true
			}
		}
	}
	return false
}

func withoutReturns(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
