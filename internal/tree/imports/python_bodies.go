package imports

import (
	"slices"
	"strings"
)

// A pythonClass is what decides whether its methods' bodies are hidden.
type pythonClass struct {
	name string
	// declared are the attributes that have an annotation.
	declared map[string]bool
}

// hideBodies marks the functions among some statements that declare their type.
func (p *pythonFile) hideBodies(from, to int, class *pythonClass) {
	for i := from; i < to; i++ {
		s := &p.statements[i]
		switch keyword, at := p.keyword(*s); keyword {
		case "class":
			p.hideBodies(i+1, s.end, p.readClass(i, p.at(at+1)))
			i = s.end - 1
		case "def":
			if p.find(at, s.to, "->") >= 0 || p.at(at+1) == "__init__" {
				s.summary, s.hidden = p.summarize(i, class)
			}
			i = s.end - 1
		}
	}
}

func (p *pythonFile) readClass(index int, name string) *pythonClass {
	class := &pythonClass{name, map[string]bool{}}
	header := p.statements[index]
	for i := index + 1; i < header.end; i++ {
		s := p.statements[i]
		at := s.from
		if s.depth == header.depth+1 && p.at(at) == "class" {
			i = s.end - 1
		}
		if p.at(at) == "self" && p.at(at+1) == "." {
			at += 2
		} else if s.depth != header.depth+1 {
			continue
		}
		// A bare Final or ClassVar leaves the type to be inferred.
		if p.at(at+1) == ":" && !p.leavesTypeOpen(at+2, s.to) {
			class.declared[p.at(at)] = true
		}
	}
	return class
}

func (p *pythonFile) leavesTypeOpen(from, to int) bool {
	for i := from; i < to && p.at(i) != "="; i++ {
		if name := p.unquoted(i); (name == "Final" || name == "ClassVar") && p.at(i+1) != "[" {
			return true
		}
	}
	return false
}

// summarize says what other files can tell of the body of a function with a
// declared type: whether it is a generator or a stub, and which attributes it
// declares. It reports false if they can tell more.
func (p *pythonFile) summarize(index int, class *pythonClass) (summary string, hidden bool) {
	header := p.statements[index]
	receiver := p.at(p.find(header.from, header.to, "(") + 1)
	var facts []string
	for _, s := range p.statements[index+1 : header.end] {
		switch first := p.at(s.from); {
		case first == "global":
			return "", false
		case first == "raise" && p.at(s.from+1) == "NotImplementedError":
			if s.depth == header.depth+1 {
				facts = append(facts, "#stub")
			}
		case first != "pass" && first != "..." && !p.isDocstring(s):
			facts = append(facts, "#code")
		}
		for i := s.from; i < s.to; i++ {
			if p.tokens[i].kind != identifier {
				continue
			}
			name := p.at(i)
			if name == "yield" {
				facts = append(facts, "#yield")
			}
			if class == nil || name != receiver && name != class.name || !p.assignsAttribute(s, i) {
				continue
			}
			if !class.declared[p.at(i+2)] || p.kind(s.to-1) == directive {
				return "", false
			}
			end := i + 3
			if p.at(end) == ":" {
				if end = p.find(end, s.to, "="); end < 0 {
					end = s.to
				}
			}
			facts = append(facts, p.text[p.tokens[i].start:p.tokens[end-1].end])
		}
		facts = slices.Compact(facts)
	}
	return strings.Join(sortedSet(facts), " "), true
}

// assignsAttribute reports whether the name at an index starts a target like self.x.
func (p *pythonFile) assignsAttribute(s statement, i int) bool {
	if p.at(i+1) != "." || p.at(i-1) == "." && i > s.from {
		return false
	}
	switch following := p.at(i + 3); {
	case i+3 < s.to && (following == "." || following == "[" || following == "("):
		return false
	case i == s.from && following == ":":
		return true
	}
	switch keyword, at := p.keyword(s); keyword {
	case "for":
		return i < p.find(at, s.to, "in")
	case "with":
		return slices.Contains(p.words(at, i), wordOf("as"))
	case "del":
		return true
	}
	if p.at(i-1) == "for" {
		return true
	}
	for j := s.from; j < s.to; j = p.next(j) {
		if j > i && p.at(j) == "=" && !blockKeywords[p.at(s.from)] && p.at(j-1) != "!" && p.at(s.from) != "return" {
			// A name in a subscript is not the target.
			return !p.inSubscript(s, i)
		}
	}
	return false
}

func (p *pythonFile) inSubscript(s statement, i int) bool {
	for j := s.from + 1; j < i; j++ {
		if p.at(j) == "[" && p.kind(j-1) == identifier && p.next(j) > i {
			return true
		}
	}
	return false
}

// visible calls each for the statements in a range that other files can see.
func (p *pythonFile) visible(from, to int, each func(statement)) {
	for i := from; i < to; i++ {
		s := p.statements[i]
		if !p.isDocstring(s) {
			each(s)
		}
		if s.hidden {
			i = s.end - 1
		}
	}
}

func (p *pythonFile) surfaceOf(from, to int) (d digest) {
	p.visible(from, to, func(s statement) {
		d = d.mix(uint64(s.depth)).mix(uint64(p.surface(s.from, s.to))).with(s.summary)
	})
	return d
}

func pythonContained(file, before, after string) bool {
	before, after = edited(before, after, []string{"def ", "async def ", "class "}, func(text string) bool {
		p := pythonTokens(text)
		defer p.release()
		return !p.broken
	})
	return sameSurface(file, before, after, func(_, text string) (digest, bool) {
		p := lexPython(text)
		defer p.release()
		if p.broken {
			return 0, false
		}
		return p.surfaceOf(0, len(p.statements)).mix(uint64(p.pragmas)), true
	})
}
