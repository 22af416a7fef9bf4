package imports

import "strings"

func lexJava(text string) *lexer {
	l := newLexer(text)
	for i := 0; i < len(text); {
		start := i
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "//"):
			i = lineEnd(text, i)
		case strings.HasPrefix(text[i:], "/*"):
			i = l.until(i+2, "*/")
		case strings.HasPrefix(text[i:], `"""`):
			i = l.emit(quoted, i, l.stringEnd(i+3, `"""`, true))
		case c == '"' || c == '\'':
			i = l.emit(quoted, i, l.stringEnd(i+1, text[i:i+1], false))
			continue
		default:
			i = l.plain(i)
		}
		// An escape is read before anything else, and may be a brace or end a comment.
		l.broken = l.broken || text[start] == '\\' || strings.Contains(text[start:i], `\u00`)
	}
	l.finish()
	return &l
}

// javaSurface leaves out the bodies of methods: Java infers no member's type.
func javaSurface(_, text string) (digest, bool) {
	l := lexJava(text)
	defer l.release()
	if !l.broken {
		l.hideJavaBodies(0, len(l.tokens))
	}
	return l.surface(0, len(l.tokens)), !l.broken
}

// hideJavaBodies hides the blocks among a type's members. It keeps the values of
// fields, which may be constants, and what is outside any type, such as a module.
func (l *lexer) hideJavaBodies(from, to int) {
	isType, isField := false, false
	for i := from; i < to; i = l.next(i) {
		switch text := l.at(i); {
		case text == ";":
			isType, isField = false, false
		case isField:
		case text == "=":
			isField = true
		case text == "class" || text == "interface" || text == "enum" || text == "record" && l.kind(i+1) == identifier:
			isType = true
		case text == "{" && isType:
			l.hideJavaBodies(i+1, int(l.tokens[i].match))
			isType = false
		case text == "{":
			l.tokens[i].hidden = from > 0
		}
	}
}
