package imports

import (
	"slices"
	"strings"
)

// hideBodies hides, among the tokens of one pair of brackets, the bodies of the
// functions that declare their types.
func (t *tsFile) hideBodies(from, to int) {
	// owed counts the colons that belong to a "?" or a case.
	owed := 0
	for i := from; i < to; i = t.next(i) {
		if t.tokens[i].kind == opener {
			if !t.tokens[i].hidden {
				t.hideBodies(i+1, int(t.tokens[i].match))
			}
			continue
		}
		switch t.at(i) {
		case "?", "case":
			owed++
		case ";":
			owed = 0
		case "constructor":
			if body := t.next(i + 1); t.at(i+1) == "(" && t.at(body) == "{" && !t.infersFields(from, to, body) {
				t.hide(body)
			}
		case ":":
			if owed > 0 {
				owed--
			} else if t.at(i-1) == ")" {
				t.hideAfterType(i + 1)
			} else if t.at(i-2) == "const" {
				t.hideInitializer(i + 1)
			}
		}
	}
}

// hideAfterType hides the body that follows a return type.
func (t *tsFile) hideAfterType(i int) {
	if i = t.typeEnd(i, 0); t.at(i) == "=>" {
		i++
	}
	t.hide(i)
}

// hideInitializer hides the body in "const f: T = (a) => {...}".
func (t *tsFile) hideInitializer(i int) {
	if i = t.typeEnd(i, 0); t.at(i) != "=" {
		return
	}
	if i++; t.at(i) == "async" {
		i++
	}
	if t.at(i) == "<" {
		i = t.anglesEnd(i, len(t.tokens))
	}
	if i = t.next(i); t.at(i) == "=>" {
		t.hide(i + 1)
	}
}

// endsBlock are the words at which the parser gives up on a block, and takes
// the rest for members of the class or module around it.
var endsBlock = set("export private protected public static readonly override declare")

func (t *tsFile) hide(i int) {
	if t.at(i) != "{" {
		return
	}
	for j := i + 1; j < int(t.tokens[i].match); j = t.next(j) {
		if t.tokens[j].newline && t.kind(j+1) == identifier && endsBlock[t.at(j)] {
			return
		}
	}
	t.tokens[i].hidden = true
}

// infersFields reports whether a constructor may give a field its type, as it
// does for one with neither annotation nor initializer.
func (t *tsFile) infersFields(classFrom, classTo, body int) bool {
	used := map[string]bool{}
	for i := body; i < int(t.tokens[body].match); i++ {
		if t.at(i) == "this" && t.at(i+1) == "[" {
			return true
		} else if t.at(i) == "this" && t.at(i+2) == "#" {
			used[t.at(i+3)] = true
		} else if t.at(i) == "this" {
			used[t.at(i+2)] = true
		}
	}
	for i := classFrom; i < classTo; i = t.next(i) {
		if t.kind(i) == closer || t.kind(i) == operator || !used[t.unquoted(i)] || t.at(i-1) == "." {
			continue
		}
		following := t.at(i + 1)
		if following == "?" || following == "!" {
			following = t.at(i + 2)
		}
		if following != ":" && following != "=" && following != "(" && following != "<" {
			return true
		}
	}
	return false
}

var typePrefixes = set("keyof typeof readonly unique infer asserts new abstract | & -")

// typeEnd is the index after the type that starts at an index, or -1.
func (t *tsFile) typeEnd(i, depth int) int {
	for i >= 0 && depth < 100 {
		for typePrefixes[t.at(i)] {
			i++
		}
		if t.at(i) == "<" {
			i = t.anglesEnd(i, len(t.tokens))
		}
		if t.at(i) == "(" && t.at(t.next(i)) == "=>" && t.isParameters(i) {
			i = t.next(i) + 1
			continue
		}
		switch i = t.operandEnd(i); t.at(i) {
		case "|", "&", "is", "extends":
			i++
		case "?":
			if i = t.typeEnd(i+1, depth+1); t.at(i) != ":" {
				return -1
			}
			i++
		default:
			return i
		}
	}
	return -1
}

// isParameters tells "(a: T) => U" from a type in parentheses before an arrow.
func (t *tsFile) isParameters(i int) bool {
	return t.at(i+1) == ")" || t.at(i+1) == "..." || slices.Contains([]string{":", ",", "?", ")"}, t.at(t.next(i+1)))
}

