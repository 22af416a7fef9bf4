// Package outline turns a server's symbols into what a reader wants of a file: its
// declarations without their locals, each with its signature, its lines and its
// comment. The server says where the declarations are, and the text says the rest.
package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// A File is the declarations of one text, in order. It has their members, but
// no local or parameter.
type File struct {
	Declarations []*Declaration
	// all has the locals too.
	all    []*Declaration
	text   string
	lines  *position.Mapper
	syntax syntax
}

// A Declaration is a server's symbol, with what the text adds to it. Its
// Selection is its name, if the text has that.
type Declaration struct {
	lsp.Symbol
	// Names are those of its containers and then its own. A declaration that has
	// only a label, such as a callback, has none.
	Names []string
	// Signature is its text up to its body, on one line.
	Signature string
	// FirstLine and LastLine count from 1.
	FirstLine, LastLine int
	// Minor marks what a list of the whole file is better without: an attribute
	// that a method assigns, and a key of a variable's value.
	Minor bool
	// Parent is nil at the top.
	Parent *Declaration

	// The offsets of its start, its name, its body and its end.
	start, name, body, end int
	// first is the earliest of the neighbours that declare the same thing, and
	// last, which is set on that one, the latest.
	first, last *Declaration
	local       bool
}

// Is reports whether d is of one of some kinds.
func (d *Declaration) Is(kinds ...string) bool { return slices.Contains(kinds, d.Kind.String()) }

// IsType reports whether d can have subtypes.
func (d *Declaration) IsType() bool { return d.Is("class", "interface", "struct", "enum") }

func (d *Declaration) isCallable() bool { return d.Is("function", "method", "constructor", "operator") }

func (d *Declaration) isValue() bool { return d.Is("variable", "constant", "property") }

// HasLocals reports whether d is a function, by its kind or by its value.
func (d *Declaration) HasLocals() bool {
	if !d.isValue() {
		return d.isCallable()
	}
	hasParameters := strings.Contains(d.Signature, d.Name+"(")
	return hasParameters || strings.Contains(d.Signature, "=>") || position.FindWord(d.Signature, "function") >= 0
}

// maxNames bounds the containers that qualify a name.
const maxNames = 8

// Read makes the outline of the text of a file from a server's symbols.
func Read(file, text string, symbols []lsp.Symbol) *File {
	f := &File{text: text, lines: position.NewMapper(text), syntax: syntaxOf(file)}
	var all []*Declaration
	for _, s := range symbols {
		all = append(all, f.measure(s))
	}
	if component := lang.ComponentOf(file); component != nil {
		for _, clause := range component.ImportClause.FindAllStringIndex(text, -1) {
			all = slices.DeleteFunc(all, func(d *Declaration) bool { return clause[0] < d.name && d.name < clause[1] })
		}
	}
	all = append(all, f.overridden(all)...)
	slices.SortStableFunc(all, func(a, b *Declaration) int { return cmp.Or(a.start-b.start, b.end-a.end) })

	f.all = all

	var around []*Declaration
	latest := map[*Declaration]*Declaration{} // by parent
	for _, d := range all {
		// Names that are declared together share a range, and are neighbours.
		for len(around) > 0 && !around[len(around)-1].encloses(d) {
			around = around[:len(around)-1]
		}
		if len(around) > 0 {
			d.placeIn(around[len(around)-1])
		}
		around = append(around, d)
		if d.local {
			continue
		}
		d.qualify()
		if previous := latest[d.Parent]; f.syntax.Redeclares && previous != nil && previous.Name == d.Name && d.Names != nil {
			d.first = previous.first
		}
		d.first.last = d
		latest[d.Parent] = d
		f.Declarations = append(f.Declarations, d)
	}
	return f
}

// measure finds the parts of a symbol in the text.
func (f *File) measure(s lsp.Symbol) *Declaration {
	d := &Declaration{Symbol: s, name: f.lines.Offset(s.Selection.Start)}
	d.first = d
	d.last = d
	d.start = min(d.name, f.lines.Offset(s.Range.Start))
	d.end = max(d.name, f.lines.Offset(s.Range.End))
	f.findName(d)

	end := d.end
	if d.Names != nil && d.end-d.start == len(d.Names[len(d.Names)-1]) {
		// Some servers give a variable no more range than its name.
		end += f.syntax.statement(f.text[d.end:min(len(f.text), d.end+maxValueBytes)])
	}
	from := d.start + f.syntax.preamble(f.text[d.start:d.name])
	from = f.keywordsBefore(from)
	// A getter is a property to some servers, and a callback has no header to speak of.
	callable := d.Names != nil && (d.isCallable() || strings.HasPrefix(f.text[d.name:], d.Name+"("))
	d.body = from + f.syntax.header(f.text[from:end], d.name-from, callable)
	d.Signature = f.syntax.oneLine(f.text[from:d.body])
	d.FirstLine = f.lines.LineAt(d.start) + 1
	d.LastLine = f.lines.LineAt(max(d.start, end-1)) + 1
	return d
}

