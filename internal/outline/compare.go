package outline

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/position"
)

// Compare reports whether two texts declare different things. It also returns
// the names whose users may be broken, as offsets in the old text: outermost
// first, and then their owners. A declaration that was only added has no users yet.
func Compare(old *Outline, oldText string, now *Outline, nowText string) (names []int, changed bool) {
	before, after := old.surface(oldText), now.surface(nowText)
	var touched []decl
	for _, d := range old.decls {
		if !slices.Equal(before.signatures[d.key()], after.signatures[d.key()]) {
			touched = append(touched, d)
		}
	}
	slices.SortStableFunc(touched, func(a, b decl) int { return cmp.Compare(min(a.parent, 0), min(b.parent, 0)) })
	for _, d := range touched {
		names = append(names, d.at)
	}
	names = append(names, vanished(before.loose, after.loose)...)
	for _, d := range touched {
		names = append(names, old.owners(oldText, d)...)
	}
	listed := map[int]bool{}
	names = slices.DeleteFunc(names, func(at int) (again bool) {
		again, listed[at] = listed[at], true
		return again
	})
	return names, len(names) > 0 || !maps.EqualFunc(before.signatures, after.signatures, slices.Equal) ||
		!slices.EqualFunc(before.loose, after.loose, func(a, b line) bool { return a.text == b.text })
}

// owners returns the names of the types that d is a member of. A change to a
// member breaks code that names only the type: a constructor's call, an
// override, a literal, or its use as an interface.
func (o *Outline) owners(text string, d decl) (names []int) {
	// A Go method stands outside its type, and names it as its receiver.
	if words := Words(d.name); len(words) == 2 {
		if i := position.FindWord(text[d.start:d.at], words[0]); i >= 0 {
			names = append(names, d.start+i)
		}
	}
	i := d.parent
	if i >= 0 && o.decls[i].body != (span{}) {
		i = o.decls[i].parent // d is an attribute that a method declares
	}
	if i >= 0 && !o.decls[i].isNamespace() {
		names = append(names, o.decls[i].at)
	}
	return names
}

type key struct{ container, name string }

func (d decl) key() key { return key{d.container, d.name} }

// A surface is what other files can see of a text.
type surface struct {
	// signatures has several entries for a name that is overloaded.
	signatures map[key][]string
	// loose is the code outside any declaration: imports, exports, macros.
	loose []line
}

type line struct {
	text string
	at   int
}

func (o *Outline) surface(text string) surface {
	children := make([][]decl, len(o.decls)+1) // by parent, from -1
	for _, d := range o.decls {
		children[d.parent+1] = append(children[d.parent+1], d)
	}
	s := surface{signatures: map[key][]string{}, loose: code(text, span{0, len(text)}, extents(text, children[0], -1))}
	for i, d := range o.decls {
		whole, holes := d.extent(text), []span{d.body}
		var signature []string
		if d.body == (span{}) {
			// A type is its own lines and the names of its members.
			holes = extents(text, children[i+1], d.at)
			for _, member := range children[i+1] {
				signature = append(signature, member.name)
			}
		}
		for _, l := range code(text, whole, holes) {
			signature = append(signature, strings.Fields(l.text)...)
		}
		s.signatures[d.key()] = append(s.signatures[d.key()], strings.Join(signature, " "))
	}
	return s
}

// marginBytes bounds how far a declaration is widened, in a file of long lines.
const marginBytes = 256

// extent widens a declaration to whole lines, and to the decorators above it:
// servers differ on whether its modifiers, type and value are part of it.
func (d decl) extent(text string) span {
	floor, end := max(0, d.start-marginBytes), min(d.end, len(text))
	start := floor + lineStart(text[floor:], d.start-floor)
	for start > floor {
		above := floor + lineStart(text[floor:], start-1-floor)
		if l := strings.TrimSpace(text[above:start]); !strings.HasPrefix(l, "@") && !strings.HasPrefix(l, "#[") {
			break
		}
		start = above
	}
	if end == 0 || text[end-1] != '\n' {
		end = lineEnd(text[:min(len(text), end+marginBytes)], end)
	}
	return span{start, end}
}

// extents lists those of the declarations that start after an offset.
func extents(text string, decls []decl, after int) (spans []span) {
	for _, d := range decls {
		if e := d.extent(text); e.start > after {
			spans = append(spans, e)
		}
	}
	return spans
}

// code returns the lines of a span, less its holes, blank lines and comments.
func code(text string, whole span, holes []span) (lines []line) {
	at := whole.start
	for _, hole := range append(holes, span{whole.end, whole.end}) {
		for l := range strings.Lines(text[at:max(at, min(hole.start, whole.end))]) {
			if trimmed := strings.TrimSpace(l); trimmed != "" && !comment.MatchString(trimmed) {
				lines = append(lines, line{trimmed, at + strings.Index(l, trimmed)})
			}
			at += len(l)
		}
		at = min(max(at, hole.end), whole.end)
	}
	return lines
}

var (
	comment = regexp.MustCompile(`^(//( |/|$)|#( |$)|/\*\*( |$)|\*( |/$|$))`)
	token   = regexp.MustCompile(`"[^"]*"|'[^']*'|//.*|[\pL\pN_$]+`)
	macro   = regexp.MustCompile(`^#\s*define\s+(\w+)`)
)

// vanished returns the names that loose code no longer has, such as one that
// was re-exported, and the macros whose lines have changed.
func vanished(before, after []line) (names []int) {
	seen := map[string]bool{}
	for _, keyword := range strings.Fields("as const crate define endif export from ifdef ifndef import include mod package pub type use var") {
		seen[keyword] = true
	}
	kept := map[string]bool{}
	for _, l := range after {
		kept[l.text] = true
		for _, word := range token.FindAllString(l.text, -1) {
			seen[word] = true
		}
	}
	for _, l := range before {
		if kept[l.text] || strings.HasPrefix(l.text, "#include") {
			continue
		}
		if m := macro.FindStringSubmatchIndex(l.text); m != nil {
			names = append(names, l.at+m[2])
			continue
		}
		for _, m := range token.FindAllStringIndex(l.text, -1) {
			if word := l.text[m[0]:m[1]]; !seen[word] && !strings.ContainsAny(word[:1], `"'/0123456789`) {
				seen[word] = true
				names = append(names, l.at+m[0])
			}
		}
	}
	return names
}
