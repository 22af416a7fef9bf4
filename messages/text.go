package messages

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/internal/plain"
)

// String is the compact text of the report, for a model. It is empty when the
// session has no server, and when a flush had nothing to wait for.
func (r Report) String() string {
	var out lines
	if len(r.Diagnostics) > 0 || r.Total > 0 {
		out.add("%s%s:", count(max(r.Total, len(r.Diagnostics)), "new problem"), r.tally())
	} else if r.Status == Checked {
		out.add("checked: no new problems%s", r.tally())
	}
	for _, d := range r.Diagnostics {
		out.add("%s", d)
	}
	if r.Total > len(r.Diagnostics) {
		out.add("(showing %d of %d)", len(r.Diagnostics), r.Total)
	} else if r.Truncated {
		out.add("(truncated)")
	}
	for _, f := range r.Files {
		out.file(f)
	}
	out.caveats(r.Stale, r.Drifted, r.Note)
	return out.String()
}

func (r Report) tally() string {
	var parts []string
	if r.Resolved > 0 {
		parts = append(parts, fmt.Sprintf("%d resolved", r.Resolved))
	}
	if r.Unchanged > 0 {
		parts = append(parts, fmt.Sprintf("%d older still there", r.Unchanged))
	}
	if d := r.Dependents; d != nil && d.Truncated {
		parts = append(parts, count(d.Checked, "other file")+" checked, more may be affected")
	} else if d != nil {
		parts = append(parts, count(d.Checked, "other file")+" checked")
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// String is "path:line:column: severity: message [source code]".
func (d Diagnostic) String() string {
	text := place(d.Path, d.Range) + string(d.Severity) + ": " + indent(d.Message)
	if origin := strings.TrimSpace(d.Source + " " + d.Code); origin != "" {
		text += " [" + origin + "]"
	}
	return text
}

type lines []string

func (l *lines) add(format string, operands ...any) {
	*l = append(*l, fmt.Sprintf(format, operands...))
}

func (l lines) String() string { return strings.Join(l, "\n") }

// file adds what a reader must know about f beyond its diagnostics.
func (l *lines) file(f FileStatus) {
	path := plain.Path(f.Path)
	switch {
	case f.Status == Pending:
		l.add("%s: pending: %s has not finished; its answer comes with the next report", path, f.Server)
	case f.Status == Unavailable && f.Error != nil:
		l.add("%s: NOT checked by %s: %s", path, f.Server, indent(f.Error.Error()))
	case f.Freshness == FreshnessPushUnversioned:
		l.add("%s: %s: %s", path, f.Server, f.Freshness)
	}
	if f.NoBaseline {
		l.add("%s: no earlier state is known, so any problem in it is listed as new, and its users were not checked", path)
	}
}

func (l *lines) caveats(stale bool, drifted []string, note string) {
	if len(drifted) > 0 {
		names := make([]string, len(drifted))
		for i, path := range drifted {
			names[i] = plain.Path(path)
		}
		l.add("changed on disk since last seen: %s", strings.Join(names, ", "))
	}
	if stale {
		l.add("stale: a file changed during the call; ask again")
	}
	if note != "" {
		l.add("note: %s", indent(note))
	}
}

func place(path string, r Range) string {
	if path == "" {
		return fmt.Sprintf("%d:%d: ", r.Line, r.Column)
	}
	return fmt.Sprintf("%s:%d:%d: ", plain.Path(path), r.Line, r.Column)
}

// indent keeps the later lines of a message from passing for entries.
func indent(s string) string { return strings.ReplaceAll(s, "\n", "\n    ") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
