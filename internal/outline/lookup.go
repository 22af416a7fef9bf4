package outline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/position"
)

// How many candidates an error lists, and how much of each.
const (
	shownCandidates = 20
	shownChars      = 80
)

// Lookup returns the position of the one declaration that name, such as Run or
// Server.Run, stands for.
func Lookup(text string, symbols []lsp.Symbol, name string) (lsp.Position, error) {
	o, m, want := Build(text, symbols), position.NewMapper(text), Words(name)
	// One with no name would pass for its container.
	named := slices.DeleteFunc(o.decls, decl.isAnonymous)
	var exact, partial []decl
	for _, d := range named {
		switch words := d.qualified(); {
		case len(want) == 0 || len(want) > len(words) || strings.HasPrefix(d.name, "impl "):
		case slices.Equal(words, want):
			exact = append(exact, d)
		case slices.Equal(words[len(words)-len(want):], want):
			partial = append(partial, d)
		}
	}
	// A bare name is ambiguous between a function and a method, but a caller
	// has no other way to name the function.
	matches := exact
	if len(exact) == 0 {
		matches = partial
	}
	switch len(matches) {
	case 1:
		return m.Position(matches[0].at), nil
	case 0:
		return lsp.Position{}, fmt.Errorf("symbol %q names no declaration in the file; give the line on which it is used, or one of: %s", name, candidates(m, named))
	}
	return lsp.Position{}, fmt.Errorf("symbol %q names %d declarations; give the line of one: %s", name, len(matches), candidates(m, matches))
}

// qualified is the name after that of its type. For Rust's "impl Trait for
// Type", that is the container's last word.
func (d decl) qualified() []string {
	container := Words(d.container)
	return append(container[max(0, len(container)-1):], Words(d.name)...)
}

func candidates(m *position.Mapper, decls []decl) string {
	if len(decls) == 0 {
		return "(the file declares nothing)"
	}
	var list []string
	for _, d := range decls[:min(len(decls), shownCandidates)] {
		list = append(list, fmt.Sprintf("%s (line %d)", plain.Line(strings.Join(d.qualified(), "."), shownChars), m.Position(d.at).Line+1))
	}
	if len(decls) > shownCandidates {
		list = append(list, fmt.Sprintf("and %d more", len(decls)-shownCandidates))
	}
	return strings.Join(list, ", ")
}
