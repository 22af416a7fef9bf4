package checker

// This file finds what sources import. It parses nothing: a string that follows one of a few
// words counts, even in a comment, since one import too many only costs a run.

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
)

type imports struct {
	// places are where relative imports lead, from the root. names are the other imports.
	places, names []string
	// optsIn says that a file asks to be checked, though it may be JavaScript.
	optsIn bool
}

func isRelative(name string) bool {
	return name == "." || name == ".." || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
}

// importWords come before the name of a module. The last is the end of a comment, as bundlers
// take inside import().
var importWords = []string{"from", "import", "require", "module", "types=", "src=", "*/"}

func scanImports(file, text string) imports {
	found := imports{optsIn: strings.Contains(text, "@ts-check")}
	for i := range len(text) {
		quote := text[i]
		if quote != '"' && quote != '\'' && quote != '`' {
			continue
		}
		before := strings.TrimRight(text[max(0, i-80):i], " \t\r\n(")
		isReference := strings.HasSuffix(before, "reference path=")
		if !isReference && !slices.ContainsFunc(importWords, func(word string) bool { return strings.HasSuffix(before, word) }) {
			continue
		}
		name, _, closed := strings.Cut(text[i+1:min(len(text), i+500)], string(quote))
		switch {
		case !closed || name == "" || strings.Contains(name, "\n"):
		case isReference || isRelative(name):
			found.places = append(found.places, path.Join(path.Dir(file), name))
		default:
			found.names = append(found.names, strings.Clone(name))
		}
	}
	return found
}

// readImports gives the imports of a source. A symbolic link, which may be to a folder, imports
// its target as well.
func (l *layout) readImports(file string) imports {
	return importsMemo.read(l, file, func(text string) (found imports) {
		if isSource(file) {
			found = scanImports(file, text)
		}
		if target := l.linkTarget(file); target != "" {
			found.places = append(found.places, target)
		}
		return found
	})
}

// importsAt gathers the imports that lead out of a stem's files.
func (l *layout) importsAt(stem string) imports {
	all, known := l.imported[stem]
	if known {
		return all
	}
	for _, file := range l.filesAt(stem) {
		if !isSource(file) && filename.Extension(file) != "" {
			continue
		}
		found := l.readImports(file)
		all.names = append(all.names, found.names...)
		for _, place := range found.places {
			if !strings.HasPrefix(place, stem+"/") {
				all.places = append(all.places, place)
			}
		}
	}
	slices.Sort(all.places)
	slices.Sort(all.names)
	all.places = slices.Compact(all.places)
	all.names = slices.Compact(all.names)
	l.imported[stem] = all
	return all
}
