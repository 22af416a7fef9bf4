package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has what can be said of declarations once their files are outlined. It asks no server.

// A source is a file with its outline.
type source struct {
	*workspace.File
	outline *outline.File
	// symbols are all that the server listed.
	symbols []lsp.Symbol
}

// declaredAt finds the declaration whose name is at a position.
func (s *source) declaredAt(at lsp.Position) (d declaration, ok bool) {
	d = declaration{s.outline.At(at), s}
	return d, d.Declaration != nil
}

// mainDeclarations lists those that have a name and are not minor.
func (s *source) mainDeclarations() (list []declaration) {
	for _, d := range s.outline.Declarations {
		if d.Names != nil && !d.Minor {
			list = append(list, declaration{d, s})
		}
	}
	return list
}

// matching lists the declarations that a name, plain or qualified, stands for.
func (s *source) matching(words, scope []string) (found []declaration) {
	if len(words) == 0 {
		return nil
	}
	qualifiers, name := splitName(words)
	for _, d := range s.outline.Distinct() {
		containers, ownName := splitName(d.Names)
		if ownName == name && qualifies(qualifiers, containers, scope) {
			found = append(found, declaration{d, s})
		}
	}
	return found
}

// A declaration is one of a source's.
type declaration struct {
	*outline.Declaration
	in *source
}

func (d declaration) place() place { return place{file: d.in.File, at: d.Selection.Start, aside: true} }

func (d declaration) location() lsp.Location {
	return lsp.Location{URI: lsp.URI(d.in.Abs), Range: d.Selection}
}

func (d declaration) symbol() messages.Symbol {
	symbol := render.Symbol(d.Symbol, d.Signature)
	symbol.FirstLine, symbol.LastLine = d.FirstLine, d.LastLine
	return symbol
}

func (d declaration) lineCount() int {
	first, last := d.in.outline.Extent(d.Declaration)
	return last - first + 1
}

// isAmong reports whether one of the locations is on the line of its name.
func (d declaration) isAmong(locations []lsp.Location) bool {
	return slices.ContainsFunc(locations, func(l lsp.Location) bool { return lineOf(l) == lineOf(d.location()) })
}

// isDeeperThan reports whether it has containers that a name, given as its words, leaves out.
func (d declaration) isDeeperThan(words []string) bool { return len(d.Names) > len(words) }

// isField reports whether a member is data, and belongs to something other than a module.
func (d declaration) isField() bool {
	inModule := d.Parent != nil && d.Parent.Is("namespace", "module")
	return d.Is("field", "property", "variable") && !d.HasLocals() && !inModule
}

// isApartFrom reports whether two declarations are members of different types. A
// server may lead from a method to its overrides, but they are not the same.
func (d declaration) isApartFrom(other declaration) bool {
	owner := func(names []string) string { return names[len(names)-2] }
	return len(d.Names) > 1 && len(other.Names) > 1 && owner(d.Names) != owner(other.Names)
}

// fullest is the declaration with the most text: a function before its
// prototype, stub or re-export. The first wins a tie.
func fullest(list []declaration) declaration {
	return slices.MaxFunc(list, func(a, b declaration) int { return a.lineCount() - b.lineCount() })
}

func appendOnce(list []declaration, d declaration) []declaration {
	if slices.Contains(list, d) {
		return list
	}
	return append(list, d)
}
