package server

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads paths such as a::b. rust-analyzer says nothing of many that lead
// nowhere, and where it does, its message does not name the crate.

var (
	useStatement = lazy.Regexp(`\b(?:use|extern\s+crate)\s+(?:::)?(\w+)[\w\s:{},*]*;`)
	qualified    = lazy.Regexp(`(\w+)(?:::\w+)+`)
	word         = lazy.Regexp(`\w+`)
)

func namesInPaths(text string) []quirks.Span {
	var names []quirks.Span
	for _, match := range word.FindAllStringIndex(text, -1) {
		before, after := text[:match[0]], text[match[1]:]
		if !strings.HasSuffix(before, "::") && !strings.HasPrefix(after, "::") {
			continue
		}
		lineSoFar := before[strings.LastIndexByte(before, '\n')+1:]
		if !strings.Contains(lineSoFar, "//") {
			names = append(names, quirks.Span{Start: match[0], End: match[1]})
		}
	}
	return names
}

// A rooted is a use statement or a qualified name.
type rooted struct {
	quirks.Span
	root string
	// path is its text from the root on.
	path string
}

// roots has the use statements and the qualified names of one text.
type roots struct {
	text        string
	lines       *position.Mapper
	uses, names []rooted
}

func rootsIn(text string) quirks.Roots {
	return roots{
		text:  text,
		lines: position.NewMapper(text),
		uses:  findRooted(useStatement, text),
		names: findRooted(qualified, text),
	}
}

// findRooted takes a pattern whose one group is the root.
func findRooted(pattern *lazy.Pattern, text string) []rooted {
	var found []rooted
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		whole := quirks.Span{Start: match[0], End: match[1]}
		found = append(found, rooted{Span: whole, root: text[match[2]:match[3]], path: text[match[2]:whole.End]})
	}
	return found
}

func (r roots) All() []string {
	var names []string
	for _, each := range slices.Concat(r.uses, r.names) {
		names = append(names, each.root)
	}
	return names
}

func (r roots) At(place messages.Range) string {
	at := r.lines.Offset(lsp.Position{Line: uint32(place.Line - 1), Character: uint32(place.Column - 1)})
	covers := func(each rooted) bool { return each.Start <= at && at < each.End }
	if i := slices.IndexFunc(r.uses, covers); i >= 0 {
		return r.uses[i].root
	}
	name := word.FindString(r.text[at:])
	if i := slices.IndexFunc(r.names, covers); i >= 0 {
		name = r.names[i].root
	}
	for _, use := range r.uses {
		if slices.Contains(word.FindAllString(use.path, -1), name) {
			return use.root
		}
	}
	return name
}
