package outline

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the declarations in which two texts of a file differ. It asks no server: a verdict may
// have none, and none has the earlier text. So it goes by indentation, and by a language's patterns for the
// first line of a declaration.

// A Change is a declaration that an edit has changed, added or removed. Its text is not yet safe to show.
type Change struct {
	messages.Declaration
	Name string
	// Replaces names the one that was removed from the place where this one was added.
	Replaces string
	// IsListed marks a name that the file only imports or passes on.
	IsListed bool
}

// A declared is a declaration in one text.
type declared struct {
	container, name, text string
	offset                int
	// follows names the one before it.
	follows string
	// isListed marks a name that is imported or passed on, whose text is that of its whole list.
	isListed bool
}

func (d declared) isNamesakeOf(other declared) bool {
	return d.name == other.name && d.container == other.container
}

// maxDeclared bounds the declarations of one text that are compared, each with each.
const maxDeclared = 1000

// Changes compares two texts of a file. A body is no part of a declaration.
func Changes(file, before, after string) []Change {
	s := syntaxOf(file)
	if s.Declarations == nil || before == after {
		return nil
	}
	start, tail := sharedEnds(before, after)
	olds := s.scan(before[start : len(before)-tail])
	news := s.scan(after[start : len(after)-tail])
	if max(len(olds), len(news)) > maxDeclared {
		return nil
	}
	olds, news = withoutSame(olds, news), withoutSame(news, olds)

	var changes []Change
	add := func(d declared, change messages.DeclarationChange, line int, replaces string) {
		declaration := messages.Declaration{Path: file, Line: line, Change: change, Text: d.text, Container: d.container}
		changes = append(changes, Change{Declaration: declaration, Name: d.name, Replaces: replaces, IsListed: d.isListed})
	}
	var removed []declared
	for _, d := range olds {
		if !slices.ContainsFunc(news, d.isNamesakeOf) {
			removed = append(removed, d)
			add(d, messages.DeclarationRemoved, 0, "")
		}
	}
	if len(news) == 0 {
		return changes
	}
	lines := position.NewMapper(after)
	for _, d := range news {
		line := lines.LineAt(start+d.offset) + 1
		stoodHere := func(old declared) bool { return old.container == d.container && old.follows == d.follows }
		replaced := slices.IndexFunc(removed, stoodHere)
		switch {
		case slices.ContainsFunc(olds, d.isNamesakeOf):
			add(d, messages.DeclarationChanged, line, "")
		case replaced >= 0:
			add(d, messages.DeclarationAdded, line, removed[replaced].name)
		case !d.isListed:
			add(d, messages.DeclarationAdded, line, "")
		}
	}
	return changes
}

func withoutSame(list, others []declared) []declared {
	return slices.DeleteFunc(slices.Clone(list), func(d declared) bool {
		return slices.ContainsFunc(others, func(other declared) bool {
			return d.isNamesakeOf(other) && (d.text == other.text || d.isListed && other.isListed)
		})
	})
}

// sharedEnds measures the start and the end that two texts share, in whole declarations of the top level.
// So an edit costs what it has touched, and not the whole file.
func sharedEnds(a, b string) (start, tail int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start > 0 && (!startsTopLine(a, start) || !startsTopLine(b, start)) {
		start--
	}
	for tail < shorter-start && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	for tail > 0 && (!startsTopLine(a, len(a)-tail) || !startsTopLine(b, len(b)-tail)) {
		tail--
	}
	return start, tail
}

// startsTopLine reports whether an offset is that of a word at the very start of a line.
func startsTopLine(text string, at int) bool {
	return at > 0 && at < len(text) && text[at-1] == '\n' && position.IsWord(rune(text[at]))
}

// A block is a line, with the lines that are indented below it.
type block struct {
	indent int
	// holdsMembers is false for a body, whose declarations are local. name is the container's.
	holdsMembers bool
	name         string
}

