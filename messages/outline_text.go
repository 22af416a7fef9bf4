package messages

import (
	"regexp"
	"slices"
	"strings"
)

// longOutline is the size above which an outline's text is a table of contents.
const longOutline = 64

const maxIndent = 8

// outline indents a member under its container. One that is declared apart from
// its container, as a Go method is, stands under a heading.
func (l *lines) outline(list []Symbol) {
	if len(list) > longOutline {
		list = contents(list)
	}
	var around []Symbol
	heading := ""
	for _, s := range list {
		for len(around) > 0 && (around[len(around)-1].Name != s.Container || around[len(around)-1].LastLine < s.Line) {
			around = around[:len(around)-1]
		}
		owner := s.Container
		if receiver, _, ok := strings.Cut(s.Name, ")."); ok && strings.HasPrefix(receiver, "(") {
			owner = receiver + ")"
		}
		if len(around) == 0 && owner != heading {
			if heading = owner; heading != "" {
				l.add("%s:", heading)
			}
		}
		depth := len(around)
		if heading != "" {
			depth++
		}
		l.add("%s%s %s", strings.Repeat(" ", min(depth, maxIndent)), s.lineSpan(), s.brief(depth > 0))
		around = append(around, s)
	}
}

// obvious is what the place of a method in an outline says already: its
// keyword, and its receiver.
var obvious = regexp.MustCompile(`^((?:[\w()]+ )*?)(?:func \([^)]*\)|func|def|fn|function) ([^(]+\()(?:(?:self|cls)(?:, |(\))))?`)

func (s Symbol) brief(member bool) string {
	if s.Signature == "" {
		return s.Kind + " " + s.Name
	} else if !member {
		return s.Signature
	}
	return obvious.ReplaceAllString(s.Signature, "$1$2$3")
}

var (
	// value is a variable's, unless that is a function.
	value = regexp.MustCompile(`^([^(<\[]+?) = .*(?:[^>]|[^=]>)$`)
	// annotation is a parameter's type and default, if they nest no more than twice.
	annotation = regexp.MustCompile(`([(,] ?[*.]*\w+\??): (?:[^,()\[\]<>{}]|[\[<{](?:[^\[\]<>{}]|[\[<{][^\[\]<>{}]*[\]>}])*[\]>}])+([,)])`)
)

// contents shortens a list. It leaves out values, the annotations of parameters,
// and members with no name, and it puts neighbouring fields in one entry.
func contents(list []Symbol) (short []Symbol) {
	joins := false
	for _, s := range list {
		if s.Container != "" && s.Name == "()" {
			continue
		}
		text := value.ReplaceAllString(strings.TrimSuffix(s.Signature, " -> None"), "$1")
		// Neighbouring matches share a comma, so one pass takes every other.
		s.Signature = annotation.ReplaceAllString(annotation.ReplaceAllString(text, "$1$2"), "$1$2")
		isData := slices.Contains([]string{"field", "property", "variable", "constant", "enum_member"}, s.Kind) && !strings.Contains(s.Signature, "(")
		isField := isData && s.FirstLine == s.LastLine && (s.Container != "" || s.Signature == s.Name)
		if last := len(short) - 1; isField && joins && short[last].Container == s.Container {
			short[last].Name += ", " + s.Name
			short[last].Signature, short[last].LastLine = short[last].Name, s.LastLine
			continue
		}
		short, joins = append(short, s), isField
	}
	return short
}
