package imports

import (
	"slices"
	"strings"
)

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
	case t.at(i-1) == ";" || t.endsAmbientBlock(i-1):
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

// endsAmbientBlock reports whether a token closes "declare global {" or "declare module 'm' {".
func (t *tsFile) endsAmbientBlock(i int) bool {
	open := int(t.tokens[i].match)
	return t.at(i) == "}" && (t.at(open-2) == "declare" && t.at(open-1) == "global" || t.at(open-3) == "declare" && t.at(open-2) == "module")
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
	hasVariables, typeArgumentsEnd := false, 0
	for i := from; i < to; i = r.next(i) {
		text, previous := r.at(i), r.at(i-1)
		if i > from && r.mayEnd(i) && !infix[text] {
			loose = min(loose, i)
		}
		hasVariables = hasVariables || text == "const" || text == "let" || text == "var" || text == "using"
		switch {
		case text == "<" && i >= typeArgumentsEnd && i+1 < to && (r.tokens[i+1].start == r.tokens[i].end || r.tokens[i+1].newline):
			typeArgumentsEnd = r.anglesEnd(i, to)
		case text == "default" && previous == "export":
			d.names = append(d.names, wordOf(text))
		case text == "global" && r.at(i+1) == "{", text == "module" && r.kind(i+1) == quoted, text == "as" && previous == "export":
			if d.augments = nil; d.scope != allFiles && text == "module" {
				d.augments = r.readAugmentation(i + 1)
			}
			d.scope = allFiles
		case i == from || r.at(i-2) == "." || r.kind(i) != identifier && text != "{" && text != "[":
		case declaring[previous] && (r.kind(i) == identifier || hasVariables) && r.at(i-2) != "as", previous == "*" && r.at(i-2) == "function",
			previous == "," && hasVariables && i >= typeArgumentsEnd:
			d.names = append(d.names, r.words(i, r.next(i))...)
		}
	}
	if len(d.names) > 0 {
		d.title = d.names[0]
	}
	for i := from; i < to; i = r.nextVisible(i) {
		switch text := r.at(i); {
		case text == "{" && r.at(i-1) == "=>" && i >= loose && r.at(r.next(i)+1) != "(":
			// A function that is not called on the spot narrows nothing outside it.
			loose = r.next(i)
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

// readAugmentation reads a module's name and block, if that has only interfaces.
func (r *tsReader) readAugmentation(name int) *augmentation {
	if r.at(name+1) != "{" {
		return nil
	}
	a := &augmentation{module: strings.Clone(r.unquoted(name))}
	for i := name + 2; i < r.next(name+1)-1; i = r.next(i) {
		if text := r.at(i); text == "interface" {
			a.interfaces = append(a.interfaces, wordOf(r.at(i+1)))
		} else if declaring[text] || text == "global" || text == "export" && r.at(i+1) != "interface" {
			return nil
		}
	}
	return a
}
