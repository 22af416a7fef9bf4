package outline

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file cuts the signature out of a declaration, and shortens it.

// maxHeaderBytes bounds the search for a name or a body, so that nested symbols
// cannot make it quadratic.
const maxHeaderBytes = 4096

// header is the length of a declaration's text up to its body. name is the
// offset of its name in text.
func (s syntax) header(text string, name int, callable bool) int {
	text = text[:min(len(text), name+maxHeaderBytes)]
	opensBlock := s.Indented && hasAnySuffix(strings.TrimRight(text[:name], blanks), s.FunctionKeyword, s.ClassKeyword)
	isAlias := strings.HasSuffix(text[:name], "type ")
	depth, angles := 0, 0
	for i := name; i < len(text); i += s.token(text[i:]) {
		c, before := text[i], text[:i]
		switch {
		case depth > 0:
		case s.Indented:
			if c == ':' && opensBlock {
				return i
			}
		case c == '<' && opensGenerics(before, text[i+1:]):
			angles++
		case c == '>' && strings.HasSuffix(before, "=") && !callable && !isAlias && angles == 0 && strings.Contains(before[name:], " = "):
			return i + 1 // an arrow function's body need not have braces
		case c == '>' && !hasAnySuffix(before, "=", "-"):
			angles = max(0, angles-1)
		case c == ';', c == '{' && angles == 0 && (!callable || !expectsType(before)):
			return i
		}
		depth += nesting(text[i])
	}
	return len(text)
}

// LongSignature puts on one line the signature of the function whose name is at an
// offset, if its parameters go on past that line. Otherwise it returns "".
func LongSignature(file, text string, name int) string {
	s := syntaxOf(file)
	start := strings.LastIndexAny(text[:name], "\r\n") + 1
	rest := text[name:min(len(text), name+maxHeaderBytes)]
	line := rest[:lineLength(rest)]
	if name-start > maxHeaderBytes || strings.Count(line, "(") <= strings.Count(line, ")") {
		return ""
	}
	text = text[start:]
	name -= start
	if s.Indented && !strings.HasSuffix(text[:name], s.FunctionKeyword+" ") {
		return ""
	}
	end := s.header(text, name, !strings.Contains(line, " = "))
	// A prototype may have no semicolon, and a call has no body.
	return s.oneLine(text[:min(end, name+s.statement(rest))])
}

// opensGenerics tells the < of List<T> from that of an operator or a channel.
func opensGenerics(before, after string) bool {
	return !hasAnySuffix(before, "operator", "<") && !hasAnyPrefix(after, "-", "<", "=", " ")
}

// expectsType reports whether a brace after the start of a function's header
// opens a type, and not the body.
func expectsType(header string) bool {
	return hasAnySuffix(strings.TrimRight(header, blanks), ":", "|", "&", "=>", "struct", "interface", " is")
}

var tidy = strings.NewReplacer("( ", "(", "[ ", "[", ", )", ")", " )", ")", ", ]", "]", " ]", "]")

// oneLine puts a header on one line, without its comments.
func (s syntax) oneLine(header string) string {
	var code strings.Builder
	for header != "" {
		n := s.token(header)
		if s.comment(header) == 0 {
			code.WriteString(header[:n])
		}
		header = header[n:]
	}
	return strings.TrimRight(tidy.Replace(strings.Join(strings.Fields(code.String()), " ")), " ,=|&")
}

// Abridge shortens the signature of a declaration to about limit bytes. It gives
// up the type parameters first, then the parameters, and then the type arguments.
func Abridge(signature, name string, limit int) string {
	words := Words(name)
	from := 0
	if len(words) > 0 {
		from = max(0, position.FindWord(signature, words[len(words)-1]))
	}
	for i, pair := range []string{"<>", "[]", "()", "<>", "[]", "{}"} {
		if len(signature)-from <= limit {
			break
		}
		end := len(signature)
		if parameters := strings.IndexByte(signature[from:], '('); i < 2 && parameters >= 0 {
			end = from + parameters
		}
		signature = signature[:from] + elide(signature[from:end], pair[0], pair[1]) + signature[end:]
	}
	return signature
}

// elide empties the outermost groups between two kinds of bracket.
func elide(text string, opener, closer byte) string {
	var out []byte
	var depth, parentheses, opened int
	for i := range len(text) {
		c := text[i]
		switch {
		case c == opener && (depth > 0 || parentheses == 0):
			depth++
			if depth == 1 {
				out = append(out, c)
				opened = i
			}
		case c == closer && depth > 0 && text[i-1] != '=' && text[i-1] != '-':
			depth--
			if depth == 0 && i-opened > len("…")+1 {
				out = append(append(out, "…"...), c)
			} else if depth == 0 {
				out = append(out, text[opened+1:i+1]...)
			}
		case depth == 0:
			out = append(out, c)
			if c == '(' || c == ')' {
				parentheses += nesting(c)
			}
		}
	}
	if depth > 0 {
		out = append(out, "…"...)
	}
	return string(out)
}
