package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

func lexC(text string) *lexer {
	// A backslash joins two lines before anything else happens, even in a comment.
	l := newLexer(strings.ReplaceAll(text, "\\\n", ""))
	text, l.newline = l.text, true
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '/' && strings.HasPrefix(text[i:], "//"):
			i = lineEnd(text, i)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			i = l.until(i+2, "*/")
		case c == '#' && l.newline:
			i = l.emit(directive, i, l.directiveEnd(i))
		case c == '"' && i > 0 && text[i-1] == 'R' && rawPrefixes[l.at(len(l.tokens)-1)]:
			open := after(text, i, "(")
			i = l.emit(quoted, i, l.until(open, ")"+text[i+1:max(i+1, open-1)]+`"`))
		case c == '\'' && l.kind(len(l.tokens)-1) == number && isWordByte[text[i-1]]:
			i = l.emit(number, i, l.wordEnd(i+1))
		case c == '"' || c == '\'':
			i = l.emit(quoted, i, l.stringEnd(i+1, text[i:i+1], false))
		default:
			i = l.plain(i)
		}
	}
	l.finish()
	return &l
}

var rawPrefixes = set("R LR uR UR u8R")

// directiveEnd is where a preprocessor line ends, less any final comment.
func (l *lexer) directiveEnd(i int) int {
	end := i
	for text := l.text; i < len(text) && text[i] != '\n' && !strings.HasPrefix(text[i:], "//"); {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "/*"):
			i = l.until(i+2, "*/")
		case c == ' ' || c == '\t':
			i++
		case c == '"' || c == '\'':
			// An apostrophe may stand alone in an #error.
			broken := l.broken
			i = l.stringEnd(i+1, text[i:i+1], false)
			end, l.broken = i, broken
		default:
			i++
			end = i
		}
	}
	return end
}

func cContained(file, before, after string) bool { return sameSurface(file, before, after, cSurface) }

func cSurface(file, text string) (digest, bool) {
	l := lexC(text)
	defer l.release()
	// Code in a header is compiled anew under the macros of each includer.
	if !l.broken && !strings.Contains(extension(file), "h") && extension(file) != ".cppm" && extension(file) != ".ixx" {
		l.hideCBodies(0, len(l.tokens))
	}
	return l.surface(0, len(l.tokens)), !l.broken
}

// bodyMatters are the words that make a function's body a part of its type or value.
var bodyMatters = set("template constexpr consteval auto decltype inline class struct union enum = export")

// hideCBodies hides the bodies of the plain functions among some declarations.
func (l *lexer) hideCBodies(from, to int) {
	plain, namespace := true, false
	for i := from; i < to; i = l.next(i) {
		switch text := l.at(i); {
		case text == "{":
			end := int(l.tokens[i].match)
			if namespace || l.kind(i-1) == quoted {
				l.hideCBodies(i+1, end)
			} else if plain && (l.at(i-1) == ")" || l.at(i-1) == "const" || l.at(i-1) == "noexcept") {
				l.tokens[i].hidden = !slices.ContainsFunc(l.tokens[i:end], func(t lexeme) bool { return t.kind == directive })
			}
			// Braces in a constructor's initializers do not end it.
			if l.at(end+1) != "," && l.at(end+1) != "{" {
				plain, namespace = true, false
			}
		case text == ";":
			plain, namespace = true, false
		case text == "namespace":
			namespace = true
		case text == "(":
			plain = plain && !slices.Contains(l.words(i, l.next(i)), wordOf("auto"))
		case bodyMatters[text]:
			// C names a return type with a tag: struct point origin(void).
			isTag := l.kind(i+1) == identifier && (l.kind(i+2) == identifier || l.at(i+2) == "*") && (text == "struct" || text == "enum" || text == "union")
			plain = plain && isTag
		}
	}
}

var (
	includeLine = lazy.Regexp(`^#\s*(?:/\*.*?\*/\s*)*(?:include|include_next|import|embed)\b\s*(?:["<]([^">]*))?`)
	includeTest = lazy.Regexp(`__has_(?:include|include_next|embed)\s*\(\s*["<]([^">]*)`)
)

// parseC does not tell declarations apart: a macro can make any name mean anything.
func parseC(_, text string) *source {
	l := lexC(text)
	defer l.release()
	src := &source{words: wordsIn(text), declarations: []declaration{opaque(digestOf(text))}}
	for i, t := range l.tokens {
		switch line := l.at(i); {
		case t.kind == directive:
			if m := includeLine.FindStringSubmatch(line); m != nil {
				// What a macro names may be any file.
				src.seesAll = src.seesAll || m[1] == ""
				src.imports = append(src.imports, reference{name: m[1]})
			}
			for _, m := range includeTest.FindAllStringSubmatch(line, -1) {
				src.imports = append(src.imports, reference{name: m[1]})
			}
		case line != "import" && line != "module" || !t.newline && l.at(i-1) != "export":
		case l.kind(i+1) == identifier:
			// Module names are cut at the first dot or colon, which only widens.
			name := "module " + l.at(i+1)
			if src.imports = append(src.imports, reference{name: name}); line == "module" {
				src.modules = append(src.modules, name)
			}
		case line == "import" && (l.kind(i+1) == quoted || l.at(i+1) == "<"):
			name, _, _ := strings.Cut(l.text[t.end:lineEnd(l.text, int(t.end))], ";")
			src.imports = append(src.imports, reference{name: strings.Trim(name, " \t\"<>")})
		}
	}
	return src
}

// A cLayout takes any folder to be on the include path, so it needs no flags
// but those that include a file.
type cLayout struct{ forced []need }

var forcedInclude = lazy.Regexp(`(?:-include|-imacros|/FI)[\s=",'\\]*(?:-Xclang[\s",']*|-\s+)?([^\s",'\]]+)`)

func newCLayout(projects []string, read func(string) string) layout {
	var keys []key
	for _, file := range projects {
		text := read(file)
		if !strings.Contains(text, "-include") && !strings.Contains(text, "-imacros") && !strings.Contains(text, "/FI") {
			continue
		}
		for _, m := range forcedInclude.FindAllStringSubmatch(text, -1) {
			keys = append(keys, includeKey(strings.TrimRight(m[1], `\`)))
		}
	}
	l := new(cLayout)
	for _, k := range sortedSet(keys) {
		l.forced = append(l.forced, need{key: k})
	}
	return l
}

// includeKey is the end of a path that is the same from whichever folder it starts.
func includeKey(name string) key {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if path.IsAbs(name) || strings.Contains(name, ":") {
		name = path.Base(name)
	}
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	return keyOf("include", name)
}

// includeKeys are the keys by which a file may be included.
func includeKeys(file string) (keys []key) {
	for suffix := range suffixes(file) {
		keys = append(keys, keyOf("include", suffix))
	}
	return keys
}

func (l *cLayout) provides(file string, src *source) []key {
	keys := includeKeys(file)
	if src != nil {
		for _, name := range src.modules {
			keys = append(keys, includeKey(name))
		}
	}
	return keys
}

func (l *cLayout) needs(_ string, src *source) []need {
	needs := slices.Clone(l.forced)
	for _, r := range src.imports {
		needs = append(needs, need{key: includeKey(r.name)})
	}
	return needs
}

// governs is the root, since a compilation database may list any file.
func (l *cLayout) governs(string) string { return "." }
