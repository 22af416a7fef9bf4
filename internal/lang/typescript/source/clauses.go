package source

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file reads the statements that bring names in or pass them on: an import, and an export of a list or a star.
// Each name is a declaration of its own, so that adding one changes no other.

// A clause is what stands between "import" or "export" and the name of the module.
type clause struct {
	items   []item
	hasStar bool
}

// An item is one name, and the digest of the tokens that bring it.
type item struct {
	imports.Binding
	surface imports.Digest
}

// readClauseStatement reads the statement that starts at one token and has its clause at another. It returns the
// start of the next.
func (r *reader) readClauseStatement(start, clauseStart int) int {
	isExport := r.At(start) == "export"
	head := r.Surface(start, clauseStart)
	if isExport && r.At(clauseStart) == "{" && r.At(r.Next(clauseStart)) != "from" {
		for _, it := range r.listItems(clauseStart) {
			r.declare(imports.Declaration{Names: []imports.Word{it.To}, Uses: []imports.Word{it.From}, Surface: it.surface.Mix(head)})
		}
		return r.Next(clauseStart)
	}
	c, specifier := r.readClause(clauseStart)
	if r.IsBroken {
		return len(r.Tokens)
	}
	end := specifier + 1
	hasAttributes := r.IsAny(end, "with", "assert") && r.At(end+1) == "{"
	if hasAttributes {
		end = r.Next(end + 1)
	}
	module := r.Unquoted(specifier)
	shared := head.With(module).Mix(r.Surface(specifier+1, end))
	r.declareClause(c, module, shared, isExport)
	return end
}

// readClause also returns the index of the module's name. What it does not understand breaks the script.
func (r *reader) readClause(start int) (c clause, specifier int) {
	for i := start; ; i = r.Next(i) {
		text := r.At(i)
		switch {
		case r.Kind(i) == lexer.Quoted:
			return c, i
		case text == "from" && r.Kind(i+1) == lexer.Quoted:
			return c, i + 1
		case text == "{":
			c.items = append(c.items, r.listItems(i)...)
		case text == "*" && r.At(i+1) == "as":
			end := min(i+3, len(r.Tokens))
			c.items = append(c.items, wholeItem(r.Unquoted(i+2), r.Surface(i, end)))
			i += 2
		case text == "*":
			c.hasStar = true
		case i == start && r.Kind(i) == lexer.Identifier:
			c.items = append(c.items, wholeItem(text, imports.DigestOf("default", text)))
		case text != ",":
			r.IsBroken = true
			return c, i
		}
	}
}

func wholeItem(name string, surface imports.Digest) item {
	return item{imports.Binding{From: imports.Everything, To: imports.WordOf(name)}, surface}
}

// listItems reads "{ a, type b as c }".
func (r *reader) listItems(brace int) (items []item) {
	end := r.Match(brace)
	from := brace + 1
	for to := from; to <= end; to++ {
		if to < end && r.At(to) != "," {
			continue
		}
		if to > from {
			items = append(items, r.listItem(from, to))
		}
		from = to + 1
	}
	return items
}

func (r *reader) listItem(from, to int) item {
	local, original := to-1, to-1
	if to-from >= 3 && r.At(to-2) == "as" {
		original = to - 3
	}
	binding := imports.Binding{From: imports.WordOf(r.Unquoted(original)), To: imports.WordOf(r.Unquoted(local))}
	return item{binding, r.Surface(from, to)}
}

// declareClause adds the import of a module, and its names. shared is the surface of the rest of the statement.
func (r *reader) declareClause(c clause, module string, shared imports.Digest, isExport bool) {
	imported := imports.Import{Name: module, Passage: imports.Passage{Kind: imports.Bound}}
	if c.hasStar {
		imported.Kind = imports.Reexport
		r.declare(imports.Structure(shared))
	} else if len(c.items) == 0 {
		// It is there for its global declarations.
		r.declare(imports.Declaration{Surface: shared, Scope: imports.AllFiles})
	}
	scope := imports.OwnFile
	if isExport {
		scope = imports.Importers
	}
	for _, it := range c.items {
		if it.From == imports.WordOf("default") {
			// The default of a CommonJS module is all of it.
			it.From = imports.Everything
		}
		imported.Bindings = append(imported.Bindings, it.Binding)
		local := []imports.Word{it.To}
		r.declare(imports.Declaration{Names: local, Uses: local, Surface: shared.Mix(it.surface), Scope: scope})
	}
	r.addImports(imported)
}
