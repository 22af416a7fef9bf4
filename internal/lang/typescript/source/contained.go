package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file decides whether an edit stays inside plain comments and the bodies of functions that declare their types.
//
// Two things show even of such a body. The modules that it imports join the program, with their global declarations.
// And a variable that it assigns is no longer narrowed in other functions, whose types may be inferred.

func contained(file, before, after string) bool {
	// The declaration of a variable must be lexed with the bodies that may assign it.
	hasVariables := strings.HasPrefix(before, "let ") || strings.Contains(before, "\nlet ")
	if !hasVariables {
		before, after = lexer.EditedPart(before, after, []string{"export ", "function ", "class ", "const "}, func(text string) bool {
			s := tokenize(file, text)
			defer s.Release()
			return !s.IsBroken
		})
	}
	return imports.SameSurface(file, before, after, surface)
}

func surface(file, text string) (imports.Digest, bool) {
	s := lex(file, text)
	defer s.Release()
	if s.IsBroken {
		return 0, false
	}
	d := s.surfaceOf(0, len(s.Tokens)).Mix(s.notesDigest())
	d = d.Mix(imports.DigestOf(s.specifiers()...))
	return d.Mix(imports.DigestOf(s.assignedInBodies()...)), true
}

// surfaceOf is the digest of the visible tokens in a range, and of the line breaks that may end a statement.
func (s *script) surfaceOf(from, to int) (d imports.Digest) {
	const lineBreak = 2
	for i := from; i < to; i = s.NextVisible(i) {
		if i > from && s.Tokens[i].StartsLine && s.lineBreakMatters(i) {
			d = d.Mix(lineBreak)
		}
		d = s.Add(d, i)
	}
	return d
}

func (s *script) lineBreakMatters(before int) bool {
	return s.Kind(before) != lexer.Closer && s.Kind(before-1) != lexer.Opener && !s.IsAny(before-1, ",", ";", "=")
}

// notesDigest covers where a note stands if that matters: for JSDoc, and at the top of a file.
func (s *script) notesDigest() (d imports.Digest) {
	for _, n := range s.notes {
		d = d.With(n.text)
		if s.isJavaScript || n.token == 0 {
			d = d.Mix(imports.Digest(n.token))
		}
	}
	return d
}

// specifiers lists the modules that are named anywhere.
func (s *script) specifiers() (names []string) {
	for i := range s.Tokens {
		if s.isSpecifier(i) {
			names = append(names, s.Unquoted(i))
		}
	}
	return imports.SortedSet(names)
}

// isSpecifier reports whether a token is a string that names a module.
func (s *script) isSpecifier(i int) bool {
	if s.Tokens[i].Kind != lexer.Quoted {
		return false
	}
	return s.IsAny(i-1, "from", "import", "module") || s.At(i-1) == "(" && s.IsAny(i-2, "import", "require")
}

// assignedInBodies lists the visible variables that hidden bodies assign.
func (s *script) assignedInBodies() (names []string) {
	variables := map[string]bool{}
	for i := 0; i < len(s.Tokens); i = s.NextVisible(i) {
		if s.At(i) == "let" {
			variables[s.At(i+1)] = true
		}
	}
	if len(variables) == 0 {
		return nil
	}
	bodyEnd := 0
	for i, token := range s.Tokens {
		if token.IsHidden {
			bodyEnd = s.Match(i)
		} else if i < bodyEnd && token.Kind == lexer.Identifier && s.isAssigned(i) && variables[s.At(i)] {
			names = append(names, s.At(i))
		}
	}
	return imports.SortedSet(names)
}

// isAssigned reports whether "=", "??=", "+=", "++" or the like follows a name.
func (s *script) isAssigned(i int) bool {
	if s.Kind(i+1) != lexer.Operator || s.At(i-1) == "let" {
		return false
	}
	return s.At(i+1) == "=" || s.At(i+2) == "=" || s.At(i+1) == s.At(i+2)
}

// hideBodies hides, among the tokens of one pair of brackets, the bodies of the functions that declare their types.
func (s *script) hideBodies(from, to int) {
	// pendingColons counts the colons to come that belong to a "?" or a case, and so start no type.
	pendingColons := 0
	for i := from; i < to; i = s.Next(i) {
		if s.Tokens[i].Kind == lexer.Opener && !s.Tokens[i].IsHidden {
			s.hideBodies(i+1, s.Match(i))
		}
		switch s.At(i) {
		case "?", "case":
			pendingColons++
		case ";":
			pendingColons = 0
		case "constructor":
			s.hideConstructor(i, from, to)
		case ":":
			if pendingColons > 0 {
				pendingColons--
			} else if s.At(i-1) == ")" {
				s.hideAfterReturnType(i + 1)
			} else if s.At(i-2) == "const" {
				s.hideInitializer(i + 1)
			}
		}
	}
}

func (s *script) hideAfterReturnType(start int) {
	body := s.typeEnd(start, 0)
	if s.At(body) == "=>" {
		body++
	}
	s.hide(body)
}

// hideInitializer hides the body in "const f: T = (a) => {...}", from the start of T.
func (s *script) hideInitializer(start int) {
	equals := s.typeEnd(start, 0)
	if s.At(equals) != "=" {
		return
	}
	parameters := equals + 1
	if s.At(parameters) == "async" {
		parameters++
	}
	if s.At(parameters) == "<" {
		parameters = s.anglesEnd(parameters, len(s.Tokens))
	}
	if arrow := s.Next(parameters); s.At(arrow) == "=>" {
		s.hide(arrow + 1)
	}
}

// endsBlock are the words at which the parser gives up on a block, and takes the rest for members of the class or
// module around it.
var endsBlock = lexer.Set{"export", "private", "protected", "public", "static", "readonly", "override", "declare"}

func (s *script) hide(body int) {
	if s.At(body) != "{" {
		return
	}
	for i := body + 1; i < s.Match(body); i = s.Next(i) {
		if s.Tokens[i].StartsLine && s.Kind(i+1) == lexer.Identifier && endsBlock.Has(s.At(i)) {
			return
		}
	}
	s.Tokens[body].IsHidden = true
}

// hideConstructor hides the body of one, unless that may give a field its type, as it does for a field with neither
// annotation nor initializer.
func (s *script) hideConstructor(keyword, classFrom, classTo int) {
	body := s.Next(keyword + 1)
	if s.At(keyword+1) != "(" || s.At(body) != "{" {
		return
	}
	used, areKnown := s.membersUsedIn(body)
	if !areKnown {
		return
	}
	for i := classFrom; i < classTo; i = s.Next(i) {
		isName := s.Kind(i) != lexer.Operator && s.At(i-1) != "."
		if isName && used[s.Unquoted(i)] && s.isBareField(i) {
			return
		}
	}
	s.hide(body)
}

// membersUsedIn finds the names after "this." in a body. It reports false if one is computed.
func (s *script) membersUsedIn(body int) (used map[string]bool, areKnown bool) {
	used = map[string]bool{}
	for i := body; i < s.Match(body); i++ {
		switch {
		case s.At(i) != "this":
		case s.At(i+1) == "[":
			return nil, false
		case s.At(i+2) == "#":
			used[s.At(i+3)] = true
		default:
			used[s.At(i+2)] = true
		}
	}
	return used, true
}

func (s *script) isBareField(name int) bool {
	following := name + 1
	if s.IsAny(following, "?", "!") {
		following++
	}
	return !s.IsAny(following, ":", "=", "(", "<")
}
