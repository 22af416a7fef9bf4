package imports

import (
	"regexp"
	"slices"
	"strings"
)

// jsxWord is used by every JSX element, whose type comes from a factory that
// the element does not name.
var jsxWord = wordOf("<jsx>")

var (
	// writtenImport finds imports where there are no tokens: in comments, in
	// components, and in a file with a syntax error.
	writtenImport = regexp.MustCompile("\\b(?:from|import|require|module|src\\s*=)[\\s(]*[\"'`]([^\"'`\n]+)")
	referenceTag  = regexp.MustCompile(`^///\s*<reference\s+(path|types)\s*=\s*["']([^"']+)`)
	jsxSourceTag  = regexp.MustCompile(`@jsxImportSource\s+([^\s*]+)`)
	moduleLine    = regexp.MustCompile(`(?m)^(?:import|export)\b|\brequire\(|\bmodule\.exports\b`)
	globalLine    = regexp.MustCompile(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\b`)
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
	r := &tsReader{tsFile: t, src: &source{hasJSX: t.hasJSX}, isModule: ext[1] == 'm' || ext[1] == 'c' || isComponent(file)}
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
		for i, d := range src.declarations {
			if d.title != 0 || t.javaScript {
				src.declarations[i].scope = allFiles
			}
		}
	}
	if t.javaScript || isDeclarationFile(file) || r.exportsWhole() {
		// What these export does not follow from the word export.
		whole := opaque(digestOf(text))
		if t.javaScript && !r.isModule && len(t.tokens) > 0 {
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

func (r *tsReader) exportsWhole() bool {
	for i := 0; i < len(r.tokens); i = r.next(i) {
		if r.at(i) == "export" && r.at(i+1) == "=" {
			return true
		}
	}
	return false
}

// readStatement declares the statement at an index, and returns the next.
func (r *tsReader) readStatement(i int) int {
	first, clause := r.at(i), i+1
	if first == ";" {
		return i + 1
	}
	if r.at(clause) == "type" && r.at(clause+1) != "," && r.at(clause+1) != "=" && r.kind(clause+2) != quoted {
		clause++
	}
	isImport := first == "import" && r.at(clause) != "(" && r.at(clause) != "."
	r.isModule = r.isModule || isImport || first == "export"
	if isImport && r.at(clause+1) != "=" || first == "export" && (r.at(clause) == "{" || r.at(clause) == "*") {
		return r.readClause(i, clause)
	}
	end := r.next(i)
	for end < len(r.tokens) && !r.startsStatement(end) {
		end = r.next(end)
	}
	r.readDeclaration(i, end)
	return end
}

// readClause reads an import, or an export of a list or a star.
func (r *tsReader) readClause(start, clause int) int {
	isExport := r.at(start) == "export"
	// An item is one name, and the tokens that bring it.
	type item struct {
		binding
		surface digest
	}
	var items []item
	i, star := clause, false
	for ; r.kind(i) != quoted && (r.at(i) != "from" || r.kind(i+1) != quoted); i = r.next(i) {
		switch text := r.at(i); {
		case text == "{":
			for from, j := i+1, i+1; j < r.next(i); j++ {
				if r.at(j) != "," && j < r.next(i)-1 {
					continue
				}
				if original := j - 1; j > from {
					if j-from >= 3 && r.at(j-2) == "as" {
						original = j - 3
					}
					items = append(items, item{binding{wordOf(r.unquoted(original)), wordOf(r.unquoted(j - 1))}, r.surface(from, j)})
				}
				from = j + 1
			}
			if isExport && r.at(r.next(i)) != "from" {
				for _, it := range items {
					r.declare(declaration{names: []word{it.to}, uses: []word{it.from}, surface: it.surface.mix(uint64(r.surface(start, clause)))})
				}
				return r.next(i)
			}
		case text == "*" && r.at(i+1) == "as":
			items, i = append(items, item{binding{everything, wordOf(r.unquoted(i + 2))}, r.surface(i, min(i+3, len(r.tokens)))}), i+2
		case text == "*":
			star = true
		case r.kind(i) == identifier && i == clause:
			items = append(items, item{binding{everything, wordOf(text)}, digestOf("default", text)})
		case text != ",":
			r.broken = true
			return i + 1
		}
	}
	if r.at(i) == "from" {
		i++
	}
	end := i + 1
	if (r.at(end) == "with" || r.at(end) == "assert") && r.at(end+1) == "{" {
		end = r.next(end + 1)
	}
	imported := reference{r.unquoted(i), passage{kind: bound}}
	shared := r.surface(start, clause).with(imported.name).mix(uint64(r.surface(i+1, end)))
	if star {
		imported.kind = reexport
		r.declare(structure(shared))
	} else if len(items) == 0 {
		// It is there for its global declarations.
		r.declare(declaration{surface: shared, scope: allFiles})
	}
	for _, it := range items {
		if it.from == wordOf("default") {
			// The default of a CommonJS module is all of it.
			it.from = everything
		}
		d := declaration{names: []word{it.to}, uses: []word{it.to}, surface: shared.mix(uint64(it.surface))}
		if imported.bindings = append(imported.bindings, it.binding); !isExport {
			d.scope = ownFile
		}
		r.declare(d)
	}
	r.src.imports = append(r.src.imports, imported)
	return end
}

var (
	// declaring words are followed by the name that they declare.
	declaring = set("const let var using function class interface type enum namespace module import")
	modifiers = set("export default declare abstract async")
	// infix words continue a statement.
	infix = set("as satisfies extends implements in instanceof is keyof typeof new infer readonly unique await")
)

// mayEnd reports whether a statement may end before a token with no semicolon.
func (t *tsFile) mayEnd(i int) bool {
	previous := t.at(i - 1)
	if t.kind(i) != identifier || !t.tokens[i].newline && previous != "}" {
		return false
	}
	switch t.kind(i - 1) {
	case operator:
		return strings.Contains("> ! + -", previous)
	case identifier:
		return t.at(i-2) == "." || !infix[previous] && !modifiers[previous]
	}
	return true
}

// startsStatement is true only where that is certain. Statements that it fails
// to part are one declaration, which only widens.
func (t *tsFile) startsStatement(i int) bool {
	switch text := t.at(i); {
	case t.at(i-1) == ";":
		return true
	case t.at(i-1) == "." || t.at(i-1) == "export":
		return false
	case text == "export":
		return true
	case text == "import":
		return t.at(i+1) != "(" && t.at(i+1) != "."
	case declaring[text] || modifiers[text]:
		return t.mayEnd(i) && (t.kind(i+1) == identifier || t.kind(i+1) == quoted) && !t.tokens[i+1].newline && !infix[t.at(i+1)]
	}
	return false
}

// readDeclaration reads one or more statements. Its title is zero if they
// declare nothing.
func (r *tsReader) readDeclaration(from, to int) {
	d := declaration{surface: r.surfaceOf(from, to), scope: ownFile}
	if r.at(from) == "export" {
		d.scope = importers
	}
	// Any other statement may narrow a variable, or add a property to a function.
	loose := to
	if first := r.at(from); !declaring[first] && !modifiers[first] {
		loose = from
	}
	hasVariables := false
	for i := from; i < to; i = r.next(i) {
		text, previous := r.at(i), r.at(i-1)
		if i > from && r.mayEnd(i) && !infix[text] {
			loose = min(loose, i)
		}
		hasVariables = hasVariables || text == "const" || text == "let" || text == "var" || text == "using"
		switch {
		case text == "default" && previous == "export":
			d.names = append(d.names, wordOf(text))
		case text == "global" && r.at(i+1) == "{", text == "module" && r.kind(i+1) == quoted, text == "as" && previous == "export":
			d.scope = allFiles
		case i == from || r.at(i-2) == "." || r.kind(i) != identifier && text != "{" && text != "[":
		case declaring[previous] && (r.kind(i) == identifier || hasVariables) && r.at(i-2) != "as", previous == "*" && r.at(i-2) == "function",
			previous == "," && hasVariables && r.at(r.next(i)) != ">":
			d.names = append(d.names, r.words(i, r.next(i))...)
		}
	}
	if len(d.names) > 0 {
		d.title = d.names[0]
	}
	for i := from; i < to; i = r.nextVisible(i) {
		switch text := r.at(i); {
		case r.kind(i) == directive:
			d.uses = append(d.uses, jsxWord)
		case r.kind(i) == quoted && r.isSpecifier(i):
			d.uses = append(d.uses, wordOf(text))
		case r.kind(i) == identifier && r.at(i-1) != "." && r.at(i-1) != "?.":
			if d.uses = append(d.uses, wordOf(text)); i >= loose {
				d.names = append(d.names, wordOf(text))
			}
			if r.at(i-1) == "let" && slices.Contains(r.assigned, text) {
				d.surface = d.surface.with(text)
			}
		}
	}
	d.names, d.uses = wordSet(d.names), wordSet(d.uses)
	r.declare(d)
}
