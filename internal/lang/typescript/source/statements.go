package source

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file cuts a script's top level into statements, and finds the names that each declares and uses. Semicolons
// are optional, so it cuts only where that is certain. Statements that it fails to part are one declaration, which
// only widens.

var (
	// declaring words are followed by the name that they declare.
	declaring = lexer.Set{"const", "let", "var", "using", "function", "class", "interface", "type", "enum", "namespace", "module", "import"}
	modifiers = lexer.Set{"export", "default", "declare", "abstract", "async"}
	// infix words continue a statement.
	infix = lexer.Set{
		"as", "satisfies", "extends", "implements", "in", "instanceof", "is", "keyof", "typeof", "new", "infer", "readonly", "unique", "await",
	}
)

func (r *reader) readStatements() {
	r.assigned = r.assignedInBodies()
	for i := 0; i < len(r.Tokens) && !r.IsBroken; {
		i = r.readStatement(i)
	}
}

// readStatement declares the statement at a token, and returns the start of the next.
func (r *reader) readStatement(start int) int {
	if r.At(start) == ";" {
		return start + 1
	}
	clause := start + 1
	// "type" may also be the name of a default import.
	isTypeOnly := r.At(clause) == "type" && !r.IsAny(clause+1, ",", "=") && r.Kind(clause+2) != lexer.Quoted
	if isTypeOnly {
		clause++
	}
	isImport := r.At(start) == "import" && !r.IsAny(clause, "(", ".")
	isExport := r.At(start) == "export"
	r.isModule = r.isModule || isImport || isExport
	if isImport && r.At(clause+1) != "=" || isExport && r.IsAny(clause, "{", "*") {
		return r.readClauseStatement(start, clause)
	}
	end := r.Next(start)
	for end < len(r.Tokens) && !r.startsStatement(end) {
		end = r.Next(end)
	}
	r.readDeclaration(start, end)
	return end
}

func (s *script) startsStatement(i int) bool {
	text := s.At(i)
	switch {
	case s.At(i-1) == ";" || s.endsAmbientBlock(i-1):
		return true
	case s.IsAny(i-1, ".", "export"):
		return false
	case text == "export":
		return true
	case text == "import":
		return !s.IsAny(i+1, "(", ".")
	case !s.mayEndBefore(i) || !startsDeclaration(text):
		return false
	}
	isNamed := s.Kind(i+1) == lexer.Identifier || s.Kind(i+1) == lexer.Quoted
	return isNamed && !s.Tokens[i+1].StartsLine && !infix.Has(s.At(i+1))
}

func startsDeclaration(word string) bool { return declaring.Has(word) || modifiers.Has(word) }

// mayEndBefore reports whether a statement may end before a token, with no semicolon.
func (s *script) mayEndBefore(i int) bool {
	previous := s.At(i - 1)
	if s.Kind(i) != lexer.Identifier || !s.Tokens[i].StartsLine && previous != "}" {
		return false
	}
	switch s.Kind(i - 1) {
	case lexer.Operator:
		return s.IsAny(i-1, ">", "!", "+", "-")
	case lexer.Identifier:
		return s.At(i-2) == "." || !infix.Has(previous) && !modifiers.Has(previous)
	}
	return true
}

// endsAmbientBlock reports whether a token closes "declare global {" or "declare module 'm' {".
func (s *script) endsAmbientBlock(i int) bool {
	if s.At(i) != "}" {
		return false
	}
	open := s.Match(i)
	isGlobal := s.At(open-2) == "declare" && s.At(open-1) == "global"
	isModule := s.At(open-3) == "declare" && s.At(open-2) == "module"
	return isGlobal || isModule
}

