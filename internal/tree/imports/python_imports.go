package imports

import (
	"cmp"
	"slices"
	"strings"
)

// A pythonImport is "from module import name as alias", or with no name
// "import module as alias". local is the name that it binds.
type pythonImport struct{ module, name, alias, local string }

func (r *pythonReader) importsOf(s statement) (imports []pythonImport) {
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

func (r *pythonReader) addImport(imported pythonImport) {
	r.imported[imported.local] = true
	var aliases []binding
	if imported.alias != "" {
		original := cmp.Or(imported.name, imported.module[strings.LastIndexByte(imported.module, '.')+1:])
		from, to := bothForms(original), bothForms(imported.alias)
		aliases = []binding{{from[0], to[0]}, {from[1], to[1]}}
		r.src.aliased = append(r.src.aliased, from[0])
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
	case imported.name == "*":
	case strings.HasSuffix(imported.module, "."):
		add(imported.module + imported.name)
	default:
		// The name may be a submodule.
		add(imported.module + "." + imported.name)
	}
}
