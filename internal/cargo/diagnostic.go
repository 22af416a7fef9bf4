package cargo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// maxProblems bounds the errors of a result, and its warnings likewise.
const maxProblems = 10_000

// A diagnostic is the compiler's.
type diagnostic struct {
	Level, Message string
	Code           struct{ Code string }
	Spans          []span
}

// A span counts lines and characters from 1, as a report does.
type span struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Column    int    `json:"column_start"`
	EndLine   int    `json:"line_end"`
	EndColumn int    `json:"column_end"`
	Primary   bool   `json:"is_primary"`
	Label     string
	// Expansion has the use of the macro whose text this span lies in.
	Expansion *struct{ Span span }
}

// An internal error of the compiler has a longer level.
func (d diagnostic) isError() bool { return strings.HasPrefix(d.Level, "error") }

// firstLine is the range of a problem with a file as a whole.
var firstLine = messages.Range{Line: 1, Column: 1, EndLine: 1, EndColumn: 1}

// addDiagnostic reports whether the diagnostic has a place in the workspace.
func (b *build) addDiagnostic(e event) bool {
	m := e.Message
	d := messages.Diagnostic{Severity: messages.SeverityWarning, Source: "rustc", Code: m.Code.Code, Message: m.Message}
	if m.isError() {
		d.Severity = messages.SeverityError
	} else if m.Level != "warning" {
		return false
	}
	for _, s := range m.Spans {
		if s.Primary && d.Path == "" {
			if d.Path, d.Range = b.place(s); s.Label != "" && s.Label != m.Message {
				d.Message = m.Message + "\n" + s.Label
			}
		}
	}
	// An error in generated code, say, is one of the target that takes it in.
	if source, inside := b.relative(e.Target.Source); d.Path == "" && inside && m.isError() {
		d.Path, d.Range = source, firstLine
	}
	if d.Path != "" {
		b.add(d)
	}
	return d.Path != ""
}

// place finds the outermost use of a macro that led to a span. That is the code
// which was written, and it tells two faulty uses of one macro apart.
func (b *build) place(s span) (file string, at messages.Range) {
	if s.Expansion != nil {
		if file, at = b.place(s.Expansion.Span); file != "" {
			return file, at
		}
	}
	abs := s.File
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(b.Root, abs)
	}
	// Nobody would ask about a file that is generated, ignored or not Rust.
	file, inside := b.relative(abs)
	if _, listed := slices.BinarySearch(b.files, file); inside && listed && filepath.Ext(file) == ".rs" && !strings.HasPrefix(abs, b.shadow.target()) {
		return file, messages.Range{Line: s.Line, Column: s.Column, EndLine: s.EndLine, EndColumn: s.EndColumn}
	}
	return "", at
}

// add keeps a problem, unless another target has had the same.
func (c *check) add(d messages.Diagnostic) {
	d.Message = c.tidy(d.Message)
	d.Code = plain.Line(d.Code, 200)
	switch {
	case c.seen[d]:
	case c.count[d.Severity] == maxProblems:
		c.result.Truncated = true
	default:
		c.seen[d] = true
		c.count[d.Severity]++
		c.result.Problems[d.Path] = append(c.result.Problems[d.Path], d)
	}
}

// tidy makes Cargo's text fit to be shown, with paths relative to the root.
func (c *check) tidy(text string) string {
	text = strings.ReplaceAll(c.shadow.original(text), c.Workspace.Root+string(filepath.Separator), "")
	text, _ = plain.Cut(plain.Text(text), c.Limits.MaxMessageChars)
	return text
}

func byPosition(a, b messages.Diagnostic) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), strings.Compare(a.Message, b.Message))
}
