package source

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/python/pyrightconfig"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file says where an import leads. Any folder is taken to be on the import path, which covers src layouts,
// editable installs and extra paths without reading a setting.

// The kinds of key.
const (
	// moduleKind is for a module that is imported.
	moduleKind = "module"
	// parentKind is for each package on the way to one. Only a file that comes or goes offers such a key.
	parentKind = "parent"
)

type layout struct {
	// isEntangled is set if a project file may apply outside its folder.
	isEntangled bool
}

var entangling = lazy.Regexp(`["']\.\.["'/]|\bextends\b`)

func newLayout(_ string, projects []string, read func(string) string) imports.Layout {
	// A file that is read here counts as a project file, as one that pyright's settings extend must.
	readOwn := func(file string) string {
		if !filepath.IsLocal(file) {
			return ""
		}
		return read(file)
	}
	for _, file := range projects {
		if strings.Contains(read(file), "extends") {
			pyrightconfig.Reader{Read: readOwn, IsBased: true}.Load(file)
		}
	}
	return layout{isEntangled: slices.ContainsFunc(projects, func(file string) bool { return entangling.MatchString(read(file)) })}
}

func (l layout) Governs(project string) string {
	if l.isEntangled {
		return "."
	}
	return path.Dir(project)
}

// modulePath is a file's path as a module, from the root.
func modulePath(file string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if path.Base(module) == "__init__" {
		module = path.Dir(module)
	}
	return path.Clean(strings.ReplaceAll(module+"/", "-stubs/", "/"))
}

// keysOf are those of a module's names: from the root, for relative imports, and from each folder above it.
func keysOf(kind, module string) []imports.Key {
	keys := []imports.Key{imports.KeyOf(kind, "/"+module)}
	for suffix := range imports.Suffixes(module) {
		keys = append(keys, imports.KeyOf(kind, suffix))
	}
	return keys
}

func (layout) Provides(file string, _ *imports.Source) []imports.Key {
	extension := imports.Extension(file)
	if extension != ".py" && extension != ".pyi" {
		return nil
	}
	keys := keysOf(moduleKind, modulePath(file))
	if name := path.Base(file); name == "builtins.pyi" || name == "__builtins__.pyi" {
		keys = append(keys, imports.GlobalKey)
	}
	return keys
}

func (layout) Needs(file string, src *imports.Source) (needs []imports.Need) {
	var parents []imports.Key
	for _, imported := range src.Imports {
		anchor, module := locate(file, imported.Name)
		needs = append(needs, imports.Need{Key: imports.KeyOf(moduleKind, anchor+module), Passage: imported.Passage})
		for dir := range imports.Ancestors(module + "/") {
			parents = append(parents, imports.KeyOf(parentKind, anchor+dir))
		}
	}
	for _, key := range imports.SortedSet(parents) {
		needs = append(needs, imports.Need{Key: key})
	}
	return needs
}

// locate turns the name in an import into a path. anchor is "/" if that starts at the root, and else empty.
func locate(file, name string) (anchor, module string) {
	absolute := strings.TrimLeft(name, ".")
	module = strings.ReplaceAll(absolute, ".", "/")
	dots := len(name) - len(absolute)
	if dots == 0 {
		return "", module
	}
	return "/", modulePath(path.Join(file, strings.Repeat("../", dots), module, "__init__.py"))
}

// review knows that a file which comes or goes may make, unmake or hide a package, and so change where the imports of
// other modules lead.
func review(b *imports.Batch, r *imports.Revision) imports.Effect {
	if !r.IsSource() || !r.ComesOrGoes() {
		return imports.Effect{}
	}
	module := modulePath(r.Path)
	keys := keysOf(parentKind, module)
	// A folder with no __init__.py is a package for as long as it has a module.
	for dir := range imports.Ancestors(module) {
		if dir == "." || b.Exists(dir+"/__init__.py") {
			break
		}
		keys = append(keys, keysOf(moduleKind, dir)...)
	}
	return imports.Effect{Keys: keys}
}
