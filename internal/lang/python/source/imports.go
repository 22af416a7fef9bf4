package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file reads import statements.

// An importItem is "from module import name as alias", or with no name "import module as alias".
type importItem struct{ module, name, alias string }

// local is the name that it binds.
func (item importItem) local() string {
	top, _, _ := strings.Cut(item.module, ".")
	return cmp.Or(item.alias, item.name, top)
}

// modules are those that it may load.
func (item importItem) modules() []string {
	modules := []string{item.module}
	switch {
	case item.name == "" && item.alias == "":
		// "import a.b" binds a.
		for i, c := range item.module {
			if c == '.' {
				modules = append(modules, item.module[:i])
			}
		}
	case item.name == "" || item.name == "*":
	case strings.HasSuffix(item.module, "."):
		// Here and below, the name may be a submodule.
		modules = append(modules, item.module+item.name)
	default:
		modules = append(modules, item.module+"."+item.name)
	}
	return modules
}

// aliases bind both forms of its name to those of its alias, if it has one.
func (item importItem) aliases() []imports.Binding {
	if item.alias == "" {
		return nil
	}
	lastPart := item.module[strings.LastIndexByte(item.module, '.')+1:]
	from := imports.WordOf(cmp.Or(item.name, lastPart))
	to := imports.WordOf(item.alias)
	return []imports.Binding{{From: from, To: to}, {From: from.Variant(), To: to.Variant()}}
}

func (r *reader) importsOf(s statement) (items []importItem) {
	keyword := r.Find(s.from, s.to, "import")
	if keyword < 0 {
		return nil
	}
	from := r.Find(s.from, keyword, "from")
	var module, name, alias string
	for i := from + 1; from >= 0 && i < keyword; i++ {
		module += r.At(i)
	}
	endItem := func() {
		switch {
		case name == "":
		case from < 0:
			items = append(items, importItem{module: name, alias: alias})
		default:
			items = append(items, importItem{module: module, name: name, alias: alias})
		}
		name, alias = "", ""
	}
	for i := keyword + 1; i < s.to; i++ {
		switch {
		case r.IsAny(i, ",", ";"):
			endItem()
		case r.At(i) == "as" && i+1 < s.to:
			i++
			alias = r.At(i)
		case r.Kind(i) == lexer.Identifier || r.IsAny(i, ".", "*"):
			name += r.At(i)
		}
	}
	endItem()
	return items
}

// readImports finds those of every scope.
func (r *reader) readImports() {
	for _, s := range r.statements {
		for _, item := range r.importsOf(s) {
			r.imported[item.local()] = true
			aliases := item.aliases()
			if aliases != nil {
				r.src.Aliased = append(r.src.Aliased, aliases[0].From)
			}
			for _, name := range item.modules() {
				r.addImport(name, aliases)
			}
		}
		if r.isPackage && r.At(s.from) == "__all__" {
			r.addListedSubmodules(s)
		}
	}
}

func (r *reader) addImport(name string, aliases []imports.Binding) {
	isKnown := slices.ContainsFunc(r.src.Imports, func(known imports.Import) bool { return known.Name == name })
	if aliases != nil || !isKnown {
		passage := imports.Passage{Kind: imports.Through, Bindings: aliases}
		r.src.Imports = append(r.src.Imports, imports.Import{Name: name, Passage: passage})
	}
}

// addListedSubmodules imports what __all__ names, as a star import of the package does.
func (r *reader) addListedSubmodules(s statement) {
	for i := s.from; i < s.to; i++ {
		if r.Kind(i) == lexer.Quoted {
			r.addImport("."+r.Unquoted(i), nil)
		}
	}
}

// declareImports declares the names that a top-level import binds.
func (r *reader) declareImports(s statement) {
	for _, item := range r.importsOf(s) {
		names := bothForms(item.local())
		if item.name == "*" || item.module == "__future__" {
			names = []imports.Word{imports.Everything}
		}
		if r.isPackage {
			// Importing a submodule makes it an attribute of the package.
			for part := range imports.Identifiers(item.module + "." + item.name) {
				names = append(names, bothForms(part)...)
			}
		}
		surface := imports.DigestOf(item.module, item.name, item.alias).Mix(imports.Digest(s.depth))
		r.add(imports.Declaration{Names: names, Surface: surface})
	}
}