// readDeclaration reads one or more statements. Its title is zero if they declare nothing.
func (r *reader) readDeclaration(from, to int) {
	d := imports.Declaration{Names: r.declaredNames(from, to), Surface: r.surfaceOf(from, to), Scope: r.scopeOf(from, to)}
	if len(d.Names) > 0 {
		d.Title = d.Names[0]
	}
	// A statement that is no declaration may narrow a variable, or add a property to a function. So from there on,
	// each name that is used may also be changed.
	code := r.codeStart(from, to)
	for i := from; i < to; i = r.NextVisible(i) {
		switch {
		case i >= code && r.startsUncalledBody(i):
			code = r.Next(i)
		case r.Kind(i) == lexer.Directive:
			d.Uses = append(d.Uses, jsxWord())
		case r.isSpecifier(i):
			d.Uses = append(d.Uses, imports.WordOf(r.At(i)))
		case r.Kind(i) == lexer.Identifier && !r.IsAny(i-1, ".", "?."):
			r.use(&d, i, i >= code)
		}
	}
	d.Names = imports.WordSet(d.Names)
	d.Uses = imports.WordSet(d.Uses)
	r.declare(d)
}

func (r *reader) use(d *imports.Declaration, i int, mayChangeIt bool) {
	name := r.At(i)
	w := imports.WordOf(name)
	d.Uses = append(d.Uses, w)
	if mayChangeIt {
		d.Names = append(d.Names, w)
	}
	if r.At(i-1) == "let" && slices.Contains(r.assigned, name) {
		d.Surface = d.Surface.With(name)
	}
}

// startsUncalledBody is true of an arrow function that is not called on the spot, and so narrows nothing outside it.
func (s *script) startsUncalledBody(i int) bool {
	return s.At(i) == "{" && s.At(i-1) == "=>" && s.At(s.Next(i)+1) != "("
}

// codeStart is the first token of a range that may start a statement which is no declaration, or else its end.
func (s *script) codeStart(from, to int) int {
	if !startsDeclaration(s.At(from)) {
		return from
	}
	for i := s.Next(from); i < to; i = s.Next(i) {
		if s.mayEndBefore(i) && !infix.Has(s.At(i)) {
			return i
		}
	}
	return to
}

// scopeOf takes what is added to another module for global: any code may use that, through any import.
func (s *script) scopeOf(from, to int) imports.Scope {
	for i := from; i < to; i = s.Next(i) {
		text := s.At(i)
		isGlobalBlock := text == "global" && s.At(i+1) == "{"
		isModuleBlock := text == "module" && s.Kind(i+1) == lexer.Quoted
		isGlobalName := text == "as" && s.At(i-1) == "export"
		if isGlobalBlock || isModuleBlock || isGlobalName {
			return imports.AllFiles
		}
	}
	if s.At(from) == "export" {
		return imports.Importers
	}
	return imports.OwnFile
}

func (s *script) declaredNames(from, to int) (names []imports.Word) {
	hasVariables := false
	// A comma before typeArgumentsEnd does not part two variables.
	typeArgumentsEnd := 0
	for i := from; i < to; i = s.Next(i) {
		hasVariables = hasVariables || s.IsAny(i, "const", "let", "var", "using")
		isPattern := hasVariables && s.IsAny(i, "{", "[")
		switch {
		case i >= typeArgumentsEnd && s.startsTypeArguments(i, to):
			typeArgumentsEnd = s.anglesEnd(i, to)
		case s.At(i) == "default" && s.At(i-1) == "export":
			names = append(names, imports.WordOf("default"))
		case i == from || s.At(i-2) == ".":
		case s.Kind(i) != lexer.Identifier && !isPattern:
		case s.followsDeclaringWord(i), s.At(i-1) == "," && hasVariables && i >= typeArgumentsEnd:
			names = append(names, s.Words(i, s.Next(i))...)
		}
	}
	return names
}

// startsTypeArguments tells them from a comparison, which has a space after its "<".
func (s *script) startsTypeArguments(i, to int) bool {
	return s.At(i) == "<" && i+1 < to && (s.Touches(i+1) || s.Tokens[i+1].StartsLine)
}

func (s *script) followsDeclaringWord(i int) bool {
	isGenerator := s.At(i-1) == "*" && s.At(i-2) == "function"
	// "as const" declares nothing.
	return isGenerator || declaring.Has(s.At(i-1)) && s.At(i-2) != "as"
}
