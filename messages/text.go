package messages

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file has what the texts of results and of reports share.

// String is "path:line:column: severity: message [source code]".
func (d Diagnostic) String() string {
	text := place(d.Path, d.Range) + string(d.Severity) + ": " + indent(d.Message)
	if label := strings.TrimSpace(d.Source + " " + d.Code); label != "" {
		text += " [" + label + "]"
	}
	if d.MayBeOld {
		text += " (may be old)"
	}
	if d.MayBeOthers {
		text += " (may be somebody else's)"
	}
	return text
}

// lines is a text that is being built.
type lines []string

func (l *lines) add(format string, operands ...any) {
	*l = append(*l, fmt.Sprintf(format, operands...))
}

func (l lines) String() string { return strings.Join(l, "\n") }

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

// place is the start of an entry: "path:line:column: ".
func place(path string, r Range) string {
	if path == "" {
		return fmt.Sprintf("%d:%d: ", r.Line, r.Column)
	}
	return fmt.Sprintf("%s:%d:%d: ", plain.Path(path), r.Line, r.Column)
}

// indent keeps the later lines of a message from passing for entries.
func indent(s string) string { return strings.ReplaceAll(s, "\n", "\n    ") }

// count is a number with its noun, such as "1 file" or "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
