package source

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds what a file includes. Any folder is taken to be on the include path, so no flags are needed but
// those that include a file. Declarations are not distinguished: a macro can make any name mean anything.

var (
	includeLine   = lazy.Regexp(`^#\s*(?:/\*.*?\*/\s*)*(?:include|include_next|import|embed)\b\s*(?:["<]([^">]*))?`)
	includeTest   = lazy.Regexp(`__has_(?:include|include_next|embed)\s*\(\s*["<]([^">]*)`)
	forcedInclude = lazy.Regexp(`(?:-include|-imacros|/FI)[\s=",'\\]*(?:-Xclang[\s",']*|-\s+)?([^\s",'\]]+)`)
)

// modules are the C++ modules that a file is a part of. They are the details of its source.
type modules []string

func parse(_, text string) *imports.Source {
	l := lex(text)
	defer l.Release()
	src := &imports.Source{Words: imports.WordsIn(text), Declarations: []imports.Declaration{imports.Opaque(text)}}
	var own modules
	for i, t := range l.Tokens {
		startsDeclaration := t.StartsLine || l.At(i-1) == "export"
		switch {
		case t.Kind == lexer.Directive:
			readDirective(src, l.At(i))
		case !startsDeclaration || !l.IsAny(i, "import", "module"):
		case l.Kind(i+1) == lexer.Identifier:
			// Module names are cut at the first dot or colon, which only widens.
			name := "module " + l.At(i+1)
			addImport(src, name)
			if l.At(i) == "module" {
				own = append(own, name)
			}
		case l.At(i) == "import" && (l.Kind(i+1) == lexer.Quoted || l.At(i+1) == "<"):
			restOfLine := l.Text[t.End:lexer.LineEnd(l.Text, int(t.End))]
			header, _, _ := strings.Cut(restOfLine, ";")
			addImport(src, strings.Trim(header, " \t\"<>"))
		}
	}
	src.Details = own
	return src
}

func addImport(src *imports.Source, name string) {
	src.Imports = append(src.Imports, imports.Import{Name: name})
}

func readDirective(src *imports.Source, line string) {
	m := includeLine.FindStringSubmatch(line)
	switch {
	case m == nil:
	case m[1] == "":
		// What a macro names may be any file.
		src.SeesAll = true
	default:
		addImport(src, m[1])
	}
	for _, test := range includeTest.FindAllStringSubmatch(line, -1) {
		addImport(src, test[1])
	}
}

type layout struct {
	// forced are the files that a flag includes.
	forced []imports.Need
}

func newLayout(root string, projects []string, read func(string) string) imports.Layout {
	var texts []string
	for _, file := range projects {
		text := read(file)
		texts = append(texts, text)
		for _, response := range responseFiles(root, file, text) {
			texts = append(texts, read(response))
		}
	}
	var keys []imports.Key
	for _, text := range texts {
		// A database can be too large to search with the pattern for nothing.
		if !strings.Contains(text, "-include") && !strings.Contains(text, "-imacros") && !strings.Contains(text, "/FI") {
			continue
		}
		for _, m := range forcedInclude.FindAllStringSubmatch(text, -1) {
			keys = append(keys, imports.IncludeKey(strings.TrimRight(m[1], `\`)))
		}
	}
	l := new(layout)
	for _, key := range imports.SortedSet(keys) {
		l.forced = append(l.forced, imports.Need{Key: key})
	}
	return l
}

var responseWord = lazy.Regexp(`(?:^|\s)"?@([^\s"]+)`)

// responseFiles lists the files from which the commands of a compilation database take more flags.
func responseFiles(root, database, text string) (files []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	var units []struct {
		Directory, Command string
		Arguments          []string
	}
	_ = json.Unmarshal([]byte(text), &units) // what is wrong with it is reported as its own error
	for _, u := range units {
		dir := imports.Join(root, path.Dir(database), u.Directory)
		for _, m := range responseWord.FindAllStringSubmatch(u.Command+" "+strings.Join(u.Arguments, " "), -1) {
			files = append(files, imports.Join(root, dir, m[1]))
		}
	}
	return imports.SortedSet(files)
}

// enters finds the unit that a header's flags should come from: the one of its own name if that includes it, and else
// the nearest that does.
func enters(x *imports.Index, header *imports.File) (entrance imports.Entrance) {
	name := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	for f := range x.WithImporters(header) {
		if !slices.Contains(unitExtensions, imports.Extension(f.Path)) {
			continue
		}
		if name(f.Path) == name(header.Path) {
			return imports.Entrance{Through: f.Path}
		}
		entrance.Through = cmp.Or(entrance.Through, f.Path)
	}
	return entrance
}

func (l *layout) Provides(file string, src *imports.Source) []imports.Key {
	keys := imports.IncludeKeys(file)
	if src == nil {
		return keys
	}
	own, _ := src.Details.(modules)
	for _, name := range own {
		keys = append(keys, imports.IncludeKey(name))
	}
	return keys
}

func (l *layout) Needs(_ string, src *imports.Source) []imports.Need {
	needs := slices.Clone(l.forced)
	for _, imported := range src.Imports {
		needs = append(needs, imports.Need{Key: imports.IncludeKey(imported.Name)})
	}
	return needs
}

// Governs is the root, since a compilation database may list any file.
func (l *layout) Governs(string) string { return "." }
