package source

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file turns a script into a source. It reads what holds for the file as a whole: whether it is a module, its
// notes, its JSX, and the imports inside its code. statements.go and clauses.go read its statements.

// jsxWord is used by every JSX element, whose type comes from a factory that the element does not name.
func jsxWord() imports.Word { return imports.WordOf("<jsx>") }

// mayHaveJSX is the details of a source.
type mayHaveJSX bool

var (
	// writtenImport finds imports where there are no tokens: in comments, in components, and after a syntax error.
	writtenImport = lazy.Regexp("\\b(?:from|import|require|module|src\\s*=)[\\s(]*[\"'`]([^\"'`\n]+)")
	referenceTag  = lazy.Regexp(`^///\s*<reference\s+(path|types)\s*=\s*["']([^"']+)`)
	jsxSourceTag  = lazy.Regexp(`@jsxImportSource\s+([^\s*]+)`)
	moduleLine    = lazy.Regexp(`(?m)^(?:import|export)\b|\brequire\(|\bmodule\.exports\b`)
	globalLine    = lazy.Regexp(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\b`)
)

type reader struct {
	*script
	src *imports.Source
	// isModule is set once an import or export is found.
	isModule bool
	// assigned are the variables that hidden bodies assign.
	assigned []string
}

func parse(file, text string) *imports.Source {
	s := lex(file, text)
	defer s.Release()
	extension := imports.Extension(file)
	r := &reader{
		script:   s,
		src:      &imports.Source{Details: mayHaveJSX(s.hasJSX || extension == ".tsx")},
		isModule: lexer.HasAnyPrefix(extension, ".m", ".c") || isComponent(file),
	}
	if !s.IsBroken {
		r.readStatements()
	}
	if s.IsBroken {
		return parseLoosely(text, r.isModule || moduleLine.MatchString(text), s.allowsJSX)
	}
	r.readInnerImports()
	r.readNotes()
	r.src.Words = imports.WordSet(append(s.Words(0, len(s.Tokens)), r.src.Words...))
	r.declareKind()
	if s.isJavaScript || isDeclarationFile(file) || r.hasExport("=") {
		r.declareWhole()
	}
	if s.hasJSX {
		r.bindJSX()
	}
	return r.src
}

// parseLoosely reads a text that has no reliable tokens.
func parseLoosely(text string, isModule, allowsJSX bool) *imports.Source {
	whole := imports.Opaque(text)
	if !isModule || globalLine.MatchString(text) {
		whole.Scope = imports.AllFiles
	}
	src := &imports.Source{Words: imports.WordsIn(text), Declarations: []imports.Declaration{whole}, Details: mayHaveJSX(allowsJSX)}
	for line := range strings.Lines(text) {
		src.Imports = append(src.Imports, commentImports(line)...)
	}
	src.Imports = append(src.Imports, writtenImports(text)...)
	return src
}

// wholeImport is an import of which any change changes one word.
func wholeImport(name string, as imports.Word) imports.Import {
	return imports.Import{Name: name, Passage: imports.Whole(as)}
}

func writtenImports(text string) (list []imports.Import) {
	for _, m := range writtenImport.FindAllStringSubmatch(text, -1) {
		list = append(list, wholeImport(m[1], imports.Everything))
	}
	return list
}

// commentImports finds the import in a triple-slash reference or a JSX pragma.
func commentImports(comment string) []imports.Import {
	if m := referenceTag.FindStringSubmatch(comment); m != nil {
		name := m[2]
		if m[1] == "path" {
			name = "./" + name
		}
		return []imports.Import{wholeImport(name, imports.Everything)}
	}
	if m := jsxSourceTag.FindStringSubmatch(comment); m != nil {
		return jsxRuntimes(m[1])
	}
	return nil
}

func jsxRuntimes(base string) []imports.Import {
	return []imports.Import{wholeImport(base+"/jsx-runtime", jsxWord()), wholeImport(base+"/jsx-dev-runtime", jsxWord())}
}

func (r *reader) declare(d imports.Declaration) { r.src.Declarations = append(r.src.Declarations, d) }

func (r *reader) addImports(list ...imports.Import) { r.src.Imports = append(r.src.Imports, list...) }

// readInnerImports finds the imports that are not statements of the file's top level. The declaration around one uses
// its string as a word.
func (r *reader) readInnerImports() {
	depth := 0
	for i, token := range r.Tokens {
		switch {
		case token.Kind == lexer.Opener:
			depth++
		case token.Kind == lexer.Closer:
			depth--
		case token.Kind == lexer.Identifier && r.isJavaScript:
			r.isModule = r.isModule || r.isCommonJS(i)
		case !r.isSpecifier(i):
		case r.At(i-1) == "module":
			// An augmentation has the module's exports in its scope.
			r.addImports(imports.Import{Name: r.Unquoted(i)})
		case depth > 0:
			r.addImports(wholeImport(r.Unquoted(i), imports.WordOf(r.At(i))))
		}
	}
}

// isCommonJS reports whether a token starts "require(", "exports." or "module.exports".
func (r *reader) isCommonJS(i int) bool {
	if r.At(i-1) == "." {
		return false
	}
	switch r.At(i) {
	case "require":
		return r.At(i+1) == "("
	case "exports":
		return r.At(i+1) == "."
	case "module":
		return r.At(i+2) == "exports"
	}
	return false
}

func (r *reader) readNotes() {
	for _, n := range r.notes {
		r.addImports(commentImports(n.text)...)
		r.addImports(writtenImports(n.text)...)
		words := imports.WordsIn(n.text)
		r.src.Words = append(r.src.Words, words...)
		// A reference or a pragma counts only before the first token.
		surface := imports.DigestOf(n.text).Mix(imports.Digest(min(n.token, 1)))
		if strings.HasPrefix(n.text, "///") {
			r.declare(imports.Declaration{Surface: surface, Scope: imports.AllFiles})
		} else if !r.isJavaScript {
			r.declare(imports.Declaration{Names: []imports.Word{jsxWord()}, Uses: words, Surface: surface, Scope: imports.OwnFile})
		}
	}
}

// declareKind declares whether the file is a module. If not, what it declares is global.
func (r *reader) declareKind() {
	if r.isModule {
		r.declare(imports.Structure(imports.DigestOf("module")))
		return
	}
	for i, d := range r.src.Declarations {
		if d.Title != 0 || r.isJavaScript {
			r.src.Declarations[i].Scope = imports.AllFiles
		}
	}
	r.declare(imports.Structure(imports.DigestOf("script")))
}

// declareWhole is for a file whose exports do not follow from the word export.
func (r *reader) declareWhole() {
	whole := imports.Opaque(r.Text)
	isGlobalScript := r.isJavaScript && !r.isModule && len(r.Tokens) > 0
	if isGlobalScript || r.hasExport("as") {
		whole.Scope = imports.AllFiles
	}
	r.declare(whole)
}

// hasExport reports whether the file has "export =" or "export as".
func (r *reader) hasExport(how string) bool {
	for i := 0; i < len(r.Tokens); i = r.Next(i) {
		if r.At(i) == "export" && r.At(i+1) == how {
			return true
		}
	}
	return false
}

// bindJSX lets any import, and the usual names, be the factory of the elements.
func (r *reader) bindJSX() {
	for i := range r.src.Imports {
		imported := &r.src.Imports[i]
		for _, b := range imported.Bindings {
			imported.Bindings = append(imported.Bindings, imports.Binding{From: b.From, To: jsxWord()})
		}
	}
	usual := imports.WordsIn("React JSX h jsx createElement")
	r.declare(imports.Declaration{Names: []imports.Word{jsxWord()}, Uses: usual, Scope: imports.OwnFile})
}
