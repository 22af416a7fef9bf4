package messages

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file prints a file's outline for a model, in few tokens. A long one is cut down to a table of
// contents.

// longOutline is the size above which an outline's text is a table of contents.
const longOutline = 64

const maxIndent = 8

// outline indents a member under its container. One that is declared apart from
// its container, as a Go method is, stands under a heading.
func (l *lines) outline(list []Symbol) {
	if len(list) > longOutline {
		list = contents(list)
	}
	// around are the containers of the symbol at hand, the innermost last.
	var around []Symbol
	heading := ""
	for _, s := range list {
		for len(around) > 0 && !around[len(around)-1].contains(s) {
			around = around[:len(around)-1]
		}
		if owner := s.owner(); len(around) == 0 && owner != heading {
			heading = owner
			if heading != "" {
				l.add("%s:", heading)
			}
		}
		depth := len(around)
		if heading != "" {
			depth++
		}
		margin := strings.Repeat(" ", min(depth, maxIndent))
		l.add("%s%s %s", margin, s.lineSpan(), s.brief(depth > 0))
		around = append(around, s)
	}
}

// contains reports whether a later symbol is declared inside s.
func (s Symbol) contains(later Symbol) bool {
	return s.Name == later.Container && s.LastLine >= later.Line
}

// owner is the receiver in a name such as (*Cart).Total, or else the container.
func (s Symbol) owner() string {
	receiver, _, found := strings.Cut(s.Name, ").")
	if found && strings.HasPrefix(receiver, "(") {
		return receiver + ")"
	}
	return s.Container
}

// obvious is what the place of a method in an outline says already: its
// keyword, and its receiver.
var obvious = lazy.Regexp(`^((?:[\w()]+ )*?)(?:func \([^)]*\)|func|def|fn|function) ([^(]+\()(?:(?:self|cls)(?:, |(\))))?`)

// brief is a symbol's entry in an outline, without its lines.
func (s Symbol) brief(member bool) string {
	if s.Signature == "" {
		return s.Kind + " " + s.Name
	}
	if !member {
		return s.Signature
	}
	return obvious.ReplaceAllString(s.Signature, "$1$2$3")
}

var (
	// value is a variable's, unless that is a function.
	value = lazy.Regexp(`^([^(<\[]+?) = .*(?:[^>]|[^=]>)$`)
	// annotation is a parameter's type and default, if they nest no more than twice.
	annotation = lazy.Regexp(`([(,] ?[*.]*\w+\??): (?:[^,()\[\]<>{}]|[\[<{](?:[^\[\]<>{}]|[\[<{][^\[\]<>{}]*[\]>}])*[\]>}])+([,)])`)
)

// contents shortens a list. It leaves out values, the annotations of parameters,
// and members with no name, and it puts neighbouring fields in one entry.
func contents(list []Symbol) (short []Symbol) {
	followsField := false
	for _, s := range list {
		if s.Container != "" && s.Name == "()" {
			continue
		}
		s.Signature = withoutDetails(s.Signature)
		isField := s.isShortField()
		if isField && followsField && short[len(short)-1].Container == s.Container {
			entry := &short[len(short)-1]
			entry.Name += ", " + s.Name
			entry.Signature = entry.Name
			entry.LastLine = s.LastLine
			continue
		}
		short = append(short, s)
		followsField = isField
	}
	return short
}

func withoutDetails(signature string) string {
	signature = strings.TrimSuffix(signature, " -> None")
	signature = value.ReplaceAllString(signature, "$1")
	// Neighbouring matches share a comma, so one pass takes every other.
	signature = annotation.ReplaceAllString(signature, "$1$2")
	return annotation.ReplaceAllString(signature, "$1$2")
}

// isShortField reports whether a symbol is data on one line, for which its name alone will do.
func (s Symbol) isShortField() bool {
	dataKinds := []string{"field", "property", "variable", "constant", "enum_member"}
	isData := slices.Contains(dataKinds, s.Kind) && !strings.Contains(s.Signature, "(")
	isMemberOrBare := s.Container != "" || s.Signature == s.Name
	return isData && s.FirstLine == s.LastLine && isMemberOrBare
}
