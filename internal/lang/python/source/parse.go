package source

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file turns a module into declarations.
//
// Any name can be reached as an attribute of a module that imported it, so changed names pass through every import.
// A file is affected if it mentions one by way of an import: as an imported name, or after one and a dot.
//
// A module is also a value, which may have to match a Protocol. So a name before a dot, or in an import, is mentioned
// as its variant. A change to a module changes the plain form of its name, and one to a declaration changes both.

func bothForms(name string) []imports.Word {
	w := imports.WordOf(name)
	return []imports.Word{w, w.Variant()}
}

type reader struct {
	*module
	src       *imports.Source
	isPackage bool
	// imported are the names that imports bind, in any scope. It has "*" if they may bind any.
	imported map[string]bool
	controls []control
}

func parse(file, text string) *imports.Source {
	m := lex(text)
	defer m.Release()
	src := &imports.Source{Self: imports.WordOf(path.Base(modulePath(file)))}
	if m.IsBroken {
		src.SeesAll = true
		src.Words = imports.WordsIn(text)
		src.Declarations = []imports.Declaration{imports.Opaque(text)}
		return src
	}
	r := &reader{module: m, src: src, isPackage: strings.HasPrefix(path.Base(file), "__init__."), imported: map[string]bool{}}
	r.readImports()
	r.readDeclarations()
	r.readWords()
	return src
}

func (r *reader) add(d imports.Declaration) { r.src.Declarations = append(r.src.Declarations, d) }

func (r *reader) readWords() {
	for _, s := range r.statements {
		r.eachMention(s, func(m mention) {
			r.src.Words = append(r.src.Words, m.word)
			if r.isImported(m.root) {
				r.src.Borrowed = append(r.src.Borrowed, m.word)
			}
		})
	}
	r.src.Words = imports.WordSet(r.src.Words)
	r.src.Borrowed = imports.WordSet(r.src.Borrowed)
}

// A mention is one name in a statement.
type mention struct {
	word imports.Word
	// root is the first name of the dotted chain that it is in, or "" if that starts with another expression.
	root        string
	isAttribute bool
}

// importRoot is the root of the names in an import statement.
const importRoot = "import"

func (r *reader) isImported(root string) bool {
	return root == importRoot || r.imported[root] || root != "" && r.imported["*"]
}

func (r *reader) eachMention(s statement, found func(mention)) {
	if r.isDocstring(s) {
		return
	}
	isImport := r.IsAny(s.from, "import", "from")
	root := ""
	for i := s.from; i < s.to; i++ {
		text := r.At(i)
		switch r.Kind(i) {
		case lexer.Quoted, lexer.Directive:
			// It may hold a type, or an expression to format.
			eachMentionInText(text, found)
			root = ""
		case lexer.Identifier:
			m := mention{word: imports.WordOf(text), isAttribute: r.isAttribute(s, i)}
			if isImport || r.At(i+1) == "." {
				m.word = m.word.Variant()
			}
			if isImport {
				root = importRoot
			} else if !m.isAttribute {
				root = text
			}
			m.root = root
			found(m)
		default:
			if text != "." {
				root = ""
			}
		}
	}
}

func eachMentionInText(text string, found func(mention)) {
	endsChain := func(r rune) bool { return r < 0x80 && r != '.' && !imports.IsWordByte(byte(r)) }
	for chain := range strings.FieldsFuncSeq(text, endsChain) {
		root, _, _ := strings.Cut(chain, ".")
		for name := range imports.Identifiers(chain) {
			found(mention{word: imports.WordOf(name).Variant(), root: root, isAttribute: name != root})
		}
	}
}

func (r *reader) readDeclarations() {
	r.add(imports.Structure(r.pragmas.Mix(1)))
	// declaredBefore counts the declarations before each top-level statement.
	declaredBefore := map[int]int{}
	for i := 0; i < len(r.statements); {
		declaredBefore[i] = len(r.src.Declarations)
		i = r.readTopLevel(i)
	}
	r.extendControls(declaredBefore)
}

// readTopLevel declares a statement of the module's scope, with its decorators, and returns the index of the next.
func (r *reader) readTopLevel(first int) (next int) {
	index := first
	for index+1 < len(r.statements) && r.At(r.statements[index].from) == "@" {
		index++
	}
	s := r.statements[index]
	keyword, at := r.keyword(s)
	switch {
	case r.isDocstring(s):
	case keyword == "import" || keyword == "from":
		r.declareImports(s)
	case keyword == "def" || keyword == "class":
		r.declare(imports.Declaration{Names: bothForms(r.At(at + 1)), Surface: r.surfaceOf(first, s.end)}, first, s.end)
		return s.end
	default:
		r.readCode(first, index)
	}
	return index + 1
}

// readCode declares an assignment, or any other statement that runs when the module is imported.
func (r *reader) readCode(first, index int) {
	s := r.statements[index]
	next := index + 1
	d := imports.Declaration{Surface: r.surfaceOf(first, next)}
	isAssignment := false
	keyword, _ := r.keyword(s)
	if !isBlockKeyword(keyword) && s.end == next {
		d.Names, isAssignment = r.targets(s)
	}
	if !isAssignment {
		d = r.startControl(index, d.Surface)
	}
	uses := r.declare(d, first, next)
	// What it says of a.b or a[0] holds in this file alone.
	r.add(imports.Declaration{Names: r.narrowed(s, isAssignment), Uses: uses, Scope: imports.OwnFile})
}

// declare adds a declaration with the uses of a range of statements, and returns those.
func (r *reader) declare(d imports.Declaration, from, to int) []imports.Word {
	for s := range r.visible(from, to) {
		d.Uses = r.appendUses(d.Uses, s)
		if r.At(s.from) == "global" {
			d.Names = append(d.Names, r.bareNames(s.from+1, s.to)...)
		}
	}
	first := r.statements[from]
	switch {
	case slices.Contains(d.Names, imports.WordOf("__getattr__")):
		d.Names = []imports.Word{imports.Everything}
	case r.At(first.from) == "__all__":
		// It lists names, but does not depend on what they mean.
		d.Names = []imports.Word{imports.Everything}
		d.Uses = nil
		if r.Has(first.from+1, first.to, "__all__") {
			d.Uses = bothForms("__all__")
		}
	}
	d.Uses = imports.WordSet(d.Uses)
	r.add(d)
	return d.Uses
}

// appendUses adds the names on which the type of a statement may depend.
func (r *reader) appendUses(uses []imports.Word, s statement) []imports.Word {
	use := func(m mention) {
		if !m.isAttribute || r.isImported(m.root) {
			uses = append(uses, m.word)
		}
	}
	r.eachMention(s, use)
	eachMentionInText(s.summary, use)
	for _, imported := range r.importsOf(s) {
		// A class may have a module for an attribute.
		local := imports.WordOf(imported.local())
		uses = append(uses, local)
		r.src.Borrowed = append(r.src.Borrowed, local)
	}
	return uses
}
