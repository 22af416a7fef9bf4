package imports

import (
	"slices"
	"strings"
)

// A pythonFile is a text cut into statements.
type pythonFile struct {
	lexer
	statements []statement
	// pragmas covers the comments that configure a checker.
	pragmas digest
}

// A statement is a simple one, or the header of a block up to its colon.
type statement struct {
	from, to int // tokens
	depth    int
	// end is the index of the first statement after this one and its block.
	end int
	// hidden is set on a function whose body other files cannot see. summary
	// has the few things that they can tell of it all the same.
	hidden  bool
	summary string
}

func lexPython(text string) *pythonFile {
	p := pythonTokens(text)
	if !p.broken {
		p.cut()
	}
	if !p.broken {
		p.hideBodies(0, len(p.statements), nil)
	}
	return p
}

func pythonTokens(text string) *pythonFile {
	p := &pythonFile{lexer: newLexer(text)}
	p.newline = true
	for i := 0; i < len(text); {
		switch c := text[i]; c {
		case '#':
			end := lineEnd(text, i)
			if comment := strings.TrimSpace(text[i+1 : end]); strings.HasPrefix(comment, "type:") && !strings.Contains(comment, "ignore") {
				// It belongs to the statement before it, or to the function's header.
				newline := p.newline
				p.newline = false
				p.emit(directive, i, end)
				p.newline = newline
			} else if p.newline && strings.HasPrefix(comment, "pyright:") {
				p.pragmas = p.pragmas.with(comment)
			}
			i = end
		case '"', '\'':
			quote := text[i : i+1]
			if i+2 < len(text) && text[i+1] == c && text[i+2] == c {
				quote = text[i : i+3]
			}
			i = p.emit(quoted, i, p.stringEnd(i+len(quote), quote, len(quote) == 3))
		case '\\':
			p.broken = p.broken || !strings.HasPrefix(text[i:], "\\\n")
			i += 2
		default:
			i = p.plain(i)
		}
	}
	p.finish()
	return p
}

var blockKeywords = set("def class if elif else for while try except finally with async")

// cut finds the statements and their blocks. Bad indentation breaks the file.
func (p *pythonFile) cut() {
	indents, wantsBlock := []string{""}, false
	p.statements = make([]statement, 0, len(p.tokens)/6)
	for i := 0; i < len(p.tokens); {
		start := int(p.tokens[i].start)
		indent := p.text[strings.LastIndexByte(p.text[:start], '\n')+1 : start]
		if last := indents[len(indents)-1]; wantsBlock && len(indent) > len(last) && strings.HasPrefix(indent, last) {
			indents = append(indents, indent)
		} else if level := slices.Index(indents, indent); level >= 0 && !wantsBlock {
			indents = indents[:level+1]
		} else {
			p.broken = true
			return
		}
		i, wantsBlock = p.cutLine(i, len(indents)-1)
	}
	p.broken = wantsBlock
	for i := len(p.statements) - 1; i >= 0; i-- {
		end := i + 1
		for end < len(p.statements) && p.statements[end].depth > p.statements[i].depth {
			end = p.statements[end].end
		}
		p.statements[i].end = end
	}
}

// cutLine adds the statements of a logical line, and returns the next line's start.
func (p *pythonFile) cutLine(from, depth int) (next int, wantsBlock bool) {
	inHeader := blockKeywords[p.at(from)]
	for i := from; ; {
		text := p.at(i)
		if p.tokens[i].kind != directive {
			wantsBlock = text == ":"
		}
		i = p.next(i)
		lineEnds := i == len(p.tokens) || p.tokens[i].newline
		if lineEnds || text == ";" || text == ":" && inHeader && p.kind(i) != directive {
			p.statements = append(p.statements, statement{from: from, to: i, depth: depth})
			if from = i; text == ":" {
				depth, inHeader = depth+1, false
			}
		}
		if lineEnds {
			return i, wantsBlock
		}
	}
}

// keyword is the first word of a statement, after any async, and its index.
func (p *pythonFile) keyword(s statement) (string, int) {
	if p.at(s.from) == "async" {
		return p.at(s.from + 1), s.from + 1
	}
	return p.at(s.from), s.from
}

// find is the index of a token in a range, outside all brackets, or -1.
func (p *pythonFile) find(from, to int, text string) int {
	for i := from; i < to; i = p.next(i) {
		if p.at(i) == text {
			return i
		}
	}
	return -1
}

func (p *pythonFile) isDocstring(s statement) bool {
	last := s.to - 1
	return p.kind(last) == quoted && (last == s.from || last == s.from+1 && p.at(s.from) == "r")
}
