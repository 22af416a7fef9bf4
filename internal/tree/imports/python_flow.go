package imports

import (
	"cmp"
	"strings"
)

// A control is a top-level statement whose types may decide whether others run,
// and so which declarations exist: a condition, or a call that may not return.
type control struct {
	// declaration is its own, and end is the first statement beyond its say.
	declaration, end int
	surface          digest
}

// controlEnd is the end of an if statement that only declares things, and
// otherwise that of the file.
func (r *pythonReader) controlEnd(index int) int {
	header := r.statements[index]
	if r.at(header.from) != "if" {
		return len(r.statements)
	}
	end := header.end
	for end < len(r.statements) && r.statements[end].depth == header.depth && (r.at(r.statements[end].from) == "elif" || r.at(r.statements[end].from) == "else") {
		end = r.statements[end].end
	}
	for i := index + 1; i < end; i++ {
		s := r.statements[i]
		switch keyword, _ := r.keyword(s); keyword {
		case "def", "class":
			i = s.end - 1
		case "import", "from", "@", "pass", "if", "elif", "else":
		default:
			if _, isAssignment := r.targets(s); !isAssignment {
				return len(r.statements)
			}
		}
	}
	return end
}

// maxControls bounds the work on a long script, whose every line is a control.
const maxControls = 200

// extendControls lets each control change the declarations that it has a say
// over. declared counts those before each top-level statement.
func (r *pythonReader) extendControls(declared map[int]int) {
	all := r.src.declarations
	for i, c := range r.controls {
		d := &all[c.declaration]
		if i >= maxControls {
			d.names = []word{everything}
			continue
		}
		for _, other := range all[c.declaration+1 : cmp.Or(declared[c.end], len(all))] {
			if other.scope == importers {
				d.names = append(d.names, other.names...)
			}
		}
		d.names = wordSet(d.names)
	}
	// An edit to a control may change anything, and so may moving a declaration past one.
	for _, c := range r.controls {
		r.src.declarations[c.declaration-1] = structure(c.surface)
	}
}

// targets are the names that an assignment or annotation binds.
func (r *pythonReader) targets(s statement) (names []word, isAssignment bool) {
	switch {
	case strings.Contains(r.text[r.tokens[s.from].start:r.tokens[s.to-1].end], ":=") || r.at(s.from) == "assert":
		return nil, false
	case r.at(s.from+1) == ":":
		return r.bareNames(s.from, s.from+1), true
	case r.at(s.from) == "type" && r.kind(s.from+1) == identifier:
		return bothForms(r.at(s.from + 1)), true
	}
	end := r.targetsEnd(s)
	return r.bareNames(s.from, end), end > s.from
}

func (r *pythonReader) targetsEnd(s statement) int {
	end := s.from
	for i := s.from; i < s.to; i = r.next(i) {
		if r.at(i) == "=" {
			end = i
		}
	}
	return end
}

// bareNames are the names in a range that are not called, indexed or next to a dot.
func (r *pythonReader) bareNames(from, to int) (names []word) {
	for i := from; i < to; i++ {
		isUsed := i+1 < to && (r.at(i+1) == "." || r.at(i+1) == "(" || r.at(i+1) == "[")
		if r.kind(i) == identifier && !isUsed && (i == from || r.at(i-1) != ".") && !pythonKeywords[r.at(i)] {
			names = append(names, bothForms(r.at(i))...)
		}
	}
	return names
}

var pythonKeywords = set("if elif else for while with try except finally async assert del raise pass in is as not and or None True False")

// narrowed are the names of which a statement may narrow an attribute or an item.
func (r *pythonReader) narrowed(s statement, isAssignment bool) (names []word) {
	end := s.to
	if isAssignment {
		end = r.targetsEnd(s)
	} else if first := r.at(s.from); first != "assert" && r.at(s.to-1) != ":" {
		return nil
	}
	for i := s.from; i < end; i++ {
		if r.kind(i) == identifier && (i == s.from || r.at(i-1) != ".") && (r.at(i+1) == "." || r.at(i+1) == "[") {
			names = append(names, bothForms(r.at(i))...)
		}
	}
	return names
}