// scan lists the declarations of a text, in order.
func (s syntax) scan(text string) []declared {
	var found []declared
	var open []block
	for at := 0; at < len(text) && len(found) <= maxDeclared; at += s.codeLine(text[at:]) {
		rest := strings.TrimLeft(text[at:], " \t")
		indent := len(text) - at - len(rest)
		// A bracket ends or continues what an earlier line began.
		if rest == "" || strings.ContainsRune("\r\n)]}>{", rune(rest[0])) || s.comment(rest) > 0 {
			continue
		}
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		var outer *block
		if len(open) > 0 {
			outer = &open[len(open)-1]
		}
		if outer != nil && !outer.holdsMembers {
			continue
		}
		inner, list := s.declare(rest[:min(len(rest), maxHeaderBytes)], outer)
		inner.indent = indent
		open = append(open, inner)
		for _, d := range list {
			d.offset = at
			if len(found) > 0 {
				d.follows = found[len(found)-1].name
			}
			found = append(found, d)
		}
	}
	return found
}

// codeLine is the length of the first line of a text with its ending, and with any string or comment that starts in it.
func (s syntax) codeLine(text string) int {
	n := 0
	for {
		i := strings.IndexAny(text[n:], "\r\n\"'`/#")
		if i < 0 {
			return len(text)
		}
		n += i
		if text[n] == '\n' || text[n] == '\r' {
			return n + 1
		}
		n += s.token(text[n:])
	}
}

// maxFirstLine bounds what the patterns see of a line.
const maxFirstLine = 300

// declare reads the statement that a text starts with. outer is nil at the top level.
func (s syntax) declare(text string, outer *block) (block, []declared) {
	rules := s.Declarations
	line := strings.TrimRight(text[:min(lineLength(text), maxFirstLine)], blanks)
	var d declared
	if outer != nil {
		d.container = outer.name
	}
	if rules.List != nil && rules.List.MatchString(line) {
		return block{}, s.listed(text, len(rules.List.FindString(line)))
	}
	inner := block{holdsMembers: rules.Container.MatchString(line), name: d.container}
	owner, name, nameAt := namesIn(rules.Named, line)
	if name == "" && outer != nil && !inner.holdsMembers {
		owner, name, nameAt = namesIn(rules.Member, line)
	}
	if name == "" {
		if _, label, _ := namesIn(rules.Container, line); label != "" {
			inner.name = label
		}
		return inner, nil
	}
	if owner != "" {
		d.container = owner
	}
	inner.name = name
	d.name = name
	d.text = s.oneLine(text[:s.declarationEnd(text, nameAt, nameAt+len(name), inner.holdsMembers)])
	return inner, []declared{d}
}

// namesIn returns the last two groups that a pattern has matched in a line, and the offset of the last.
func namesIn(pattern *lazy.Pattern, line string) (owner, name string, nameAt int) {
	if pattern == nil {
		return "", "", 0
	}
	for _, match := range pattern.FindAllStringSubmatchIndex(line, 1) {
		for i := 2; i < len(match); i += 2 {
			if match[i] >= 0 {
				owner = name
				nameAt = match[i]
				name = line[nameAt:match[i+1]]
			}
		}
	}
	return owner, name, nameAt
}

// declarationEnd is the length of a declaration without its body or its members.
func (s syntax) declarationEnd(text string, nameAt, nameEnd int, holdsMembers bool) int {
	end := s.statement(text)
	// A value may start on the next line, and go on for as long as lines start with an operator.
	for end < len(text) {
		next := strings.TrimLeft(text[end:], blanks)
		if next == "" || !strings.HasSuffix(text[:end], "=") && !hasAnyPrefix(next, "|", "&", "?", ":") {
			break
		}
		end = len(text) - len(next) + s.statement(next)
	}
	isCallable := hasAnyPrefix(text[nameEnd:], "(", "<", "[", "?(") && !strings.Contains(text[:nameAt], "type ")
	if !isCallable && !holdsMembers && end <= lineLength(text) {
		return end
	}
	return min(end, s.header(text, nameAt, isCallable))
}

// listed reads a statement that imports or passes on names, whose list starts at an offset.
func (s syntax) listed(text string, from int) []declared {
	statement := text[:max(from, s.statement(text))]
	items := s.oneLine(statement[from:])
	if end := strings.IndexAny(items, "};"); end >= 0 {
		items = items[:end]
	}
	whole := s.oneLine(statement)
	var list []declared
	for item := range strings.SplitSeq(items, ",") {
		// The last word is the one that it goes by here.
		words := strings.FieldsFunc(item, func(r rune) bool { return !position.IsWord(r) })
		if len(words) > 0 {
			list = append(list, declared{name: words[len(words)-1], text: whole, isListed: true})
		}
	}
	return list
}
