package imports

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// jsxWord is used by every JSX element, whose type comes from a factory that
// the element does not name.
var jsxWord = wordOf("<jsx>")

var (
	// writtenImport finds imports where there are no tokens: in comments, in
	// components, and in a file with a syntax error.
	writtenImport = lazy.Regexp("\\b(?:from|import|require|module|src\\s*=)[\\s(]*[\"'`]([^\"'`\n]+)")
	referenceTag  = lazy.Regexp(`^///\s*<reference\s+(path|types)\s*=\s*["']([^"']+)`)
	jsxSourceTag  = lazy.Regexp(`@jsxImportSource\s+([^\s*]+)`)
	moduleLine    = lazy.Regexp(`(?m)^(?:import|export)\b|\brequire\(|\bmodule\.exports\b`)
	globalLine    = lazy.Regexp(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\b`)
)

type tsReader struct {
	*tsFile
	src *source
	// isModule is set once an import or export is found.
	isModule bool
	assigned []string
}

func parseTS(file, text string) *source {
	t := lexTS(file, text)
	defer t.release()
	ext := extension(file)
	r := &tsReader{tsFile: t, src: &source{hasJSX: t.hasJSX || ext == ".tsx"}, isModule: ext[1] == 'm' || ext[1] == 'c' || isComponent(file)}
	if !t.broken {
		_, r.assigned = t.leaks()
		for i := 0; i < len(t.tokens) && !t.broken; {
			i = r.readStatement(i)
		}
	}
	if t.broken {
		return parseTSLoosely(text, r.isModule || moduleLine.MatchString(text), t.allowsJSX)
	}
	r.readCalls()
	r.readNotes()
	src := r.src
	src.words = wordSet(append(t.words(0, len(t.tokens)), src.words...))
	if !r.isModule {
		// A script's declarations are global, and its modules are ambient.
		for i, d := range src.declarations {
			if src.declarations[i].augments = nil; d.title != 0 || t.javaScript {
				src.declarations[i].scope = allFiles
			}
		}
	}
	if t.javaScript || isDeclarationFile(file) || r.exports("=") {
		// What these export does not follow from the word export.
		whole := opaque(digestOf(text))
		if t.javaScript && !r.isModule && len(t.tokens) > 0 || r.exports("as") {
			whole.scope = allFiles
		}
		src.declarations = append(src.declarations, whole)
	}
	kind := structure(digestOf("script"))
	if r.isModule {
		kind = structure(digestOf("module"))
	}
	src.declarations = append(src.declarations, kind)
	if t.hasJSX {
		r.bindJSX()
	}
	return src
}

// parseTSLoosely reads a text that has no reliable tokens.
func parseTSLoosely(text string, isModule, allowsJSX bool) *source {
	src := &source{words: wordsIn(text), hasJSX: allowsJSX, declarations: []declaration{opaque(digestOf(text))}}
	if !isModule || globalLine.MatchString(text) {
		src.declarations[0].scope = allFiles
	}
	for line := range strings.Lines(text) {
		src.imports = append(src.imports, commentImports(line)...)
	}
	for _, m := range writtenImport.FindAllStringSubmatch(text, -1) {
		src.imports = append(src.imports, wholeImport(m[1], everything))
	}
	return src
}

// wholeImport is an import of which any change changes one word.
func wholeImport(name string, as word) reference {
	return reference{name, passage{bound, []binding{{everything, as}}}}
}

// commentImports finds the import in a triple-slash reference or a JSX pragma.
func commentImports(comment string) []reference {
	if m := referenceTag.FindStringSubmatch(comment); m != nil && m[1] == "path" {
		return []reference{wholeImport("./"+m[2], everything)}
	} else if m != nil {
		return []reference{wholeImport(m[2], everything)}
	}
	if m := jsxSourceTag.FindStringSubmatch(comment); m != nil {
		return jsxRuntimes(m[1])
	}
	return nil
}

func jsxRuntimes(base string) []reference {
	return []reference{wholeImport(base+"/jsx-runtime", jsxWord), wholeImport(base+"/jsx-dev-runtime", jsxWord)}
}

func (r *tsReader) declare(d declaration) { r.src.declarations = append(r.src.declarations, d) }

func (r *tsReader) readNotes() {
	for _, n := range r.notes {
		r.src.imports = append(r.src.imports, commentImports(n.text)...)
		r.src.words = append(r.src.words, wordsIn(n.text)...)
		for _, m := range writtenImport.FindAllStringSubmatch(n.text, -1) {
			r.src.imports = append(r.src.imports, wholeImport(m[1], everything))
		}
		switch {
		case strings.HasPrefix(n.text, "///"):
			r.declare(declaration{surface: digestOf(n.text).mix(uint64(min(n.token, 1))), scope: allFiles})
		case !r.javaScript:
			r.declare(declaration{names: []word{jsxWord}, uses: wordsIn(n.text), surface: digestOf(n.text).mix(uint64(min(n.token, 1))), scope: ownFile})
		}
	}
}

// bindJSX lets any import, and the usual names, be the factory of the elements.
func (r *tsReader) bindJSX() {
	for i := range r.src.imports {
		imported := &r.src.imports[i]
		for _, b := range imported.bindings {
			imported.bindings = append(imported.bindings, binding{b.from, jsxWord})
		}
	}
	r.declare(declaration{names: []word{jsxWord}, uses: wordsIn("React JSX h jsx createElement"), scope: ownFile})
}

// readCalls finds the imports that are not statements of the file's top level.
// The declaration around one uses its string as a word.
func (r *tsReader) readCalls() {
	depth := 0
	for i, token := range r.tokens {
		switch {
		case token.kind == opener:
			depth++
		case token.kind == closer:
			depth--
		case token.kind == identifier && r.javaScript && r.at(i-1) != ".":
			name := r.at(i)
			r.isModule = r.isModule || name == "require" && r.at(i+1) == "(" || name == "exports" && r.at(i+1) == "." || name == "module" && r.at(i+2) == "exports"
		case token.kind != quoted || !r.isSpecifier(i):
		case r.at(i-1) == "module":
			// An augmentation has the module's exports in its scope.
			r.src.imports = append(r.src.imports, reference{name: r.unquoted(i)})
		case depth > 0:
			r.src.imports = append(r.src.imports, wholeImport(r.unquoted(i), wordOf(r.at(i))))
		}
	}
}

// exports reports whether the file has "export =" or "export as".
func (r *tsReader) exports(how string) bool {
	for i := 0; i < len(r.tokens); i = r.next(i) {
		if r.at(i) == "export" && r.at(i+1) == how {
			return true
		}
	}
	return false
}
