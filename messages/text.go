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

// brief is d with only the last step of each chain of reasons in its message. Such a chain has
// each reason indented below the one that it explains, so the deepest is the cause.
func (d Diagnostic) brief() Diagnostic {
	var kept []string
	for rest := strings.Split(d.Message, "\n"); len(rest) > 0; {
		end := 1
		for end < len(rest) && depth(rest[end]) > 0 {
			end++
		}
		kept = append(kept, rest[0])
		kept = append(kept, causeAmong(rest[1:end])...)
		rest = rest[end:]
	}
	d.Message = strings.Join(kept, "\n")
	return d
}

// causeAmong returns the last of the deepest reasons. If all are equally deep, they are a list, which stays whole.
func causeAmong(reasons []string) []string {
	cause, isChain := 0, false
	for i, reason := range reasons {
		isChain = isChain || depth(reason) != depth(reasons[0])
		if depth(reason) >= depth(reasons[cause]) {
			cause = i
		}
	}
	if !isChain {
		return reasons
	}
	return []string{strings.TrimSpace(reasons[cause])}
}

// depth measures the spaces that a line starts with, of which some servers send the kind that does not break.
func depth(line string) int { return len(line) - len(strings.TrimLeft(line, " \u00a0")) }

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
