package imports

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// In Python any name can be reached as an attribute of a module that imported
// it, so changed names pass through every import, and a file is affected if it
// mentions one.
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
}

func parsePython(file, text string) *source {
	p := lexPython(text)
	defer p.release()
	src := &source{self: wordOf(path.Base(pythonModule(file)))}
	if p.broken {
		src.seesAll, src.words, src.declarations = true, wordsIn(text), []declaration{opaque(digestOf(text))}
		return src
	}
	r := pythonReader{p, src, strings.HasPrefix(path.Base(file), "__init__.")}
	src.declarations = []declaration{structure(p.pragmas.mix(1))}
	for i := 0; i < len(p.statements); {
		i = r.readTopLevel(i)
	}
	for _, s := range p.statements {
		if !p.isDocstring(s) {
			src.words = r.mentioned(src.words, s)
		}
		for _, imported := range r.importsOf(s) {
			r.addImport(imported)
		}
	}
	src.words = wordSet(src.words)
	return src
}

// mentioned appends the words of a statement. Strings and comments may hold types.
func (r pythonReader) mentioned(words []word, s statement) []word {
	isImport := r.at(s.from) == "import" || r.at(s.from) == "from"
	for i := s.from; i < s.to; i++ {
		switch r.kind(i) {
		case identifier:
			if w := wordOf(r.at(i)); isImport || r.at(i+1) == "." {
				words = append(words, w.variant())
			} else {
				words = append(words, w)
			}
		case quoted, directive:
			for name := range identifiers(r.at(i)) {
				words = append(words, wordOf(name))
			}
		}
	}
	return words
}

// readTopLevel declares a statement of the module's scope, and returns the next.
func (r pythonReader) readTopLevel(first int) int {
	index := first
	for index+1 < len(r.statements) && r.at(r.statements[index].from) == "@" {
		index++
	}
	s, next := r.statements[index], index+1
	keyword, at := r.keyword(s)
	var d declaration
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
	case keyword == "if" || keyword == "elif" || keyword == "while" || keyword == "assert" || s.end > next && !blockKeywords[keyword]:
		// A condition's type may decide which declarations exist.
		d.names = []word{everything}
	case !blockKeywords[keyword]:
		d.names = r.targets(s)
	}
	d.surface = r.surfaceOf(first, next)
	if d.names == nil {
		// It may end the module's run, and may narrow or bind any name in it.
		r.src.declarations = append(r.src.declarations, structure(d.surface))
		d.names, d.surface = r.namesIn(s.from, s.to), 0
	}
	r.visible(first, next, func(s statement) {
		d.uses = append(r.mentioned(d.uses, s), wordsIn(s.summary)...)
		if r.at(s.from) == "global" {
			d.names = append(d.names, r.namesIn(s.from+1, s.to)...)
		}
	})
	if slices.Contains(d.names, wordOf("__getattr__")) {
		d.names = []word{everything}
	} else if slices.Contains(d.names, wordOf("__all__")) {
		// It lists names, but does not depend on what they mean.
		d.names = []word{everything}
		if d.uses = nil; slices.Contains(r.words(s.from+1, s.to), wordOf("__all__")) {
			d.uses = bothForms("__all__")
		}
	}
	d.uses = wordSet(d.uses)
	r.src.declarations = append(r.src.declarations, d)
	return next
}

// targets are the names that an assignment or annotation binds, or nil for
// another statement.
func (r pythonReader) targets(s statement) []word {
	if strings.Contains(r.text[r.tokens[s.from].start:r.tokens[s.to-1].end], ":=") {
		return nil
	}
	if r.at(s.from+1) == ":" {
		return r.namesIn(s.from, s.from+1)
	}
	if r.at(s.from) == "type" && r.kind(s.from+1) == identifier {
		return r.namesIn(s.from+1, s.from+2)
	}
	end := s.from
	for i := s.from; i < s.to; i = r.next(i) {
		if r.at(i) == "=" {
			end = i
		}
	}
	return r.namesIn(s.from, end)
}

func (r pythonReader) namesIn(from, to int) (names []word) {
	for _, w := range r.words(from, to) {
		names = append(names, w, w.variant())
	}
	return names
}

// A pythonImport is "from module import name as alias", or with no name
// "import module as alias". local is the name that it binds.
type pythonImport struct{ module, name, alias, local string }

func (r pythonReader) importsOf(s statement) (imports []pythonImport) {
	keyword := r.find(s.from, s.to, "import")
	if keyword < 0 {
		return nil
	}
	var module, item, alias string
	from := r.find(s.from, keyword, "from")
	for i := from + 1; from >= 0 && i < keyword; i++ {
		module += r.at(i)
	}
	for i := keyword + 1; i <= s.to; i++ {
		switch text := r.at(i); {
		case i == s.to || text == "," || text == ";":
			imported := pythonImport{module, item, alias, item}
			if from < 0 {
				imported.module, imported.name = item, ""
				imported.local, _, _ = strings.Cut(item, ".")
			}
			if alias != "" {
				imported.local = alias
			}
			if item != "" {
				imports = append(imports, imported)
			}
			item, alias = "", ""
		case text == "as" && i+1 < s.to:
			alias, i = r.at(i+1), i+1
		case r.kind(i) == identifier || text == "." || text == "*":
			item += text
		}
	}
	return imports
}

func (r pythonReader) addImport(imported pythonImport) {
	var aliases []binding
	if imported.alias != "" {
		original := cmp.Or(imported.name, imported.module[strings.LastIndexByte(imported.module, '.')+1:])
		from, to := bothForms(original), bothForms(imported.alias)
		aliases = []binding{{from[0], to[0]}, {from[1], to[1]}}
	}
	add := func(name string) {
		if aliases != nil || !slices.ContainsFunc(r.src.imports, func(known reference) bool { return known.name == name }) {
			r.src.imports = append(r.src.imports, reference{name, passage{through, aliases}})
		}
	}
	add(imported.module)
	switch {
	case imported.name == "":
		// "import a.b" binds a.
		for i, c := range imported.module {
			if c == '.' && imported.alias == "" {
				add(imported.module[:i])
			}
		}
	case strings.HasSuffix(imported.module, "."):
		add(imported.module + imported.name)
	default:
		// The name may be a submodule. So may those in __all__, for a star.
		add(imported.module + "." + imported.name)
	}
}
