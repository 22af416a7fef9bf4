package source

import (
	"cmp"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file turns a Go file into declarations.
//
// An import clashes with a declaration of its name in any file of the package, and the error is put at the
// declaration. So a file mentions the variant of each name that it declares, and an import changes that variant.

type reader struct {
	src    *imports.Source
	header *header
	tokens []visibleToken
	// meanings gives, for each package name, the imports that it may stand for.
	meanings map[string]imports.Digest
	// misnamed covers the imports whose names could not be guessed, and dotted those that have none.
	misnamed, dotted imports.Digest
}

func parse(name, text string) *imports.Source {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments|parser.SkipObjectResolution)
	h := readHeader(file, text)
	src := &imports.Source{Details: h}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		src.Imports = append(src.Imports, imports.Import{Name: imported})
	}
	if err != nil {
		src.Words = imports.WordsIn(text)
		src.Declarations = []imports.Declaration{imports.Opaque(text)}
		return src
	}

	r := reader{src: src, header: h, tokens: visibleTokens(text, file), meanings: map[string]imports.Digest{}}
	r.add(imports.Structure(h.surface()))
	qualifiers := r.readWords(file)
	for i, spec := range file.Imports {
		r.readImport(spec, src.Imports[i].Name, qualifiers)
	}
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			r.readFunc(d, isTest(name))
		case *ast.GenDecl:
			r.readGroup(d)
		}
	}
	src.Words = imports.WordSet(src.Words)
	return src
}

func (r *reader) add(d imports.Declaration) { r.src.Declarations = append(r.src.Declarations, d) }

// readWords notes all identifiers, and returns those that come before a dot.
func (r *reader) readWords(file *ast.File) (qualifiers map[string]bool) {
	qualifiers = map[string]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Ident:
			r.src.Words = append(r.src.Words, imports.WordOf(n.Name))
		case *ast.SelectorExpr:
			if qualifier, ok := n.X.(*ast.Ident); ok {
				qualifiers[qualifier.Name] = true
			}
		}
		return true
	})
	return qualifiers
}

var versionSuffix = lazy.Regexp(`[/.]v\d+$`)

// readImport works out which package name stands for an import. A name is guessed from the path, and the guess holds
// if the file uses that name.
func (r *reader) readImport(spec *ast.ImportSpec, imported string, qualifiers map[string]bool) {
	names := []string{path.Base(imported), path.Base(versionSuffix.ReplaceAllString(imported, ""))}
	if spec.Name != nil {
		names = []string{spec.Name.Name}
	}
	clash := imports.Declaration{Surface: imports.DigestOf(imported, names[0]), Title: imports.WordOf(names[0]).Variant()}
	switch {
	case names[0] == "_":
		return
	case names[0] == ".":
		r.dotted = r.dotted.With(imported)
		clash.Names = []imports.Word{imports.Everything}
	case spec.Name == nil && !qualifiers[names[0]] && !qualifiers[names[1]]:
		r.misnamed = r.misnamed.With(imported)
		for name := range qualifiers {
			clash.Names = append(clash.Names, imports.WordOf(name).Variant())
		}
		slices.Sort(clash.Names)
	}
	for _, name := range slices.Compact(names) {
		r.meanings[name] = r.meanings[name].With(imported)
		clash.Names = append(clash.Names, imports.WordOf(name).Variant())
	}
	r.add(clash)
}

// A span is the part of a file that a declaration covers: all between two positions, less a hole that may be nil.
type span struct {
	from, to token.Pos
	hole     *ast.FieldList
}

func spanOf(n ast.Node) span { return span{from: n.Pos(), to: n.End()} }

// declare adds a declaration, with the surface and the uses of a span. It returns that surface.
func (r *reader) declare(d imports.Declaration, s span) imports.Digest {
	d.Surface = d.Surface.Mix(r.dotted)
	first, _ := slices.BinarySearchFunc(r.tokens, s.from, func(t visibleToken, pos token.Pos) int { return cmp.Compare(t.pos, pos) })
	for i := first; i < len(r.tokens) && r.tokens[i].pos < s.to; i++ {
		t := r.tokens[i]
		if s.hole != nil && s.hole.Opening < t.pos && t.pos < s.hole.Closing {
			continue
		}
		d.Surface = d.Surface.With(t.text)
		if t.kind != token.IDENT {
			continue
		}
		d.Uses = append(d.Uses, imports.WordOf(t.text))
		isQualifier := i+1 < len(r.tokens) && r.tokens[i+1].kind == token.PERIOD
		if isQualifier {
			d.Surface = d.Surface.Mix(cmp.Or(r.meanings[t.text], r.misnamed))
		}
	}
	d.Uses = imports.WordSet(d.Uses)
	r.add(d)
	return d.Surface
}

