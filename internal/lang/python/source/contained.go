package source

import (
	"iter"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file decides whether an edit stays inside comments, docstrings, and the bodies of functions that declare their
// type. A little shows even of such a body: whether it is a generator or a stub, and which attributes it assigns.

func (inference Inference) contained(file, before, after string) bool {
	before, after = lexer.EditedPart(before, after, []string{"def ", "async def ", "class "}, endsCleanly)
	return imports.SameSurface(file, before, after, inference.surface)
}

func endsCleanly(text string) bool {
	m := tokenize(text)
	defer m.Release()
	return !m.IsBroken
}

func (inference Inference) surface(_, text string) (imports.Digest, bool) {
	m := inference.lex(text)
	defer m.Release()
	if m.IsBroken {
		return 0, false
	}
	return m.surfaceOf(0, len(m.statements)).Mix(m.pragmas), true
}

// surfaceOf is the digest of what other files can see of a range of statements.
func (m *module) surfaceOf(from, to int) (d imports.Digest) {
	for s := range m.visible(from, to) {
		d = d.Mix(imports.Digest(s.depth)).Mix(m.Surface(s.from, s.to)).With(s.summary)
	}
	return d
}

// visible yields the statements in a range that other files can see.
func (m *module) visible(from, to int) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		for i := from; i < to; i++ {
			s := m.statements[i]
			if !m.isDocstring(s) && !yield(s) {
				return
			}
			if s.isHidden {
				i = s.end - 1
			}
		}
	}
}

// A class is what decides whether its methods' bodies are hidden.
type class struct {
	name string
	// annotated are the attributes that have a declared type.
	annotated map[string]bool
}

// hideBodies marks the functions among some statements that declare their type. owner is nil outside a class.
func (m *module) hideBodies(from, to int, owner *class) {
	for i := from; i < to; i++ {
		s := &m.statements[i]
		keyword, at := m.keyword(*s)
		name := m.At(at + 1)
		switch keyword {
		case "class":
			m.hideBodies(i+1, s.end, &class{name: name, annotated: m.annotatedAttributes(i)})
			i = s.end - 1
		case "def":
			if m.inference != Results || m.Find(at, s.to, "->") >= 0 || name == "__init__" {
				s.summary, s.isHidden = m.summarize(i, owner)
			}
			i = s.end - 1
		}
	}
}

// annotatedAttributes finds "x: T" in the block of a class, and "self.x: T" anywhere in it.
func (m *module) annotatedAttributes(index int) map[string]bool {
	annotated := map[string]bool{}
	header := m.statements[index]
	for i := index + 1; i < header.end; i++ {
		s := m.statements[i]
		isMember := s.depth == header.depth+1
		name := s.from
		switch {
		case isMember && m.At(name) == "class":
			i = s.end - 1
			continue
		case m.At(name) == "self" && m.At(name+1) == ".":
			name += 2
		case !isMember:
			continue
		}
		if m.At(name+1) == ":" && !m.leavesTypeOpen(name+2, s.to) {
			annotated[m.At(name)] = true
		}
	}
	return annotated
}

// leavesTypeOpen is true of an annotation with a bare Final or ClassVar, which leaves the type to be inferred.
func (m *module) leavesTypeOpen(from, to int) bool {
	for i := from; i < to && m.At(i) != "="; i++ {
		name := m.Unquoted(i)
		if (name == "Final" || name == "ClassVar") && m.At(i+1) != "[" {
			return true
		}
	}
	return false
}

// summarize says what other files can tell of the body of a function with a declared type. It reports false if they
// can tell more.
func (m *module) summarize(index int, owner *class) (summary string, isHidden bool) {
	header := m.statements[index]
	receiver := m.At(m.Find(header.from, header.to, "(") + 1)
	infersAttributes := m.inference != AttributesIfAnnotated || m.isAnnotated(header)
	var facts []string
	for _, s := range m.statements[index+1 : header.end] {
		keyword, _ := m.keyword(s)
		if keyword == "global" {
			return "", false
		}
		infersAttributes = infersAttributes || keyword == "def" && m.isAnnotated(s)
		facts = append(facts, m.roleInBody(s, header.depth+1))
		for i := s.from; i < s.to; i++ {
			name := m.At(i)
			isOwner := owner != nil && (name == receiver || name == owner.name)
			switch {
			case name == "yield":
				facts = append(facts, "#yield")
			case !isOwner || !m.assignsAttribute(s, i):
			case infersAttributes && !owner.annotated[m.At(i+2)] || m.Kind(s.to-1) == lexer.Directive:
				return "", false
			default:
				facts = append(facts, m.annotatedTarget(s, i))
			}
		}
		facts = slices.Compact(facts)
	}
	return strings.TrimSpace(strings.Join(imports.SortedSet(facts), " ")), true
}

// roleInBody says what a statement contributes to whether its function is a stub, or returns "".
func (m *module) roleInBody(s statement, bodyDepth int) string {
	first := m.At(s.from)
	isStubRaise := first == "raise" && m.At(s.from+1) == "NotImplementedError"
	switch {
	case isStubRaise && s.depth == bodyDepth:
		return "#stub"
	case isStubRaise, first == "pass", first == "...", m.isDocstring(s):
		return ""
	}
	return "#code"
}

// annotatedTarget is the text of the "self.x" at a token, with any annotation.
func (m *module) annotatedTarget(s statement, i int) string {
	end := min(i+3, s.to)
	if m.At(end) == ":" {
		end = m.Find(end, s.to, "=")
	}
	if end < 0 {
		end = s.to
	}
	return m.Between(i, end)
}

// assignsAttribute reports whether the name at a token starts a target like self.x.
func (m *module) assignsAttribute(s statement, i int) bool {
	if m.At(i+1) != "." || m.isAttribute(s, i) {
		return false
	}
	following := i + 3
	if following < s.to && m.IsAny(following, ".", "[", "(") {
		return false
	}
	keyword, at := m.keyword(s)
	switch {
	case i == s.from && m.At(following) == ":":
		return true
	case keyword == "for":
		return i < m.Find(at, s.to, "in")
	case keyword == "with":
		return m.Has(at, i, "as")
	case keyword == "del", m.At(i-1) == "for":
		return true
	case keyword == "return", isBlockKeyword(m.At(s.from)):
		return false
	}
	return m.isBeforeAssignment(s, i) && !m.isInSubscript(s, i)
}

func (m *module) isBeforeAssignment(s statement, i int) bool {
	for j := s.from; j < s.to; j = m.Next(j) {
		if j > i && m.At(j) == "=" && m.At(j-1) != "!" {
			return true
		}
	}
	return false
}

func (m *module) isInSubscript(s statement, i int) bool {
	for j := s.from + 1; j < i; j++ {
		if m.At(j) == "[" && m.Kind(j-1) == lexer.Identifier && m.Next(j) > i {
			return true
		}
	}
	return false
}
