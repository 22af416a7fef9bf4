package outline

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file answers questions about an outline.

// Distinct lists the declarations that have names. It lists a function's overloads,
// or a property's two halves, once.
func (f *File) Distinct() []*Declaration {
	return slices.DeleteFunc(slices.Clone(f.Declarations), func(d *Declaration) bool { return d.first != d || d.Names == nil })
}

// At finds the declaration whose name is at a position, or returns nil.
func (f *File) At(at lsp.Position) *Declaration {
	offset := f.lines.Offset(at)
	for _, d := range slices.Backward(f.Declarations) {
		// A server may point at the start of a declaration whose name is implied.
		nameEnd := max(d.name+1, f.lines.Offset(d.Selection.End))
		isOnName := d.Names != nil && d.name <= offset && offset < nameEnd
		if isOnName || offset == d.start {
			return d
		}
	}
	return nil
}

// Around finds the innermost declaration that holds a position, or returns nil.
func (f *File) Around(at lsp.Position) *Declaration {
	offset := f.lines.Offset(at)
	for _, d := range slices.Backward(f.Declarations) {
		if d.start <= offset && offset < d.end {
			return d
		}
	}
	return nil
}

// Extent is the lines of all that declares d, with the comment and decorators
// above it.
func (f *File) Extent(d *Declaration) (first, last int) {
	first, last = d.first.FirstLine, d.first.last.LastLine
	inBlock := false
	for ; first > 1; first-- {
		line := strings.Trim(f.lines.Line(first-2), blanks)
		opensBlock := strings.Contains(line, "/*")
		followsCode := opensBlock && !strings.HasPrefix(line, "/*")
		endsBlock := !f.syntax.Indented && strings.HasSuffix(line, "*/") && !followsCode
		if inBlock || endsBlock {
			inBlock = !opensBlock
			continue
		}
		isComment := line != "" && f.syntax.comment(line) == len(line)
		if !isComment && !isDecorator(line) && !hasAnyPrefix(line, "template <", "template<") {
			break
		}
	}
	return first, last
}

// Subtype finds the type, local or not, that has the name at a position among its
// bases: in its header, and neither as a type argument nor as a keyword's value.
// It returns nil if there is none.
func (f *File) Subtype(at lsp.Position) *Declaration {
	offset := f.lines.Offset(at)
	for _, d := range f.all {
		if !d.IsType() || offset <= d.name || offset >= d.body {
			continue
		}
		before := f.text[d.name:offset]
		opened := strings.Count(before, "[") + strings.Count(before, "<")
		closed := strings.Count(before, "]") + strings.Count(before, ">")
		isKeywordValue := strings.Contains(before[strings.LastIndexByte(before, ',')+1:], "=")
		if opened == closed && !isKeywordValue {
			return d
		}
	}
	return nil
}

// Member finds a member of the type, local or not, whose name is at a position. It
// returns nil if there is none.
func (f *File) Member(owner lsp.Position, name string) *Declaration {
	offset := f.lines.Offset(owner)
	for _, d := range f.all {
		if d.Parent != nil && d.Parent.name == offset && d.Name == name {
			return d
		}
	}
	return nil
}

// Words splits a symbol's name, such as (*List[T]).Push or f(int), into the
// names that it qualifies, without parameters.
func Words(name string) (words []string) {
	depth, receiver := 0, strings.HasPrefix(name, "(")
	var bare strings.Builder
	for i, r := range name {
		switch {
		case r == '<' || r == '[' || r == '(' && (i > 0 || !receiver):
			depth++
		case (r == '>' || r == ']' || r == ')') && depth > 0:
			depth--
		case depth == 0:
			bare.WriteRune(r)
		}
	}
	return strings.FieldsFunc(bare.String(), func(r rune) bool { return !position.IsWord(r) })
}