// findName sets the names and the selection of d, if the text has its name.
func (f *File) findName(d *Declaration) {
	words := Words(d.Name)
	isLabel := f.syntax.LabelPrefix != "" && strings.HasPrefix(d.Name, f.syntax.LabelPrefix)
	if len(words) == 0 || isLabel {
		return
	}
	word := words[len(words)-1]
	within := f.text[d.name:min(d.end, d.name+maxHeaderBytes)]
	if d.Selection.Start == d.Selection.End {
		within = within[:min(len(within), len(word))]
	}
	skipped := f.syntax.preamble(within)
	i := position.FindWord(within[skipped:], word)
	if i < 0 {
		return
	}
	d.name += skipped + i
	d.Names = words
	d.Selection = lsp.Range{Start: f.lines.Position(d.name), End: f.lines.Position(d.name + len(word))}
}

// keywordsBefore moves an offset to the start of its line, if only words stand between.
// Most servers leave out the keywords before a name, such as "export const".
func (f *File) keywordsBefore(offset int) int {
	earliest := max(0, offset-maxKeywordBytes)
	rest := strings.TrimRightFunc(f.text[earliest:offset], func(r rune) bool { return r == ' ' || position.IsWord(r) })
	startsText := rest == "" && earliest == 0
	if startsText || hasAnySuffix(rest, "\n", "\r", "\t") {
		return earliest + len(rest)
	}
	return offset
}

// Bounds on the search for the keywords before a name, and the value after it.
const (
	maxKeywordBytes = 64
	maxValueBytes   = 16 << 10
)

// overridden finds the functions that stand just before one of the same name.
// Some Python servers list only the last, which for a property is its setter.
func (f *File) overridden(listed []*Declaration) (found []*Declaration) {
	if !f.syntax.Indented {
		return nil
	}
	known := map[int]bool{}
	for _, d := range listed {
		known[f.lines.LineAt(d.name)] = true
	}
	for _, d := range listed {
		if d.isCallable() && d.Names != nil {
			found = append(found, f.namesakesAbove(d, known)...)
		}
	}
	return found
}

// namesakesAbove reads upward from a function, as far as a line that declares anything else.
// known has the lines on which the server's symbols are named.
func (f *File) namesakesAbove(d *Declaration, known map[int]bool) (found []*Declaration) {
	indent := indentOf(f.lines.Line(d.FirstLine - 1))
	header := f.syntax.FunctionKeyword + " " + d.Name + "("
	last := -1 // the last line of the function that is being read
	for n := d.FirstLine - 2; n >= 0 && !known[n]; n-- {
		line := f.lines.Line(n)
		code := strings.TrimLeft(line, blanks)
		if code == "" || indentOf(line) == indent && hasAnyPrefix(code, "@", "#") {
			continue
		}
		last = max(last, n)
		if indentOf(line) > indent || code[0] == ')' {
			continue
		}
		if indentOf(line) < indent || !strings.HasPrefix(strings.TrimPrefix(code, "async "), header) {
			break
		}
		s := d.Symbol
		s.Range.Start = lsp.Position{Line: uint32(n), Character: uint32(indent)}
		s.Range.End = lsp.Position{Line: uint32(last), Character: uint32(len(f.lines.Line(last)))}
		s.Selection = s.Range
		for isDecorator(strings.TrimLeft(f.lines.Line(int(s.Range.Start.Line)-1), blanks)) {
			s.Range.Start.Line--
		}
		found = append(found, f.measure(s))
		last = -1
	}
	return found
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, blanks)) }

func (d *Declaration) encloses(other *Declaration) bool {
	return other.start < d.end && (other.start > d.start || other.end < d.end)
}

// placeIn decides what d is to the innermost declaration around it.
func (d *Declaration) placeIn(outer *Declaration) {
	d.Parent = outer
	switch {
	case outer.local:
		d.local = true
	case !outer.HasLocals():
		d.local = outer.isValue() && d.Names == nil
		d.Minor = outer.Minor || outer.isValue() && !d.HasLocals()
	case d.Container != "" && d.Container == outer.Container && d.Container != outer.Name:
		// A method declares this for its class.
		d.Parent = outer.Parent
		d.Minor = d.start >= outer.body
	default:
		d.local = true
	}
}

// qualify puts the names of d's containers before its own. Of Rust's "impl Trait
// for Type", and of a flat list's container, that is the last word.
func (d *Declaration) qualify() {
	outer := Words(d.Container)
	outer = outer[max(0, len(outer)-1):]
	if d.Parent != nil && d.Parent.Names != nil {
		outer = d.Parent.Names
	}
	if d.Names != nil {
		d.Names = slices.Concat(outer[max(0, len(outer)-maxNames):], d.Names)
	}
}
