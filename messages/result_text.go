package messages

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/internal/plain"
)

// unresolvedChars bounds the imports that a result's first line names.
const unresolvedChars = 300

// String is the compact text of the result, for a model.
func (r Result) String() string {
	var out lines
	for _, l := range r.Locations {
		out.add("%s", l)
	}
	for _, s := range r.Symbols {
		out.add("%s", s)
	}
	for _, d := range r.Diagnostics {
		out.add("%s", d)
	}
	for _, s := range r.Servers {
		out.add("%s", s)
	}
	shown := len(out)
	if r.Hover != "" {
		out.add("%s", r.Hover)
	}
	switch {
	case r.Truncated && r.Total > shown:
		out.add("(showing %d of %d)", shown, r.Total)
	case r.Truncated:
		out.add("(truncated)")
	case len(out) == 0 && r.Action == Diagnostics:
		out.add("no diagnostics (%s)", r.Freshness)
	case len(out) == 0 && r.Omitted == 0:
		out.add("no results")
	}
	if len(r.Diagnostics) > 0 && r.Freshness == FreshnessPushUnversioned {
		out.add("(%s)", r.Freshness)
	}
	if r.Omitted > 0 {
		out.add("(%d omitted: outside the workspace or protected)", r.Omitted)
	}
	if len(r.Unresolved) > 0 {
		first := "not fully checked: these imports cannot be resolved, so their uses are unchecked: " + plain.Line(strings.Join(r.Unresolved, ", "), unresolvedChars)
		out = append(lines{first}, out...)
	}
	out.caveats(r.Stale, r.Drifted, r.Note)
	return out.String()
}

// String is "path:line:column: text".
func (l Location) String() string {
	text := strings.TrimSpace(l.Text)
	if l.Name != "" {
		text = "[" + l.Name + "] " + text
	}
	return place(l.Path, l.Range) + text
}

// String is "line:column: kind name", after the path if there is one.
func (s Symbol) String() string {
	text := place(s.Path, s.Range) + s.Kind + " " + s.Name
	if s.Container != "" {
		text += " (in " + s.Container + ")"
	}
	return text
}

// String is "name: state (n starts)", and the last error if there was one.
func (s ServerStatus) String() string {
	text := fmt.Sprintf("%s: %s (%s)", s.Name, s.State, count(s.Starts, "start"))
	if s.LastError != "" {
		text += "; last error: " + indent(s.LastError)
	}
	return text
}
