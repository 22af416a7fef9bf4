package imports

import (
	"slices"
	"strings"
)

// A tsFile is the tokens of a TypeScript or JavaScript text.
type tsFile struct {
	lexer
	javaScript, allowsJSX, hasJSX bool
	// notes are the comments that mean something to the compiler.
	notes []note
	// fuel bounds how deep templates and elements nest, and how often a "<" is
	// tried as an element in vain.
	fuel int
}

type note struct {
	text string
	// token is the index of the token after it.
	token int
}

func isJavaScript(file string) bool {
	return slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs"}, extension(file))
}

func isDeclarationFile(file string) bool {
	name := strings.ToLower(file[strings.LastIndexByte(file, '/')+1:])
	return strings.Contains(name, ".d.") && strings.HasSuffix(name, "ts")
}

// isComponent reports whether a file is markup with scripts in it.
func isComponent(file string) bool {
	return slices.Contains([]string{".vue", ".svelte", ".astro"}, extension(file))
}

func lexTS(file, text string) *tsFile {
	t := tsTokens(file, text)
	if !t.broken && !t.javaScript {
		t.hideBodies(0, len(t.tokens))
	}
	return t
}

func tsTokens(file, text string) *tsFile {
	t := &tsFile{lexer: newLexer(text), javaScript: isJavaScript(file), fuel: 2000}
	t.allowsJSX = t.javaScript || extension(file) == ".tsx"
	if t.broken = isComponent(file); t.broken {
		return t
	}
	start := 0
	if strings.HasPrefix(text, "#!") {
		start = lineEnd(text, 0)
	}
	t.code(start, -1)
	t.finish()
	return t
}

// code reads tokens until as many brackets are open as depth says.
func (t *tsFile) code(i, depth int) int {
	for text := t.text; i < len(text) && !t.broken; {
		switch text[i] {
		case '/':
			i = t.slash(i)
		case '"', '\'':
			i = t.emit(quoted, i, t.stringEnd(i+1, text[i:i+1], false))
		case '`':
			i = t.template(i)
		case '<':
			i = t.angle(i)
		case '}':
			if i = t.plain(i); len(t.open) == depth {
				return i
			}
		default:
			i = t.plain(i)
		}
	}
	return i
}

// embedded reads the code between the braces that open at an offset.
func (t *tsFile) embedded(i int) int {
	if t.fuel--; t.fuel < 0 {
		t.broken = true
	}
	depth := len(t.open)
	i = t.code(t.plain(i), depth)
	t.fuel++
	return i
}

var beforeExpression = set("return typeof instanceof in of new delete void throw case default do else yield await")

// afterValue reports whether an operator, and not an operand, comes next.
func (t *tsFile) afterValue() bool {
	last := len(t.tokens) - 1
	switch text := t.at(last); t.kind(last) {
	case identifier:
		return !beforeExpression[text] || t.at(last-1) == "."
	case number, quoted:
		return true
	case closer:
		return text != "}"
	case operator:
		return text == "!" && (t.kind(last-1) == closer || t.kind(last-1) == identifier) && t.tokens[last-1].end == t.tokens[last].start ||
			(text == "+" || text == "-") && t.at(last-1) == text
	}
	return false
}

// slash reads a comment, a regular expression or a division.
func (t *tsFile) slash(start int) int {
	text := t.text
	if hasAnyPrefix(text[start:], "//", "/*") {
		return t.comment(start)
	}
	if t.afterValue() {
		return t.plain(start)
	}
	inClass := false
	for i := start + 1; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return t.emit(number, start, t.wordEnd(i+1))
		}
	}
	return t.plain(start)
}

func (t *tsFile) comment(start int) int {
	end := lineEnd(t.text, start)
	if t.text[start+1] == '*' {
		closed := t.until(start+2, "*/")
		t.newline, end = t.newline || closed > end, closed
	}
	text := t.text[start:end]
	isReference := strings.HasPrefix(text, "///") && strings.HasPrefix(strings.TrimSpace(text[3:]), "<")
	if isReference || strings.Contains(text, "@") && (t.javaScript && strings.HasPrefix(text, "/**") || strings.Contains(text, "@jsx")) {
		t.notes = append(t.notes, note{text, len(t.tokens)})
	}
	return end
}

func (t *tsFile) template(start int) int {
	for i := start + 1; i < len(t.text) && !t.broken; i++ {
		switch c := t.text[i]; {
		case c == '\\':
			i++
		case c == '`':
			return t.emit(quoted, start, i+1)
		case c == '$' && strings.HasPrefix(t.text[i:], "${"):
			start = t.embedded(t.emit(quoted, start, i+1))
			i = start - 1
		}
	}
	t.broken = true
	return len(t.text)
}

// angle reads a JSX element, or else a "<".
func (t *tsFile) angle(i int) int {
	if !t.allowsJSX || t.afterValue() || t.fuel <= 0 || i > 0 && t.text[i-1] == '<' {
		return t.plain(i)
	}
	tokens, open, notes, newline := len(t.tokens), slices.Clone(t.open), len(t.notes), t.newline
	if end := t.element(i); !t.broken {
		t.hasJSX = true
		return end
	}
	t.tokens, t.open, t.notes, t.newline, t.broken = t.tokens[:tokens], open, t.notes[:notes], newline, false
	if t.fuel--; t.fuel <= 0 {
		t.broken = true
	}
	return t.plain(i)
}

// element reads a JSX element. The "<" of each opening tag becomes a directive,
// and its text and other punctuation become numbers, which mean nothing more.
func (t *tsFile) element(i int) int {
	text, depth := t.text, 0
	for i < len(text) && !t.broken {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "</") && depth > 0:
			i, depth = t.emit(number, i, t.until(i, ">")), depth-1
		case c == '<':
			var isOpen bool
			if i, isOpen = t.tag(t.emit(directive, i, i+1)); isOpen {
				depth++
			}
		case c == '{':
			i = t.embedded(i)
		case c == '>' || c == '}':
			t.broken = true
		default:
			length := strings.IndexAny(text[i:], "<>{}")
			if length < 0 {
				length = len(text) - i
			}
			i = t.emit(number, i, i+length)
		}
		if depth == 0 {
			return i
		}
	}
	t.broken = true
	return i
}

// tag reads an opening tag from its name on, and says whether children follow.
func (t *tsFile) tag(i int) (end int, isOpen bool) {
	for text, angles := t.text, 0; i < len(text) && !t.broken; {
		switch c := text[i]; {
		case hasAnyPrefix(text[i:], "//", "/*"):
			i = t.comment(i)
		case strings.HasPrefix(text[i:], "/>"):
			return t.emit(number, i, i+2), false
		case c == '>' && angles == 0:
			return t.emit(number, i, i+1), true
		case c == '"' || c == '\'':
			i = t.emit(quoted, i, t.until(i+1, text[i:i+1]))
		case c == '{':
			i = t.embedded(i)
		case c == '<':
			angles, i = angles+1, t.plain(i)
		case c == '>':
			angles, i = angles-1, t.plain(i)
		case angles > 0 || isWordByte[c] || strings.IndexByte(" \t\n.-:=", c) >= 0:
			i = t.plain(i)
		default:
			t.broken = true
		}
	}
	t.broken = true
	return i, false
}
