package projects

import (
	"cmp"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// Go is the modules of a workspace.
type Go struct {
	*View
	// Cache is the module cache, which need not exist.
	Cache string
	// Library is the folder of the standard library's source.
	Library string
	Tags    []string
}

// A goModule is a go.mod, with what its go.work adds.
type goModule struct {
	path, dir, work, version string
	required                 []requirement
}

type requirement struct {
	path string
	// dir is where its source is expected.
	dir           string
	local, direct bool
}

func (g Go) module(dir string) goModule {
	m := goModule{dir: dir, work: g.nearest(dir, "go.work")}
	file, err := modfile.Parse("go.mod", []byte(read(dir, "go.mod")), nil)
	if err != nil {
		return m
	}
	if file.Module != nil {
		m.path = file.Module.Mod.Path
	}
	if file.Go != nil {
		m.version = file.Go.Version
	}
	// A later entry wins. One without a version is for every version.
	replaced := map[module.Version]module.Version{}
	replace := func(base string, list []*modfile.Replace) {
		for _, r := range list {
			if replaced[r.Old] = r.New; r.New.Version == "" {
				replaced[r.Old] = module.Version{Path: from(base, r.New.Path)}
			}
		}
	}
	replace(dir, file.Replace)
	// The modules of a go.work all get the highest version that one of them asks for.
	highest := map[string]string{}
	if m.work != "" {
		if work, err := modfile.ParseWork("go.work", []byte(read(m.work, "go.work")), nil); err == nil {
			for _, use := range work.Use {
				used := from(m.work, use.Path)
				other, err := modfile.Parse("go.mod", []byte(read(used, "go.mod")), nil)
				if err != nil || other.Module == nil || used == dir {
					continue
				}
				m.required = append(m.required, requirement{path: other.Module.Mod.Path, dir: used, local: true, direct: true})
				replace(used, other.Replace)
				for _, r := range other.Require {
					if semver.Compare(r.Mod.Version, highest[r.Mod.Path]) > 0 {
						highest[r.Mod.Path] = r.Mod.Version
					}
				}
			}
			replace(m.work, work.Replace)
		}
	}
	for _, r := range file.Require {
		if slices.ContainsFunc(m.required, func(used requirement) bool { return used.path == r.Mod.Path }) {
			continue
		}
		if semver.Compare(highest[r.Mod.Path], r.Mod.Version) > 0 {
			r.Mod.Version = highest[r.Mod.Path]
		}
		source := cmp.Or(replaced[r.Mod], replaced[module.Version{Path: r.Mod.Path}], r.Mod)
		entry := requirement{path: r.Mod.Path, dir: source.Path, local: source.Version == "", direct: !r.Indirect}
		if !entry.local {
			path, _ := module.EscapePath(source.Path)
			version, _ := module.EscapeVersion(source.Version)
			entry.dir = filepath.Join(g.Cache, path+"@"+version)
		}
		m.required = append(m.required, entry)
	}
	return m
}

func (m goModule) vendored() bool { return has(cmp.Or(m.work, m.dir), "vendor/modules.txt") }

// lack returns the cure if a requirement's source is out of reach.
func (g Go) lack(m goModule, r requirement) string {
	switch {
	case m.vendored():
	case r.local && g.Hidden(r.dir) != "":
		return readPathsCure(g.Hidden(r.dir))
	case has(r.dir, "."):
	case r.local:
		return g.name(r.dir) + ", which a replace line names, does not exist: check it out"
	default:
		return "modules are not downloaded: run `go mod download` in " + g.name(m.dir)
	}
	return ""
}

// owner returns the module that a package would be in. The standard library has no path.
func (g Go) owner(m goModule, name string) requirement {
	owner := requirement{dir: g.Library, local: true}
	for _, r := range append(m.required, requirement{path: m.path, dir: m.dir, local: true}) {
		if strings.HasPrefix(name+"/", r.path+"/") && len(r.path) > len(owner.path) {
			owner = r
		}
	}
	return owner
}

// Lacking implements [ImportReader]. Go's type checker reports a missing package in
// only the first file of a package that imports it.
func (g Go) Lacking(file, text string) (imports []string) {
	dir := g.nearest(filepath.Dir(file), "go.mod")
	source, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly) // it gives what it could read
	if dir == "" || len(source.Imports) == 0 {
		return nil
	}
	m := g.module(dir)
	for _, spec := range source.Imports {
		name := strings.Trim(spec.Path.Value, "\"`")
		if owner := g.owner(m, name); owner.path != "" && g.lack(m, owner) != "" {
			imports = append(imports, name)
		}
	}
	return imports
}

// Cure implements [Environment].
func (g Go) Cure(file, name string) string {
	dir := g.nearest(filepath.Dir(file), "go.mod")
	if dir == "" {
		return ""
	}
	m := g.module(dir)
	owner := g.owner(m, name)
	if cure := g.lack(m, owner); cure != "" && owner.path != "" {
		return cure
	}
	// If the package is there, it is the record of it that is not.
	switch rest := "./" + name[len(owner.path):]; {
	case owner.dir == "" || !filepath.IsLocal(rest) || glob(filepath.Join(owner.dir, rest), "*.go") == nil:
		return ""
	case owner.local:
	case m.vendored() && !has(cmp.Or(m.work, dir), "vendor/"+name):
		return "the vendor folder is out of date: run `go mod vendor` in " + g.name(dir)
	case !strings.Contains(read(dir, "go.sum"), owner.path+" "):
		return "go.sum lacks a required module: run `go mod tidy` in " + g.name(dir)
	}
	// The go command loads no package at all, not even fmt, if it needs the go.mod of
	// a module that it lacks. A sound build may lack an indirect one, though.
	for _, r := range m.required {
		if cure := g.lack(m, r); cure != "" && (r.direct || owner.path == "") {
			return cure
		}
	}
	return ""
}

// Caveats implements [Environment].
func (Go) Caveats(string) []string { return nil }

// Inputs implements [Environment].
func (g Go) Inputs() []string {
	if !has(g.Cache, ".") {
		return []string{g.Cache}
	}
	var direct, indirect []string
	for _, dir := range g.with("go.mod") {
		var missing []string
		for _, r := range g.module(dir).required {
			if has(r.dir, ".") {
				continue
			} else if r.direct {
				missing = append(missing, r.dir)
			} else {
				indirect = append(indirect, r.dir)
			}
		}
		direct = append(direct, missing[:min(len(missing), maxAwaited)]...)
	}
	return append(direct, indirect[:min(len(indirect), maxAwaited)]...)
}

// Projects implements [Environment].
func (g Go) Projects() (list []Project) {
	for _, dir := range g.with("go.mod") {
		m := g.module(dir)
		p := Project{Dir: dir, Summary: strings.TrimSpace("Go "+m.version) + ", modules from " + g.name(g.Cache)}
		if m.vendored() {
			p.Summary = strings.TrimSpace("Go "+m.version) + ", vendored modules"
		}
		if g.Tags != nil {
			p.Summary += ", tags " + plain.Text(strings.Join(g.Tags, ","))
		}
		// A build fetches only the indirect ones that its system needs.
		var names []string
		cures := map[string]string{}
		for _, r := range m.required {
			if r.direct || r.local {
				names, cures[r.path] = append(names, r.path), g.lack(m, r)
			}
		}
		p.Missing = gaps(names, func(name string) string { return cures[name] })
		list = append(list, p)
	}
	return list
}
