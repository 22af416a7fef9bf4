package outline

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/position"
)

// Named lists the declarations whose qualified names end in some words. It lists
// a function's overloads, or a property's two halves, once.
func (f *File) Named(words []string) (matches []*Declaration) {
	for _, d := range f.Declarations {
		if d.first == d && len(words) > 0 && len(words) <= len(d.Names) && slices.Equal(d.Names[len(d.Names)-len(words):], words) {
			matches = append(matches, d)
		}
	}
	return matches
}

// Words splits a symbol's name, such as (*List[T]).Push or f(int), into the
// names that it qualifies, without parameters.
func Words(name string) (words []string) {
	depth, receiver := 0, strings.HasPrefix(name, "(")
	var bare strings.Builder
	for i, r := range name {
		switch {
		case r == '<' || r == '[' || r == '(' && (i > 0 || !receiver):
			depth++
		case (r == '>' || r == ']' || r == ')') && depth > 0:
			depth--
		case depth == 0:
			bare.WriteRune(r)
		}
	}
	return strings.FieldsFunc(bare.String(), func(r rune) bool { return !position.IsWord(r) })
}