// notePackageNames notes that the file declares some names of the package's scope, and returns their words.
func (r *reader) notePackageNames(names ...*ast.Ident) (words []imports.Word) {
	for _, name := range names {
		if doc.IsPredeclared(name.Name) {
			r.header.hidesBuiltin = true
		}
		if name.Name != "_" && name.Name != "init" {
			w := imports.WordOf(name.Name)
			words = append(words, w)
			r.src.Words = append(r.src.Words, w.Variant())
		}
	}
	return words
}

func (r *reader) readFunc(f *ast.FuncDecl, isInTest bool) {
	if f.Recv == nil || len(f.Recv.List) == 0 {
		names := r.notePackageNames(f.Name)
		r.declare(imports.Declaration{Names: names}, spanOf(f))
		return
	}
	method := imports.WordOf(f.Name.Name)
	receiver := f.Recv.List[0].Type
	d := imports.Declaration{Title: method, Surface: imports.DigestOf(types.ExprString(receiver), f.Name.Name)}
	if f.Name.IsExported() {
		// It may decide whether the type has an interface that we cannot see.
		d.Names = baseType(receiver)
	}
	// An unexported method matters only to code that names it, and so does any interface that asks for it. An
	// external test may get at a test's method through packages that do not see that test.
	if !f.Name.IsExported() || isInTest {
		d.Names = append(d.Names, method)
	}
	r.declare(d, span{from: f.Type.Params.Pos(), to: f.End()})
}

// baseType is the name in a receiver's type, or in an alias's, if that is local.
func baseType(expr ast.Expr) []imports.Word {
	for {
		switch e := expr.(type) {
		case *ast.Ident:
			return []imports.Word{imports.WordOf(e.Name)}
		case *ast.StarExpr:
			expr = e.X
		case *ast.ParenExpr:
			expr = e.X
		case *ast.IndexExpr:
			expr = e.X
		case *ast.IndexListExpr:
			expr = e.X
		default:
			return nil
		}
	}
}

func (r *reader) readGroup(group *ast.GenDecl) {
	if group.Tok == token.CONST && isSequence(group) {
		r.readSequence(group)
		return
	}
	for _, spec := range group.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			r.readType(s)
		case *ast.ValueSpec:
			names := r.notePackageNames(s.Names...)
			r.declare(imports.Declaration{Names: names, Surface: imports.DigestOf(group.Tok.String())}, spanOf(s))
		}
	}
}

// isSequence reports whether the value of a constant may depend on its place in a group.
func isSequence(group *ast.GenDecl) (found bool) {
	ast.Inspect(group, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ValueSpec:
			found = found || len(n.Values) == 0
		case *ast.Ident:
			found = found || n.Name == "iota"
		}
		return !found
	})
	return found
}

// readSequence declares a group of constants as one.
func (r *reader) readSequence(group *ast.GenDecl) {
	var names []imports.Word
	for _, spec := range group.Specs {
		if constants, ok := spec.(*ast.ValueSpec); ok {
			names = append(names, r.notePackageNames(constants.Names...)...)
		}
	}
	whole := r.declare(imports.Declaration{Names: names}, spanOf(group))
	// These make each constant a title.
	for i := range names {
		r.add(imports.Declaration{Names: names[i : i+1], Surface: whole.Mix(imports.Digest(i))})
	}
}

// readType gives each field of a struct a declaration, so that a change to one has that field for its title.
func (r *reader) readType(spec *ast.TypeSpec) {
	names := r.notePackageNames(spec.Name)
	outline := spanOf(spec)
	var fields []*ast.Field
	if structType, ok := spec.Type.(*ast.StructType); ok {
		outline.hole = structType.Fields
		fields = structType.Fields.List
	}
	r.declare(imports.Declaration{Names: names, Surface: imports.DigestOf("type")}, outline)
	for _, field := range fields {
		d := imports.Declaration{Names: names, Surface: imports.DigestOf("field", spec.Name.Name)}
		if len(field.Names) == 1 {
			d.Title = imports.WordOf(field.Names[0].Name)
		}
		r.declare(d, spanOf(field))
	}
	if spec.Assign.IsValid() && !isPredeclared(spec.Type) {
		// A method that is declared on an alias belongs to its target.
		r.add(imports.Declaration{Names: baseType(spec.Type), Uses: names})
	}
}

func isPredeclared(expr ast.Expr) bool {
	name, ok := expr.(*ast.Ident)
	return ok && doc.IsPredeclared(name.Name)
}
