package imports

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
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// A goHeader is what the go command, as against the compiler, reads in a file.
type goHeader struct {
	name string
	// constraints are the build constraints, a line each.
	constraints string
	embeds      []string
	// cgo is zero, or the digest of the preamble and the C names in use.
	cgo digest
	// hidesBuiltin is set if the file declares a name such as len.
	hidesBuiltin bool
}

func (h *goHeader) surface() digest { return digestOf(h.name, h.constraints).mix(uint64(h.cgo)) }

// A goReader turns a parsed file into a source.
type goReader struct {
	*source
	file   *ast.File
	tokens []goToken
	// meanings gives, for each package name, the imports that it may stand for.
	meanings map[string]digest
	// misnamed covers the imports whose names could not be guessed, and dotted
	// those that have none.
	misnamed, dotted digest
}

func parseGo(name, text string) *source {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments|parser.SkipObjectResolution)
	r := goReader{source: &source{golang: readGoHeader(file, text)}, file: file, meanings: map[string]digest{}}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		r.imports = append(r.imports, reference{name: imported})
	}
	if err != nil {
		r.words, r.declarations = wordsIn(text), []declaration{opaque(digestOf(text))}
		return r.source
	}
	qualifiers := map[string]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			r.words = append(r.words, wordOf(n.Name))
		case *ast.SelectorExpr:
			if qualifier, ok := n.X.(*ast.Ident); ok {
				qualifiers[qualifier.Name] = true
			}
		}
		return true
	})
	r.tokens = goTokens(text, file)
	r.declarations = []declaration{structure(r.golang.surface())}
	r.readImports(qualifiers)
	for _, d := range file.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			r.readFunc(d, strings.HasSuffix(name, "_test.go"))
		case *ast.GenDecl:
			r.readGroup(d)
		}
	}
	r.words = wordSet(r.words)
	return r.source
}

var embedPattern = lazy.Regexp("\"[^\"]*\"|`[^`]*`|\\S+")

func readGoHeader(file *ast.File, text string) *goHeader {
	h := &goHeader{name: file.Name.Name}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if patterns, ok := strings.CutPrefix(c.Text, "//go:embed"); ok {
				for _, pattern := range embedPattern.FindAllString(patterns, -1) {
					h.embeds = append(h.embeds, strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"))
				}
			} else if c.Pos() < file.Package && isGoConstraint(c.Text) {
				h.constraints += c.Text + "\n"
			}
		}
	}
	for _, d := range file.Decls {
		group, ok := d.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			break
		}
		for _, spec := range group.Specs {
			if spec, ok := spec.(*ast.ImportSpec); ok && spec.Path.Value == `"C"` {
				h.cgo = h.cgo.mix(uint64(digestOf(cgoNames(text)...)))
				if preamble := cmp.Or(spec.Doc, group.Doc); preamble != nil {
					for _, c := range preamble.List {
						h.cgo = h.cgo.with(c.Text)
					}
				}
			}
		}
	}
	return h
}

var versionSuffix = lazy.Regexp(`[/.]v\d+$`)

// readImports works out which import each package name stands for. A name is
// guessed from the path, and the guess holds if the file uses that name.
func (r *goReader) readImports(qualifiers map[string]bool) {
	for i, spec := range r.file.Imports {
		imported := r.imports[i].name
		names := []string{path.Base(imported), path.Base(versionSuffix.ReplaceAllString(imported, ""))}
		if spec.Name != nil {
			names = []string{spec.Name.Name}
		}
		// An import clashes with a declaration of its name in any file of the
		// package, and the error is put at the declaration.
		clash := declaration{surface: digestOf(imported, names[0])}
		switch {
		case names[0] == "_":
			continue
		case names[0] == ".":
			r.dotted, clash.names = r.dotted.with(imported), []word{everything}
		case spec.Name == nil && !qualifiers[names[0]] && !qualifiers[names[1]]:
			r.misnamed = r.misnamed.with(imported)
			for name := range qualifiers {
				clash.names = append(clash.names, wordOf(name).variant())
			}
			slices.Sort(clash.names)
		}
		for _, name := range slices.Compact(names) {
			r.meanings[name] = r.meanings[name].with(imported)
			clash.names = append(clash.names, wordOf(name).variant())
		}
		clash.title = wordOf(names[0]).variant()
		r.declarations = append(r.declarations, clash)
	}
}

