package imports

import (
	"sort"
	"strings"
	"sync"
)

// A lexeme is a token of TypeScript, Python, C or Rust. Go has its own scanner.
type lexeme struct {
	start, end int32
	// match is the index of a bracket's partner.
	match int32
	kind  lexemeKind
	// newline is set if a line break comes before it.
	newline bool
	// hidden is set on the bracket that opens a body that other files cannot see.
	hidden bool
}

type lexemeKind uint8

const (
	none lexemeKind = iota
	identifier
	number
	quoted
	operator
	opener
	closer
	// directive is a line for the C preprocessor, or a comment with a meaning.
	directive
)

var isWordByte = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return table
}()

// A lexer holds the tokens of a text, and what the languages share of finding them.
type lexer struct {
	text   string
	tokens []lexeme
	// open are the brackets that are not yet closed.
	open    []int32
	newline bool
	// broken is set when a bracket, string or comment does not end as it should.
	broken bool
}

// buffers spares each write the allocation of its tokens.
var buffers = sync.Pool{New: func() any { return new([]lexeme) }}

func newLexer(text string) lexer {
	return lexer{text: text, tokens: (*buffers.Get().(*[]lexeme))[:0]}
}

func (l *lexer) release() {
	tokens := l.tokens
	buffers.Put(&tokens)
}

// emit adds a token, and returns its end.
func (l *lexer) emit(kind lexemeKind, start, end int) int {
	l.tokens = append(l.tokens, lexeme{start: int32(start), end: int32(end), kind: kind, newline: l.newline})
	l.newline = false
	return end
}

// plain reads the space, word, bracket or operator at an offset.
func (l *lexer) plain(i int) int {
	text := l.text
	switch c := text[i]; c {
	case '\n':
		l.newline = true
		fallthrough
	case ' ', '\t', '\r', '\f', '\v':
		for i++; i < len(text) && (text[i] == ' ' || text[i] == '\t'); {
			i++
		}
		return i
	case '(', '[', '{':
		l.open = append(l.open, int32(len(l.tokens)))
		return l.emit(opener, i, i+1)
	case ')', ']', '}':
		last := len(l.open) - 1
		// In ASCII a closing bracket is one or two after its partner.
		if last < 0 || c-text[l.tokens[l.open[last]].start]-1 > 1 {
			l.broken = true
			return l.emit(operator, i, i+1)
		}
		partner := l.open[last]
		l.open, l.tokens[partner].match = l.open[:last], int32(len(l.tokens))
		l.emit(closer, i, i+1)
		l.tokens[len(l.tokens)-1].match = partner
		return i + 1
	case '=', '-', '?', '.', ':':
		if rest := text[i:]; len(rest) > 1 && !isWordByte[rest[1]] && rest[1] != ' ' {
			for _, long := range [...]string{"=>", "->", "??", "?.", "...", ":=", "=="} {
				if strings.HasPrefix(rest, long) {
					return l.emit(operator, i, i+len(long))
				}
			}
		}
	default:
		if isWordByte[c] && '0' <= c && c <= '9' {
			return l.emit(number, i, l.wordEnd(i))
		} else if isWordByte[c] {
			return l.emit(identifier, i, l.wordEnd(i))
		}
	}
	return l.emit(operator, i, i+1)
}

func (l *lexer) wordEnd(i int) int {
	text := l.text
	for i < len(text) && isWordByte[text[i]] {
		i++
	}
	return i
}

// stringEnd finds the end of a string whose contents start at an offset.
func (l *lexer) stringEnd(i int, quote string, multiline bool) int {
	for text := l.text; i < len(text) && (multiline || text[i] != '\n'); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == quote[0] && strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	l.broken = true
	return min(i, len(l.text))
}

// until is the offset past a closer that must come.
func (l *lexer) until(i int, closer string) int {
	n := strings.Index(l.text[i:], closer)
	if n < 0 {
		l.broken = true
		return len(l.text)
	}
	return i + n + len(closer)
}

func (l *lexer) finish() { l.broken = l.broken || len(l.open) > 0 }

// at is the text of a token, or "" if there is none.
func (l *lexer) at(i int) string {
	if uint(i) >= uint(len(l.tokens)) {
		return ""
	}
	return l.text[l.tokens[i].start:l.tokens[i].end]
}

func (l *lexer) kind(i int) lexemeKind {
	if uint(i) >= uint(len(l.tokens)) {
		return none
	}
	return l.tokens[i].kind
}

// unquoted is a string's contents, with its escapes as they are.
func (l *lexer) unquoted(i int) string { return strings.Trim(l.at(i), "\"'`") }

// next is the index after a token, or after the brackets that it opens.
func (l *lexer) next(i int) int {
	if l.kind(i) == opener {
		return max(i, int(l.tokens[i].match)) + 1
	}
	return i + 1
}

// nextVisible is the index after a token, or the end of the body that it hides.
func (l *lexer) nextVisible(i int) int {
	if l.tokens[i].hidden {
		return int(l.tokens[i].match)
	}
	return i + 1
}

// add puts a token into a digest. A space between two operators counts, since
// most are read a character at a time.
func (l *lexer) add(d digest, i int) digest {
	t := l.tokens[i]
	if t.kind == operator && i > 0 && l.tokens[i-1].kind == operator && l.tokens[i-1].end == t.start {
		d = d.mix(1)
	}
	return d.with(l.text[t.start:t.end])
}

// surface is the digest of the tokens in a range that are not hidden.
func (l *lexer) surface(from, to int) (d digest) {
	for i := from; i < to; i = l.nextVisible(i) {
		d = l.add(d, i)
	}
	return d
}

// words are the identifiers in a range, hidden or not.
func (l *lexer) words(from, to int) (words []word) {
	for i := from; i < to; i++ {
		if l.tokens[i].kind == identifier {
			words = append(words, wordOf(l.at(i)))
		}
	}
	return words
}

// sameSurface compares two texts by a function that reports false for a syntax error.
func sameSurface(file, before, after string, surface func(file, text string) (digest, bool)) bool {
	old, valid := surface(file, before)
	if !valid {
		return false
	}
	now, valid := surface(file, after)
	return valid && old == now
}

// edited cuts two texts down to the top-level declarations in which they differ,
// so that the rest is lexed once or not at all. A declaration's line begins
// with one of starts. endsCleanly checks that a text leaves nothing open.
func edited(before, after string, starts []string, endsCleanly func(string) bool) (old, now string) {
	shorter := min(len(before), len(after))
	head := sort.Search(shorter, func(n int) bool { return before[:n+1] != after[:n+1] })
	tail := sort.Search(shorter-head, func(n int) bool { return before[len(before)-n-1:] != after[len(after)-n-1:] })
	from, rest := 0, 0
	for _, start := range starts {
		from = max(from, strings.LastIndex(before[:head], "\n"+start)+1)
		if i := strings.Index(before[len(before)-tail:], "\n"+start); i >= 0 {
			rest = max(rest, tail-i-1)
		}
	}
	old, now = before[from:len(before)-rest], after[from:len(after)-rest]
	if !endsCleanly(before[:from]) || !endsCleanly(old) {
		return before, after
	}
	return old, now
}
