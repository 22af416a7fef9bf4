package source

import (
	"go/build"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file says which Go files see each other: those of a package, its tests, and those that import it.

// cgoKey is needed by every file that imports "C", whose flags may name any folder.
const cgoKey imports.Key = "cgo"

// folderKey is needed by all files of a folder. Those of different packages can only spoil it as a whole.
func folderKey(dir string) imports.Key { return imports.KeyOf("folder", dir) }

func packageKey(dir, name string) imports.Key { return imports.KeyOf("package", dir+" "+name) }
func testsKey(dir string) imports.Key         { return imports.KeyOf("tests", dir) }
func importKey(name string) imports.Key       { return imports.KeyOf("import", name) }

// embedKey is made of the part of a pattern before any wildcard.
func embedKey(pattern string) imports.Key {
	if wildcard := strings.IndexAny(pattern, `*?[\`); wildcard >= 0 {
		pattern = path.Dir(pattern[:wildcard+1])
	}
	return imports.KeyOf("embed", pattern)
}

type layout struct {
	// modules has the import paths of each module's folder: its own, and those that it replaces.
	modules map[string][]string
	// files has the go.mod of each folder that has one, or nil if it cannot be parsed.
	files map[string]*modfile.File
	// isWorkspace is set if a go.work file makes modules choose versions together.
	isWorkspace bool
}

func newLayout(_ string, projects []string, read func(string) string) imports.Layout {
	l := &layout{modules: map[string][]string{}, files: map[string]*modfile.File{}}
	for _, file := range projects {
		dir := path.Dir(file)
		switch path.Base(file) {
		case "go.mod":
			text := []byte(read(file))
			l.modules[dir] = append(l.modules[dir], modfile.ModulePath(text))
			l.files[dir] = nil
			if parsed, err := modfile.Parse(file, text, nil); err == nil {
				l.files[dir] = parsed
				l.addReplacements(dir, parsed.Replace)
			}
		case "go.work":
			l.isWorkspace = true
			if parsed, err := modfile.ParseWork(file, []byte(read(file)), nil); err == nil {
				l.addReplacements(dir, parsed.Replace)
			}
		}
	}
	return l
}

func (l *layout) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		isFolder := r.New.Version == ""
		if isFolder {
			target := path.Join(dir, r.New.Path)
			l.modules[target] = append(l.modules[target], r.Old.Path)
		}
	}
}

func (l *layout) Governs(project string) string {
	switch {
	case l.isWorkspace:
		return "."
	case path.Base(project) == "modules.txt":
		vendor := path.Dir(project)
		return path.Dir(vendor)
	}
	return path.Dir(project)
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

func isCgoInput(file string) bool { return slices.Contains(cgoExtensions, imports.Extension(file)) }

// isHidden reports whether the go command passes over a file or folder.
func isHidden(name string) bool { return lexer.HasAnyPrefix(name, "_", ".") }

// waits is true of the files that ./... does not match.
func waits(file string, isIgnored bool) bool {
	for name := range strings.SplitSeq(file, "/") {
		if isHidden(name) || name == "testdata" || name == "vendor" {
			return true
		}
	}
	return isIgnored
}

func (l *layout) Provides(file string, src *imports.Source) []imports.Key {
	dir := path.Dir(file)
	h := headerOf(src)
	switch {
	case isCgoInput(file):
		// C files are an error without cgo, and assembly excuses a missing body.
		return []imports.Key{cgoKey, folderKey(dir)}
	case imports.Extension(file) != ".go" || isHidden(path.Base(file)):
		return nil
	case isTest(file) && h.hidesBuiltin:
		// The package's other files are compiled again with its tests.
		return []imports.Key{testsKey(dir), packageKey(dir, h.packageName)}
	case isTest(file):
		return []imports.Key{testsKey(dir)}
	}
	keys, hasModule := l.importKeys(dir)
	if !hasModule {
		// Any import may lead here.
		keys = append(keys, imports.GlobalKey)
	}
	return append(keys, folderKey(dir), packageKey(dir, h.packageName))
}

// importKeys are those by which a folder is imported. It reports false if the folder's module is not known.
func (l *layout) importKeys(dir string) (keys []imports.Key, hasModule bool) {
	if i := strings.LastIndex("/"+dir, "/vendor/"); i >= 0 {
		keys = append(keys, importKey(dir[i+len("vendor/"):]))
	}
	for root := range imports.Ancestors(dir + "/") {
		names, isModule := l.modules[root]
		if !isModule {
			continue
		}
		if slices.Contains(names, "") {
			return keys, false
		}
		rest, _ := imports.Below(root, dir)
		for _, name := range names {
			keys = append(keys, importKey(path.Join(name, rest)))
		}
		return keys, true
	}
	return keys, false
}

func (l *layout) Needs(file string, src *imports.Source) []imports.Need {
	if isHidden(path.Base(file)) {
		return nil
	}
	var needs []imports.Need
	add := func(key imports.Key, kind imports.PassageKind) {
		needs = append(needs, imports.Need{Key: key, Passage: imports.Passage{Kind: kind}})
	}
	dir := path.Dir(file)
	h := headerOf(src)
	add(folderKey(dir), imports.WholeOnly)
	add(packageKey(dir, h.packageName), imports.Open)
	if isTest(file) {
		add(testsKey(dir), imports.Open)
	}
	for _, imported := range src.Imports {
		switch {
		case imported.Name == "C":
			add(cgoKey, imports.Open)
		case build.IsLocalImport(imported.Name):
			add(folderKey(path.Join(dir, imported.Name)), imports.Capitalised)
		default:
			add(importKey(imported.Name), imports.Capitalised)
		}
	}
	for _, pattern := range h.embeds {
		// No file provides this key, since what an embedded file holds is no error. The review looks it up.
		add(embedKey(path.Join(dir, pattern)), imports.WholeOnly)
	}
	return needs
}
