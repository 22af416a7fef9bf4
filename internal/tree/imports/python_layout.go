package imports

import (
	"path"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// A pythonLayout takes any folder to be on the import path. That covers src
// layouts, editable installs and extra paths without reading a setting.
type pythonLayout struct {
	// entangled is set if a project file may have a say outside its folder.
	entangled bool
}

var entangling = lazy.Regexp(`["']\.\.["'/]|\bextends\b`)

func newPythonLayout(projects []string, read func(string) string) layout {
	var l pythonLayout
	for _, file := range projects {
		l.entangled = l.entangled || entangling.MatchString(read(file))
	}
	return l
}

func (l pythonLayout) governs(project string) string {
	if l.entangled {
		return "."
	}
	return path.Dir(project)
}

// pythonModule is a file's path as a module, from the root.
func pythonModule(file string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if path.Base(module) == "__init__" {
		module = path.Dir(module)
	}
	return path.Clean(strings.ReplaceAll(module+"/", "-stubs/", "/"))
}

// moduleKeys are the keys of a module's relative and absolute names.
func moduleKeys(kind, module string) []key {
	keys := []key{keyOf(kind, "/"+module)}
	for suffix := range suffixes(module) {
		keys = append(keys, keyOf(kind, suffix))
	}
	return keys
}

func (pythonLayout) provides(file string, _ *source) []key {
	if ext := extension(file); ext != ".py" && ext != ".pyi" {
		return nil
	}
	keys := moduleKeys("module", pythonModule(file))
	if name := path.Base(file); name == "builtins.pyi" || name == "__builtins__.pyi" {
		keys = append(keys, globalKey)
	}
	return keys
}

func (pythonLayout) needs(file string, src *source) (needs []need) {
	var parents []key
	for _, r := range src.imports {
		name := strings.TrimLeft(r.name, ".")
		module, root := strings.ReplaceAll(name, ".", "/"), ""
		if dots := len(r.name) - len(name); dots > 0 {
			module, root = pythonModule(path.Join(file, strings.Repeat("../", dots), module, "__init__.py")), "/"
		}
		needs = append(needs, need{keyOf("module", root+module), r.passage})
		for dir := range ancestors(module + "/") {
			parents = append(parents, keyOf("parent", root+dir))
		}
	}
	for _, k := range sortedSet(parents) {
		needs = append(needs, need{k, passage{kind: through}})
	}
	return needs
}

// reviewPython knows that a file which comes or goes may make, unmake or hide
// a package, and so change where the imports of its submodules lead.
func reviewPython(s *spread, r *revision) {
	if r.old == nil && r.now == nil || !r.comesOrGoes() {
		return
	}
	module := pythonModule(r.Path)
	for _, k := range moduleKeys("parent", module) {
		s.send(k, everything)
	}
	// A folder with no __init__.py is a package for as long as it has a module.
	for dir := range ancestors(module) {
		if dir == "." || s.nodes[dir+"/__init__.py"] != nil {
			break
		}
		for _, k := range moduleKeys("module", dir) {
			s.send(k, wordOf(path.Base(dir)).variant())
		}
	}
}
