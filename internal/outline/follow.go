package outline

import (
	"slices"
	"strings"
)

// Follow returns the outline of edited, given that o is the outline of text, if
// the two differ only inside one function's body. It asks no server, which is
// what makes such an edit free.
func (o *Outline) Follow(text, edited string) (*Outline, bool) {
	if text == edited {
		return o, true
	}
	was, now := difference(text, edited)
	inside := slices.IndexFunc(o.decls, func(d decl) bool { return d.body != span{} && d.body.start <= was.start && was.end <= d.body.end })
	if inside < 0 || shapeOf(text, was) != shapeOf(edited, now) {
		return nil, false
	}
	f := o.decls[inside]
	if f.indented && (!f.holds(text, was) || !f.holds(edited, now)) {
		return nil, false
	}

	shifted := &Outline{slices.Clone(o.decls)}
	shift := func(offsets ...*int) {
		for _, offset := range offsets {
			if *offset >= was.end {
				*offset += now.end - was.end
			}
		}
	}
	for i := range shifted.decls {
		switch d := &shifted.decls[i]; {
		case i <= inside && max(d.at, d.body.start) > was.start:
			return nil, false // the server's ranges make no sense
		case i <= inside:
			shift(&d.end, &d.body.end)
		case d.start <= was.end && was.start <= d.end && d.start < f.end:
			return nil, false // an attribute that the body declares
		default:
			shift(&d.start, &d.end, &d.at, &d.body.start, &d.body.end)
		}
	}
	return shifted, true
}

// difference returns the one span of each text outside which they are equal.
func difference(a, b string) (inA, inB span) {
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	tail := 0
	for tail < min(len(a), len(b))-start && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return span{start, len(a) - tail}, span{start, len(b) - tail}
}

// A shape is how a piece of text affects the nesting of what follows it. An
// edit that keeps the shape cannot close the body that it is in.
type shape struct {
	depth, lowest, comments int
	raw, doc                bool
}

func shapeOf(text string, s span) (sh shape) {
	for _, c := range []byte(text[s.start:s.end]) {
		switch c {
		case '{':
			sh.depth++
		case '}':
			sh.depth--
			sh.lowest = min(sh.lowest, sh.depth)
		}
	}
	// These marks are longer than a byte, and may straddle the span's edge.
	around := text[max(0, s.start-2):min(len(text), s.end+2)]
	sh.comments = strings.Count(around, "/*") - strings.Count(around, "*/")
	sh.raw = strings.Count(around, "`")%2 == 1
	sh.doc = (strings.Count(around, `"""`)+strings.Count(around, "'''"))%2 == 1
	return sh
}

// holds reports whether every line that s touches is indented into d's body,
// and s leaves the line after the body as it was.
func (d decl) holds(text string, s span) bool {
	level := indentation(text[lineStart(text, d.at):])
	from, to := max(lineStart(text, s.start), lineEnd(text, d.body.start)), lineEnd(text, s.end)
	if rest := text[s.end:]; lineStart(text, s.end) == s.end && (rest == "" || indentation(rest) <= level) {
		to = s.end
	} else if s.start == d.body.end && rest != "" {
		return false
	}
	for line := range strings.Lines(text[min(from, to):to]) {
		if strings.TrimSpace(line) != "" && indentation(line) <= level {
			return false
		}
	}
	return true
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}