// operandEnd is the index after a type that has no operator, or -1.
func (t *tsFile) operandEnd(i int) int {
	switch t.kind(i) {
	case none, operator, closer, directive:
		return -1
	case quoted:
		// The parts of a template have braces between them.
		for text := t.at(i); text[len(text)-1] == '$' && t.kind(t.next(i+1)) == quoted; text = t.at(i) {
			i = t.next(i + 1)
		}
	}
	if t.at(i) == "import" {
		i++
	}
	for i = t.next(i); i >= 0; {
		switch text := t.at(i); {
		case text == ".":
			i += 2
		case text == "<" && !t.tokens[i].newline:
			i = t.anglesEnd(i, len(t.tokens))
		case text == "[" && !t.tokens[i].newline:
			i = t.next(i)
		default:
			return i
		}
	}
	return -1
}

// anglesEnd is the index after the ">" that matches a "<", or -1.
func (t *tsFile) anglesEnd(i, to int) int {
	for depth := 0; i < to && t.kind(i) != closer && t.at(i) != ";"; i = t.next(i) {
		if t.at(i) == "<" {
			depth++
		} else if t.at(i) == ">" {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// surfaceOf is the digest of the visible tokens in a range, and of the line
// breaks that may end a statement.
func (t *tsFile) surfaceOf(from, to int) (d digest) {
	for i := from; i < to; i = t.nextVisible(i) {
		if token := t.tokens[i]; token.newline && i > from && token.kind != closer && t.tokens[i-1].kind != opener {
			if previous := t.at(i - 1); previous != "," && previous != ";" && previous != "=" {
				d = d.mix(2)
			}
		}
		d = t.add(d, i)
	}
	return d
}

// leaks covers the two things that show of a hidden body. The modules that it
// imports join the program, with their global declarations. And a variable that
// it assigns is no longer narrowed in other functions, whose types may be inferred.
func (t *tsFile) leaks() (imported, assigned []string) {
	variables := map[string]bool{}
	for i := 0; i < len(t.tokens); i = t.nextVisible(i) {
		if t.tokens[i].kind == identifier && t.at(i) == "let" {
			variables[t.at(i+1)] = true
		}
	}
	bodyEnd := 0
	for i, token := range t.tokens {
		if token.hidden {
			bodyEnd = int(token.match)
		} else if token.kind == quoted && t.isSpecifier(i) {
			imported = append(imported, t.unquoted(i))
		} else if token.kind == identifier && i < bodyEnd && len(variables) > 0 && t.isAssigned(i) && variables[t.at(i)] {
			assigned = append(assigned, t.at(i))
		}
	}
	return sortedSet(imported), sortedSet(assigned)
}

// isAssigned reports whether "=", "??=", "+=", "++" or the like follows a name.
func (t *tsFile) isAssigned(i int) bool {
	if t.kind(i+1) != operator || t.at(i-1) == "let" {
		return false
	}
	return t.at(i+1) == "=" || t.at(i+2) == "=" || t.at(i+1) == t.at(i+2)
}

// isSpecifier reports whether a string names a module.
func (t *tsFile) isSpecifier(i int) bool {
	switch t.at(i - 1) {
	case "from", "import", "module":
		return true
	case "(":
		return t.at(i-2) == "import" || t.at(i-2) == "require"
	}
	return false
}

func (t *tsFile) notesDigest() (d digest) {
	for _, n := range t.notes {
		if d = d.with(n.text); t.javaScript || n.token == 0 {
			d = d.mix(uint64(n.token))
		}
	}
	return d
}

func tsContained(file, before, after string) bool {
	// A body leaks its assignments to a variable that another statement declares.
	if !strings.Contains(before, "\nlet ") && !strings.HasPrefix(before, "let ") {
		before, after = edited(before, after, []string{"export ", "function ", "class ", "const "}, func(text string) bool {
			t := tsTokens(file, text)
			defer t.release()
			return !t.broken
		})
	}
	return sameSurface(file, before, after, func(file, text string) (digest, bool) {
		t := lexTS(file, text)
		defer t.release()
		if t.broken {
			return 0, false
		}
		imported, assigned := t.leaks()
		return t.surfaceOf(0, len(t.tokens)).mix(uint64(t.notesDigest())).mix(uint64(digestOf(append(imported, assigned...)...))), true
	})
}