// declare adds the declaration that lies between two positions, less a hole.
func (r *goReader) declare(d declaration, from, to token.Pos, hole *ast.FieldList) {
	d.surface = d.surface.mix(uint64(r.dotted))
	first, _ := slices.BinarySearchFunc(r.tokens, from, func(t goToken, pos token.Pos) int { return cmp.Compare(t.pos, pos) })
	for i := first; i < len(r.tokens) && r.tokens[i].pos < to; i++ {
		t := r.tokens[i]
		if hole != nil && hole.Opening < t.pos && t.pos < hole.Closing {
			continue
		}
		if d.surface = d.surface.with(t.text); t.kind != token.IDENT {
			continue
		}
		d.uses = append(d.uses, wordOf(t.text))
		if i+1 < len(r.tokens) && r.tokens[i+1].kind == token.PERIOD {
			d.surface = d.surface.mix(uint64(cmp.Or(r.meanings[t.text], r.misnamed)))
		}
	}
	d.uses = wordSet(d.uses)
	r.declarations = append(r.declarations, d)
}

// packageNames are the words for some names of the package's scope.
func (r *goReader) packageNames(names ...*ast.Ident) (words []word) {
	for _, name := range names {
		r.golang.hidesBuiltin = r.golang.hidesBuiltin || doc.IsPredeclared(name.Name)
		if name.Name != "_" && name.Name != "init" {
			words = append(words, wordOf(name.Name))
			r.words = append(r.words, wordOf(name.Name).variant())
		}
	}
	return words
}

func (r *goReader) readFunc(f *ast.FuncDecl, inTest bool) {
	if f.Recv == nil || len(f.Recv.List) == 0 {
		r.declare(declaration{names: r.packageNames(f.Name)}, f.Pos(), f.End(), nil)
		return
	}
	method, receiver := wordOf(f.Name.Name), f.Recv.List[0].Type
	d := declaration{title: method, surface: digestOf(types.ExprString(receiver), f.Name.Name)}
	if f.Name.IsExported() {
		// It may decide whether the type has an interface that we cannot see.
		d.names = baseType(receiver)
	}
	// An unexported method matters only to code that names it, and so does any
	// interface that asks for it. An external test may get at a test's method
	// through packages that do not see that test.
	if !f.Name.IsExported() || inTest {
		d.names = append(d.names, method)
	}
	r.declare(d, f.Type.Params.Pos(), f.End(), nil)
}

// baseType is the name in a receiver's type, or in an alias's, if that is local.
func baseType(expr ast.Expr) []word {
	for {
		switch e := expr.(type) {
		case *ast.Ident:
			return []word{wordOf(e.Name)}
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

func (r *goReader) readGroup(group *ast.GenDecl) {
	kind := digestOf(group.Tok.String())
	// A constant may repeat the expression before it, with another iota.
	var constants []*ast.Ident
	sequence := group.Tok == token.CONST && isSequence(group)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			r.readType(spec)
		case *ast.ValueSpec:
			if sequence {
				constants = append(constants, spec.Names...)
			} else {
				r.declare(declaration{names: r.packageNames(spec.Names...), surface: kind}, spec.Pos(), spec.End(), nil)
			}
		}
	}
	if constants != nil {
		names := r.packageNames(constants...)
		r.declare(declaration{names: names}, group.Pos(), group.End(), nil)
		// Each constant is a title.
		whole := r.declarations[len(r.declarations)-1].surface
		for i := range names {
			r.declarations = append(r.declarations, declaration{names: names[i : i+1], surface: whole.mix(uint64(i))})
		}
	}
}

func isSequence(group *ast.GenDecl) (found bool) {
	ast.Inspect(group, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ValueSpec:
			found = found || len(n.Values) == 0
		case *ast.Ident:
			found = found || n.Name == "iota"
		}
		return !found
	})
	return found
}

// readType gives each field of a struct a declaration, so that a change to one
// has that field for its title.
func (r *goReader) readType(spec *ast.TypeSpec) {
	names := r.packageNames(spec.Name)
	var fields *ast.FieldList
	if structType, ok := spec.Type.(*ast.StructType); ok {
		fields = structType.Fields
	}
	r.declare(declaration{names: names, surface: digestOf("type")}, spec.Pos(), spec.End(), fields)
	if fields != nil {
		for _, field := range fields.List {
			d := declaration{names: names, surface: digestOf("field", spec.Name.Name)}
			if len(field.Names) == 1 {
				d.title = wordOf(field.Names[0].Name)
			}
			r.declare(d, field.Pos(), field.End(), nil)
		}
	}
	if target := baseType(spec.Type); spec.Assign.IsValid() && target != nil && !isPredeclared(spec.Type) {
		// A method that is declared on an alias belongs to its target.
		r.declarations = append(r.declarations, declaration{names: target, uses: names})
	}
}

func isPredeclared(expr ast.Expr) bool {
	name, ok := expr.(*ast.Ident)
	return ok && doc.IsPredeclared(name.Name)
}
