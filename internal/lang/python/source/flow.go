package source

import (
	"cmp"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file reads the code that runs at a module's top level, and finds the names that it may bind or narrow.

// A control is a top-level statement whose types may decide whether others run, and so which declarations exist: a
// condition, or a call that may not return.
type control struct {
	// declaration is the index of its own, and end that of the first statement that it does not control.
	declaration, end int
	surface          imports.Digest
}

// maxControls bounds the work on a long script, whose every line is a control.
const maxControls = 200

// startControl takes a statement for a control, and returns the declaration that must be added next.
func (r *reader) startControl(index int, surface imports.Digest) imports.Declaration {
	// This keeps a place for extendControls.
	r.add(imports.Declaration{})
	r.controls = append(r.controls, control{declaration: len(r.src.Declarations), end: r.controlEnd(index), surface: surface})
	s := r.statements[index]
	return imports.Declaration{Names: r.bareNames(s.from, s.to)}
}

// controlEnd is the end of an if statement that only declares things, and otherwise that of the module.
func (r *reader) controlEnd(index int) int {
	header := r.statements[index]
	if r.At(header.from) != "if" {
		return len(r.statements)
	}
	end := header.end
	for end < len(r.statements) && r.statements[end].depth == header.depth && r.IsAny(r.statements[end].from, "elif", "else") {
		end = r.statements[end].end
	}
	if !r.onlyDeclare(index+1, end) {
		return len(r.statements)
	}
	return end
}

func (r *reader) onlyDeclare(from, to int) bool {
	for i := from; i < to; i++ {
		s := r.statements[i]
		keyword, _ := r.keyword(s)
		switch keyword {
		case "def", "class":
			i = s.end - 1
		case "import", "from", "@", "pass", "if", "elif", "else":
		default:
			if _, isAssignment := r.targets(s); !isAssignment {
				return false
			}
		}
	}
	return true
}

// extendControls lets each control change the declarations that it controls. declaredBefore counts those before each
// top-level statement.
func (r *reader) extendControls(declaredBefore map[int]int) {
	all := r.src.Declarations
	for i, c := range r.controls {
		d := &all[c.declaration]
		if i >= maxControls {
			d.Names = []imports.Word{imports.Everything}
			continue
		}
		end := cmp.Or(declaredBefore[c.end], len(all))
		for _, other := range all[c.declaration+1 : end] {
			if other.Scope == imports.Importers {
				d.Names = append(d.Names, other.Names...)
			}
		}
		d.Names = imports.WordSet(d.Names)
	}
	// An edit to a control may change anything, and so may moving a declaration past one. These come last, or each
	// control would have taken that from the next.
	for _, c := range r.controls {
		all[c.declaration-1] = imports.Structure(c.surface)
	}
}

// targets are the names that an assignment or annotation binds.
func (r *reader) targets(s statement) (names []imports.Word, isAssignment bool) {
	switch {
	case r.At(s.from) == "assert" || strings.Contains(r.Between(s.from, s.to), ":="):
		return nil, false
	case r.At(s.from+1) == ":":
		return r.bareNames(s.from, s.from+1), true
	case r.At(s.from) == "type" && r.Kind(s.from+1) == lexer.Identifier:
		return bothForms(r.At(s.from + 1)), true
	}
	end := r.targetsEnd(s)
	return r.bareNames(s.from, end), end > s.from
}

// targetsEnd is the last "=" of a statement, or else its start.
func (r *reader) targetsEnd(s statement) int {
	end := s.from
	for i := s.from; i < s.to; i = r.Next(i) {
		if r.At(i) == "=" {
			end = i
		}
	}
	return end
}

var keywords = lexer.Set{
	"if", "elif", "else", "for", "while", "with", "try", "except", "finally", "async", "assert", "del", "raise", "pass",
	"in", "is", "as", "not", "and", "or", "None", "True", "False",
}

// bareNames are the names in a range that are not called, indexed or next to a dot.
func (r *reader) bareNames(from, to int) (names []imports.Word) {
	for i := from; i < to; i++ {
		isUsed := i+1 < to && r.IsAny(i+1, ".", "(", "[")
		isAttribute := i > from && r.At(i-1) == "."
		if r.Kind(i) == lexer.Identifier && !isUsed && !isAttribute && !keywords.Has(r.At(i)) {
			names = append(names, bothForms(r.At(i))...)
		}
	}
	return names
}

// narrowed are the names of which a statement may narrow an attribute or an item.
func (r *reader) narrowed(s statement, isAssignment bool) (names []imports.Word) {
	end := s.to
	isCondition := r.At(s.from) == "assert" || r.At(s.to-1) == ":"
	if isAssignment {
		end = r.targetsEnd(s)
	} else if !isCondition {
		return nil
	}
	for i := s.from; i < end; i++ {
		if r.Kind(i) == lexer.Identifier && !r.isAttribute(s, i) && r.IsAny(i+1, ".", "[") {
			names = append(names, bothForms(r.At(i))...)
		}
	}
	return names
}
