// Package outline tells an edit that other files cannot notice from one that
// changes a declaration. The server says where the declarations are; this
// package finds where their bodies begin, and compares the rest.
//
// When in doubt it calls an edit a change of declaration, which costs time but
// hides nothing.
package outline

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/position"
)

// An Outline is the declarations of one text, less the locals of its functions,
// in order of their start. It never changes.
type Outline struct {
	decls []decl
}

// A decl is a declaration, as offsets.
type decl struct {
	name, container string
	start, end, at  int // at is its name
	// body is the part that callers cannot see. It is empty if there is none.
	body span
	// indented marks a body that ends by its indentation, not by a brace.
	indented bool
	// bare marks one whose range, as a flat list may have it, is only its name.
	bare   bool
	kind   lsp.SymbolKind
	parent int // -1 at the top
}

func (d decl) is(kinds ...string) bool { return slices.Contains(kinds, d.kind.String()) }

func (d decl) isCallable() bool { return d.is("function", "method", "constructor", "operator") }

// isNamespace reports whether d only groups others, and is no type.
func (d decl) isNamespace() bool { return d.is("file", "module", "namespace", "package") }

// isAnonymous reports whether d has only a label, such as <function>.
func (d decl) isAnonymous() bool { return len(Words(d.name)) == 0 }

// followsType reports whether the keyword type declares d.
func (d decl) followsType(text string) bool { return strings.HasSuffix(text[:d.at], "type ") }

type span struct{ start, end int }

func (s span) holds(at int) bool { return s.start <= at && at < s.end }

// Build makes the outline of text from a server's symbols.
func Build(text string, symbols []lsp.Symbol) *Outline {
	m := position.NewMapper(text)
	all := make([]decl, len(symbols))
	for i, s := range symbols {
		d := decl{name: s.Name, kind: s.Kind, container: s.Container, start: m.Offset(s.Range.Start), at: NameOffset(text, m, s)}
		d.start = min(d.start, d.at)
		d.end = max(m.Offset(s.Range.End), d.at)
		d.bare = s.URI != "" && d.end-d.start <= len(s.Name)
		if !d.bare {
			d.findBody(text)
		}
		all[i] = d
	}
	slices.SortStableFunc(all, func(a, b decl) int { return cmp.Or(a.start-b.start, b.end-a.end) })

	o, parent := new(Outline), -1
	for i, d := range all {
		if d.bare {
			d.claimParagraph(text, all[i+1:])
		}
		for parent >= 0 && d.start >= o.decls[parent].end {
			parent = o.decls[parent].parent
		}
		// What a function holds is local, except an attribute that a method
		// declares for its class.
		if parent >= 0 && o.decls[parent].body != (span{}) && (d.container == "" || d.container != o.decls[parent].container) {
			continue
		}
		// An indented body ends after its blank lines, and so then does its class.
		for i := parent; i >= 0 && o.decls[i].end < d.end; i = o.decls[i].parent {
			o.decls[i].end = d.end
		}
		d.parent, parent = parent, len(o.decls)
		o.decls = append(o.decls, d)
	}
	return o
}

// Bytes estimates the memory that o holds.
func (o *Outline) Bytes() int {
	if o == nil {
		return 0
	}
	const nameBytes = 32
	return len(o.decls) * (int(unsafe.Sizeof(decl{})) + nameBytes)
}

// NameOffset is where a symbol's name stands in its declaration.
func NameOffset(text string, m *position.Mapper, s lsp.Symbol) int {
	start := m.Offset(s.Selection.Start)
	end := min(max(start, m.Offset(s.Selection.End)), start+headerBytes)
	words := Words(s.Name)
	if len(words) == 0 {
		return start
	}
	return start + max(0, position.FindWord(text[start:end], words[len(words)-1]))
}

// headerBytes bounds the search for a name or a body, so that nested symbols
// cannot make it quadratic.
const headerBytes = 4096

// claimParagraph extends a bare name to the next blank line or declaration, so
// that a change further down its signature is taken for a change to it.
func (d *decl) claimParagraph(text string, later []decl) {
	limit := min(len(text), d.end+headerBytes)
	if len(later) > 0 {
		limit = min(limit, d.end+lineStart(text[d.end:], max(0, later[0].start-d.end)))
	}
	from := d.end
	for line := range strings.Lines(text[from:limit]) {
		if d.end > from && strings.TrimSpace(line) == "" {
			return
		}
		d.end += len(line)
	}
}

// findBody looks for the brace, or Python's colon, that opens a function's body.
func (d *decl) findBody(text string) {
	d.indented = strings.HasSuffix(strings.TrimRight(text[max(0, d.at-16):d.at], " \t"), "def")
	whole := strings.TrimRight(text[:d.end], " \t\r\n;,")
	if d.followsType(text) || !d.indented && !strings.HasSuffix(whole, "}") {
		return
	}
	for i, depth := d.at, 0; i < min(d.end, d.at+headerBytes); i++ {
		switch c := text[i]; {
		case depth == 0 && c == ':' && d.indented:
			// Blank lines belong to the body too: it grows into them.
			blank := text[d.end : len(text)-len(strings.TrimLeft(text[d.end:], " \t\r\n"))]
			d.end += strings.LastIndexByte(blank, '\n') + 1
			d.body = span{i + 1, d.end}
			return
		case depth == 0 && c == '{' && !d.indented && !opensType(text[d.at:i]) && !closesEarly(text[i:min(d.end, d.at+headerBytes)]):
			header := strings.TrimSpace(text[d.at:i])
			if d.isCallable() || strings.HasSuffix(header, "=>") || strings.Contains(header, "= function") {
				d.body = span{i + 1, max(i+1, len(whole)-1)}
			}
			return
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
}

// closesEarly reports whether the braces that rest starts with are followed by more
// of a header, as those of a type or an initializer are.
func closesEarly(rest string) bool {
	for i, depth := 0, 0; i < len(rest); i++ {
		switch rest[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				next := strings.TrimLeft(rest[i+1:], " \t\r\n")
				return strings.Contains(next, "{") && strings.ContainsAny(next[:1], "{,>|&[")
			}
		}
	}
	return false
}

// opensType reports whether a brace after header starts a type in a signature.
func opensType(header string) bool {
	header = strings.TrimSpace(header)
	return slices.ContainsFunc([]string{":", "<", "|", "&", "struct", "interface", " extends"}, func(s string) bool { return strings.HasSuffix(header, s) })
}
