package imports

import (
	"path"
	"slices"
	"strings"
)

// In Python any name can be reached as an attribute of a module that imported
// it, so changed names pass through every import. A file is affected if it
// mentions one by way of an import: as an imported name, or after one and a dot.
//
// A module is also a value, which may have to match a Protocol. So a name
// before a dot, or in an import, is mentioned as its variant. A change to a
// module changes the plain form of its name, and one to a declaration changes
// both forms.

func bothForms(name string) []word { return []word{wordOf(name), wordOf(name).variant()} }

type pythonReader struct {
	*pythonFile
	src       *source
	isPackage bool
	// imported are the names that imports bind, in any scope. It has "*" if
	// they may bind any.
	imported map[string]bool
	controls []control
}

func parsePython(file, text string) *source {
	p := lexPython(text)
	defer p.release()
	src := &source{self: wordOf(path.Base(pythonModule(file)))}
	if p.broken {
		src.seesAll, src.words, src.declarations = true, wordsIn(text), []declaration{opaque(digestOf(text))}
		return src
	}
	r := &pythonReader{p, src, strings.HasPrefix(path.Base(file), "__init__."), map[string]bool{}, nil}
	for _, s := range p.statements {
		for _, imported := range r.importsOf(s) {
			r.addImport(imported)
		}
		if r.isPackage && r.at(s.from) == "__all__" {
			r.addListedSubmodules(s)
		}
	}
	src.declarations = []declaration{structure(p.pragmas.mix(1))}
	// declared counts the declarations before each top-level statement.
	declared := map[int]int{}
	for i := 0; i < len(p.statements); i = r.readTopLevel(i) {
		declared[i] = len(src.declarations)
	}
	declared[len(p.statements)] = len(src.declarations)
	r.extendControls(declared)
	for _, s := range p.statements {
		r.mentions(s, func(w word, root string, _ bool) {
			if src.words = append(src.words, w); r.isImported(root) {
				src.borrowed = append(src.borrowed, w)
			}
		})
	}
	src.words, src.borrowed = wordSet(src.words), wordSet(src.borrowed)
	return src
}

func (r *pythonReader) isImported(name string) bool {
	return name == anImport || r.imported[name] || name != "" && r.imported["*"]
}

// anImport is the root of the names in an import statement.
const anImport = "import"

// mentions calls found for each name in a statement, with the first name of the
// dotted chain that it is in, or "" if that starts with another expression.
func (r *pythonReader) mentions(s statement, found func(w word, root string, isAttribute bool)) {
	isImport, root := r.at(s.from) == "import" || r.at(s.from) == "from", ""
	if r.isDocstring(s) {
		return
	}
	for i := s.from; i < s.to; i++ {
		switch text := r.at(i); {
		case r.kind(i) == quoted || r.kind(i) == directive:
			// It may hold a type, or an expression to format.
			mentionsInText(text, found)
			root = ""
		case r.kind(i) == identifier:
			w, isAttribute := wordOf(text), i > s.from && r.at(i-1) == "."
			if isImport || r.at(i+1) == "." {
				w = w.variant()
			}
			if isImport {
				root = anImport
			} else if !isAttribute {
				root = text
			}
			found(w, root, isAttribute)
		case text != ".":
			root = ""
		}
	}
}

func mentionsInText(text string, found func(w word, root string, isAttribute bool)) {
	for chain := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && r != '.' && !isWordByte[r] }) {
		root, _, _ := strings.Cut(chain, ".")
		for name := range identifiers(chain) {
			found(wordOf(name).variant(), root, name != root)
		}
	}
}

// addListedSubmodules imports what __all__ names, as a star import of the package does.
func (r *pythonReader) addListedSubmodules(s statement) {
	for i := s.from; i < s.to; i++ {
		if r.kind(i) == quoted {
			r.src.imports = append(r.src.imports, reference{"." + r.unquoted(i), passage{kind: through}})
		}
	}
}

// readTopLevel declares a statement of the module's scope, and returns the next.
func (r *pythonReader) readTopLevel(first int) int {
	index := first
	for index+1 < len(r.statements) && r.at(r.statements[index].from) == "@" {
		index++
	}
	s, next := r.statements[index], index+1
	keyword, at := r.keyword(s)
	var d declaration
	isAssignment := false
	switch {
	case r.isDocstring(s):
		return next
	case keyword == "import" || keyword == "from":
		for _, imported := range r.importsOf(s) {
			d := declaration{names: bothForms(imported.local), surface: digestOf(imported.module, imported.name, imported.alias).mix(uint64(s.depth))}
			if imported.name == "*" || imported.module == "__future__" {
				d.names = []word{everything}
			}
			for part := range identifiers(imported.module + "." + imported.name) {
				if r.isPackage {
					// Importing a submodule makes it an attribute of the package.
					d.names = append(d.names, bothForms(part)...)
				}
			}
			r.src.declarations = append(r.src.declarations, d)
		}
		return next
	case keyword == "def" || keyword == "class":
		d.names, next = bothForms(r.at(at+1)), s.end
	case !blockKeywords[keyword] && s.end == next:
		d.names, isAssignment = r.targets(s)
	}
	d.surface = r.surfaceOf(first, next)
	if !isAssignment && d.names == nil {
		// It may end the module's run, and may narrow or bind a name in it.
		// The empty declaration keeps a place for extendControls.
		r.src.declarations = append(r.src.declarations, declaration{})
		r.controls = append(r.controls, control{len(r.src.declarations), r.controlEnd(index), d.surface})
		d.names, d.surface = r.bareNames(s.from, s.to), 0
	}
	use := func(w word, root string, isAttribute bool) {
		if !isAttribute || r.isImported(root) {
			d.uses = append(d.uses, w)
		}
	}
	r.visible(first, next, func(s statement) {
		r.mentions(s, use)
		mentionsInText(s.summary, use)
		for _, imported := range r.importsOf(s) {
			// A class may have a module for an attribute.
			d.uses = append(d.uses, wordOf(imported.local))
			r.src.borrowed = append(r.src.borrowed, wordOf(imported.local))
		}
		if r.at(s.from) == "global" {
			d.names = append(d.names, r.bareNames(s.from+1, s.to)...)
		}
	})
	if slices.Contains(d.names, wordOf("__getattr__")) {
		d.names = []word{everything}
	} else if r.at(s.from) == "__all__" {
		// It lists names, but does not depend on what they mean.
		d.names = []word{everything}
		if d.uses = nil; slices.Contains(r.words(s.from+1, s.to), wordOf("__all__")) {
			d.uses = bothForms("__all__")
		}
	}
	d.uses = wordSet(d.uses)
	r.src.declarations = append(r.src.declarations, d)
	if keyword != "def" && keyword != "class" {
		// What it says of a.b or a[0] holds in this file alone.
		r.src.declarations = append(r.src.declarations, declaration{names: r.narrowed(s, isAssignment), uses: d.uses, scope: ownFile})
	}
	return next
}
