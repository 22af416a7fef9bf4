package unresolved

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the import in the source, for a server whose messages do not
// name it. It knows the paths of Rust.

var (
	useStatement = lazy.Regexp(`\b(?:use|extern\s+crate)\s+(?:::)?(\w+)[\w\s:{},*]*;`)
	qualified    = lazy.Regexp(`(\w+)(?:::\w+)+`)
	word         = lazy.Regexp(`\w+`)
)

// paths holds where a text has its use statements and its qualified names. Each
// entry is a match's start and end, and then those of its first name.
type paths struct {
	text        string
	lines       *position.Mapper
	uses, names [][]int
}

func pathsIn(text string) paths {
	return paths{text, position.NewMapper(text), useStatement.FindAllStringSubmatchIndex(text, -1), qualified.FindAllStringSubmatchIndex(text, -1)}
}

func (p paths) root(match []int) string { return p.text[match[2]:match[3]] }

// roots lists the first name of each path.
func (p paths) roots() (names []string) {
	for _, match := range slices.Concat(p.uses, p.names) {
		names = append(names, p.root(match))
	}
	return names
}

// rootAt returns the first name of the path at a place, or of the use statement
// that brought that name in.
func (p paths) rootAt(r messages.Range) string {
	at := p.lines.Offset(lsp.Position{Line: uint32(r.Line - 1), Character: uint32(r.Column - 1)})
	covers := func(match []int) bool { return match[0] <= at && at < match[1] }
	if i := slices.IndexFunc(p.uses, covers); i >= 0 {
		return p.root(p.uses[i])
	}
	name := word.FindString(p.text[at:])
	if i := slices.IndexFunc(p.names, covers); i >= 0 {
		name = p.root(p.names[i])
	}
	for _, use := range p.uses {
		if slices.Contains(word.FindAllString(p.text[use[2]:use[1]], -1), name) {
			return p.root(use)
		}
	}
	return name
}
